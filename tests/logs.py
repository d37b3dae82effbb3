"""Logs of one receiver, and the faults that spoil them."""

import numpy as np
import scenes
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import points_to_lines
from linewright.core.base.results import Reason

ROAD = ORIGIN + np.array([(0, 0), (220, 30), (270, 210), (500, 240), (570, 70)])


def stop_at(place, count, size, memory):
    def spoil(rng, fixes):
        at = np.abs(fixes - place).sum(axis=1).argmin()
        return np.insert(fixes, at, place + size * scenes.drift(rng, count, memory), axis=0), slice(at, at + count)

    return spoil


def mast(rng, fixes):
    fixes[20:45] = fixes[20] + [300, -400] + rng.normal(0, 15, (25, 2))
    return fixes, slice(20, 45)


def wandering_mast(rng, fixes):
    fixes[20:40] = fixes[20] + [250, -200] + 25 * scenes.drift(rng, 20, 0.7)
    return fixes, slice(20, 40)


def cold_start(rng, fixes):
    return np.r_[fixes[0] + np.outer(np.geomspace(600, 30, 9), scenes.unit(rng.uniform(1, 5))), fixes], slice(0, 9)


def other_receiver(rng, fixes):
    fixes[50:150] += 45 * scenes.unit(rng.uniform(0, 7))
    return fixes, slice(50, 150)


def other_receiver_to_the_end(rng, fixes):
    fixes[200:] += 40 * scenes.unit(rng.uniform(1, 2) + np.pi * rng.integers(2))
    return fixes, slice(200, None)


def gliding_stop(rng, fixes):
    """A phone's filter makes its wandering smooth."""
    wander = gaussian_filter1d(6 * scenes.drift(rng, 600, 0.95), 0.8, axis=0)
    return np.r_[ROAD[0] + wander, fixes], slice(0, 600)


SPOILS = {
    "a stop at a corner": (stop_at(ROAD[2], 300, 4, 0.95), Reason.STOP),
    "an hour's stop": (stop_at(ROAD[:2].mean(axis=0), 3600, 8, 0.98), Reason.STOP),
    "a short stop": (stop_at(ROAD[2:4].mean(axis=0), 30, 1.5, 0), Reason.STOP),
    "a stop at the start": (stop_at(ROAD[0], 400, 4, 0.9), Reason.STOP),
    "a stop at the end": (stop_at(ROAD[-1], 400, 4, 0.9), Reason.STOP),
    "a mast": (mast, Reason.TOO_FAST),
    "a mast whose fixes wander": (wandering_mast, Reason.TOO_FAST),
    "a cold start": (cold_start, Reason.COLD_START),
    "another receiver": (other_receiver, Reason.DISPLACED),
    "another receiver to the end": (other_receiver_to_the_end, Reason.DISPLACED),
    "a gliding stop": (gliding_stop, Reason.STOP),
}


def timed(fixes, **more):
    return points_to_lines(fixes, time=np.arange(len(fixes)), **more)


def walked(rng, road, error=2, rest=0, indoors=1):
    """A watch's fixes, one a second. It rests halfway, with `indoors` times its error."""
    count = int(scenes.length([road]) / 1.4)
    stations = np.cumsum(np.insert(1 + 0.15 * scenes.drift(rng, count, 0.95)[:, 0], count // 2, np.zeros(rest)))
    sizes = gaussian_filter1d(np.insert(np.ones(count), count // 2, np.full(rest, indoors)), 5)
    fixes = scenes.points_at(road, stations * scenes.length([road]) / stations[-1])
    fixes += error * sizes[:, None] * scenes.drift(rng, len(fixes), 0.98)
    return (gaussian_filter1d(fixes, 2, axis=0) / 0.05).round() * 0.05


def is_one_line_along(fitted, road, reach):
    return len(fitted.geometry) == 1 and scenes.separation(list(fitted.geometry), [road]).max() < reach

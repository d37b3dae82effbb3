"""Scenes of many passes, each as its roads and its tracks."""

import networks
import numpy as np
import scenes
from networks import drive
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import points_to_lines


def numbers(tracks):
    return np.repeat(range(len(tracks)), list(map(len, tracks)))


def merged(tracks, is_named=True, function=points_to_lines, **more):
    return function(np.concatenate(tracks), track=numbers(tracks) if is_named else None, **more)


def logged(rng, road, step=6):
    """Drift of 2 m, and jitter."""
    fixes = drive(rng, road, step, 2)
    return fixes + rng.normal(0, 0.7, fixes.shape)


def beside(road, metres):
    return road + np.gradient(road, axis=0)[:, ::-1] * [metres, -metres]


def stray_pass(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [*(logged(rng, road) for _ in range(4)), logged(rng, beside(road, 12))]


def stray_excursion(rng):
    road = scenes.curved_road(rng, 3)[0]
    swerve = 40 * np.exp(-(((np.arange(len(road)) - 500) / 120) ** 2))[:, None]
    return [road], [*(logged(rng, road) for _ in range(4)), logged(rng, road + swerve * (beside(road, 1) - road))]


def opposed_carriageways(rng):
    road = scenes.curved_road(rng, 3)[0]
    ways = [beside(road, 6), beside(road, -6)[::-1]]
    return ways, [logged(rng, ways[k % 2]) for k in range(12)]


def laps(rng):
    ring = scenes.parcel(rng)
    return [ring], [logged(rng, np.concatenate([ring[:-1]] * 4 + [ring]))]


def out_and_back(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [logged(rng, np.r_[road, road[-2::-1]])]


def loop_on_a_stem(rng):
    stem, loop = networks.turned(rng, [[[0, 0], [300, 0]], [[300, 0], [400, 100], [500, 0], [400, -100], [300, 0]]])
    return [stem, loop], [logged(rng, np.r_[stem, loop[1:], stem[:1]], 3)]


def switchbacks(rng):
    (road,) = networks.switchback_road(rng, 14)
    return [road], [logged(rng, road, 3) for _ in range(5)]


def zigzag(rng):
    (road,) = networks.turned(rng, [[[80 * (k % 2), 10 * k] for k in range(8)]])
    return [road], [drive(rng, road, 1.5, 1, 0.98) + rng.normal(0, 0.2, 2)]


def up_and_down_tight_switchbacks(rng):
    (road,) = networks.turned(rng, [[[40 * (k % 2), 7 * k] for k in range(8)]])
    fixes = drive(rng, np.r_[road, road[-2::-1]], 1.5, 1, 0.95)
    return [road], [fixes + rng.normal(0, 0.4, fixes.shape)]


def smooth_out_and_back(rng):
    road = scenes.curved_road(rng, 2)[0]
    return [road], [gaussian_filter1d(drive(rng, np.r_[road, road[-2::-1]], 1.5, 1.5, 0.98), 3, axis=0)]


def two_walks_one_way(rng):
    road = scenes.curved_road(rng, 2)[0]
    return [road], [drive(rng, road, 25, 1.5) for _ in range(2)]


def offset_runs(rng):
    road = scenes.curved_road(rng, 2)[0]
    tracks = [drive(rng, road, 12, 1) for _ in range(10)]
    for track in tracks[:3]:
        track[rng.integers(len(track) // 2) :][:10] += rng.uniform(15, 40) * scenes.unit(rng.uniform(0, 7))
    return [road], tracks


def wild_first_fixes(rng):
    road = scenes.curved_road(rng, 2)[0]
    tracks = [drive(rng, road, 20, 1) for _ in range(10)]
    for track in tracks[:3]:
        track[:2] += np.outer([150, 50], scenes.unit(rng.uniform(0, 7)))
    return [road], tracks


def walks_that_start_anew(rng):
    """The step back to the start is short, and hardly turns."""
    road = ORIGIN + 60 * scenes.unit(np.linspace(0, 1.5 * np.pi, 60))
    return [road], [drive(rng, road, 15, 1) for _ in range(5)]


def bridge(rng):
    roads = networks.turned(rng, [[[-200, 0], [200, 0]], [[-30, -200], [30, 200]]])
    return roads, [logged(rng, road) for road in roads * 4]


def crossroads(rng):
    arms = networks.star(rng, [0, 80, 180, 260])
    routes = [np.r_[arms[start][::-1], arms[end][1:]] for start, end in [(0, 2), (1, 3)] * 4 + [(0, 1)]]
    return arms, [logged(rng, route) for route in routes]


def a_fix_every_100_metres(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [np.r_[road[:1], drive(rng, road, 100, 1, 0), road[-1:]] for _ in range(30)]


def jitter_above_the_step(rng):
    road = scenes.curved_road(rng, 1)[0]
    return [road], [scenes.survey(rng, road, 1.5, 5).points for _ in range(3)]


def a_fast_receiver_aside(rng):
    scene = networks.fast_receiver(rng)
    return scene.truth, [scene.points[scene.track == own] for own in range(6)]

"""Lines and outlines as points, so that they count by their length and not by their vertices."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Ints, Points, unit
from ...hough.strips import Seeds
from ...model.evidence import shows_noise

SAMPLES_PER_EDGE = 24  # on an edge of typical length
FEWEST_SAMPLES = 8  # on an edge that could be a line by itself
MAX_SAMPLES = 2_000_000
GENTLE_TURN = np.radians(16)  # curves are stroked more finely than this
ALIKE = 0.25  # the share by which a curve's edges and turns differ from the next


class Samples(NamedTuple):
    points: Points
    spans: Points  # the piece of path that each is the middle of; zero for a lone point
    of_vertex: Ints  # the sample next to each vertex
    edges: Seeds  # that could be lines by themselves, longest first
    edge_middles: Ints  # the sample in the middle of each


def sample_paths(vertices: Points, offsets: Ints | None) -> Samples:
    """Points along paths. A path of one vertex is a point, and stays one."""
    if offsets is None or runs.sizes_of(offsets).max(initial=0) <= 1:
        every = np.arange(len(vertices))
        return Samples(vertices, np.zeros(len(vertices), complex), every, Seeds.ranked([]), every[:0])
    is_new = np.ones(len(vertices), bool)
    is_new[1:] = vertices[1:] != vertices[:-1]
    is_new[offsets[:-1][runs.sizes_of(offsets) > 0]] = True
    vertices, offsets = vertices[is_new], runs.offsets_after(is_new, offsets)
    sizes = runs.sizes_of(offsets)
    lone = offsets[:-1][sizes == 1]
    starts = runs.ranges(offsets[:-1], np.maximum(sizes - 1, 0))
    steps = vertices[starts + 1] - vertices[starts]
    lengths = np.abs(steps)
    counts = np.ones(len(starts), np.intp)
    plain = np.flatnonzero(~(_is_jitter(vertices, offsets)[starts] | _is_curve(steps, starts)))
    if len(plain):
        step = max(float(np.median(lengths[plain])) / SAMPLES_PER_EDGE, lengths[plain].sum() / MAX_SAMPLES)
        counts[plain] = np.clip(lengths[plain] / step, 1, 8 * SAMPLES_PER_EDGE)
    edge, first = np.repeat(np.arange(len(starts)), counts), runs.offsets_of(counts)
    spans = (steps / counts)[edge]
    points = vertices[starts[edge]] + (np.arange(len(edge)) - first[edge] + 0.5) * spans
    of_vertex: Ints = np.empty(len(vertices), np.intp)
    of_vertex[starts + 1] = first[1:] - 1
    of_vertex[starts] = first[:-1]
    of_vertex[lone] = len(edge) + np.arange(len(lone))
    seeds: Ints = np.flatnonzero(counts >= FEWEST_SAMPLES)
    seeds = seeds[np.argsort(-lengths[seeds], kind="stable")]
    return Samples(
        np.concatenate([points, vertices[lone]]),
        np.concatenate([spans, np.zeros(len(lone))]),
        of_vertex[np.cumsum(is_new) - 1],
        Seeds(vertices[starts[seeds]], vertices[starts[seeds] + 1], lengths[seeds]),
        first[seeds] + counts[seeds] // 2,
    )


def _is_jitter(vertices: Points, offsets: Ints) -> Bools:
    """The vertices of noisy paths that stray little farther from long chords than from short: shots of a line."""
    place, lags = np.arange(len(vertices)), np.array([[1], [FEWEST_SAMPLES // 2]])
    before, after = np.clip([place - lags, place + lags], *runs.bounds_at(place, offsets))
    strays = np.abs(((vertices - vertices[before]) * unit(vertices[after] - vertices[before]).conj()).imag)
    near, far = (runs.quantiles(own, offsets) for own in strays)
    is_long = runs.sizes_of(offsets) > 2 * FEWEST_SAMPLES
    return runs.spread(is_long & (far < 2.5 * near) & shows_noise(vertices, offsets), offsets)


def _is_curve(steps: Points, starts: Ints) -> Bools:
    """The edges of a stroked curve: four or more in a row, of like length, that turn gently and by like angles."""
    ratios = steps[1:] / steps[:-1]
    turns = np.angle(ratios)
    is_gentle = (np.diff(starts) == 1) & (np.abs(turns) < GENTLE_TURN) & (np.abs(np.abs(ratios) - 1) < ALIKE)
    is_steady = is_gentle[1:] & is_gentle[:-1] & (np.abs(np.diff(turns)) < ALIKE * np.abs(turns[1:] + turns[:-1]))
    return np.isin(np.arange(len(steps)), np.flatnonzero(is_steady[1:] & is_steady[:-1])[:, None] + np.arange(4))

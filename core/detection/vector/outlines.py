"""Lines and outlines as points, so that they count by their length and not by their vertices."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Ints, Points
from ...geometry.moments import Moments

SAMPLES_PER_EDGE = 24  # on an edge of typical length
FEWEST_SAMPLES = 8  # on an edge that could be a line by itself
MAX_SAMPLES = 2_000_000
WINDOW = 12  # edges, over which jitter is told from corners
GENTLE_TURN = np.radians(16)  # curves are stroked more finely than this


class Samples(NamedTuple):
    points: Points
    spans: Points  # the piece of path that each is the middle of; zero for a lone point
    of_vertex: Ints  # the sample next to each vertex
    edges: Points  # (k, 2) the edges that could be lines by themselves, longest first


def sample_paths(vertices: Points, offsets: Ints) -> Samples:
    """Points along paths. A path of one vertex is a point, and stays one."""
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
    plain = np.flatnonzero(~(_is_jitter(vertices, starts) | _is_curve(steps, starts)))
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
    seeds = starts[seeds[np.argsort(-lengths[seeds], kind="stable")]]
    return Samples(
        np.concatenate([points, vertices[lone]]),
        np.concatenate([spans, np.zeros(len(lone))]),
        of_vertex[np.cumsum(is_new) - 1],
        vertices[seeds[:, None] + [0, 1]],
    )


def _is_jitter(vertices: Points, starts: Ints) -> Bools:
    """The edges in a stretch that strays from straight no more than each vertex does from its neighbours."""
    is_jitter = np.zeros(len(starts), bool)
    first = np.flatnonzero(starts[WINDOW - 1 :] - starts[: max(len(starts) - WINDOW + 1, 0)] == WINDOW - 1)
    for block in np.array_split(first, len(first) // 50_000 + 1):
        window = vertices[starts[block, None] + np.arange(WINDOW + 1)]
        fit = Moments.of_runs(window.ravel(), np.arange(len(block) + 1) * (WINDOW + 1))
        across = ((window - fit.centre[:, None]) * fit.direction.conj()[:, None]).imag
        roughness = np.median(np.abs(np.diff(across, 2)), axis=1)
        lengths = np.abs(np.diff(window))
        is_noise = fit.across / WINDOW <= roughness**2 + 1e-12 * fit.along
        is_noise &= (fit.along > 25 * fit.across) & (lengths.max(axis=1) < 0.3 * lengths.sum(axis=1))
        is_jitter[block[is_noise, None] + np.arange(WINDOW)] = True
    return is_jitter


def _is_curve(steps: Points, starts: Ints) -> Bools:
    """The edges that turn gently the same way at both ends, into edges of their own length; and those edges."""
    ratios = steps[1:] / steps[:-1]
    is_gentle = (np.diff(starts) == 1) & (np.abs(np.angle(ratios)) < GENTLE_TURN) & (np.abs(np.abs(ratios) - 1) < 0.25)
    inner = np.flatnonzero(is_gentle[1:] & is_gentle[:-1] & (ratios.imag[1:] * ratios.imag[:-1] > 0))
    is_curve = np.zeros(len(steps), bool)
    is_curve[inner[:, None] + np.arange(3)] = True
    return is_curve

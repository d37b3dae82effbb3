"""Thin medians of a mask, mended where the ragged edges of two carriageways touch."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, as_xy, unit
from ..base.progress import Progress
from ..geometry.graphs import walks
from .arms import OUTWARD
from .gaps import GAP_WIDTHS, MARKS
from .outline import ROUNDS, Outline, Paths

SHARP_TURN = np.radians(45)  # a half turn takes four samples at most
BRITTLE = 5  # cells across the thickest median that raggedness breaks, where it is whole
CONVOY = 75.0  # metres; a longer row of thin holes is no row of lorries
CROSSOVER = 0.8  # of a carriageway's width, at least
MOST_FRAYS = 3  # short breaks nearby; raggedness that makes more also makes some as long as a crossover
NARROWER, WIDER = 0.7, 1.7  # than a carriageway


def mended(
    outline: Outline, room: Floats, width: Floats, cell: float, progress: Progress
) -> tuple[Outline, Floats, Floats]:
    """The outline with a strip of ground across each break; and each ring's most `room` and `width` of its parts."""
    frays = np.empty(0, complex)
    for _ in range(ROUNDS):
        progress.check()
        tips, roots = _tips(outline, width, cell)
        if not len(tips):
            break
        gaps, is_short = _gaps(outline, tips, roots, width[outline.path[tips]])
        places = outline.points[gaps[0]]
        frays = np.append(frays, places[is_short])
        is_frayed = cKDTree(as_xy(frays)).query(as_xy(places), [MOST_FRAYS + 1])[0][:, 0] < 2 * CONVOY
        breaks = gaps[:, is_short | is_frayed]
        if not breaks.size:
            break
        paths, old = _spliced(outline.paths, breaks, cell)
        step = np.append(np.abs(outline.steps[1]), 0)[old]
        room, width = (runs.maxima(np.append(own[outline.path], 0)[old], paths.offsets) for own in (room, width))
        room = np.where(runs.sums(step, paths.offsets) > 2 * CONVOY, np.inf, room)
        outline = Outline(paths)
    return outline, room, width


def _tips(outline: Outline, width: Floats, cell: float) -> tuple[Ints, Ints]:
    """The samples at which the outline turns back round a thin strip; and (2, tips) its roots, farther back."""
    offsets = outline.paths.offsets
    turn = np.angle(outline.steps[0] * outline.steps[1].conj())
    is_sharpest = (turn > turn[runs.following(offsets)]) & (turn >= turn[runs.preceding(offsets)])
    sample = np.flatnonzero(is_sharpest & (turn > SHARP_TURN))
    width, length = (own[outline.path[sample]] for own in (width, np.diff(outline.station[offsets])))
    back = np.minimum(2 * width, length / 4)
    roots = outline.along(sample, np.array([-back, back]))
    is_thin = np.abs(np.subtract(*outline.points[roots])) < np.minimum(back, NARROWER * width).clip(0, BRITTLE * cell)
    is_thin &= back > width / 2
    return sample[is_thin], roots[:, is_thin]


def _gaps(outline: Outline, tips: Ints, roots: Ints, width: Floats) -> tuple[Ints, Bools]:
    """(2, gaps) samples: a tip, and the first piece of outline that it points at; and which are too short to drive."""
    start, road = (
        outline.points[tips],
        outline.circles(roots.ravel(), np.tile(4 * width, 2))[0].reshape(2, -1).mean(axis=0),
    )
    heading = unit(start - outline.points[roots].mean(axis=0))
    distance, near = outline.nearest(start + heading * GAP_WIDTHS * road * MARKS[:, None])
    chord = outline.points[near] - start
    is_met = (distance < road / 2) & (np.abs(np.angle(chord / heading)) < SHARP_TURN) & outline.faces(near, -chord)
    is_met &= outline.way_between(tips, near) > width
    met = near[is_met.argmax(axis=0), np.arange(len(tips))]
    chord = outline.points[met] - start
    # Both carriageways go on beside a break. A hairpin or a crossing narrows, and a side street widens.
    way, aside = start + chord * MARKS[::2, None, None], 1j * OUTWARD[:, None] * unit(chord) * road
    is_dual = (outline.contains(way + NARROWER * aside) & ~outline.contains(way + WIDER * aside)).all(axis=(0, 1))
    is_gap = is_met.any(axis=0) & (is_dual | (np.abs(chord) < NARROWER * road))
    gaps, is_short = np.array([tips, met])[:, is_gap], (np.abs(chord) < CROSSOVER * road)[is_gap]
    # A gap is seen from both its sides.
    ends, width = outline.points[gaps.T.ravel()], width[is_gap].repeat(2)
    pairs = cKDTree(as_xy(ends)).query_pairs(width.max(initial=0) / 2, output_type="ndarray").T
    one, other = pairs[:, np.abs(np.subtract(*ends[pairs])) < width[pairs].max(axis=0) / 2] // 2
    return np.delete(gaps, other[one != other], axis=1), np.delete(is_short, other[one != other])


def _spliced(rings: Paths, breaks: Ints, cell: float) -> tuple[Paths, Ints]:
    """The rings, led across each break and back one cell apart; and each point's old number, or their count."""
    start, end = rings.points[breaks, None]
    strip, aside = start + (end - start) * MARKS[::2], 0.5j * cell * unit(end - start)
    added = len(rings.points) + np.arange(2 * strip.size).reshape(2, *strip.shape)
    successor = np.append(runs.following(rings.offsets), added + 1)
    successor[added[..., -1]], successor[breaks] = successor[breaks[::-1]], added[..., 0]
    order, offsets = walks(successor)
    points = np.append(rings.points, [strip + aside, strip[:, ::-1] - aside])[order]
    return Paths(points, offsets, np.ones(len(offsets) - 1, bool)), np.minimum(order, len(rings.points))

"""Sides that are too short or faint to be found by themselves, but plain to see from the end of a line."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.spatial import cKDTree

from ...base.arrays import TINY, Bools, Floats, Ints, Points, as_xy, segment_distance, unit
from ...base.images import Image, read_window
from ...base.progress import Progress
from ..options import Features
from ..strokes import near_pairs
from .pyramid import interpolate

LONGEST = 16  # widths
# Rows of a start, in widths past the end and i times to its left, and a turn in degrees.
AHEAD = np.array(list(product([-0.5j, 0, 0.5j], [-3, 0, 3])))
ASIDE = np.array(list(product(np.linspace(-2, 1, 7), np.r_[-120:-59:5, 60:121:5])))  # tried only at a loose end
PROBES = np.array([[0, 8], [3j, 8 + 3j]])  # in widths, back from an end: along its line, and beside it
MARKS = np.linspace(0, 1, 16)
LEAST_INK = 0.4  # of the contrast of the clearest lines; dashes have half


def short_sides(
    image: Image, features: Features, ends: Points, width: float, is_loose: Bools, progress: Progress
) -> tuple[Points, Ints]:
    """(sides, 2) along which ink leads from the end of a segment to another; and the segment that each leaves."""
    tips, headings = ends.ravel(), unit(ends - ends[:, ::-1]).ravel()
    probes = (tips[:, None, None] - headings[:, None, None] * width * PROBES)[: 2 * len(MARKS)]
    line, paper = np.median([_ink(image, features, own, width) for own in probes], axis=0)
    least = max(LEAST_INK * line, abs(paper))  # which grows with the paper's noise
    number, other = near_pairs(tips, np.full(len(tips), LONGEST * width), ends)
    sides: Points = np.full((len(tips), 2), np.nan, complex)
    for tip, near in enumerate(np.split(other, np.flatnonzero(np.diff(number)) + 1)):
        progress.check()
        start, turn = (np.r_[AHEAD, ASIDE] if is_loose.flat[tip] else AHEAD).T
        ways = _ways(tips[tip] + headings[tip] * width * start, headings[tip] * 1j ** (turn / 90), ends[near], width)
        if len(ways) and (ink := _ink(image, features, ways, width)).max() > least:
            sides[tip] = ways[ink.argmax()]
    sides[:, 0] = tips + headings * ((sides[:, 0] - tips) * headings.conj()).real.round(3)  # on the line that it leaves
    found = np.flatnonzero(np.isfinite(sides[:, 0]))
    # A side between two ends is seen from both.
    twins = cKDTree(as_xy(sides[found].mean(axis=1))).query_pairs(2 * width, output_type="ndarray")
    found = np.delete(found, twins[:, 1])
    return sides[found], found // 2


def _ways(start: Points, direction: Points, ends: Points, width: float) -> Points:
    """(ways, 2) from each start to the first of the segments in its direction, unless that is far or along one."""
    along, half = unit(ends[:, 1] - ends[:, 0]), np.abs(ends[:, 1] - ends[:, 0]) / 2
    turn, local = direction[:, None] / along, (start[:, None] - ends.mean(axis=1)) / along
    advance = -local.imag / (turn.imag + TINY)
    is_hit = (advance > width) & (np.abs(local.real + advance * turn.real) < half + width)
    advance = np.where(is_hit, advance, LONGEST * width).min(axis=1)
    ways = np.c_[start, start + direction * advance][(advance > 2 * width) & (advance < LONGEST * width)]
    return ways[(segment_distance(_marks(ways, width)[..., None], *ends.T) > width / 2).all(axis=(1, 2))]


def _marks(ways: Points, width: float) -> Points:
    """(ways, marks) along each, clear of the strokes at its ends."""
    step = np.diff(ways)
    return ways[:, :1] + unit(step) * (width + (np.abs(step) - 2 * width) * MARKS)


def _ink(image: Image, features: Features, ways: Points, width: float) -> Floats:
    """The contrast of each way with both its sides, or between them; without its best quarter, as a letter gives."""
    places = _marks(ways, width) + unit(np.diff(ways)) * width * np.array([0, -1j, 1j])[:, None, None]
    rows, columns = (
        slice(*np.clip([int(own.min()), int(own.max()) + 2], [0, 2], [size - 2, size]).tolist())
        for own, size in zip((places.imag, places.real), image.shape)
    )
    lanes = interpolate(read_window(image, (rows, columns)), places.real - columns.start, places.imag - rows.start)
    if features == Features.EDGES:
        contrast = (lanes[1] - lanes[2]) * np.sign((lanes[1] - lanes[2]).sum(axis=1, keepdims=True))
    else:
        contrast = ((lanes[0] - lanes[1:]) * (1 if features == Features.BRIGHT_LINES else -1)).min(axis=0)
    return np.sort(np.nan_to_num(contrast))[:, : len(MARKS) * 3 // 4].mean(axis=1)

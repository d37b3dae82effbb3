"""Evenly spaced points, the rows of a planting, and lines so close that they pass for one."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...base.arrays import Bools, Ints, Points
from ...base.parallel import slices_of
from ...geometry.neighbours import QUERY_BLOCK
from ...geometry.waists import are_two_lines, sides_of_waist
from ...hough.strips import SEED_SLACK, Seeds
from ..options import DetectOptions
from ..strokes import Axis
from .cloud import Cloud
from .follow import CELL, CORE, FEWEST, FLATTEST_BEND, GAP_EVIDENCE, Band, regression
from .significance import binomial_tail

EVEN_CHAIN = 0.2  # of a step, by which a point may miss the middle of its neighbours
ROW_REACH = 12  # spacings along a row, within which the next one is looked for
SPARSER = 3  # times the spacing of a row, that the next may have
VALLEYS = np.linspace(-1.6, 1.6, 17)  # where one is looked for, in standard deviations from the axis
VALLEY = 0.25  # half the width of the strips that are compared for a valley, in standard deviations
LEAST_VALLEY = 3.5  # -log10 of the chance of so deep a valley


def even_chains(points: Points, nearest: Ints, options: DetectOptions) -> tuple[Seeds, Ints]:
    """Five points in a row, each midway between its two nearest: trees, poles, or fixes logged at a steady pace.

    The cells of a tile are too coarse for such a row where the next is close, and too fine where it is alone.
    Each seed comes with its middle point. The shortest come first, since those run along a grid's rows.
    """
    if options.azimuth is not None:  # across a planting, other neighbours are nearer than the wanted ones
        for block in slices_of(len(points), QUERY_BLOCK):
            is_wanted = options.allows(points[nearest[block]] - points[block, None], SEED_SLACK)
            nearest[block] = np.take_along_axis(nearest[block], np.argsort(~is_wanted, kind="stable"), 1)
    before, after = nearest[:, :2].T
    chord = points[after] - points[before]
    is_even = np.abs(points[before] + points[after] - 2 * points) < EVEN_CHAIN * np.abs(chord)
    middle = np.flatnonzero(is_even & is_even[before] & is_even[after])
    middle = middle[np.argsort(np.abs(chord[middle]), kind="stable")]
    reach = (1 + EVEN_CHAIN) * chord[middle]
    return Seeds(points[middle] - reach, points[middle] + reach, -np.abs(reach)), middle


def next_rows(cloud: Cloud, row: Band, side: int) -> Iterator[Axis]:
    """Seeds on one side of a row, nearest first: the parallel bands that hold many of the free points there."""
    index, local = cloud.around(row.axis, ROW_REACH * row.spacing)
    beside = local[cloud.is_free[index] & (side * local.imag > 2 * CORE * row.sigma)]
    beside = beside[np.argsort(side * beside.imag, kind="stable")]
    distance = side * beside.imag
    counts = np.searchsorted(distance, distance + 2 * CORE * row.sigma) - np.arange(len(beside))
    is_row = counts >= max(FEWEST - 1, counts.max(initial=0) / SPARSER)
    while is_row.any():
        first = int(is_row.argmax())
        first += int(counts[first : first + counts[first]].argmax())
        points = beside[first : first + counts[first]]
        is_row[: first + counts[first]] = False
        if 0 < np.ptp(points.real) < SPARSER * len(points) * row.spacing:
            origin = row.axis.origin + 1j * row.axis.direction * float(points.imag.mean())
            yield Axis(origin, row.axis.direction, float(points.real.min()), float(points.real.max()))


def are_alike(band: Band, row: Band) -> bool:
    """Whether a line is parallel to a row, and about as dense and sharp."""
    drift = abs((band.axis.direction * row.axis.direction.conjugate()).imag) * min(band.axis.length, row.axis.length)
    return (
        drift < CELL * (row.sigma + band.sigma)
        and band.sigma < CORE * row.sigma
        and band.spacing < SPARSER / 2 * row.spacing
    )


def strands(cloud: Cloud, band: Band) -> list[Band]:
    """The band, or the lines that it consists of."""
    local = band.axis.local(cloud.points[band.members])
    parts = _side_by_side(cloud, band, local) or _crossing(cloud, band, local)
    return [strand for part in parts for strand in strands(cloud, part)] or [band]


def _side_by_side(cloud: Cloud, band: Band, local: Points) -> list[Band]:
    """The two lines between which an empty valley runs down a band, or none."""
    offsets = np.sort(local.imag) / band.sigma
    counts = np.searchsorted(offsets, VALLEYS + VALLEY) - np.searchsorted(offsets, VALLEYS - VALLEY)
    lower_peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depths = np.where(lower_peak > 2 * counts, binomial_tail(lower_peak * 1.0, counts * 1.0, 0.5), 0)
    if depths.max() < LEAST_VALLEY:
        return []
    return _parted(cloud, band, local.imag > VALLEYS[depths.argmax()] * band.sigma)


def _crossing(cloud: Cloud, band: Band, local: Points) -> list[Band]:
    """The two lines that cross or fork at the waist of a band, or none."""
    if band.sigma < FLATTEST_BEND * band.axis.length:  # as where two parcels draw their border a hair apart
        return []
    parts = _parted(cloud, band, sides_of_waist(local, np.ones(len(local), bool)))
    counts, widths = np.array([len(part.members) for part in parts]), np.array([part.sigma for part in parts])
    return parts if are_two_lines(counts, widths, band.sigma) else []


def _parted(cloud: Cloud, band: Band, is_first: Bools) -> list[Band]:
    if min(is_first.sum(), (~is_first).sum()) < FEWEST - 1:
        return []
    parts = []
    for members in band.members[is_first], band.members[~is_first]:
        axis, sigma = regression(band.axis, cloud.points[members], np.ones(len(members)))
        along = axis.local(cloud.points[members]).real
        # A line that wanders from side to side fills only one part at a time.
        steps = np.diff(along, prepend=axis.low, append=axis.high)
        if steps[steps > GAP_EVIDENCE * axis.length / len(members)].sum() > axis.length / 4:
            return []
        contrast = band.contrast * len(members) / len(band.members)
        parts.append(Band(axis.spanning(along.min(), along.max()), sigma, contrast, members))
    return parts

"""From an outline to fitted centrelines."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import FREE, Chains
from ..base.errors import InputError
from ..base.inputs import checked_points
from ..base.options import FitOptions, Role
from ..base.progress import SILENT, Progress
from ..geometry.fitted import FittedLines
from ..pipeline.engine import fit_polylines
from .arms import OUTWARD, WIDTH_SLACK, Arms
from .chords import chords_across
from .gaps import bridged
from .nodes import corners, placed, without_frays, without_specks
from .noding import noded
from .outline import LEAST_NOISE, SLIVER, Outline, Paths
from .sampling import sample_outline

CELL_NOISE = 12**-0.5  # cells: rounding to pixels, which may move both edges of a straight road alike
CORRELATION = 1.25  # the errors of neighbouring stations are alike, and so count as that much larger
CLOSE = 4  # widths between two junctions, within which the arm has too few stations to keep them apart
GUESSED = 4  # the error of a junction or a corner over that of a station; a loose end has half of it
NO_BORDER = np.empty(0, complex)
NOTHING = "Nothing in the input is long and narrow enough to have a centreline."


@dataclass(frozen=True)
class Centrelines:
    """A noded network. A line's points are the middles of its cross-sections, and are not listed."""

    fitted: FittedLines
    width: Floats  # (lines,) metres, on average


def polygon_centrelines(
    xy: ArrayLike,
    offsets: Ints,
    is_hole: Bools,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> Centrelines:
    """The centrelines of polygons that neither overlap nor share borders. Ring k is `xy[offsets[k]:offsets[k + 1]]`."""
    rings = checked_paths(xy, offsets)._replace(is_ring=np.ones(len(is_hole), bool))
    areas = rings.areas()
    is_kept = 2 * np.abs(areas) > SLIVER * runs.sums(np.abs(rings.steps()), rings.offsets)
    return trace(rings.turned((areas < 0) != is_hole).take(is_kept), 0, options, progress)


def checked_paths(xy: ArrayLike, offsets: Ints) -> Paths:
    points, is_usable = checked_points(xy)
    offsets = np.asarray(offsets)
    if not (is_usable.all() and len(points) and (runs.sizes_of(offsets) > 1).all()):
        raise InputError("Centrelines need outlines of two vertices or more, all with finite coordinates.")
    return Paths(points, offsets, points[offsets[:-1]] == points[offsets[1:] - 1])


def trace(
    paths: Paths, cell: float, options: FitOptions, progress: Progress, width: float = 0, border: Points = NO_BORDER
) -> Centrelines:
    """`cell` is the size of a raster's pixels, or zero. Open paths need a guess at the `width`."""
    if not len(paths.points):
        raise InputError(NOTHING)
    outline, typical = sample_outline(paths, width, cell, progress.part(0, 0.2))
    del paths  # each stage needs the memory of the one before
    arms = without_frays(chords_across(outline, typical, progress.part(0.2, 0.6)), outline, typical)
    arms = arms.condensed(2 * cell)
    arms = bridged(arms.trimmed(_slack(arms, cell)), outline, border, options.max_gap)
    progress.reach(0.65)
    arms, places = placed(without_specks(arms, cell), outline)
    if not len(places):
        raise InputError(NOTHING)
    chains, steps = _chains(arms, places, outline, cell), arms.steps + TINY
    widths = runs.sums(arms.usual_width * steps, arms.offsets) / runs.sums(steps, arms.offsets)
    del arms, outline
    # A loop of one station can lie wholly on its junction.
    drawn = np.flatnonzero(runs.maxima(np.abs(runs.steps(chains.points, chains.offsets)), chains.offsets) > 0)
    chains = chains if len(drawn) == len(chains) else chains.take(drawn)
    fitted = fit_polylines(chains, options, progress.part(0.7, 0.95))
    fitted, line = noded(replace(fitted, points=fitted.points.picked(drawn[:0])), progress.part(0.95, 1))
    return Centrelines(replace(fitted, lines=replace(fitted.lines, group=0 * line)), widths[drawn[line]])


def _noise(arms: Arms, cell: float) -> Floats:
    width = runs.quantiles(arms.width, arms.offsets)
    return np.maximum(arms.scatter, np.maximum(LEAST_NOISE * width, CELL_NOISE * cell)).astype(float) + TINY


def _slack(arms: Arms, cell: float) -> Floats:
    return np.maximum(WIDTH_SLACK * arms.usual_width, 4 * runs.spread(_noise(arms, cell), arms.offsets))


def _chains(arms: Arms, places: Points, outline: Outline, cell: float) -> Chains:
    """The stations, with the places of the ends and of sharp corners among them."""
    noise, excess = _noise(arms, cell), arms.width - arms.usual_width
    # A bite or a bulge on one side moves the middle by half of its depth.
    depth = np.where(excess > 0, np.minimum(excess, arms.width / 2), -excess)
    accuracy = np.maximum(depth / 2 / runs.spread(noise, arms.offsets), 1)
    before, after, corner = corners(arms, outline, excess > _slack(arms, cell))
    corner_error = np.where(np.bincount(before)[before] == 1, GUESSED, 1)  # a loosely held arc would be drawn square
    # The fit would let close junctions slide past each other, and send one that an arm passes by far away.
    is_close = (arms.degree > 2).all(axis=1, keepdims=True) & (np.abs(np.diff(places)) < CLOSE * arms.width[arms.ends])
    end_role = np.where(arms.most_at_nodes(is_close | arms.passes_by(places)), Role.HOLD, Role.KEEP)
    # A held end that seemed doubtful would get no vertex of its own, and tilt a whole leg.
    end_error = np.where(end_role == Role.HOLD, 1, GUESSED / (1 + (arms.degree == 1)))
    has_end = arms.degree != 2
    station = np.delete(np.arange(len(excess)), runs.ranges(before + 1, after - before - 1))
    rank = np.r_[station, before + 0.5, (arms.ends + OUTWARD / 4)[has_end]]
    order = np.argsort(rank, kind="stable")
    return replace(
        Chains.of(
            np.r_[arms.middle[station], corner, places[has_end]][order],
            np.searchsorted(rank[order], arms.offsets - 0.5),
        ),
        accuracy=np.r_[accuracy[station], corner_error, end_error[has_end]][order],
        role=np.r_[0 * station, np.full(len(corner), Role.KEEP), end_role[has_end]][order].astype(np.int8),
        is_ring=~has_end[:, 0],
        junctions=np.where(arms.degree > 2, np.unique(arms.nodes, return_inverse=True)[1].reshape(-1, 2), FREE),
        noise=CORRELATION * noise,
        is_traced=np.ones(len(noise), bool),
    )

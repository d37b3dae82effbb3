"""Where an alignment is worse than the engine's line, and putting that line back there."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, as_xy, cross
from ..base.chains import numbered_ends
from ..base.progress import Progress
from ..geometry.elements import Elements
from ..geometry.graphs import networks
from ..model.priors import PRIORS
from ..polyline.locate import locate_points
from ..polyline.model import Model, Track
from ..tolerance.crossings import contacts, joined
from .adjustment import CLOSED, Adjusted
from .development import GENTLE
from .draft import ROUNDING, Draft, Knots

LONGER = 1.25  # than its part of the guide; no element is, unless it loops
UNMET = 1000 * CLOSED  # radians
STROKE = 0.02  # of the tolerance


def find_faults(fit: Adjusted, constrained: Adjusted, is_out: Bools, reach: Floats, is_drawn: Bools) -> Bools:
    """(v,) the elements that the points do not bear out in `fit`, or that fail under all the constraints.

    `reach` is how far each chain's noise can put a point off.
    """
    draft, development = fit.draft, fit.draft.development
    knots, lines, element, count = draft.knots, draft.lines, fit.feet.vertex, len(draft.twin)
    following, is_open = draft.following, constrained.equations.gap > UNMET
    is_faulty = knots.is_unfitted | is_open | is_open[following]
    is_faulty |= constrained.draft.lines.length > LONGER * np.diff(knots.station, append=0) + reach[knots.chain]

    # What the guide follows and the alignment does not is a detail, but for a lone outlier that is no bend of the line.
    missed, chain = np.abs(fit.feet.left), development.chain
    excess = missed * np.sqrt(development.weight) / reach[chain] * (missed > 2 * np.abs(development.offset))
    side = np.sign(fit.feet.left) * (excess > 1)
    is_bend = (excess > 2) & (missed > GENTLE * development.spacing[chain] / 2)
    is_faulty[
        element[(excess > 1) & (~is_out | is_bend | (side == np.roll(side, 1)) | (side == np.roll(side, -1)))]
    ] = True

    # Curves can be drawn through any points, so they need more of them than they have unknowns.
    spare = np.bincount(element, ~is_out, count) - knots.unknowns + (knots.continuity == 0)
    after = np.where(knots.continuity[following] > 0, spare[following], 0)
    is_faulty |= knots.is_curved & (spare + spare[draft.previous] * (knots.continuity > 0) + after <= 0) & (spare < 0)
    is_invented = _invented_corners(draft, reach)
    return (is_faulty | is_invented | is_invented[following] | _bulges(fit, reach, is_drawn)) & ~lines.is_last


def _invented_corners(draft: Draft, reach: Floats) -> Bools:
    """The kinks that lie well off the guide, which has had the same points to place a corner by."""
    knots, guide = draft.knots, draft.development.guide
    period = np.where(draft.development.track.is_ring, draft.development.period, np.inf)[knots.chain]
    vertex = draft.development.vertex_at(knots.chain, np.fmod(knots.station, period))
    near, is_ring = reach[knots.chain], draft.development.track.is_ring
    off = np.abs(locate_points(knots.point, vertex, guide.elements, near, is_ring).left)
    return (knots.continuity == 0) & ~draft.lines.is_last & (off > 2 * near)


def _bulges(fit: Adjusted, reach: Floats, is_drawn: Bools) -> Bools:
    """The curves that swing out between two points, like a circle through the corners of a square."""
    lines, guide = fit.draft.lines, fit.draft.development.guide.elements
    feet = fit.feet.vertex + np.clip(fit.feet.along / fit.equations.length[fit.feet.vertex], 0, 1)
    place = np.union1d(np.arange(len(lines.line) + 1), feet)
    element = place[:-1].astype(np.intp)
    gap, chain = np.diff(place) * lines.length[element], lines.line[element]
    turn = np.abs(lines.turns_between(element, place[:-1] - element, place[1:] - element)[0])
    # A long edge among the short ones of a drawing is meant to be straight.
    longest = np.where(is_drawn, PRIORS.leap * runs.quantiles(guide.length, guide.offsets), np.inf)
    is_bulge = (gap * turn / 8 > reach[chain]) & ((turn > 2 * GENTLE) | (gap > longest[chain]))
    return np.bincount(element, is_bulge) > 0


def mended(draft: Draft, tolerance: float | None, progress: Progress) -> tuple[Track, Model]:
    """The track and the model, with the guide in the place of the unfitted elements.

    More comes back until the model has every held point and, with a tolerance, keeps that and has no new crossing.
    """
    development, is_faulty, spread = draft.development, draft.knots.is_unfitted, 0
    while True:
        progress.check()
        order, model = _as_model(_spliced(draft, is_faulty))
        track = development.track.reordered(order)
        is_broken = track.held.copy()
        is_broken[track.held] = ~np.isin(track.points[track.held], model.vertices)
        if tolerance:
            vertex = runs.run_of_member(model.point_offsets)
            places = locate_points(track.points, vertex, model.elements, np.full(1, tolerance), track.is_ring)
            is_broken |= np.abs(places.left) > tolerance
            is_broken |= np.isin(vertex, _new_crossings(draft, model, tolerance, progress))
        point = order[is_broken]
        is_hit = np.zeros(len(is_faulty), bool)
        is_hit[draft.element_at(development.chain[point], development.keys.imag[point])] = True
        is_sound = ~is_faulty & ~draft.lines.is_last
        if not (runs.maxima(is_hit, draft.lines.offsets) & runs.maxima(is_sound, draft.lines.offsets)).any():
            return track, model
        for _ in range(2**spread // 2):
            is_hit |= is_hit[draft.following] | is_hit[draft.previous]
        is_faulty, spread = (is_faulty | is_hit) & ~draft.lines.is_last, spread + 1


def _spliced(draft: Draft, is_faulty: Bools) -> Draft:
    development, knots, lines = draft.development, draft.knots, draft.lines
    guide, is_sound = development.guide, ~is_faulty
    stays = (is_sound | is_sound[draft.previous]) & ~lines.is_last
    legs = guide.elements.segment_starts
    chain, station = guide.chain[legs], development.vertex_station[legs]
    element = draft.element_at(chain, station)
    # The first and the last vertex of a part of the guide must lie between the knots that stay.
    heading, end, near = guide.elements.start_heading, draft.following[element], 2 * development.spacing[chain]
    past, short = guide.vertices[legs] - knots.point[element], knots.point[end] - guide.vertices[legs]
    is_early = stays[element] & ((past / heading[legs - 1]).real <= 0) & (np.diff(element, prepend=-1) != 0)
    is_late = stays[end] & ((short / heading[legs]).real <= 0) & (np.diff(element, append=-1) != 0)
    comes_back = is_faulty[element] & ~(is_early & (abs(past) < near)) & ~(is_late & (abs(short) < near))
    period = np.where(development.track.is_ring, development.period, np.inf)[knots.chain]
    own = knots._replace(
        station=np.where(np.isfinite(period), knots.station % period, knots.station),
        sweep=knots.sweep * is_sound,
        taper=knots.taper * is_sound,
        radius_se=np.where(is_sound, knots.radius_se, np.nan),
    )
    merged = own.take(stays).merged(Knots.corners(chain, station, guide.vertices[legs]).take(comes_back))
    ends = np.where(is_sound[draft.previous][lines.is_last], knots.point[lines.is_last], guide.vertices[guide.is_last])
    whole = Draft.closed(merged, development, ends)
    return replace(whole, knots=whole.knots.take(whole.lines.is_last | (whole.lines.start != whole.lines.end)))


def _as_model(draft: Draft) -> tuple[Ints, Model]:
    """The order of the points in which a ring starts at its first knot, and the model on them."""
    development, knots, lines = draft.development, draft.knots, draft.lines
    offsets = development.track.offsets
    first_point = np.searchsorted(development.keys, runs.keys(knots.chain, knots.station))
    skipped = first_point[lines.is_first] - offsets[:-1]
    first_point = np.where(lines.is_last, offsets[knots.chain + 1], first_point - skipped[knots.chain])
    is_straight = np.abs(np.abs(lines.sweep) - np.abs(lines.taper)) <= ROUNDING * np.abs(lines.taper)
    lines = replace(lines, taper=np.where(is_straight, np.copysign(lines.sweep, lines.taper), lines.taper))
    order = runs.rotated(offsets, offsets[:-1] + skipped)
    return order, Model(lines, first_point, knots.radius_se)


def _new_crossings(draft: Draft, model: Model, tolerance: float, progress: Progress) -> Ints:
    """The elements of the model that meet a line of their network where the guide does not."""
    network = networks(numbered_ends(draft.development.track.junctions))

    def meetings(lines: Elements) -> tuple[Floats, Ints]:
        strokes, place = lines.stroked(STROKE * tolerance)
        at, start, step = strokes.segment_starts, strokes.start, strokes.end - strokes.start
        first, second = pairs = at[joined(contacts(start[at], strokes.end[at], network[strokes.line[at]], progress))]
        share = cross(start[second] - start[first], step[second]) / (cross(step[first], step[second]) + TINY)
        return as_xy(strokes.position(first, np.clip(share, 0, 1))), place[pairs].astype(np.intp)

    places, elements = meetings(model.elements)
    old = meetings(draft.development.guide.elements)[0] if len(places) else places
    return elements[:, cKDTree(old).query(places)[0] > 3 * tolerance] if len(old) else elements

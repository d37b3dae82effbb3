"""An alignment in the plane, with the conditions that its elements must meet."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_xy
from ..geometry.elements import Elements
from .development import Development, Stretches
from .layout import CORNER, NO_JOINT, RAMP, Layout

WIDEST = np.radians(290)  # nearer a full turn, the ends of an arc no longer fix it
ROUNDING = 1e-3  # of a clothoid's curvature; less is a straight
SLIVER = 0.01  # of the spacing; the least length of an element


class Knots(NamedTuple):
    """One entry per vertex, with the element that leaves it."""

    chain: Ints
    station: Floats  # along the guide
    point: Points
    sweep: Floats
    taper: Floats
    is_curved: Bools
    is_spiral: Bools
    continuity: Ints  # with the element before: 0 at a corner, 1 in direction, 2 in curvature too
    is_pinned: Bools
    is_unfitted: Bools  # the element stands for the guide, which will take its place
    curvature: Floats  # at its start, where that is fixed; else NaN
    heading: Floats  # radians, likewise
    radius_se: Floats

    @classmethod
    def corners(cls, chain: Ints, station: Floats, point: Points) -> Knots:
        """Of free straights."""
        zero, no, blank = (np.full(len(chain), value) for value in (0.0, False, np.nan))
        return cls(chain, station, point, zero, zero, no, no, 0 * chain, no, no, blank, blank, blank)

    @property
    def unknowns(self) -> Ints:
        """Of each element: 1 for a straight or a clothoid, 2 for an arc, and 1 more after a corner."""
        return 1 + (self.is_curved & ~self.is_spiral) + (self.continuity == 0)

    def take(self, index: Ints | Bools) -> Knots:
        return Knots._make(column[index] for column in self)

    def merged(self, other: Knots) -> Knots:
        """Both, in order along the chains."""
        both = Knots._make(np.concatenate(pair) for pair in zip(self, other))
        return both.take(np.argsort(runs.keys(both.chain, both.station), kind="stable"))


@dataclass(frozen=True)
class Draft:
    """One line per chain. A ring's last knot repeats its first, a lap later."""

    knots: Knots
    development: Development

    @classmethod
    def closed(cls, knots: Knots, development: Development, ends: Points | None = None) -> Draft:
        """From the knots that lead an element. Open lines get the given `ends`, or the guide's."""
        guide, is_ring = development.guide, development.track.is_ring
        chain = np.arange(len(is_ring))
        first = np.searchsorted(knots.chain, chain)
        point = np.where(is_ring, knots.point[first], guide.vertices[guide.is_last] if ends is None else ends)
        last = Knots.corners(chain, development.period + is_ring * knots.station[first], point)
        return cls(knots.merged(last), development)

    def changed(self, **columns: np.ndarray) -> Draft:
        return replace(self, knots=self.knots._replace(**columns))

    def pinned(self, knot: Ints, points: Points) -> Draft:
        """With these knots fixed at the points."""
        point, is_pinned = self.knots.point.copy(), self.knots.is_pinned.copy()
        point[knot], is_pinned[knot] = points, True
        return self.changed(point=point[self.twin], is_pinned=is_pinned)

    @cached_property
    def lines(self) -> Elements:
        knots = self.knots
        return Elements(as_xy(knots.point), runs.offsets_of_labels(knots.chain), knots.sweep, knots.taper)

    @cached_property
    def twin(self) -> Ints:
        """Each knot itself, but for a ring's last, which is its first."""
        is_seam = self.lines.is_last & self.development.track.is_ring[self.knots.chain]
        return np.where(is_seam, self.lines.offsets[self.knots.chain], np.arange(len(is_seam)))

    @cached_property
    def previous(self) -> Ints:
        """The element that ends at each knot. At the start of an open line, the one that starts there."""
        lines, previous = self.lines, np.arange(len(self.twin)) - 1
        previous[lines.is_first] = np.where(self.development.track.is_ring, lines.offsets[1:] - 2, lines.offsets[:-1])
        return previous

    @cached_property
    def following(self) -> Ints:
        """The knot at which each element ends."""
        return np.where(self.lines.is_last, np.arange(len(self.twin)), np.roll(self.twin, -1))

    @cached_property
    def is_end(self) -> Bools:
        """Of an open line."""
        return (self.lines.is_first | self.lines.is_last) & ~self.development.track.is_ring[self.knots.chain]

    def lapped(self, chain: Ints, station: Floats) -> Floats:
        """The stations, a lap later if they come before their ring's first knot."""
        is_early = self.development.track.is_ring[chain] & (station < self.knots.station[self.lines.offsets[chain]])
        return station + is_early * self.development.period[chain]

    def element_at(self, chain: Ints, station: Floats) -> Ints:
        own = runs.keys(self.knots.chain, self.knots.station)
        element = np.searchsorted(own, runs.keys(chain, self.lapped(chain, station)), "right") - 1
        return np.clip(element, self.lines.offsets[chain], self.lines.offsets[chain + 1] - 2)

    def cut(self, element: Ints, share: Floats, point: Points, station: Floats) -> Draft:
        """With further knots, in order, inside the elements. The parts stay one curve."""
        index = np.insert(np.arange(len(self.twin)), element + 1, element)
        is_new = np.diff(index, prepend=-1) == 0
        low = np.insert(np.zeros(len(self.twin)), element + 1, share)
        knots = self.knots.take(index)
        sweep, taper = self.lines.turns_between(index, low, np.where(np.roll(is_new, -1), np.roll(low, -1), 1))
        knots.point[is_new], knots.station[is_new], knots.continuity[is_new] = point, station, 2
        knots.curvature[is_new] = knots.heading[is_new] = np.nan
        knots.is_pinned[is_new] = False
        return replace(self, knots=knots._replace(sweep=sweep, taper=taper))

    def inflected(self) -> Draft:
        """With each clothoid that goes from a left turn to a right one, or back, cut where it is straight."""
        sweep, taper = self.knots.sweep, self.knots.taper
        element = np.flatnonzero(np.abs(sweep) < (1 - ROUNDING) * np.abs(taper))
        share = (1 - sweep[element] / taper[element]) / 2
        station = self.knots.station[element] + share * np.diff(self.knots.station)[element]
        return self.cut(element, share, self.lines.position(element, share), station)


def draft_of(development: Development, stretches: Stretches, layout: Layout, bounds: Floats) -> Draft:
    """The layout's elements along the guide. A stretch without levels becomes one unfitted element."""
    stretch, spacing = layout.stretch, development.spacing[stretches.chain][layout.stretch]
    is_ramp = layout.joint == RAMP
    continuity = np.where(is_ramp, 2, (layout.joint != NO_JOINT) & (layout.joint != CORNER))

    # Each level gives its ramp and then itself, where they have a length.
    def paired(ramp: np.ndarray, level: np.ndarray) -> np.ndarray:
        return np.column_stack([ramp, level]).ravel()[is_kept]

    is_kept = np.column_stack([is_ramp, ~layout.is_point]).ravel()
    is_inflection = is_ramp & np.roll(layout.is_point & ~layout.is_arc, 1)
    owner, sliver = paired(stretch, stretch), SLIVER * paired(spacing, spacing)
    station = paired(layout.station - layout.width / 2, layout.station + layout.width / 2)
    is_first, is_final = np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0
    offsets = runs.offsets_at(is_first)
    rank = np.arange(len(owner)) - runs.spread(offsets[:-1], offsets)
    top = bounds[owner, 1] - runs.spread(runs.sizes_of(offsets), offsets) * sliver
    station = np.where(is_first, bounds[owner, 0], np.minimum(station - rank * sliver, top))
    station = np.maximum.accumulate(runs.keys(owner, station)).imag + rank * sliver
    length = np.where(is_final, bounds[owner, 1], np.roll(station, -1)) - station
    start, end = paired(np.roll(layout.curvature, 1), layout.curvature), paired(layout.curvature, layout.curvature)
    is_spiral = paired(is_ramp, is_ramp & False)
    knots = Knots.corners(stretches.chain[owner], station, 0j * station)._replace(
        sweep=(start + end) / 2,
        taper=(end - start) / 2,
        is_curved=is_spiral | paired(layout.is_arc, layout.is_arc),
        is_spiral=is_spiral,
        continuity=paired(continuity, continuity) * ~is_first,
        curvature=np.where(paired(is_inflection, is_ramp & False), 0, np.nan),
    )
    knots = _one_lap(knots, length, stretches.laps[owner] == 2, development.period[knots.chain])

    bare = np.setdiff1d(np.arange(len(bounds)), stretch)
    unfitted = Knots.corners(stretches.chain[bare], bounds[bare, 0], 0j * bare)
    knots = knots.merged(unfitted._replace(is_unfitted=bare >= 0))
    draft = Draft.closed(knots._replace(point=development.place(knots.chain, knots.station)), development)
    return _turned(draft)


def _one_lap(knots: Knots, length: Floats, is_round: Bools, period: Floats) -> Knots:
    """With stations in the first lap. A ring laid out twice is cut within the longest element near its middle."""
    if is_round.any():
        low, high = np.maximum(knots.station, period / 4), np.minimum(knots.station + length, 3 * period / 4)
        offsets = runs.offsets_of_labels(knots.chain)
        longest = runs.spread(runs.argmaxima(high - low, offsets), offsets)
        seam = (low + high)[longest] / 2
        is_kept = ~is_round | ((knots.station > seam) & (knots.station < seam + period))
        # Two laps of one arc have no knot, and one lap needs one.
        is_circle = (runs.spread(runs.sums(is_kept, offsets, np.intp), offsets) == 0) & (longest == np.arange(len(low)))
        knots = knots._replace(continuity=np.where(is_circle, 2, knots.continuity))
        knots, period = knots.take(is_kept | is_circle), period[is_kept | is_circle]
    return knots._replace(station=np.where(knots.station >= period, knots.station - period, knots.station))


def _turned(draft: Draft) -> Draft:
    """From knots that hold curvatures as their sweep and taper, to their turns; with very wide ones in parts."""
    knots, development = draft.knots, draft.development
    length = np.diff(knots.station, append=0) * ~draft.lines.is_last
    draft = draft.changed(sweep=knots.sweep * length, taper=knots.taper * length)
    turn = np.abs(draft.knots.sweep)
    is_whole = (knots.point == draft.lines.end) & ~draft.lines.is_last
    most = runs.sizes_of(development.track.offsets)[knots.chain]
    cuts = (np.clip(turn // np.pi, 1, most) * ((turn > WIDEST) | is_whole)).astype(np.intp)
    element = np.repeat(np.arange(len(cuts)), cuts)
    share, chain = runs.ranges(np.ones_like(cuts), cuts) / (cuts[element] + 1), knots.chain[element]
    station, period = knots.station[element] + share * length[element], development.period[chain]
    return draft.cut(element, share, development.place(chain, station - period * (station > period)), station)

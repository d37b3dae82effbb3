"""The joint fit of whole alignments: Gauss-Newton on the points' true distances.

Each knot has four unknowns, in metres: how far it slides along the line and moves to the left, and the sweep and taper
of its element times the length. The conditions at the joints are very heavy observations. The matrix is banded, also
for a ring, whose knots are numbered alternately from both its ends.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgbtrf, dgbtrs

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit
from ..base.progress import Progress
from ..geometry.elements import unit_curve
from ..polyline.locate import Places, locate_points
from .development import GENTLE
from .draft import Draft
from .layout import CONVERGED

KNOT = 4  # unknowns
ROWS = KNOT + 2  # of an element: those of its knot, and the place of the next
STIFF = 1e7  # times the weight of the points nearby
LEAST = 1e-15  # guards a length or a weight, and still has a fourth power
NUDGE = 1e-6  # radians, for a derivative
SLIDE = 0.3  # of the shorter element beside a knot: the most that it slides in a step, at one chi-square
ITERATIONS = 14
CLOSED = 1e-6  # radians; the kink that a joint may keep
FULL_TURN = 6.0  # radians; keeps an element's ends apart
PROBES = 12  # places so far apart are independent, so one solve gives the variances at all of them


def feet_of(draft: Draft, element: Ints | None = None) -> Places:
    """`element` is each point's own, or one beside it; without it, that at its station."""
    development, lines = draft.development, draft.lines
    track = development.track
    if element is None:
        element = draft.element_at(development.chain, development.keys.imag)
    beyond = np.where(draft.is_end, np.inf, 0)
    return locate_points(track.points, element, lines, np.full(1, np.inf), track.is_ring, beyond)


class Equations:
    """One linearization of a draft, factorized."""

    def __init__(self, draft: Draft, feet: Places, weight: Floats, drag: float) -> None:
        """`drag` scales the cost of a slide."""
        knots, lines, before = draft.knots, draft.lines, draft.previous
        count, own = len(before), np.arange(len(before))
        self.draft = draft
        self.length: Floats = np.maximum(lines.length, LEAST) + lines.is_last
        self.curvatures = np.clip([lines.start_curvature, lines.end_curvature], -1 / LEAST, 1 / LEAST)  # start, end
        both_ways = lines.end_heading[before] * ~lines.is_first + lines.start_heading * ~lines.is_last
        self.frame = unit(both_ways)[draft.twin]
        self.reach = np.minimum(self.length[before], np.where(lines.is_last, np.inf, self.length))

        rank, size = own - lines.offsets[knots.chain], (runs.sizes_of(lines.offsets) - 1)[knots.chain]
        folded = np.where(rank == size, rank, np.minimum(2 * rank, 2 * (size - rank) - 1))
        place = np.where(draft.development.track.is_ring[knots.chain], folded, rank) + lines.offsets[knots.chain]
        self.unknown = unknown = KNOT * place + np.arange(KNOT)[:, None]
        self.columns = columns = np.concatenate([unknown, unknown[:2, draft.following]])  # (6, v)
        is_free = np.zeros(unknown.size, bool)
        may_move = ~knots.is_pinned & (draft.twin == own)
        is_free[unknown] = [may_move & ~draft.is_end, may_move, knots.is_curved, knots.is_spiral]
        self.is_free = is_free

        weight, offsets = weight * ~knots.is_unfitted[feet.vertex], draft.development.track.offsets
        self._element, self._offsets = feet.vertex, self._offset_rows(feet)
        used = np.flatnonzero(self._offsets.any(axis=1))
        normal, force = np.zeros((ROWS, ROWS, count)), np.zeros((ROWS, count))
        for row in used:
            weighted = self._offsets[row] * weight
            force[row] = np.bincount(feet.vertex, weighted * feet.left, count)
            for other in used[used >= row]:
                sums = np.bincount(feet.vertex, weighted * self._offsets[other], count)
                normal[row, other] = normal[other, row] = sums

        nearby = np.bincount(feet.vertex, weight, count)
        usual = (runs.sums(weight, offsets) / runs.sizes_of(offsets))[knots.chain] + LEAST
        rows, misses = self._conditions()
        self.gap = np.abs(misses).sum(axis=0)  # radians by which each knot misses its conditions
        weighted = rows * (STIFF * (nearby + nearby[before] + usual) * self.reach**2)
        block, pull = np.einsum("civ,cjv->ijv", weighted, rows), -np.einsum("civ,cv->iv", weighted, misses)
        block[:ROWS, :ROWS] += normal
        pull[:ROWS] += force

        tether = np.zeros(is_free.size)
        tether[unknown] = 1 / (SLIDE * self.reach) ** 2
        tether[unknown[0]] *= drag
        tether[unknown[1:]] += usual / STIFF
        earlier = unknown[:, np.where(lines.is_last, own, before)]
        self._factorize(np.concatenate([columns, earlier]), block, pull, tether)

    def _conditions(self) -> tuple[Floats, Floats]:
        """(conditions, unknowns, v) slopes for each element and then for the knot before; and the misses.

        All are in radians. A knot may have to continue the heading and the curvature, or have either fixed.
        """
        knots, lines, before = self.draft.knots, self.draft.lines, self.draft.previous
        leaving, arriving, self.start_curvature, end_curvature = self._end_rows()
        turning = np.angle(lines.start_heading * np.exp(-1j * np.nan_to_num(knots.heading)))
        start, end, none = self.curvatures[0], self.curvatures[1, before], 0 * leaving
        conditions = [
            (knots.continuity > 0, leaving, arriving[:, before], lines.kink),
            (np.isfinite(knots.heading), leaving, none, turning),
            ((knots.continuity > 1) * self.reach, self.start_curvature, end_curvature[:, before], start - end),
            (np.isfinite(knots.curvature) * self.reach, self.start_curvature, none, start - knots.curvature),
        ]
        scale, own, other, miss = map(np.array, zip(conditions[0], *(own for own in conditions[1:] if own[0].any())))
        own[:, :2] -= other[:, KNOT:]
        return np.concatenate([own, -other[:, :KNOT]], axis=1) * scale[:, None], np.nan_to_num(miss) * scale

    def _offset_rows(self, feet: Places) -> Floats:
        """(6, n) how far the line moves to the left at each foot, per unknown of its element."""
        lines, element = self.draft.lines, feet.vertex
        share, chord = feet.along / self.length[element], (lines.end - lines.start)[element]
        normal = -1j * lines.heading(element, share).conj()
        points = self.draft.development.track.points
        part = (points - feet.left * normal.conj() - lines.start[element]) / (chord + LEAST)
        start, end = (
            normal * (1 - part) * self.frame[element],
            normal * part * self.frame[self.draft.following][element],
        )
        rows = np.stack([start.real, -start.imag, 0 * share, 0 * share, end.real, -end.imag])
        # A clothoid bends here as its arc does, and tapers as a flat one: near enough for a derivative.
        at = np.flatnonzero(self.draft.knots.is_curved[element])
        own, share = element[at], share[at]
        before, after = (
            unit_curve(share * sweep[own], 0 * share) / unit_curve(sweep, 0 * sweep)[own]
            for sweep in (lines.sweep, lines.sweep + NUDGE)
        )
        rows[2, at] = (normal[at] * chord[at] * (after - before)).real * share / (NUDGE * self.length[own])
        rows[3, at] = self.draft.knots.is_spiral[own] * share * (share - 1) * (2 * share - 1) / 6
        return rows

    def _end_rows(self) -> tuple[Floats, Floats, Floats, Floats]:
        """(6, v) the changes of each element's heading at its start and end, and of its curvature there."""
        lines, length = self.draft.lines, self.length
        chord, shape = lines.end - lines.start + lines.is_last + LEAST, unit_curve(lines.sweep, lines.taper)
        start, end = -self.frame / chord, self.frame[self.draft.following] / chord
        swept = (1 - unit_curve(lines.sweep + NUDGE, lines.taper) / shape) / (NUDGE * length)
        nudge = NUDGE * self.draft.knots.is_spiral
        tapered = (1 - unit_curve(lines.sweep, lines.taper + nudge) / shape) / (NUDGE * length)
        # The relative change of the first tangent: its real part lengthens the element, and the imaginary one turns it.
        change = np.stack([start, 1j * start, swept, tapered, end, 1j * end])
        sweep, taper = np.zeros((2, *change.shape))
        sweep[2] = taper[3] = 1 / length
        return (
            change.imag,
            change.imag + sweep,
            (sweep - taper) / length - self.curvatures[0] * change.real,
            (sweep + taper) / length - self.curvatures[1] * change.real,
        )

    def _factorize(self, columns: Ints, block: Floats, force: Floats, tether: Floats) -> None:
        size, is_free = len(self.is_free), self.is_free[columns]
        self.width = width = int(np.ptp(columns, axis=0).max())
        height = 3 * width + 1
        place = columns * (height - 1) + columns[:, None] + 2 * width
        bands = np.bincount(place.ravel(), (block * (is_free[:, None] & is_free)).ravel(), size * height)
        bands[2 * width :: height] += tether
        self.force = np.bincount(columns.ravel(), (force * is_free).ravel(), size)
        self._factor, self._pivots, _ = dgbtrf(bands.reshape(size, height).T, width, width, overwrite_ab=True)

    def solve(self, force: Floats) -> Floats:
        return np.nan_to_num(dgbtrs(self._factor, self.width, self.width, force, self._pivots)[0], posinf=0, neginf=0)

    def curvature_errors(self) -> Floats:
        """(v,) the standard error of each arc's curvature."""
        knots = self.draft.knots
        arcs = np.flatnonzero(knots.is_curved & ~knots.is_spiral)
        errors = np.full(len(knots.chain), np.nan)
        errors[arcs] = np.sqrt(self._variances(arcs, self.start_curvature[:, arcs]))
        return errors

    def offset_variances(self, points: Ints) -> Floats:
        """Of the line's place beside each of some points."""
        return self._variances(self._element[points], self._offsets[:, points])

    def _variances(self, element: Ints, rows: Floats) -> Floats:
        """Of linear functions of the unknowns of elements, in order along the chains."""
        chain, columns = self.draft.knots.chain[element], self.columns[:, element]
        probe = (np.arange(len(chain)) - np.searchsorted(chain, chain)) % PROBES
        rows, forces = rows * self.is_free[columns], np.zeros((len(self.force), PROBES))
        np.add.at(forces, (columns, probe), rows)
        return np.abs((rows * self.solve(forces)[columns, probe]).sum(axis=0))

    def step(self, is_active: Bools) -> tuple[Draft, Floats]:
        """The draft after one step of the active chains; and the chi-square that it gains on each."""
        draft, knots = self.draft, self.draft.knots
        moves = self.solve(self.force)[self.unknown] * is_active[knots.chain]
        gain = runs.sums((moves * self.force[self.unknown]).sum(axis=0), draft.lines.offsets)
        # Stations bound the steps too, so that a fit which fails stays finite.
        room = np.diff(knots.station, append=0) * ~draft.lines.is_last
        give = SLIDE * np.minimum(self.length, 2 * room)
        slide, aside = np.clip(moves[0], -give[draft.previous], give), room + room[draft.previous]
        shift: Points = self.frame * (slide + 1j * np.clip(moves[1], -aside, aside))
        advance = np.clip(slide, -SLIDE * room[draft.previous], SLIDE * room) * (np.abs(draft.lines.kink) < GENTLE)
        sweep, taper = np.clip(np.stack([knots.sweep, knots.taper]) + moves[2:] / self.length, -FULL_TURN, FULL_TURN)
        point, station = knots.point + shift[draft.twin], knots.station + advance[draft.twin]
        return draft.changed(point=point, station=station, sweep=sweep, taper=taper), gain


class Adjusted(NamedTuple):
    draft: Draft
    feet: Places
    equations: Equations

    @property
    def is_unfitted(self) -> Bools:
        """(n,) the points beside an unfitted element."""
        return self.draft.knots.is_unfitted[self.feet.vertex]


def adjust(draft: Draft, feet: Places, weight: Floats, progress: Progress) -> Adjusted:
    is_active = np.ones(len(draft.lines), bool)
    for iteration in range(ITERATIONS):
        progress.check()
        # A knot that the points hardly fix is slowly brought to rest, so that the conditions can be met.
        drag = 4.0 ** max(iteration - 2, 0)
        equations = Equations(draft, feet, weight, drag)
        moved, gain = equations.step(is_active)
        is_open = runs.maxima(equations.gap, draft.lines.offsets) > CLOSED
        is_active &= is_open | (gain > CONVERGED * drag)
        if not is_active.any():
            break
        draft = moved
        feet = feet_of(draft, feet.vertex)
    return Adjusted(draft, feet, equations)


def reweighted(fit: Adjusted, weight: Floats) -> Adjusted:
    """One step towards the fit for slightly other weights, which is enough to judge the points by."""
    equations = Equations(fit.draft, fit.feet, weight, 1)
    draft = equations.step(np.ones(len(fit.draft.lines), bool))[0]
    return Adjusted(draft, feet_of(draft, fit.feet.vertex), equations)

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
from ..polyline.locate import locate_points
from .development import GENTLE
from .draft import Draft

STIFF = 1e7  # times the weight of the points nearby
LEAST = 1e-15  # guards a length or a weight, and still has a fourth power
NUDGE = 1e-6  # radians, for a derivative
SLIDE = 0.3  # of the shorter element beside a knot: the most that it slides in a step, at one chi-square
ITERATIONS = 14
CONVERGED = 0.2  # chi-square
CLOSED = 1e-6  # radians; the kink that a joint may keep
FULL_TURN = 6.0  # radians; keeps an element's ends apart
PROBES = 12  # places so far apart are independent, so one solve gives the variances at all of them


class Feet(NamedTuple):
    """Where each point lies against its line."""

    element: Ints
    along: Floats
    left: Floats


def feet_of(draft: Draft, element: Ints | None = None) -> Feet:
    """`element` is each point's own, or one beside it; without it, that at its station."""
    development, lines = draft.development, draft.lines
    track = development.track
    if element is None:
        element = draft.element_at(development.chain, development.keys.imag)
    is_free_end = (lines.is_first | lines.is_last) & ~track.is_ring[lines.line]
    beyond = np.where(is_free_end, np.inf, 0)
    return Feet(*locate_points(track.points, element, lines, np.full(1, np.inf), track.is_ring, beyond))


class Equations:
    """One linearization of a draft, factorized."""

    def __init__(self, draft: Draft, feet: Feet, weight: Floats, drag: float) -> None:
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
        self.unknown = unknown = 4 * place + np.arange(4)[:, None]
        following = np.where(lines.is_last, own, draft.twin.take(own + 1, mode="clip"))
        self.columns = columns = np.concatenate([unknown, unknown[:2, following]])  # (6, v)
        is_free = np.zeros(4 * count, bool)
        may_move = ~knots.is_pinned & (draft.twin == own)
        is_end = (lines.is_first | lines.is_last) & ~draft.development.track.is_ring[knots.chain]
        is_free[unknown] = [may_move & ~is_end, may_move, knots.is_curved, knots.is_spiral]
        self.is_free = is_free

        weight = weight * ~knots.is_unfitted[feet.element]
        self._element, self._offsets = feet.element, self._offset_rows(feet, following)
        design, sums = [*self._offsets, feet.left], np.zeros((7, 7, count))
        for row in np.flatnonzero(self._offsets.any(axis=1)):
            weighted = design[row] * weight
            for other in range(row, 7):
                sums[row, other] = sums[other, row] = np.bincount(feet.element, weighted * design[other], count)
        terms: list[tuple[Ints, Floats, Floats]] = [(columns, sums[:6, :6], sums[:6, 6])]

        nearby = np.bincount(feet.element, weight, count)
        usual = runs.sums(weight, draft.development.track.offsets) / runs.sizes_of(draft.development.track.offsets)
        usual = usual[knots.chain] + LEAST
        stiff = STIFF * (nearby + nearby[before] + usual)
        leaving, arriving, self.start_curvature, end_curvature = self._end_rows(following)
        both, none = np.concatenate([columns, columns[:, before]]), np.zeros((6, count))
        turning = np.angle(lines.start_heading * np.exp(-1j * np.nan_to_num(knots.heading)))
        jump = self.curvatures[0] - self.curvatures[1, before]
        conditions = [
            (knots.continuity > 0, leaving, -arriving[:, before], lines.kink, 1),
            (knots.continuity > 1, self.start_curvature, -end_curvature[:, before], jump, 2),
            (np.isfinite(knots.curvature), self.start_curvature, none, self.curvatures[0] - knots.curvature, 2),
            (np.isfinite(knots.heading), leaving, none, turning, 1),
        ]
        self.gap = np.zeros(count)  # radians by which each knot misses its conditions
        for applies, first, second, miss, power in conditions:
            at = np.flatnonzero(applies)
            if len(at):
                rows = np.concatenate([first, second])[:, at]
                weighted = rows * (stiff * self.reach ** (2 * power))[at]
                terms.append((both[:, at], weighted[:, None] * rows, -weighted * miss[at]))
                self.gap[at] += np.abs(miss * self.reach ** (power - 1))[at]

        self.tether = np.zeros(4 * count)
        self.tether[unknown] = 1 / (SLIDE * self.reach) ** 2
        self.tether[unknown[0]] *= drag
        self.tether[unknown[1:]] += usual / STIFF
        self._factorize(terms)

    def _offset_rows(self, feet: Feet, following: Ints) -> Floats:
        """(6, n) how far the line moves to the left at each foot, per unknown of its element."""
        lines, element = self.draft.lines, feet.element
        share, chord = feet.along / self.length[element], (lines.end - lines.start)[element]
        normal = -1j * lines.heading(element, share).conj()
        points = self.draft.development.track.points
        part = (points - feet.left * normal.conj() - lines.start[element]) / (chord + LEAST)
        start, end = normal * (1 - part) * self.frame[element], normal * part * self.frame[following][element]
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

    def _end_rows(self, following: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """(6, v) the changes of each element's heading at its start and end, and of its curvature there."""
        lines, length = self.draft.lines, self.length
        chord, shape = lines.end - lines.start + lines.is_last + LEAST, unit_curve(lines.sweep, lines.taper)
        start, end = -self.frame / chord, self.frame[following] / chord
        swept = (1 - unit_curve(lines.sweep + NUDGE, lines.taper) / shape) / (NUDGE * length)
        tapered = (1 - unit_curve(lines.sweep, lines.taper + NUDGE * self.draft.knots.is_spiral) / shape) / (
            NUDGE * length
        )
        # The relative change of the first tangent: its real part lengthens the element, and the imaginary one turns it.
        change = np.stack([start, 1j * start, swept, tapered, end, 1j * end])
        sweep, taper = np.zeros((2, 6, len(length)))
        sweep[2] = taper[3] = 1 / length
        return (
            change.imag,
            change.imag + sweep,
            (sweep - taper) / length - self.curvatures[0] * change.real,
            (sweep + taper) / length - self.curvatures[1] * change.real,
        )

    def _factorize(self, terms: list[tuple[Ints, Floats, Floats]]) -> None:
        size = len(self.is_free)
        self.width = width = max(int(np.ptp(columns, axis=0).max()) for columns, _, _ in terms)
        height = 3 * width + 1
        bands, self.force = np.zeros(size * height), np.zeros(size)
        for columns, block, force in terms:
            is_free = self.is_free[columns]
            place = columns * (height - 1) + columns[:, None] + 2 * width
            bands += np.bincount(place.ravel(), (block * (is_free[:, None] & is_free)).ravel(), len(bands))
            self.force += np.bincount(columns.ravel(), (force * is_free).ravel(), size)
        bands[2 * width :: height] += self.tether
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
        # Along a curve, a slide leaves the tangent.
        bend = (self.curvatures[0] + self.curvatures[1, draft.previous]) * (knots.continuity > 0)
        shift: Points = self.frame * (slide + 1j * np.clip(moves[1] + bend * slide**2 / 4, -aside, aside))
        advance = np.clip(slide, -SLIDE * room[draft.previous], SLIDE * room) * (np.abs(draft.lines.kink) < GENTLE)
        sweep, taper = np.clip(np.stack([knots.sweep, knots.taper]) + moves[2:] / self.length, -FULL_TURN, FULL_TURN)
        point, station = knots.point + shift[draft.twin], knots.station + advance[draft.twin]
        return draft.changed(point=point, station=station, sweep=sweep, taper=taper), gain


class Adjusted(NamedTuple):
    draft: Draft
    feet: Feet
    equations: Equations

    @property
    def is_unfitted(self) -> Bools:
        """(n,) the points beside an unfitted element."""
        return self.draft.knots.is_unfitted[self.feet.element]


def adjust(draft: Draft, feet: Feet, weight: Floats, progress: Progress, fresh: bool = False) -> Adjusted:
    """The knots of a `fresh` draft do not slide in the first step."""
    is_active = np.ones(len(draft.lines), bool)
    for iteration in range(ITERATIONS):
        progress.check()
        # A knot that the points hardly fix is slowly brought to rest, so that the conditions can be met.
        drag = STIFF if fresh and not iteration else 4.0 ** max(iteration - 2, 0)
        equations = Equations(draft, feet, weight, drag)
        moved, gain = equations.step(is_active)
        is_open = runs.maxima(equations.gap, draft.lines.offsets) > CLOSED
        is_active &= is_open | (gain > CONVERGED * drag) | (drag == STIFF)
        if not is_active.any():
            break
        draft = moved
        feet = feet_of(draft, feet.element)
    return Adjusted(draft, feet, equations)

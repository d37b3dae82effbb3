"""The joint fit of whole alignments: damped Gauss-Newton on the geometric distances."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Points
from ..base.progress import Progress
from .alignment import SHORTEST, Alignment
from .cells import Cells
from .equations import BEND, END, PAIRS, START, Equations, Ties
from .limits import MAX_SWEEP, Limits
from .scatter import Scatter

STIFF = 1e7  # times the weight of the points nearby: a condition that must hold
SLACK = 1e-11  # times that: holds an element that its points do not fix
MAX_SLIDE = 0.45  # of an element's length, so that its two knots cannot pass each other
DAMPING = 0.3  # a knot that slides an element's length costs this share of the chi-square beside it
HOPE = 3.0  # further steps gain at most this many times the last one
CONVERGED = 0.2  # chi-square


class Step:
    """One linearization of an alignment, and its solution."""

    def __init__(self, cells: Cells, alignment: Alignment, limits: Limits, damping: float = DAMPING) -> None:
        self.cells, self.alignment = cells, alignment
        elements, before, is_joint = alignment.elements, alignment.previous, alignment.is_joint
        half, _, cosine = alignment.shape
        curvature = alignment.curvature
        self.scatter = scatter = Scatter.of(cells, alignment)

        weight = scatter.weight + cells.point_weight[alignment.lines.chain][alignment.line]
        stiff = STIFF * (weight + weight[before])
        reach = np.minimum(alignment.length, alignment.length[before]) + SHORTEST
        self.drag = drag = (1 + damping * (scatter.misfit + scatter.misfit[before])) / (reach * reach)

        # The offsets on the two sides of a corner differ as far as it slides, and add up as far as it moves out.
        self.is_smooth = is_smooth = elements.is_smooth
        half_kink = alignment.kink / 2 * ~is_smooth
        self.kink_sine, self.kink_cosine = np.sin(half_kink), np.cos(half_kink)
        can_move = ~elements.is_pinned
        self.gap_weight = is_joint / (4 * self.kink_sine**2 / drag * can_move + 1 / stiff)
        self.out_weight = (is_joint & ~is_smooth) / (4 * self.kink_cosine**2 / drag + 1 / stiff)
        # A smooth knot that slides turns the line by the jump in curvature.
        self.jump = (curvature - curvature[before]) * can_move
        self.turn_weight = is_smooth / (self.jump**2 / drag + 4 / (stiff * reach * reach))
        tilt, bend = cosine / (2 * half), -elements.is_arc.astype(float) / half
        self.turn_rows = np.stack([tilt[before], bend[before], -tilt[before], -tilt, bend, tilt])
        ones = np.ones(len(half))
        ties = [
            Ties(np.stack([ones, -ones]), self.gap_weight),
            Ties(np.stack([ones, ones]), self.out_weight),
            Ties(self.turn_rows, self.turn_weight),
        ]

        blocks, forces = scatter.blocks.copy(), scatter.forces.copy()
        blocks[1] *= elements.is_arc
        blocks[4] *= elements.is_arc
        forces[BEND] *= elements.is_arc
        slack = SLACK * np.maximum(stiff, stiff[alignment.following])
        blocks[0] += slack + stiff * elements.is_pinned
        blocks[3] += slack
        blocks[5] += slack + stiff * alignment.ahead(elements.is_pinned, alignment.lines.is_pinned)
        lines = alignment.lines
        for side, (at, entry, unknown) in enumerate(((alignment.first, 0, START), (alignment.last, 5, END))):
            blocks[entry, at] += lines.anchor[:, side]
            forces[unknown, at] -= lines.anchor[:, side] * lines.stray[:, side]
        pull = self.turn_rows * (self.turn_weight * alignment.kink)
        forces -= pull[3:] + pull[:3, alignment.following] * ~alignment.is_open_end
        self.equations = Equations(alignment, blocks, ties)
        self.moves = self.equations.solve(forces.T[None])[0].T

        self.curvature_rows = np.stack([curvature**2 / 2, cosine / (half * half), curvature**2 / 2])
        if limits.are_set:
            wanted = curvature + (self.curvature_rows * self.moves).sum(axis=0)
            beyond = elements.is_arc & ~limits.allow(wanted)
            if beyond.any():
                weighted = self.curvature_rows * (beyond * stiff / (self.curvature_rows**2).sum(axis=0))
                blocks += np.stack([weighted[row] * self.curvature_rows[column] for row, column in PAIRS])
                forces += weighted * (limits.nearest(wanted) - curvature)
                self.moves = Equations(alignment, blocks, ties).solve(forces.T[None])[0].T

        arriving = self.moves[:, before]
        self.gap, self.out = arriving[END] - self.moves[START], arriving[END] + self.moves[START]
        self.turn = alignment.kink + (self.turn_rows[:3] * arriving + self.turn_rows[3:] * self.moves).sum(axis=0)
        strain = self.gap_weight * self.gap**2 + self.out_weight * self.out**2 + self.turn_weight * self.turn**2
        energy = scatter.energy(self.moves)
        self.size = energy + strain  # (n,) how far the step goes, in chi-square
        self.misfit = scatter.misfit - 2 * (scatter.forces * self.moves).sum(axis=0) + self.size  # (n,) after it
        self.stray = lines.stray + np.column_stack(
            [self.moves[START, alignment.first], self.moves[END, alignment.last]]
        )
        self.misfit[alignment.first] += (lines.anchor * self.stray**2).sum(axis=1)

    def taken(self) -> Alignment:
        """The alignment after this step."""
        alignment, moves, curvature = self.alignment, self.moves, self.alignment.curvature
        elements, lines, before, last = alignment.elements, alignment.lines, alignment.previous, alignment.last
        leaving, arriving = alignment.headings
        can_move = ~elements.is_pinned

        pull = 2 * self.kink_sine * self.gap_weight * self.gap - self.jump * self.turn_weight * self.turn
        # An arc that outgrew the widest sweep would be flattened to it, away from its points.
        give, take = MAX_SLIDE * alignment.length, MAX_SLIDE * (MAX_SWEEP - np.abs(elements.sweep)) / np.abs(curvature)
        slide = np.clip(pull / self.drag * can_move, -np.minimum(give[before], take), np.minimum(give, take[before]))
        cornering = 2 * self.kink_cosine * self.out_weight * self.out / self.drag
        out = np.where(self.is_smooth, self.out / 2 + (curvature + curvature[before]) * slide**2 / 4, cornering)
        out = np.where(alignment.is_joint, out, moves[START])
        shift: Points = (slide + 1j * out) * leaving * np.exp(-0.5j * alignment.kink) * can_move
        start = elements.start + shift
        end_shift = np.where(lines.is_ring, shift[alignment.first], 1j * arriving[last] * moves[END, last])
        end_shift *= ~lines.is_pinned

        lengthening = (alignment.ahead(shift, end_shift) * arriving.conj() - shift * leaving.conj()).real
        sweep = np.clip(
            elements.sweep + 2 * moves[BEND] / alignment.shape[0] + curvature * lengthening, -MAX_SWEEP, MAX_SWEEP
        )

        station = self.cells.station_of(start, elements.station + slide * self.kink_cosine)
        room = MAX_SLIDE * (alignment.end_station - elements.station)
        advance = np.clip(station - elements.station, -room[before], room)
        # A corner of an exact chain keeps its point on both sides.
        advance *= alignment.is_joint & can_move & (self.is_smooth | ~self.cells.is_exact[lines.chain][alignment.line])
        return Alignment(
            elements._replace(start=start, station=elements.station + advance, sweep=sweep),
            alignment.offsets,
            lines._replace(
                end=lines.end + end_shift, station=lines.station + advance[alignment.first], stray=self.stray
            ),
        )


def adjust(
    cells: Cells,
    alignment: Alignment,
    limits: Limits,
    iterations: int,
    progress: Progress,
    ceiling: Floats | None = None,
) -> tuple[Alignment, Floats]:
    """The fitted alignment, and the chi-square of each of its lines.

    A line is given up once it has no hope of a chi-square below its `ceiling`.
    """
    misfit, active = np.zeros(len(alignment)), np.arange(len(alignment))
    doubt = misfit.copy()
    whole, settled = alignment, []
    for iteration in range(iterations):
        progress.check()
        step = Step(cells, alignment, limits)
        alignment = step.taken()
        misfit[active] = runs.sums(step.misfit, alignment.offsets)
        size = runs.maxima(step.size, alignment.offsets)
        doubt[active] = size
        goes_on = (size > CONVERGED) & (iteration < iterations - 1)
        if ceiling is not None and iteration:
            goes_on &= misfit[active] - HOPE * size < ceiling[active]
        if not goes_on.all():
            settled.append((active[~goes_on], alignment.take(np.flatnonzero(~goes_on))))
            active, alignment = active[goes_on], alignment.take(np.flatnonzero(goes_on))
        if not len(active):
            break
    for place, part in settled:
        whole = whole.replacing(place, part)
    return whole, misfit + np.maximum(doubt - CONVERGED, 0)

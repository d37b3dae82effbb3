"""The choice of elements: local moves, kept where they lower chi-square plus the price of the elements."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.progress import Progress
from .alignment import Alignment, rows
from .cells import Cells
from .joint import adjust
from .limits import Limits
from .moves import Move, Proposals, make_moves
from .prices import price
from .proposals import propose
from .rivals import winners
from .scatter import Scatter
from .windows import Windows, claims, splice, windows_at

MAX_ROUNDS = 12
ITERATIONS = 6
REFIT_ITERATIONS = 2  # after moves that were fitted in their windows
WORTH_IT = 0.02  # in penalties. It grows with each round, so that two moves cannot undo each other for long.


def improve(
    cells: Cells, alignment: Alignment, limits: Limits, progress: Progress, is_fresh: Bools | None = None
) -> Alignment:
    """The fitted alignment after all the moves that pay. With `is_fresh`, they start from those elements only."""
    is_fresh = np.ones(alignment.offsets[-1], bool) if is_fresh is None else is_fresh
    for done in range(MAX_ROUNDS + 1):
        progress.reach(1 - 0.5**done)
        busy = np.flatnonzero(runs.maxima(is_fresh, alignment.offsets))
        if not len(busy):
            break
        part, _ = adjust(cells, alignment.take(busy), limits, REFIT_ITERATIONS if done else ITERATIONS, progress)
        is_fresh = is_fresh[alignment.members(busy)] & (done < MAX_ROUNDS)
        part, is_changed = _round(cells, part, is_fresh, WORTH_IT * (1 + done), limits, progress)
        alignment = alignment.replacing(busy, part)
        is_fresh = np.zeros(alignment.offsets[-1], bool)
        is_fresh[alignment.members(busy)] = is_changed
    return alignment


def _round(
    cells: Cells, alignment: Alignment, is_fresh: Bools, least_gain: float, limits: Limits, progress: Progress
) -> tuple[Alignment, Bools]:
    """The alignment after the best moves that do not overlap, and which of its elements they changed."""
    scatter = Scatter.of(cells, alignment)
    proposals = propose(cells, alignment, scatter, is_fresh)
    if len(proposals.site):
        windows, trials, gain = _try(cells, alignment, scatter, proposals, limits, progress)
        good = np.flatnonzero(gain > least_gain)
        if len(good):
            best = good[winners(*claims(alignment, rows(windows, good), trials.take(good)), gain[good], passes=3)]
            return splice(cells, alignment, rows(windows, best), trials.take(best))
    return alignment, np.zeros_like(is_fresh)


def _try(
    cells: Cells, alignment: Alignment, scatter: Scatter, proposals: Proposals, limits: Limits, progress: Progress
) -> tuple[Windows, Alignment, Floats]:
    """Fit each move in its window, and the same window as it is. The gain is in penalties."""
    site, move, scale = proposals
    keys, rival = np.unique(2 * site + (move > Move.JOINT_AS_IS), return_inverse=True)
    site, move = np.append(site, keys // 2), np.append(move, keys % 2 * Move.JOINT_AS_IS)
    windows = windows_at(cells, alignment, scatter, site, is_wide=move >= Move.JOINT_AS_IS)
    both = make_moves(cells, alignment, windows, move, np.append(scale, np.zeros(len(keys))))
    trials, as_is = both.take(np.arange(len(rival))), both.take(np.arange(len(rival), len(both)))

    as_is, misfit = adjust(cells, as_is, limits, ITERATIONS, progress)
    to_beat = np.where(_pins(trials) == _pins(as_is)[rival], (misfit + price(cells, as_is))[rival], -np.inf)
    trials, misfit = adjust(cells, trials, limits, ITERATIONS, progress, to_beat - price(cells, trials))
    return windows, trials, (to_beat - misfit - price(cells, trials)) / cells.penalty[trials.lines.chain]


def _pins(alignment: Alignment) -> Ints:
    return runs.sums(alignment.elements.is_pinned, alignment.offsets, np.intp)

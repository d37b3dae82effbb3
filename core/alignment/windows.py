"""Least squares for many short layouts at once, with free joints.

The values are linear in the curvatures and the corners' angles, which are solved for exactly. Gauss-Newton steps
move the joints and widen the ramps.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from ..base.parallel import blocks_of
from ..model.priors import PRIORS
from .layout import CONVERGED, CORNER, NO_JOINT, RAMP, Layout, Rules
from .samples import Samples

SLOTS = 6  # levels in a window; those that it lacks have no length and no joint
MIDDLE = 2  # the slot of the level that a window is about
BATCH = 8_000  # samples at a time, which fit in the cache
ITERATIONS = 4
HOPE = 2.0  # further steps gain at most this many times the next one
SHORT = 0.25  # of the spacing: such a level, or a ramp of one spacing, costs one chi-square, so that none vanishes
SLIVER = 0.01  # of that; a shorter element costs no more, which keeps the equations solvable
SHRINK = 0.7  # the most of its length that an element loses in one step
DAMPING = 0.1  # a joint that moves by its level's length costs this share of the misfit
STUDENTIZED = 1.3  # what a sample's deletion gains, over its squared residual
TAIL = 3.0  # the power by which the density of blunders falls; with less, the apex of a sparse bend passes for one
RIDGE = 1e-12  # of the diagonal

# The lengths of the levels and of the ramps, from the joints' stations and widths.
_OWN, _NEXT = np.eye(SLOTS), np.eye(SLOTS, k=1)
_LENGTHS = np.block([[_NEXT - _OWN, -(_NEXT + _OWN) / 2], [0 * _OWN, _OWN]])


class Windows(NamedTuple):
    levels: Layout  # (windows, SLOTS)
    end: Floats  # (windows,) the station
    first: Ints  # (windows,) of its samples
    sizes: Ints

    def take(self, index: Ints | Bools) -> Windows:
        return Windows._make([self.levels.take(index), *(column[index] for column in self[1:])])


def fit_windows(samples: Samples, windows: Windows, rules: Rules, ceiling: Floats) -> tuple[Layout, Floats]:
    """The fitted levels, and each window's chi-square. One is given up once it has no hope of a lower `ceiling`."""
    levels, misfit = Layout._make(column.copy() for column in windows.levels), np.full(len(ceiling), np.inf)
    order = np.argsort(windows.sizes, kind="stable")
    for batch in blocks_of(runs.offsets_of(windows.sizes[order]), BATCH):
        _fit(samples, windows, rules, ceiling, order[batch], levels, misfit)
    return levels, misfit


def _fit(
    samples: Samples, windows: Windows, rules: Rules, ceiling: Floats, at: Ints, best: Layout, least: Floats
) -> None:
    """Fit the windows `at`, and note each one's best state. Stations are scaled to run from 0 to 1."""
    levels, end, first, sizes = windows.take(at)
    origin = levels.station[:, :1]
    span = end[:, None] - origin + TINY
    place = np.arange(sizes.max())
    index = first[:, None] + np.minimum(place, sizes[:, None] - 1)
    along, root = (samples.station[index] - origin) / span, np.sqrt(samples.weight[index]) * (place < sizes[:, None])
    value = samples.value[index] - samples.value[index[:, :1]]
    value = (value - value[:, -1:] * along) * root
    short = np.repeat([SHORT, 1], SLOTS) * rules.spacing[levels.stretch[:, :1]] / span
    has_joint = levels.joint != NO_JOINT
    is_present = has_joint | np.roll(has_joint, -1, axis=1)
    is_priced = np.hstack([is_present & ~levels.is_point, levels.joint == RAMP])
    is_zero = np.hstack([levels.is_point, np.zeros_like(has_joint)])
    shape = _feasible((levels.station - origin) / span, levels.width / span, levels.is_point)
    columns = [at, origin, span, along, root, value, short, is_priced, is_zero, levels.is_arc, levels.joint]

    for iteration in range(ITERATIONS):
        at, origin, span, along, root, value, short, is_priced, is_zero, is_arc, joint = columns
        is_corner = joint == CORNER
        bent, turned, widened = _responses(along, shape[:, :SLOTS], shape[:, SLOTS:])
        ones = np.ones((len(at), 2), bool)
        bent[:, :-1] -= bent[:, 1:]
        linear = np.concatenate([np.ones_like(along)[:, None], along[:, None], bent, turned], axis=1)
        linear, order = _packed(linear, np.hstack([ones, is_arc, is_corner]))
        linear *= root[:, None]
        found = _solve(linear @ linear.swapaxes(1, 2), (linear @ value[..., None])[..., 0])
        residual, solution = value - (found[:, None] @ linear)[:, 0], np.zeros((len(at), 2 + 2 * SLOTS))
        np.put_along_axis(solution, order, found, axis=1)
        curvature, angle = solution[:, 2:-SLOTS], solution[:, -SLOTS:]

        length = shape @ _LENGTHS.T
        length[:, SLOTS - 1] += 1
        safe = np.maximum(length, SLIVER * short)
        strain = np.where(is_priced, short / safe, is_zero * length * (4 / short))
        misfit = (residual * residual).sum(axis=1) + (strain * strain).sum(axis=1)
        # The worst sample may be a blunder instead, whose price rises only slowly with its size.
        blunder = np.maximum(np.minimum(STUDENTIZED * (residual * residual).max(axis=1), misfit), PRIORS.outlier**2)
        price = PRIORS.outlier**2 + TAIL * np.log(blunder / PRIORS.outlier**2)
        misfit -= (blunder - price) * rules.has_outliers[best.stretch[at, 0]]
        better = np.flatnonzero(misfit < least[at])
        own = at[better]
        least[own] = misfit[better]
        best.station[own] = (origin + shape[:, :SLOTS] * span)[better]
        best.width[own] = (shape[:, SLOTS:] * span)[better]
        best.curvature[own], best.angle[own] = (curvature / span**2)[better], (angle / span)[better]
        if iteration == ITERATIONS - 1:
            return

        jump = (curvature - np.roll(curvature, 1, axis=1))[..., None]
        moved = -jump * turned
        moved[is_corner] -= angle[is_corner][:, None] * (turned[is_corner] > 0)
        is_free = np.hstack([joint != NO_JOINT, joint == RAMP])
        moves, order = _packed(np.concatenate([moved, jump * widened], axis=1), is_free)
        rates = np.where(is_priced, -strain / safe, is_zero * (4 / short))[:, None] * _LENGTHS.T[order]
        rates *= np.take_along_axis(is_free, order, axis=1)[..., None]
        rows = np.concatenate([linear, moves * root[:, None]], axis=1)
        matrix, force, skip = rows @ rows.swapaxes(1, 2), (rows @ residual[..., None])[..., 0], linear.shape[1]
        matrix[:, skip:, skip:] += rates @ rates.swapaxes(1, 2)
        force[:, skip:] -= (rates @ strain[..., None])[..., 0]
        room = np.diff(shape[:, :SLOTS], append=1, axis=1) + short[:, :1]
        room = np.tile(np.minimum(room, np.roll(room, 1, axis=1)), 2)
        drag = np.zeros_like(force)
        drag[:, skip:] = (1 + DAMPING * misfit[:, None]) / np.take_along_axis(room, order, axis=1) ** 2
        answer = _solve(matrix, force, drag)
        step = np.zeros_like(shape)
        np.put_along_axis(step, order, answer[:, skip:], axis=1)
        loss = np.where(is_priced, -(step @ _LENGTHS.T) / safe, 0).max(axis=1, keepdims=True)
        shape = shape + step * (SHRINK / np.maximum(loss, SHRINK))

        gain = (answer * force).sum(axis=1)
        goes_on = (gain > CONVERGED) & (misfit - HOPE * gain < ceiling[at])
        if not goes_on.any():
            return
        shape, columns = shape[goes_on], [column[goes_on] for column in columns]


def _feasible(station: Floats, width: Floats, is_point: Bools) -> Floats:
    """The stations and then the widths, with the ramps narrowed until they leave room for the levels."""
    station = np.maximum.accumulate(np.clip(station, 0, 1), axis=1)
    needed = (width + np.roll(width, -1, axis=1)) / 2 + TINY
    room = np.diff(station, append=1, axis=1)
    factor = np.where(needed < room + is_point, 1, SHRINK * room / needed)
    return np.hstack([station, width * np.minimum(factor, np.roll(factor, 1, axis=1))])


def _responses(along: Floats, station: Floats, width: Floats) -> tuple[Floats, Floats, Floats]:
    """(windows, SLOTS, samples) the value due to a unit rise of curvature at each joint, and its two derivatives."""
    beyond = along[:, None] - (station + width / 2)[..., None]
    is_ramp = width > 0
    # Only the joints that have a width need the cubic.
    own = width[is_ramp][:, None]
    within = np.clip(beyond[is_ramp] + own, 0, own)
    share = within / own
    turn = share * within / 2
    turned = np.maximum(beyond, 0, out=beyond)
    bent, widened = turned * (turned + width[..., None]) / 2, np.zeros_like(turned)
    bent[is_ramp] += turn * within / 3
    turned[is_ramp] += turn
    widened[is_ramp] = turn * (0.5 - share / 3)
    return bent, turned, widened


def _packed(rows: Floats, is_used: Bools) -> tuple[Floats, Ints]:
    """Each window's rows in use, padded with zeros; and where they came from."""
    order = np.argsort(~is_used, axis=1, kind="stable")[:, : is_used.sum(axis=1).max()]
    index = np.arange(len(order))[:, None], order
    rows = rows[index]
    rows[~is_used[index]] = 0
    return rows, order


def _solve(matrix: Floats, force: Floats, drag: Floats | float = 0.0) -> Floats:
    diagonal = np.einsum("wii->wi", matrix)
    diagonal += RIDGE * diagonal + drag + (diagonal < TINY)
    return np.linalg.solve(matrix, force[..., None])[..., 0]

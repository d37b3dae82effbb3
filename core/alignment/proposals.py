"""Which moves are worth a trial fit, judged by rough estimates of what they could gain. All are in penalties."""

from __future__ import annotations

import numpy as np

from ..base.arrays import TINY, Bools, Floats
from .alignment import Alignment
from .cells import Cells
from .equations import BEND, END, START
from .limits import MAX_SWEEP
from .moves import Move, Proposals
from .prices import ARCH
from .scatter import Scatter

FEW = 5  # cells on an arc that may really be two straights
POOR = 0.35  # a misfit this far above the expected one may pay for another parameter
SLIGHT = 3.0  # a feature that is estimated to save less may not pay for itself
INSIDE = 0.7  # standard deviations by which the cells beside a corner must cut it, together, to suggest an arc
FILLET = 800  # times 1 / (weight per metre * turn^2): the cube of the length of an arc that a corner barely misses


def propose(cells: Cells, alignment: Alignment, scatter: Scatter, is_fresh: Bools) -> Proposals:
    """Only the surroundings of fresh elements are considered."""
    elements, before, after = alignment.elements, alignment.previous, alignment.following
    is_arc, is_smooth, is_joint, sweep = elements.is_arc, elements.is_smooth, alignment.is_joint, elements.sweep
    length, curvature, kink = alignment.length, alignment.curvature, alignment.kink
    goes_on = ~alignment.is_open_end
    is_corner, ends_smooth, end_kink = is_joint & ~is_smooth, is_smooth[after] & goes_on, kink[after] * goes_on
    starts_eased, ends_eased = is_smooth & ~is_arc[before], ends_smooth & ~is_arc[after]
    can_shrink = (~alignment.lines.is_ring | (alignment.sizes > 2))[alignment.line]
    is_inner = is_joint & goes_on & can_shrink
    can_go = is_inner & ~elements.is_pinned & ~elements.is_pinned[after]
    can_merge = is_joint & can_shrink & ~elements.is_pinned & (np.abs(sweep + sweep[before]) < MAX_SWEEP)

    chain = alignment.lines.chain[alignment.line]
    penalty = cells.penalty[chain]
    # Any shape fits two points, however precise they are.
    weight = scatter.weight / penalty * (scatter.cell_count > 2)
    excess = (scatter.misfit - np.maximum(scatter.cell_count - 2, 0)) / penalty
    is_poor, is_poor_joint = excess > POOR, is_joint & (np.maximum(excess, excess[before]) > POOR)
    shorter = np.minimum(length, length[before])
    density = (scatter.weight + scatter.weight[before]) / (penalty * (length + length[before]))
    is_sparse = np.minimum(scatter.cell_count, scatter.cell_count[before]) <= 2

    def is_slight(turn: Floats) -> Bools:
        return weight * (turn * length) ** 2 < SLIGHT * ARCH

    jump = np.abs(curvature - curvature[before])
    is_faint = is_slight(np.minimum(jump, jump[after]) * length)
    is_slight_kink = is_sparse | (density * shorter**3 * kink**2 < SLIGHT * ARCH / 4)
    is_slight_joint = is_sparse | is_slight_kink & (density * shorter**5 * jump**2 < SLIGHT * ARCH)
    is_cut = is_corner & ((scatter.end_scores[0] + scatter.end_scores[1, before]) * np.sign(kink) > INSIDE)
    is_chord = (is_corner | is_corner[after]) & is_slight((kink + end_kink) / 3) & is_slight(kink - end_kink)
    is_flat = is_arc & is_slight(sweep)
    fillet = np.minimum(shorter, np.cbrt(FILLET / (density * kink**2 + TINY)))

    wanted = {
        Move.FLATTEN: (is_flat & (is_poor | ~(starts_eased & ends_eased)), length),
        Move.BEND: (~is_arc & (is_poor | (_bending_gain(scatter) > POOR * penalty)), length),
        Move.ROUND_OFF: (is_inner & is_chord, np.minimum(shorter, length[after])),
        Move.DROP: (can_go & is_faint & (is_arc[before] | is_arc[after]), length),
        Move.SHARPEN: (can_go & is_slight(sweep) & (is_arc | is_slight(np.abs(kink) + np.abs(end_kink))), length),
        Move.FOLD: (is_arc & (is_poor | (scatter.cell_count <= FEW)) & ~(starts_eased & ends_eased), length),
        Move.SPLIT: (is_arc & is_poor, length),
        Move.STRAIGHTEN_MIDDLE: (is_arc & is_poor, length),
        Move.STRAIGHTEN_START: (is_arc & is_poor & ~starts_eased, length),
        Move.STRAIGHTEN_END: (is_arc & is_poor & ~ends_eased, length),
        Move.BEND_START: (~is_arc & is_poor, length),
        Move.BEND_END: (~is_arc & is_poor, length),
        Move.MAKE_TANGENT: (is_corner & (is_arc | is_arc[before]) & is_slight_kink, length),
        Move.BREAK: (is_smooth & is_poor_joint, length),
        Move.MERGE: (can_merge & is_slight_joint, length),
        Move.MERGE_STRAIGHT: (can_merge & is_slight_joint & is_slight(sweep) & is_slight(sweep)[before], length),
        Move.INSERT_ARC: (is_cut | is_poor_joint, fillet),
        Move.INSERT_STRAIGHT: (
            is_joint & is_arc & is_arc[before] & (is_poor_joint | (sweep * sweep[before] < 0)),
            shorter,
        ),
    }
    is_near = is_fresh | is_fresh[before] | is_fresh[after]
    is_near &= ~(cells.is_exact[chain] & elements.is_pinned & elements.is_pinned[after] & (scatter.cell_count <= 2))
    row, site = np.nonzero(np.array([where for where, _ in wanted.values()]) & is_near)
    return Proposals(site, np.array(list(wanted))[row], np.array([scale for _, scale in wanted.values()])[row, site])


def _bending_gain(scatter: Scatter) -> Floats:
    """The chi-square that each element would save by bending, if its ends were free."""
    ss, sb, se, bb, be, ee = scatter.blocks
    determinant = ss * ee * (1 + 1e-9) - se * se + TINY
    from_start, from_end = (ee * sb - se * be) / determinant, (ss * be - se * sb) / determinant
    force = scatter.forces[BEND] - from_start * scatter.forces[START] - from_end * scatter.forces[END]
    return force**2 / (np.abs(bb - from_start * sb - from_end * be) + 1e-9 * bb + TINY)

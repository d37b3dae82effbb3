"""The joint fit: all vertices at once, by Gauss-Newton on the segments' moments."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, as_points, as_xy, rolled, squared
from ..base.chains import FREE
from ..geometry.moments import Moments
from .model import Model, Track

MAX_ITERATIONS = 12
CONVERGED = 0.05  # chi-square that the last step gained at any vertex
TETHER = 3.0  # standard deviation, in reaches, of a vertex about its starting place
LEASH = 2.5  # in reaches; the tether of a vertex that strays farther is tightened
DAMPING = 1e-11  # keeps the equations solvable where millimetre data meets a loose tether


def place_vertices(track: Track, model: Model, is_pinned: Bools | None = None) -> Model:
    """The least-squares vertices, for the model's assignment of points to straight segments.

    Vertices at held points stay, as do those that `is_pinned` marks. Ends that share a junction get one place.
    A weak tether to its starting place keeps a vertex from sliding along legs that are nearly parallel.
    """
    moments = Moments.of_runs(track.points, model.point_offsets, track.weights)
    nearest = model.first_point - model.is_last
    is_held = model.is_held(track)
    is_fixed = is_held if is_pinned is None else is_held | is_pinned
    reach = track.reach[nearest + (model.is_first & (model.first_point + 1 < track.offsets[model.chain + 1]))]
    tether = track.redundancy[model.chain] / (TETHER * reach) ** 2

    node = _nodes(track, model)
    home = vertices = model.vertices
    leash = LEASH * reach
    if node is not None:
        rank = is_fixed + 2.0 * is_held + tether / (1 + tether)
        order = np.lexsort((rank, node))
        leader = order[runs.offsets_of_labels(node[order])[1:] - 1][node]
        vertices, is_fixed = vertices[leader], is_fixed[leader]
        # Each line ends at its last point, which may be well short of the junction.
        apart = np.zeros(node.max() + 1)
        np.maximum.at(apart, node, np.abs(home - vertices))
        leash = leash + LEASH * apart[node]

    placed, index = vertices.copy(), np.arange(len(vertices))
    problem = _Problem(vertices, home, tether, leash, reach, is_fixed, model.is_last)
    is_restless = ~is_fixed
    for attempt in range(MAX_ITERATIONS):
        if not is_restless.any():
            break
        if not is_restless.all():
            # A few vertices take most of the steps. Those go on alone, between neighbours that hold still.
            is_near = _widened(_widened(is_restless, problem.is_last, node), problem.is_last, node) & ~problem.is_fixed
            part = np.flatnonzero(_widened(is_near, problem.is_last, None))
            is_last = problem.is_last[part] | (np.diff(part, append=-1) != 1)
            problem = _Problem._make(column[part] for column in problem._replace(is_fixed=~is_near))
            problem = problem._replace(is_last=is_last)
            moments = Moments._make(column[part] * ~is_last for column in moments)
            index, node = index[part], None if node is None else np.unique(node[part], return_inverse=True)[1]
        problem, is_restless = _step(problem, moments, node, attempt > 0)
        placed[index] = problem.vertices
    return model.moved(placed)


class _Problem(NamedTuple):
    """One entry per vertex."""

    vertices: Points
    home: Points
    tether: Floats
    leash: Floats
    reach: Floats
    is_fixed: Bools
    is_last: Bools


def _step(problem: _Problem, moments: Moments, node: Ints | None, tightens: bool) -> tuple[_Problem, Bools]:
    """One Gauss-Newton step, and the vertices that need another."""
    vertices, home, tether, leash, reach, is_fixed, is_last = problem
    own, shared, force, length = _normal_equations(vertices, moments, is_last)
    own[::2] += tether + DAMPING * (own[0] + own[2])
    force += tether * (home - vertices)
    own[:, is_fixed], force[is_fixed] = np.array([[1.0], [0.0], [1.0]]), 0
    shared[:, is_fixed | rolled(is_fixed, -1)] = 0
    step = _solve_chains(own, shared, force) if node is None else _solve_network(own, shared, force, node)
    # The equations hold only while the segments turn little.
    limit = np.maximum(np.minimum(length, rolled(length, 1)) / 2, reach)
    share = np.minimum(limit / (np.abs(step) + TINY), 1)
    if node is not None:
        least = np.ones(node.max() + 1)
        np.minimum.at(least, node, share)
        share = least[node]
    vertices = np.where(is_fixed, vertices, vertices + step * share)
    strain = squared(vertices - home) / leash**2
    is_straying = (strain > 1) & ~is_fixed
    tether = np.where(is_straying & tightens, tether * np.minimum(8 * strain, 1e3), tether)
    is_restless = is_straying | (np.abs((step * force.conj()).real) > CONVERGED)
    return problem._replace(vertices=vertices, tether=tether), is_restless


def _widened(is_marked: Bools, is_last: Bools, node: Ints | None) -> Bools:
    """The marked vertices with their neighbours, and with all that share a junction with one of those."""
    wider = is_marked | rolled(is_marked & ~is_last, 1) | (rolled(is_marked, -1) & ~is_last)
    return wider if node is None else (np.bincount(node, wider) > 0)[node]


def _nodes(track: Track, model: Model) -> Ints | None:
    """For each vertex, the number of its unknown; None if no two share one."""
    junctions = np.where(
        track.is_ring[:, None], track.junctions.max() + 1 + np.arange(len(track))[:, None], track.junctions
    )
    meets = junctions != FREE
    if not meets.any():
        return None
    node = np.arange(len(model.vertices))
    node[np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])[meets]] = len(node) + junctions[meets]
    return np.unique(node, return_inverse=True)[1]


def _normal_equations(vertices: Points, moments: Moments, is_last: Bools) -> tuple[Floats, Floats, Points, Floats]:
    """Each vertex's own 2 x 2 block and the one that it shares with the next, as rows xx, xy, yy; the force on it;
    and the length of the segment that it leads."""
    chord = rolled(vertices, -1) - vertices + 1e-12
    length = np.abs(chord)
    backward = chord.conj() / length
    local, square = (moments.centre - vertices) * backward, moments.square * backward * backward
    weight, share = moments.weight, np.where(moments.weight > 0, local.real / length, 0)
    lever = (moments.power + square.real) / (2 * length * length)
    twist = square.imag / (2 * length)

    normal = 1j * backward.conj()
    outer = np.stack([normal.real**2, normal.real * normal.imag, normal.imag**2])
    own = outer * (weight * (1 - share) ** 2 + lever) + rolled(outer * (weight * share**2 + lever), 1)
    pull = weight * local.imag
    force = normal * (pull * (1 - share) - twist) + rolled(normal * (pull * share + twist), 1)
    return own, outer * (weight * share * (1 - share) - lever), force, np.where(is_last, np.inf, length)


def _bands(own: Floats, shared: Floats) -> Floats:
    """The lower triangle in banded form, with the unknowns in the order x0, y0, x1, y1 and so on."""
    bands = np.zeros((4, 2 * own.shape[1]))
    bands[:, 0::2] = own[0], own[1], shared[0], shared[1]
    bands[:3, 1::2] = own[2], shared[1], shared[2]
    return bands


def _solve_chains(own: Floats, shared: Floats, force: Points) -> Points:
    step = solveh_banded(_bands(own, shared), as_xy(force).ravel(), lower=True, check_finite=False)
    return as_points(step.reshape(-1, 2))


def _solve_network(own: Floats, shared: Floats, force: Points, node: Ints) -> Points:
    from scipy import sparse  # slow to import, and only rings and networks need it
    from scipy.sparse.linalg import splu

    bands = _bands(own, shared)
    unknown = (2 * node[:, None] + np.arange(2)).ravel()
    band, column = np.nonzero(bands)
    rows, columns = unknown[column + band], unknown[column]
    values = bands[band, column] * np.where(band == 0, 0.5, 1)
    matrix = sparse.csc_matrix((np.tile(values, 2), (np.r_[rows, columns], np.r_[columns, rows])))
    solver = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return as_points(solver.solve(np.bincount(unknown, as_xy(force).ravel()))[unknown].reshape(-1, 2))

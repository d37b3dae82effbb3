"""Small surveys in single file. They show no density to trace, but the shortest path through them is their order."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Points, squared, turn_angle
from ..base.chains import Chains
from ..base.parallel import slices_of
from ..base.progress import Progress
from ..geometry.moments import Moments
from ..geometry.paths import crosses_itself

FEW = 24  # points; so few are judged by their shortest tour alone
MEMORYLESS = 0.9  # von Neumann's ratio, which is 2 for a random order
FEWEST, MOST = 4, 60  # points
BATCH_CELLS = 1 << 20
LONGEST_STEP = 4.0  # in usual steps; a longer one that is not in line may lead to another line, or to clutter
GENTLE, GENTLE_SHARE = np.radians(25), 1 / 3  # shots along a line, as against corners only
PLAIN_SHARE = 0.8
JUMBLED, TO_AND_FRO = 2.2, 1.3  # a walk over the shortest tree, where there and back makes 2; and along one straight
SLENDER = 0.02  # the variance across over that along, of points on one straight
DETOUR, LONG_DETOUR, LEAP = 1.1, 1.3, 1.5  # a stored order's length, and its longest step, over the tour's


def tour_single_files(
    groups: Chains, is_loose: Bools, is_asked: Bools, progress: Progress
) -> tuple[Ints, Bools, Bools]:
    """An order of all points, the groups that it puts in single file, and those that are still loose.

    Of the groups that are asked, a loose one has no order to lose. Any other keeps its own unless that is plainly
    wrong, as when a table is sorted by a coordinate, or by name with P10 before P2.
    """
    order, is_toured = np.arange(len(groups.points)), np.zeros(len(groups), bool)
    is_loose, is_asked = is_loose.copy(), is_asked & (groups.sizes >= FEWEST) & (groups.sizes <= MOST)
    for size in np.unique(groups.sizes[is_asked]).tolist():
        alike = np.flatnonzero(is_asked & (groups.sizes == size))
        for batch in slices_of(len(alike), BATCH_CELLS // size**2):
            progress.check()
            members = groups.offsets[alike[batch], None] + np.arange(size)
            rows, tours, is_loose[alike[batch]] = _tours(groups.points[members], is_loose[alike[batch]])
            order[members[rows]], is_toured[alike[batch][rows]] = members[rows, :1] + tours, True
    return order, is_toured, is_loose & ~is_toured


def _tours(points: Points, is_loose: Bools) -> tuple[Ints, Ints, Bools]:
    """The rows of (groups, size) points that are to follow their tours; those tours; and the rows without an order."""
    size, stored = points.shape[1], np.diff(points)
    rows = np.flatnonzero(is_loose | ((stored[:, 1:] * stored[:, :-1].conj()).real < 0).any(axis=1))
    rows = rows[is_loose[rows] | ~_is_outline(points[rows])]
    tree = _tree_lengths(points[rows])
    if size <= FEW:
        is_loose[rows] |= _is_jumbled(points[rows], tree)
    # No table is sorted so that it ends where it starts.
    is_open = np.abs(points[rows, 0] - points[rows, -1]) > tree / size
    is_long = is_loose[rows] | is_open & (np.abs(stored[rows]).sum(axis=1) > DETOUR * tree)
    rows, tree = rows[is_long], tree[is_long]
    points, stored = points[rows], np.abs(stored[rows])

    # The shortest open path through a ring takes short cuts across its sharp corners.
    both = np.array([_shortest_paths(points, is_closed) for is_closed in (False, True)])
    turning = [_turns(np.take_along_axis(points, own, 1)).sum(axis=1) for own in both]
    tours = both[np.argmin(turning, axis=0), np.arange(len(points))]
    toured = np.take_along_axis(points, tours, 1)
    steps, turns = np.abs(np.diff(toured)), _turns(toured)
    usual, longest, length = np.median(steps, axis=1), steps.max(axis=1), steps.sum(axis=1)
    gentle = (turns < GENTLE).mean(axis=1)
    # Branches make any one path longer than the tree. So does a sharp corner, between sides that are plain to see.
    is_file = length - tree < usual * np.where(gentle > PLAIN_SHARE, 2, 1)
    swerves = np.pad(turns >= GENTLE, ((0, 0), (1, 1)))
    is_file &= (steps * (swerves[:, 1:] | swerves[:, :-1])).max(axis=1) < LONGEST_STEP * usual
    is_file &= (longest < LONGEST_STEP * usual) | (2 * longest < length)
    is_line = gentle >= GENTLE_SHARE
    is_wrong = (stored.sum(axis=1) > DETOUR * length) & (stored.max(axis=1) > LEAP * longest)
    saved_turns = _turns(points).sum(axis=1) - turns.sum(axis=1)
    is_wrong &= saved_turns > np.where(stored.sum(axis=1) > LONG_DETOUR * length, -GENTLE, np.pi / 2)
    # A ring that is only opened at another side has no new neighbours.
    is_wrong &= (~np.isin(np.abs(np.diff(tours)), (1, size - 1))).sum(axis=1) >= 2
    is_chosen = is_file & np.where(is_loose[rows], is_line | (size <= FEW), is_line & is_wrong)
    return rows[is_chosen], tours[is_chosen], is_loose


def _is_outline(points: Points) -> Bools:
    """Rows that go round a figure without crossing themselves. A jumble does that only by doubling back."""
    ring = np.column_stack([points, points[:, 0]])
    is_simple = ~crosses_itself(ring.ravel(), np.arange(0, ring.size + 1, ring.shape[1]))
    return is_simple & ((points[:, 0] == points[:, -1]) | ((_turns(points) > np.pi - 2 * GENTLE).sum(axis=1) < 2))


def _is_jumbled(points: Points, tree: Floats) -> Bools:
    """Rows whose walk is far longer than their shortest tree, with steps about as long as the group is wide."""
    steps = np.diff(points)
    moments = Moments.of_runs(points.ravel(), np.arange(0, points.size + 1, points.shape[1]))
    is_long = np.abs(steps).sum(axis=1) > tree * np.where(moments.across < SLENDER * moments.along, TO_AND_FRO, JUMBLED)
    reversals = ((steps[:, 1:] * steps[:, :-1].conj()).real < 0).sum(axis=1)
    # One mistyped coordinate makes the group slender and its walk long, but not most of its steps.
    middle = np.median(points.real, axis=1) + 1j * np.median(points.imag, axis=1)
    step, radius = (np.quantile(squared(own), 2 / 3, axis=1) for own in (steps, points - middle[:, None]))
    is_long &= step > MEMORYLESS * radius
    return is_long & (reversals >= 2) & (squared(steps).sum(axis=1) > MEMORYLESS * moments.power)


def _tree_lengths(rows: Points) -> Floats:
    """The length of the minimum spanning tree of each row of points, by Prim's method."""
    row, total = np.arange(len(rows)), np.zeros(len(rows))
    rest, reach, newest = rows[:, 1:].copy(), np.full((len(rows), rows.shape[1] - 1), np.inf), rows[:, 0]
    while rest.shape[1]:
        reach = np.minimum(reach, squared(rest - newest[:, None]))
        nearest = reach.argmin(axis=1)
        total += np.sqrt(reach[row, nearest])
        newest = rest[row, nearest]
        rest[row, nearest], reach[row, nearest] = rest[:, -1], reach[:, -1]
        rest, reach = rest[:, :-1], reach[:, :-1]
    return total


def _turns(points: Points) -> Floats:
    return np.abs(turn_angle(points[:, :-2], points[:, 1:-1], points[:, 2:]))


def _shortest_paths(points: Points, is_closed: bool) -> Ints:
    """For each row, a short path: from nearest to nearest, then with stretches reversed while that helps.

    A closed one starts after its longest step.
    """
    (count, size), row = points.shape, np.arange(len(points))
    distance = np.zeros((count, size + 1, size + 1))  # a further point, no way from any other, closes the path
    distance[:, :size, :size] = np.abs(points[:, :, None] - points[:, None])
    path, is_visited = np.full((count, size + 1), size), np.zeros((count, size), bool)
    cost = -distance[:, :size].sum(axis=2)  # it starts at the remotest point
    for place in range(size):
        path[:, place] = nearest = np.where(is_visited, np.inf, cost).argmin(axis=1)
        is_visited[row, nearest], cost = True, distance[row, nearest, :size]
    nodes = size if is_closed else size + 1
    path, places = path[:, :nodes], np.arange(nodes)
    while len(row):
        own, here, ahead = row[:, None, None], path[row, :, None], np.roll(path[row], -1, axis=1)[:, :, None]
        step = distance[own, here, ahead]
        gain = step + step.swapaxes(1, 2)
        gain -= distance[own, here, here.swapaxes(1, 2)] + distance[own, ahead, ahead.swapaxes(1, 2)]
        gain = np.triu(gain, 2).reshape(len(row), -1)
        first, last = np.divmod(gain.argmax(axis=1)[:, None], nodes)
        turned = np.where((places > first) & (places <= last), first + 1 + last - places, places)
        helps = gain.max(axis=1) > 1e-9 * step.sum(axis=(1, 2))
        row = row[helps]
        path[row] = np.take_along_axis(path[row], turned[helps], 1)
    last = (distance[np.arange(count)[:, None], path, np.roll(path, -1, axis=1)] if is_closed else path).argmax(axis=1)
    return np.take_along_axis(path, (last[:, None] + 1 + places[:size]) % nodes, 1)

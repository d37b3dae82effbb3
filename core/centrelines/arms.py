"""Arms: runs of stations along the middle of a road, from node to node."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, as_xy, unit
from ..base.results import NONE
from ..geometry.graphs import components, walks
from ..geometry.paths import ends_of

STATIONS_PER_WIDTH = 2
USUAL_REACH = 10  # stations to either side, whose median is the usual width: longer than a tree or a lay-by
HEADING_STATIONS = 4  # over which an end's direction is measured; three times as many, if they are straight
STRAIGHT = 2.5  # times their scatter, by which those may bulge: three standard deviations
BEND_PAIRS = 3  # of stations at an end, which give two curvatures
WIDTH_SLACK = 0.15  # the share by which a road's width changes before that is a flare, a taper or a bite
THIN = 0.4  # of a width
OUTWARD = np.array([-1, 1])  # along an arm, at its two ends


@dataclass(frozen=True)
class Arms:
    """Every arm has a station. What is said of the ends is (arms, 2), and `ravel` numbers them."""

    middle: Points  # (stations,)
    width: Floats
    course: Points  # the direction of the road's edges, along the arm
    offsets: Ints  # (arms + 1,)
    nodes: Ints  # (arms, 2)

    @cached_property
    def degree(self) -> Ints:
        """Of each end's node: 1 at a loose end, and 2 only on a ring."""
        return np.bincount(self.nodes.ravel())[self.nodes]

    @cached_property
    def ends(self) -> Ints:
        return ends_of(self.offsets)

    @property
    def tip(self) -> Points:
        return self.middle[self.ends]

    @property
    def end_width(self) -> Floats:
        return self.usual_width[self.ends]

    @cached_property
    def steps(self) -> Floats:
        """To each station from the one before."""
        steps = np.abs(self.middle - np.roll(self.middle, 1))
        steps[self.offsets[:-1]] = 0
        return steps

    @cached_property
    def lengths(self) -> Floats:
        return runs.sums(self.steps, self.offsets)

    @cached_property
    def heading(self) -> Points:
        """Out of each end."""
        near, _, far = self._thirds
        return np.where(self.is_straight, unit(near - far), unit(self.near_ends(self.course)) * OUTWARD)

    @cached_property
    def is_straight(self) -> Bools:
        """Whether an arm comes to its junction straight, so that its direction can be measured from farther off."""
        near, between, far = self._thirds
        slack = STRAIGHT * self.scatter * (runs.sizes_of(self.offsets) >= 3 * HEADING_STATIONS)
        return (np.abs(((between - far) / unit(near - far)).imag) < slack[:, None]) & (self.degree > 2)

    @cached_property
    def _thirds(self) -> Points:
        """(3, arms, 2): the centres of the last few stations, and of as many before those, twice."""
        sums = [count * self.near_ends(self.middle, count * HEADING_STATIONS) for count in (1, 2, 3)]
        return np.diff(sums, axis=0, prepend=0)

    @cached_property
    def scatter(self) -> Floats:
        """Of each arm's middle. Its edges err independently, so their mean varies half as much as their difference."""
        return runs.quantiles(self.width - self.usual_width, self.offsets, 0.68) / 2

    @cached_property
    def wobble(self) -> Floats:
        """The median turn between two stations of each arm."""
        return runs.quantiles(np.abs(np.angle(self.course * np.roll(self.course, 1).conj())), self.offsets)

    @cached_property
    def onward(self) -> Points:
        """The heading half a width beyond each end, as the road bends. `heading` is that of the last few stations."""
        inward = np.linspace(0, np.minimum(runs.sizes_of(self.offsets), 2 * BEND_PAIRS) - 1, 2 * BEND_PAIRS).T.round()
        index = (self.ends[..., None] - inward.astype(np.intp)[:, None] * OUTWARD[:, None]).reshape(
            -1, 2, BEND_PAIRS, 2
        )
        course, middle = self.course[index].sum(axis=-1), self.middle[index].mean(axis=-1)
        lengths = np.maximum(np.abs(np.diff(middle)), self.width[self.ends, None] / 2 + TINY)
        bends = np.angle(course[..., :-1] * course[..., 1:].conj()) / lengths
        # The lesser of two curvatures that agree, so that raggedness makes none.
        bend = bends.min(axis=2).clip(0) + bends.max(axis=2).clip(None, 0)
        bend *= ~self.is_straight
        return self.heading * np.exp(1j * bend * (np.abs(self.tip - self.near_ends(self.middle)) + self.end_width / 2))

    @cached_property
    def usual_width(self) -> Floats:
        """Near an end, the window moves inward rather than shrink."""
        first, last = runs.spread(self.ends.astype(np.int32), self.offsets).T
        size = np.minimum(last - first, 2 * USUAL_REACH)
        start = np.clip(np.arange(len(first)) - USUAL_REACH, first, last - size)
        window = np.empty((USUAL_REACH + 1, len(start)), np.float32)
        for k, row in enumerate(window):
            row[:] = self.width[start + size * k // USUAL_REACH]
        window.partition(USUAL_REACH // 2, axis=0)
        return window[USUAL_REACH // 2].astype(float)

    def past(self, place: Points) -> Points:
        """How far each tip lies past a place, and i times how far to its left."""
        return (self.tip - place) * self.heading.conj()

    def passes_by(self, place: Points) -> Bools:
        return np.abs(self.past(place).imag) > THIN * self.end_width

    def nearest(self, places: Points) -> tuple[Floats, Ints]:
        return cKDTree(as_xy(self.middle), balanced_tree=False, compact_nodes=False).query(as_xy(places))

    def near_ends(self, values: np.ndarray, count: int = HEADING_STATIONS) -> np.ndarray:
        """The mean over the last few stations at each end."""
        counts = np.minimum(runs.sizes_of(self.offsets), count).repeat(2)
        index = runs.ranges(np.column_stack([self.offsets[:-1], self.offsets[1:] - counts[::2]]).ravel(), counts)
        return (runs.sums(values[index], runs.offsets_of(counts)) / counts).reshape(-1, 2)

    def most_at_nodes(self, values: np.ndarray) -> Floats:
        """For each end, the largest value of any end at its node, or zero."""
        return self.total_at_nodes(values, np.maximum)

    def total_at_nodes(self, values: np.ndarray, operation: np.ufunc = np.add) -> np.ndarray:
        total = np.zeros(self.nodes.max(initial=0) + 1, np.result_type(values, float))
        operation.at(total, self.nodes, values)
        return total[self.nodes]

    def linked(self) -> Arms:
        """With the arms that meet only each other made one."""
        node = self.nodes.ravel()
        through = np.flatnonzero(self.degree.ravel() == 2)
        one, other = through[np.argsort(node[through], kind="stable")].reshape(-1, 2).T
        # Item e enters an arm by end e and leaves it by end e ^ 1. So each walk is found twice, once in reverse.
        successor = np.full(len(node), NONE)
        successor[one ^ 1], successor[other ^ 1] = other, one
        order, offsets = walks(successor)
        is_forward = runs.minima(order, offsets) % 2 == 0
        order, offsets = order[runs.spread(is_forward, offsets)], runs.offsets_of(runs.sizes_of(offsets)[is_forward])
        index, packed = runs.members(self.offsets, order // 2, order % 2 == 1)
        course = self.course[index] * runs.spread((1 - 2 * (order % 2)).astype(np.int8), packed)
        nodes = np.column_stack([node[order[offsets[:-1]]], node[order[offsets[1:] - 1] ^ 1]])
        return Arms(self.middle[index], self.width[index], course, packed[offsets], nodes)

    def keeping(self, keep: Bools) -> Arms:
        """With only these stations. An arm that has none left is gone, and its two nodes stay apart."""
        sizes = runs.sums(keep, self.offsets, np.intp)
        offsets = runs.offsets_of(sizes[sizes > 0])
        return Arms(self.middle[keep], self.width[keep], self.course[keep], offsets, self.nodes[sizes > 0])

    def shrinking(self, is_lost: Bools) -> Arms:
        """Without these stations. An arm that has none left shrinks to a node."""
        return self.keeping(~is_lost).merging(*self.nodes[runs.sums(~is_lost, self.offsets, np.intp) == 0].T)

    def trimmed(self, slack: Floats) -> Arms:
        """Without the flares at the ends, nor the tapers at loose ones: where the width is off by over `slack`."""
        excess, degree = self.width - self.usual_width, runs.spread(self.degree, self.offsets).T
        is_sound = (degree == 2) | ((excess <= slack) & ((degree > 2) | (-excess <= slack)))
        from_start, from_end = is_sound
        is_reached = (runs.sums_before(from_start, self.offsets) + from_start) > 0
        total = runs.spread(runs.sums(from_end, self.offsets, np.intp), self.offsets)
        arms = self.shrinking(~is_reached | (runs.sums_before(from_end, self.offsets) >= total))
        # The last station before a junction rests on samples of its corners, which turn its course but not its place.
        is_mouth, course = (arms.degree > 2) & (runs.sizes_of(arms.offsets) > 2)[:, None], arms.course.copy()
        course[arms.ends[is_mouth]] = course[(arms.ends - OUTWARD)[is_mouth]]
        return replace(arms, course=course)

    def merging(self, first: Ints, second: Ints) -> Arms:
        """With each pair of nodes made one."""
        if not len(first):
            return self
        count = max(nodes.max(initial=0) for nodes in (self.nodes, first, second)) + 1
        return replace(self, nodes=components(first, second, count)[self.nodes]).linked()

    def cut(self, stations: Ints) -> Arms:
        """Cut before these stations, at new nodes."""
        offsets, first_cut = np.union1d(self.offsets, stations), self.nodes.max(initial=0) + 1
        bounds, arm = np.column_stack([offsets[:-1], offsets[1:]]), runs.run_at(offsets[:-1], self.offsets)
        nodes = np.where(bounds == self.ends[arm] + [0, 1], self.nodes[arm], first_cut + bounds)
        return replace(self, offsets=offsets, nodes=nodes)

    def joining(self, nodes: Ints, stations: Ints) -> Arms:
        """With the arms cut before these stations, and each cut made one with a node."""
        cut = self.cut(stations)
        return cut.merging(nodes, cut.nodes[np.searchsorted(cut.offsets, stations), 0])

    def condensed(self, least_step: float) -> Arms:
        """With the stations averaged over stretches of half a width, within which their errors are alike."""
        step = np.maximum(self.usual_width / STATIONS_PER_WIDTH, least_step + TINY)
        shares = self.steps / step
        is_first = np.diff(np.floor(runs.sums_before(shares, self.offsets) + shares), prepend=0) != 0
        is_first[self.offsets[:-1]] = True
        stretches = runs.offsets_at(is_first)

        def mean(values: np.ndarray) -> np.ndarray:
            return runs.sums(values, stretches) / runs.sizes_of(stretches)

        offsets = runs.offsets_after(is_first, self.offsets)
        return Arms(mean(self.middle), mean(self.width), mean(self.course).astype(complex), offsets, self.nodes)

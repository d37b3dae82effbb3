"""Which of many bounding boxes overlap, by walking two box trees a whole level at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Floats, Ints, Points
from ..base.parallel import slices_of

BATCH = 32_768  # pairs of nodes handled at once, which bounds the memory however many boxes overlap
TOP = 32  # nodes in a tree's top level, all of whose pairs are tested
BITS = 32  # of each coordinate along the Z curve
ALL_SIDES = np.ones(4, bool).view(np.uint32)


def boxes_of(start: Points, end: Points, margin: float | Floats = 0.0) -> Floats:
    """(4, n) the west, south, east and north edges of a box around each segment."""
    x, y = (start.real, end.real), (start.imag, end.imag)
    return np.array(
        [np.minimum(*x) - margin, np.minimum(*y) - margin, np.maximum(*x) + margin, np.maximum(*y) + margin]
    )


def overlapping(boxes: Floats, others: Floats | None = None) -> Iterator[tuple[Ints, Ints]]:
    """Batches of indices into `boxes` and `others` that overlap or touch; without `others`, each pair of boxes once."""
    if not boxes.size or (others is not None and not others.size):
        return
    order, levels = _tree(boxes)
    other_order, other_levels = (order, levels) if others is None else _tree(others)
    other_levels = [-np.roll(level, 2, axis=1) for level in other_levels]  # each side faces the opposite one
    first, second = np.indices((len(levels[-1]), len(other_levels[-1]))).reshape(2, -1)
    stack = [(len(levels) - 1, len(other_levels) - 1, first, second)]
    while stack:
        level, other_level, first, second = stack.pop()
        sides = levels[level].take(first, axis=0) <= other_levels[other_level].take(second, axis=0)
        meet = sides.view(np.uint32)[:, 0] == ALL_SIDES  # many times faster than `all` along so short an axis
        if others is None:
            meet &= first <= second if level else first < second
        first, second, deepest = first.compress(meet), second.compress(meet), max(level, other_level)
        if not deepest:
            yield order[first], other_order[second]
            continue
        if level == deepest:
            level, first, second = level - 1, np.append(2 * first, 2 * first + 1), np.tile(second, 2)
        if other_level == deepest:
            other_level, first, second = other_level - 1, np.tile(first, 2), np.append(2 * second, 2 * second + 1)
        stack += [(level, other_level, first[part], second[part]) for part in slices_of(len(first), BATCH)]


def _tree(boxes: Floats) -> tuple[Ints, list[Floats]]:
    """The boxes' order along a Z curve, and levels in which row k covers rows 2k and 2k + 1 of the level below.

    A row has its east and north edges negated, so that the least of each column covers.
    """
    order = np.argsort(z_keys(boxes[:2] + boxes[2:]), kind="stable")
    levels = [np.column_stack([*boxes[:2], *-boxes[2:]]).take(order, axis=0)]
    while len(levels[-1]) > TOP:
        if len(levels[-1]) % 2:
            levels[-1] = np.vstack([levels[-1], levels[-1][0] + np.inf])
        levels.append(np.minimum(levels[-1][::2], levels[-1][1::2]))
    return order, levels


def z_keys(centres: Floats) -> Ints:
    """For (2, n) coordinates, integers that sort them along Morton's Z curve.

    Both axes have one scale, or a long, thin layer would get long, thin nodes that all overlap.
    """
    centres = np.array([own - own.min(initial=np.inf) for own in centres])
    bits, shift = (centres / (centres.max(initial=0) or 1.0) * (2 ** (BITS - 1) - 1)).astype(np.int64), BITS
    while shift := shift // 2:
        bits |= bits << shift
        bits &= 2 ** (2 * BITS) // (2**shift + 1)  # alternate groups of so many bits
    return bits[0] << 1 | bits[1]

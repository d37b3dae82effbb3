"""Which of many bounding boxes overlap, by walking two box trees a whole level at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Floats, Ints, Points

BATCH = 1 << 15  # pairs of nodes handled at once, which bounds the memory however many boxes overlap
TOP = 32  # nodes in a tree's top level, all of whose pairs are tested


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
    first, second = np.indices((levels[-1].shape[1], other_levels[-1].shape[1])).reshape(2, -1)
    stack = [(len(levels) - 1, len(other_levels) - 1, first, second)]
    while stack:
        level, other_level, first, second = stack.pop()
        a, b = levels[level].take(first, axis=1), other_levels[other_level].take(second, axis=1)
        meet = (a[0] <= b[2]) & (b[0] <= a[2]) & (a[1] <= b[3]) & (b[1] <= a[3])
        if others is None:
            meet &= first <= second if level else first < second
        first, second = first[meet], second[meet]
        if not (level or other_level):
            yield order[first], other_order[second]
            continue
        deepest = max(level, other_level)
        if level == deepest:
            level, first, second = level - 1, np.concatenate([2 * first, 2 * first + 1]), np.tile(second, 2)
        if other_level == deepest:
            other_level, first, second = (
                other_level - 1,
                np.tile(first, 2),
                np.concatenate([2 * second, 2 * second + 1]),
            )
        stack += [
            (level, other_level, first[k : k + BATCH], second[k : k + BATCH]) for k in range(0, len(first), BATCH)
        ]


def _tree(boxes: Floats) -> tuple[Ints, list[Floats]]:
    """The boxes' order along a Z curve, and levels in which node k covers nodes 2k and 2k + 1 of the level below."""
    x, y = _interleavable(boxes[:2] + boxes[2:])
    order = np.argsort(x << 1 | y, kind="stable")
    levels = [boxes.take(order, axis=1)]
    while levels[-1].shape[1] > TOP:
        if levels[-1].shape[1] % 2:
            levels[-1] = np.column_stack([levels[-1], [np.inf, np.inf, -np.inf, -np.inf]])
        even, odd = levels[-1][:, ::2], levels[-1][:, 1::2]
        levels.append(np.concatenate([np.minimum(even[:2], odd[:2]), np.maximum(even[2:], odd[2:])]))
    return order, levels


def _interleavable(centres: Floats) -> Ints:
    """(2, n) coordinates as 31-bit integers, with a zero put before each bit.

    Both axes have one scale, or a long, thin layer would get long, thin nodes that all overlap.
    """
    centres = centres - centres.min(axis=1, keepdims=True)
    bits = (centres / (centres.max() or 1.0) * (2**31 - 1)).astype(np.int64)
    for shift, mask in zip(
        (16, 8, 4, 2, 1),
        (0x0000FFFF0000FFFF, 0x00FF00FF00FF00FF, 0x0F0F0F0F0F0F0F0F, 0x3333333333333333, 0x5555555555555555),
    ):
        bits = (bits | bits << shift) & mask
    return bits

"""The changes that the search tries on the middle level of a window."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.arrays import TINY, Bools, Ints
from .layout import CORNER, NO_JOINT, RAMP, TANGENT, Layout, Rules
from .windows import MIDDLE, Windows

WITHOUT, DOUBLED = [0, 1, 3, 4, 5, 5], [0, 1, 2, 2, 3, 4]  # the slots with one level less, and one more

Move = tuple[Bools, Layout]  # the windows to try it on, and all the windows after it


def propose(windows: Windows, rules: Rules, may_go: Bools, may_sharpen: Bools, may_grow: Bools) -> tuple[Ints, Layout]:
    """Each rival's window, and its levels."""
    old = windows.levels
    moves = [*_retypings(old, rules, may_go, may_sharpen, may_grow), *_removals(old, rules, may_go)]
    if may_grow.any() or rules.spirals:
        moves += _insertions(old, rules, may_grow)
    is_tried = np.concatenate([is_tried for is_tried, _ in moves])
    new = Layout._make(np.concatenate(columns)[is_tried] for columns in zip(*(levels for _, levels in moves)))
    is_ramp, is_joint = new.joint == RAMP, new.joint != NO_JOINT
    new = new._replace(width=new.width * is_ramp)

    # A level of no length needs a ramp on each side that has a joint.
    ramps = is_ramp.astype(int) + np.roll(is_ramp, -1, axis=1)
    joints = is_joint.astype(int) + np.roll(is_joint, -1, axis=1)
    is_edge = (joints == 1) & old.is_point.any(axis=1)[np.flatnonzero(is_tried) % len(may_go), None]
    is_loose = new.is_point & ((ramps != joints) | ((joints != 2 - new.is_arc) & ~is_edge))
    is_valid = ~is_loose.any(axis=1)
    return np.flatnonzero(is_tried)[is_valid] % len(may_go), new.take(is_valid)


def _edited(levels: Layout, slot: int, **values: object) -> Layout:
    columns = {name: getattr(levels, name).copy() for name in values}
    for name, value in values.items():
        columns[name][:, slot] = value
    return levels._replace(**columns)


def _around(values: np.ndarray) -> np.ndarray:
    """The middle level's value, between those of its neighbours."""
    return values[:, MIDDLE - 1 : MIDDLE + 2].T


def _retypings(old: Layout, rules: Rules, may_go: Bools, may_sharpen: Bools, may_grow: Bools) -> Iterator[Move]:
    _, joint, next_joint = _around(old.joint)
    is_arc, is_point = old.is_arc[:, MIDDLE], old.is_point[:, MIDDLE]
    yield np.where(is_arc, may_go, may_grow), _edited(old, MIDDLE, is_arc=~is_arc, is_point=False)
    yield may_sharpen & (joint > TANGENT), _edited(old, MIDDLE, joint=TANGENT)
    if rules.spirals:
        room = np.diff(_around(old.station), axis=0).min(axis=0)
        yield (joint == TANGENT) | (joint == CORNER), _edited(old, MIDDLE, joint=RAMP, width=room / 2)
        is_end = (joint == NO_JOINT) | (next_joint == NO_JOINT)
        yield may_go, _edited(old, MIDDLE, is_point=~is_point, is_arc=np.where(is_point, is_arc, is_end))


def _removals(old: Layout, rules: Rules, may_go: Bools) -> Iterator[Move]:
    _, joint, next_joint = _around(old.joint)
    _, start, end = _around(old.station)
    _, width, next_width = _around(old.width)
    before, own, after = _around(old.curvature)
    is_first, is_last = joint == NO_JOINT, next_joint == NO_JOINT
    rest = old.take(np.s_[:, WITHOUT])
    yield may_go & is_first & ~is_last, _edited(rest, MIDDLE, joint=NO_JOINT, station=start)
    yield may_go & is_last & ~is_first, rest

    # One joint in the place of two, with the same turn, and the same spread of it.
    may_go = may_go & ~is_first & ~is_last
    is_bend = ~old.is_arc[:, MIDDLE - 1] & ~old.is_arc[:, MIDDLE + 1]
    share = np.clip((after - own) / (after - before + TINY), 0, 1)
    station = start + share * (end - start)
    yield may_go & ~is_bend, _edited(rest, MIDDLE, joint=TANGENT, station=station)
    is_peak = (own - before) * (after - own) <= 0
    corner = np.where(old.is_arc[:, MIDDLE], (start + end) / 2, np.where(joint == CORNER, start, end))
    yield may_go & is_peak, _edited(rest, MIDDLE, joint=CORNER, station=corner)
    if rules.spirals:
        spread = (1 - share) * width**2 + share * next_width**2 + 12 * share * (1 - share) * (end - start) ** 2
        width = np.maximum(np.sqrt(spread), rules.spacing[old.stretch[:, 0]])
        yield may_go & ~is_bend, _edited(rest, MIDDLE, joint=RAMP, station=station, width=width)


def _insertions(old: Layout, rules: Rules, may_grow: Bools) -> Iterator[Move]:
    previous, start, end = _around(old.station)
    joint, width, is_arc = old.joint[:, MIDDLE], old.width[:, MIDDLE], old.is_arc[:, MIDDLE]
    before, own, _ = _around(old.curvature)
    more = old.take(np.s_[:, DOUBLED])
    has_length = may_grow & ~old.is_point[:, MIDDLE]
    split = _edited(more, MIDDLE + 1, joint=TANGENT, station=(start + end) / 2)
    yield has_length, _edited(split, MIDDLE + 1, is_arc=True)
    yield has_length, _edited(split, MIDDLE, is_arc=~is_arc)

    # A new level in the place of a joint, or in the middle of a ramp.
    is_ramp, at_joint = joint == RAMP, may_grow & (joint != NO_JOINT)
    reach = np.where(is_ramp, width / 3, np.minimum(start - previous, end - start) / 4)
    kind = np.where(is_ramp, RAMP, TANGENT)
    opened = _edited(more, MIDDLE + 1, joint=kind, station=start + reach, width=reach)
    opened = _edited(opened, MIDDLE, joint=kind, station=start - reach, width=reach, is_point=False, is_arc=True)
    yield at_joint, opened
    yield at_joint, _edited(opened, MIDDLE, is_arc=False)
    if rules.spirals:
        # The point at which a ramp between reverse curves is straight.
        lead = width * np.clip(before / (before - own + TINY), 0, 1)
        parted = _edited(more, MIDDLE + 1, joint=RAMP, station=start + lead / 2, width=width - lead)
        parted = _edited(parted, MIDDLE, joint=RAMP, station=start + (lead - width) / 2, width=lead)
        yield is_ramp & (before * own < 0), _edited(parted, MIDDLE, is_point=True, is_arc=False)

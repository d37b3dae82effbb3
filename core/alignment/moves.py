"""Local changes to an alignment, each made on a copy of a few elements, a window."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints
from ..geometry.elements import unit_curve
from .alignment import Alignment, Elements, Lines
from .cells import Cells
from .windows import COLUMNS, Windows

ARC, STRAIGHT = -1, -2
KEEP, SMOOTH, CORNER = range(3)


class Knot(NamedTuple):
    column: int  # it starts from this element's knot
    shift: float  # and lies this many times the move's scale farther on
    kind: int  # of the element that leaves it: ARC, STRAIGHT, or a column whose kind it takes
    joint: int


class Move(IntEnum):
    # Changes to the site's element, judged with one neighbour on each side.
    ELEMENT_AS_IS = 0
    FLATTEN = auto()
    BEND = auto()
    ROUND_OFF = auto()
    DROP = auto()
    SHARPEN = auto()
    FOLD = auto()
    SPLIT = auto()
    STRAIGHTEN_MIDDLE = auto()
    STRAIGHTEN_START = auto()
    STRAIGHTEN_END = auto()
    BEND_START = auto()
    BEND_END = auto()
    # Changes to the joint at its start, judged with two.
    JOINT_AS_IS = auto()
    MAKE_TANGENT = auto()
    BREAK = auto()
    MERGE = auto()
    MERGE_STRAIGHT = auto()
    INSERT_ARC = auto()
    INSERT_STRAIGHT = auto()


_A, _B, _C, _D = (Knot(column, 0, column, KEEP) for column in range(COLUMNS))
_RECIPES = {
    Move.ELEMENT_AS_IS: (_B, _C, _D),
    Move.FLATTEN: (_B, Knot(2, 0, STRAIGHT, KEEP), _D),
    Move.BEND: (_B, Knot(2, 0, ARC, KEEP), _D),
    Move.ROUND_OFF: (_B, Knot(2, -0.4, ARC, SMOOTH), Knot(3, 0.4, 3, SMOOTH)),
    Move.DROP: (_B, Knot(2, 0.5, 3, SMOOTH)),
    Move.SHARPEN: (_B, Knot(2, 0.5, 3, CORNER)),
    Move.FOLD: (_B, Knot(2, 0, STRAIGHT, KEEP), Knot(2, 0.5, STRAIGHT, CORNER), _D),
    Move.SPLIT: (_B, _C, Knot(2, 0.5, ARC, SMOOTH), _D),
    Move.STRAIGHTEN_MIDDLE: (_B, _C, Knot(2, 0.35, STRAIGHT, SMOOTH), Knot(2, 0.65, ARC, SMOOTH), _D),
    Move.STRAIGHTEN_START: (_B, Knot(2, 0, STRAIGHT, KEEP), Knot(2, 0.35, ARC, SMOOTH), _D),
    Move.STRAIGHTEN_END: (_B, _C, Knot(2, 0.65, STRAIGHT, SMOOTH), _D),
    Move.BEND_START: (_B, Knot(2, 0, ARC, KEEP), Knot(2, 0.3, STRAIGHT, SMOOTH), _D),
    Move.BEND_END: (_B, _C, Knot(2, 0.7, ARC, SMOOTH), _D),
    Move.JOINT_AS_IS: (_A, _B, _C, _D),
    Move.MAKE_TANGENT: (_A, _B, Knot(2, 0, 2, SMOOTH), _D),
    Move.BREAK: (_A, _B, Knot(2, 0, 2, CORNER), _D),
    Move.MERGE: (_A, Knot(1, 0, ARC, KEEP), _D),
    Move.MERGE_STRAIGHT: (_A, Knot(1, 0, STRAIGHT, KEEP), _D),
    Move.INSERT_ARC: (_A, _B, Knot(2, -0.4, ARC, SMOOTH), Knot(2, 0.4, 2, SMOOTH), _D),
    Move.INSERT_STRAIGHT: (_A, _B, Knot(2, -0.25, STRAIGHT, SMOOTH), Knot(2, 0.25, 2, SMOOTH), _D),
}
_KNOTS = np.array([knot for move in Move for knot in _RECIPES[move]]).T
_COLUMN, _KIND, _JOINT = _KNOTS[[0, 2, 3]].astype(np.intp)
_SHIFT = _KNOTS[1]
_OFFSETS = runs.offsets_of(np.array([len(_RECIPES[move]) for move in Move]))


class Proposals(NamedTuple):
    site: Ints  # an element
    move: Ints
    scale: Floats  # metres


def make_moves(cells: Cells, alignment: Alignment, windows: Windows, move: Ints, scale: Floats) -> Alignment:
    """One short line for each move, drawn along the alignment and not yet fitted."""
    old, length = alignment.elements, alignment.length
    sizes = runs.sizes_of(_OFFSETS)[move]
    recipe, window = runs.ranges(_OFFSETS[move], sizes), np.repeat(np.arange(len(move)), sizes)
    home = windows.element[window, _COLUMN[recipe]]
    recipe, window, home = recipe[home >= 0], window[home >= 0], home[home >= 0]
    offsets = runs.offsets_of_labels(window)
    first = offsets[:-1]

    # A held knot stays, and so does the first one of a window.
    shift = _SHIFT[recipe] * scale[window] * ~(old.is_pinned[home] & (_SHIFT[recipe] < 0))
    shift[first] = 0
    source = np.where(shift < 0, alignment.previous[home], home)
    share = shift / length[source] + (shift < 0)
    start = old.start[source] + alignment.headings[0][source] * share * length[source] * unit_curve(
        old.sweep[source] * share, 0 * share
    )
    station = old.station[source] + share * (alignment.end_station - old.station)[source]
    chain = alignment.lines.chain[alignment.line[windows.first]]
    station += cells.period[chain][window] * (source < windows.first[window])

    kind, joint = _KIND[recipe], _JOINT[recipe]
    is_arc = np.where(kind < 0, kind == ARC, old.is_arc[windows.element[window, kind]])
    is_smooth = np.where(joint == KEEP, old.is_smooth[home], joint == SMOOTH)
    pinned_end = alignment.ahead(old.is_pinned, alignment.lines.is_pinned)[windows.last]
    end_station = alignment.end_station[windows.last] + cells.period[chain] * (windows.last < windows.first)
    lines = Lines(
        alignment.end[windows.last],
        end_station,
        pinned_end,
        windows.is_whole_ring,
        chain,
        windows.anchor,
        0 * windows.anchor,
    )
    new = Alignment(
        Elements(start, station, share, is_arc, is_smooth, old.is_pinned[home] & (shift == 0)), offsets, lines
    )
    is_smooth &= new.is_joint & (is_arc | is_arc[new.previous])

    # Each new arc turns as far as the old line does between its knots, with a share of any kink that is smoothed.
    turned = np.cumsum(alignment.kink + old.sweep)
    lap_turn = runs.sums(alignment.kink + old.sweep, alignment.offsets)[alignment.line[windows.first]]
    leaving = turned[source] - (1 - share) * old.sweep[source] + lap_turn[window] * (source < windows.first[window])
    kink = alignment.kink[source] * (shift == 0)
    arriving = leaving - kink
    share_after = is_arc / np.maximum(is_arc + is_arc[new.previous].astype(float), 1)
    leaving -= kink * is_smooth * share_after
    arriving += kink * is_smooth * (1 - share_after)
    sweep = new.ahead(arriving, turned[windows.last] + lap_turn * (windows.last < windows.first)) - leaving
    return new.with_elements(sweep=sweep * is_arc)

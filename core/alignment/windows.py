"""Windows: the few elements around a site, on which a change is judged apart from the rest of its line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from .alignment import Alignment, rows, stacked
from .cells import Cells
from .scatter import Scatter

COLUMNS = 4  # two elements before the site, the site, and the element after it
SITE = 2
# The variance of the end of a straight and of an arc, over that of the mean of its points.
STRAIGHT_END, ARC_END = 4, 9
SPARE = 0.55  # of an outer element; a move that leaves this much of it can share it with another move


class Windows(NamedTuple):
    element: Ints  # (w, COLUMNS) or -1
    first: Ints  # (w,) of those that are present
    last: Ints
    is_whole_ring: Bools
    anchor: Floats  # (w, 2) as in `Lines`


def windows_at(cells: Cells, alignment: Alignment, scatter: Scatter, site: Ints, is_wide: Bools) -> Windows:
    """A window that is not wide lacks the first column."""
    line = alignment.line[site]
    size, is_ring = alignment.sizes[line, None], alignment.lines.is_ring[line, None]
    # A ring that is smaller than the window loses the first column, and then the last.
    column, lowest = np.arange(COLUMNS), ~is_wide[:, None] | is_ring & (size < COLUMNS)
    place = (site - alignment.offsets[line])[:, None] + column - SITE
    is_present = (column >= lowest) & np.where(is_ring, column < lowest + size, (place >= 0) & (place < size))
    element = np.where(is_present, alignment.offsets[line, None] + place % size, -1)
    row, count, skipped = np.arange(len(site)), is_present.sum(axis=1), is_present.argmax(axis=1)
    first, last = element[row, skipped], element[row, skipped + count - 1]
    is_whole_ring = is_ring[:, 0] & (count == size[:, 0])

    # A smooth neighbour holds the window's end as firmly as its own points hold it. A corner gives way.
    elements, before, after = alignment.elements, alignment.previous[first], alignment.following[last]
    firmness = scatter.weight / np.where(elements.is_arc, ARC_END, STRAIGHT_END)
    anchor = np.column_stack(
        [firmness[before] * elements.is_smooth[first], firmness[after] * elements.is_smooth[after]]
    )
    anchor += cells.point_weight[alignment.lines.chain[line], None]
    anchor *= np.column_stack([before != first, after != last]) & ~is_whole_ring[:, None]
    return Windows(element, first, last, is_whole_ring, anchor)


def claims(alignment: Alignment, windows: Windows, changed: Alignment) -> tuple[Ints, Ints]:
    """Runs of the halves of elements that each changed window needs to itself."""
    old_span = alignment.end_station - alignment.elements.station
    span = changed.end_station - changed.elements.station
    slots = 2 * windows.element[:, :, None] + np.arange(2)
    is_claimed = slots >= 0
    for side, (element, now) in enumerate(((windows.first, changed.first), (windows.last, changed.last))):
        is_spare = (span[now] > SPARE * old_span[element]) & ~windows.is_whole_ring
        is_spare &= changed.elements.is_arc[now] == alignment.elements.is_arc[element]
        is_claimed[:, :, side] &= (windows.element != element[:, None]) | ~is_spare[:, None]
    return slots[is_claimed], runs.offsets_of(is_claimed.sum(axis=(1, 2)))


def splice(cells: Cells, alignment: Alignment, windows: Windows, changed: Alignment) -> tuple[Alignment, Bools]:
    """The alignment with the windows replaced, and which of its elements are new or changed.

    Two windows may share an element at their ends. A window's outer knots stay where the alignment has them.
    """
    old, lines = alignment.elements, alignment.lines
    line = alignment.line[windows.first]
    is_open = ~lines.is_ring[line]
    starts_line = windows.is_whole_ring | is_open & (windows.first == alignment.first[line])
    ends_line = is_open & (windows.last == alignment.last[line])

    is_inner = (windows.element >= 0) & ((windows.element != windows.first[:, None]) | starts_line[:, None])
    is_kept = np.ones(len(old.start), bool)
    is_kept[windows.element[is_inner]] = False
    is_added = np.ones(len(changed.line), bool)
    is_added[changed.first] = starts_line
    line_of = np.concatenate([alignment.line[is_kept], line[changed.line[is_added]]])
    merged = stacked(rows(old, is_kept), rows(changed.elements, is_added))

    origin, period = cells.origin[lines.chain][line_of], cells.period[lines.chain][line_of]
    laps = np.floor((merged.station - origin) / period - 0.5) * lines.is_ring[line_of]
    merged = merged._replace(station=merged.station - laps * period)
    order = np.argsort(merged.station, kind="stable")
    merged, offsets = rows(merged, order), runs.offsets_of(np.bincount(line_of, minlength=len(alignment)))
    end = np.where(lines.is_ring, merged.start[offsets[:-1]], lines.end)
    end[line[ends_line]] = changed.lines.end[ends_line]
    end_station = np.where(lines.is_ring, merged.station[offsets[:-1]] + cells.period[lines.chain], lines.station)
    spliced = Alignment(merged, offsets, lines._replace(end=end, station=end_station))

    # The element that leads into a window is the old one, or the last of the window before.
    inner = np.flatnonzero(~starts_line)
    place = np.argsort(order)[is_kept.sum() + np.cumsum(is_added)[changed.first[inner] + 1] - 1]
    leading = spliced.previous[place]
    merged.sweep[leading] += changed.elements.sweep[changed.first[inner]] - old.sweep[windows.first[inner]]
    is_fresh = order >= is_kept.sum()
    is_fresh[leading] = True
    return spliced, is_fresh

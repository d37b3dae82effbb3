"""The choice of elements: local changes, as long as they lower chi-square plus the prices."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.progress import Progress
from .layout import CONVERGED, CORNER, NO_JOINT, RAMP, TANGENT, Layout, Rules
from .moves import propose
from .samples import Samples
from .windows import MIDDLE, SLOTS, Windows, fit_windows

ROUNDS = 20
RISE = 1.4  # per round, of the least gain, which ends a quarrel between two windows
SURE = 400.0  # chi-square by which a level's curvature stands out if its removal is not worth a try
EXCESS = 6.0  # a further element is tried from this chi-square above the expected
APART = 3  # levels between two changes of one round


def search(samples: Samples, layout: Layout, rules: Rules, is_chosen: Bools, progress: Progress) -> Layout:
    """The layout, improved on the chosen stretches."""
    is_stale, layout = is_chosen[layout.stretch], Layout._make(column.copy() for column in layout)
    for done in range(ROUNDS):
        progress.check()
        at = np.flatnonzero(is_stale)
        ramp_price = layout.ramp_prices(len(is_chosen))
        windows = _windows(samples, layout, rules, at)
        at, windows = at[windows.sizes > 0], windows.take(windows.sizes > 0)
        if not len(at):
            break
        levels, misfit = fit_windows(samples, windows, rules, np.full(len(at), np.inf))
        windows = windows._replace(levels=levels)
        for column, fitted in zip(layout, levels):
            column[at] = fitted[:, MIDDLE]

        ramp_price = ramp_price[layout.stretch[at]]
        cost = misfit + levels.price(ramp_price)
        window, rivals = propose(windows, rules, *_may_go(samples, windows), _may_grow(windows, misfit))
        at_best = rivals._replace(angle=np.ones_like(rivals.angle), curvature=0 * rivals.curvature)
        ceiling = cost[window] - at_best.price(ramp_price[window])
        rivals, misfit = fit_windows(samples, windows.take(window)._replace(levels=rivals), rules, ceiling)
        gain = cost[window] - misfit - rivals.price(ramp_price[window])
        good = np.flatnonzero(gain > CONVERGED * RISE**done)
        if not len(good):
            break
        taken = good[_best_apart(at[window[good]], gain[good], layout.stretch)]
        is_stale = np.zeros(len(is_stale), bool)
        is_stale[at[window[good]]] = True
        layout, is_stale = _applied(layout, is_stale, at[window[taken]], levels.take(window[taken]), rivals.take(taken))
        layout, is_stale = _straights_joined(layout, is_stale)
    return layout


def _straights_joined(layout: Layout, is_stale: Bools) -> tuple[Layout, Bools]:
    """Straights that meet without a corner are one."""
    is_idle = np.isin(layout.joint, [TANGENT, RAMP]) & ~layout.is_arc & ~np.roll(layout.is_arc, 1)
    layout = layout._replace(is_point=layout.is_point & ~np.roll(is_idle, -1))
    return layout.take(~is_idle), (is_stale | np.roll(is_idle, -1))[~is_idle]


def _windows(samples: Samples, layout: Layout, rules: Rules, at: Ints) -> Windows:
    """Each chosen level with two more on each side, and the samples from the start of the first to the last's end."""
    stretch = layout.stretch[at]
    first, stop = np.searchsorted(layout.stretch, stretch), np.searchsorted(layout.stretch, stretch, "right")
    low, high = np.maximum(at - MIDDLE, first), np.minimum(at + MIDDLE + 1, stop)
    start = layout.station[low] + layout.width[low] / 2
    end = np.where(high < stop, (layout.station - layout.width / 2).take(high, mode="clip"), rules.bounds[stretch, 1])
    index = at[:, None] + np.arange(SLOTS) - MIDDLE
    has_joint, is_present = ((index >= low[:, None] + skip) & (index < high[:, None]) for skip in (1, 0))
    levels = layout.take(np.clip(index, low[:, None], high[:, None] - 1))
    levels = levels._replace(
        joint=levels.joint * has_joint,
        station=np.where(has_joint, levels.station, np.where(index < high[:, None], start[:, None], end[:, None])),
        width=levels.width * has_joint,
        is_arc=levels.is_arc & is_present,
        is_point=levels.is_point & is_present,
    )
    begin = samples.before(stretch, np.where(low > first, start, -1.0))
    finish = np.where(high < stop, samples.before(stretch, end), samples.offsets[stretch + 1])
    return Windows(levels, end, begin, (finish - begin) * (end > start))


def _may_go(samples: Samples, windows: Windows) -> tuple[Bools, Bools]:
    """Whether the middle level is not plainly apart from both its neighbours; and its joint not plainly a ramp."""
    levels = windows.levels
    start = levels.station[:, MIDDLE] + levels.width[:, MIDDLE] / 2
    end = levels.station[:, MIDDLE + 1] - levels.width[:, MIDDLE + 1] / 2
    first, stop = (samples.before(levels.stretch[:, 0], station) for station in (start, end))
    total = np.append(0, np.cumsum(samples.weight))
    before, own, after = levels.curvature[:, MIDDLE - 1 : MIDDLE + 2].T
    nearest = np.minimum(np.minimum(np.abs(own - before), np.abs(own - after)), np.where(own, np.abs(own), np.inf))
    has_corner = (levels.joint[:, MIDDLE : MIDDLE + 2] == CORNER).any(axis=1)
    # A parabola stands off its best line by curvature * length^2 / sqrt(720), as a root mean square.
    is_plain = (nearest * (end - start) ** 2) ** 2 / 720 * (total[stop] - total[first]) > SURE
    shift = (own - before) * levels.width[:, MIDDLE] ** 2 / 24
    return ~is_plain | has_corner | (stop - first < 3), shift**2 * samples.weight[windows.first] < SURE


def _may_grow(windows: Windows, misfit: Floats) -> Bools:
    """Whether the samples fit worse than noise would have them."""
    levels = windows.levels
    unknowns = 2 + (levels.is_arc.astype(int) + (levels.joint != NO_JOINT) + (levels.joint >= RAMP)).sum(axis=1)
    return misfit > windows.sizes - unknowns + EXCESS


def _best_apart(level: Ints, gain: Floats, stretch: Ints) -> Ints:
    """The moves that are the best within their reach, and so can be made at once."""
    order = np.argsort(gain, kind="stable")
    place = (level + APART * stretch[level])[order]
    rank, best = np.arange(1, len(order) + 1), np.zeros(len(stretch) + APART * stretch[-1], np.intp)
    best[place] = rank
    taken = maximum_filter1d(best, 2 * APART - 1)[place] == rank
    return order[taken][np.argsort(place[taken])]


def _applied(layout: Layout, is_stale: Bools, at: Ints, old: Layout, new: Layout) -> tuple[Layout, Bools]:
    """The layout with each level `at` replaced by what its window has in its place; and the levels to look at again."""
    count = 1 + (new.joint != NO_JOINT).sum(axis=1) - (old.joint != NO_JOINT).sum(axis=1)
    sizes = np.ones(len(layout.stretch), np.intp)
    sizes[at] = count
    start = runs.offsets_of(sizes)[at]
    is_first = np.diff(np.repeat(layout.stretch, sizes), prepend=-1) > 0
    layout, is_stale = Layout._make(np.repeat(column, sizes) for column in layout), np.repeat(is_stale, sizes)

    slot = np.arange(SLOTS)
    index = start[:, None] + slot - MIDDLE
    is_own = (index >= 0) & (index < len(is_stale)) & (layout.stretch.take(index, mode="clip") == new.stretch)
    is_stale[index[is_own & (slot <= MIDDLE + 1 + count[:, None])]] = True
    is_changed = is_own & (slot >= MIDDLE - 1) & (slot <= MIDDLE + count[:, None])
    is_changed &= (new.joint != NO_JOINT) | is_first.take(index, mode="clip")
    for column, fitted in zip(layout, new):
        column[index[is_changed]] = fitted[is_changed]
    return layout, is_stale

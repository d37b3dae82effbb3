"""The cheaper of two accounts, stretch by stretch: Viterbi's algorithm, as a scan over all chains at once."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, rolled


def is_cheaper(saving: Floats, offsets: Ints, price: float) -> Bools:
    """The shots at which an account that saves so much on each is taken, if each change of account costs `price`."""
    # No change pays among shots that agree, so each run of them counts as one.
    is_first = changes(saving > 0, offsets)
    is_first[offsets[:-1]] = True
    spells = runs.offsets_at(is_first)
    offsets = np.searchsorted(spells, offsets)
    # Beyond twice the price, a run decides for itself.
    saving = np.clip(runs.sums(saving, spells), -2 * price - 1, 2 * price + 1)
    longest = int(runs.sizes_of(offsets).max())
    # Forwards, and then backwards.
    limit = np.full(2 * len(saving), price)
    limit[offsets[1:] - 1] = limit[-1 - offsets[:-1]] = 0
    from_before, from_after = rolled(_carried(np.append(saving, saving[::-1]), limit, longest), 1).reshape(2, -1)
    return runs.spread(from_before + saving + from_after[::-1] > 0, spells)


def changes(values: np.ndarray, offsets: Ints) -> Bools:
    """Where a value differs from the one before it in its chain."""
    differs = values != rolled(values, 1)
    differs[offsets[:-1]] = False
    return differs


def _carried(saving: Floats, limit: Floats, longest: int) -> Floats:
    """The lead that each shot hands on: `clip(lead + saving, -limit, limit)`. Such maps compose to maps of one form."""
    shift, low, high = saving.copy(), -limit, limit.copy()
    reach = 1
    while reach < longest and (high > low).any():
        late, early = slice(reach, None), slice(-reach)
        bounds = [np.minimum(np.maximum(bound[early] + shift[late], low[late]), high[late]) for bound in (low, high)]
        low[late], high[late], shift[late] = *bounds, shift[early] + shift[late]
        reach *= 2
    return np.clip(shift, low, high)

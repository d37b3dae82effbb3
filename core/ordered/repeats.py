"""Equal points in a row."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.options import Role
from ..base.results import Reason
from .stops import FEWEST, STILL


def without_duplicates(chains: Chains, reason: Ints) -> Chains:
    """Of equal points in a row, the first that is held stays, or else the first."""
    repeats = _repeats(chains)
    if not repeats.any():
        return chains
    stays = np.zeros(len(chains.points), bool)
    stays[runs.argmaxima(chains.role, runs.offsets_at(~repeats))] = True
    reason[chains.source[~stays]] = Reason.DUPLICATE
    return chains.keeping(stays)


def without_stale(tracks: Chains, reason: Ints) -> Chains:
    """One row for each fix. A logger that writes more often repeats its last, and each new one would seem to leap.

    Where the position stands for long, or hardly moves on, rows stay at the rate of the fixes, to show a stop.
    One that is reached in travel and left by a long step was frozen, as in a tunnel, and only its first row is a fix.
    """
    repeats = _repeats(tracks)
    if not repeats.any():
        return tracks
    places = runs.offsets_at(~repeats)
    rows, by_track = runs.sizes_of(places), np.searchsorted(places, tracks.offsets)
    usual = runs.spread(runs.quantiles(1.0 * rows, by_track), by_track).astype(np.intp)
    onward = np.abs(runs.steps(tracks.points[places[:-1]], by_track))
    is_far = onward > runs.spread(FEWEST / 2 * runs.quantiles(onward, by_track), by_track)
    is_frozen = is_far & ~np.roll(is_far | (onward == 0), 1)
    stands = (rows >= FEWEST * usual) & ~is_frozen | (onward < STILL)
    stays = runs.ranges(0 * rows, rows) % runs.spread(np.where(stands, usual, rows), places) == 0
    stays |= tracks.role != Role.NONE
    reason[tracks.source[~stays]] = Reason.DUPLICATE
    return tracks.keeping(stays)


def _repeats(chains: Chains) -> Bools:
    repeats = np.zeros(len(chains.points) + 1, bool)
    np.equal(chains.points[1:], chains.points[:-1], out=repeats[1:-1])
    repeats[chains.offsets] = False
    return repeats[:-1]

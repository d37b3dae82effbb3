"""Bursts: several fixes in a row that are all off by about the same, so that they vouch for each other."""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, unit
from ..chains import Chains

LONGEST = 15  # points; a longer shift is taken for the line's own shape
SIDESTEP = 4.5  # in noise
LEAP = 2.0  # in usual steps
FLANK = 2  # steps on each side of a jump that show where the path was heading


def find_bursts(chains: Chains, noise: Floats, keep: Bools) -> Bools:
    """The points between a jump away and a matching jump back, among those to keep."""
    is_burst = np.zeros(len(keep), bool)
    index = np.flatnonzero(keep)
    points, offsets = chains.points[index], np.searchsorted(index, chains.offsets)
    steps = points[1:] - points[:-1]
    change = np.abs(steps[1:] - steps[:-1])
    # Step k leads from point k to point k + 1.
    at = np.flatnonzero(np.minimum(change[:-1], change[1:]) > SIDESTEP * noise[index[1:-2]]) + 1
    first, last = runs.bounds_at(at, offsets)
    inside = (at > first) & (at + 1 < last)
    at, first, last = at[inside], first[inside], last[inside]

    back, ahead = np.maximum(at - FLANK, first), np.minimum(at + 1 + FLANK, last)
    before = (points[at] - points[back]) / (index[at] - index[back])
    after = (points[ahead] - points[at + 1]) / (index[ahead] - index[at + 1])
    step, skipped, limit = steps[at], index[at + 1] - index[at], SIDESTEP * noise[index[at]]
    pace = np.maximum(np.abs(before), np.abs(after))
    jump = step - (before + after) / 2 * skipped
    leaving, landing = step * unit(before).conj(), step * unit(after).conj()
    least, most = np.sort(np.abs([leaving.imag, landing.imag]), axis=0)
    is_sidestep = (leaving.imag * landing.imag > 0) & (least > limit) & (least > most / 2)
    is_leap = np.abs(jump) > LEAP * pace * skipped + limit
    jumps = np.flatnonzero(is_sidestep | is_leap)

    away, home = jumps[:-1], jumps[1:]
    size = index[at[home] + 1] - index[at[away]] - 1
    is_pair = (first[away] == first[home]) & (size <= LONGEST) & (4 * size < last[away] - first[away])
    larger = np.maximum(np.abs(jump[away]), np.abs(jump[home]))
    cancels = np.abs(jump[away] + jump[home]) < 0.6 * larger
    aside, back_again = leaving.imag[away], landing.imag[home]
    steps_back = np.abs(aside + back_again) < 0.4 * np.maximum(np.abs(aside), np.abs(back_again))
    # A receiver moves on while its fix jumps. A surveyor who walks round a square notch does not.
    usual = np.minimum(pace[away], pace[home])
    is_notch = (np.abs(leaving.real[away]) + np.abs(landing.real[home]) < 0.6 * usual) & (usual > 2 * limit[away])
    is_pair &= (cancels | steps_back) & ~is_notch
    # The way back from one burst is not the way out to another.
    streaks = runs.offsets_of_labels(is_pair)
    is_pair &= (np.arange(len(is_pair)) - runs.spread(streaks[:-1], streaks)) % 2 == 0
    is_burst[runs.ranges(index[at[away[is_pair]]] + 1, size[is_pair])] = True
    return is_burst & ~chains.held

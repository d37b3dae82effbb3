"""Surveys with several shots at each station. Later stages would take those for the pace, and the way for leaps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.options import Role
from ..model.priors import PRIORS

SHORT = 0.4  # the quantile of the steps that lies within a station, even with two shots at each
SCATTER = 4.0  # in such steps; white noise takes a longer one about once in 3,000
BACKWARD = 0.3  # the tangent of what a turn must exceed a right angle by; the corners of buildings never do
TURNS_BACK = 0.25  # of the steps within stations; noise gives about half, and the rounded corners of a plan none
SHARP_CORNERS = 3  # more than that, which the short sides of a drawing may have
FEWEST = 3  # stations


def find_stations(tracks: Chains) -> Ints | None:
    """The offsets of the runs of shots that were taken in one place; None if no track is made of such."""
    step = runs.steps(tracks.points, tracks.offsets)
    turn = step * np.roll(step, 1).conj()
    turns_back = turn.real < -BACKWARD * np.abs(turn.imag)
    asked = np.flatnonzero(runs.sums(turns_back, tracks.offsets, np.intp) > np.maximum(TURNS_BACK * tracks.sizes, 2))
    if not len(asked):
        return None
    is_first, members = np.ones(len(step), bool), tracks.members(asked)
    is_first[members] = ~_repeats(tracks.take(asked), turns_back[members])
    return None if is_first.all() else runs.offsets_at(is_first)


def _repeats(tracks: Chains, turns_back: Bools) -> Bools:
    """The shots that repeat the one before, on the tracks where most stations have several and lie well apart."""
    points, offsets = tracks.points, tracks.offsets
    step = np.abs(np.diff(points, prepend=0))
    step[offsets[:-1]] = np.nan
    reach = SCATTER * runs.quantiles(step, offsets, SHORT)
    repeats = step <= runs.spread(reach, offsets)
    stations = runs.offsets_at(~repeats)
    first, by_track = points[stations[:-1]], np.searchsorted(stations, offsets)
    is_tight = runs.maxima(np.abs(points - runs.spread(first, stations)), stations) <= runs.spread(2 * reach, by_track)
    is_full = is_tight & (runs.sizes_of(stations) > 1)
    full = runs.offsets_after(is_full, by_track)
    # Between its blunders, a scribble is tight too, but it goes on where it left off.
    way = np.abs(np.diff(first[is_full], prepend=np.nan))
    way[full[:-1][runs.sizes_of(full) > 0]] = np.nan
    is_survey = (runs.quantiles(way, full) > SCATTER * reach) & (reach < SCATTER * PRIORS.worst_noise)
    is_survey &= runs.sizes_of(full) >= np.maximum(runs.sizes_of(by_track) / 2, FEWEST)
    is_survey &= 2 * runs.sums(is_full * runs.sizes_of(stations), by_track) > tracks.sizes
    chance = SHARP_CORNERS * (reach > SCATTER * PRIORS.worst_survey)
    is_survey &= runs.sums(repeats * (np.roll(turns_back, 1) - TURNS_BACK), offsets) > chance
    return repeats & (tracks.role == Role.NONE) & runs.spread(is_tight, stations) & runs.spread(is_survey, offsets)


def station_means(shots: Chains, stations: Ints) -> Chains:
    """One point for each station, with the source and the role of its first shot."""
    means, weight = shots.with_points(stations[:-1], np.searchsorted(stations, shots.offsets)), shots.accuracy**-2.0
    shift = runs.sums((shots.points - runs.spread(means.points, stations)) * weight, stations)
    shift /= runs.sums(weight, stations)
    return replace(means, points=means.points + shift * ~means.held)

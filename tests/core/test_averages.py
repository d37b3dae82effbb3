"""The average of tracks of one path."""

import numpy as np
import pytest
import scenes
from networks import drive
from passes import crossroads, laps, logged, merged, opposed_carriageways, out_and_back
from scenes import ORIGIN

from linewright.core import InputError, average_tracks

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


def test_two_fixes_a_track_are_enough_in_either_direction():
    tracks = [ORIGIN + np.array(ends) for ends in ([[0, 9], [100, 3]], [[104, -3], [-4, -6]], [[4, -3], [96, 0]])]
    (line,) = merged(tracks, function=average_tracks).geometry
    assert scenes.rms_error([line], [ORIGIN + np.array([[0, 0], [100, 0]])]) < 0.7


def test_averaged_tracks_may_cover_parts_of_the_path():
    errors = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        road = scenes.curved_road(rng, 4)[0]
        parts = [road[: len(road) // 2], road[len(road) // 3 :][::-1], road[100:-100]]
        (line,) = merged([logged(rng, part) for part in parts], function=average_tracks).geometry
        errors.append(scenes.rms_error([line], [road]))
    assert np.median(errors) < 1.8


def test_the_average_goes_on_beyond_a_late_branch():
    route = ORIGIN + np.array([[0, 0], [5000, 0], [5000, 150], [5000, 0], [5600, 0]])
    for rng in map(np.random.default_rng, range(3)):
        (line,) = merged([logged(rng, route) for _ in range(3)], function=average_tracks).geometry
        assert scenes.distances(route, [line]).max() < 12


def test_every_group_gives_one_average():
    rng = np.random.default_rng(0)
    sets = [make(rng)[1] for make in (opposed_carriageways, crossroads, laps, out_and_back)]
    group = np.repeat(range(4), [sum(map(len, tracks)) for tracks in sets])
    fitted = merged([track for tracks in sets for track in tracks], function=average_tracks, group=group)
    assert fitted.lines.group.tolist() == [0, 1, 2, 3]
    assert fitted.lines.n_passes[[0, 2, 3]].tolist() == [12, 5, 2]


def test_tracks_of_one_fix_cannot_be_averaged():
    with pytest.raises(InputError, match="two fixes"):
        average_tracks([[0, 0], [5, 5]], track=[0, 1])


def test_the_average_reaches_as_far_as_the_tracks_that_span_the_path():
    rng = np.random.default_rng(0)
    road = ORIGIN + np.array([[0, 0], [120, 20], [250, 0]])
    tracks = [drive(rng, road, 1.5, 1.5, 0.98) for _ in range(10)]
    parts = [track[10 * k :][:85] for k, track in enumerate(tracks[2:], 1)]
    (line,) = merged([*tracks[:2], *parts], function=average_tracks).geometry
    assert scenes.separation([line], [road]).max() < 15


def test_tracks_in_relay_are_not_laid_on_each_other():
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.ORIGIN + np.array([[0, 0], [200, 0]])
        tracks = [logged(rng, road[:1] + np.array([[start, 0], [start + 100, 0]]), 2) for start in (0, 50, 100)]
        assert scenes.separation(list(merged(tracks, function=average_tracks).geometry), [road]).max() < 12

"""Small shapes as surveyors shoot them and as drawing programs store them, where a few points must tell everything."""

import numpy as np
import pytest
import scenes

from linewright.core import points_to_lines, refit_borders

HOUSE = [(0, 0), (3, 0), (3, -1), (7, -1), (7, 0), (14, 0), (14, 9), (7, 9), (7, 12), (0, 12), (0, 0)]
SHAPES = {  # the corners, and the spacing of the shots
    "L": ([(0, 0), (30, 0), (30, 20)], 10),
    "Z": ([(0, 0), (30, 0), (30, 20), (60, 20)], 13),
    "rectangle of eight shots": ([(0, 0), (40, 0), (40, 30), (0, 30), (0, 0)], 18),
    "narrow lot": ([(0, 0), (50, 0), (50, 18), (0, 18), (0, 0)], 10),
    "triangle": ([(0, 0), (100, 0), (10, 30), (0, 0)], 12),
    "fence": ([(0, 0), (50, 0)], 10),
    "house with a bay": (HOUSE, 1),
}


def placed(rng, xy):
    turned = np.asarray(xy) @ [1, 1j] * np.exp(1j * rng.uniform(0, 7))
    return scenes.ORIGIN + np.column_stack([turned.real, turned.imag])


def refitted(*paths):
    result = refit_borders(np.concatenate(paths), np.cumsum([0, *map(len, paths)])).paths()
    return np.split(result.xy, result.offsets[1:-1])


@pytest.mark.parametrize("name", SHAPES)
def test_a_few_shots_along_each_side_give_the_shape(name):
    corners, spacing = SHAPES[name]
    for rng in map(np.random.default_rng, range(25)):
        truth = placed(rng, corners)
        counts = np.rint(np.hypot(*np.diff(truth, axis=0).T) / spacing).astype(int)
        sides = [np.linspace(start, end, count, endpoint=False) for start, end, count in zip(truth, truth[1:], counts)]
        shots = np.concatenate(sides if corners[0] == corners[-1] else [*sides, truth[-1:]])
        (line,) = points_to_lines(shots + rng.normal(0, 0.02, shots.shape)).geometry
        assert scenes.distances(scenes.samples([truth], 0.5), [line]).max() < 0.2


@pytest.mark.parametrize("decimals", [3, 12])
def test_a_stroked_arc_between_long_straights_stays(decimals):
    for rng in map(np.random.default_rng, range(25)):
        headings = np.radians(np.arange(rng.integers(30, 90)))
        lengths = np.r_[150, np.full(len(headings) - 2, rng.uniform(0.4, 3)), 150]
        path = placed(rng, scenes.walk(lengths, headings) - scenes.ORIGIN).round(decimals)
        assert scenes.distances(path, refitted(path)).max() < 0.002


def test_the_bays_of_houses_along_a_street_are_no_staircase():
    houses = [scenes.ORIGIN + HOUSE + [40 * place, 0] for place in range(20)]
    assert [own.tolist() for own in refitted(*houses)] == [own.tolist() for own in houses]

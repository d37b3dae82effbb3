"""Generalizing to a tolerance."""

import itertools

import numpy as np
import pytest
import scenes
from qgis_helpers import line_geometry

from linewright.core import FitOptions, Progress, Role, Status, points_to_lines
from linewright.core.geometry.boxes import boxes_of, overlapping
from linewright.core.tolerance import crossings
from linewright.core.tolerance.path import Path
from linewright.core.tolerance.restoring import douglas_peucker

pytestmark = pytest.mark.filterwarnings("error")


def generalized(points, tolerance, held=None, **more):
    return points_to_lines(points, held=held, options=FitOptions(tolerance=tolerance, **more))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("tolerance", [5, 40])
def test_a_river_stays_within_the_tolerance_with_fewer_vertices_than_douglas_peucker(tolerance, seed):
    river = scenes.river(np.random.default_rng(seed))
    fitted = generalized(river, tolerance)
    (line,) = fitted.geometry
    assert fitted.lines.n_outliers.tolist() == [0]
    assert scenes.distances(river, [line], 5).max() <= tolerance * (1 + 1e-6)
    assert len(line) < 0.85 * len(line_geometry(river).simplify(tolerance).asPolyline())
    assert line_geometry(line).isSimple() == line_geometry(river).isSimple()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("tolerance", [5, 30])
def test_every_point_but_the_outliers_is_within_the_tolerance(tolerance, seed):
    rng = np.random.default_rng(seed)
    points = scenes.survey(rng, scenes.curved_road(rng, 4)[0], blunders=0.03).points
    fitted = generalized(points, tolerance)
    is_outlier = fitted.points.status == Status.OUTLIER
    assert 0 < is_outlier.mean() < 0.06
    assert scenes.distances(points[~is_outlier], list(fitted.geometry)).max() <= tolerance * (1 + 1e-6)


@pytest.mark.parametrize("tolerance", [0.3, 1, 2.5, 4, 10])
def test_a_tolerance_never_adds_vertices(tolerance):
    for rng in map(np.random.default_rng, range(4)):
        for truth in scenes.angular_road(rng, 6), scenes.curved_road(rng, 3)[0]:
            points = scenes.survey(rng, truth).points
            default, line = points_to_lines(points).geometry[0], generalized(points, tolerance).geometry[0]
            assert len(line) <= len(default)
            assert tolerance > 2 or line.tolist() == default.tolist()


def test_a_round_border_keeps_its_area():
    ring = 500 * scenes.unit(np.linspace(0, 2 * np.pi, 1000, endpoint=False))
    (line,) = generalized(np.r_[ring, ring[:1]], 20).geometry
    corners = line @ [1, 1j]
    assert len(line) < 15
    assert abs((corners[:-1].conj() * corners[1:]).imag.sum() / 2) == pytest.approx(np.pi * 500**2, rel=0.01)


def test_a_narrow_spiral_does_not_cross_itself():
    angles = np.linspace(0, 8 * np.pi, 1500)
    spiral = (40 + 1.2 * angles)[:, None] * scenes.unit(angles)
    (line,) = generalized(spiral, 15, ordering=1).geometry
    assert line_geometry(line).isSimple()


def test_held_points_stay_vertices():
    river = scenes.river(np.random.default_rng(0))
    held = np.arange(len(river)) % 300 == 7
    assert set(map(tuple, river[held])) <= set(map(tuple, generalized(river, 50, held).geometry[0]))


def test_the_search_for_crossings_grows_linearly_on_laps(monkeypatch):
    pairs, meet = [], crossings._meet
    monkeypatch.setattr(crossings, "_meet", lambda *ends: pairs.append(len(ends[0])) or meet(*ends))

    def work(size):
        pairs.clear()
        laps = 30 * scenes.unit(np.arange(size) / 10) + np.random.default_rng(0).normal(0, 0.3, (size, 2))
        generalized(laps, 2, ordering=1)
        return sum(pairs)

    assert work(24_000) < 8 * work(6000)  # its square would give 16


def test_restoring_ends_at_the_guide_whatever_the_rounding():
    points = (scenes.ORIGIN + np.random.default_rng(0).normal(0, 50, (200, 2))) @ [1, 1j]
    path, looks = Path(points, points, np.zeros(200), np.array([0, 200]), np.array([[0, 1]])), itertools.count()
    progress = Progress(is_cancelled=lambda: next(looks) > 1000)
    sketch = douglas_peucker(path, path.is_end, progress)
    assert sketch.vertices.tolist() == points.tolist()


def test_a_corner_at_the_end_of_a_line_is_one_vertex():
    for rng in map(np.random.default_rng, range(5)):
        points = scenes.survey(rng, scenes.curved_road(rng, 3)[0], noise=0.3).points
        role = np.r_[Role.CORNER, np.zeros(len(points) - 2, int), Role.CORNER]
        (line,) = points_to_lines(points, role=role, options=FitOptions(tolerance=20)).geometry
        assert np.diff(scenes.chainage(line)).min() > 10


@pytest.mark.parametrize("counts", [(1, 1), (33, 700), (501, 20), (300, 300)])
def test_the_boxes_that_overlap_are_those_of_a_plain_search(counts):
    rng = np.random.default_rng(0)
    starts = [rng.integers(0, 99, (own, 2)) @ [1, 1j] for own in counts]
    first, second = (boxes_of(own, own + rng.integers(-9, 9, (len(own), 2)) @ [1, 1j]) for own in starts)
    for others in second, None:
        a, b = first[:, :, None], (first if others is None else others)[:, None]
        meets = (a[:2] <= b[2:]).all(axis=0) & (b[:2] <= a[2:]).all(axis=0)
        found = crossings.joined(overlapping(first, others))
        if others is None:
            meets, found = np.triu(meets, 1), np.sort(found, axis=0)
        assert sorted(found.T.tolist()) == np.argwhere(meets).tolist()


def test_a_spell_of_wide_scatter_gets_no_zigzag():
    excess = []
    for rng in map(np.random.default_rng, range(8)):
        road = scenes.curved_road(rng, 8)[0]
        points = scenes.survey(rng, road, 2, 0.5).points
        points[200:280] += rng.normal(0, 5, (80, 2))
        fitted = generalized(points, 5)
        assert scenes.distances(points[fitted.points.status == Status.USED], list(fitted.geometry), 0.1).max() < 5.01
        excess.append(fitted.lines.length.sum() - scenes.length([road]))
    assert np.mean(excess) < 60

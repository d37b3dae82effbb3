import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Ordering, points_to_lines
from linewright.core.pipeline.ordinates import fit_ordinate

pytestmark = pytest.mark.filterwarnings("error")
AS_STORED = FitOptions(ordering=Ordering.AS_STORED)


def fitted_road(seed, **more):
    """The fit, and the chainages of its points and vertices."""
    rng = np.random.default_rng(seed)
    fitted = points_to_lines(scenes.survey(rng, scenes.angular_road(rng, 12), noise=0.1).points, **more)
    return rng, fitted, fitted.points.chainage, scenes.chainage(fitted.geometry[0])


@pytest.mark.parametrize("seed", range(4))
def test_a_grade_averages_its_noise_away_despite_bad_heights(seed):
    rng, fitted, at_points, at_vertices = fitted_road(seed)
    heights = 0.03 * at_points + rng.normal(0, 0.1, len(at_points))
    heights[[0, 50, 51, 52, 200, -1]] = [-9999, 30, 31, 29, np.nan, 0]
    heights[rng.integers(0, len(heights), 15)] += 3
    error = fit_ordinate(fitted, heights, is_height=True) - 0.03 * at_vertices
    assert np.sqrt(np.mean(error**2)) < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_vertex_gets_the_height_at_its_own_place_among_hills(seed):
    rng, fitted, at_points, at_vertices = fitted_road(seed)
    heights = 10 * np.sin(at_points / 50) + rng.normal(0, 0.1, len(at_points))
    assert fit_ordinate(fitted, heights, is_height=True) == pytest.approx(10 * np.sin(at_vertices / 50), abs=0.7)


def test_large_measures_keep_their_precision():
    _, fitted, at_points, at_vertices = fitted_road(0)
    assert fit_ordinate(fitted, 1.7e12 + at_points, is_height=False) - 1.7e12 == pytest.approx(at_vertices, abs=0.05)


def test_straight_gives_the_regression_line():
    x = np.linspace(0, 40, 41)
    fitted, crown = points_to_lines(np.column_stack([x, 0 * x])), -0.025 * np.abs(x - 20)
    assert fit_ordinate(fitted, crown, is_height=True, straight=True) == pytest.approx([crown.mean()] * 2)
    assert fit_ordinate(fitted, crown, is_height=True) == pytest.approx([-0.5, -0.5])


def test_a_survey_of_corners_keeps_its_heights_exactly():
    rng = np.random.default_rng(0)
    heights = np.array([1.1, 1.2, 1.3, 95.7, 1.2, 1.1, 1.0, 1.3, 1.4])
    fitted = points_to_lines(scenes.angular_road(rng, 8), options=AS_STORED)
    assert fit_ordinate(fitted, heights, is_height=True).tolist() == heights.tolist()


def test_a_held_point_keeps_its_height():
    rng = np.random.default_rng(0)
    points, heights = scenes.survey(rng, scenes.walk([402], [1])).points, rng.normal(0, 0.1, 100)
    heights[40] = 7.3
    at_vertex = fit_ordinate(points_to_lines(points, held=np.arange(100) == 40), heights, is_height=True)
    assert at_vertex[1] == 7.3
    assert at_vertex[[0, 2]] == pytest.approx(0, abs=0.2)


def test_a_ring_closes_in_height_but_not_in_measure():
    rng = np.random.default_rng(0)
    fitted = points_to_lines(scenes.survey(rng, scenes.parcel(rng), noise=0.05).points[:-1])
    heights = fit_ordinate(fitted, rng.normal(size=len(fitted.points.status)), is_height=True)
    measures = fit_ordinate(fitted, fitted.points.chainage, is_height=False)
    assert heights[0] == heights[-1]
    assert measures[[0, -1]] == pytest.approx([0, fitted.lines.length[0]], abs=0.1)


def test_lines_with_one_value_or_none():
    points = np.tile(np.outer(np.arange(10.0), [1, 2]), (3, 1))
    heights = np.r_[np.full(10, np.nan), np.full(9, np.nan), 4, np.full(10, np.inf)]
    fitted = points_to_lines(points, group=np.arange(3).repeat(10))
    np.testing.assert_allclose(fit_ordinate(fitted, heights, is_height=True), [np.nan, np.nan, 4, 4, np.nan, np.nan])

import numpy as np
import pytest
import scenes

from linewright.core.base import runs
from linewright.core.base.arrays import TINY, as_points, unit
from linewright.core.geometry.boxes import boxes_of, overlapping
from linewright.core.geometry.moments import Moments


def test_the_shortest_vectors_have_a_direction():
    assert unit(np.array([0, 1e-320, -TINY, 1j * TINY, 3 + 4j])) == pytest.approx([1, 1, -1, 1j, 0.6 + 0.8j])


def moments_of(xy, weights=None):
    return Moments.of_runs(as_points(xy), np.array([0, len(xy)]), weights)


@pytest.mark.parametrize("degrees", [0, 30, 89.999, 90, 135, 180])
def test_the_line_is_the_principal_axis_even_far_from_the_origin(degrees):
    rng = np.random.default_rng(0)
    xy = np.outer(rng.random(50), scenes.unit(np.radians(degrees))) + rng.normal(0, 0.001, (50, 2))
    weights = rng.uniform(0.1, 3, 50)
    variances, axes = np.linalg.eigh(np.cov(xy.T, aweights=weights, bias=True) * weights.sum())
    found = moments_of(xy + scenes.ORIGIN, weights)
    assert abs((found.direction[0] * (axes[:, 1] @ [1, -1j])).imag) < 1e-7
    assert [found.across[0], found.along[0]] == pytest.approx(variances, rel=1e-5)


def test_pooled_moments_are_those_of_all_the_points():
    xy = np.random.default_rng(0).normal(size=(30, 2))
    assert np.array(moments_of(xy[:7]).pooled(moments_of(xy[7:]))) == pytest.approx(np.array(moments_of(xy)))


def test_the_significance_is_calibrated_on_round_clouds():
    points = as_points(np.random.default_rng(0).normal(size=(120_000, 2)))
    signif = Moments.of_runs(points, np.arange(0, 120_001, 6)).significance(np.array(6))
    assert np.mean(signif > 1) == pytest.approx(0.1, abs=0.01)


def test_quantiles_of_runs_are_numpys():
    values = np.random.default_rng(0).random(40)
    values[[3, 20]] = np.nan
    offsets = np.array([0, 9, 9, 10, 40])
    expected = [np.nanquantile(run, 0.3) if len(run) else np.nan for run in np.split(values, offsets[1:-1])]
    np.testing.assert_allclose(runs.quantiles(values, offsets, 0.3), expected, rtol=1e-6)


def test_overlapping_boxes_are_those_that_a_plain_search_finds():
    rng = np.random.default_rng(0)
    start = as_points(rng.uniform(0, 100, (300, 2)))
    boxes = boxes_of(start, start + as_points(rng.normal(0, 4, (300, 2))))
    reaches = (boxes[:2, :, None] <= boxes[2:, None]).all(axis=0)
    found = [tuple(sorted(pair)) for batch in overlapping(boxes) for pair in zip(*batch)]
    assert sorted(found) == sorted(zip(*np.nonzero(np.triu(reaches & reaches.T, 1))))

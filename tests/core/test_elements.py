import numpy as np
import pytest

from linewright.core.base.arrays import as_points
from linewright.core.base.results import Polylines
from linewright.core.geometry import elements

CENTRE = 500_000 + 6_000_000j
RADIUS = 40.0


def on_circle(angle, radius=RADIUS):
    return CENTRE + radius * np.exp(1j * np.asarray(angle, float))


@pytest.mark.parametrize("turn", [0.01, 1.0, -2.0, np.pi, -5.5])
def test_an_arc_is_measured_as_its_circle(turn):
    share = np.linspace(-0.05, 1.05, 12)
    sweep = np.full(12, turn)
    start, end = on_circle(np.full(12, 0.7)), on_circle(0.7 + sweep)
    along, left = elements.locate(on_circle(0.7 + turn * share, RADIUS - 3), start, end, sweep)
    assert elements.lengths(start, end, sweep) == pytest.approx(RADIUS * abs(turn))
    assert elements.curvatures(start, end, sweep) == pytest.approx(np.sign(turn) / RADIUS)
    assert np.abs(elements.position(start, end, sweep, share) - on_circle(0.7 + turn * share)).max() < 1e-6
    assert along == pytest.approx(RADIUS * abs(turn) * share, abs=1e-6)
    assert left == pytest.approx(3 * np.sign(turn))


def test_a_very_flat_arc_is_measured_as_a_straight():
    along, left = elements.locate(np.full(2, 30 + 2j), np.zeros(2, complex), np.full(2, 100 + 0j), np.array([0, 1e-14]))
    assert along == pytest.approx(30)
    assert left == pytest.approx(2)


def test_stroking_keeps_the_vertices_and_the_tolerance():
    vertices = np.array([[100.0, -50], [100, 0], [-100, 0], [7, 7], [8, 8]])
    stroked = elements.stroke(Polylines(vertices, np.array([0, 3, 5]), np.array([0, np.pi, 0, 0, 0])), 0.01)
    arc = as_points(stroked[0][1:])
    assert np.abs(arc) == pytest.approx(100)
    assert 0.005 < (100 - np.abs(arc[1:] + arc[:-1]) / 2).max() <= 0.01
    assert np.array_equal(stroked[0][[0, 1, -1]], vertices[:3])
    assert np.array_equal(stroked[1], vertices[3:])
    assert not stroked.sweep.any()

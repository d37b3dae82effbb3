import numpy as np
import pytest
from scipy.special import fresnel

from linewright.core.base.arrays import as_points
from linewright.core.geometry.elements import Elements, Kind

CENTRE = 500_000 + 6_000_000j
RADIUS = 40.0


def on_circle(angle, radius=RADIUS):
    return CENTRE + radius * np.exp(1j * np.asarray(angle, float))


@pytest.mark.parametrize("turn", [0.01, 1.0, -2.0, np.pi, -5.5])
def test_an_arc_is_measured_as_its_circle(turn):
    share = np.linspace(-0.05, 1.05, 12)
    arc, first = Elements.of(on_circle([0.7, 0.7 + turn]), np.array([0, 2]), np.array([turn, 0])), np.zeros(12, int)
    along, left = arc.locate(on_circle(0.7 + turn * share, RADIUS - 3), first)
    assert arc.length[0] == pytest.approx(RADIUS * abs(turn))
    assert [arc.start_curvature[0], arc.end_curvature[0]] == pytest.approx([np.sign(turn) / RADIUS] * 2)
    assert np.abs(arc.position(first, share) - on_circle(0.7 + turn * share)).max() < 1e-6
    assert along == pytest.approx(RADIUS * abs(turn) * share, abs=1e-6)
    assert left == pytest.approx(3 * np.sign(turn))


@pytest.mark.parametrize("turn", [0.02, 0.5, 2.0])
def test_a_clothoid_follows_the_fresnel_integrals(turn):
    length = 2 * turn * RADIUS
    scale, along = np.sqrt(np.pi * RADIUS * length), np.linspace(0, length, 12)
    sine, cosine = fresnel(along / scale)
    truth, first = scale * (cosine + 1j * sine), np.zeros(12, int)
    turns = np.array([turn, 0])
    spiral = Elements(np.array([[0, 0], [truth[-1].real, truth[-1].imag]]), np.array([0, 2]), turns, turns)
    assert spiral.kind[0] == Kind.SPIRAL
    assert [spiral.start_curvature[0], spiral.end_curvature[0]] == pytest.approx([0, 1 / RADIUS])
    assert np.abs(spiral.position(first, along / length) - truth).max() < 1e-5
    found, left = spiral.locate(truth + 2j * np.exp(1j * turn * (along / length) ** 2), first)
    assert found == pytest.approx(along, abs=1e-4)
    assert left == pytest.approx(2, abs=1e-5)


def test_a_very_flat_arc_is_measured_as_a_straight():
    lines = Elements.of(np.array([0, 100, 0, 100 + 0j]), np.array([0, 2, 4]), np.array([0, 0, 1e-14, 0]))
    along, left = lines.locate(np.full(2, 30 + 2j), np.array([0, 2]))
    assert along == pytest.approx(30)
    assert left == pytest.approx(2)


def test_stroking_keeps_the_vertices_and_the_tolerance():
    vertices = np.array([[100.0, -50], [100, 0], [-100, 0], [7, 7], [8, 8]])
    stroked = Elements.of(vertices, np.array([0, 3, 5]), np.array([0, np.pi, 0, 0, 0])).stroked(0.01)[0]
    arc = as_points(stroked[0][1:])
    assert np.abs(arc) == pytest.approx(100)
    assert 0.005 < (100 - np.abs(arc[1:] + arc[:-1]) / 2).max() <= 0.01
    assert np.array_equal(stroked[0][[0, 1, -1]], vertices[:3])
    assert np.array_equal(stroked[1], vertices[3:])
    assert not stroked.sweep.any()

import numpy as np
import pytest
from qgis.core import QgsGeometry

from linewright.algorithms.writing import curves
from linewright.algorithms.writing.wkb import Ordinates
from linewright.core.geometry.elements import Elements


def geometry_of(wkb):
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def test_straights_and_arcs_become_members_of_compound_curves():
    vertices = np.array([[0.0, -9], [1, -5], [1, 0], [-1, 0], [-3, 0], [7, 7], [8, 8]])
    lines = Elements.of(vertices, np.array([0, 5, 7]), np.array([0, 0, np.pi, -np.pi, 0, 0, 0]))
    extra = np.tile([5.0, 6.0], (7, 1))
    rows, middles = np.hstack([vertices, extra]), np.hstack([lines.middles.round(9) + 0, extra])
    found = curves.compound_curves(rows, middles, lines.offsets, Ordinates(True, True))
    expected = [
        "CompoundCurve ZM ((0 -9 5 6, 1 -5 5 6, 1 0 5 6), CircularString ZM (1 0 5 6, 0 1 5 6, -1 0 5 6),"
        "CircularString ZM (-1 0 5 6, -2 -1 5 6, -3 0 5 6))",
        "CompoundCurve ZM ((7 7 5 6, 8 8 5 6))",
    ]
    assert [geometry_of(wkb).asWkt() for wkb in found] == [QgsGeometry.fromWkt(wkt).asWkt() for wkt in expected]


def test_a_ring_of_arcs_makes_a_curve_polygon():
    ring = Elements.of(np.array([[10.0, 0], [-10, 0], [10, 0]]), np.array([0, 3]), np.array([np.pi, np.pi, 0]))
    rings = list(curves.compound_curves(ring.vertices, ring.middles, ring.offsets, Ordinates()))
    polygon = curves.nested(curves.CURVE_POLYGON, rings, Ordinates())
    assert geometry_of(curves.nested(curves.MULTI_SURFACE, [polygon], Ordinates())).area() == pytest.approx(
        100 * np.pi, rel=1e-3
    )


@pytest.mark.parametrize(
    ("destination", "expected"),
    [
        ("memory:Lines", True),
        ("C:/roads/Lines.GPKG", True),
        ("ogr:dbname='/data/my roads.gpkg' table=\"lines\" (geom)", True),
        ("postgres://dbname='roads' table=\"lines\" (geom)", True),
        ("/data/roads.gpkg/lines.shp", False),
        ("lines.geojson", False),
    ],
)
def test_destinations_that_hold_curves(destination, expected):
    assert curves.can_hold_curves(destination) is expected

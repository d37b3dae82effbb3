import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsProcessingContext

from linewright.core.geometry.elements import Elements
from linewright.gis.framework import catalogue
from linewright.gis.framework.addresses import destination_of
from linewright.gis.writing import wkb
from linewright.gis.writing.wkb import Ordinates


def geometry_of(data):
    geometry = QgsGeometry()
    geometry.fromWkb(data)
    return geometry


def test_straights_and_arcs_become_members_of_compound_curves():
    vertices = np.array([[0.0, -9], [1, -5], [1, 0], [-1, 0], [-3, 0], [7, 7], [8, 8]])
    lines = Elements.of(vertices, np.array([0, 5, 7]), np.array([0, 0, np.pi, -np.pi, 0, 0, 0]))
    extra = np.tile([5.0, 6.0], (7, 1))
    rows, middles = np.hstack([vertices, extra]), lines.middles.round(9) + 0
    _, found = wkb.features(rows, lines.offsets, Ordinates(True, True), middles=middles)
    expected = [
        "CompoundCurve ZM ((0 -9 5 6, 1 -5 5 6, 1 0 5 6), CircularString ZM (1 0 5 6, 0 1 5 6, -1 0 5 6),"
        "CircularString ZM (-1 0 5 6, -2 -1 5 6, -3 0 5 6))",
        "CompoundCurve ZM ((7 7 5 6, 8 8 5 6))",
    ]
    assert [geometry_of(data).asWkt() for data in found] == [QgsGeometry.fromWkt(wkt).asWkt() for wkt in expected]


def test_a_ring_of_arcs_makes_a_curve_polygon():
    ring = Elements.of(np.array([[10.0, 0], [-10, 0], [10, 0]]), np.array([0, 3]), np.array([np.pi, np.pi, 0]))
    shape = {"paths": np.array([0, 1]), "dimension": np.array([2]), "ring": np.array([0]), "is_multi": True}
    _, (surface,) = wkb.features(ring.vertices, ring.offsets, Ordinates(), middles=ring.middles, **shape)
    assert geometry_of(surface).area() == pytest.approx(100 * np.pi, rel=1e-3)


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
    address = destination_of(catalogue.OUTPUT.definition(), {"OUTPUT": destination}, QgsProcessingContext())
    assert address.holds_curves is expected

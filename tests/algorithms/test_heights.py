from pathlib import Path

import numpy as np
import pytest
from osgeo import osr
from qgis.core import QgsCoordinateReferenceSystem
from qgis_helpers import TEMPORARY, column, features, paths, point_layer, run, transformed, wkt_layer

ORIGIN = np.array([500_000, 5_000_000, 0])
FOOT = 0.3048


def hill(noise=0.02):
    """A straight road over a hill of 20 m, with one wrong rod height: the truth and the shots."""
    along = np.arange(0, 401, 2.0)
    truth = np.column_stack([along, 0 * along, 100 + 20 * np.sin(np.pi * along / 400) ** 2]) + ORIGIN
    shots = truth + np.random.default_rng(0).normal(0, noise, truth.shape)
    shots[70, 2] += 1.5
    return truth, shots


def misses(line, truth):
    line = line[np.argsort(line[:, 0])]
    return np.abs(np.interp(truth[:, 0], line[:, 0], line[:, 2]) - truth[:, 2])


@pytest.mark.parametrize("name", ["pointstolines", "fitline", "detectlines"])
def test_a_straight_road_keeps_its_hill(name):
    truth, shots = hill()
    result = run(name, point_layer(shots), POINTS=TEMPORARY, REPORT=TEMPORARY)
    assert misses(*paths(result["OUTPUT"]), truth).max() < 0.12
    assert column(result["POINTS"], "dz_m")[70] == pytest.approx(1.5, abs=0.1)
    assert column(result["POINTS"], "status")[70] == "used"
    assert column(result["OUTPUT"], "rms_z_m") + column(result["OUTPUT"], "noise_z_m") == pytest.approx(
        [0.02] * 2, rel=0.4
    )
    assert "<h2>Profile</h2>" in Path(result["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize(
    ("crs", "units", "more"),
    [
        ("EPSG:32633", [1, 1, FOOT], {"Z_UNIT": 2}),
        ("EPSG:2222", [FOOT] * 3, {}),
        ("EPSG:2222", [FOOT, FOOT, 1], {"Z_UNIT": 1}),
        ("EPSG:32633", [1, 1, FOOT], {"CRS": "WKT:" + osr.GetUserInputAsWKT("EPSG:32633+8228")}),
    ],
)
def test_the_tolerance_is_metres_in_any_unit_of_height(crs, units, more):
    if "CRS" in more and not QgsCoordinateReferenceSystem(more["CRS"]).toWkt().startswith("COMP"):
        pytest.skip("this QGIS drops the vertical part of a CRS")
    truth, shots = (own * [1, 0.1, 1] - [300_000, 0, 0] for own in hill())
    result = run("pointstolines", point_layer(shots / units, crs), TOLERANCE=0.5, POINTS=TEMPORARY, **more)
    (line,) = paths(result["OUTPUT"])
    assert 0.2 < misses(line * units, truth).max() < 0.6
    assert len(line) < 14
    assert np.abs(np.delete(column(result["POINTS"], "dz_m"), 70)).max() <= 0.5 + 1e-9


def test_an_arc_stays_one_segment_and_keeps_its_crest():
    turn = np.linspace(0, 1.5, 150)
    truth = np.column_stack([100 * np.cos(turn), 100 * np.sin(turn), 50 - 8 * np.abs(turn - 0.5)])
    shots = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape) + ORIGIN
    result = run("pointstolines", point_layer(shots), ARCS=True, SEGMENTS=TEMPORARY)
    assert column(result["SEGMENTS"], "kind") == ["arc"]
    for output in ("OUTPUT", "SEGMENTS"):
        assert features(result[output])[0].geometry().constGet().hasCurvedSegments()
        line = paths(result[output])[0] - ORIGIN
        assert np.hypot(*line[:, :2].T) == pytest.approx(100, abs=0.02)
        assert line[:, 2] == pytest.approx(50 - 8 * np.abs(np.arctan2(line[:, 1], line[:, 0]) - 0.5), abs=0.03)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".gml"])
def test_a_missing_height_is_never_zero(suffix, tmp_path):
    rows = [
        f"{500_000 + 9 * k},{5_000_000 + 50 * road},{'' if road or k == 0 else 7},{road}"
        for road in (0, 1)
        for k in range(5)
    ]
    (tmp_path / "in.csv").write_text("\n".join(["x,y,z,road", *rows]))
    output = str(tmp_path / f"out{suffix}")
    run("pointstolines", str(tmp_path / "in.csv"), GROUP_EXPRESSION="road", CRS="EPSG:32633", OUTPUT=output)
    known, unknown = paths(output)
    assert known[:, 2].tolist() == [7, 7]
    assert not (unknown[:, 2] > -9999).any()


def wkt(kind, path):
    text = ",".join(" ".join(map(repr, row)) for row in np.asarray(path, float).tolist())
    return f"PolygonZ (({text}))" if kind == "Polygon" else f"{kind}Z ({text})"


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326"])
@pytest.mark.parametrize("tolerance", [None, 0.5])
def test_a_refitted_line_keeps_its_hill(crs, tolerance):
    truth, shots = hill()
    shots[:, :2] = transformed(shots[:, :2], "EPSG:32633", crs)
    (line,) = paths(run("refitlines", wkt_layer([wkt("LineString", shots)], crs), TOLERANCE=tolerance)["OUTPUT"])
    line[:, :2] = transformed(line[:, :2], crs, "EPSG:32633")
    assert misses(line, truth).max() < 0.12 + (tolerance or 0)
    assert len(line) < (14 if tolerance else 110)


@pytest.mark.parametrize("marker", [0, -9999])
def test_a_clean_line_gets_its_missing_heights_from_the_neighbours(marker):
    corners = ORIGIN + np.array([[0, 0, 200], [30, 0, 203], [30, 30, 206], [60, 30, 209], [60, 70, 207]])
    given = corners.copy()
    given[2, 2] = marker
    (line,) = paths(run("refitlines", wkt_layer([wkt("LineString", given)]))["OUTPUT"])
    assert line == pytest.approx(corners, abs=1e-6)


@pytest.mark.parametrize("lift", [0, 30])
@pytest.mark.parametrize("arcs", [False, True])
def test_refitted_neighbours_share_the_vertices_of_their_heights(lift, arcs):
    truth, border = hill()
    border[:, 1] += arcs * (np.sqrt(600**2 - (truth[:, 0] - truth[100, 0]) ** 2) - 570)
    corners = [np.array([[400, side, 100], [0, side, 100]]) + ORIGIN for side in (200, -200)]
    north, south = (np.r_[border, own, border[:1]] for own in corners)
    south = south[::-1] * [1, 1, 1 + lift / 100]
    layer = run("refitlines", wkt_layer([wkt("Polygon", north), wkt("Polygon", south)]), ARCS=arcs)["OUTPUT"]
    assert all(feature.geometry().isGeosValid() for feature in features(layer))
    vertices = ([(v.x(), v.y(), v.z()) for v in feature.geometry().vertices()] for feature in features(layer))
    first, second = (np.array(sorted({v for v in own if abs(v[1] - ORIGIN[1]) < 100})) for own in vertices)
    assert first[:, :2].tolist() == second[:, :2].tolist()
    assert second[:, 2] == pytest.approx(first[:, 2] * (1 + lift / 100), abs=0.15 if lift else 1e-9)
    assert misses(first, truth).max() < 0.2


def test_a_squared_building_keeps_its_corners_and_their_heights():
    house = np.array([[0, 0, 5], [20, 0.5, 6], [20.3, 10, 9], [10, 10.1, 8], [-0.4, 10, 7], [0, 0, 5]]) + ORIGIN
    (ring,) = paths(run("refitlines", wkt_layer([wkt("Polygon", house)]), SQUARING_ANGLE=5, TOLERANCE=0.6)["OUTPUT"])
    assert ring[:, 2].tolist() == [5, 6, 9, 7, 5]


@pytest.mark.parametrize("name", ["averagetracks", "pointstolines"])
def test_passes_at_different_heights_give_their_mean_profile(name):
    truth, rng = hill()[0], np.random.default_rng(0)
    passes = [
        (truth + rng.normal(0, 0.3, truth.shape) + [0, 0, lift])[:: rng.choice([-1, 1])] for lift in (-2, -0.5, 0.5, 2)
    ]
    (line,) = paths(run(name, wkt_layer([wkt("LineString", own) for own in passes]))["OUTPUT"])
    assert np.mean(misses(line, truth)) < 0.3
    assert len(line) < 40

"""Distances are metres on the ground in every CRS, and lines are right as drawn."""

import numpy as np
import pytest
import scenes
from qgis.core import QgsCoordinateReferenceSystem, QgsDistanceArea, QgsPointXY, QgsProcessingException
from qgis_helpers import TEMPORARY, UTM, Log, column, features, line_layer, paths, point_layer, run, transformed

from linewright.gis.frames import Frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DEGREES = "EPSG:4326"
PLACES = {
    "degrees at 70 N": (DEGREES, 20, 70),
    "degrees at the antimeridian": (DEGREES, 180, -17),
    "degrees beside the pole": (DEGREES, 30, 89.97),
    "grads": ("EPSG:4807", 2, 47),
    "Web Mercator": ("EPSG:3857", 25, 65),
    "Web Mercator at the antimeridian": ("EPSG:3857", 180, 65),
    "US survey feet": ("EPSG:2264", -80, 35.5),
    "UTM far outside its zone": (UTM, 45, 30),
    "polar stereographic": ("EPSG:3031", 60, -88),
    "sinusoidal, which shears": ("ESRI:54008", 120, 55),
}


def local(longitude, latitude):
    return f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84"


def road(seed=0, legs=6):
    survey = scenes.survey(np.random.default_rng(seed), scenes.angular_road(np.random.default_rng(seed), legs))
    centre = survey.points.mean(0)
    return survey.points - centre, survey.truth - centre


def geodesic_lengths(start, end):
    earth = QgsDistanceArea()
    earth.setEllipsoid("WGS84")
    return np.array([earth.measureLine(QgsPointXY(*a), QgsPointXY(*b)) for a, b in zip(start, end)])


def drawn(path, pieces=20):
    """Points all along a path, as the layer's CRS joins its vertices."""
    place = np.linspace(0, len(path) - 1, pieces * len(path))
    return np.column_stack([np.interp(place, np.arange(len(path)), axis) for axis in path.T])


@pytest.mark.parametrize("place", PLACES)
def test_a_road_comes_out_the_same_everywhere(place):
    crs, *centre = PLACES[place]
    points, truth = road()
    result = run("pointstolines", point_layer(transformed(points, local(*centre), crs), crs))
    found = [transformed(drawn(path), crs, local(*centre)) for path in paths(result["OUTPUT"])]
    assert result["OUTPUT"].crs().authid() == crs
    assert scenes.rms_error(found, [truth]) < 0.35
    assert column(result["OUTPUT"], "length_m") == pytest.approx([scenes.length([truth])], rel=0.01)
    assert result["ESTIMATED_NOISE"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("place", PLACES)
def test_points_come_back_exactly_and_others_closely(place):
    crs, *centre = PLACES[place]
    xy = transformed(road()[0], local(*centre), crs)
    frame = Frame(xy, QgsCoordinateReferenceSystem(crs))
    assert (frame.to_layer(frame.metres[::-3]) == xy[::-3]).all()
    moved = frame.metres + 0.37
    assert frame.to_metres(frame.to_layer(moved)) == pytest.approx(moved, abs=1e-5)


@pytest.mark.parametrize("crs", [DEGREES, "EPSG:3857"])
@pytest.mark.parametrize("seed", range(6))
def test_distances_hold_over_long_routes(crs, seed):
    rng = np.random.default_rng(seed)
    along = np.linspace(-3e6, 3e6, 400)[:, None] * scenes.unit(rng.uniform(0, 7)) + rng.normal(0, 5e4, (400, 2))
    start, end = (
        transformed(xy, local(*np.random.default_rng(seed).uniform([-180, -50], [180, 50])), DEGREES)
        for xy in (along, along + rng.normal(0, 500, (400, 2)))
    )
    metres = Frame(transformed(np.r_[start, end], DEGREES, crs), QgsCoordinateReferenceSystem(crs)).metres
    assert np.hypot(*(metres[:400] - metres[400:]).T) == pytest.approx(geodesic_lengths(start, end), rel=0.01)


@pytest.mark.parametrize("crs", [DEGREES, "EPSG:3857", "EPSG:2264", UTM])
@pytest.mark.parametrize("wild", [[0, 0], [150, -80], [1e20, 1e20], [-1.7e308, 1.7e308]])
def test_wild_fixes_do_not_change_the_chart(crs, wild):
    xy = transformed(road()[0], local(*{"EPSG:2264": (-80, 35.5)}.get(crs, (15, 60))), crs)
    spoilt = np.insert(xy, [0, len(xy) // 2, len(xy)], wild, axis=0)
    plain, metres = (Frame(points, QgsCoordinateReferenceSystem(crs)).metres for points in (xy, spoilt))
    assert metres[1:50] == pytest.approx(plain[:49], abs=1e-6)


def test_a_border_along_a_parallel_is_one_straight():
    rng = np.random.default_rng(0)
    points = np.column_stack([np.linspace(-123, -95.5, 3000), np.full(3000, 49)]) + rng.normal(0, 2e-5, (3000, 2))
    result = run("pointstolines", point_layer(points, DEGREES), SEGMENTS=TEMPORARY)
    (line,) = paths(result["OUTPUT"])
    assert line[:, 1] == pytest.approx([49, 49], abs=5e-6)
    assert column(result["OUTPUT"], "length_m") == pytest.approx([27.5 * 73172], rel=1e-3)
    assert column(result["SEGMENTS"], "azimuth") == pytest.approx([90], abs=1e-3)


@pytest.mark.parametrize("centre", [(10, 55), (180, 0)])
def test_a_long_geodesic_is_drawn_along_its_points(centre):
    truth = np.array([[-7e5, -7e5], [7e5, 7e5]])
    points = scenes.survey(np.random.default_rng(0), truth, spacing=1000, noise=20).points
    result = run(
        "pointstolines", point_layer(transformed(points, local(*centre), DEGREES), DEGREES), SEGMENTS=TEMPORARY
    )
    found = transformed(np.concatenate([drawn(path) for path in paths(result["OUTPUT"])]), DEGREES, local(*centre))
    assert np.abs(found[:, 0] - found[:, 1]).max() / np.sqrt(2) < 25  # of 2,000 km
    assert column(result["OUTPUT"], "length_m") == pytest.approx([scenes.length([truth])], rel=2e-3)
    assert np.mean(column(result["SEGMENTS"], "azimuth")) == pytest.approx(45, abs=3)


def test_far_apart_corners_keep_their_shape():
    corners = np.array([[25, 22], [25, 31.5], [34, 31.25], [36.875, 22]])
    (line,) = paths(run("pointstolines", point_layer(corners, DEGREES))["OUTPUT"])
    assert line.tolist() == corners.tolist()


def test_a_line_is_cut_at_the_antimeridian():
    points = np.column_stack([(np.linspace(179.99, 180.01, 40) + 180) % 360 - 180, np.linspace(10, 10.01, 40)])
    result = run("pointstolines", point_layer(np.column_stack([points, np.arange(40)]), DEGREES))
    west, east = paths(result["OUTPUT"])
    assert result["LINE_COUNT"] == len(features(result["OUTPUT"])) == 1
    assert west == pytest.approx(np.array([[179.99, 10, 0], [180, 10.005, 19.5]]), abs=1e-9)
    assert east == pytest.approx(np.array([[-180, 10.005, 19.5], [-179.99, 10.01, 39]]))


@pytest.mark.parametrize("west", [179.99, 359.99])
def test_longitudes_from_0_to_360_stay_in_that_range(west):
    points = np.column_stack([np.linspace(west, west + 0.02, 40) % 360, np.linspace(10, 10.01, 40)])
    found = paths(run("pointstolines", point_layer(points, DEGREES))["OUTPUT"])
    assert [found[0][0, 0], found[-1][-1, 0]] == pytest.approx(points[[0, -1], 0])
    assert scenes.length(found) == pytest.approx(np.hypot(0.02, 0.01))


@pytest.mark.parametrize("grouping", [{"GROUP_EXPRESSION": "road"}, {}])
def test_roads_on_different_continents(grouping):
    centres, (points, truth) = [(20, 70), (-60, -10), (145, -38), (-150, 62)], road()
    xy = np.concatenate([transformed(points, local(*centre), DEGREES) for centre in centres])
    log = Log()
    result = run("pointstolines", point_layer(xy, DEGREES, road=np.arange(4).repeat(len(points))), log, **grouping)
    assert column(result["OUTPUT"], "length_m") == pytest.approx([scenes.length([truth])] * 4, rel=0.01)
    assert np.ptp(column(result["OUTPUT"], "rms_m")) < 0.01
    assert "too widely" not in log.text


def test_a_route_round_the_world_has_its_true_length():
    longitude = np.linspace(-170, 170, 700)
    points = np.column_stack([longitude, 55 * np.sin(np.radians(3 * longitude))])
    log = Log()
    result = run("pointstolines", point_layer(points, DEGREES), log, ORDERING=1, CLOSING=2)
    true_length = geodesic_lengths(points[:-1], points[1:]).sum()
    assert sum(column(result["OUTPUT"], "length_m")) == pytest.approx(true_length, rel=0.01)
    assert "too widely" in log.text


@pytest.mark.parametrize("crs", [DEGREES, "EPSG:3857", "EPSG:2264"])
def test_a_held_point_is_a_vertex_to_the_last_bit(crs):
    xy = transformed(road()[0], local(-80, 35.5), crs)
    (line,) = paths(run("pointstolines", point_layer(xy, crs, n=range(len(xy))), HOLD_EXPRESSION="n = 70")["OUTPUT"])
    assert xy[70].tolist() in line.tolist()


def test_arcs_are_stroked_where_the_crs_would_distort_them():
    angles = np.linspace(0, 2, 120)
    xy = transformed(
        200 * scenes.unit(angles) + np.random.default_rng(0).normal(0, 0.02, (120, 2)), local(9, 60), DEGREES
    )
    lines = run("pointstolines", point_layer(xy, DEGREES), ARCS=True)["OUTPUT"]
    assert "Circular" not in features(lines)[0].geometry().asWkt()
    assert np.hypot(*transformed(drawn(paths(lines)[0]), DEGREES, local(9, 60)).T) == pytest.approx(200, abs=0.06)


def test_metres_labelled_as_degrees_are_refused():
    with pytest.raises(QgsProcessingException, match="no place on earth"):
        run("pointstolines", point_layer(road()[0] + scenes.ORIGIN, DEGREES))


def test_a_layer_without_a_crs_is_taken_as_metres():
    log = Log()
    result = run("pointstolines", point_layer([[0, 0], [3, 4]], None), log)
    assert column(result["OUTPUT"], "length_m") == [5]
    assert "taken as metres" in log.text


@pytest.mark.parametrize(
    ("crs", "centre"), [("EPSG:5513", (24.8, 49)), ("EPSG:2065", (24.8, 49)), ("EPSG:2053", (29, -26))]
)
def test_axes_that_point_south_or_west_mirror_nothing(crs, centre):
    xy = transformed([[0, 0], [0, 50], [0.2, 100], [0, 150], [0, 200]], local(*centre), crs)
    result = run("fitline", point_layer(xy, crs), METHOD=1, POINTS=TEMPORARY)
    assert np.cos(np.radians(column(result["OUTPUT"], "azimuth"))) == pytest.approx([1], abs=1e-4)
    assert column(result["POINTS"], "offset_m")[2] == pytest.approx(0.16, abs=0.001)
    assert paths(result["OUTPUT"])[0] == pytest.approx(xy[[0, -1]], abs=0.05)

    bend = 200 * scenes.unit(np.linspace(0, 1, 60))  # to the left, from due north
    layer = line_layer([transformed(bend, local(*centre), crs)], crs)
    for name in ("pointstolines", "refitlines"):
        result = run(name, layer, ARCS=True, NOISE=0.01, SEGMENTS=TEMPORARY)
        is_northward = transformed(paths(result["SEGMENTS"])[0], crs, local(*centre))[0, 1] < 1
        found = [column(result["SEGMENTS"], field)[0] for field in ("deflection", "azimuth")]
        assert found == pytest.approx([-57.3, 331.35] if is_northward else [57.3, 151.35], abs=0.2)
        assert np.hypot(*transformed(paths(result["OUTPUT"])[0], crs, local(*centre)).T) == pytest.approx(200, abs=0.05)


def test_a_geocentric_crs_is_refused():
    with pytest.raises(QgsProcessingException, match="geocentric"):
        run("pointstolines", point_layer([[4e6, 1e6, 4.8e6], [4e6, 1.001e6, 4.8e6]], "EPSG:4978"))


@pytest.mark.parametrize("name", ["pointstolines", "refitlines"])
def test_a_grid_without_an_inverse_is_taken_at_face_value(name):
    segments = run(name, line_layer([[[0, 0], [3, 4]]], "EPSG:3052"), SEGMENTS=TEMPORARY, REPORT=TEMPORARY)["SEGMENTS"]
    assert column(segments, "length_m") == [5]

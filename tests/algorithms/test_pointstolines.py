"""Points to lines and its two stages, through Processing."""

import sys

import numpy as np
import pytest
import scenes
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, features, line_layer, paths, point_layer, run, transformed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ALGORITHMS = ["pointstolines", "removeoutliers", "segmentpoints"]


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(3)
    return scenes.survey(rng, scenes.angular_road(rng, 5), blunders=0.04)


@pytest.fixture
def layer(survey):
    return point_layer(survey.points, shot=range(len(survey.points)))


def test_the_outputs_agree_with_each_other_and_the_truth(survey, layer):
    log = Log()
    result = run("pointstolines", layer, log, SEGMENTS=TEMPORARY, POINTS=TEMPORARY)
    (line,), segments, status = (
        paths(result["OUTPUT"]),
        result["SEGMENTS"],
        np.array(column(result["POINTS"], "status")),
    )
    assert scenes.rms_error([line], [survey.truth]) < 0.4
    assert [path.tolist() for path in paths(segments)] == [line[k : k + 2].tolist() for k in range(5)]
    assert column(segments, "segment_id") == [1, 2, 3, 4, 5]
    assert column(segments, "chainage_m") == pytest.approx(scenes.chainage(line)[:-1])
    assert column(segments, "azimuth") == pytest.approx(np.degrees(np.arctan2(*np.diff(line, axis=0).T)) % 360)
    assert column(segments, "radius_m") == [None] * 5
    assert column(result["OUTPUT"], "n_points") == [sum(column(segments, "n_points"))] == [(status == "used").sum()]
    assert column(result["OUTPUT"], "n_outliers") == [result["OUTLIER_COUNT"]] == [(status == "outlier").sum()]
    assert (result["LINE_COUNT"], result["SKIPPED_COUNT"]) == (1, 0)
    assert "Ordering: as stored" in log.text
    assert f"Estimated noise: {result['ESTIMATED_NOISE']:.3g} m" in log.text


def test_offsets_are_positive_to_the_right():
    x = np.arange(60.0)
    y = np.random.default_rng(0).normal(0, 0.05, 60)
    y[30] = -5
    points = run("pointstolines", point_layer(np.column_stack([x, y])), POINTS=TEMPORARY)["POINTS"]
    assert column(points, "offset_m") == pytest.approx(-y, abs=0.05)
    assert column(points, "chainage_m") == pytest.approx(x, abs=0.2)


def test_z_and_m_reach_the_vertices(survey):
    height = survey.points @ [0.02, -0.01] + np.random.default_rng(0).normal(0, 0.05, len(survey.points))
    height[40] += 300
    layer = point_layer(np.column_stack([survey.points, height, np.arange(len(height))]))
    result = run("pointstolines", layer, SEGMENTS=TEMPORARY, POINTS=TEMPORARY)
    (line,) = paths(result["OUTPUT"])
    assert line[:, 2] == pytest.approx(line[:, :2] @ [0.02, -0.01], abs=0.15)
    nearest = np.linalg.norm(line[:, None, :2] - survey.points, axis=2).argmin(axis=1)
    assert line[:, 3] == pytest.approx(nearest, abs=2)
    assert np.concatenate([line[:1], *(part[1:] for part in paths(result["SEGMENTS"]))]).tolist() == line.tolist()
    assert paths(result["POINTS"])[40][0, 2] == height[40]


def test_the_features_of_a_line_layer_are_passes(survey):
    rng = np.random.default_rng(0)
    passes = [scenes.survey(rng, survey.truth).points[:: rng.choice([-1, 1])] for _ in range(4)]
    result = run("pointstolines", line_layer(passes, n=range(4)), ORDER_EXPRESSION="n", POINTS=TEMPORARY)
    assert result["LINE_COUNT"] == 1
    assert scenes.rms_error(paths(result["OUTPUT"]), [survey.truth]) < 0.4
    assert column(result["POINTS"], "n") == np.repeat(range(4), list(map(len, passes))).tolist()


def test_lines_share_their_junction_exactly_in_degrees():
    rng = np.random.default_rng(0)
    arms = [scenes.survey(rng, scenes.walk([300], [heading]), spacing=1).points for heading in (0, 2, 4)]
    xy = rng.permutation(np.concatenate(arms))
    points = np.column_stack([transformed(xy, "EPSG:32633", "EPSG:4326"), rng.normal(50, 1, len(xy))])
    ends = [
        tuple(end)
        for line in paths(run("pointstolines", point_layer(points, "EPSG:4326"))["OUTPUT"])
        for end in line[[0, -1]]
    ]
    assert sorted(map(ends.count, set(ends))) == [1, 1, 1, 3]


def test_remove_outliers_splits_the_input(survey, layer):
    result = run("removeoutliers", layer, OUTLIERS=TEMPORARY)
    kept, removed = column(result["OUTPUT"], "shot"), column(result["OUTLIERS"], "shot")
    assert sorted(kept + removed) == list(range(len(survey.points)))
    assert set(np.flatnonzero(scenes.distances(survey.points, [survey.truth]) > 7)) <= set(removed)
    assert survey.is_blunder[removed].all()
    assert result["OUTPUT"].fields().names() == ["shot"]
    assert np.concatenate(paths(result["OUTPUT"])).tolist() == survey.points[kept].tolist()
    assert result["OUTLIER_COUNT"] == len(removed) > 0


def test_remove_outliers_keeps_what_it_cannot_judge():
    layer = point_layer([[0, 0], [9, 0], [5, 5], [7, 7]], road=[1, 1, 2, 1], shot=[1, 2, 3, None])
    result = run("removeoutliers", layer, GROUP_EXPRESSION="road", ORDER_EXPRESSION="shot", OUTLIERS=TEMPORARY)
    assert (len(features(result["OUTPUT"])), len(features(result["OUTLIERS"]))) == (4, 0)


def test_segment_points_finds_the_legs(survey, layer):
    segment = np.array(column(run("segmentpoints", layer)["OUTPUT"], "segment_id"))
    assert np.mean((segment == survey.leg + 1)[~survey.is_blunder]) > 0.97


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326"])
@pytest.mark.parametrize("points", [np.empty((0, 2)), [[1, 1]], [[1, 1]] * 5, [[1e308, -1e308], [-1e308, 1e308]]])
def test_input_without_a_line_is_a_clear_error(algorithm, crs, points):
    with pytest.raises(QgsProcessingException) as error:
        run(algorithm, point_layer(points, crs))
    assert "Traceback" not in str(error.value)


@pytest.mark.parametrize("noise", ["abc", "0,5", "nan", -1])
def test_a_bad_number_is_refused(noise, layer):
    with pytest.raises(QgsProcessingException, match="NOISE"):
        run("pointstolines", layer, NOISE=noise)


def test_without_scipy_a_run_says_how_to_install_it(layer, monkeypatch):
    for name in list(sys.modules):
        if name.partition(".")[0] == "scipy":
            monkeypatch.setitem(sys.modules, name, None)
        elif name.startswith(("linewright.gis.steps", "linewright.core.")) and ".base" not in name:
            monkeypatch.delitem(sys.modules, name)
    with pytest.raises(QgsProcessingException, match=r"needs the Python package scipy.*\n.*install"):
        run("pointstolines", layer)

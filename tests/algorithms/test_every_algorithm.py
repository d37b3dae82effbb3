"""What no algorithm may do: end in a traceback, write a NaN, or report success for a run that was not finished."""

import mosaics
import numpy as np
import pytest
import scenes
import sketches
from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis_helpers import TEMPORARY, column, features, line_layer, paths, point_layer, raster_file, run, wkt_layer

OF_POINTS = ["pointstolines", "fitline", "detectlines", "orderpoints", "removeoutliers", "segmentpoints"]
OF_RASTERS = ["detectrasterlines", "houghtransform"]
ALL = [*OF_POINTS, "refitlines", "regularizebuildings", *OF_RASTERS]
LINE = np.outer(np.arange(20.0), [1, 2])
AWKWARD = {
    "none": np.empty((0, 2)),
    "one": [[1, 2]],
    "two": [[1, 2], [3, 4]],
    "three": [[1, 2], [3, 4], [9, 1]],
    "identical": [[1, 2]] * 9,
    "collinear": LINE,
    "huge": LINE * 1e200,
    "one huge": np.r_[LINE, [[1e20, -1e20]], LINE + 50],
}


@pytest.fixture
def good_input(tmp_path):
    def good_input(name):
        rng = np.random.default_rng(0)
        if name in OF_RASTERS:
            return raster_file(tmp_path / "in.tif", sketches.ink([[[5, 9], [90, 60]]], (80, 100)))
        if name in ("refitlines", "regularizebuildings"):
            return wkt_layer([mosaics.polygon_wkt(ring) for ring in mosaics.digitized(rng, mosaics.fields(rng, 2))])
        return point_layer(scenes.survey(rng, scenes.angular_road(rng, 3)).points)

    return good_input


@pytest.mark.parametrize("name", [*OF_POINTS, "refitlines"])
@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326", "EPSG:3857", None])
def test_awkward_coordinates_give_a_result_or_a_clear_error(name, crs):
    results = 0
    for case, xy in AWKWARD.items():
        layer = line_layer([xy] if len(xy) > 1 else [], crs) if name == "refitlines" else point_layer(xy, crs)
        try:
            result = run(name, layer, REPORT=TEMPORARY, POINTS=TEMPORARY, SEGMENTS=TEMPORARY)
        except QgsProcessingException as error:
            assert "Traceback" not in str(error), case
            continue
        results += 1
        assert all(np.isfinite(path).all() for path in paths(result["OUTPUT"])), case
        assert features(result["OUTPUT"]) or name == "detectlines", case
    assert results >= 3


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("percent", [0, 50])
def test_a_cancelled_run_reports_no_success(name, percent, good_input):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done >= percent and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="cancelled"):
        run(name, good_input(name), feedback)


@pytest.mark.parametrize("name", ALL)
def test_progress_rises_to_the_end(name, good_input):
    feedback, reports = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(reports.append)
    run(name, good_input(name), feedback)
    assert reports == sorted(reports)
    assert len(reports) >= 2
    assert reports[-1] == 100


@pytest.mark.parametrize("name", ALL)
def test_an_unwritable_destination_reports_no_success(name, good_input, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(QgsProcessingException) as error:
        run(name, good_input(name), OUTPUT=str(tmp_path / "file" / ("out.tif" if name == ALL[-1] else "out.gpkg")))
    assert "Traceback" not in str(error.value)


@pytest.mark.parametrize("name", ALL[:-1])
def test_the_same_input_gives_the_same_output(name, good_input):
    source = good_input(name)
    first, second = (
        [(f.attributes(), f.geometry().asWkt()) for f in features(run(name, source)["OUTPUT"])] for _ in "12"
    )
    assert first == second != []


def test_ordered_points_make_the_road_with_points_to_path():
    rng = np.random.default_rng(0)
    survey = scenes.survey(rng, scenes.angular_road(rng, 4), noise=0.1)
    ordered = run("orderpoints", point_layer(rng.permutation(survey.points)))["OUTPUT"]
    assert sorted(column(ordered, "sequence")) == list(range(1, len(survey.points) + 1))
    path = paths(run("native:pointstopath", ordered, ORDER_EXPRESSION="sequence")["OUTPUT"])
    assert scenes.length(path) == pytest.approx(scenes.length([survey.truth]), rel=0.01)

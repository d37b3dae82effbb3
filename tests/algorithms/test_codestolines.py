from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, features, paths, point_layer, run

from linewright.core.ordered.codes import COMMAND_WORDS, POINT_CODES, Problem
from linewright.gis.framework import code_parameters
from linewright.gis.steps.codes import PHRASES

ROOT = Path(__file__).parents[2]
STREET = str(ROOT / "examples" / "street.txt")
OUTPUTS = dict.fromkeys(["POLYGONS", "PROBLEMS", "SEGMENTS", "POINTS", "REPORT"], TEMPORARY)
FOOT = 0.3048


@pytest.mark.parametrize("units", [{"UNIT": 1}, {"CRS": "EPSG:2222"}])
def test_the_worked_example(units):
    log = Log()
    result = run("codestolines", STREET, log, COLUMNS="PNEZD", **OUTPUTS, **units)
    assert column(result["OUTPUT"], "code") == ["CL", "EP1", "EP2", "FENCE", "LOT"]
    assert column(result["OUTPUT"], "length_m")[0] == pytest.approx(200 * FOOT, rel=0.01)
    assert [r for r in column(result["SEGMENTS"], "radius_m") if r] == pytest.approx([25 * FOOT] * 2, rel=0.01)
    (lot,) = features(result["POLYGONS"])
    assert lot.geometry().area() == pytest.approx(6000, abs=3)
    assert lot["area_m2"] == pytest.approx(6000 * FOOT**2, rel=0.01)
    assert 'Point 125, "WALL E"' in log.text
    assert "no line: TREE." in log.text
    assert column(result["PROBLEMS"], "description") == ["WALL E"]

    shots = np.loadtxt(STREET, delimiter=",", usecols=(2, 1, 3))
    is_used = np.array(column(result["POINTS"], "status")) == "used"
    assert is_used.sum() == len(shots) - 3
    assert set(map(tuple, shots[is_used])) <= set(map(tuple, np.concatenate(paths(result["OUTPUT"]))))


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_curved_polygon_has_its_area_in_every_format(suffix, tmp_path):
    shots = point_layer(
        [[0, 0, 1], [20, 0, 2], [30, 10, 3], [20, 20, 4], [0, 20, 5]], code=["L B", "L PC", "L", "L PT", "L CLS"]
    )
    (lot,) = features(run("codestolines", shots, POLYGONS=str(tmp_path / f"lots{suffix}"))["POLYGONS"])
    assert lot.geometry().isGeosValid()
    assert [lot["area_m2"], lot.geometry().area()] == pytest.approx([400 + 50 * np.pi] * 2, rel=1e-3)


def test_a_vertical_step_stays_and_a_missing_height_is_interpolated(tmp_path):
    rows = ["1,0,0,100,W B", "2,0,10,100,W", "3,0,10,103,W", "4,0,20,,W", "5,0,30,0,W", "6,0,40,106,W", "7,0,40,90,W E"]
    (tmp_path / "wall.csv").write_text("\n".join(rows))
    (wall,) = paths(run("codestolines", str(tmp_path / "wall.csv"), COLUMNS="PNEZD")["OUTPUT"])
    assert wall[:, 2] == pytest.approx([100, 100, 103, 104, 105, 106, 90])


def test_the_code_and_the_order_can_be_any_field():
    shots = point_layer([[0, 0], [20, 0], [10, 1]], kind=[7, 7, 7], shot=[1, 3, 2])
    with pytest.raises(QgsProcessingException, match=r"CODE_EXPRESSION.*kind, shot"):
        run("codestolines", shots)
    lines = run("codestolines", shots, CODE_EXPRESSION="kind", ORDER_EXPRESSION="shot")["OUTPUT"]
    assert column(lines, "code") == ["7"]
    assert paths(lines)[0].tolist() == [[0, 0], [10, 1], [20, 0]]


def test_fitting_cleans_plan_and_height():
    rng = np.random.default_rng(0)
    truth = np.linspace([0, 0, 50], [200, 0, 54], 101)
    shots = truth + rng.normal(0, 0.02, truth.shape)
    shots[40, 2] += 1
    layer = point_layer(shots, code=["EP GO", *["EP"] * 100])
    result = run("codestolines", layer, FIT=True, BEGIN_WORDS="go", **OUTPUTS)
    assert paths(result["OUTPUT"])[0] == pytest.approx(truth[[0, -1]], abs=0.06)
    assert column(result["POINTS"], "dz_m")[40] == pytest.approx(1, abs=0.07)


def test_help_and_manual_list_the_words_in_use():
    manual = (ROOT / "docs" / "codes.md").read_text("utf-8")
    for command, words in COMMAND_WORDS.items():
        assert code_parameters.COMMAND_WORDS[command].help == f"Blank: {words}."
        assert f"`{words}`" in manual
    assert set(POINT_CODES.split()) <= set(manual.replace("`", " ").split())


def test_a_figure_that_crosses_itself_gives_a_line_and_no_polygon():
    corners, log = [[0, 0], [30, 0], [0, 20], [30, 20], [50, 0], [80, 0], [80, 20]], Log()
    shots = point_layer(corners, code=["LOT B", "LOT", "LOT", "LOT CLS", "LOT B", "LOT", "LOT CLS"])
    result = run("codestolines", shots, log, POLYGONS=TEMPORARY)
    assert column(result["OUTPUT"], "line_id") == [1, 2]
    assert column(result["POLYGONS"], "line_id") == [2]
    assert "Their line_id: 1." in log.text


def test_every_problem_has_its_words():
    assert set(PHRASES) == set(Problem)

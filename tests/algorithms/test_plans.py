"""What an engineer takes away: the curve table, the vertical alignment, LandXML and DXF."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scenes
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, UTM, Log, column, features, paths, point_layer, run, transformed

from linewright.gis.reading.values import as_bearing
from linewright.gis.writing import notation

US_FEET, US_FOOT, US_ORIGIN = "EPSG:2264", 1200 / 3937, np.array([1_450_000, 540_000])
DESIGN = [(100, 0, 0), (60, 0, 300), (120, 300, 300), (60, 300, 0), (100, 0, 0), (90, -200, -200), (100, 0, 0)]
TRUTH = scenes.designed(DESIGN, 0)
PVIS = [(0, 100, 0), (200, 106, 120), (420, 101.6, 90), (630, 103.7, 0)]


def survey(in_feet=False, has_heights=True, **fields):
    shots, station = scenes.stationed(np.random.default_rng(0), TRUTH, 5, 0.0005)
    rows = np.column_stack([shots, scenes.graded(station, PVIS)])
    if in_feet:
        rows = (rows - [*scenes.ORIGIN, 0]) / US_FOOT + [*US_ORIGIN, 0]
    return point_layer(rows[:, : 2 + has_heights], US_FEET if in_feet else UTM, shot=range(len(rows)), **fields)


def number(station):
    return float(station.replace("+", ""))


@pytest.mark.parametrize(("in_feet", "unit", "digits"), [(False, 1, 3), (True, US_FOOT, 2)])
def test_the_tables_are_in_the_unit_of_the_crs(in_feet, unit, digits):
    outputs = dict.fromkeys(("CURVES", "PVIS", "POINTS", "SEGMENTS"), TEMPORARY)
    result = run("pointstolines", survey(in_feet), SPIRALS=True, START_STATION=1000, **outputs)
    eased, plain = features(result["CURVES"])
    stations = [eased[f"{name}_sta"] for name in ("ts", "sc", "cs", "st")] + [plain["pc_sta"], plain["pt_sta"]]
    assert {len(station.partition("+")[2]) for station in stations} == {digits + 3}
    assert (np.array(list(map(number, stations))) - 1000) * unit == pytest.approx(
        [100, 160, 280, 340, 440, 530], abs=0.3
    )
    assert [column(result["CURVES"], name)[row] for name, row in (("pc_sta", 0), ("ts_sta", 1))] == [None, None]
    assert [eased["radius"] * unit, plain["radius"] * unit] == pytest.approx([300, 200], abs=0.1)
    assert plain["tangent"] * unit == pytest.approx(200 * np.tan(0.225), abs=0.05)
    assert plain["chord"] * unit == pytest.approx(400 * np.sin(0.225), abs=0.1)
    assert number(plain["pi_sta"]) == pytest.approx(number(plain["pc_sta"]) + plain["tangent"], abs=0.011)
    assert np.hypot(plain["centre_x"] - plain["end_x"], plain["centre_y"] - plain["end_y"]) == pytest.approx(
        plain["radius"]
    )
    assert (eased["turn"], eased["delta"][:6], eased["brg_out"][:8]) == ("left", "34°22'", "N 55°37'")
    assert eased.geometry().length() == pytest.approx(eased["length"], abs=0.01)

    assert column(result["SEGMENTS"], "kind") == ["straight", "spiral", "arc", "spiral", "straight", "arc", "straight"]
    assert column(result["SEGMENTS"], "radius_end")[:4] == pytest.approx([None, 300, 300, None], abs=0.1)
    assert column(result["SEGMENTS"], "spiral_a")[1] == pytest.approx(np.sqrt(300 * 60), abs=0.3)
    assert number(column(result["POINTS"], "station")[40]) == pytest.approx(1000 + 200 / unit, abs=0.02)
    assert np.array(column(result["POINTS"], "offset")) * unit == pytest.approx(column(result["POINTS"], "offset_m"))

    assert column(result["PVIS"], "kind") == ["end", "crest", "sag", "end"]
    crest = features(result["PVIS"])[1]
    assert [crest[name] for name in ("grade_in", "grade_out")] == pytest.approx([3, -2], abs=0.001)
    assert [crest[name] * unit for name in ("elevation", "length", "k")] == pytest.approx([106, 120, 24], abs=0.1)


def read_back(alignment, tag):
    """Points along the plan, by walking each element from its start with only its direction, length and radii."""
    walked, end = [], None
    for element in alignment.find(tag("CoordGeom")):
        places = {child.tag: complex(*map(float, child.text.split()[::-1])) for child in element}
        assert end is None or places[tag("Start")] == end
        sign = {"ccw": 1, "cw": -1}.get(element.get("rot"), 0)
        first, last = (
            sign / float(element.get(name, element.get("radius", "INF"))) for name in ("radiusStart", "radiusEnd")
        )
        length, direction = float(element.get("length")), float(element.get("dirStart", element.get("dir")))
        along, leaving = (np.arange(2000) + 0.5) * length / 2000, np.exp(1j * np.radians(90 + direction))
        steps = leaving * np.exp(1j * along * (first + (last - first) * along / (2 * length))) * length / 2000
        walked.append(places[tag("Start")] + np.r_[0, np.cumsum(steps)])
        end = places[tag("End")]
        assert abs(walked[-1][-1] - end) < 1e-4
        if tag("Center") in places:
            assert abs(places[tag("Center")] - walked[-1][0] - 1j * leaving / first) < 1e-4
        if tag("PI") in places:
            assert abs(((places[tag("PI")] - walked[-1][0]) / leaving).imag) < 1e-4
            assert np.angle((end - places[tag("PI")]) / steps[-1]) == pytest.approx(0, abs=1e-3)
    return np.concatenate(walked)


@pytest.mark.parametrize(("in_feet", "unit", "name"), [(False, 1, "meter"), (True, US_FOOT, "USSurveyFoot")])
def test_landxml_reads_back_into_the_same_geometry(in_feet, unit, name, tmp_path):
    layer, path = survey(in_feet, road=['A <&> "1"'] * 127), str(tmp_path / "road.xml")
    result = run("pointstolines", layer, SPIRALS=True, GROUP_EXPRESSION="road", START_STATION=50, LANDXML=path)
    root, tag = ElementTree.parse(result["LANDXML"]).getroot(), "{{http://www.landxml.org/schema/LandXML-1.2}}{}".format
    assert (root.get("date"), root.get("time")) == ("1970-01-01", "00:00:00")  # or two runs would differ
    assert root.find(tag("Units"))[0].get("linearUnit") == name
    assert root.find(tag("CoordinateSystem")).get("epsgCode") == layer.crs().authid()[5:]
    (alignment,) = root.iter(tag("Alignment"))
    assert alignment.get("name") == 'A <&> "1"'
    assert float(alignment.get("length")) * unit == pytest.approx(630, abs=0.01)
    walked = read_back(alignment, tag)[::50]
    drawn = [line[:, :2] for line in paths(result["OUTPUT"])]
    assert scenes.distances(np.column_stack([walked.real, walked.imag]), drawn).max() * unit < 0.002
    pvis = [[*map(float, pvi.text.split()), float(pvi.get("length", 0))] for pvi in next(root.iter(tag("ProfAlign")))]
    assert (np.array(pvis) - [50, 0, 0]) * unit == pytest.approx(np.array(PVIS), abs=0.1)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_landxml_needs_a_survey_grid_but_the_curve_table_does_not(crs, tmp_path):
    layer = point_layer(transformed(scenes.stationed(np.random.default_rng(0), TRUTH, 5, 0.001)[0], UTM, crs), crs)
    with pytest.raises(QgsProcessingException, match="survey grid"):
        run("pointstolines", layer, SPIRALS=True, LANDXML=str(tmp_path / "road.xml"))
    curves = run("pointstolines", layer, SPIRALS=True, CURVES=TEMPORARY)["CURVES"]
    assert column(curves, "radius") == pytest.approx([300, 200], rel=0.002)


@pytest.mark.parametrize("has_heights", [False, True])
def test_dxf_keeps_arcs_as_arcs(has_heights, tmp_path):
    outputs = {name: str(tmp_path / f"{name}.dxf") for name in ("OUTPUT", "SEGMENTS", "POINTS", "CURVES")}
    result = run("pointstolines", survey(has_heights=has_heights), SPIRALS=True, **outputs)
    words = [
        word.strip()
        for word in Path(result["OUTPUT"])
        .read_text("cp1252")
        .partition("ENTITIES")[2]
        .partition("ENDSEC")[0]
        .splitlines()
    ]
    bulges = [float(value) for code, value in zip(words[1::2], words[2::2]) if code == "42"]
    assert 4 * np.abs(np.arctan(bulges)).sum() == pytest.approx(180 / 300 + 90 / 200, abs=1e-3)
    lines = paths(result["OUTPUT"])
    assert len(lines) == 1 + has_heights
    assert scenes.distances(np.concatenate([line[:, :2] for line in lines]), [TRUTH]).max() < 0.005
    assert not has_heights or lines[1][0, 2] == pytest.approx(100, abs=0.01)
    assert len(features(result["POINTS"])) == 127


def test_a_dxf_that_cannot_be_written_is_an_error(tmp_path):
    with pytest.raises(QgsProcessingException, match="could not be written"):
        run("pointstolines", survey(), OUTPUT=str(tmp_path / "missing" / "road.dxf"))


def test_fixed_values_are_in_the_unit_of_the_crs():
    fixed = {"RADIUS_EXPRESSION": "if(shot = 97, 656, NULL)", "BEARING_EXPRESSION": "if(shot = 8, 'N 89 59 58 E', '')"}
    curves = run("pointstolines", survey(True), SPIRALS=True, RADIUS_STEP=0.25, CURVES=TEMPORARY, **fixed)["CURVES"]
    assert column(curves, "radius") == pytest.approx([984.25, 656], abs=1e-3)
    assert column(curves, "brg_in")[0] == "N 89°59'58\" E"
    with pytest.raises(QgsProcessingException, match='BEARING_EXPRESSION gives "east"'):
        run("pointstolines", survey(), BEARING_EXPRESSION="if(shot = 8, 'east', NULL)")


def test_an_empty_table_says_why():
    log = Log()
    run("pointstolines", survey(has_heights=False), log, CURVES=TEMPORARY, PVIS=TEMPORARY)
    assert "no line has an arc" in log.text
    assert "no line has four points with a height" in log.text


def test_the_report_shows_the_curvature_and_both_tables(tmp_path):
    page = Path(run("pointstolines", survey(), SPIRALS=True, REPORT=str(tmp_path / "road.html"))["REPORT"]).read_text(
        "utf-8"
    )
    for text in ("Curvature", "R 300.0", "Curves: stations (m)", "N 55°37'", "Vertical curves (m)", "crest", "0+200.0"):
        assert text in page


def test_stations_and_bearings_round_and_read_back():
    stations = np.array([1234.564, 999.999, -5, np.nan])
    assert notation.Stationing(1, 0, 3).texts(stations).tolist() == ["1+234.56", "1+000.00", "-0+005.00", None]
    assert notation.Stationing(1, 0, 2).texts(stations).tolist() == ["12+34.56", "10+00.00", "-0+05.00", None]
    assert notation.azimuths(np.array([359.99999, 12.99999])).tolist() == ["0°00'00\"", "13°00'00\""]
    assert notation.bearings(np.array([30, 150, 200.5])).tolist() == [
        "N 30°00'00\" E",
        "S 30°00'00\" E",
        "S 20°30'00\" W",
    ]
    azimuths = np.random.default_rng(0).uniform(0, 360, 50)
    for texts in notation.azimuths(azimuths), notation.bearings(azimuths), map(str, azimuths):
        assert list(map(as_bearing, texts)) == pytest.approx(azimuths, abs=1 / 3600)
    assert [as_bearing(text) for text in ("N 91 E", "12 60", "400", "E 10 N")] == [None] * 4

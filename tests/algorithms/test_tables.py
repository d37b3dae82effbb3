"""CSV files, spreadsheets and GPX files, as people bring them."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, UTM, Log, column, paths, run, saved, wkt_layer

CORNERS = [[500100.25, 5500000.5], [500200.125, 5500010.0], [500230.0, 5500090.75], [500340.5, 5500120.125]]


def rows(pattern, marks=".,"):
    text = "\n".join(pattern.format(x=x, y=y, n=n) for n, (x, y) in enumerate(CORNERS, 1))
    return text.translate(str.maketrans(".,", marks)) + "\n"


TABLES = {
    "plain": "x,y\n" + rows("{x},{y}"),
    "other case and order": "Name,NORTHING,Easting\n" + rows("P{n},{y},{x}"),
    "units in the header": "Point,Easting (m),Northing [m]\n" + rows("{n},{x},{y}"),
    "exported names": "POINT_X,POINT_Y,x_error\n" + rows("{x},{y},1"),
    "joined names": "ycoord,xcoord\n" + rows("{y},{x}"),
    "a number called n": "n,e_mail,x,y\n" + rows("{n},a,{x},{y}"),
    "decimal commas": "x;y\n" + rows("{x};{y}", ",."),
    "quoted decimal commas": "x,y\n" + rows('"{x}"|"{y}"', ",.").replace("|", ","),
    "points between thousands": "x;y\n" + rows("{x:,};{y:,}", ",."),
    "spaces between thousands": "x;y\n" + rows("{x:,};{y:,}", ",\u00a0"),
    "commas between thousands": "x,y\n" + rows('"{x:,}","{y:,}"'),
    "tabs": "x\ty\n" + rows("{x}\t{y}"),
    "padding": " x , y \n" + rows(" {x} , {y} "),
    "byte order mark and CRLF": "\ufeffx,y\r\n" + rows("{x},{y}\r"),
    "empty rows and a footer": "x,y\n,\n\n" + rows("{x},{y}") + "n/a,\n#DIV/0!,#DIV/0!\nend of survey\n",
    "a title": "Survey of the north fence\n\nx;y\n" + rows("{x};{y}", ",."),
    "a padded title": "Survey,2024,\n,,\nid,x,y\n" + rows("{n},{x},{y}"),
}


def table(tmp_path, text, name="survey.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return str(tmp_path / name)


@pytest.mark.parametrize("form", TABLES)
def test_a_table_gives_the_same_line_however_it_is_saved(form, tmp_path):
    result = run("pointstolines", table(tmp_path, TABLES[form]), POINTS=TEMPORARY)
    assert [line.tolist() for line in paths(result["OUTPUT"])] == [CORNERS]
    assert np.concatenate(paths(result["POINTS"])).tolist() == CORNERS


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
@pytest.mark.parametrize("has_title", [False, True])
def test_spreadsheets(suffix, has_title, tmp_path):
    x, y = zip(*CORNERS)
    cells = {"Survey": [None, "Northing", *map(str, y)], "b": [None, "Easting", *map(str, x)]}
    cells = cells if has_title else {"Northing": y, "Easting": x}
    path = saved(wkt_layer([None] * (4 + 2 * has_title), **cells), tmp_path / f"survey{suffix}")
    assert paths(run("pointstolines", path)["OUTPUT"])[0].tolist() == CORNERS


def test_longitude_and_latitude_are_wgs84_and_heights_are_kept(tmp_path):
    lines = run("pointstolines", table(tmp_path, "Lat,Lon,Elevation\n60,10,5\n60,10.01,7\n"))["OUTPUT"]
    assert lines.crs().authid() == "EPSG:4326"
    assert paths(lines)[0].tolist() == [[10, 60, 5], [10.01, 60, 7]]
    assert column(lines, "length_m") == pytest.approx([558], abs=0.1)


def test_the_crs_chooses_between_two_pairs_of_columns(tmp_path):
    path = table(tmp_path, "lon,lat,x,y\n" + rows("15.00{n},49.6,{x},{y}"))
    assert paths(run("pointstolines", path)["OUTPUT"])[0][0].tolist() == [15.001, 49.6]
    lines = run("pointstolines", path, CRS=UTM)["OUTPUT"]
    assert (lines.crs().authid(), paths(lines)[0].tolist()) == (UTM, CORNERS)


def test_a_file_without_a_header_says_so_and_works_with_named_columns(tmp_path):
    path = table(tmp_path, rows("{n},{y},{x},12.5,EP"))
    with pytest.raises(QgsProcessingException, match=r"no header row.*field_2 \(5500000.5\)"):
        run("pointstolines", path)
    lines = run("pointstolines", path, X_FIELD="field_3", Y_FIELD="field_2", Z_FIELD="field_4")["OUTPUT"]
    assert paths(lines)[0].tolist() == [[*corner, 12.5] for corner in CORNERS]


@pytest.mark.parametrize(
    ("text", "parameters", "cause"),
    [
        ("a,b\np,q\n", {}, "no columns such as x and y"),
        ("x,y\n", {}, "has no features"),
        ("x,y\np,q\nr,s\n", {}, "none of its 2 rows has coordinates"),
        ("x,y\n1,2\n3,4o\n", {}, 'row 2, a coordinate is "4o"'),
        ("lon,lat\n51.1,170\n51.2,171\n", {}, "not swapped"),
        ("x,y\n1,2\n3,4\n", {"X_FIELD": "east"}, '"east", which is not a field'),
        ("a,b\n1,2\n3,4\n", {"X_FIELD": "a"}, "two different columns"),
        ("x,y\n1,2\n3,4\n", {"CRS": "EPSG:123"}, "not a CRS"),
    ],
)
def test_a_refusal_names_the_cause(text, parameters, cause, tmp_path):
    with pytest.raises(QgsProcessingException, match=cause):
        run("pointstolines", table(tmp_path, text), **parameters)


def test_accuracies_and_conditions_may_be_text(tmp_path):
    text = "x;y;sd;fixed\n0;0;0,02;yes\n50;0,01;;no\n100;0;0,02;0\n"
    log = Log()
    result = run(
        "pointstolines", table(tmp_path, text), log, ACCURACY_EXPRESSION="sd", HOLD_EXPRESSION="fixed", POINTS=TEMPORARY
    )
    assert column(result["POINTS"], "status") == ["held", "used", "used"]
    assert "median accuracy: 1" in log.text


def gpx(tmp_path, body):
    return table(tmp_path, f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>', "ride.GPX")


def fixes(tag, latitude):
    places = [(10, latitude), (10.002, latitude), (10.003, latitude + 0.001)]
    return "".join(f'<{tag} lon="{x}" lat="{y}"><ele>{k}</ele></{tag}>' for k, (x, y) in enumerate(places))


def test_each_segment_of_a_bare_gpx_path_is_a_line(tmp_path):
    first, second, third = (f"<trkseg>{fixes('trkpt', latitude)}</trkseg>" for latitude in (50, 50.0001, 50.0002))
    lines = run("pointstolines", gpx(tmp_path, f"{fixes('wpt', 7)}<trk>{first}{second}</trk><trk>{third}</trk>"))[
        "OUTPUT"
    ]
    assert [line[0].tolist() for line in paths(lines)] == [[10, 50, 0], [10, 50.0001, 0], [10, 50.0002, 0]]
    assert [line[:, 2].tolist() for line in paths(lines)] == [[0, 1, 2]] * 3
    assert column(lines, "track_fid") == [0, 0, 1]


@pytest.mark.parametrize("body", [f"<rte>{fixes('rtept', 50)}</rte>", fixes("wpt", 50)])
def test_a_gpx_file_without_tracks_gives_its_routes_or_waypoints(body, tmp_path):
    (line,) = paths(run("pointstolines", gpx(tmp_path, body))["OUTPUT"])
    assert line[:, 0].tolist() == [10, 10.002, 10.003]


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.gpx"])
def test_an_empty_file_is_not_called_missing(name, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(QgsProcessingException, match=f"cannot read {name}"):
        run("pointstolines", str(tmp_path / name))

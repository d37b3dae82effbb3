"""CSV files, spreadsheets and GPX files, as people bring them."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsApplication, QgsProcessingException, QgsVectorLayer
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
    "inch marks": "x,y,note\n" + rows('{x},{y},1{n}" PIPE'),
    "fixed width": "note,x,y\n" + rows("a\0,{x},{y}"),
    "spaces": "# x  y  note\n" + rows("  {x}   {y} edge of road"),
    "a title that names the axes": "Points as x y\nx,y\n" + rows("{x},{y}"),
    "a padded title": "Survey,2024,\n,,\nid,x,y\n" + rows("{n},{x},{y}"),
}


def table(tmp_path, text, name="survey.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return str(tmp_path / name)


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("suffix", ["csv", "TXT", "asc", "xyz"])
def test_a_table_gives_the_same_line_however_it_is_saved(form, suffix, tmp_path):
    result = run("pointstolines", table(tmp_path, TABLES[form], f"a.{suffix}"), POINTS=TEMPORARY)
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


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Breitengrad,Längengrad,Höhe", "{}"),
        ("lat,lon,Ortho Height", "{}"),
        ("lat,lon,Elevation,Ellipsoidal height", ",{}"),
        ("lat,lon,alt,x,y,z", "{},0.1,0.2,9.8"),
        ("lat,lon,height", "{}.0 M"),
    ],
)
def test_the_height_is_found(header, row, tmp_path):
    path = table(tmp_path, f"{header}\n60,10,{row.format(5)}\n60,10.01,{row.format(7)}\n")
    assert paths(run("pointstolines", path)["OUTPUT"])[0].tolist() == [[10, 60, 5], [10.01, 60, 7]]


@pytest.mark.parametrize("count", [6, 1200])
def test_letters_that_are_not_utf8_are_reported_unless_the_layer_has_their_encoding(count, tmp_path):
    lines = (f"{k};{k % 2 * 50};5;{['Mühlweg', 'Möhlweg'][k % 2]}\n" for k in range(count))
    path, log = table(tmp_path, "x;y;Höhe; road\n" + "".join(lines), encoding="cp1252"), Log()
    run("pointstolines", path, log, GROUP_EXPRESSION="road")
    assert "GROUP_EXPRESSION has letters that cannot be read" in log.text
    plain = table(tmp_path, "x;y;Höhe;road\n" + "".join(f"{k};0;5;a\n" for k in range(count)), "b.csv", "cp1252")
    run("pointstolines", plain, log)
    assert log.text.count("names of fields cannot be read: H\ufffdhe") == 2
    layer = QgsVectorLayer(path)
    layer.setProviderEncoding("windows-1252")
    assert column(run("pointstolines", layer, GROUP_EXPRESSION="road")["OUTPUT"], "road") == ["Möhlweg", "Mühlweg"]


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("", "{},{}"),
        ("", "{},{},,"),
        ("", "{} {},12"),
        ("P,N,E,Z,Code\n", "{},{}"),
        ("P,N,E,Z,Desc.\n", "{} {}"),
        ("P,N,E,Z,Point Code\n", "{} {}"),
        ("P,N,E,Z,Code,Description\n", ",{} {}"),
    ],
)
def test_survey_codes_are_found_with_their_commands(header, code, tmp_path):
    commands = ["B", "", "E", "B", "", "E"]
    lines = (f"{k},5000,{5000 + 10 * k},5,{code.format('EP', own)}\n" for k, own in enumerate(commands))
    result = run("codestolines", table(tmp_path, header + "".join(lines)), COLUMNS=None if header else "PNEZD")
    assert (column(result["OUTPUT"], "code"), column(result["OUTPUT"], "length_m")) == (["EP"] * 2, [20, 20])


@pytest.mark.parametrize("tool", ["pointstolines", "refitlines", "polygoncentrelines"])
def test_degrees_in_a_layer_without_a_crs(tool):
    wkt = "Polygon ((10 60, 10.01 60, 10.01 60.0001, 10 60.0001, 10 60))"
    wkt = "LineString (10 60, 10.01 60, 10.01 60.01)" if tool == "pointstolines" else wkt
    found, expected = (run(tool, wkt_layer([wkt], crs))["OUTPUT"] for crs in (None, "EPSG:4326"))
    assert found.crs().authid() == "EPSG:4326"
    assert paths(found)[0].tolist() == paths(expected)[0].tolist()
    assert not run(tool, wkt_layer([wkt.replace(".0001", ".5").replace("10.01", "19")], None))["OUTPUT"].crs().isValid()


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
        ("1o,2\n3,4\n5e1,6\n", {"COLUMNS": "XY"}, 'row 1, a coordinate is "1o"'),
        ("lon,lat\n70.5-,2\n70.6-,4\n", {}, "not a plain number"),
        ("1,2\n3,4\n", {"COLUMNS": "PNZ"}, "needs N and E"),
        ("1,2\n3,4\n", {"COLUMNS": "PNEZD"}, "No line of survey.csv has numbers"),
        ("lon,lat\n1°61',2\n3,4\n", {}, "not a plain number"),
        ('x,y,a\n1,2,"b\n3,4,c\n5,6,d\n', {}, "never closed"),
        ("x,y,a\n1,2,nein\n3,4,ja\n", {"HOLD_EXPRESSION": "a"}, "'nein', which is neither true nor false"),
        ("x,y\n1,2\n3,4\n", {"CRS": "EPSG:123"}, "not a CRS"),
    ],
)
def test_a_refusal_names_the_cause(text, parameters, cause, tmp_path):
    with pytest.raises(QgsProcessingException, match=cause):
        run("pointstolines", table(tmp_path, text), **parameters)


def test_accuracies_and_conditions_may_be_text(tmp_path):
    text = "x;y;sd;fixed\n0;0;0,02;yes\n50;0,01;;no\n100;0;0,02;0.0\n"
    log = Log()
    result = run(
        "pointstolines", table(tmp_path, text), log, ACCURACY_EXPRESSION="sd", HOLD_EXPRESSION="fixed", POINTS=TEMPORARY
    )
    assert column(result["POINTS"], "status") == ["held", "used", "used"]
    assert "median accuracy: 1" in log.text


@pytest.mark.parametrize(
    ("letters", "text"),
    [
        ("PNEZD", rows("{n},{y},{x},12.5,EP 1")),
        ("pnezd", rows("{n}, {y}, {x}, 12.5, EP 1")),
        ("PENZD", "Job 12 of 2024\n" + rows("  {n}   {x}  {y}  12.5  EP 1")),
        ("P-NEZD", rows("{n};a;{y};{x};12.5;EP 1", ",.")),
        ("PNEZD", "a\tb\tc\td\te\n" + rows("{n}\t{y}\t{x}\t12.5\tEP 1")),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_letters_name_the_columns_of_a_point_file(letters, text, name, tmp_path):
    path = table(tmp_path, text, name)
    result = run("pointstolines", path, COLUMNS=letters, GROUP_EXPRESSION="description", POINTS=TEMPORARY)
    assert paths(result["OUTPUT"])[0].tolist() == [[*corner, 12.5] for corner in CORNERS]
    assert column(result["OUTPUT"], "description") == ["EP 1"]
    assert column(result["POINTS"], "point") == list("1234")


def test_an_xyz_file_needs_no_letters_even_in_a_model(tmp_path):
    path = table(tmp_path, rows("{x} {y} 3"), "a.xyz")
    assert paths(run("pointstolines", path)["OUTPUT"])[0].tolist() == [[*corner, 3] for corner in CORNERS]
    model = QgsApplication.processingRegistry().algorithmById("linewright:checksurvey")
    outputs = {own.name(): TEMPORARY for own in model.destinationParameterDefinitions()}
    result = run("checksurvey", path, **outputs)
    assert sorted(result[name].featureCount() for name in outputs) == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        "X,Y\n-70.51,-33.25\n-70.5,-33.26\n",
        "Lat,Lon\n33°15'00\"S,70°30'36.0\"W\n33°15'36\"S,70°30'00\"W\n",
        "Lat;Lon\nS 33° 15,0';W 70° 30,6'\nS 33° 15,6';W 70° 30'\n",
        "Lat,Lon\n-33 15 00,-70 30 36\n-33:15:36,-70:30:00\n",
        "Lat,Lon\n33 deg 15' 0.00\" S,70 deg 30' 36.00\" W\n33d15'36\"S,70d30'W\n",
        "X,Y\n33.25S,70.51W\n33.26° S,70.5° W\n",
        "LATITUDE N/S,LONGITUDE E/W\n33.25S,070.51W\n33.26S,070.50W\n",
        "Latitude,N/S,Longitude,E/W\n33.25,S,70.51,W\n33.26,S,70.5,W\n",
        "GPSLatitudeRef,GPSLatitude,GPSLongitudeRef,GPSLongitude\nSouth,33.25,West,70.51\nSouth,-33.26,West,70.5\n",
    ],
)
def test_degrees_however_they_are_spelled(text, tmp_path):
    lines = run("pointstolines", table(tmp_path, text))["OUTPUT"]
    assert lines.crs().authid() == "EPSG:4326"
    assert paths(lines)[0] == pytest.approx(np.array([[-70.51, -33.25], [-70.5, -33.26]]), abs=1e-9)


def test_a_small_site_in_local_coordinates_stays_metres(tmp_path):
    assert column(run("pointstolines", table(tmp_path, "x,y\n10.12345,20\n13.12345,24\n"))["OUTPUT"], "length_m") == [5]


def test_a_space_after_the_separator_is_no_part_of_a_code(tmp_path):
    path, log = table(tmp_path, "x, y, code\n0, 0, EP\n50, 0.01, MON\n100, 0, EP\n"), Log()
    result = run("pointstolines", path, HOLD_EXPRESSION="code = 'MON'", POINTS=TEMPORARY)
    assert column(result["POINTS"], "status") == ["used", "held", "used"]
    run("pointstolines", path, log, HOLD_EXPRESSION="code = 'mon'")
    assert "matches no point" in log.text


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_with_its_points_on_a_later_sheet_under_padded_headers(suffix, tmp_path):
    path, text = str(tmp_path / f"a{suffix}"), " x ,y , code \n" + rows("{x},{y}, EP ")
    gdal.VectorTranslate(path, table(tmp_path, "job,day\nfence,1\n", "notes.csv"))
    points = gdal.OpenEx(table(tmp_path, text), open_options=["AUTODETECT_TYPE=YES"])
    gdal.VectorTranslate(path, points, accessMode="update")
    lines = run("pointstolines", path, GROUP_EXPRESSION="lower(code)")["OUTPUT"]
    assert (paths(lines)[0].tolist(), column(lines, "group")) == (CORNERS, ["ep"])


def test_every_folder_of_a_kml_file_is_read(tmp_path):
    places = [[10, 50], [10.002, 50], [10.003, 50.001], [10.005, 50.001]]
    marks = [f"<Placemark><Point><coordinates>{x},{y}</coordinates></Point></Placemark>" for x, y in places]
    sketch = "<Placemark><LineString><coordinates>1,1 2,2</coordinates></LineString></Placemark>"
    contents = [("A &amp; B", marks[0] + marks[1] + sketch), ("Day", marks[2]), ("Day", marks[3])]
    folders = "".join(f"<Folder><name>{name}</name>{content}</Folder>" for name, content in contents)
    text, log = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>', Log()
    result = run("pointstolines", table(tmp_path, text, "a.kml"), log, POINTS=TEMPORARY)
    assert paths(result["OUTPUT"])[0][:, :2].tolist() == places
    assert column(result["POINTS"], "folder")[:3] == ["A & B", "A & B", "Day"]
    assert "mixes kinds of geometry" in log.text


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


@pytest.mark.parametrize("joint", ["</trkseg><trkseg>", "</trkseg></trk><trk><trkseg>"])
def test_a_segment_for_every_fix_is_one_line(joint, tmp_path):
    body = fixes("trkpt", 50).replace("</trkpt><trkpt", f"</trkpt>{joint}<trkpt")
    (line,) = paths(run("pointstolines", gpx(tmp_path, f"<trk><trkseg>{body}</trkseg></trk>"))["OUTPUT"])
    assert line[:, 0].tolist() == [10, 10.002, 10.003]


@pytest.mark.parametrize("body", [f"<rte>{fixes('rtept', 50)}</rte>", fixes("wpt", 50)])
def test_a_gpx_file_without_tracks_gives_its_routes_or_waypoints(body, tmp_path):
    (line,) = paths(run("pointstolines", gpx(tmp_path, body))["OUTPUT"])
    assert line[:, 0].tolist() == [10, 10.002, 10.003]


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.gpx"])
def test_an_empty_file_is_not_called_missing(name, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(QgsProcessingException, match=f"cannot read {name}"):
        run("pointstolines", str(tmp_path / name))

"""The report, read back as a reader would see it."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import scenes
from qgis.core import QgsProcessingException
from qgis_helpers import UTM, column, point_layer, run, transformed

EXAMPLES = Path(__file__).parents[2] / "examples"


class Report(HTMLParser):
    """`tables` holds each section's rows as dictionaries, and `marks` the outlines drawn for each CSS class."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.marks, self.rows, self.texts = [], [], {}, {}, []
        self.html = Path(path).read_text("utf-8")
        self.feed(self.html)
        self.tables = {name: [dict(zip(rows[0], row)) for row in rows[1:]] for name, rows in self.rows.items()}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append(tag)
        self.links += [attributes[name] for name in ("href", "src") if name in attributes]
        if tag == "path":
            self.marks.setdefault(attributes["class"], []).append(attributes["d"])
        elif tag == "tr":
            self.rows[self.section].append([])
        elif tag in ("td", "th"):
            self.rows[self.section][-1].append("")

    def handle_data(self, text):
        self.texts.append(text)
        if self.tags[-1:] == ["h2"]:
            self.section, self.rows[text] = text, []
        elif self.tags[-1:] in (["td"], ["th"]):
            self.rows[self.section][-1][-1] += text

    def column(self, section, heading):
        return [row[heading] for row in self.tables[section]]

    def on_map(self, kind):
        pairs = re.findall(r"[ML](-?[\d.]+) (-?[\d.]+)", self.marks[kind][0])
        return np.array(pairs, float)


@pytest.fixture
def report_of(tmp_path):
    def report_of(algorithm, source, **parameters):
        results = run(algorithm, source, REPORT=str(tmp_path / "report.html"), **parameters)
        return Report(results["REPORT"])

    return report_of


def corner(seed=0):
    """200 m east, then 150 m north, with 0.5 m of noise."""
    return scenes.survey(np.random.default_rng(seed), scenes.walk([200, 150], [0, np.pi / 2]), 2, 0.5).points


def test_each_outlier_has_its_name_offset_and_reason(report_of):
    xy = corner()
    xy[0, 1] += 30
    xy[30, 1] -= 10
    xy[60:63, 1] += 15
    xy[140] = 0
    xy[-1, 0] += 25
    report = report_of("pointstolines", point_layer(xy, shot=[f"P{k}" for k in range(len(xy))]))
    outliers = {row["shot"]: row for row in report.tables["Outliers"]}
    assert {name: row["Reason"] for name, row in outliers.items()} == {
        **dict.fromkeys(["P0", "P30", f"P{len(xy) - 1}"], "Too far from the line"),
        **dict.fromkeys(["P60", "P61", "P62"], "In a burst that leaps off the line and back"),
        "P140": "A wild fix, far from its neighbours",
    }
    assert float(outliers["P30"]["Offset (m)"]) == pytest.approx(10, abs=2)
    assert float(outliers["P30"]["Times the noise"]) == pytest.approx(20, rel=0.3)
    assert "Points beyond the edge: 1." in report.html


def test_a_best_fit_line_gives_reasons_too(report_of):
    xy = corner()[:90]
    xy[[0, 40, 41], 1] += 20
    assert report_of("fitline", point_layer(xy)).column("Outliers", "Reason") == ["Too far from the line"] * 3


def test_segments_and_settings_are_listed(report_of):
    report = report_of("pointstolines", point_layer(corner()), NOISE=0.5, CLOSING=2)
    azimuths = np.array(report.column("Segments", "Azimuth (°)"), float)
    assert (azimuths + 180) % 360 - 180 == pytest.approx([90, 0], abs=0.5)
    assert float(report.column("Segments", "Start X")[1]) == pytest.approx(scenes.ORIGIN[0] + 200, abs=0.5)
    settings = dict(report.rows["Settings and units"])
    assert (settings["Noise (metres)"], settings["Close rings"]) == ("0.5", "Never")
    assert UTM in settings["CRS"]


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857"])
def test_the_map_keeps_the_shape_and_its_scale_bar_is_true(report_of, crs):
    report = report_of("pointstolines", point_layer(transformed(corner(), UTM, crs), crs))
    metres = next(float(text[:-2]) for text in report.texts if re.fullmatch(r"\d+ m", text))
    bar = float(re.search(r"h([\d.]+)", report.marks["bar"][0])[1])
    legs = np.diff(report.on_map("line"), axis=0) * metres / bar
    assert legs == pytest.approx(np.array([[200, 0], [0, -150]]), abs=3)


def test_points_and_lines_share_a_side_of_the_antimeridian(report_of):
    degrees = (corner() - scenes.ORIGIN) / 111_000 + [179.999, 0]
    degrees[degrees[:, 0] > 180, 0] -= 360
    report = report_of("pointstolines", point_layer(degrees, "EPSG:4326"))
    assert scenes.distances(report.on_map("point"), [report.on_map("line")]).max() < 12
    assert len(report.on_map("point")) > 150


def test_text_stays_text(report_of):
    xy, text = corner(), "</td><script>alert('é')</script> & {count}"
    xy[30, 1] += 20
    layer = point_layer(xy, note=[f"{text} {k}" for k in range(len(xy))], road=[text] * len(xy))
    layer.setName("<img src=x>")
    report = report_of("pointstolines", layer, GROUP_EXPRESSION="road", HOLD_EXPRESSION="road = '<b>'")
    assert report.column("Lines", "road") == [text]
    assert report.column("Outliers", "note")[0].startswith(text)
    assert "Points to lines: <img src=x>" in report.texts
    assert not {"script", "img", "b"} & set(report.tags)


def test_a_large_fit_gives_a_small_page_that_says_what_it_left_out(report_of, tmp_path):
    rng = np.random.default_rng(1)
    roads = rng.uniform(0, 5000, (1500, 1, 2)) + np.arange(0, 120, 4)[:, None] * scenes.unit(
        rng.uniform(0, 7, (1500, 1))
    )
    roads += rng.normal(0, 0.2, roads.shape)
    roads[:, 15] += 9 * (roads[:, 16] - roads[:, 14])[:, ::-1] * [1, -1]
    table = np.column_stack([roads.reshape(-1, 2), np.arange(1500).repeat(30)])
    np.savetxt(tmp_path / "roads.csv", table, "%.2f,%.2f,%d", header="x,y,road", comments="")
    report = report_of("pointstolines", str(tmp_path / "roads.csv"), GROUP_EXPRESSION="road", ORDERING=1)
    assert len(report.html) < 700_000
    assert [len(report.tables[name]) for name in ("Lines", "Segments", "Outliers")] == [500] * 3
    assert sum(bool(re.fullmatch(r"The (first 500|500 farthest) of \d,\d{3}\.", text)) for text in report.texts) == 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("algorithm", ["pointstolines", "fitline"])
@pytest.mark.parametrize("xy", [[(0, 0), (0, 5)], [(0, 0), (9, 0), (9, 7)], [(k, 2 * k) for k in range(40)]])
def test_few_or_exact_points_give_no_nan(report_of, algorithm, xy):
    report = report_of(algorithm, point_layer(scenes.ORIGIN + xy))
    assert len(report.tables["Lines"]) == 1
    assert not re.search(r"\b(nan|inf)\b", report.html)


@pytest.mark.parametrize(
    ("algorithm", "example"),
    [
        ("pointstolines", "road.gpx"),
        ("fitline", "parcel.csv"),
        ("refitlines", "districts.geojson"),
        ("detectlines", "parcel.csv"),
        ("detectrasterlines", "plan.tif"),
    ],
)
def test_every_report_is_self_contained_and_repeatable(report_of, algorithm, example):
    first, second = (report_of(algorithm, str(EXAMPLES / example)) for _ in range(2))
    assert first.html == second.html
    assert example in first.texts[1]
    assert first.tables["Lines"]
    assert all(link.startswith("data:") for link in first.links)
    assert len(first.links) == example.endswith(".tif")


def test_the_tables_agree_with_the_layers(tmp_path):
    results = run("pointstolines", str(EXAMPLES / "road.gpx"), REPORT=str(tmp_path / "r.html"))
    report = Report(results["REPORT"])
    assert len(report.tables["Outliers"]) == results["OUTLIER_COUNT"]
    assert report.column("Lines", "Length (m)") == [f"{length:.2f}" for length in column(results["OUTPUT"], "length_m")]


def test_an_unwritable_report_is_an_error(tmp_path):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(QgsProcessingException, match=r"taken\.html"):
        run("pointstolines", point_layer(corner()), REPORT=str(tmp_path / "taken.html"))

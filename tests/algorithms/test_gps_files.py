"""GPS logs as files and layers, and Average tracks of one path."""

import re

import numpy as np
import pytest
import scenes
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, line_layer, paths, point_layer, run, transformed

from linewright.gis.framework import Log as JobLog
from linewright.gis.reading.receivers import Clock, believed

ROAD = scenes.ORIGIN + np.array([(0, 0), (220, 30), (270, 210), (500, 240)])
START, SECOND = np.datetime64("2024-05-01T10:00:00"), np.timedelta64(1, "s")


def in_degrees(fixes):
    return transformed(fixes, "EPSG:32633", "EPSG:4326").round(8)


def gpx(path, *tracks, joint="</trk><trk>"):
    """Each track is rows of longitude, latitude, second and hdop."""
    point = '<trkpt lon="{}" lat="{}"><time>{}Z</time><hdop>{}</hdop></trkpt>'
    segments = ("".join(point.format(x, y, START + int(t) * SECOND, hdop) for x, y, t, hdop in rows) for rows in tracks)
    body = "<trk>" + joint.join(f"<trkseg>{segment}</trkseg>" for segment in segments) + "</trk>"
    path.write_text(f'<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>')
    return str(path)


@pytest.fixture
def rows():
    """A log with a cold start, a stop and fixes that were stored late."""
    rng = np.random.default_rng(0)
    fixes = scenes.survey(rng, ROAD, 3, 1).points
    settling = fixes[0] + np.outer(np.geomspace(500, 30, 8), [0, 1])
    fixes = np.r_[settling, np.insert(fixes, 30, fixes[30] + 4 * scenes.drift(rng, 200, 0.9), axis=0)]
    rows = np.column_stack([in_degrees(fixes), np.arange(len(fixes)), rng.choice([1, 1.5], len(fixes))])
    return rows[np.r_[:260, 300:350, 260:300, 350 : len(rows)]]


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("time", lambda second: f"{START + second * SECOND}Z"),
        ("Timestamp (UTC)", lambda second: (START + second * SECOND).item().strftime("%d.%m.%Y %H:%M:%S")),
        ("GPS_Time", lambda second: (START + second * SECOND).item().strftime("%H:%M:%S")),
        ("timestamp", lambda second: 1_714_557_600_000 + 1000 * second),
        ("t", float),
        ("time (ms)", lambda second: 1000 * second),
        ("Time [min]", lambda second: second / 60),
        ("time", lambda second: 45413.4 + second / 86400),
        ("UTC", lambda second: (START + second * SECOND).item().strftime("%H%M%S.00")),
        ("time", lambda second: (START + second * SECOND).item().strftime("%Y%m%d%H%M%S")),
        ("Local Time", lambda second: f"{START + second * SECOND} CEST"),
        ("time", lambda second: (START + (second + 50_150) * SECOND).item().strftime("%H:%M:%S")),  # past midnight
        ("timestamp_ms", lambda second: 1_714_557_600_000 + 1000 * second),
        ("UnixTimeMillis", lambda second: 1_714_557_600_000 + 1000 * second),
    ],
)
def test_a_table_gives_the_same_line_as_a_gpx_file(tmp_path, rows, header, spell):
    table, log = tmp_path / "log.csv", Log()
    table.write_text("\n".join([f"lon,lat,{header},HDOP", *(f"{x},{y},{spell(int(t))},{h}" for x, y, t, h in rows)]))
    (expected,) = paths(run("pointstolines", gpx(tmp_path / "log.gpx", rows))["OUTPUT"])
    result = run("pointstolines", str(table), log)
    assert paths(result["OUTPUT"])[0] == pytest.approx(expected[:, :2], abs=1e-8)
    assert column(result["OUTPUT"], "length_m") == pytest.approx([scenes.length([ROAD])], abs=10)
    assert f"The field {header} gives the times" in log.text


def line_of(path, lines, **parameters):
    path.write_text("\n".join(lines))
    log = Log()
    return np.concatenate(paths(run("pointstolines", str(path), log, **parameters)["OUTPUT"])), log.text


@pytest.mark.parametrize("order", [None, "time"])
@pytest.mark.parametrize(("place", "stray"), [(1, "UTC,deg,deg"), (200, "time,lon,lat"), (9999, "Total: 9 points,,")])
def test_a_row_without_coordinates_changes_nothing(tmp_path, rows, place, stray, order):
    lines = ["time,lon,lat", *(f"{(START + int(t) * SECOND).item():%d.%m.%Y %H:%M:%S},{x},{y}" for x, y, t, _ in rows)]
    expected, _ = line_of(tmp_path / "a.csv", lines, ORDER_EXPRESSION=order)
    found, log = line_of(tmp_path / "b.csv", [*lines[:place], stray, *lines[place:]], ORDER_EXPRESSION=order)
    assert found.tolist() == expected.tolist()
    assert "gives the times" in log and "NULL" not in log


def test_a_last_time_that_is_cut_off_leaves_the_others(tmp_path, rows):
    lines = ["lon,lat,time", *(f"{x},{y},{START + int(t) * SECOND}" for x, y, t, _ in rows)]
    assert "gives the times" in line_of(tmp_path / "a.csv", [*lines[:-1], lines[-1][:-6] + ":"])[1]


@pytest.mark.parametrize("sense", [1, -1])
def test_a_steady_log_that_has_lost_its_seconds_gets_them_back(sense):
    seconds = np.arange(17.0, 400, 2)[::sense]
    clock = Clock("time", seconds // 60 * 60, False)
    time = believed(clock, clock.seconds, np.c_[seconds, seconds], JobLog(Log()))
    assert np.diff(time) == pytest.approx(np.diff(seconds))


@pytest.mark.parametrize(
    ("spell", "cause"),
    [
        (lambda k: 1000 * k, "would mean a speed of 0.003"),
        (lambda k: k / 500, "would mean a speed of 1.[56]e.03"),
        (lambda k: f"10:{(k + 50 * (k > 70)) // 60:02}", "too coarse"),
        (lambda k: f"{10 + k // 60}:00", "too coarse"),
    ],
)
def test_times_that_would_mislead_are_not_used(tmp_path, spell, cause):
    fixes = scenes.survey(np.random.default_rng(0), ROAD, 3, 0.3).points
    expected, _ = line_of(tmp_path / "a.csv", ["x,y", *(f"{x},{y}" for x, y in fixes)])
    found, log = line_of(tmp_path / "b.csv", ["x,y,time", *(f"{x},{y},{spell(k)}" for k, (x, y) in enumerate(fixes))])
    assert found.tolist() == expected.tolist()
    assert re.search(f"time is not used.*{cause}", log)


def test_an_accuracy_field_weights_the_fixes():
    rng = np.random.default_rng(0)
    fixes = scenes.survey(rng, ROAD, 3, 0).points
    accuracy = rng.choice([0.5, 4], len(fixes))
    fixes += accuracy[:, None] * rng.normal(size=fixes.shape)
    found, given = (
        paths(run("pointstolines", point_layer(fixes, **{name: accuracy.tolist()}), ACCURACY_EXPRESSION=text)["OUTPUT"])
        for name, text in (("accuracy", None), ("sigma", "sigma"))
    )
    assert scenes.rms_error(found, given) < 0.1
    assert scenes.rms_error(found, [ROAD]) < 0.4


def test_fixes_of_unknown_accuracy_keep_their_stretch():
    rng = np.random.default_rng(0)
    fixes = scenes.survey(rng, ROAD, 1.4, 0.5).points
    accuracy = np.where(np.arange(len(fixes)) < len(fixes) / 5, 9999, rng.uniform(3, 6, len(fixes)))
    lines = paths(
        run("pointstolines", point_layer(fixes, accuracy=accuracy.tolist(), time=range(len(fixes))))["OUTPUT"]
    )
    assert scenes.distances(ROAD, lines).max() < 15


def test_fields_that_only_look_like_times_and_accuracies_are_passed_over():
    fixes = scenes.survey(np.random.default_rng(0), ROAD, 3, 1).points
    layer = point_layer(fixes, time=["1.2.3 pm"] * len(fixes), accuracy=["1.2.3"] * len(fixes))
    assert scenes.rms_error(paths(run("pointstolines", layer)["OUTPUT"]), [ROAD]) < 0.5


def test_an_order_expression_beats_the_clock(rows):
    layer = point_layer(rows[400:, :2], "EPSG:4326", time=rows[400:, 2].tolist())
    forward, backward = (
        paths(run("pointstolines", layer, ORDER_EXPRESSION=by)["OUTPUT"])[0] for by in ("time", "-time")
    )
    assert backward[0] == pytest.approx(forward[-1], abs=1e-5)


def test_laps_merge_unless_taken_as_stored(tmp_path):
    rng = np.random.default_rng(0)
    ring = scenes.parcel(rng)
    fixes = in_degrees(np.concatenate([scenes.survey(rng, ring).points[:-1] for _ in range(3)]))
    path = gpx(tmp_path / "laps.gpx", np.column_stack([fixes, np.arange(len(fixes)), np.ones(len(fixes))]))
    for ordering, laps in ((0, 1), (1, 3)):
        lines = run("pointstolines", path, ORDERING=ordering)["OUTPUT"]
        assert column(lines, "length_m") == pytest.approx([laps * scenes.length([ring])], rel=0.02)
        assert column(lines, "n_passes") == [3 // laps]


@pytest.mark.parametrize(
    "kind", ["lines", "points", "gpx", "segments", "routes", "headings", "whole headings", "odometer"]
)
def test_tracks_are_averaged_from_every_kind_of_input(tmp_path, kind):
    rng = np.random.default_rng(0)
    tracks = [
        scenes.survey(rng, ROAD + shift, 8, 0.5).points[:: (-1) ** abs(shift[0])]
        for shift in ([4, -4], [-3, 1], [-1, 3])
    ]
    tracks = [in_degrees(track) for track in tracks]
    fixes, names = np.concatenate(tracks), [name for name, own in zip("abc", tracks) for _ in own]
    logs, headings = [np.c_[own, range(len(own)), np.ones(len(own))] for own in tracks], rng.normal(80, 9, len(fixes))
    source = {
        "lines": lambda: line_layer(tracks, "EPSG:4326"),
        "points": lambda: point_layer(fixes, "EPSG:4326", trip=names),
        "gpx": lambda: gpx(tmp_path / "a.gpx", *logs),
        "segments": lambda: gpx(tmp_path / "a.gpx", *logs, joint=""),
        "routes": lambda: point_layer(fixes, "EPSG:4326", route_fid=list(map("abc".index, names))),
        "headings": lambda: point_layer(fixes, "EPSG:4326", track=headings, trip=names),
        "whole headings": lambda: point_layer(fixes, "EPSG:4326", track=headings.astype(int), trip=names),
        "odometer": lambda: point_layer(fixes, "EPSG:4326", **{"Trip (m)": 8.5 * np.arange(len(fixes)), "pass": names}),
    }[kind]()
    log = Log()
    result = run("averagetracks", source, log, POINTS=TEMPORARY)
    field = "pass" if kind == "odometer" else "trip"
    assert kind == "lines" or re.search(f"{field} serves|by route_fid|by track_fid, track_seg_id", log.text)
    (line,) = paths(result["OUTPUT"])
    assert scenes.rms_error([transformed(line[:, :2], "EPSG:4326", "EPSG:32633")], [ROAD]) < 0.7
    assert column(result["OUTPUT"], "n_passes") == [3]
    assert set(column(result["POINTS"], "line_id")) == {1}


def test_the_segments_of_a_paused_track_are_one_pass(tmp_path, rows):
    rows = rows[rows[:, 2] > 400]
    result = run("averagetracks", gpx(tmp_path / "a.gpx", *np.array_split(rows, 3), joint=""))
    assert paths(result["OUTPUT"])[0] == pytest.approx(
        paths(run("averagetracks", gpx(tmp_path / "b.gpx", rows))["OUTPUT"])[0]
    )


@pytest.mark.parametrize("suffix", [".gpx", ".csv"])
def test_a_cleaned_log_can_be_read_again(tmp_path, rows, suffix):
    source, log = gpx(tmp_path / "log.gpx", rows), Log()
    kept = run("removeoutliers", source, OUTPUT=str(tmp_path / f"kept{suffix}"))["OUTPUT"]
    run("pointstolines", kept, log, OUTPUT=str(tmp_path / "line.gpx"))
    assert "gives the times" in log.text
    (line,) = paths(f"{tmp_path / 'line.gpx'}|layername=tracks")
    assert scenes.rms_error([transformed(line[:, :2], "EPSG:4326", "EPSG:32633")], [ROAD]) < 1


def test_a_gpx_output_needs_a_crs(tmp_path):
    with pytest.raises(QgsProcessingException, match="holds degrees"):
        run("pointstolines", point_layer(ROAD, None), OUTPUT=str(tmp_path / "line.gpx"))

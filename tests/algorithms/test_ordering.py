"""Order and group values, as people store them."""

import numpy as np
import pytest
import scenes
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, paths, point_layer, run

CORNERS = np.array([[0, 0], [100, 10], [130, 90], [240, 120]], float)
SHUFFLE = [2, 0, 3, 1]
ASCENDING = {
    "names": ["P2", "p9", "P10", "Q1"],
    "padded names": ["A-008", "A-9", " A-10", "A-011b"],
    "numbers behind a hash": ["#2", "#9", "#10", "#11"],
    "integers": ["-3", "2", "10", "100"],
    "decimals": ["-0.5", "1.25", "1.5", "1e1"],
    "decimal commas": ["1,25", "1,5", "2", "10,1"],
    "thousands": ["999.5", "1,000.25", "1,000.5", "20,000"],
    "nanoseconds": [str(1_700_000_000_000_000_000 + k) for k in range(4)],
    "stations": ["0+95", "1+05", "9+50", "10+00"],
    "outline numbers": ["1.2.9", "1.2.10", "1.10.1", "2.1.1"],
    "ISO times": ["2024-03-09T23:59:59Z", "2024-03-10T00:00:00Z", "2024-03-10T00:00:00.25Z", "2024-03-10T00:00:00.5Z"],
    "time zones": ["2024-10-27 02:30+02:00", "2024-10-27 02:10+01:00", "2024-10-27 01:20Z", "2024-10-26 21:00-0500"],
    "day first": ["31/12/2023 23:00", "01/01/2024 9:00", "01/01/2024 10:00", "02/01/2024"],
    "month first": ["12/31/23 11:00 PM", "1/1/24 12:05 AM", "1/1/24 9:00 AM", "1/1/24 1:00 PM"],
    "dots": ["02.01.2024", "03.01.2024", "01.02.2024", "01.01.2025"],
    "month names": ["30 Jan 2024", "Feb 2, 2024", "1-Apr-24", "Mon, 1 December 2025 10:00:00 GMT"],
    "camera times": ["2023:12:31 10:00:00", "2024:01:01 09:00:00", "2024:01:01 09:00:01", "2024:02:01 00:00:00"],
    "clock times": ["9:59:59 am", "10:00:00 am", "12:30:00 pm", "1:00:00 pm"],
    "through midnight": ["22:10:00", "23:59:58", "0:00:03", "01:30:00"],
    "a long day": ["00:10", "08:00", "16:00", "23:50"],
    "named zones": ["26.10.2024 9:00 CEST", "27.10.2024 2:30 CEST", "27.10.2024 2:10 CET", "01.11.2024 1:00 CET"],
    "either reading agrees": ["01/02/2024 10:00", "01/02/2024 11:00", "01/03/2024 09:00", "01/04/2024 08:00"],
}


def ordered_by(values, expression="key", **parameters):
    layer = point_layer(CORNERS[SHUFFLE], key=[values[k] for k in SHUFFLE])
    return paths(run("pointstolines", layer, ORDER_EXPRESSION=expression, **parameters)["OUTPUT"])[0].tolist()


@pytest.mark.parametrize("kind", ASCENDING)
def test_text_orders_by_its_meaning(kind):
    assert ordered_by(ASCENDING[kind]) == CORNERS.tolist()


@pytest.mark.parametrize(
    "expression",
    ['"KEY"', "key * 2.5", "'P' || key", "make_date(2024, key, 1)", "make_time(key, 0, 0)", "datetime_from_epoch(key)"],
)
def test_expressions_of_any_type_order(expression):
    assert ordered_by([1, 2, 10, 11], expression) == CORNERS.tolist()


def test_a_time_field_orders_through_midnight():
    assert ordered_by([22, 23, 0, 1], "make_time(key, if(key = 23, 55, 5), 0)") == CORNERS.tolist()


def test_an_order_expression_beats_the_ordering_parameter():
    assert ordered_by([4, 3, 2, 1], ORDERING=2) == CORNERS[::-1].tolist()


def test_dates_that_can_be_read_both_ways_are_refused():
    with pytest.raises(QgsProcessingException, match="whether the day or the month comes first"):
        ordered_by(["01/02/2024", "02/01/2024", "03/01/2024", "04/01/2024"])


def test_equal_order_values_keep_the_stored_order():
    layer = point_layer(CORNERS[[2, 3, 0, 1]], second=[8, 8, 7, 7])
    assert paths(run("pointstolines", layer, ORDER_EXPRESSION="second")["OUTPUT"])[0].tolist() == CORNERS.tolist()


@pytest.mark.parametrize("order", [[1, 2, None, 3, 4], ["1", "2", " ", "3", "4"], ["1.25", "1.5", "n/a", "3", "4"]])
def test_a_point_without_an_order_is_unused_and_reported(order):
    log = Log()
    layer = point_layer(np.insert(CORNERS, 2, [500, 500], axis=0), shot=order)
    result = run("pointstolines", layer, log, ORDER_EXPRESSION="shot", POINTS=TEMPORARY)
    assert paths(result["OUTPUT"])[0].tolist() == CORNERS.tolist()
    assert column(result["POINTS"], "status") == ["used", "used", "unused", "used", "used"]
    assert result["SKIPPED_COUNT"] == 1
    assert "NULL order" in log.text


def test_an_order_that_is_always_null_is_refused():
    with pytest.raises(QgsProcessingException, match="NULL for every point"):
        ordered_by([None] * 4)


@pytest.mark.parametrize("names", [[10, None, 0], ["A10", None, "A9"], [2.5, None, 0.0], ["a", None, "A"]])
def test_groups_sort_naturally_with_null_last(names):
    log = Log()
    layer = point_layer([[0, 0], [0, 5], [0, 9], [10, 0], [20, 5], [30, 9]], road=names * 2)
    lines = run("pointstolines", layer, log, GROUP_EXPRESSION="road")["OUTPUT"]
    assert column(lines, "road") == [names[2], names[0], None]
    assert column(lines, "length_m") == [30, 10, 20]
    assert lines.fields()[0].type() == layer.fields()[0].type()
    assert "NULL group" in log.text


@pytest.mark.parametrize(
    ("expression", "names"),
    [("n * 10000000000", [10**10, 2 * 10**10]), ("'R' || n", ["R1", "R2"]), ("array(n, 0)", ["[1, 0]", "[2, 0]"])],
)
def test_an_expression_is_written_as_group(expression, names):
    lines = run("pointstolines", point_layer(CORNERS, n=[1, 1, 2, 2]), GROUP_EXPRESSION=expression)["OUTPUT"]
    assert column(lines, "group") == names


@pytest.mark.parametrize("parameter", ["GROUP", "ORDER", "TRACK", "ACCURACY", "HOLD"])
@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("raod", '"raod", which is not a field.*road'),
        ("road +", "valid expression"),
        ("to_int('x' || road)", "fails on"),
    ],
)
def test_a_bad_expression_is_named(parameter, expression, cause):
    with pytest.raises(QgsProcessingException, match=f"{parameter}_EXPRESSION.*{cause}"):
        run("pointstolines", point_layer(CORNERS, road=[1] * 4), **{f"{parameter}_EXPRESSION": expression})


@pytest.mark.parametrize("is_sorted_by_code", [False, True])
def test_two_kerbs_with_one_code_and_other_shots_between_are_two_lines(is_sorted_by_code):
    along = np.arange(8) * 5.0
    kerbs, wall = [np.column_stack([along, np.full(8, y)]) for y in (0, 12)], [[0, 30], [20, 30]]
    shots, code = np.concatenate([kerbs[0], wall, kerbs[1]]), np.repeat(["KERB", "WALL", "KERB"], [8, 2, 8])
    rows = np.argsort(code, kind="stable") if is_sorted_by_code else np.arange(18)
    layer = point_layer(shots[rows] + [500_000, 5_500_000], code=code[rows].tolist(), number=rows.tolist())
    order = "number" if is_sorted_by_code else None
    lines = run("pointstolines", layer, GROUP_EXPRESSION="code", ORDER_EXPRESSION=order)["OUTPUT"]
    assert column(lines, "code") == ["KERB", "KERB", "WALL"]
    assert column(lines, "length_m") == pytest.approx([35, 35, 20], rel=0.01)


@pytest.mark.parametrize("named", [int, "P{}".format])
@pytest.mark.parametrize("groups", [1, 2])
def test_a_table_that_is_sorted_as_text_takes_the_order_of_its_numbers(named, groups):
    rng, number = np.random.default_rng(0), np.arange(150 * groups)
    roads = [scenes.curved_road(rng, 3)[0] + [0, 2000 * k] for k in range(groups)]
    points = np.concatenate([scenes.points_at(own, np.linspace(0, scenes.length([own]), 150)) for own in roads])
    stored = np.argsort(number.astype(str))
    layer = point_layer(points[stored], Point=list(map(named, stored.tolist())), road=stored // 150)
    lines = paths(run("pointstolines", layer, GROUP_EXPRESSION="road")["OUTPUT"])
    assert len(lines) == groups
    assert scenes.separation(lines, roads).max() < 1


def test_numbers_that_lengthen_the_way_are_passed_over():
    assert np.allclose(paths(run("pointstolines", point_layer(CORNERS, id=SHUFFLE))["OUTPUT"])[0], CORNERS)

"""ROLE_EXPRESSION in each tool, and the log's account of why a line was split."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, features, line_layer, paths, point_layer, run, wkt_layer

from linewright.core import Role, Status, refit_borders

SHOTS = np.arange(120)
ROAD = np.column_stack([3.0 * SHOTS, 0 * SHOTS]) + np.random.default_rng(0).normal(0, 0.3, (120, 2))
WEST = "Polygon ((100 50, 100 100, 0 100, 0 0, 100 0, 108 25, 100 50))"
EAST = "Polygon ((108 25, 100 0, 200 0, 200 100, 100 100, 100 50, 108 25))"


@pytest.mark.parametrize("tool", ["pointstolines", "averagetracks", "codestolines", "orderpoints", "segmentpoints"])
def test_each_tool_breaks_and_drops(tool):
    roles = [{10: " Drop ", 60: "BREAK", 5: ""}.get(shot) for shot in SHOTS]
    result = run(tool, point_layer(ROAD, role=roles, code=["EP"] * 120), ROLE_EXPRESSION="role", POINTS=TEMPORARY)
    points = result.get("POINTS", result["OUTPUT"])
    assert result["LINE_COUNT"] == 2
    assert column(points, "sequence" if tool == "orderpoints" else "reason")[10] in (None, "dropped")
    assert tool == "orderpoints" or column(points, "status")[10] == "outlier"


def test_a_dropped_point_is_removed_as_an_outlier():
    result = run("removeoutliers", point_layer(ROAD, shot=SHOTS), ROLE_EXPRESSION="if(shot = 7, 'drop', NULL)")
    assert 7 not in column(result["OUTPUT"], "shot")


def test_the_vertices_of_a_line_have_roles_by_their_number():
    result = run("pointstolines", line_layer([ROAD]), ROLE_EXPRESSION="'10:drop, 60: hold'", POINTS=TEMPORARY)
    assert np.array(column(result["POINTS"], "status"))[[10, 60]].tolist() == ["outlier", "held"]


@pytest.mark.parametrize(
    ("text", "cause"), [("'delete'", "one of keep"), ("shot > 3", "one of"), ("'4:drop'", "0 to 0")]
)
def test_an_unknown_role_is_refused(text, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("pointstolines", point_layer(ROAD, shot=SHOTS), ROLE_EXPRESSION=text)


@pytest.mark.parametrize("roles", [["5:drop", None], [None, "0:drop"]])
def test_a_vertex_that_is_dropped_leaves_both_neighbours(roles):
    output = run("refitlines", wkt_layer([WEST, EAST], role=roles), ROLE_EXPRESSION="role")["OUTPUT"]
    assert [feature.geometry().area() for feature in features(output)] == pytest.approx([10_000, 10_000])
    assert all(feature.geometry().isGeosValid() for feature in features(output))


@pytest.mark.parametrize("role", ["hold", "corner"])
def test_a_held_vertex_outlasts_a_tolerance(role):
    layer = wkt_layer([WEST, EAST], role=[f"5:{role}", None])
    plain, held = (run("refitlines", layer, TOLERANCE=15, ROLE_EXPRESSION=own)["OUTPUT"] for own in (None, "role"))
    assert [[108, 25] in path.tolist() for path in paths(plain) + paths(held)] == [False, False, True, True]


def test_a_kept_vertex_is_no_outlier():
    xy = ROAD + np.outer(SHOTS == 50, [0, 8])
    fits = [refit_borders(xy, [0, len(xy)], role=(SHOTS == 50) * role) for role in (Role.NONE, Role.KEEP)]
    assert [fit.measure().points.status[50] for fit in fits] == [Status.OUTLIER, Status.USED]


@pytest.mark.parametrize(
    ("wkts", "role", "cause"),
    [
        ([WEST, EAST], "4:drop", "100, 0 cannot be dropped: it is a junction"),
        (["Polygon ((0 0, 9 0, 0 9, 0 0))"], "1:drop", "its ring needs it"),
        (["LineString (0 0, 50 50, 100 0)", "LineString (50 -9, 50 9)"], "1:drop", "would then cross"),
        ([WEST], "2:break", "do not apply"),
    ],
)
def test_refitting_refuses_a_role_that_would_break_the_layer(wkts, role, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("refitlines", wkt_layer(wkts), ROLE_EXPRESSION=f"if($id = 1, '{role}', NULL)")


@pytest.mark.parametrize(
    ("gap", "settings", "cause"),
    [
        (500, {}, "there is a gap of 50"),
        (20, {"MAX_GAP": 10}, "above the maximum of 10 m"),
        (0, {"ROLE_EXPRESSION": "if(shot = 60, 'break', NULL)"}, "has the role break"),
    ],
)
def test_the_log_says_why_a_line_was_split(gap, settings, cause):
    log, xy = Log(), ROAD + np.outer(SHOTS >= 60, [gap, 0])
    run("pointstolines", point_layer(xy, shot=SHOTS), log, **settings)
    assert f"Line 2 starts anew at ({xy[60, 0]:.10g}, " in log.text
    assert cause in log.text

"""Correcting a fit in the panel: giving roles, undoing them, keeping them and applying them."""

from pathlib import Path

import numpy as np
import pytest
from desktop import SPIKE, road, vertices
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis_helpers import UTM, column, paths, point_layer, saved, wkt_layer

from linewright.core import Reason, Role, Status


def last_command():
    if hasattr(QgsGui, "historyProviderRegistry"):
        return QgsGui.historyProviderRegistry().queryEntries(providerId="processing")[-1].entry["python_command"]
    from processing.core.ProcessingLog import ProcessingLog

    return ProcessingLog.getLogEntries()[-1].text


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
def test_a_click_gives_a_role_and_a_second_takes_it_away(user, crs):
    user.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    user.open(point_layer(road()))
    assert user.give(Role.DROP, road()[40]).fitted.points.reason[40] == Reason.DROPPED
    assert user.give(Role.KEEP, road()[SPIKE]).fitted.points.status[SPIKE] == Status.USED
    assert len(user.give(Role.BREAK, road()[45]).fitted.geometry) == 2
    assert len(user.give(Role.BREAK, road()[45]).fitted.geometry) == 1
    assert np.flatnonzero(user.give(Role.HOLD, road()[5] + [0, 40]).role).tolist() == [SPIKE, 40]  # beside any point


def test_only_the_line_of_the_clicked_point_is_fitted_again(user):
    user.open(point_layer(np.vstack([road(), road(60, 1)]), name=["a"] * 60 + ["b"] * 60))
    user.controls.group.setField("name")
    assert len(user.wait().fitted.geometry) == 2
    user.give(Role.HOLD, road()[40])
    assert user.panel.preview.painter.memory.refitted == 1


def test_undo_and_redo(user):
    user.open(point_layer(road()))
    user.give(Role.DROP, road()[10])
    user.give(Role.HOLD, road()[10])
    buttons = user.controls.clear, *[user.controls.undo] * 3, user.controls.redo
    assert [user.press(button).role[10] for button in buttons] == [0, Role.HOLD, Role.DROP, 0, Role.DROP]
    QTest.keyClick(user.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert not user.wait().role.any()
    assert not user.controls.undo.isEnabled()


def test_roles_are_kept_in_the_project_and_never_in_the_input(user, tmp_path):
    file = Path(saved(point_layer(road()), tmp_path / "road.geojson"))
    content, layer = file.read_bytes(), QgsVectorLayer(str(file), "road")
    user.open(layer)
    user.give(Role.DROP, road()[10])
    assert not layer.isEditable()
    project = QgsProject.instance()
    assert project.write(str(tmp_path / "work.qgs"))
    project.clear()
    assert project.read(str(tmp_path / "work.qgs"))
    user.controls.layer.setLayer(project.mapLayersByName("road")[0])
    assert user.wait().role[10] == Role.DROP
    assert file.read_bytes() == content


def test_roles_go_to_a_field_if_the_user_asks(user):
    layer = point_layer(road())
    user.open(layer)
    user.give(Role.DROP, road()[10])
    user.press(user.controls.in_field)
    assert user.give(Role.HOLD, road()[40]).role[[10, 40]].tolist() == [Role.DROP, Role.HOLD]
    assert list(filter(None, column(layer, "lw_role"))) == ["drop", "hold"]
    assert road()[40].tolist() in paths(user.apply())[0].tolist()
    assert user.press(user.controls.undo).role[40] == Role.NONE
    layer.rollBack()
    assert user.wait().role[10] == Role.DROP  # as the project had it
    assert not user.controls.in_field.isChecked()


def test_a_layer_that_cannot_be_edited_keeps_its_roles_in_the_project(user):
    layer = point_layer(road())
    layer.setReadOnly()
    user.open(layer)
    user.press(user.controls.in_field)
    assert "cannot take a field" in user.controls.status.text()
    assert not user.controls.in_field.isChecked()


def test_apply_gives_the_preview_and_the_history_repeats_it(user, tmp_path):
    import processing

    user.open(QgsVectorLayer(saved(point_layer(road()), tmp_path / "in.gpkg"), "road"))
    user.controls.tolerance.setValue(2)
    user.give(Role.HOLD, road()[10])
    shown = user.give(Role.BREAK, road()[45])
    result = user.apply()
    repeated = eval(last_command(), {"processing": processing})["OUTPUT"]
    assert result.name() == "road (lines)"
    assert np.vstack(paths(result)) == pytest.approx(vertices(shown.lines), abs=0.02)
    assert np.vstack(paths(result)).tolist() == np.vstack(paths(repeated)).tolist()


def test_borders_are_refitted_and_corrected_too(user):
    west = "Polygon ((100 50, 100 100, 0 100, 0 0, 100 0, 108 25, 100 50))"
    east = "Polygon ((108 25, 100 0, 200 0, 200 100, 100 100, 100 50, 108 25))"
    assert user.open(wkt_layer([west, east])).vertex_count == 14
    assert not user.controls.roles[Role.BREAK].isEnabled()
    user.controls.tolerance.setValue(15)
    assert user.wait().vertex_count == 10
    shown = user.give(Role.HOLD, [108, 25])
    assert vertices(shown.lines).tolist().count([108, 25]) >= 2
    assert np.vstack(paths(user.apply())).tolist() == vertices(shown.lines).tolist()
    assert user.give(Role.HOLD, [108, 25]).vertex_count == 10


def test_a_role_that_is_refused_is_explained_and_can_be_undone(user):
    user.open(wkt_layer(["LineString (0 0, 50 20, 100 0)"]))
    assert user.give(Role.DROP, [0, 0]) is None
    assert "cannot be dropped" in user.controls.status.text()
    assert user.press(user.controls.undo).vertex_count == 3

"""The real panel on a real map canvas, driven by clicks. Each step waits for the panel, never for a time."""

import gc
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsGui, QgsMapCanvas, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow, QMenu, QToolBar
from qgis_helpers import UTM, column, features, line_layer, paths, point_layer, saved, wkt_layer

from linewright.core import Reason, Role, Status
from linewright.core.base.results import Account
from linewright.plugin.menu import Menu
from linewright.plugin.panel import Panel, dock, picture

LEFT, NO_BUTTON, NO_KEY = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
ORIGIN = np.array([500_000, 5_000_000])
SPIKE = 20


def road(north=0, seed=0):
    """Sixty shots, 5 m apart, with a corner in the middle and one blunder."""
    x = 5.0 * np.arange(60)
    xy = np.column_stack([x, north + np.maximum(x - 150, 0) / 10]) + np.random.default_rng(seed).normal(0, 0.2, (60, 2))
    xy[SPIKE, 1] += 15
    return xy + ORIGIN


class Desktop(QMainWindow):
    """A window with the few parts of QGIS's that the plugin uses. pytest-qgis offers no menus or docks."""

    def __init__(self):
        super().__init__()
        self.canvas, self.vector_menu, self.bar, self.active = QgsMapCanvas(self), QMenu(self), QToolBar(self), None
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(UTM))
        self.canvas.setFixedSize(800, 600)
        self.setCentralWidget(self.canvas)
        self.addVectorToolBarIcon, self.removeVectorToolBarIcon = self.bar.addAction, self.bar.removeAction
        self.show()

    def addPluginToVectorMenu(self, title, action):
        self.vector_menu.addAction(action)

    def removePluginVectorMenu(self, title, action):
        self.vector_menu.removeAction(action)

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def activeLayer(self):
        return self.active

    def setActiveLayer(self, layer):
        self.active = layer


class User:
    def __init__(self):
        self.desktop = Desktop()
        self.menu, self.canvas = Menu(self.desktop), self.desktop.canvas

    def open(self, layer):
        self.desktop.active = QgsProject.instance().addMapLayer(layer)
        self.canvas.setExtent(self.canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()).scaled(1.2))
        QTest.mouseClick(self.desktop.bar.widgetForAction(self.desktop.bar.actions()[0]), LEFT)
        self.panel, self.controls = self.menu.panel, self.menu.panel.controls
        return self.wait()

    def wait(self):
        QgsApplication.processEvents()
        while (self.menu.panel and self.menu.panel.is_busy) or QgsApplication.taskManager().countActiveTasks():
            QTest.qWait(1)
        return self.menu.panel and self.menu.panel.overlay.picture

    def press(self, button):
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self.wait()

    def pixel(self, xy):
        place = self.canvas.getCoordinateTransform().transform(self.panel.overlay.on_map(xy))
        return QPoint(round(place.x()), round(place.y()))

    def give(self, role, xy):
        if self.panel.role != role:
            self.press(self.controls.roles[role])
        QTest.mouseClick(self.canvas.viewport(), LEFT, pos=self.pixel(xy))
        return self.wait()

    def bands(self):
        return [item for item in self.canvas.scene().items() if isinstance(item, QgsRubberBand)]

    def apply(self):
        before = set(QgsProject.instance().mapLayers())
        self.press(self.controls.apply)
        (made,) = set(QgsProject.instance().mapLayers()) - before
        return QgsProject.instance().mapLayer(made)


@pytest.fixture
def user(without_window, monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: errors.append(error))  # those in slots
    user = User()
    yield user
    if user.menu.actions:
        user.menu.remove()
    user.wait()
    QgsProject.instance().clear()
    sip.delete(user.desktop)
    assert errors == []


@pytest.fixture
def stalled(monkeypatch):
    """The first fit does not end until it is cancelled. The event is set once it runs."""
    started, fit = threading.Event(), picture.fit_lines

    def stall(job, *rest):
        while not started.is_set() or job is stall.first:
            stall.first = job
            started.set()
            job.progress.check()
            threading.Event().wait(0.001)
        return fit(job, *rest)

    stall.first = None
    monkeypatch.setattr(picture, "fit_lines", stall)
    return started


def hover(widget, place):
    QgsApplication.sendEvent(widget, QMouseEvent(QEvent.Type.MouseMove, QPointF(place), NO_BUTTON, NO_BUTTON, NO_KEY))


def vertices(geometry):
    return np.array([[point.x(), point.y()] for point in geometry.vertices()])


def last_command():
    if hasattr(QgsGui, "historyProviderRegistry"):
        return QgsGui.historyProviderRegistry().queryEntries(providerId="processing")[-1].entry["python_command"]
    from processing.core.ProcessingLog import ProcessingLog

    return ProcessingLog.getLogEntries()[-1].text


def test_the_fit_and_its_outliers_are_drawn_at_once(user):
    shown = user.open(point_layer(road()))
    bands = user.panel.overlay.bands
    assert vertices(bands["line"].asGeometry()) - ORIGIN == pytest.approx(
        np.array([[0, 0], [150, 0], [295, 14.5]]), abs=3
    )
    assert vertices(bands["outliers"].asGeometry()) == pytest.approx(road()[[SPIKE]])
    assert (
        f"Vertices: 3, from 60. Largest offset: {shown.fitted.lines.max_offset[0]:.3g} m" in user.controls.status.text()
    )


def test_the_slider_and_the_switches_change_the_fit(user):
    turn = np.linspace(0, 2, 80)
    arc = 100 * np.column_stack([np.cos(turn), np.sin(turn)]) + np.random.default_rng(0).normal(0, 0.05, (80, 2))
    smooth = user.open(point_layer(arc + ORIGIN))
    user.controls.shape.setCurrentIndex(1)
    assert user.wait().fitted.accounts[0, Account.CURVE] == 0 < smooth.fitted.accounts[0, Account.CURVE]
    QTest.keyClick(user.controls.slider, Qt.Key.Key_End)
    assert user.wait().vertex_count == 2
    QTest.keyClick(user.controls.slider, Qt.Key.Key_Home)
    assert user.press(user.controls.arcs).fitted.geometry.has_curves
    assert user.controls.values() == {"SHAPE": 1, "ARCS": True}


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


def test_the_plot_and_the_map_point_at_each_other(user):
    user.open(point_layer(road()))
    plot = user.controls.plot
    hover(user.canvas.viewport(), user.pixel(road()[50]))
    assert plot.marked == 50
    spike = QPoint(*plot.pixels()[1][SPIKE].round().astype(int).tolist())
    hover(plot, spike)
    assert vertices(user.panel.overlay.bands["focus"].asGeometry()) == pytest.approx(road()[[SPIKE]])
    QTest.mouseClick(plot, LEFT, pos=spike)
    assert [user.canvas.center().x(), user.canvas.center().y()] == pytest.approx(road()[SPIKE], abs=0.01)
    assert not plot.grab().isNull()
    user.press(user.controls.roles[Role.KEEP])
    QTest.mouseClick(plot, LEFT, pos=spike)
    assert user.wait().role[SPIKE] == Role.KEEP


def test_the_plot_starts_on_the_worst_line_and_stays_there(user):
    ring = np.array([[0, 0], [50, 0], [50, 50], [0, 50], [0, 0]]) + ORIGIN - 200
    user.open(line_layer([ring, np.delete(road(), SPIKE, axis=0)]))
    assert user.controls.plot.line == 1
    user.controls.plot.mark(0)
    user.press(user.controls.arcs)
    assert user.controls.plot.line == 0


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


def test_the_preview_follows_edits_of_the_layer(user):
    layer = point_layer(road())
    user.open(layer)
    layer.startEditing()
    layer.changeGeometry(features(layer)[SPIKE].id(), QgsGeometry.fromWkt(f"Point ({ORIGIN[0] + 100} {ORIGIN[1]})"))
    assert user.wait().fitted.lines.n_outliers.tolist() == [0]
    layer.rollBack()


def test_of_a_large_layer_only_the_view_is_fitted(user, monkeypatch):
    monkeypatch.setattr(dock, "LARGE", 50)
    user.open(point_layer(road()))
    user.canvas.setExtent(QgsRectangle(*(ORIGIN + np.array([180, -20])), *(ORIGIN + np.array([280, 20]))))
    assert 20 <= len(user.wait().vertex) <= 30
    assert "In view only" in user.controls.status.text()
    assert np.count_nonzero(user.give(Role.DROP, road()[50]).role) == 1
    assert column(user.apply(), "n_outliers") == [2]


def test_the_points_in_view_keep_their_order_in_an_indexed_file(user, monkeypatch, tmp_path):
    monkeypatch.setattr(dock, "LARGE", 50)
    turn = np.linspace(0, 5, 2000)
    xy = ORIGIN + 1000 * np.column_stack([np.cos(turn), np.sin(turn)])
    user.open(QgsVectorLayer(saved(point_layer(xy), tmp_path / "arc.gpkg")))
    user.canvas.setExtent(QgsRectangle(*(ORIGIN + np.array([-800, 200])), *(ORIGIN + np.array([800, 1100]))))
    ids = user.wait().rows.ids
    assert 500 < len(ids) < 1500
    assert (np.diff(ids) > 0).all()


def start_stalled(user, started):
    user.menu.open_panel()
    user.panel, user.controls = user.menu.panel, user.menu.panel.controls
    layer = QgsProject.instance().addMapLayer(point_layer(road()))
    user.controls.layer.setLayer(layer)
    while not started.is_set():
        QTest.qWait(1)
    return layer


def test_a_new_setting_cancels_the_fit_that_runs(user, stalled):
    start_stalled(user, stalled)
    user.controls.tolerance.setValue(100)
    assert user.wait().vertex_count == 2


def test_the_task_manager_can_cancel_the_preview(user, stalled):
    start_stalled(user, stalled)
    QgsApplication.taskManager().cancelAll()
    assert user.wait() is None
    assert "cancelled" in user.controls.status.text()


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("ending", ["remove the layer", "close", "unload"])
def test_nothing_is_left_behind(user, ending, is_running, request):
    if is_running:
        start_stalled(user, request.getfixturevalue("stalled"))
    else:
        user.open(point_layer(road()))
        user.give(Role.DROP, road()[10])
        assert user.bands()
    read = weakref.ref(user.panel.preview.painter.points)
    {"remove the layer": QgsProject.instance().removeAllMapLayers, "close": user.panel.close}.get(
        ending, user.menu.remove
    )()
    user.wait()
    gc.collect()
    assert (user.bands(), read(), user.canvas.mapTool()) == ([], None, None)
    if ending == "unload":
        assert (
            user.desktop.findChildren(Panel) == user.desktop.vector_menu.actions() == user.desktop.bar.actions() == []
        )
        hover(user.canvas.viewport(), QPoint(9, 9))


def test_the_menu_loads_the_examples_and_each_can_be_previewed(user):
    user.desktop.vector_menu.actions()[1].trigger()
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    assert [layer.isValid() and layer.crs().isValid() for layer in layers] == [True] * 5
    user.menu.open_panel()
    assert user.wait().fitted.lines.n_outliers.sum() > 10
    for layer in layers[1:4]:
        user.menu.panel.controls.layer.setLayer(layer)
        assert 2 < user.wait().vertex_count < len(user.wait().vertex)

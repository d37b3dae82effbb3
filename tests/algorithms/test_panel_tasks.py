"""The panel's fits run in the background: they can be cancelled, and leave nothing behind."""

import gc
import threading
import weakref

import pytest
from desktop import hover, road
from qgis.core import (
    QgsApplication,
    QgsProject,
)
from qgis.PyQt.QtCore import QPoint
from qgis.PyQt.QtTest import QTest
from qgis_helpers import point_layer

from linewright.core import Role
from linewright.plugin.panel import Panel, picture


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

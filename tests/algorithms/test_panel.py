"""The panel's preview follows its layer, its settings and the map."""

import numpy as np
import pytest
from desktop import LEFT, ORIGIN, SPIKE, hover, road, vertices
from qgis.core import (
    QgsGeometry,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis_helpers import column, features, line_layer, point_layer, saved

from linewright.core import Role
from linewright.core.base.results import Account
from linewright.plugin.panel import dock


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


def test_the_menu_loads_the_examples_and_each_can_be_previewed(user):
    user.desktop.vector_menu.actions()[1].trigger()
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    assert [layer.isValid() and layer.crs().isValid() for layer in layers] == [True] * 5
    user.menu.open_panel()
    assert user.wait().fitted.lines.n_outliers.sum() > 10
    for layer in layers[1:4]:
        user.menu.panel.controls.layer.setLayer(layer)
        assert 2 < user.wait().vertex_count < len(user.wait().vertex)

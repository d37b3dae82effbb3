"""Real QGIS, from pytest-qgis, with the plugin loaded."""

import sys

import pytest
from desktop import User
from qgis.core import QgsProject
from qgis.PyQt import sip

import linewright


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    plugin = linewright.classFactory(None)
    plugin.initProcessing()
    yield plugin
    plugin.unload()


@pytest.fixture
def without_window(monkeypatch):
    """Processing loads results as it does in a script, since pytest-qgis has no real layer panel to offer."""
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None, raising=False)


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

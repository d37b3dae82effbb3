"""Real QGIS, from pytest-qgis, with the plugin loaded."""

import pytest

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

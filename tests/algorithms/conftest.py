"""Real QGIS, from pytest-qgis, with the plugin loaded."""

import pytest

import linewright


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    plugin = linewright.classFactory(None)
    plugin.initProcessing()
    yield plugin
    plugin.unload()

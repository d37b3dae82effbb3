"""QGIS without a window, with Processing and the plugin loaded, for scripts."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsApplication

import linewright


@contextmanager
def running_qgis(has_widgets: bool = False) -> Iterator[Path]:
    """Yields a scratch folder, which also holds the profile and is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="linewright-") as folder:
        os.environ.update(QGIS_CUSTOM_CONFIG_PATH=folder, QT_QPA_PLATFORM="offscreen")
        application = QgsApplication([], has_widgets)
        application.initQgis()
        sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
        from processing.core.Processing import Processing

        Processing.initialize()
        plugin = linewright.classFactory(None)
        plugin.initProcessing()
        try:
            yield Path(folder)
        finally:
            plugin.unload()
            application.exitQgis()

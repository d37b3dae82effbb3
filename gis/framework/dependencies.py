"""Advice for a QGIS that came without numpy or scipy."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .translation import tr

REQUIRED = ("numpy", "scipy")


def how_to_install(error: ModuleNotFoundError) -> str:
    """Raises the error again if it is about any other package."""
    package = str(error.name).partition(".")[0]
    if package not in REQUIRED:
        raise error
    if "FLATPAK_ID" in os.environ:
        step = tr("In a terminal, run: flatpak run --command=pip3 org.qgis.qgis install --user {package}")
    elif Path(sys.prefix, "conda-meta").is_dir():
        step = tr("In the conda environment of QGIS, run: conda install -c conda-forge {package}")
    elif sys.platform == "win32":
        step = tr("Open the OSGeo4W Shell from the Start menu and run: python -m pip install {package}")
    elif sys.platform == "darwin":
        step = tr("In the Python console of QGIS, run: import pip; pip.main(['install', '--user', '{package}'])")
    else:
        step = tr("Install it with your package manager, for example: sudo apt install python3-{package}")
    lines = (
        tr("Linewright needs the Python package {package}, which this QGIS lacks."),
        step,
        tr("Then restart QGIS."),
    )
    return "\n".join(lines).format(package=package)

"""Loads the project's root as the package `linewright`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

os.environ["PROJ_NETWORK"] = "OFF"  # conda turns on the download of datum grids
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

_spec = importlib.util.spec_from_file_location(
    "linewright", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["linewright"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["linewright"])

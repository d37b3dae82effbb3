"""The core's tests also run without QGIS, on the oldest numpy and scipy, but for those that compare with it."""

import re
from importlib.util import find_spec
from pathlib import Path

NEEDS_QGIS = re.compile(r"^(from|import) (qgis|osgeo|mosaics)", re.MULTILINE)

if not find_spec("qgis"):
    collect_ignore = [path for path in Path(__file__).parent.glob("test_*.py") if NEEDS_QGIS.search(path.read_text())]

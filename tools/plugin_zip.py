"""Builds the ZIP that QGIS installs: python tools/plugin_zip.py PATH [email=... repository=... ...]."""

from __future__ import annotations

import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = (
    "__init__.py",
    "metadata.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "algorithms/*.py",
    "gis/**/*.py",
    "gis/**/*.css",
    "core/**/*.py",
    "plugin/**/*.py",
    "plugin/models/*.model3",
    "plugin/i18n/*.qm",
    "icons/*.svg",
    "docs/*.md",
    "docs/images/*.png",
    "examples/*.*",
)
PUBLISHER = ("email", "repository", "tracker", "homepage")  # the plugin site demands them in metadata.txt
READABLE = 0o100644 << 16  # a regular file's Unix mode, where ZIP keeps it


def build_zip(path: Path, **publisher: str) -> Path:
    """The files as they are in the work tree. The same files give the same bytes."""
    added = "".join(f"{key}={value.replace('%', '%%')}\n" for key, value in publisher.items() if value).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:
        for file in sorted(file for pattern in SHIPPED for file in ROOT.glob(pattern)):
            entry = ZipInfo(f"linewright/{file.relative_to(ROOT).as_posix()}")
            entry.external_attr = READABLE
            archive.writestr(entry, file.read_bytes() + added * (file.name == "metadata.txt"), ZIP_DEFLATED)
    return path


if __name__ == "__main__":
    given = dict(argument.split("=", 1) for argument in sys.argv[2:])
    print(build_zip(Path(sys.argv[1]), **given))
    if missing := [key.upper() for key in PUBLISHER if not given.get(key)]:
        print(f"QGIS installs this ZIP. To publish it on the plugin site, give make: {', '.join(missing)}.")

"""Each folder imports only from those before it, and no files import each other in a circle."""

import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORE = "base geometry model ordered tracing polyline tolerance alignment pipeline borders hough straight detection"
GIS = "framework frames reading writing presentation steps"
ORDER = [
    *(f"core/{name}" for name in [*CORE.split(), "centrelines"]),
    "core",
    *(f"gis/{name}" for name in GIS.split()),
    "gis",
    "algorithms",
    "plugin",
]
FILES = [path for top in ("core", "gis", "algorithms", "plugin") for path in (ROOT / top).rglob("*.py")]


def folder_of(path):
    return "/".join(path.parent.relative_to(ROOT).parts[: 1 if path.is_relative_to(ROOT / "plugin") else 2])


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def imported_by(path):
    for node in nodes_of(path):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for name in node.names:
                stems = [base / name.name, base / name.name / "__init__", base, base / "__init__"]
                yield next(file for file in (Path(f"{stem}.py") for stem in stems) if file.exists())


def test_each_folder_imports_only_from_those_before_it():
    pairs = {(folder_of(path), folder_of(target)) for path in FILES for target in imported_by(path)}
    assert [(own, other) for own, other in pairs if ORDER.index(other) > ORDER.index(own)] == []


def test_no_files_of_the_qgis_layer_form_a_circle():
    outer = [path for path in FILES if not path.is_relative_to(ROOT / "core")]
    order = graphlib.TopologicalSorter({path: set(imported_by(path)) - {path} for path in outer}).static_order()
    assert set(order) >= set(outer)


def test_the_core_needs_no_qgis():
    nodes = [node for path in (ROOT / "core").rglob("*.py") for node in nodes_of(path)]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert not {name.partition(".")[0] for name in names} & {"qgis", "osgeo", "processing", "PyQt5", "PyQt6"}

"""Runs Points to lines on two example tracks, through qgis_process: python tools/demo.py FOLDER."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from installation import Installation, RunError
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from osgeo import ogr

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MOST_MARKED = 20  # vertices; more belong to a curve
GREY, BLUE, RED = "#7f8b94", "#0b4fa8", "#d7191c"


def read(path: Path, layer: str, where: str | None = None) -> list[np.ndarray]:
    """Each feature's vertices."""
    package = ogr.Open(str(path))
    features = package.GetLayerByName(layer)
    features.SetAttributeFilter(where)
    return [np.array(feature.geometry().GetPoints())[:, :2] for feature in features]


def draw(package: Path, before: Axes, after: Axes) -> None:
    lines = read(package, "lines")
    fixes, outliers = (np.concatenate(read(package, "points", where)) for where in (None, "status = 'outlier'"))
    vertices = sum(map(len, lines))
    is_curve = vertices > MOST_MARKED
    before.set_title(f"Before: {len(fixes)} fixes, joined in order")
    before.plot(*fixes.T, ".-", color=GREY, linewidth=0.9, markersize=3)
    found = "a smooth curve" if is_curve else f"{vertices} vertices"
    after.set_title(f"After, on default settings: {found}, {len(outliers)} outliers")
    after.plot(*fixes.T, ".", color=GREY, markersize=3)
    after.plot(*outliers.T, "x", color=RED, markersize=5)
    for line in lines:
        after.plot(*line.T, "-" if is_curve else "o-", color=BLUE, linewidth=1.8, markersize=5, markerfacecolor="white")
    for axes in (before, after):
        axes.set_aspect(1 / np.cos(np.radians(fixes[0, 1])) if package.stem == "road" else 1)  # a GPX file has degrees
        axes.set_axis_off()


def fit(installation: Installation, track: Path, folder: Path, **parameters: object) -> Path:
    package = folder / f"{track.stem}.gpkg"
    package.unlink(missing_ok=True)
    layers = {"OUTPUT": "lines", "SEGMENTS": "segments", "POINTS": "points"}
    outputs = {output: f"ogr:dbname='{package}' table=\"{name}\" (geom)" for output, name in layers.items()}
    results = installation.run("pointstolines", INPUT=track, **outputs, **parameters)
    print(package, "lines: {LINE_COUNT}, outliers: {OUTLIER_COUNT}, noise: {ESTIMATED_NOISE:.1f} m".format(**results))
    return package


def main(folder: Path) -> None:
    report, picture = folder / "report.html", folder / "before-after.png"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as profile:
        installation = Installation(Path(profile))
        road = fit(installation, EXAMPLES / "road.gpx", folder, REPORT=report)
        path = fit(installation, EXAMPLES / "path.csv", folder, CRS="EPSG:32633")
    figure = Figure(figsize=(12, 5.4), dpi=110, layout="constrained")
    for package, row in zip((path, road), figure.subplots(2, 2, sharex="row", sharey="row")):
        draw(package, *row)
    figure.savefig(picture)
    print(report, picture, sep="\n")


if __name__ == "__main__":
    ogr.UseExceptions()
    try:
        main(Path(sys.argv[1]))
    except RunError as error:
        sys.exit(str(error))

"""Runs Points to lines on the example track, through qgis_process: python tools/demo.py FOLDER."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from installation import Installation, RunError
from matplotlib.figure import Figure
from osgeo import ogr

TRACK = Path(__file__).resolve().parents[1] / "examples" / "road.gpx"
GREY, BLUE, RED = "#7f8b94", "#0b4fa8", "#d7191c"


def read(path: Path, layer: str, where: str | None = None) -> list[np.ndarray]:
    """Each feature's vertices."""
    package = ogr.Open(str(path))
    features = package.GetLayerByName(layer)
    features.SetAttributeFilter(where)
    return [np.array(feature.geometry().GetPoints())[:, :2] for feature in features]


def draw(package: Path, picture: Path) -> None:
    lines = read(package, "lines")
    fixes, outliers = (np.concatenate(read(package, "points", where)) for where in (None, "status = 'outlier'"))
    figure = Figure(figsize=(12, 3), dpi=110, layout="constrained")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    before.set_title(f"Before: {len(fixes)} fixes, joined in order")
    before.plot(*fixes.T, ".-", color=GREY, linewidth=0.9, markersize=3)
    after.set_title(f"After, on default settings: {sum(map(len, lines))} vertices, {len(outliers)} outliers")
    after.plot(*fixes.T, ".", color=GREY, markersize=3)
    after.plot(*outliers.T, "x", color=RED, markersize=5)
    for line in lines:
        after.plot(*line.T, "o-", color=BLUE, linewidth=1.8, markersize=5, markerfacecolor="white")
    for axes in (before, after):
        axes.set_aspect(1 / np.cos(np.radians(fixes[0, 1])))
        axes.set_axis_off()
    figure.savefig(picture)


def main(folder: Path) -> None:
    package, report, picture = (folder / name for name in ("road.gpkg", "report.html", "before-after.png"))
    folder.mkdir(parents=True, exist_ok=True)
    package.unlink(missing_ok=True)
    layers = {"OUTPUT": "lines", "SEGMENTS": "segments", "POINTS": "points"}
    outputs = {output: f"ogr:dbname='{package}' table=\"{name}\" (geom)" for output, name in layers.items()}
    with tempfile.TemporaryDirectory() as profile:
        results = Installation(Path(profile)).run("pointstolines", INPUT=TRACK, REPORT=report, **outputs)
    draw(package, picture)
    print("Lines: {LINE_COUNT}, outliers: {OUTLIER_COUNT}, noise: {ESTIMATED_NOISE:.1f} m".format(**results))
    print(package, report, picture, sep="\n")


if __name__ == "__main__":
    ogr.UseExceptions()
    try:
        main(Path(sys.argv[1]))
    except RunError as error:
        sys.exit(str(error))

"""What the costlier options and the largest inputs need, and what the plugin adds to QGIS's start."""

import subprocess
import sys

import numpy as np
import scenes
from headless import running_qgis
from osgeo import gdal
from qgis_helpers import point_layer, run
from timing import inputs
from timing.contests import CONTESTS, KEYS, fit_roads, path_and_simplify
from timing.meter import cost_of_call, least_costs
from timing.routes import Routes

from linewright import core

LOADING = """
import time, qgis.utils
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
from qgis.analysis import QgsNativeAlgorithms
application.processingRegistry().addProvider(QgsNativeAlgorithms())
start = time.perf_counter()
import linewright
plugin = linewright.classFactory(None)
plugin.initProcessing()
print(time.perf_counter() - start)
plugin.unload()
"""


def compare(job, ours, name, other):
    own, theirs = least_costs([ours, other], rounds=9, patience=5)
    print(f"| {job} | {own.seconds:.3g} | {own.megabytes:.0f} | {name} | {own.seconds / theirs.seconds:.2f} |")


def alone(job, trial):
    cost = trial()
    print(f"| {job} | {cost.seconds:.3g} | {cost.megabytes:.0f} | | |", flush=True)


def timed(function, *arguments, **more):
    return lambda: cost_of_call(lambda: function(*arguments, **more))


def cross_sections(rng):
    along = np.linspace(-8, 8, 9)[:, None] * scenes.unit(rng.uniform(0, 7, (5000, 1)))
    xy = (scenes.ORIGIN + rng.uniform(0, 5000, (5000, 1, 2)) + along + rng.normal(0, 0.02, along.shape)).reshape(-1, 2)
    order = rng.permutation(len(xy))
    xyz = np.column_stack([xy, rng.normal(100, 0.02, len(xy))])
    return point_layer(xyz[order], road=(order // 9).tolist(), shot=order.tolist())


def curved_roads(rng, count):
    paths = [scenes.survey(rng, scenes.curved_road(rng)[0]).points for _ in range(count)]
    return inputs.Points(np.concatenate(paths), np.repeat(np.arange(count), list(map(len, paths))))


def huge_raster(rng, path, side=20_000, rows=1000):
    raster = gdal.GetDriverByName("GTiff").Create(str(path), side, side, options=["TILED=YES"])
    raster.SetGeoTransform([0, 1, 0, side, 0, -1])
    for top in range(0, side, rows):
        pixels, row = rng.integers(80, 120, (rows, side), np.uint8), np.arange(rows)
        pixels[row, 1000 + (top + row) // 3] = 200
        raster.GetRasterBand(1).WriteArray(pixels, 0, top)
    raster.FlushCache()
    return str(path)


def main(folder, rng):
    print("| Job | Seconds | MB | Beside | Time / its time |\n|---|--:|--:|---|--:|")
    loads = [float(subprocess.check_output([sys.executable, "-c", LOADING])) for _ in range(3)]
    print(f"| Loading the plugin | {min(loads):.3f} | | | |")
    routes, sections = Routes(folder), cross_sections(rng)
    ours, peer = timed(run, "fitline", sections, GROUP_EXPRESSION="road"), path_and_simplify(1)
    compare("`fitline`, 5,000 cross-sections", ours, "Points to path + Simplify", routes.processing_run(peer, sections))
    for roads in (curved_roads(rng, 1), curved_roads(rng, 200)):
        job = f"Core, `ARCS`, {len(roads.xy):,} points of curved roads"
        compare(job, timed(fit_roads, roads, arcs=True), "without arcs", timed(fit_roads, roads))
    xy = inputs.one_long_road(rng, 1_000_000).xy
    shuffled, ordered = (timed(core.points_to_lines, own) for own in (rng.permutation(xy), xy))
    compare("Core, a million shuffled points", shuffled, "in order", ordered)
    for side in (512, 2048, 4096):
        image = inputs.strokes(rng, side**2)
        peers = {name: timed(prepare(image)) for name, prepare in CONTESTS["houghtransform"].library_peers.items()}
        name = min(peers, key=lambda name: min(peers[name]() for _ in range(2)))
        compare(f"`fast_hough`, {side} pixels square", timed(core.fast_hough, image.pixels), name, peers[name])
    many = inputs.layer(folder, inputs.roads, 10_000_000)
    alone("`qgis_process`, ten million points", routes.qgis_process([("linewright:pointstolines", KEYS)], many))
    raster = huge_raster(rng, folder / "huge.tif")
    alone("`qgis_process`, 20,000 pixels square", routes.qgis_process([("linewright:detectrasterlines", {})], raster))


if __name__ == "__main__":
    gdal.UseExceptions()
    with running_qgis() as scratch:
        main(scratch, np.random.default_rng(0))

"""Regularize buildings on its defaults, beside peers that get the settings which overlap the truth best."""

import argparse
import itertools
import time

import footprints
import headless
import numpy as np
from qgis.core import QgsGeometry
from qgis_helpers import features, run, wkt_layer

KINDS = {
    "0.3 m masks": footprints.masked,
    "1 m masks": lambda rng, shape: footprints.masked(rng, shape, 1.0, 1.0),
    "drawn by hand": footprints.drawn,
}
MOST_VERTICES = 1.5  # times the true ones; without a bound, a peer does best by leaving the staircase as it is
TOLERANCES = (0.1, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0)


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def shapes(layer):
    return [feature.geometry() for feature in features(layer)]


def ours(layer):
    result, seconds = timed(lambda: run("regularizebuildings", layer)["OUTPUT"])
    yield shapes(result), seconds


def orthogonalize(layer):
    for tolerance, angle in itertools.product(TOLERANCES, (15, 30)):
        simple, first = timed(lambda: run("native:simplifygeometries", layer, TOLERANCE=tolerance))  # noqa: B023
        square, second = timed(lambda: run("native:orthogonalize", simple["OUTPUT"], ANGLE_TOLERANCE=angle))  # noqa: B023
        yield shapes(square["OUTPUT"]), first + second


def regulariser(layer):
    """Timed on a table in memory, without reading or writing a layer."""
    import geopandas
    from buildingregulariser import regularize_geodataframe

    outlines = geopandas.GeoSeries.from_wkt([shape.asWkt() for shape in shapes(layer)], crs=layer.crs().authid())
    table = geopandas.GeoDataFrame({"key": range(len(outlines))}, geometry=outlines)
    for tolerance, parallel, diagonals in itertools.product(TOLERANCES[:-1], (0.3, 1.0), (True, False)):
        settings = {"simplify_tolerance": tolerance, "parallel_threshold": parallel, "allow_45_degree": diagonals}
        result, seconds = timed(lambda: regularize_geodataframe(table, num_cores=1, **settings))  # noqa: B023
        found = dict(zip(table.key, outlines)) | dict(zip(result.key, result.geometry))
        yield [QgsGeometry.fromWkt(shape.wkt) for shape in found.values()], seconds


def figures(found, truth):
    found = [shape if shape.isGeosValid() else shape.buffer(0, 1) for shape in found]
    overlap = np.mean([footprints.overlap(*pair) for pair in zip(found, truth)])
    turns, true_turns = (
        np.concatenate([footprints.turns(s) for s in own if not s.isEmpty()]) for own in (found, truth)
    )
    right, truly_right = (np.mean(np.abs(own - 90) < 2) for own in (turns, true_turns))
    return overlap, len(turns) / len(true_turns), right / truly_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truth", help="a layer of true footprints in metres; by default they are made up")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    made_up = footprints.polygons(footprints.village(rng, list(footprints.PLANS.values()), arguments.count))
    truth = shapes(arguments.truth)[: arguments.count] if arguments.truth else made_up
    tools = {
        "Regularize buildings": ours,
        "Simplify + Orthogonalize": orthogonalize,
        "buildingregulariser": regulariser,
    }
    print("| Outlines | Tool | Overlap over union | Vertices / true | Right angles / true share | ms a building |")
    print("|---|---|--:|--:|--:|--:|")
    for kind, make in KINDS.items():
        layer = wkt_layer([make(rng, shape).asWkt() for shape in truth])
        run("regularizebuildings", layer)  # the first run imports
        for name, tool in tools.items():
            rows = [(*figures(found, truth), seconds) for found, seconds in tool(layer)]
            overlap, vertices, right, seconds = max(rows, key=lambda row: (-max(row[1], MOST_VERTICES), row[0]))
            cells = f"{overlap:.3f} | {vertices:.2f} | {right:.2f} | {1e3 * seconds / len(truth):.2f}"
            print(f"| {kind} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    with headless.running_qgis():
        main()

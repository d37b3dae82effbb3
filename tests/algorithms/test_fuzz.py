"""Every tool under random settings, with all its outputs: valid geometry or a clear error, and no warning.

For a longer search, set LINEWRIGHT_FUZZ_SEEDS to the number of runs of each tool.
"""

import os

import mosaics
import numpy as np
import pytest
import scenes
import sketches
from qgis.core import QgsApplication, QgsProcessingException
from qgis_helpers import (
    NORTH_UP,
    TEMPORARY,
    features,
    line_geometry,
    line_layer,
    paths,
    point_layer,
    raster_file,
    run,
    wkt_layer,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SEEDS = int(os.environ.get("LINEWRIGHT_FUZZ_SEEDS", 8))
NUMBERS = (0, 0.05, 1, 3, 20, 200)
EXPRESSIONS = {
    "GROUP_EXPRESSION": ["part", "rank % 2"],
    "TRACK_EXPRESSION": ["part"],
    "ORDER_EXPRESSION": ["rank", "-rank", "part"],
    "ACCURACY_EXPRESSION": ["1 + part", "nullif(part, 0)"],
    "HOLD_EXPRESSION": ["rank % 17 = 3"],
    "ROLE_EXPRESSION": ["array('keep', 'drop', 'corner', 'hold', 'break', 'join')[if(rank % 7, 9, rank / 7 % 6)]"],
}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def points(rng, _):
    path, count = pick(rng, scenes.angular_road(rng, 3), scenes.curved_road(rng, 1)[0]), pick(rng, 3, 12, 60, 150)
    xy = scenes.points_at(path, np.linspace(0, scenes.length([path]), count))
    xy += rng.normal(0, pick(rng, 0, 0.02, 2), xy.shape)
    rank = np.arange(count)
    ordinates = np.column_stack([xy, rng.normal(size=count).cumsum(), rank])[:, : pick(rng, 2, 3, 4)]
    codes = rng.choice(["EP"] * 9 + ["EP B", "EP E", "EP PC", "EP PT", "EP CLS", "TREE"], count)
    return point_layer(ordinates, rank=rank, part=rank * 3 // count, code=codes), xy


def shapes(rng, _):
    rings = mosaics.digitized(rng, mosaics.fields(rng, pick(rng, 1, 2), 40, 8), 4, pick(rng, 0, 0.1, 0.4))
    polygons = wkt_layer([mosaics.polygon_wkt(ring) for ring in rings])
    return pick(rng, polygons, polygons, line_layer(rings)), np.concatenate(rings)


def road(rng, _):
    axis = scenes.angular_road(rng, 3)
    return wkt_layer([line_geometry(axis).buffer(pick(rng, 2.0, 20.0), pick(rng, 1, 8)).asWkt()]), axis


def raster(rng, path):
    ink = sketches.ink(rng.uniform(0, 60, (3, 2, 2)), (60, 60), pick(rng, 1, 5))
    corners = np.array([[0, 0], [60, 60]]) * NORTH_UP[1::4] + NORTH_UP[::3]
    return raster_file(path, ink + rng.normal(0, pick(rng, 0, 0.1), ink.shape)), corners


def settings(rng, algorithm):
    for parameter in algorithm.parameterDefinitions():
        name, kind = parameter.name(), parameter.type()
        if parameter.isDestination():
            yield name, TEMPORARY if name == "OUTPUT" or rng.random() < 0.7 else None
        elif rng.random() < 0.2:
            if kind in ("number", "distance"):
                yield name, pick(rng, *filter(parameter.checkValueIsAcceptable, NUMBERS))
            elif kind == "enum":
                yield name, pick(rng, *range(len(parameter.options())))
            elif kind == "boolean":
                yield name, not parameter.defaultValue()
            elif name in EXPRESSIONS:
                yield name, pick(rng, *EXPRESSIONS[name])


TOOLS = {
    points: "pointstolines averagetracks codestolines fitline detectlines orderpoints removeoutliers segmentpoints",
    shapes: "refitlines regularizebuildings",
    road: "polygoncentrelines",
    raster: "detectrasterlines rastercentrelines houghtransform",
}


@pytest.mark.parametrize(("name", "make"), [(name, make) for make, names in TOOLS.items() for name in names.split()])
def test_random_settings_give_valid_geometry_or_a_clear_error(name, make, tmp_path):
    algorithm, results = QgsApplication.processingRegistry().algorithmById(f"linewright:{name}"), 0
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        source, xy = make(rng, tmp_path / f"{seed}.tif")
        parameters = dict(settings(rng, algorithm))
        try:
            result = run(name, source, **parameters)
        except QgsProcessingException as error:
            assert "Traceback" not in str(error), (seed, parameters)
            continue
        results += 1
        middle, reach = xy.mean(axis=0), 4 * np.hypot(*np.ptp(xy, axis=0))
        for key in (own.name() for own in algorithm.destinationParameterDefinitions() if own.type() == "sink"):
            if parameters[key]:
                drawn = [feature.geometry() for feature in features(result[key]) if feature.hasGeometry()]
                assert all(geometry.isGeosValid() for geometry in drawn), (seed, key, parameters)
                assert all(np.abs(path[:, :2] - middle).max() < reach for path in paths(result[key])), (seed, key)
    assert results >= SEEDS / 4

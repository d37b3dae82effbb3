"""Layers of polygons for Refit lines and borders, and what GEOS says of its results."""

import numpy as np
import scenes
from mosaics import polygon_wkt
from qgis.core import (
    QgsGeometry,
)
from qgis_helpers import (
    features,
    run,
    wkt_layer,
)


def shapes(layer):
    return [feature.geometry() for feature in features(layer)]


def overlap_and_holes(layer):
    union = QgsGeometry.unaryUnion(shapes(layer))
    overlap = sum(shape.area() for shape in shapes(layer)) / union.area() - 1
    return round(overlap, 9), sum(part.numInteriorRings() for part in union.constParts())


def refitted(layer, **parameters):
    """The result, checked to be the same valid coverage."""
    result = run("refitlines", layer, **parameters)["OUTPUT"]
    assert [feature.attributes() for feature in features(result)] == [f.attributes() for f in features(layer)]
    assert all(shape.isGeosValid() and not shape.isEmpty() for shape in shapes(result))
    (overlap, holes), (old_overlap, old_holes) = map(overlap_and_holes, (result, layer))
    assert overlap == old_overlap
    assert holes <= old_holes
    return result


def coverage(rings, crs="EPSG:32633"):
    return wkt_layer([polygon_wkt(ring) for ring in rings], crs, name=[f"lot {k}" for k in range(len(rings))])


def moves(before, after):
    return np.array([old.hausdorffDistanceDensify(new, 0.1) for old, new in zip(shapes(before), shapes(after))])


def box(west, south, side):
    return scenes.ORIGIN + [west, south] + side * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])

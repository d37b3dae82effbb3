"""Each algorithm with its scene, its core function and its peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

import adrt
import cv2
import numpy as np
from centrelines import skeleton
from osgeo import gdal, ogr
from qgis.core import QgsGeometry, QgsLineString, QgsPolygon
from skimage.transform import probabilistic_hough_line

from linewright import core

from . import inputs

KEYS = {"GROUP_EXPRESSION": "road", "ORDER_EXPRESSION": "shot"}
TOLERANCE = 4  # metres, four times the noise: what a user of Simplify would choose
METRES_PER_DEGREE = 111_000
GRID = 1024  # pixels across, when a peer needs points as an image


@dataclass(frozen=True)
class Contest:
    scene: Callable
    core: Callable  # takes the scene
    library_peers: dict[str, Callable]  # each takes the scene, prepares it untimed, and returns the call to time
    parameters: dict = field(default_factory=dict)
    # Each takes the length of a metre in the layer's unit and returns steps. Without any, the library peers read files.
    toolbox_peers: dict[str, Callable] = field(default_factory=dict)


def path_and_simplify(metre):
    return [("native:pointstopath", KEYS), ("native:simplifygeometries", {"TOLERANCE": TOLERANCE * metre})]


def _line_string(path):
    return QgsLineString(*path.T.tolist())


def geos_simplify(points):
    lines = [QgsGeometry(_line_string(path)) for path in points.paths]
    return lambda: [line.simplify(TOLERANCE) for line in lines]


def geos_simplify_coverage(polygons):
    coverage = QgsGeometry.collectGeometry([QgsGeometry(QgsPolygon(_line_string(ring))) for ring in polygons.paths])
    return lambda: coverage.simplifyCoverageVW(TOLERANCE, False)


def geos_voronoi(polygons):
    """The first step of the usual recipe for a centreline."""
    rings = [QgsGeometry(_line_string(ring)) for ring in polygons.paths]
    return lambda: [ring.voronoiDiagram(edgesOnly=True) for ring in rings]


def qgis_lines(points):
    order = np.argsort(points.road, kind="stable")
    paths = inputs.Points(points.xy[order], points.road[order]).paths
    return lambda: [_line_string(path) for path in paths]


def opencv_fit_line(points):
    paths = [(path - path[0]).astype(np.float32) for path in points.paths]
    return lambda: [cv2.fitLine(path, cv2.DIST_HUBER, 0, 0.01, 0.01) for path in paths]


def _binary(scene):
    if isinstance(scene, inputs.Image):
        return (scene.pixels > 0.5).astype(np.uint8)
    cells = ((scene.xy - scene.xy.min(0)) * (GRID - 1) / np.ptp(scene.xy, axis=0).max()).astype(int)
    counts = np.bincount(cells @ [1, GRID], minlength=GRID**2).reshape(GRID, GRID)
    return (counts > 4 * counts.mean()).astype(np.uint8)


def opencv_hough(scene):
    return lambda: cv2.HoughLinesP(_binary(scene), 1, np.pi / 360, 30, minLineLength=30, maxLineGap=20)


def skimage_hough(scene):
    return lambda: probabilistic_hough_line(_binary(scene), 30, 30, 20, rng=0)


def opencv_lsd(image):
    return lambda: cv2.createLineSegmentDetector().detect((128 + 100 * image.pixels).clip(0, 255).astype(np.uint8))


def adrt_transform(image):
    return lambda: adrt.adrt(image.pixels)


def opencv_transform(image):
    every_angle = {"angleRange": cv2.ximgproc.ARO_315_135, "makeSkew": cv2.ximgproc.HDO_RAW}
    return lambda: cv2.ximgproc.FastHoughTransform(image.pixels, cv2.CV_32F, **every_angle)


def read_scene(path):
    """What a script around a library has to do first, in the fastest way that GDAL offers."""
    if path.endswith(".tif"):
        return inputs.Image(gdal.Open(path).ReadAsArray())
    package = ogr.Open(path)
    layer = package.GetLayer()
    blobs = list(chain.from_iterable(batch["geom"].tolist() for batch in layer.GetArrowStreamAsNumPy()))
    if layer.GetGeomType() == ogr.wkbPolygon:
        return inputs.Polygons([np.frombuffer(blob, offset=13).reshape(-1, 2) for blob in blobs])
    xy = np.frombuffer(b"".join(blobs), [("header", "V5"), ("xy", "f8", 2)])["xy"]
    return inputs.Points(xy, np.zeros(len(xy), int))


def fit_roads(points, **options):
    return core.points_to_lines(points.xy, group=points.road, options=core.FitOptions(**options))


def fit_in_order(points):
    return fit_roads(points, ordering=core.Ordering.AS_STORED)


SIMPLIFY = {"GEOS simplify": geos_simplify}
HOUGH = {"OpenCV HoughLinesP": opencv_hough, "scikit-image Hough": skimage_hough}
PATH_AND_SIMPLIFY = {"Points to path + Simplify": path_and_simplify}

# QGIS has no stages like ours. Their peers are its nearest tools that also write every point.
CONTESTS = {
    "pointstolines": Contest(inputs.roads, fit_in_order, SIMPLIFY, KEYS, PATH_AND_SIMPLIFY),
    "fitline": Contest(
        inputs.tiny_groups,
        lambda points: core.fit_straight_lines(points.xy, group=points.road),
        {"OpenCV fitLine": opencv_fit_line},
        {"GROUP_EXPRESSION": "road"},
        PATH_AND_SIMPLIFY,
    ),
    "refitlines": Contest(
        inputs.parcels,
        lambda polygons: core.refit_borders(*polygons.flat).paths(),
        {"GEOS coverage simplify": geos_simplify_coverage},
        toolbox_peers={
            "Simplify coverage": lambda metre: [("native:coveragesimplify", {"TOLERANCE": TOLERANCE * metre})]
        },
    ),
    "averagetracks": Contest(
        inputs.passes,
        lambda points: core.average_tracks(points.xy, track=points.columns["walk"], group=points.road),
        SIMPLIFY,
        {"GROUP_EXPRESSION": "road", "TRACK_EXPRESSION": "walk"},
        PATH_AND_SIMPLIFY,
    ),
    "codestolines": Contest(
        inputs.coded_shots,
        lambda points: core.codes_to_lines(points.xy, points.columns["code"].tolist()),
        {"QGIS line strings": qgis_lines},
        toolbox_peers={"Points to path": lambda metre: [("native:pointstopath", KEYS)]},
    ),
    "regularizebuildings": Contest(
        inputs.buildings,
        lambda polygons: core.refit_borders(*polygons.flat, buildings=core.Regularity()).paths(),
        SIMPLIFY,
        toolbox_peers={
            "Simplify + Orthogonalize": lambda metre: [
                ("native:simplifygeometries", {"TOLERANCE": 0.75 * metre}),
                ("native:orthogonalize", {"ANGLE_TOLERANCE": 30}),
            ]
        },
    ),
    "polygoncentrelines": Contest(
        inputs.road_surfaces,
        lambda polygons: core.polygon_centrelines(*polygons.flat, np.zeros(len(polygons.paths), bool)),
        {"GEOS Voronoi": geos_voronoi},
    ),
    "rastercentrelines": Contest(
        inputs.road_mask,
        lambda image: core.mask_centrelines(image.pixels),
        {"skeleton + Simplify": lambda image: lambda: skeleton(image.pixels > 0.5, 0, 10, 0.7)},
    ),
    "detectlines": Contest(inputs.lines_in_clutter, lambda points: core.detect_lines(points.xy), HOUGH),
    "detectrasterlines": Contest(
        inputs.strokes, lambda image: core.detect_raster_lines(image.pixels), {**HOUGH, "OpenCV LSD": opencv_lsd}
    ),
    "houghtransform": Contest(
        inputs.strokes,
        lambda image: core.fast_hough(image.pixels),
        {"adrt": adrt_transform, "OpenCV FastHoughTransform": opencv_transform},
    ),
    "orderpoints": Contest(
        inputs.roads,
        lambda points: core.order_points(points.xy, group=points.road),
        SIMPLIFY,
        {"GROUP_EXPRESSION": "road"},
        {
            "Add autoincremental field": lambda metre: [
                ("native:addautoincrementalfield", {"GROUP_FIELDS": "road", "SORT_EXPRESSION": "shot"})
            ]
        },
    ),
    "removeoutliers": Contest(
        inputs.roads,
        fit_in_order,
        SIMPLIFY,
        KEYS,
        {"DBSCAN clustering": lambda metre: [("native:dbscanclustering", {"EPS": 7 * metre, "MIN_SIZE": 2})]},
    ),
    "segmentpoints": Contest(
        inputs.roads,
        fit_in_order,
        SIMPLIFY,
        KEYS,
        {
            "Points to path + Extract vertices": lambda metre: [
                ("native:pointstopath", KEYS),
                ("native:extractvertices", {}),
            ]
        },
    ),
}

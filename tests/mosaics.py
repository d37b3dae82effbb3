"""Coverages with a known true shape, as closed rings: clean, digitized with noise, and traced from a raster."""

import numpy as np
import scenes
from osgeo import gdal
from scipy.ndimage import gaussian_filter


def fields(rng, size=3, side=150, warp=30):
    """The quadrilaterals of a warped, turned grid."""
    turn = scenes.unit(rng.uniform(0, 7) + np.array([0, np.pi / 2]))
    nodes = np.dstack(np.mgrid[: size + 1, : size + 1]) * side + rng.uniform(-warp, warp, (size + 1, size + 1, 2))
    nodes = scenes.ORIGIN + nodes @ turn
    return [nodes[[i, i + 1, i + 1, i, i], [j, j, j + 1, j + 1, j]] for i in range(size) for j in range(size)]


def digitized(rng, paths, spacing=4, noise=0.5):
    """With noisy vertices along each side. A side or corner that several paths share is digitized once."""
    corners, sides = {}, {}

    def corner(place):
        return corners.setdefault(place, place + noise * rng.normal(size=2))

    def side(start, end):
        if start > end:
            return side(end, start)[::-1]
        if (start, end) not in sides:
            line = np.linspace(start, end, max(round(np.hypot(*np.subtract(end, start)) / spacing), 1) + 1)
            sides[start, end] = line + noise * rng.normal(size=line.shape)
            sides[start, end][[0, -1]] = corner(start), corner(end)
        return sides[start, end]

    places = [list(map(tuple, path.tolist())) for path in paths]
    return [np.vstack([corner(p[0]), *(side(a, b)[1:] for a, b in zip(p, p[1:]))]) for p in places]


def polygon_wkt(*rings):
    texts = (",".join(" ".join(map(repr, row)) for row in np.asarray(ring, float).tolist()) for ring in rings)
    return f"Polygon{' ' + 'ZM'[: len(rings[0][0]) - 2]} ({','.join(f'({text})' for text in texts)})"


def polygonized(labels, transform):
    """The WKT of each patch of equal, non-zero labels, as GDAL traces it."""
    raster = gdal.GetDriverByName("MEM").Create("", *labels.shape[::-1], 1, gdal.GDT_Int32)
    raster.SetGeoTransform(list(transform))
    band = raster.GetRasterBand(1)
    band.WriteArray(labels)
    store = gdal.GetDriverByName("MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory").Create("", 0, 0, 0, 0)
    layer = store.CreateLayer("traced")
    gdal.Polygonize(band, band, layer, -1)
    return [feature.GetGeometryRef().ExportToWkt() for feature in layer]


def traced(rings, cell, height=None, angle=0.0):
    """Convex rings as the staircases of a raster, whose cells may be oblong and turned."""
    across, down = cell * np.exp(1j * angle), -1j * (height or cell) * np.exp(1j * angle)
    points = np.concatenate(rings) @ [1, 1j]
    reach = np.abs(points - points.mean()).max()
    columns, rows = (int(2 * reach / abs(step)) + 3 for step in (across, down))
    corner = points.mean() - across * columns / 2 - down * rows / 2
    centres = corner + across * (np.arange(columns) + 0.5) + down * (np.arange(rows)[:, None] + 0.5)
    labels = np.zeros(centres.shape, np.int32)
    for label, ring in enumerate(rings, 1):
        corners = ring @ [1, 1j]
        labels[np.all([((centres - a) / (b - a)).imag >= 0 for a, b in zip(corners, corners[1:])], axis=0)] = label
    return polygonized(labels, (corner.real, across.real, down.real, corner.imag, across.imag, down.imag))


def land_cover(rng, size=80, grain=3.0, cell=10):
    """A classified raster's patches: winding, nested, pinched and as small as one cell."""
    scores = gaussian_filter(rng.normal(size=(4, size, size)), (0, grain, grain))
    labels = (scores + 0.1 * scores.std() * rng.normal(size=scores.shape)).argmax(axis=0)
    return polygonized(labels, (scenes.ORIGIN[0], cell, 0, scenes.ORIGIN[1], 0, -cell))

"""Makes the files in examples/. They are synthetic, so their true shapes are known."""

from __future__ import annotations

import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr
from scipy.ndimage import gaussian_filter

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
EPSG = 32633
ORIGIN = np.array([400_000.0, 5_600_000.0])

ROAD = np.array([(0, 30), (95, 150), (190, 135), (215, 25), (330, 10), (350, 75), (305, 120), (420, 165), (520, 150)])
PARCEL = np.array([(0, 0), (62, -4), (66, 21), (49, 23), (51, 44), (3, 38), (0, 0)])
BORDER = np.array([(0, 130), (140, 95), (230, 160), (400, 120)])
SPUR = np.array([(230, 160), (190, 300)])
PLAN = [((20, 25), (300, 45)), ((12, 205), (305, 218)), ((60, 12), (42, 228)), ((168, 35), (160, 212))]
PLAN += [((262, 15), (281, 230)), ((164, 122), (272, 135))]
ALIGNMENT = [(120, 0), (110, 1 / 90), (80, 0), (150, -1 / 140), (100, 0)]  # length and curvature


def walk(path: np.ndarray, spacing: float) -> np.ndarray:
    chainage = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    stations = np.linspace(0, chainage[-1], round(chainage[-1] / spacing) + 1)
    return np.column_stack([np.interp(stations, chainage, axis) for axis in path.T])


def reference(epsg: int) -> osr.SpatialReference:
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(epsg)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def write_lines(name: str, lines: list[str]) -> None:
    (EXAMPLES / name).write_text("\n".join(lines) + "\n", "utf-8")


def gps_road(rng: np.random.Generator) -> None:
    """2.5 m of noise, ten single blunders, a burst of four and a bad first fix."""
    xy = walk(ROAD, 2.5)
    ahead = np.gradient(xy, axis=0)
    sideways = ahead[:, ::-1] * [1, -1] / np.linalg.norm(ahead, axis=1)[:, None]
    xy += rng.normal(0, 2.5, xy.shape)
    blunders = rng.choice(np.arange(10, len(xy) - 10, 8), 10, replace=False)
    xy[blunders] += sideways[blunders] * (rng.uniform(18, 40, 10) * rng.choice([-1, 1], 10))[:, None]
    xy[165:169] += (0, -26)
    xy[0] += (45, -22)
    degrees = osr.CoordinateTransformation(reference(EPSG), reference(4326)).TransformPoints((xy + ORIGIN).tolist())
    times = (datetime(2025, 5, 4, 9) + timedelta(seconds=2 * fix) for fix in range(len(xy)))
    fixes = [
        f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{time.isoformat()}Z</time></trkpt>'
        for (lon, lat, _), time in zip(degrees, times)
    ]
    header = '<gpx version="1.1" creator="Linewright" xmlns="http://www.topografix.com/GPX/1/1">'
    write_lines("road.gpx", [header, "<trk><name>Road</name><trkseg>", *fixes, "</trkseg></trk>", "</gpx>"])


def winding_path(rng: np.random.Generator) -> None:
    """A path whose bends all differ, with no straight and no arc: a fix every 3 m, 2.5 m of noise, eight blunders."""
    along = np.arange(900)
    heading = 1.25 * np.sin(along / 36) * np.cos(along / 390 - 1) + 0.6 * np.sin(along / 83 + 2)
    xy = walk(np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0), 3)
    blunders = rng.choice(np.arange(10, len(xy) - 10, 8), 8, replace=False)
    sideways = np.gradient(xy, axis=0)[blunders, ::-1] * [1, -1] / 3
    xy[blunders] += sideways * (rng.uniform(18, 35, 8) * rng.choice([-1, 1], 8))[:, None]
    xy += ORIGIN + rng.normal(0, 2.5, xy.shape)
    write_lines("path.csv", ["easting,northing", *(f"{x:.1f},{y:.1f}" for x, y in xy)])


def parcel_survey(rng: np.random.Generator) -> None:
    """Shots along a fence with 3 cm of noise, a monument at the first corner, and one mistyped easting."""
    xy = walk(PARCEL, 2.5)[:-1]
    xy[1:] += rng.normal(0, 0.03, xy[1:].shape)
    xy[30, 0] += 1
    rows = [f"P{k + 1},{x:.3f},{y:.3f},{'FENCE' if k else 'MON'}" for k, (x, y) in enumerate(xy + ORIGIN)]
    write_lines("parcel.csv", ["name,easting,northing,code", *rows])


def curved_road(rng: np.random.Generator) -> None:
    """A centreline shot every 4 m with 5 cm of noise, through curves of 90 m and 140 m radius."""
    step = 0.01
    heading = np.cumsum(np.concatenate([np.full(round(length / step), turn * step) for length, turn in ALIGNMENT]))
    xy = walk(np.cumsum(step * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0), 4)
    xy += ORIGIN + rng.normal(0, 0.05, xy.shape)
    write_lines("centreline.csv", ["easting,northing", *(f"{x:.3f},{y:.3f}" for x, y in xy)])


def coded_street(rng: np.random.Generator) -> None:
    """A street shot in cross-sections, with a kerb return, a lot, two trees and a stray command: PNEZD, in feet."""
    shots = []
    for x, command in zip(range(0, 200, 50), (" B", "", "", "")):
        across = [(x, 12, f"EP1{command}"), (x, 0, f"CL{command}"), (x, -12, f"EP2{command}")]
        shots += across[:: -1 if x % 100 else 1]
    shots += [(200, -12, "EP2 E"), (200, 0, "CL E"), (170, 12, "EP1 PC"), (187.678, 19.322, "EP1")]
    shots += [(195, 37, "EP1 PT"), (195, 90, "EP1 E FENCE B"), (160, 90, "LOT B FENCE E/gate"), (160, 30, "LOT")]
    shots += [
        (120, 50, "TREE 12in oak"),
        (60, 30, "lot"),
        (80, 70, "TREE 8in"),
        (60, 90, "LOT CLS"),
        (20, 60, "WALL E"),
    ]
    rows = []
    for number, (x, y, code) in enumerate(shots, 101):
        east, north, z = np.add([5000 + x, 2000 + y, 310 + 0.02 * x - 0.02 * min(abs(y), 12)], rng.normal(0, 0.01, 3))
        rows.append(f"{number},{north:.2f},{east:.2f},{z:.2f},{code}")
    write_lines("street.txt", rows)


def traced_districts() -> None:
    """Three neighbours, traced from a raster of 5 m cells."""
    cell = 5
    x, y = np.meshgrid(np.arange(0, 400, cell) + cell / 2, np.arange(300, 0, -cell) - cell / 2)
    north, east = y > np.interp(x, *BORDER.T), x > np.interp(y, *SPUR.T[::-1])
    raster = gdal.GetDriverByName("MEM").Create("", *x.shape[::-1])
    raster.SetGeoTransform([ORIGIN[0], cell, 0, ORIGIN[1] + 300, 0, -cell])
    raster.GetRasterBand(1).WriteArray(north * (1 + east))
    store = gdal.GetDriverByName("MEM").Create("", 0, 0, 0, gdal.GDT_Unknown)
    layer = store.CreateLayer("districts")
    layer.CreateField(ogr.FieldDefn("district", ogr.OFTInteger))
    gdal.Polygonize(raster.GetRasterBand(1), None, layer, 0)
    districts = [
        {
            "type": "Feature",
            "properties": {"name": ("South", "Northwest", "Northeast")[feature["district"]]},
            "geometry": json.loads(feature.geometry().ExportToJson()),
        }
        for feature in layer
    ]
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}}
    write_lines("districts.geojson", [json.dumps({"type": "FeatureCollection", "crs": crs, "features": districts})])


def scanned_plan(rng: np.random.Generator) -> None:
    """Six dark strokes on stained, grainy paper, in pixels of half a metre."""
    ink = np.zeros((240, 320))
    for stroke in PLAN:
        columns, rows = np.floor(walk(np.array(stroke), 0.05)).astype(int).T
        np.add.at(ink, (rows, columns), 0.05)
    paper = 205 + 500 * gaussian_filter(rng.normal(size=ink.shape), 18) + rng.normal(0, 12, ink.shape)
    grey = (paper - 230 * gaussian_filter(ink, 0.9)).clip(0, 255).astype(np.uint8)
    raster = gdal.GetDriverByName("GTiff").Create(str(EXAMPLES / "plan.tif"), 320, 240, options=["COMPRESS=DEFLATE"])
    raster.SetGeoTransform([ORIGIN[0], 0.5, 0, ORIGIN[1] + 120, 0, -0.5])
    raster.SetSpatialRef(reference(EPSG))
    raster.GetRasterBand(1).WriteArray(grey)
    raster.FlushCache()


if __name__ == "__main__":
    gdal.UseExceptions()
    for make in (gps_road, winding_path, parcel_survey, curved_road, coded_street, scanned_plan):
        make(np.random.default_rng(1))
    traced_districts()

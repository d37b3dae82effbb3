"""Layers from arrays, runs of the algorithms, and arrays from layers."""

import numpy as np
from osgeo import gdal, osr
from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsLineString,
    QgsProcessingFeedback,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

UTM = "EPSG:32633"
TEMPORARY = "TEMPORARY_OUTPUT"
NORTH_UP = (500_000, 2, 0, 5_000_000, 0, -2)
FIELD_TYPES = {int: "long", float: "double", bool: "boolean", str: "string"}


class Log(QgsProcessingFeedback):
    """Feedback that keeps the messages of a run in `text`."""

    text = ""

    def pushInfo(self, message):
        self.text += message + "\n"

    pushWarning = pushInfo


def run(algorithm, source, feedback=None, **parameters):
    """Run one of the plugin's algorithms, or another provider's when given a full id."""
    import processing

    name = algorithm if ":" in algorithm else f"linewright:{algorithm}"
    return processing.run(name, {"INPUT": source, "OUTPUT": TEMPORARY, **parameters}, feedback=feedback)


def wkt_layer(wkts, crs=UTM, **fields):
    """A memory layer. None gives a row without geometry, or a NULL value."""
    geometries = [QgsGeometry.fromWkt(wkt or "") for wkt in wkts]
    kind = next((QgsWkbTypes.displayString(g.wkbType()) for g in geometries if not g.isNull()), "Point")
    columns = {name: v.tolist() if isinstance(v, np.ndarray) else list(v) for name, v in fields.items()}
    types = {name: FIELD_TYPES[type(next((v for v in c if v is not None), ""))] for name, c in columns.items()}
    layer = QgsVectorLayer(kind + "?" + "&".join(f"field={n}:{t}" for n, t in types.items()), "survey", "memory")
    layer.setCrs(QgsCoordinateReferenceSystem(crs or ""))
    rows = [QgsFeature(layer.fields()) for _ in geometries]
    for index, (row, geometry) in enumerate(zip(rows, geometries)):
        row.setGeometry(geometry)
        row.setAttributes([column[index] for column in columns.values()])
    assert layer.dataProvider().addFeatures(rows)[0]
    return layer


def point_layer(coordinates, crs=UTM, **fields):
    """Rows of x and y, and optionally Z and M."""
    rows = np.asarray(coordinates, float)
    kind = "Point" + "ZM"[: rows.shape[1] - 2]
    return wkt_layer([f"{kind} ({' '.join(map(repr, row))})" for row in rows.tolist()], crs, **fields)


def line_geometry(line):
    return QgsGeometry(QgsLineString(*np.asarray(line, float).T.tolist()))


def line_layer(lines, crs=UTM, **fields):
    texts = (",".join(" ".join(map(repr, row)) for row in np.asarray(line, float).tolist()) for line in lines)
    return wkt_layer([f"LineString ({text})" for text in texts], crs, **fields)


def raster_file(path, values, geotransform=NORTH_UP, crs=UTM, nodata=None):
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], 1, gdal.GDT_Float32)
    dataset.SetProjection(osr.GetUserInputAsWKT(crs))
    dataset.SetGeoTransform(geotransform)
    if nodata is not None:
        dataset.GetRasterBand(1).SetNoDataValue(nodata)
    dataset.GetRasterBand(1).WriteArray(values)
    return str(path)


def saved(layer, path):
    """Write a layer in the format of the path's suffix, and return the path as text."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.fileEncoding = "UTF-8"
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), layer.transformContext(), options)
    assert error == QgsVectorFileWriter.WriterError.NoError, message
    return str(path)


def as_layer(layer):
    return QgsVectorLayer(layer) if isinstance(layer, str) else layer


def features(layer):
    return list(as_layer(layer).getFeatures())


def column(layer, name):
    """A field's values, with None for NULL."""
    return [None if feature[name] == NULL else feature[name] for feature in features(layer)]


def paths(layer):
    """The vertices of each part or ring, as rows of x, y, and Z and M if present. Arcs are stroked to a millimetre."""
    found = []
    for feature in features(layer):
        geometry = feature.geometry()
        if not geometry.isNull():
            shape = geometry.constGet()
            stroked = shape.segmentize(0.001, shape.SegmentationToleranceType.MaximumDifference)
            present = [True, True, shape.is3D(), shape.isMeasure()]
            for ring in (ring for part in stroked.coordinateSequence() for ring in part):
                found.append(np.array([(p.x(), p.y(), p.z(), p.m()) for p in ring])[:, present])
    return found


def transformed(xy, source, target):
    references = [osr.SpatialReference(), osr.SpatialReference()]
    for reference, crs in zip(references, (source, target)):
        reference.SetFromUserInput(crs)
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return np.array(osr.CoordinateTransformation(*references).TransformPoints(np.asarray(xy, float).tolist()))[:, :2]

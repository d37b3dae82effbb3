"""The example data, as layers of the project."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..gis.framework import tr

EXAMPLES = Path(__file__).parents[1] / "examples"
GREY = "#cfd5da"
GRID = "EPSG:32633"
COORDINATES = f"?xField=easting&yField=northing&crs={GRID}"


def load_examples() -> list[QgsMapLayer]:
    """In a group of their own. They lie in one place, so only the first is shown."""
    layers = [
        QgsVectorLayer(f"{EXAMPLES / 'road.gpx'}|layername=track_points", "road", "ogr"),
        QgsVectorLayer((EXAMPLES / "parcel.csv").as_uri() + COORDINATES, "parcel", "delimitedtext"),
        QgsVectorLayer((EXAMPLES / "centreline.csv").as_uri() + COORDINATES, "centreline", "delimitedtext"),
        QgsVectorLayer(str(EXAMPLES / "districts.geojson"), "districts", "ogr"),
        QgsRasterLayer(str(EXAMPLES / "plan.tif"), "plan"),
    ]
    project = QgsProject.instance()
    is_new = not project.count()
    group = project.layerTreeRoot().insertGroup(0, tr("Linewright examples"))
    for layer in layers:
        if isinstance(layer, QgsVectorLayer):
            layer.setReadOnly()  # the files belong to the plugin
            layer.renderer().symbol().setColor(QColor(GREY))  # a random colour might hide the outliers' marks
        node = group.addLayer(project.addMapLayer(layer, False))
        node.setItemVisibilityChecked(layer is layers[0])
        node.setExpanded(False)
    if is_new:
        QgsApplication.processEvents()  # QGIS takes the first layer's CRS, whose degrees would stretch the map
        project.setCrs(QgsCoordinateReferenceSystem(GRID))
    return layers

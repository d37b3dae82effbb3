"""Outputs are loaded into a project as the toolbox loads them, then drawn."""

import gc
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsExpressionContextUtils,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRenderContext,
)
from qgis.PyQt.QtCore import QSize
from qgis_helpers import TEMPORARY, features, point_layer

from linewright.gis.presentation import loading, styles

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def load(without_window):
    import processing

    def load(algorithm, example, *outputs, **parameters):
        """The loaded layers by name."""
        values = {"INPUT": str(EXAMPLES / example), **dict.fromkeys(("OUTPUT", *outputs), TEMPORARY), **parameters}
        processing.runAndLoadResults(f"linewright:{algorithm}", values)
        return {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}

    yield load
    QgsProject.instance().removeAllMapLayers()


def drawn(layer):
    """The map of one layer, and the texts of its labels."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setExtent(layer.extent().buffered(layer.extent().width() / 10))
    settings.setOutputSize(QSize(700, 500))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32) & 0xFFFFFF
    values, counts = np.unique(pixels, return_counts=True)
    labels = job.takeLabelingResults().allLabels()
    return {f"#{value:06x}" for value in values[counts > 20]} - {"#ffffff"}, [label.labelText for label in labels]


def legend_entries(layer, feature):
    context = QgsRenderContext()
    context.expressionContext().appendScopes(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
    context.expressionContext().setFeature(feature)
    renderer = layer.renderer().clone()
    renderer.startRender(context, layer.fields())
    keys = renderer.legendKeysForFeature(feature, context)
    renderer.stopRender(context)
    return [item.label() for item in renderer.legendSymbolItems() if item.ruleKey() in keys]


def test_every_point_has_the_one_legend_entry_that_describes_it(load):
    points = load("pointstolines", "road.gpx", "POINTS", NOISE=2.5)["road (points with residuals)"]
    expected = {0: "Within 2.5 m", 1: "2.5 to 5 m to the {}", 2: "Over 5 m to the {}"}
    for point in features(points):
        offset = point["offset_m"]
        grade = expected[min(int(abs(offset) / 2.5), 2)].format("right" if offset > 0 else "left")
        assert legend_entries(points, point) == ["Outlier" if point["status"] == "outlier" else grade]
    assert drawn(points)[0] >= {styles.OUTLIER, *styles.LEFT_TO_RIGHT}


def test_segments_are_labelled_with_azimuth_or_radius(load):
    colours, labels = drawn(load("pointstolines", "centreline.csv", "SEGMENTS", ARCS=True)["centreline (segments)"])
    assert colours >= {styles.LINE, styles.ARC}
    assert sorted(float(text[2:-2]) for text in labels if text.startswith("R ")) == pytest.approx([90, 140], rel=0.02)
    assert sorted(float(text[:-1]) for text in labels if text.endswith("°")) == pytest.approx([20, 81.4, 90], abs=0.3)


@pytest.mark.parametrize(
    ("algorithm", "example", "outputs", "colours"),
    [
        ("pointstolines", "road.gpx", (), {styles.LINE}),
        ("refitlines", "districts.geojson", (), {styles.LINE}),
        ("detectrasterlines", "plan.tif", (), {styles.LINE}),
        ("removeoutliers", "road.gpx", ("OUTLIERS",), {styles.LINE, styles.OUTLIER}),
    ],
)
def test_outputs_are_drawn_in_their_colours(load, algorithm, example, outputs, colours):
    layers = load(algorithm, example, *outputs).values()
    assert set().union(*(drawn(layer)[0] for layer in layers)) >= colours


def test_each_segment_of_points_has_a_colour_of_its_own(load):
    (points,) = load("segmentpoints", "parcel.csv").values()
    assert len(drawn(points)[0]) >= 6


def test_ordered_points_show_their_sequence(load):
    (points,) = load("orderpoints", "parcel.csv").values()
    assert {"2", "3", "4"} <= set(drawn(points)[1])


def test_the_accumulator_is_coloured_over_its_whole_range(load):
    (raster,) = load("houghtransform", "plan.tif").values()
    assert raster.renderer().type() == "singlebandpseudocolor"
    assert raster.renderer().classificationMax() == raster.dataProvider().bandStatistics(1).maximumValue


def test_an_azimuth_just_short_of_north_is_labelled_zero(load):
    line = point_layer([[-y * 1e-6, y] for y in range(0, 100, 10)])
    segments = load("pointstolines", "", "SEGMENTS", INPUT=line)["survey (segments)"]
    segments.setExtent(segments.extent().buffered(50))
    assert drawn(segments)[1] == ["0°"]


def test_our_fields_have_aliases_and_few_decimals(load):
    layers = load("pointstolines", "centreline.csv", "SEGMENTS", "POINTS", "CURVES", ARCS=True)
    fields = [field for layer in layers.values() for field in layer.fields()]
    assert [field.name() for field in fields if not field.alias()] == ["easting", "northing"]
    lines = layers["centreline (lines)"]
    index, (line,) = lines.fields().indexOf("length_m"), features(lines)
    setup = lines.editorWidgetSetup(index)
    formatter = QgsApplication.fieldFormatterRegistry().fieldFormatter(setup.type())
    assert formatter.representValue(lines, index, setup.config(), None, line[index]) == f"{line[index]:.3f}"


def test_the_input_stays_the_layer_that_a_dialog_offers(load, qgis_iface):
    source = QgsProject.instance().addMapLayer(point_layer([[0, 0], [9, 0], [20, 0]]))
    qgis_iface.setActiveLayer(load("pointstolines", "", INPUT=source)["survey (lines)"])  # as QGIS's layer panel does
    QgsApplication.processEvents()
    assert qgis_iface.activeLayer() is source


@pytest.mark.parametrize("model", ["checksurvey", "curvetable", "straightsbystages"])
def test_every_output_of_a_model_loads_styled(model, without_window):
    import processing

    outputs = QgsApplication.processingRegistry().algorithmById(f"linewright:{model}").destinationParameterDefinitions()
    values = {output.name(): TEMPORARY for output in outputs if output.type() == "sink"}
    example = {"checksurvey": "parcel.csv", "curvetable": "centreline.csv", "straightsbystages": "road.gpx"}[model]
    processing.runAndLoadResults(f"linewright:{model}", {"INPUT": str(EXAMPLES / example), "LIMIT": 0.05, **values})
    layers = list(QgsProject.instance().mapLayers().values())
    assert len(layers) == len(values)
    for layer in layers:
        colours = drawn(layer)[0]
        assert colours & {styles.LINE, styles.ARC, styles.OUTLIER} or len(colours) >= 6  # one for each segment
        assert layer.fields().field("line_id").alias() == "Line"
    QgsProject.instance().removeAllMapLayers()


def test_stylers_do_not_pile_up(load):
    for _ in range(4):
        load("fitline", "parcel.csv")
        gc.collect()
    assert len(loading._stylers) == 1


def test_the_curve_table_model_takes_a_crs_and_loads_styled(without_window):
    import processing

    outputs = QgsApplication.processingRegistry().algorithmById("linewright:curvetable")
    values = {own.name(): TEMPORARY for own in outputs.destinationParameterDefinitions() if own.createByDefault()}
    source = str(EXAMPLES / "centreline.csv")
    processing.runAndLoadResults("linewright:curvetable", {"INPUT": source, "CRS": "EPSG:32633", **values})
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    curves = next(layer for layer in layers if layer.name() == "Curves")
    colours, labels = drawn(curves)
    assert curves.crs().authid() == "EPSG:32633"
    assert styles.ARC in colours
    assert sorted(label[:2] for label in labels) == ["C1", "C2"]
    assert layers[0] is curves or Qgis.versionInt() < 33200  # which brought the order of outputs
    QgsProject.instance().removeAllMapLayers()

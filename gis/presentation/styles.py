"""The look of each output layer. Sizes are millimetres, and the colours stay distinct for colour-blind readers."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import (
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsGradientColorRamp,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor

from ..framework import tr

LINE, ARC, OUTLIER, HELD, MUTED = "#0b4fa8", "#c2188f", "#d7191c", "#111111", "#a6adb3"
SPIRAL = "#e69f00"
LEFT_TO_RIGHT = ("#5e3c99", "#b2abd2", "#8c969e", "#fdb863", "#e66101")
GOLDEN_ANGLE = 137.5  # degrees of hue; it keeps any few consecutive ids far apart
MOST_LABELLED_POINTS = 2000  # more labels would slow the map down and hide it

Rule = tuple[str, str, QgsSymbol]  # legend text, condition, symbol


def apply_style(layer: QgsMapLayer, algorithm: str, output: str, noise: float | None) -> None:
    if isinstance(layer, QgsRasterLayer):
        _style_accumulator(layer)
    elif output == "SEGMENTS":
        _style_segments(layer)
    elif output == "CURVES":
        symbol = _cased_line(ARC)
        symbol.appendSymbolLayer(_end_marks())
        _set_symbol(layer, symbol)
        _set_labels(layer, "'C' || curve_id || '  R ' || round(radius, 1) || '  Δ ' || delta")
    elif output == "PVIS":
        _set_symbol(layer, _dot(HELD))
        _set_labels(layer, "concat('PVI ', pvi_sta, '  ', round(elevation, 2), '  K ' || round(k, 1))")
    elif output == "POINTS":
        _set_rules(layer, [*_status_rules(), *_offset_rules(noise)])
    elif output == "OUTLIERS":
        _set_symbol(layer, _cross())
    elif algorithm == "orderpoints":
        _colour_by(layer, "line_id")
        if layer.featureCount() <= MOST_LABELLED_POINTS:
            _set_labels(layer, "sequence")
    elif algorithm == "segmentpoints":
        _colour_by(layer, "line_id + segment_id")
    elif layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry:
        _set_symbol(layer, _dot(LINE))
    elif layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        fill = {"color": "11,79,168,30", "outline_color": LINE, "outline_width": "0.5", "joinstyle": "round"}
        _set_symbol(layer, QgsFillSymbol.createSimple(fill))
    else:
        _set_symbol(layer, _cased_line(LINE))


def _status_rules() -> list[Rule]:
    triangle = QgsMarkerSymbol.createSimple(
        {"name": "triangle", "color": HELD, "outline_color": "white", "size": "3.4"}
    )
    ring = QgsMarkerSymbol.createSimple({"color": "white", "outline_color": MUTED, "size": "2"})
    return [
        (tr("Outlier"), "status = 'outlier'", _cross()),
        (tr("Held"), "status = 'held'", triangle),
        (tr("Duplicate or on no line"), "status IN ('duplicate', 'unused')", ring),
    ]


def _offset_rules(noise: float | None) -> list[Rule]:
    """Used points in five grades, cut at one and two times the noise on either side."""
    if noise is None or not noise > 0:
        return [(tr("Used"), "status = 'used'", _dot(LEFT_TO_RIGHT[2]))]
    near, far = (float(f"{multiple * noise:.2g}") for multiple in (1, 2))
    grades = (
        (tr("Over {far:g} m to the left"), f"offset_m < {-far}"),
        (tr("{near:g} to {far:g} m to the left"), f"offset_m >= {-far} AND offset_m < {-near}"),
        (tr("Within {near:g} m"), f"abs(offset_m) <= {near}"),
        (tr("{near:g} to {far:g} m to the right"), f"offset_m > {near} AND offset_m <= {far}"),
        (tr("Over {far:g} m to the right"), f"offset_m > {far}"),
    )
    return [
        (text.format(near=near, far=far), f"status = 'used' AND {condition}", _dot(colour))
        for (text, condition), colour in zip(grades, LEFT_TO_RIGHT)
    ]


def _style_segments(layer: QgsVectorLayer) -> None:
    rules = [(tr("Straight"), "kind = 'straight'", _cased_line(LINE)), (tr("Arc"), "kind = 'arc'", _cased_line(ARC))]
    rules.append((tr("Spiral"), "kind = 'spiral'", _cased_line(SPIRAL)))
    for _, _, symbol in rules:
        symbol.appendSymbolLayer(_end_marks())
    _set_rules(layer, rules)
    curves = "'R ' || round(radius_m, 1) || ' m'", "'A ' || round(spiral_a, 1) || ' m'"
    _set_labels(layer, f"if(kind = 'arc', {curves[0]}, coalesce({curves[1]}, (round(azimuth, 2) % 360) || '°'))")


def _end_marks() -> QgsSymbolLayer:
    ends = {
        "SymbolType": "Marker",
        "geometryModifier": "collect_geometries(start_point($geometry), end_point($geometry))",
    }
    marks = QgsGeometryGeneratorSymbolLayer.create(ends)
    marks.setRenderingPass(2)  # over the casings and the lines
    marks.setSubSymbol(QgsMarkerSymbol.createSimple({"color": "white", "outline_color": HELD, "size": "1.8"}))
    return marks


def _style_accumulator(layer: QgsRasterLayer) -> None:
    statistics = layer.dataProvider().bandStatistics(1)
    low, high = statistics.minimumValue, statistics.maximumValue
    ramp = QgsGradientColorRamp(QColor("#0a1030"), QColor("#ffd34e"))
    colours = QgsColorRampShader(low, high, ramp)
    colours.classifyColorRamp(2, -1)
    shader = QgsRasterShader()
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def _colour_by(layer: QgsVectorLayer, number: str) -> None:
    symbol = _dot(MUTED)  # where the number is NULL
    colour = QgsProperty.fromExpression(f"color_hsv(round(({number}) * {GOLDEN_ANGLE}) % 360, 85, 80)")
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.PropertyFillColor, colour)
    _set_symbol(layer, symbol)


def _dot(colour: str) -> QgsMarkerSymbol:
    """Large enough to hide the default marker of the input, which lies beneath it."""
    return QgsMarkerSymbol.createSimple({"color": colour, "outline_style": "no", "size": "2.3"})


def _cross() -> QgsMarkerSymbol:
    return QgsMarkerSymbol.createSimple(
        {"name": "cross2", "color": OUTLIER, "outline_color": OUTLIER, "outline_width": "0.6", "size": "2.6"}
    )


def _cased_line(colour: str) -> QgsLineSymbol:
    """A white edge lifts the line off points and imagery."""
    casing, line = (
        QgsLineSymbol.createSimple({"color": shade, "width": width, "capstyle": "round", "joinstyle": "round"})
        for shade, width in (("white", "1.1"), (colour, "0.65"))
    )
    casing.symbolLayer(0).setLocked(True)  # stays white when the user picks another colour
    casing.appendSymbolLayer(line.symbolLayer(0).clone())
    for level in range(casing.symbolLayerCount()):
        casing.symbolLayer(level).setRenderingPass(level)
    return casing


def _set_symbol(layer: QgsVectorLayer, symbol: QgsSymbol) -> None:
    renderer = QgsSingleSymbolRenderer(symbol)
    renderer.setUsingSymbolLevels(symbol.symbolLayerCount() > 1)  # so that no casing cuts a line at a junction
    layer.setRenderer(renderer)


def _set_rules(layer: QgsVectorLayer, rules: Iterable[Rule]) -> None:
    root = QgsRuleBasedRenderer.Rule(None)
    for text, condition, symbol in rules:
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=condition, label=text))
    layer.setRenderer(QgsRuleBasedRenderer(root))


def _set_labels(layer: QgsVectorLayer, expression: str) -> None:
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression, labels.dist = expression, True, 1.5
    if layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        labels.placement = QgsPalLayerSettings.Placement.Line
    text = labels.format()
    text.setSize(8)
    text.buffer().setEnabled(True)
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)

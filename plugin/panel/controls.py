"""The panel's widgets, and the tool's parameters that they stand for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from typing import Any

from qgis.core import QgsApplication, QgsMapLayerProxyModel, QgsVectorLayer, QgsWkbTypes
from qgis.gui import QgsDoubleSpinBox, QgsFieldExpressionWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QPointF, QRectF, QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QPolygonF
from qgis.PyQt.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.base.options import Role
from ...gis.framework import catalogue, tr
from .overlay import ROLE_MARKS, Icon
from .plot import ResidualPlot
from .roles import FIELD

FINEST, DECADES, STEPS = 0.01, 6, 20  # the slider's first tolerance in metres, its range, and its steps in a decade
MOST_NOTES = 12
ROLE_TEXTS = {
    Role.KEEP: (tr("Keep"), tr("The point is never an outlier.")),
    Role.DROP: (tr("Drop"), tr("The point is left out.")),
    Role.CORNER: (tr("Corner"), tr("The line bends beside the point.")),
    Role.HOLD: (tr("Hold"), tr("The line passes exactly through the point.")),
    Role.BREAK: (tr("Break"), tr("A new line starts at the point.")),
    Role.JOIN: (tr("Join"), tr("The first point after a gap continues the line before it.")),
}


class Controls(QWidget):
    inputChanged = pyqtSignal()  # the layer must be read again
    settingsChanged = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.layer, self.tool, self.shape = QgsMapLayerComboBox(), QComboBox(), QComboBox()
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.HasGeometry)
        self.layer.setAllowEmptyLayer(True)
        self.layer.setLayer(None)
        self.group, self.order = QgsFieldExpressionWidget(), QgsFieldExpressionWidget()
        self.slider, self.tolerance = QSlider(Qt.Orientation.Horizontal), QgsDoubleSpinBox()
        self.slider.setRange(0, DECADES * STEPS + 1)
        self.tolerance.setRange(0, FINEST * 10**DECADES)
        self.tolerance.setSuffix(" m")
        self.tolerance.setClearValue(0, tr("None"))
        self.tolerance.setKeyboardTracking(False)
        self.shape.addItems([tr("Automatic"), tr("Straights and corners"), tr("Smooth")])
        self.arcs, self.in_field = QCheckBox(tr("Arcs")), QCheckBox(tr("Keep roles in a field"))
        self.in_field.setToolTip(tr("Edits the layer's field {}. Otherwise the project keeps them.").format(FIELD))
        self.roles = {role: _role_button(role) for role in ROLE_TEXTS}
        self.undo, self.redo = _icon_button("mActionUndo", tr("Undo")), _icon_button("mActionRedo", tr("Redo"))
        self.clear = _icon_button("mActionDeleteSelected", tr("Remove all roles"))
        self.help, self.apply = QPushButton(tr("Help")), QPushButton(tr("Apply"))
        self.apply.setToolTip(tr("Runs the tool on the whole layer, and adds its result to the project."))
        self.plot, self.status = ResidualPlot(), QLabel()
        self.status.setWordWrap(True)
        self.status.setTextFormat(Qt.TextFormat.PlainText)
        self._lay_out()

        for box, parameter in (self.group, catalogue.GROUP_EXPRESSION), (self.order, catalogue.ORDER_EXPRESSION):
            box.setAllowEmptyFieldName(True)
            box.setToolTip(parameter.help)
            box.fieldChanged.connect(self.inputChanged)
        for widget, own in (
            (self.slider, catalogue.TOLERANCE),
            (self.shape, catalogue.SHAPE),
            (self.arcs, catalogue.ARCS),
        ):
            widget.setToolTip(own.help)
        self.tool.currentIndexChanged.connect(self._follow_tool)
        self.slider.valueChanged.connect(self._follow_slider)
        self.tolerance.valueChanged.connect(self._follow_tolerance)
        self.shape.currentIndexChanged.connect(self.settingsChanged)
        self.arcs.toggled.connect(self.settingsChanged)

    @property
    def is_refit(self) -> bool:
        return self.tool.currentData() == "refitlines"

    def values(self) -> dict[str, Any]:
        """Those that are not blank."""
        values = {
            catalogue.GROUP_EXPRESSION.name: not self.is_refit and self.group.currentField()[0],
            catalogue.ORDER_EXPRESSION.name: not self.is_refit and self.order.currentField()[0],
            catalogue.TOLERANCE.name: self.tolerance.value(),
            catalogue.SHAPE.name: self.shape.currentIndex(),
            catalogue.ARCS.name: self.arcs.isChecked(),
        }
        return {name: value for name, value in values.items() if value}

    def tell(self, text: str, notes: Sequence[str] = ()) -> None:
        self.status.setText(text)
        self.status.setToolTip("".join(f"<p>{escape(note)}</p>" for note in notes[:MOST_NOTES]))

    def offer_for(self, layer: QgsVectorLayer | None) -> None:
        with QSignalBlocker(self):
            self.tool.clear()
            if layer and layer.geometryType() != QgsWkbTypes.GeometryType.PointGeometry:
                self.tool.addItem(tr("Refit lines and borders"), "refitlines")
            self.tool.addItem(tr("Points to lines"), "pointstolines")
            for box in self.group, self.order:
                box.setLayer(layer)
                box.setField("")
        for widget in self.tool, self.in_field, self.clear, self.apply:
            widget.setEnabled(layer is not None)

    def _follow_tool(self) -> None:
        for widget in self.group, self.order, self.roles[Role.BREAK], self.roles[Role.JOIN]:
            widget.setEnabled(not self.is_refit)
        self.inputChanged.emit()

    def _follow_slider(self, position: int) -> None:
        with QSignalBlocker(self.tolerance):
            self.tolerance.setValue(position and float(f"{FINEST * 10 ** ((position - 1) / STEPS):.2g}"))
        self.settingsChanged.emit()

    def _follow_tolerance(self, tolerance: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(1 + STEPS * math.log10(tolerance / FINEST)) if tolerance else 0)
        self.settingsChanged.emit()

    def _lay_out(self) -> None:
        form, grid, column = QFormLayout(), QGridLayout(), QVBoxLayout(self)
        form.addRow(tr("Layer"), self.layer)
        form.addRow(tr("Tool"), self.tool)
        form.addRow(catalogue.GROUP_EXPRESSION.label, self.group)
        form.addRow(catalogue.ORDER_EXPRESSION.label, self.order)
        form.addRow(tr("Tolerance"), _row(self.slider, self.tolerance))
        form.addRow(catalogue.SHAPE.label, _row(self.shape, self.arcs))
        for place, button in enumerate(self.roles.values()):
            grid.addWidget(button, *divmod(place, 3))
        column.addLayout(form)
        column.addWidget(self.status)
        column.addWidget(self.plot, 1)
        column.addWidget(QLabel(tr("Choose a role, then click points:")))
        column.addLayout(grid)
        column.addLayout(_row(self.in_field, self.undo, self.redo, self.clear))
        column.addLayout(_row(self.apply, self.help))


def _row(wide: QWidget, *others: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(wide, 1)
    for widget in others:
        row.addWidget(widget)
    return row


def _icon_button(icon: str, tip: str) -> QAbstractButton:
    button = QToolButton()
    button.setIcon(QgsApplication.getThemeIcon(f"/{icon}.svg"))
    button.setText(tip)
    button.setToolTip(tip)
    return button


def _role_button(role: Role) -> QAbstractButton:
    """Its icon is the role's mark on the map."""
    (text, tip), (icon, colour), picture = ROLE_TEXTS[role], ROLE_MARKS[role], QPixmap(32, 32)
    picture.fill(Qt.GlobalColor.transparent)
    painter = QPainter(picture)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 4))
    if icon == Icon.ICON_DIAMOND:
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in ((16, 3), (29, 16), (16, 29), (3, 16))]))
    else:
        (painter.drawRect if icon == Icon.ICON_BOX else painter.drawEllipse)(QRectF(4, 4, 24, 24))
    painter.end()
    button = QPushButton(QIcon(picture), text)
    button.setCheckable(True)
    button.setToolTip(f"{tip} {tr('Click the point again to take the role away.')}")
    return button

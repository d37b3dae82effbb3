"""The offsets of one line's points along its chainage."""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ...core.base.arrays import Floats, Ints
from ...core.base.results import Status
from ...core.geometry.fitted import FittedLines
from ...gis.framework import tr
from ...gis.presentation.report.markup import thinned
from ...gis.presentation.report.residuals import LEAST_REACH, REACH
from ...gis.presentation.styles import LINE, OUTLIER, SPIRAL
from .overlay import REACH as POINTER_REACH

MARGIN = 8  # pixels
Align = Qt.AlignmentFlag


class ResidualPlot(QWidget):
    hovered = pyqtSignal(object)  # the point under the pointer, or None
    clicked = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.fitted: FittedLines | None = None
        self.line = 0
        self.marked: int | None = None
        self.setMinimumHeight(130)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        self.setToolTip(tr("Each point's offset from the line, right above. Point at the map to see another line."))

    def show_fit(self, fitted: FittedLines | None) -> None:
        """It starts on the line with the largest offset, and stays on its line while the fit changes."""
        if fitted and not (self.fitted and self.line < len(fitted.geometry)):
            self.line = int(np.nan_to_num(fitted.lines.max_offset).argmax())
        self.fitted = fitted
        self.mark(None)

    def mark(self, point: int | None) -> None:
        """Ring a point, and show its line."""
        self.marked = point
        if self.fitted and point is not None and self.fitted.points.line[point] >= 0:
            self.line = int(self.fitted.points.line[point])
        self.update()

    def pixels(self) -> tuple[Ints, Floats]:
        """The points of the line, and where they are drawn. Those beyond the scale are on its edge."""
        if self.fitted is None:
            return np.zeros(0, np.intp), np.zeros((0, 2))
        table, box = self.fitted.points, self._box()
        own = np.flatnonzero((table.line == self.line) & np.isfinite(table.offset))
        along = table.chainage[own] / max(self.fitted.lines.length[self.line], LEAST_REACH)
        share = np.column_stack([along, 0.5 - table.offset[own] / (2 * self._reach(self.fitted))]).clip(0, 1)
        return own, share * [box.width(), box.height()] + [box.left(), box.top()]

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, box = QPainter(self), self._box()
        painter.fillRect(self.rect(), QColor("white"))
        if self.fitted is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor("#39454e"))
        texts, reach = QRectF(self.rect()).adjusted(4, 1, -4, -1), self._reach(self.fitted)
        title = tr("Line {} of {}").format(self.line + 1, len(self.fitted.geometry))
        painter.drawText(texts, Align.AlignTop | Align.AlignLeft, f"{reach:+g} m")
        painter.drawText(texts, Align.AlignTop | Align.AlignRight, title)
        painter.drawText(texts, Align.AlignBottom | Align.AlignLeft, f"{-reach:+g} m")
        painter.drawText(texts, Align.AlignBottom | Align.AlignRight, f"{self.fitted.lines.length[self.line]:,.1f} m")
        own, pixels = self.pixels()
        is_outlier = self.fitted.points.status[own] == Status.OUTLIER
        used, outliers = (part[thinned(part, 2)].tolist() for part in (pixels[~is_outlier], pixels[is_outlier]))
        painter.setPen(QPen(QColor("#7f8b94"), 3))
        painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in used]))
        painter.setPen(QPen(QColor(LINE), 1.5))
        painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()))
        painter.setPen(QPen(QColor(OUTLIER), 1.5))
        for x, y in outliers:
            painter.drawLine(QLineF(x - 3, y - 3, x + 3, y + 3))
            painter.drawLine(QLineF(x - 3, y + 3, x + 3, y - 3))
        painter.setPen(QPen(QColor(SPIRAL), 2))
        for x, y in pixels[own == self.marked].tolist():
            painter.drawEllipse(QPointF(x, y), 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered.emit(self._under(event))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (point := self._under(event)) is not None:
            self.clicked.emit(point)

    def _under(self, event: QMouseEvent) -> int | None:
        own, pixels = self.pixels()
        apart = np.hypot(pixels[:, 0] - event.pos().x(), pixels[:, 1] - event.pos().y())
        return int(own[apart.argmin()]) if (apart <= POINTER_REACH).any() else None

    def _box(self) -> QRectF:
        text = self.fontMetrics().height() + MARGIN / 2
        return QRectF(self.rect()).adjusted(MARGIN, text, -MARGIN, -text)

    def _reach(self, fitted: FittedLines) -> float:
        return float(f"{np.fmax(REACH * fitted.lines.rms[self.line], LEAST_REACH):.2g}")

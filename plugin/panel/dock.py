"""Ties the controls, the preview, the map and the roles together."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from qgis.core import QgsApplication, QgsCsException, QgsFeatureRequest, QgsPointXY, QgsRectangle, QgsVectorLayer
from qgis.gui import QgsDockWidget, QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from qgis.PyQt.QtWidgets import QUndoStack, QWidget

from ...core.base.errors import InputError
from ...core.base.options import Role
from ...core.base.results import Status
from ...gis.framework import Algorithm, catalogue, tr
from ...gis.framework.manual import open_manual
from ...gis.reading.roles import WHOLE, parse_roles, roles_as_text
from .controls import Controls
from .overlay import Overlay, RoleTool
from .picture import Picture
from .preview import Preview
from .roles import ChangeRoles, RoleStore
from .running import Run

LARGE = 50_000  # vertices; of a larger layer only the features in view are fitted
SAMPLED = 200  # features, whose vertices stand for those of the rest
BEYOND_VIEW = 1.2  # the ends of cut lines, which are fitted worse, stay out of sight


class Panel(QgsDockWidget):
    def __init__(self, canvas: QgsMapCanvas, parent: QWidget | None = None) -> None:
        super().__init__(tr("Linewright"), parent)
        self.setObjectName("LinewrightPanel")
        self.canvas, self.controls, self.overlay = canvas, Controls(), Overlay(canvas)
        self.preview, self.history, self.tool = Preview(self), QUndoStack(self), RoleTool(canvas)
        self.store: RoleStore | None = None
        self.role, self.is_large = Role.NONE, False
        self.run: Run | None = None
        self.due = QTimer(self)  # gathers the changes of one moment into one fit
        self.due.setSingleShot(True)
        self.setWidget(self.controls)

        controls = self.controls
        self.due.timeout.connect(self._request)
        self.preview.painted.connect(self._show)
        self.preview.failed.connect(self._show_failure)
        controls.layer.layerChanged.connect(self._follow_layer)
        controls.inputChanged.connect(self._read_again)
        controls.settingsChanged.connect(self._fit_again)
        controls.plot.hovered.connect(self._mark)
        controls.plot.clicked.connect(self._on_plot_click)
        for button in controls.roles.values():
            button.clicked.connect(self._on_role_button)
        controls.undo.clicked.connect(self.history.undo)
        controls.redo.clicked.connect(self.history.redo)
        controls.clear.clicked.connect(self._clear_roles)
        controls.in_field.clicked.connect(self._move_roles)
        controls.apply.clicked.connect(self._apply)
        controls.help.clicked.connect(lambda: open_manual("panel"))
        self.history.indexChanged.connect(self._fit_again)
        self.tool.clicked.connect(self._on_map_click)
        self.tool.deactivated.connect(self._choose_no_role)
        canvas.xyCoordinates.connect(self._on_map_hover)
        canvas.extentsChanged.connect(self._follow_view)
        canvas.destinationCrsChanged.connect(self._fit_again)
        canvas.keyPressed.connect(self._on_map_key)
        self._follow_layer(None)

    @property
    def is_busy(self) -> bool:
        return self.due.isActive() or self.preview.is_busy or self.run is not None

    def dismantle(self) -> None:
        """Take away all that the panel has put on the map or started, and the panel itself."""
        self._follow_layer(None)
        if self.run:
            self.run.abandon()
        for own in self.tool, self.history, self:
            own.blockSignals(True)
        sip.delete(self.tool)
        sip.delete(self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_again()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous() and not sip.isdeleted(self.canvas) and not sip.isdeleted(self.tool):
            self.canvas.unsetMapTool(self.tool)
            self._stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Shortcuts of our own would clash with those of QGIS, which take these keys only while a layer has edits."""
        if event.matches(QKeySequence.StandardKey.Undo):
            self.history.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.history.redo()
        else:
            event.ignore()

    # The layer and its fit

    def _follow_layer(self, layer: QgsVectorLayer | None) -> None:
        old = self.store.layer if self.store and not sip.isdeleted(self.store.layer) else None
        for signal, slot in self._signals_of(old):
            signal.disconnect(slot)
        for signal, slot in self._signals_of(layer):
            signal.connect(slot)
        self.store = None if layer is None else RoleStore(layer)
        self.canvas.unsetMapTool(self.tool)
        self.history.clear()
        self._stop()
        self.controls.offer_for(layer)
        self.is_large = layer is not None and _vertices_in(layer) > LARGE
        self._fit_again()

    def _signals_of(self, layer: QgsVectorLayer | None) -> list[tuple[Any, Any]]:
        if layer is None:
            return []
        changes = (
            layer.layerModified,
            layer.dataChanged,
            layer.afterCommitChanges,
            layer.afterRollBack,
            layer.crsChanged,
        )
        return [(layer.willBeDeleted, self._let_go), *((signal, self._read_again) for signal in changes)]

    def _let_go(self) -> None:
        self.controls.layer.setLayer(None)
        self._follow_layer(None)

    def _follow_view(self) -> None:
        if self.is_large:
            self._read_again()

    def _read_again(self) -> None:
        self.preview.forget_input()
        self._fit_again()

    def _fit_again(self) -> None:
        self.controls.undo.setEnabled(self.history.canUndo())
        self.controls.redo.setEnabled(self.history.canRedo())
        self.controls.in_field.setChecked(bool(self.store and self.store.is_in_field))
        if self.role and not self.controls.roles[self.role].isEnabled():
            self.canvas.unsetMapTool(self.tool)
        if self.store and self.isVisible():
            self.due.start(0)

    def _stop(self) -> None:
        self.due.stop()
        self.preview.stop()
        self._show_failure("" if self.store else tr("Pick a layer of points, lines or polygons."))

    def _algorithm(self) -> Algorithm:
        return QgsApplication.processingRegistry().algorithmById(f"linewright:{self.controls.tool.currentData()}")

    def _values(self, store: RoleStore) -> dict[str, Any]:
        return {catalogue.INPUT.name: store.layer, **self.controls.values()}

    def _request(self) -> None:
        if self.store is None:
            return
        values, roles, box = self._values(self.store), self.store.in_project, None
        if self.store.is_in_field:
            values[catalogue.ROLE_EXPRESSION.name], roles = self.store.expression(), {}
        if self.is_large:
            box = QgsRectangle(self.canvas.mapSettings().mapToLayerCoordinates(self.store.layer, self.canvas.extent()))
            box.scale(BEYOND_VIEW)
        try:
            self.preview.request(self._algorithm(), values, roles, box)
        except InputError as error:
            self._show_failure(str(error))

    def _show(self, picture: Picture) -> None:
        self.overlay.show(picture)
        self.controls.plot.show_fit(picture.fitted)
        largest = np.nan_to_num(picture.fitted.lines.max_offset).max()
        text = tr("Vertices: {:,}, from {:,}. Largest offset: {:.3g} m.\nLines: {:,}. Outliers: {:,}.").format(
            picture.vertex_count,
            len(picture.vertex),
            largest,
            len(picture.fitted.geometry),
            np.count_nonzero(picture.fitted.points.status == Status.OUTLIER),
        )
        if self.is_large:
            text += " " + tr("In view only.")
        if 0 < self.controls.tolerance.value() * 1.001 < largest and not self.controls.is_refit:
            text += " " + tr("The points scatter more widely than the tolerance.")
        self.controls.tell(text, picture.notes)

    def _show_failure(self, message: str) -> None:
        self.overlay.show(None)
        self.controls.plot.show_fit(None)
        self.controls.tell(message)

    def _apply(self) -> None:
        if self.store and not self.run:
            roles = self.store.expression()
            values = {**self._values(self.store), **({catalogue.ROLE_EXPRESSION.name: roles} if roles else {})}
            self.run = Run(self._algorithm(), values, self._on_applied)
            self.controls.apply.setEnabled(False)

    def _on_applied(self, error: str) -> None:
        self.run = None
        self.controls.apply.setEnabled(self.store is not None)
        if error:
            self.controls.tell(error)

    # Pointing and clicking

    def _mark(self, sample: int | None) -> None:
        if sample != self.controls.plot.marked:
            self.overlay.highlight(sample)
            self.controls.plot.mark(sample)

    def _on_map_hover(self, place: QgsPointXY) -> None:
        if self.overlay.picture:
            self._mark(next(iter(self.overlay.near(place, self.overlay.picture.indices[1])), None))

    def _on_map_key(self, event: QKeyEvent) -> None:
        if self.role:
            self.keyPressEvent(event)

    def _on_plot_click(self, sample: int) -> None:
        if self.overlay.picture:
            with suppress(QgsCsException):
                place = self.overlay.on_map(self.overlay.picture.samples[sample])
                if not self.role or not self.canvas.extent().contains(place):
                    self.canvas.setCenter(place)
                    self.canvas.refresh()
                self._on_map_click(place)

    def _on_map_click(self, place: QgsPointXY) -> None:
        picture, store = self.overlay.picture, self.store
        points = self.overlay.near(place, picture.indices[0]) if picture and self.role else []
        if not points or not picture or not store:
            return
        # Neighbours each have a copy of a shared vertex. The one that has a role is meant.
        feature, number, is_alone = picture.address(max(points, key=picture.role.__getitem__))
        roles, key = parse_roles(store.text_of(feature)), WHOLE if is_alone else number
        roles[key] = Role.NONE if roles.get(key) == self.role else self.role
        self.history.push(ChangeRoles(store, {feature: roles_as_text(roles)}))

    def _on_role_button(self) -> None:
        pressed = (role for role, button in self.controls.roles.items() if button.isChecked() and role != self.role)
        if role := next(pressed, Role.NONE):
            self.canvas.setMapTool(self.tool)
            self._choose(role)
        else:
            self.canvas.unsetMapTool(self.tool)

    def _choose_no_role(self) -> None:
        self._choose(Role.NONE)

    def _choose(self, role: Role) -> None:
        self.role = role
        for own, button in self.controls.roles.items():
            button.setChecked(own == role)

    def _clear_roles(self) -> None:
        if self.store and (texts := self.store.texts()):
            self.history.push(ChangeRoles(self.store, dict.fromkeys(texts, "")))

    def _move_roles(self, to_field: bool) -> None:
        if self.store:
            try:
                self.store.move(to_field)
                self._read_again()
            except InputError as error:
                self.controls.in_field.setChecked(False)
                self.controls.tell(str(error))


def _vertices_in(layer: QgsVectorLayer) -> float:
    features = layer.getFeatures(QgsFeatureRequest().setNoAttributes().setLimit(SAMPLED))
    counts = [own.geometry().constGet().nCoordinates() for own in features if own.hasGeometry()]
    return np.inf if layer.featureCount() < 0 else layer.featureCount() * sum(counts) / max(len(counts), 1)

"""Where a layer's roles are kept: in the project, or in a field if the user asks."""

from __future__ import annotations

import json

from qgis.core import QgsExpression, QgsFeatureRequest, QgsField, QgsProject, QgsVectorLayer
from qgis.PyQt.QtWidgets import QUndoCommand

from ...core.base.errors import InputError
from ...gis.framework import tr
from ...gis.writing.columns import FIELD_TYPES

FIELD = "lw_role"
ROLES, IN_FIELD = "linewright/roles", "linewright/rolesInField"  # properties of the layer, which the project saves


class RoleStore:
    """A text for each feature id, as ROLE_EXPRESSION gives it."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self.layer = layer

    @property
    def is_in_field(self) -> bool:
        """Not once the field is gone, as when the edits that made it are discarded."""
        return self.layer.customProperty(IN_FIELD) == "yes" and self._field >= 0

    @property
    def in_project(self) -> dict[int, str]:
        return {int(key): text for key, text in json.loads(self.layer.customProperty(ROLES) or "{}").items()}

    def texts(self) -> dict[int, str]:
        if not self.is_in_field:
            return self.in_project
        request = QgsFeatureRequest().setFilterExpression(f"{FIELD} <> ''").setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return {feature.id(): feature[FIELD] for feature in self.layer.getFeatures(request)}

    def text_of(self, feature: int) -> str:
        return (self.layer.getFeature(feature)[FIELD] or "") if self.is_in_field else self.in_project.get(feature, "")

    def expression(self) -> str | None:
        if self.is_in_field:
            return FIELD
        pairs = [f"'{key}', {QgsExpression.quotedString(text)}" for key, text in sorted(self.in_project.items())]
        return f"map_get(map({', '.join(pairs)}), to_string($id))" if pairs else None

    def update(self, texts: dict[int, str]) -> None:
        """An empty text takes a feature's roles away. A field changes in the edit buffer, for the user to save."""
        if not self.is_in_field:
            self._keep({**self.in_project, **texts})
            return
        self.layer.startEditing()
        self.layer.beginEditCommand(tr("Change roles"))
        for feature, text in texts.items():
            self.layer.changeAttributeValue(feature, self._field, text or None)
        self.layer.endEditCommand()

    def move(self, to_field: bool) -> None:
        """Roles that the field already holds are taken over."""
        texts = self.texts()
        if to_field:
            self.layer.startEditing()
            if not self.layer.isEditable() or (
                self._field < 0 and not self.layer.addAttribute(QgsField(FIELD, FIELD_TYPES[str], len=254))
            ):
                raise InputError(tr("This layer cannot take a field, so its roles stay in the project."))
        self._keep(texts)
        self.layer.setCustomProperty(IN_FIELD, "yes" if to_field else "")
        self.update(texts)

    @property
    def _field(self) -> int:
        return self.layer.fields().lookupField(FIELD)

    def _keep(self, texts: dict[int, str]) -> None:
        self.layer.setCustomProperty(ROLES, json.dumps({key: text for key, text in texts.items() if text}))
        QgsProject.instance().setDirty(True)


class ChangeRoles(QUndoCommand):
    def __init__(self, store: RoleStore, texts: dict[int, str]) -> None:
        super().__init__()
        self.store, self.new, self.old = store, texts, {feature: store.text_of(feature) for feature in texts}

    def redo(self) -> None:
        self.store.update(self.new)

    def undo(self) -> None:
        self.store.update(self.old)

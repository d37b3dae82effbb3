"""The user's expressions, checked before any feature is read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from qgis.core import QgsExpression, QgsFeatureRequest, QgsFields

from ...core.base.errors import InputError
from ..framework import tr
from ..framework.layers import VectorSnapshot


@dataclass(frozen=True)
class Formula:
    """What gives a value for each feature: a plain field, which is quick to read, or else an expression."""

    parameter: str
    field: int | None = None
    expression: QgsExpression | None = None

    def reads(self, fields: QgsFields) -> Iterable[int | None]:
        return [self.field] if self.expression is None else self.expression.referencedAttributeIndexes(fields)


def compile_formula(parameter: str, text: str, layer: VectorSnapshot) -> Formula:
    fields, context = layer.fields, layer.expression_context
    index = field_index(fields, text)
    if index is not None:
        return Formula(parameter, index)
    expression = QgsExpression(text)
    if expression.hasParserError():
        message = tr(
            "{parameter} is neither a field nor a valid expression: {text}. {reason}. The fields are: {fields}."
        )
        reason = expression.parserErrorString().strip()
        raise InputError(
            message.format(parameter=parameter, text=text, reason=reason, fields=", ".join(fields.names()))
        )
    for column in sorted(expression.referencedColumns() - {QgsFeatureRequest.ALL_ATTRIBUTES}):
        if expression.isField() and field_index(fields, column) is not None:
            return Formula(parameter, field_index(fields, column))
        if fields.lookupField(column) < 0:
            raise unknown_field(parameter, column, fields, layer.name)
    context.setFields(fields)
    expression.prepare(context)
    return Formula(parameter, expression=expression)


def field_index(fields: QgsFields, name: str) -> int | None:
    """As QGIS looks a field up, but blind to the spaces that pad the header of a typed table."""
    index = fields.lookupField(name)
    if index >= 0:
        return index
    return next((k for k, own in enumerate(fields.names()) if own.strip().lower() == name.strip().lower()), None)


def unknown_field(parameter: str, field: str, fields: QgsFields, name: str) -> InputError:
    message = tr('{parameter} uses "{field}", which is not a field of {name}. Its fields are: {fields}.')
    known = ", ".join(fields.names()) or tr("none")
    return InputError(message.format(parameter=parameter, field=field, name=name, fields=known))

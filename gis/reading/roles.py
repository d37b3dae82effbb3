"""A person's rulings on points, as text: `drop` for a whole feature, or `3:drop 7:hold` for some of its vertices."""

from __future__ import annotations

import re

import numpy as np

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.base.options import Role
from ..framework import Log, tr
from .rows import Rows
from .values import Values

ROLES = {role.name.lower(): role for role in Role}
WHOLE = -1  # in place of a vertex's number


def parse_roles(text: str) -> dict[int, Role]:
    """By the number of the vertex in its feature, from 0, or WHOLE. Raises KeyError or ValueError."""
    words = re.sub(r"\s*:\s*", ":", text.lower()).replace(",", " ").split()
    return {int(number or WHOLE): ROLES[name] for number, _, name in (word.rpartition(":") for word in words)}


def roles_as_text(roles: dict[int, Role]) -> str:
    named = [(number, role.name.lower()) for number, role in sorted(roles.items()) if role]
    return " ".join(name if number == WHOLE else f"{number}:{name}" for number, name in named)


def roles_of_vertices(values: Values, rows: Rows, log: Log) -> Ints:
    """From a text for each row."""
    bounds = np.searchsorted(rows.shapes.row_of_vertex, np.arange(len(rows.ids) + 1))
    role = np.zeros(bounds[-1], np.int8)
    for row in np.flatnonzero(~np.ma.getmaskarray(values)).tolist():
        own, facts = role[bounds[row] : bounds[row + 1]], {"row": rows.ids[row], "text": values.data[row]}
        try:
            roles = parse_roles(str(values.data[row]))
        except (KeyError, ValueError):
            message = tr(
                "In row {row}, ROLE_EXPRESSION is '{text}'. It must be NULL or one of keep, drop, corner, hold, break "
                "and join, as in if(code = 'BAD', 'drop', NULL)."
            )
            raise InputError(message.format(**facts)) from None
        if not all(WHOLE <= number < len(own) for number in roles):
            message = tr("In row {row}, ROLE_EXPRESSION is '{text}', but its vertices are numbered 0 to {last}.")
            raise InputError(message.format(last=len(own) - 1, **facts))
        for number in sorted(roles):
            own[slice(None) if number == WHOLE else number] = roles[number]
    counts = [f"{name} {count}" for name, count in zip(ROLES, np.bincount(role)) if count and ROLES[name]]
    if counts:
        log.log(tr("Roles: {}.").format(", ".join(counts)))
    else:
        log.warn(tr("ROLE_EXPRESSION gives no point a role."))
    return role

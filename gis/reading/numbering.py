"""The numbers of a survey's points, which give its order where the table has been sorted otherwise."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import Ints, as_points
from ...core.base.progress import Progress
from .formulas import Formula
from .headers import find_fields
from .ordering import sort_keys, sorted_order
from .shapes import Shapes
from .source import Source
from .values import Values

NUMBER = "pointnumber pointno pointid pointname pt ptno pnt p id number no nr punkt punktnummer name"
MOST = 100_000  # rows; more were not shot by hand, and their names are slow to sort


def number_field(source: Source) -> dict[str, Formula]:
    """By NUMBER, if there is such a field."""
    names = source.fields.names() if source.layer.count <= MOST else []
    found = [k for k, name in enumerate(names) if name.lower() == "point"] + find_fields(names, NUMBER)
    return {NUMBER: Formula(source.fields[found[0]].name(), found[0])} if found else {}


def as_numbered(numbers: Values, shapes: Shapes, groups: list[Ints], progress: Progress) -> np.ndarray | None:
    """A key for each row, if every point has a number, and those make the way less than half as long."""
    points, row = as_points(shapes.xy), shapes.row_of_vertex
    if np.ma.getmaskarray(numbers)[row].any():
        return None
    key, groups = sort_keys(numbers, progress), [own[row] for own in groups]

    def way(keys: list[np.ndarray]) -> float:
        order = sorted_order(keys)
        at = slice(None) if order is None else order
        is_within = np.logical_and.reduce([np.diff(own[at]) == 0 for own in groups])
        return float(np.nansum(np.abs(np.diff(points[at])) * is_within))

    return key if 2 * way([*groups, key[row]]) < way(groups) else None

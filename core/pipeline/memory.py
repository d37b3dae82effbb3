"""For fits that follow a person's corrections: only the lines whose points have changed are fitted again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from hashlib import blake2b
from typing import Any

import numpy as np

from ..base import runs
from ..base.arrays import Ints
from ..base.chains import FREE, Chains, numbered_ends
from ..base.options import FitOptions
from ..base.progress import Progress
from ..geometry.fitted import FittedLines
from ..geometry.graphs import networks
from .engine import fit_polylines


class FitMemory:
    """The last fit. Pass the same one to each call of `points_to_lines`, one call at a time."""

    def __init__(self) -> None:
        self._options: FitOptions | None = None
        self._line_of: dict[bytes, int] = {}
        self._fitted: list[FittedLines] = []
        self.refitted = 0  # lines, in the last call

    def fit_polylines(self, chains: Chains, options: FitOptions, progress: Progress) -> FittedLines:
        keys, known = _fingerprints(chains), self._line_of if options == self._options else {}
        line = np.array([known.get(key, -1) for key in keys])
        changed, fits = np.flatnonzero(line < 0), self._fitted[: len(known)]
        if len(changed):
            line[changed] = sum(len(fit.geometry) for fit in fits) + np.arange(len(changed))
            fits = [*fits, fit_polylines(chains.take(changed), options, progress)]
        fitted = _picked(fits, line)
        self._options, self._line_of, self._fitted = options, dict(zip(keys, range(len(keys)))), [fitted]
        self.refitted = len(changed)
        return fitted


def _fingerprints(chains: Chains) -> list[bytes]:
    """Of all that the fit of each chain depends on, which includes the chains that it is joined to."""
    is_free = chains.junctions == FREE
    points = np.column_stack([chains.points.real, chains.points.imag, chains.accuracy, chains.role])
    whole = np.column_stack([chains.is_ring, is_free, chains.noise, chains.bias, chains.is_traced, chains.is_cluttered])
    own = [part.tobytes() + row.tobytes() for part, row in zip(np.split(points, chains.offsets[1:-1]), whole)]
    network = networks(numbered_ends(chains.junctions)).tolist()
    shared = {number: blake2b() for number in network}
    for number, content in zip(network, own):
        shared[number].update(content)
    return [blake2b(content).digest() + shared[number].digest() for number, content in zip(network, own)]


def _picked(fits: Sequence[FittedLines], chosen: Ints) -> FittedLines:
    """The chosen lines, counted through all the fits."""

    def stacked(tables: list[Any], sizes: Ints, **given: Any) -> Any:
        rows = runs.ranges(runs.offsets_of(sizes)[chosen], sizes[chosen])
        names = [own.name for own in fields(tables[0]) if getattr(tables[0], own.name) is not None]
        columns = {name: np.concatenate([getattr(table, name) for table in tables]) for name in names}
        return replace(tables[0], **{name: columns[name][rows] for name in names if name not in given}, **given)

    vertices = np.concatenate([runs.sizes_of(fit.geometry.offsets) for fit in fits])
    points = np.concatenate([np.bincount(fit.points.line) for fit in fits])
    first_segment = np.concatenate([fit.geometry.offsets[:-1] - np.arange(len(fit.geometry)) for fit in fits])
    number = np.arange(len(chosen))
    line, shift = np.repeat(number, points[chosen]), runs.offsets_of(vertices[chosen] - 1)[:-1] - first_segment[chosen]
    table = stacked([fit.points for fit in fits], points, line=line)
    return FittedLines(
        stacked([fit.geometry for fit in fits], vertices, offsets=runs.offsets_of(vertices[chosen])),
        stacked([fit.lines for fit in fits], np.ones_like(points), group=number),
        stacked([fit.segments for fit in fits], vertices - 1, line=np.repeat(number, vertices[chosen] - 1)),
        replace(table, segment=table.segment + shift[line]),
        np.concatenate([fit.traced for fit in fits])[chosen],
        accounts=np.concatenate([np.asarray(fit.accounts) for fit in fits])[chosen],
    )

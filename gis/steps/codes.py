"""Reading, drawing and writing for coded surveys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ... import core
from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.ordered.codes import Problem
from ...core.pipeline.coded import CodedLines
from ..frames.ground import UNITS
from ..framework import Job, catalogue, tr
from ..framework import code_parameters as own
from ..reading.points import PointSet
from ..reading.values import as_text
from ..writing.columns import Column
from ..writing.points import point_layer
from .drape import drape
from .fit import fit_options
from .read import read_points, read_spec
from .write import write_draped

MOST_LISTED = 100  # problems or codes in the log
PHRASES = {
    Problem.NOT_UNDERSTOOD: tr("It names no figure"),
    Problem.NOT_DRAWN: tr("Offsets, rectangles, circles and joins to other points are not drawn"),
    Problem.COMMAND_IN_NOTE: tr("The command follows an unknown word, and is taken as part of a note"),
    Problem.END_WITHOUT_BEGIN: tr("The figure ends, but was not begun"),
    Problem.SINGLE_SHOT: tr("The figure begins, but has no second shot"),
    Problem.CANNOT_CLOSE: tr("The figure has too few shots to close"),
    Problem.CURVE_WITHOUT_BEGIN: tr("The curve ends, but was not begun"),
    Problem.CURVE_TOO_SHORT: tr("The curve has too few shots, and is drawn straight"),
}


def read_shots(job: Job) -> PointSet:
    spec, unit = read_spec(job), job.value(own.UNIT)
    if unit and not spec.crs and not job.value(catalogue.INPUT).crs.isValid():
        name, metres = list(UNITS.items())[unit]
        spec = replace(spec, crs=QgsCoordinateReferenceSystem.fromWkt(f'LOCAL_CS["Local",UNIT["{name}",{metres}]]'))
    return read_points(job, spec)


def draw_figures(job: Job, shots: PointSet) -> CodedLines:
    if shots.values_of(own.CODE_EXPRESSION.name) is None and shots.rows is not None:
        message = tr("{name} has no field named code, desc or description. Give CODE_EXPRESSION. The fields are: {}.")
        raise InputError(message.format(", ".join(shots.rows.source.fields.names()), name=shots.rows.source.name))
    coded = core.codes_to_lines(
        shots.xy,
        _texts(shots, own.CODE_EXPRESSION.name, slice(None)),
        fit=job.value(own.FIT),
        role=shots.role,
        point_codes=job.value(own.POINT_CODES),
        command_words={name: given for name, one in own.COMMAND_WORDS.items() if (given := job.value(one))},
        options=fit_options(job),
        progress=job.fitting,
    )
    for message, words in (
        (tr("Codes that name points, and give no line: {}."), coded.point_codes),
        (tr("Codes without two shots to join: {}."), coded.lone_codes),
        (tr("Words that were taken to begin a note: {}."), coded.notes),
    ):
        if words:
            job.log(message.format(" ".join(words[:MOST_LISTED]) + " ..." * (len(words) > MOST_LISTED)))
    _list_problems(job, coded.problems, shots)
    return coded


def write_figures(job: Job, coded: CodedLines, shots: PointSet) -> None:
    options = fit_options(job) if job.value(own.FIT) else core.FitOptions(noise=0)
    fitted, drawing = drape(job, coded.fitted, shots, options, coded.shot)
    code = Column("code", np.array(coded.code, object))
    layers = {}
    if job.value(own.POLYGONS):
        rings = np.flatnonzero(coded.is_closed)
        if not len(rings):
            job.warn(tr("No figure is closed, so there are no polygons."))
        columns = [
            Column.of_ids("line_id", rings),
            code.take(rings),
            Column("area_m2", np.abs(fitted.geometry.area[rings])),
            Column("length_m", fitted.lines.length[rings]),
        ]
        layers[own.POLYGONS] = drawing.take(rings).layer(columns, job.destination(own.POLYGONS), as_polygons=True)
    if job.value(own.PROBLEMS):
        phrases = np.full(len(shots.xy), "", object)
        for shot, problem in coded.problems.tolist():
            phrases[shot] = f"{phrases[shot]} {PHRASES[problem]}.".lstrip()
        layers[own.PROBLEMS] = point_layer(shots, [Column("problem", phrases)], phrases != "", keep_skipped=False)
    write_draped(job, fitted.for_points(coded.shot, len(shots.xy)), drawing, shots, [code], layers)


def _texts(shots: PointSet, expression: str, chosen: Ints | slice) -> list[str]:
    values = shots.values_of(expression)
    cells = [] if values is None else values[chosen].tolist()
    return [cell if type(cell) is str else "" if cell is None else as_text(cell).removesuffix(".0") for cell in cells]


def _list_problems(job: Job, problems: Ints, shots: PointSet) -> None:
    job.count(own.PROBLEM_COUNT, len(problems))
    if not len(problems) or shots.rows is None or shots.vertex is None:
        return
    shot, problem = problems[:MOST_LISTED].T
    ids = shots.rows.ids[shots.rows.shapes.row_of_vertex[shots.vertex[shot]]].tolist()
    names = _texts(shots, own.NAME_EXPRESSION.name, shot) or [""] * len(ids)
    for name, key, text, what in zip(names, ids, _texts(shots, own.CODE_EXPRESSION.name, shot), problem.tolist()):
        point = tr("Point {}").format(name.strip()) if name else tr("Feature {}").format(key)
        job.warn(f'{point}, "{text.strip()}": {PHRASES[what]}.')
    if len(problems) > MOST_LISTED:
        job.warn(tr("Further problems, which the output PROBLEMS holds: {}.").format(len(problems) - MOST_LISTED))

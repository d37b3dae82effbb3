"""Reading, drawing and writing for coded surveys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeatureRequest, QgsGeometry

from ... import core
from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.ordered.codes import Problem
from ...core.pipeline.coded import CodedLines
from ..frames.ground import UNITS
from ..framework import Job, catalogue, tr
from ..framework import code_parameters as own
from ..reading.formulas import field_index
from ..reading.points import PointSet
from ..reading.values import as_text
from ..writing.columns import Column
from ..writing.lines import Drawing
from ..writing.points import point_layer
from .drape import drape
from .fit import fit_options
from .read import read_points, read_spec
from .write import write_draped

MOST_LISTED = 100  # problems or codes in the log
NUMBER_FIELDS = ("point", "point number", "point_id", "point id", "pt", "pnt", "p", "number", "no", "name", "id")
PHRASES = {
    Problem.NOT_UNDERSTOOD: tr("It names no figure"),
    Problem.NOT_DRAWN: tr("Offsets, rectangles, circles and joins to other points are not drawn"),
    Problem.COMMAND_IN_NOTE: tr("The command follows an unknown word, and is taken as part of a note"),
    Problem.END_WITHOUT_BEGIN: tr("The figure ends, but was not begun"),
    Problem.SINGLE_SHOT: tr("The figure begins, but has no second shot"),
    Problem.CANNOT_CLOSE: tr("The figure has too few shots to close"),
    Problem.CURVE_WITHOUT_BEGIN: tr("The curve ends, but was not begun"),
    Problem.CURVE_TOO_SHORT: tr("The curve has too few shots, and is drawn straight"),
    Problem.CURVE_DOUBLES_BACK: tr("The curve doubles back, as if its shots were out of order, and is drawn straight"),
    Problem.CONTINUES_NOTHING: tr("The figure continues, but had not ended. To close it, add the word to CLOSE_WORDS"),
}


def read_shots(job: Job) -> PointSet:
    spec, unit = read_spec(job), job.value(own.UNIT)
    spec = replace(spec, table=spec.table and replace(spec.table, open_ended=own.CODE_EXPRESSION.fallback))
    if unit and not spec.crs and not job.value(catalogue.INPUT).crs.isValid():
        name, metres = list(UNITS.items())[unit]
        spec = replace(spec, crs=QgsCoordinateReferenceSystem.fromWkt(f'LOCAL_CS["Local",UNIT["{name}",{metres}]]'))
    return read_points(job, spec)


def draw_figures(job: Job, shots: PointSet) -> CodedLines:
    texts = _texts(shots)
    coded = core.codes_to_lines(
        shots.xy,
        texts,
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
    _list_problems(job, coded.problems, shots, texts)
    return coded


def write_figures(job: Job, coded: CodedLines, shots: PointSet) -> None:
    options = fit_options(job) if job.value(own.FIT) else core.FitOptions(noise=0)
    fitted, drawing = drape(job, coded.fitted, shots, options, coded.shot)
    code = Column("code", np.array(coded.code, object))
    layers = {}
    if job.value(own.POLYGONS):
        rings: Ints = np.flatnonzero(coded.is_closed)
        if not len(rings):
            job.warn(tr("No figure is closed, so there are no polygons."))
        rings = _valid_rings(job, drawing, rings)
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


def _valid_rings(job: Job, drawing: Drawing, rings: Ints) -> Ints:
    """A figure that crosses itself has no area to speak of, and stays a line."""
    polygons = drawing.take(rings).layer([], job.destination(own.POLYGONS), as_polygons=True)
    geometry, is_valid = QgsGeometry(), np.zeros(len(rings), bool)
    for row, wkb in enumerate(polygons.geometries or ()):
        geometry.fromWkb(wkb)
        is_valid[row] = geometry.isGeosValid()
    if not is_valid.all():
        ids = ", ".join(map(str, rings[~is_valid][:MOST_LISTED] + 1))
        job.warn(tr("Closed figures that cross or touch themselves give no polygon. Their line_id: {}.").format(ids))
    return rings[is_valid]


def _texts(shots: PointSet) -> list[str]:
    values = shots.values_of(own.CODE_EXPRESSION.name)
    if values is None:
        fields = ", ".join(shots.rows.source.fields.names() if shots.rows else [])
        message = tr(
            "The input has no field named code, desc or description. Give CODE_EXPRESSION. The fields are: {}."
        )
        raise InputError(message.format(fields))
    cells = np.where(np.ma.getmaskarray(values), "", values.data.astype(object, copy=False)).tolist()
    return cells if set(map(type, cells)) == {str} else list(map(_as_word, cells))


def _as_word(cell: object) -> str:
    return as_text(cell).strip().removesuffix(".0")


def _list_problems(job: Job, problems: Ints, shots: PointSet, texts: list[str]) -> None:
    job.count(own.PROBLEM_COUNT, len(problems))
    if not len(problems) or shots.rows is None or shots.vertex is None:
        return
    source, listed = shots.rows.source, problems[:MOST_LISTED]
    ids = shots.rows.ids[shots.rows.shapes.row_of_vertex[shots.vertex[listed[:, 0]]]].tolist()
    names = {key: tr("Feature {}").format(key) for key in ids}
    fields = [index for name in NUMBER_FIELDS if (index := field_index(source.fields, name)) is not None]
    for feature in source.layer.features(QgsFeatureRequest().setFilterFids(ids)) if fields else ():
        names[feature.id()] = tr("Point {}").format(_as_word(feature[fields[0]]))
    for key, (shot, problem) in zip(ids, listed.tolist()):
        job.warn(f'{names[key]}, "{texts[shot].strip()}": {PHRASES[problem]}.')
    if len(problems) > MOST_LISTED:
        job.warn(tr("Further problems, which the output PROBLEMS holds: {}.").format(len(problems) - MOST_LISTED))

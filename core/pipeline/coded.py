"""Codes to lines: from the coded shots of a survey to its figures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import Chains
from ..base.errors import InputError
from ..base.inputs import checked_points, checked_roles, per_point
from ..base.options import FitOptions, Role
from ..base.progress import SILENT, Progress
from ..base.results import NONE, Account, PointTable, Reason, Verdicts
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..model.drawn import has_pace
from ..model.priors import PRIORS
from ..ordered.codes import CodeTable, read_codes
from ..ordered.figures import SAME_PLACE, Figures, find_figures, sweep_of_curves
from ..polyline.fit import Fit
from ..polyline.locate import vertex_of_points
from ..polyline.model import Model
from .engine import fit_models
from .tables import tabulate

MOST_NAMED = 20  # codes in an error message


@dataclass(frozen=True)
class CodedLines:
    """A shot may lie on several figures, so the point table of `fitted` has a row for each shot of each figure."""

    fitted: FittedLines
    shot: Ints  # (rows of the point table,) the index of the input point
    code: list[str]  # (lines,) in upper case, with the string number
    is_closed: Bools  # (lines,)
    problems: Ints  # (k, 2) a shot and a `Problem`, in the order of the shots
    point_codes: list[str]  # the codes that were taken to name points
    lone_codes: list[str]  # the other codes that gave no line
    notes: list[str]  # the words that began a note, the commonest first


def codes_to_lines(
    xy: ArrayLike,
    codes: Sequence[str],
    *,
    fit: bool = False,
    role: ArrayLike | None = None,
    point_codes: str | None = None,
    command_words: Mapping[str, str] | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> CodedLines:
    """Draw the figures that the codes of a survey describe.

    `xy` is (n, 2), in metres and in the order of the shots, and `codes` has the text of each. A figure passes through
    its shots, with arcs between its curve commands; with `fit`, the engine fits it under `options`. Their `max_gap`
    and `closing` apply either way. `point_codes` lists the codes that give no line, and may use * and ?.
    `command_words` replaces the words of some commands, as in `{"begin": "ST GO"}`; see `COMMAND_WORDS`.
    `role` is each shot's `Role`, which overrules its commands.
    """
    points, is_usable = checked_points(xy)
    is_whole = is_usable.all() and len(codes) == len(points)
    texts = codes if is_whole else np.where(is_usable, per_point("codes", codes, object, len(points)), "").tolist()
    table = read_codes(texts, command_words or {}, point_codes, progress.part(0, 0.2))
    role = checked_roles(role, len(points))
    figures = find_figures(points, table, role, options) if (role[table.shot] != Role.DROP).any() else None
    if figures is None or not len(figures.code):
        raise InputError(_why_no_figure(table))
    progress.reach(0.3)

    chains = replace(Chains.of(points[figures.shot], figures.offsets), is_ring=figures.is_ring)
    rings = np.flatnonzero(figures.is_ring)
    row = np.insert(np.arange(len(figures.shot)), figures.offsets[rings + 1], figures.offsets[rings])  # of each vertex
    offsets = runs.offsets_of(chains.sizes + figures.is_ring)
    sweep, faults = sweep_of_curves(chains.points[row], figures.commands[row], offsets, figures.is_ring)
    faults[:, 0] = figures.shot[row[faults[:, 0]]]
    lines = Elements.of(chains.points[row], offsets, sweep)
    if fit:
        # A shot on two figures is where they meet.
        own = role[figures.shot]
        chains = replace(chains, role=np.where(own > Role.HOLD, np.int8(Role.KEEP), own))
        chains = chains.holding(np.bincount(figures.shot)[figures.shot] > 1)
        has_curves = runs.maxima(lines.is_curved, offsets)
        fitted = _fitted(chains, has_curves, options, progress.part(0.3, 0.9))
        is_shape = _is_shape(chains, fitted.lines.noise) & (options.noise is None)
        if is_shape.any():
            chains = replace(chains, noise=np.where(is_shape, 0, np.nan))
            fitted = _fitted(chains, has_curves, options, progress.part(0.9, 1))
    else:
        fitted = _through_shots(chains, lines)
    one_group = replace(fitted.lines, group=np.zeros(len(chains), np.intp))
    dropped = np.flatnonzero(role == Role.DROP)
    return CodedLines(
        replace(fitted, lines=one_group, points=_with_left_out(fitted, figures, len(dropped))),
        np.r_[figures.shot, figures.repeats[:, 0], dropped],
        [table.names[code] for code in figures.code.tolist()],
        figures.is_ring,
        np.unique(np.concatenate([table.problems, figures.problems, faults]), axis=0),
        table.point_codes,
        [table.names[code] for code in np.setdiff1d(np.arange(len(table.names)), figures.code)],
        table.notes,
    )


def _is_shape(chains: Chains, noise: Floats) -> Bools:
    """One instrument shot the whole job, so unevenly shot figures that seem far noisier than most are just rough."""
    usual = np.median(runs.spread(np.nan_to_num(noise), chains.offsets))
    is_paced = has_pace(np.abs(runs.steps(chains.points, chains.offsets)), chains.offsets)
    return (noise > PRIORS.leap * max(usual, SAME_PLACE)) & ~is_paced


def _fitted(chains: Chains, has_curves: Bools, options: FitOptions, progress: Progress) -> FittedLines:
    """Only the figures that the crew gave a curve are fitted with arcs, unless the options ask for them."""
    fits, verdicts = [], Verdicts.exact(len(chains.points))
    for turn, chosen in enumerate([np.flatnonzero(~has_curves), np.flatnonzero(has_curves)]):
        if len(chosen):
            own, members = (
                replace(options, arcs=options.arcs or bool(turn)),
                runs.ranges(chains.offsets[chosen], chains.sizes[chosen]),
            )
            fit, judged = fit_models(chains.take(chosen), own, progress.part(turn / 2, (turn + 1) / 2))
            verdicts.reason[members], verdicts.account[members] = judged
            fits.append(replace(fit, chain=chosen, track=replace(fit.track, index=members[fit.track.index])))
    fit = Fit.gathered(fits)
    vertex = vertex_of_points(fit.track, fit.model, chains.offsets)
    return tabulate(chains, fit.model, vertex, verdicts, fit.noise, fit.track.redundancy)


def _through_shots(chains: Chains, lines: Elements) -> FittedLines:
    """Each shot is a vertex, so nothing needs measuring: the tables are made for the first shots, and filled in."""
    count, size = len(chains), len(chains.points)
    firsts = chains.with_points(chains.offsets[:-1], np.arange(count + 1))
    model = Model(lines, np.zeros(len(lines.vertices), np.intp), np.full(len(lines.vertices), np.nan))
    fitted = tabulate(firsts, model, lines.offsets[:-1], Verdicts.exact(count), np.full(count, np.nan))
    own, line = runs.ranges(lines.offsets[:-1], chains.sizes), runs.run_of_member(chains.offsets)
    segment, n_segments = own - lines.is_last[own] - line, len(fitted.segments.line)
    return replace(
        fitted,
        points=PointTable(Verdicts.exact(size).reason, line, segment, lines.chainage[own], np.zeros(size)),
        lines=replace(fitted.lines, n_points=chains.sizes),
        segments=replace(fitted.segments, n_points=np.bincount(segment), rms=np.zeros(n_segments)),
        accounts=np.outer(chains.sizes, np.arange(len(Account)) == Account.EXACT),
    )


def _with_left_out(fitted: FittedLines, figures: Figures, dropped: int) -> PointTable:
    """A shot that closed its ring is a duplicate of the ring's first. The dropped shots come last."""
    rows = np.r_[np.arange(len(figures.shot)), figures.offsets[figures.repeats[:, 1]], np.full(dropped, NONE)]
    points = fitted.points.picked(rows)
    points.reason[len(figures.shot) :] = Reason.DUPLICATE
    points.reason[rows == NONE] = Reason.DROPPED
    return points


def _why_no_figure(table: CodeTable) -> str:
    message = "No code joins two shots into a line."
    if table.point_codes:
        named = ", ".join(table.point_codes[:MOST_NAMED])
        message += f" These name points: {named}. To draw one of them, give a list of point codes without it."
    if table.names:
        message += f" These have no two shots in different places to join: {', '.join(table.names[:MOST_NAMED])}."
    return f"{message} Check that the right field is read as the code."

"""Lines that were fitted apart, refitted with one vertex for each junction."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints, unit
from ..base.chains import FREE
from ..base.results import Account
from ..geometry.moments import Moments
from .fit import Fit
from .joint import place_vertices
from .model import VERTEX_PRICE, Model, Track
from .pieces import position_variance

STRAIN = 3 * VERTEX_PRICE  # the chi-square by which a junction may pull a line's end aside
FEWEST = 4  # points of a segment that can spare one for a link


def join_at_junctions(fit: Fit, account: Ints, may_link: Bools) -> Model:
    """An exact line keeps its ends. One that `may_link` takes a further vertex rather than leave its points.

    `account` has an `Account` for each point that the track indexes.
    """
    is_exact = runs.maxima(account[fit.track.index], fit.track.offsets) == Account.EXACT

    def placed_anew(track: Track, model: Model, is_exact: Bools) -> Model:
        # Only legs and ends move: a curve's chords have too few points each to be fitted by themselves.
        is_leg = runs.maxima(account[track.index] == Account.POLYLINE, model.point_offsets)
        is_free = is_leg | np.roll(is_leg, 1) | model.is_first | model.is_last
        return place_vertices(track, model, is_exact[model.chain] | ~is_free)

    junctions, model = fit.track.junctions, fit.model
    meets = junctions != FREE
    ends = model.vertices[_ends(model)]
    is_open = np.zeros(junctions.max() + 2, bool)  # the last entry serves the free ends
    is_open[junctions[meets & ~is_exact[:, None]]] = True
    place = np.zeros(len(is_open), complex)
    place[junctions] = ends
    is_open[junctions[meets & (place[junctions] != ends)]] = True
    chosen = np.flatnonzero(is_open[junctions].any(axis=1))
    if not len(chosen):
        return model
    part = _on_chords(fit.take(chosen), account)
    placed = placed_anew(part.track, part.model, is_exact[chosen])
    is_strained = _is_strained(part, placed) & (meets & (may_link & ~is_exact)[:, None])[chosen]
    if is_strained.any():
        linked = _with_links(part, is_strained)
        placed = placed_anew(part.track, linked, is_exact[chosen])
    return Fit.gathered([fit, replace(part, model=placed)]).model


def _on_chords(fit: Fit, account: Ints) -> Fit:
    """With the points of curves at their feet: the curve has weighed them already, and knows their blunders."""
    track, lines, vertex = fit.track, fit.model.elements, runs.run_of_member(fit.model.point_offsets)
    aside = lines.locate(track.points, vertex)[1] * (account[track.index] == Account.CURVE) * ~track.held
    return replace(fit, track=replace(track, points=track.points - 1j * aside * lines.start_heading[vertex]))


def _ends(model: Model) -> Ints:
    """(chains, 2) the first and the last vertex."""
    return np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])


def _is_strained(apart: Fit, joined: Model) -> Bools:
    """(chains, 2) the ends that joining has moved farther aside than their own points allow."""
    track, model = apart.track, apart.model
    end = _ends(model)
    segment = end - np.arange(2)
    line = Moments.of_runs(track.points, model.point_offsets, track.weights).take(segment)
    local = (joined.vertices[end] - line.centre) * line.direction.conj()
    is_aside = local.imag**2 > STRAIN * track.redundancy[:, None] * position_variance(line, local.real)
    is_long = runs.sizes_of(model.point_offsets)[segment] >= FEWEST
    return is_aside & is_long & (np.abs(local.imag) > apart.noise[:, None]) & ~model.is_held(track)[end]


def _with_links(apart: Fit, is_strained: Bools) -> Model:
    """With a vertex at the last point but one of each strained end."""
    track, model = apart.track, apart.model
    chain, side = np.nonzero(is_strained)
    start = _ends(model)[chain, side] - side
    point = np.where(side, track.offsets[chain + 1] - 2, track.offsets[chain] + 1)
    heading = unit(model.vertices[start + 1] - model.vertices[start])
    foot = model.vertices[start] + heading * ((track.points[point] - model.vertices[start]) * heading.conj()).real
    return Model.straight(
        np.insert(model.vertices, start + 1, foot),
        model.offsets + runs.offsets_of(is_strained.sum(axis=1)),
        np.insert(model.first_point, start + 1, point + side),
    )

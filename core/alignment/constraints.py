"""What the user asks of an alignment: held points, fixed radii and bearings, limits and round radii."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats
from ..base.chains import Chains
from ..base.errors import InputError
from ..base.options import FitOptions, Fixed
from ..base.progress import Progress
from ..geometry.elements import Elements, Kind
from ..model.noise import is_outlier
from ..polyline.locate import Places
from ..polyline.model import Track
from .adjustment import Adjusted, Equations, adjust, feet_of
from .draft import Draft
from .estimation import Estimate

HEAVY = 1000.0  # times a point's weight, where it is held
ROUNDABLE = 3.0  # standard errors by which rounding or a limit may change a radius
LOOSE = 0.1  # drag: for the standard errors, a knot is free to slide as far as its elements are long
INSIDE = 1e-6  # of a limit on the radius, so that rounding does not cross it
MET = 1e-4  # the share of a fixed radius, and the radians, by which a held point may still change them


def constrain(found: Estimate, options: FitOptions, progress: Progress) -> Adjusted:
    """The fit under all constraints, with the standard errors of its radii."""
    fit, weight = found.fit, found.weight
    development = fit.draft.development
    if options.fixed or development.track.held.any():
        weight = weight * np.where(development.track.held, HEAVY, 1)
        draft = _with_fixed(_snapped(fit, found.scale), fit.feet, options.fixed)
        fit = adjust(draft, feet_of(draft, fit.feet.vertex), weight, progress)

    knots, curvature = fit.draft.knots, fit.draft.lines.start_curvature
    is_free = knots.is_curved & ~knots.is_spiral & np.isnan(knots.curvature)
    size = np.where(is_free & (curvature != 0), np.abs(curvature), np.nan)
    error = Equations(fit.draft, fit.feet, weight, LOOSE).curvature_errors()
    error *= (found.noise / found.scale * np.sqrt(found.drift))[knots.chain]
    radius, radius_se = 1 / size, error / size**2
    # A radius is rounded, or brought within the limits, where the points allow it.
    least, most = (options.min_radius or 0) * (1 + INSIDE), (options.max_radius or np.inf) * (1 - INSIDE)
    wanted = np.clip(radius, least, most)
    if options.radius_step:
        rounded = np.clip(np.maximum(np.round(radius / options.radius_step), 1) * options.radius_step, least, most)
        wanted = np.where(np.abs(rounded - radius) <= ROUNDABLE * radius_se, rounded, wanted)
    is_new = (wanted != radius) & (np.abs(wanted - radius) <= ROUNDABLE * radius_se)
    if is_new.any():
        fixed = np.where(is_new, np.copysign(1 / wanted, curvature), knots.curvature)
        fit = adjust(fit.draft.changed(curvature=fixed), fit.feet, weight, progress)
    return fit._replace(draft=fit.draft.changed(radius_se=radius_se))


def beyond_limits(lines: Elements, options: FitOptions) -> Bools:
    """The curves whose least radius is not within the limits."""
    radius = 1 / (np.maximum(np.abs(lines.start_curvature), np.abs(lines.end_curvature)) + TINY)
    return lines.is_curved & ((radius < (options.min_radius or 0)) | (radius > (options.max_radius or np.inf)))


def through_held(fit: Adjusted) -> Draft:
    """The draft with a knot at each held point."""
    draft, development = fit.draft, fit.draft.development
    lines, held = draft.lines, np.flatnonzero(development.track.held & ~fit.is_unfitted)
    points, element = development.track.points[held], fit.feet.vertex[held]
    share = fit.feet.along[held] / fit.equations.length[element]
    order = np.lexsort([share, element])
    order = order[((points != lines.start[element]) & (points != lines.end[element]))[order]]
    held, element = held[order], element[order]
    station = draft.lapped(development.chain[held], development.keys.imag[held])
    station = np.clip(station, draft.knots.station[element], draft.knots.station[element + 1])
    return draft.cut(element, share[order], points[order], station)


def _snapped(fit: Adjusted, noise: Floats) -> Draft:
    """A knot that is within the noise of a held point moves to it, which saves a sliver of an element."""
    draft, development = fit.draft, fit.draft.development
    held = np.flatnonzero(development.track.held)
    points, element = development.track.points[held], fit.feet.vertex[held]
    knot = draft.twin[element + (2 * fit.feet.along[held] > draft.lines.length[element])]
    is_near = ~is_outlier(np.abs(points - draft.knots.point[knot]), noise[development.chain[held]] ** 2)
    is_near &= ~draft.knots.is_pinned[knot]
    return draft.pinned(knot[is_near], points[is_near])


def on_track(chains: Chains, track: Track, fixed: tuple[Fixed, ...]) -> list[tuple[int, Fixed]]:
    """Each mark's chain, and the mark on the nearest point in order that takes part in the fit."""
    marks = []
    for mark in fixed:
        found = np.flatnonzero(chains.points == complex(mark.x, mark.y))
        if not len(found):
            raise InputError(f"The {_named(mark)} is on a point that is on no line. Give it to another point.")
        chain = int(runs.run_at(found[:1], chains.offsets)[0])
        own = slice(*track.offsets[chain : chain + 2])
        point = track.points[own][np.abs(track.index[own] - found[0]).argmin()]
        marks.append((chain, replace(mark, x=point.real, y=point.imag)))
    return marks


def _with_fixed(draft: Draft, feet: Places, fixed: tuple[Fixed, ...]) -> Draft:
    """With the radius or the bearing of the elements that hold the marked points."""
    knots, points = draft.knots, draft.development.track.points
    curvature, heading = knots.curvature.copy(), knots.heading.copy()
    for mark in fixed:
        for element in feet.vertex[points == complex(mark.x, mark.y)]:
            if mark.radius and knots.is_curved[element] and not knots.is_spiral[element]:
                curvature[element] = np.copysign(1 / mark.radius, knots.sweep[element])
            if mark.bearing is not None and not knots.is_curved[element]:
                angle = np.radians(90 - mark.bearing)
                is_back_bearing = (draft.lines.start_heading[element] * np.exp(-1j * angle)).real < 0
                heading[element] = angle + np.pi * is_back_bearing
    return draft.changed(curvature=curvature, heading=heading)


def check_fixed(lines: Elements, marks: list[tuple[int, Fixed]]) -> None:
    """Refuse a result that lacks a fixed radius or bearing."""
    for chain, mark in marks:
        own = slice(lines.offsets[chain], lines.offsets[chain + 1] - 1)
        has_radius = np.abs(np.abs(lines.start_curvature[own]) * (mark.radius or 0) - 1) < MET
        has_bearing = np.abs((lines.start_heading[own] * np.exp(1j * np.radians(mark.bearing or 0))).real) < MET
        lacks_radius = mark.radius and not (has_radius & (lines.kind[own] == Kind.ARC)).any()
        if lacks_radius or (mark.bearing is not None and not (has_bearing & ~lines.is_curved[own]).any()):
            raise InputError(
                f"The {_named(mark)} cannot be kept. Its point must lie near the middle of "
                f"{'an arc' if mark.radius else 'a straight'} that has no other fixed value, and the value must leave "
                "room for the elements beside it, for the held points and for the tolerance."
            )


def _named(mark: Fixed) -> str:
    return f"fixed radius of {mark.radius:g} m" if mark.radius else f"fixed bearing of {mark.bearing:g} degrees"

"""From the engine's lines to alignments."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, turn_angle
from ..base.chains import FREE, Chains
from ..base.options import FitOptions, Role
from ..base.parallel import blocks_of, map_threads
from ..base.progress import Progress
from ..model.noise import is_outlier, noise_factor
from ..polyline.fit import Fit
from ..polyline.locate import locate_points, vertex_of_points
from ..polyline.model import Track
from .constraints import beyond_limits, check_fixed, constrain, on_track, through_held
from .development import GENTLE, Development
from .draft import Draft
from .estimation import FEWEST, Noise, estimate, first_noise
from .faults import find_faults, mended
from .layout import Rules
from .samples import Parabolas

BLOCK = 50_000  # points per thread at a time
SHARP = np.radians(60)  # a vertex of the engine's line that turns more is a corner
SHORTEST = 1e-6  # metres
WELL_SHOT = 8  # points to a straight, from which straights alone may replace the engine's line
CLIP = 3.0  # standard deviations
REACH = 5.0  # standard deviations within which a line passes its points
ABOVE_ENGINE = 1.5  # times its noise; beyond that and a survey's, the alignment would take shape for noise
DETAIL = 0.1  # of the tolerance: the noise that it stands for, per root of the points on a segment
# Noise on a line that shows none to the engine, in metres and as a share of the spacing, whichever is less.
LEAST_NOISE = 0.001, 2e-4  # so that a drawn spiral becomes a few arcs
ROUNDING_NOISE = 0.005, 0.002  # where a few curves lie among corners, none of which may pass for noise
SURVEY_NOISE = 0.25, 0.025  # more is the shape of the line


def fit_alignments(
    chains: Chains, fit: Fit, is_out: Bools, options: FitOptions, progress: Progress
) -> tuple[Fit, Bools]:
    """Straights, arcs and clothoids in the place of the engine's straights, wherever the points bear them out.

    The noise becomes that of the alignment's residuals, and each point of the chains is judged anew against it. With a
    tolerance, which the engine's lines must keep, the result keeps it too, has no more vertices or crossings, and
    changes no verdict.
    """
    sizes = runs.sizes_of(fit.track.offsets)
    chosen = np.flatnonzero((sizes >= FEWEST) & (runs.sums(fit.model.elements.length, fit.model.offsets) > SHORTEST))
    marks = on_track(chains, fit.track, options.fixed)
    options = replace(options, fixed=tuple(mark for _, mark in marks))
    if not len(chosen):
        check_fixed(fit.model.elements, marks)
        return fit, is_out
    # Lines that are joined may cross, so with a tolerance they must be seen together.
    blocks = blocks_of(runs.offsets_of(sizes[chosen]), len(fit.track.points) if options.tolerance else BLOCK)
    chain = runs.run_of_member(chains.offsets)
    accuracy = chains.accuracy / runs.quantiles(chains.accuracy, chains.offsets)[chain]

    def align(block: slice) -> tuple[Fit, Ints, Ints]:
        own = progress if len(blocks) == 1 else progress.quiet()
        part = fit.take(chosen[block])
        weight = _members(part.track, is_out) / accuracy[part.track.index] ** 2
        return _align(part, weight, chains.role[part.track.index], chains.noise[chosen[block]], options, own)

    fits, judged, outliers = zip(*map_threads(align, blocks, progress))
    fit, is_out = Fit.gathered([fit, *fits]), is_out.copy()
    is_out[np.concatenate(outliers)] = True
    check_fixed(fit.model.elements, marks)

    is_unseen = np.isin(np.arange(len(chains)), np.concatenate(judged))[chain] & (chains.role == Role.NONE)
    is_unseen[fit.track.index] = False
    if is_unseen.any():
        error = (fit.noise[chain] * accuracy)[is_unseen]
        vertex = vertex_of_points(fit.track, fit.model, chains.offsets)[is_unseen]
        places = locate_points(chains.points[is_unseen], vertex, fit.model.elements, error, chains.is_ring)
        is_out[is_unseen] = is_outlier(places.left, error**2)
    return fit, is_out


def _members(track: Track, is_out: Bools) -> Ints:
    """How many points each of the track's is the mean of."""
    count = np.cumsum(~is_out)[track.index]
    before, after = (np.abs(count - count[near(track.offsets)]) for near in (runs.preceding, runs.following))
    return np.maximum(np.minimum(before, after), 1)


def _align(
    fit: Fit, weight: Floats, role: Ints, given: Floats, options: FitOptions, progress: Progress
) -> tuple[Fit, Ints, Ints]:
    """The lines that change; and for `fit_alignments`, the chains that it judges and their outliers."""
    track, guide, tolerance, count = fit.track, fit.model, options.tolerance, runs.sizes_of(fit.track.offsets)
    development, is_exact = Development.of(track, guide, weight, role), ~(fit.noise > 0)
    is_corner, is_ruled = _corners(development, is_exact)
    is_end = (guide.is_first | guide.is_last) & ~track.is_ring[guide.chain]
    meets = track.junctions[guide.chain, 1 * guide.is_last] != FREE
    is_pinned = is_end & (meets | guide.is_held(track) | bool(tolerance)) | is_ruled

    noise, is_rough = _noise_bounds(development, *first_noise(development), fit.noise, given, tolerance)
    # The scatter about the engine's line is partly its misfit, so it counts only where it is far above the usual noise.
    squares = weight * (development.offset / noise.first[development.chain]) ** 2
    growth = noise_factor(squares, np.ones(len(squares)), track.offsets)
    is_noisier = (growth > CLIP**2) & noise.has_outliers[development.chain]
    development = replace(development, weight=weight / np.where(is_noisier, growth, 1))
    if is_rough.any():
        is_corner |= _unsteady(development, noise.first) & is_rough[guide.chain]
    stretches = development.stretches(is_corner)
    is_shot = (is_corner | is_end) & is_exact[guide.chain] & (not tolerance)
    samples = development.samples(stretches, is_pinned | is_shot)
    is_drawn = is_exact & ~noise.has_outliers & (not tolerance)
    is_pinned |= (is_end & is_drawn[guide.chain]) | (is_corner & (is_exact[guide.chain] | bool(tolerance)))

    per_stretch = development.spacing[stretches.chain], noise.has_outliers[stretches.chain]
    rules = Rules(options.spirals, development.bounds(stretches), *per_stretch)
    pin = partial(_pinned, is_pinned=is_pinned, is_drawn=is_drawn)
    found = estimate(development, stretches, samples, rules, noise, pin, progress.part(0, 0.9))
    fitted, is_out = constrain(found, options, progress), found.weight == 0

    reach = np.full(len(track), tolerance) if tolerance else REACH * found.scale
    is_faulty = find_faults(found.fit, fitted, is_out, reach, is_drawn) | beyond_limits(fitted.draft.lines, options)
    draft = through_held(fitted._replace(draft=fitted.draft.changed(is_unfitted=is_faulty))).inflected()
    aligned = Fit(fit.chain, *mended(draft, tolerance, progress), fit.noise)

    # The engine's line stays whole, unless the alignment has a curve, a fixed bearing or plainly fewer straights.
    sizes, before = runs.sizes_of(aligned.model.offsets), runs.sizes_of(guide.offsets)
    is_simpler = (sizes < before) & (count > WELL_SHOT * (sizes - 1)) & ~is_drawn
    is_better = runs.maxima(aligned.model.elements.is_curved, aligned.model.offsets)
    is_better |= runs.maxima(np.isfinite(draft.knots.heading), draft.lines.offsets) | is_simpler
    is_better &= sizes <= before if tolerance else ~((found.noise > noise.most) & ~is_exact & ~(given > 0))
    # Its noise and outliers count where it stands for most of the points.
    is_sound = ~is_faulty[fitted.feet.vertex]
    is_judged = is_better & noise.has_outliers & (found.noise > 0)
    is_judged &= 2 * runs.sums(is_sound, track.offsets, np.intp) > count
    aligned = replace(aligned, noise=np.where(is_judged & ~(given > 0), found.noise, fit.noise))
    outliers = track.index[is_out & is_sound & is_better[development.chain]]
    return aligned.take(np.flatnonzero(is_better)), fit.chain[is_judged], outliers


def _corners(development: Development, is_exact: Bools) -> tuple[Bools, Bools]:
    """The vertices of the guide that no curve is to pass, and those of them that a role has placed."""
    guide, track = development.guide, development.track
    turn = np.abs(guide.elements.kink)
    # On a generalized line, the points show whether the turn is sudden.
    at = np.minimum(guide.first_point, track.offsets[guide.chain + 1] - 1)
    before, after = runs.preceding(track.offsets), runs.following(track.offsets)
    turns = [turn_angle(*(track.points[near] for near in (before[own], own, after[own]))) for own in (at, before[at])]
    apart = np.abs(track.points[np.array([at, before[at]])] - guide.vertices)
    nearest = np.where(apart[0] <= apart[1], at, before[at])
    is_ruled = development.role[nearest] == Role.CORNER
    is_sudden = is_exact[guide.chain] & (np.minimum(turn, np.abs(turns).max(axis=0)) > GENTLE)
    return is_ruled | (turn > SHARP) | is_sudden, is_ruled


def _noise_bounds(
    development: Development, first: Floats, doubted: Floats, known: Floats, given: Floats, tolerance: float | None
) -> tuple[Noise, Bools]:
    """The noise to start from; and the chains without noise whose points lie on no smooth line."""
    least, rounding, survey = (
        np.minimum(metres, share * development.spacing) for metres, share in (LEAST_NOISE, ROUNDING_NOISE, SURVEY_NOISE)
    )
    most = np.fmax(ABOVE_ENGINE * known, np.where(given == 0, rounding, survey))
    is_rough = ~(known > 0) & ~(first <= most)
    has_outliers = ~is_rough & (given != 0) & (first > least / 2)
    most = np.maximum(np.where(is_rough, rounding, most), least)
    least = np.where(given > 0, given, least)
    most = np.where(given > 0, given, most)
    if tolerance:
        crowd = runs.sizes_of(development.track.offsets) / (runs.sizes_of(development.guide.offsets) - 1)
        least = most = np.minimum(DETAIL * np.sqrt(crowd), 1) * tolerance
        has_outliers = is_rough = np.zeros(len(first), bool)
    return Noise(np.fmax(np.fmin(doubted, most), least), least, most, has_outliers), is_rough


def _unsteady(development: Development, noise: Floats) -> Bools:
    """The vertices of the guide that are too far from four points on one curve to be a part of it."""
    shots = development.shots.scaled(noise)
    index = runs.windows(np.arange(len(shots.station)), shots.offsets, FEWEST)
    is_steady = Parabolas.of(shots, index.ravel(), np.full(len(index), FEWEST)).misfit < CLIP**2
    is_far = np.convolve(is_steady, np.ones(FEWEST))[2:-1] == 0
    return runs.maxima(is_far, development.guide.point_offsets)


def _pinned(draft: Draft, is_pinned: Bools, is_drawn: Bools) -> Draft:
    """With the knots fixed that stand on the marked vertices of the guide. A drawn line has its corners at vertices."""
    development, knots = draft.development, draft.knots
    at = np.flatnonzero((knots.continuity == 0) & (draft.twin == np.arange(len(draft.twin))))
    vertex = development.vertex_at(knots.chain[at], knots.station[at])
    vertex += 2 * knots.station[at] > development.vertex_station[vertex] + development.vertex_station[vertex + 1]
    points = development.guide.vertices[vertex]
    stays = is_drawn[knots.chain[at]] | (is_pinned[vertex] & (points == knots.point[at]))
    stays |= knots.is_unfitted[at] | knots.is_unfitted[draft.previous[at]]
    station = knots.station.copy()
    station[at[stays]] = development.vertex_station[vertex[stays]]
    return draft.changed(station=station).pinned(at[stays], points[stays])

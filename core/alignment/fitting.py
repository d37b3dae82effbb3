"""From the engine's polylines to alignments."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.chains import FREE
from ..base.options import FitOptions
from ..base.parallel import blocks_of, map_threads
from ..base.progress import Progress
from ..polyline.fit import Fit
from ..polyline.model import Model, Track
from . import exact, held, tolerance
from .alignment import Alignment
from .bulges import find_bulges
from .cells import Cells, lay_out
from .corners import corners_of_stubs, shot_corners
from .joint import adjust
from .junctions import Ends, meeting_places
from .limits import Limits
from .models import as_model
from .precision import radius_errors
from .search import improve
from .seeding import seed
from .strays import discount_strays
from .worth import is_sound, judge

BLOCK = 10_000  # vertices of the polylines per thread at a time
FINAL_ITERATIONS = 8
ATTEMPTS = 5  # at a chain that crosses or bulges, each with more of its vertices pinned


@dataclass(frozen=True)
class _Draft:
    """Some chains, each aligned by itself."""

    polylines: Fit
    cells: Cells
    alignment: Alignment


def fit_arcs(track: Track, model: Model, noise: Floats, options: FitOptions, progress: Progress) -> tuple[Track, Model]:
    """Straights and arcs in place of the straight model, on the chains where they fit better for their price.

    With a tolerance, which the model must keep, the result keeps it too and has no more vertices or crossings.
    `noise` is as in `Fit`.
    """
    polylines = Fit(np.arange(len(track)), track, model, noise)
    is_end = (model.is_first | model.is_last) & ~track.is_ring[model.chain]
    is_pinned = model.is_held(track) & is_end
    if options.tolerance is None:
        fit = _align(polylines, polylines.chain, is_pinned, options, progress)
        return fit.track, fit.model

    is_pinned |= is_end
    fit, chains, attempt = polylines, polylines.chain, 0
    while len(chains):
        if attempt < ATTEMPTS:
            aligned = _align(polylines, chains, is_pinned, options, progress.quiet() if attempt else progress)
        else:
            aligned = polylines
        fit, attempt = Fit.gathered([fit, aligned.take(chains)]), attempt + 1
        crossings = tolerance.new_crossings(model, fit.model, track.junctions, options.tolerance, progress)
        bulges = find_bulges(fit.track, fit.model, model, options.tolerance)
        is_beside = tolerance.beside(model, *crossings, options.tolerance)
        is_beside |= tolerance.beside(model, *bulges, options.tolerance)
        chains = np.flatnonzero(
            runs.maxima(is_beside, model.offsets) & runs.maxima(fit.model.elements.is_curved, fit.model.offsets)
        )
        is_pinned |= is_beside
    return fit.track, fit.model


def _align(polylines: Fit, chains: Ints, is_pinned: Bools, options: FitOptions, progress: Progress) -> Fit:
    """All the lines, with the chosen chains aligned. `is_pinned` marks vertices that must stay."""
    track, model, limits = polylines.track, polylines.model, Limits.of(options)
    sizes = runs.sizes_of(model.offsets)
    has_length = runs.maxima((model.vertices != np.roll(model.vertices, -1)) & ~model.is_last, model.offsets)
    meets = (track.junctions != FREE) & ~track.is_ring[:, None] & (options.tolerance is None)
    chains = chains[(has_length & ((sizes > 2) | meets.any(axis=1)))[chains]]
    if not len(chains):
        return polylines
    blocks = [chains[block] for block in blocks_of(runs.offsets_of(sizes[chains]), BLOCK)]
    searching = progress.part(0, 0.9)

    def draft(block: Ints) -> _Draft:
        pins = is_pinned[runs.ranges(model.offsets[block], sizes[block])]
        return _draft(polylines.take(block), pins, options, searching if len(blocks) == 1 else searching.quiet())

    drafts = map_threads(draft, blocks, searching)
    home = model.vertices[np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])]
    places = _junction_places(drafts, chains, home, track.junctions, meets) if meets.any() else home

    def finish(draft: _Draft) -> list[Fit]:
        chain = draft.polylines.chain
        changed = np.flatnonzero(draft.alignment.has_arcs | (places != home)[chain].any(axis=1))
        if not len(changed):
            return []
        alignment = draft.alignment.ending_at(places[chain], meets[chain])
        return [_finish(replace(draft, alignment=alignment), changed, limits, options.tolerance, progress.quiet())]

    return Fit.gathered(
        [polylines, *(fit for fits in map_threads(finish, drafts, progress.part(0.9, 1)) for fit in fits)]
    )


def _draft(polylines: Fit, is_pinned: Bools, options: FitOptions, progress: Progress) -> _Draft:
    track, model, limits = polylines.track, polylines.model, Limits.of(options)
    if options.tolerance is None:
        track = discount_strays(track, polylines.noise > 0)
    cells, polyline = lay_out(track, model, polylines.noise == 0)
    is_pinned = is_pinned | (model.is_held(track) & cells.is_exact[model.chain])
    if options.tolerance is None:
        is_pinned |= shot_corners(track, model) & ~cells.is_exact[model.chain]
    polyline = polyline.pinning(is_pinned[~model.is_last], is_pinned[model.is_last])
    may_go = ~cells.is_exact[polyline.line]
    if cells.is_exact.any():
        track, is_steady = exact.find_curves(track, cells.is_exact, polyline)
        cells, polyline = lay_out(track, model, cells.is_exact)[0], exact.pin_corners(cells, polyline, is_steady)
        may_go |= is_steady
    if options.tolerance is not None:
        cells = tolerance.coarsened(cells, polyline, options.tolerance)

    alignment = _search(cells, polyline, may_go, limits, progress)
    if options.tolerance is not None:
        alignment = tolerance.draw_in(track, model, cells, alignment, limits, options.tolerance, progress)
        is_worth_it = is_sound(cells, alignment)
    else:
        if cells.is_exact.any():
            alignment = exact.snap_corners(cells, alignment)
        is_worth_it, is_near_miss = judge(cells, polyline, alignment)
        # One notch whose short sides swing loose can cost more than all the line's arcs gain.
        is_loose = corners_of_stubs(model) & ~cells.is_exact[model.chain]
        again = np.flatnonzero(is_near_miss & runs.maxima(is_loose, model.offsets))
        if len(again):
            held_fast = polyline.pinning(is_loose[~model.is_last], np.False_).take(again)
            retried = _search(cells, held_fast, may_go[polyline.members(again)], limits, progress.quiet())
            alignment = alignment.replacing(again, retried)
            is_worth_it, _ = judge(cells, polyline, alignment)
    plain = np.flatnonzero(~is_worth_it)
    return _Draft(polylines, held.pulling(track, model, cells), alignment.replacing(plain, polyline.take(plain)))


def _search(cells: Cells, polyline: Alignment, may_go: Bools, limits: Limits, progress: Progress) -> Alignment:
    return improve(cells, seed(cells, polyline, may_go, limits, progress), limits, progress)


def _junction_places(drafts: list[_Draft], chains: Ints, home: Points, junctions: Ints, meets: Bools) -> Points:
    """(chains, 2) where each chain is to start and end."""
    ends = Ends(
        *(np.concatenate(column) for column in zip(*(Ends.of(draft.cells, draft.alignment) for draft in drafts)))
    )
    has_arcs = np.concatenate([draft.alignment.has_arcs for draft in drafts])
    is_left_out = np.ones(len(home), bool)
    is_left_out[chains] = False
    row, side = np.nonzero(meets[chains] & ~np.isin(junctions[chains], junctions[is_left_out]))
    places, at = home.copy(), (chains[row], side)
    places[at] = meeting_places(
        Ends._make(column[row, side] for column in ends), home[at], junctions[at], has_arcs[row]
    )
    return places


def _finish(draft: _Draft, changed: Ints, limits: Limits, reach: float | None, progress: Progress) -> Fit:
    """The fit of the changed lines of a draft. `reach` is the tolerance."""
    cells, alignment, polylines = draft.cells, draft.alignment, draft.polylines
    if reach is None:
        alignment = alignment.replacing(
            changed, adjust(cells, alignment.take(changed), limits, FINAL_ITERATIONS, progress)[0]
        )
    errors = radius_errors(cells, alignment) * np.sqrt(polylines.track.redundancy)[alignment.line]
    order, model = as_model(cells, alignment, errors)
    lines = model.elements
    model = replace(model, elements=replace(lines, sweep=limits.sweeps(lines.start, lines.end, lines.sweep)))
    track = polylines.track.reordered(order)
    model = held.through_held(track, model, limits, ~cells.is_exact)
    if reach is None and cells.is_exact.any():
        model = tolerance.reach_every_point(track, model, limits, exact.tolerances(cells), progress)
    elif reach is not None:
        model = tolerance.reach_every_point(track, model, limits, np.full(len(track), reach), progress)
        changed = changed[(runs.sizes_of(model.offsets) <= runs.sizes_of(polylines.model.offsets))[changed]]
    model = replace(model, radius_se=np.where(model.elements.is_curved, model.radius_se, np.nan))
    return replace(polylines, track=track, model=model).take(changed)

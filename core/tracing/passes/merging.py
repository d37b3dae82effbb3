"""From passes to chains: the scale, lines laid along the passes, their junctions, and the mean on each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base import runs
from ...base.arrays import Ints
from ...base.chains import FREE, Chains
from ...base.options import FitOptions
from ...base.parallel import blocks_of, map_threads
from ...base.progress import Progress
from ...base.results import NONE
from ...geometry.neighbours import totals
from ...ordered.courses import courses_of
from ...ordered.times import GOOD_RECEIVER, WORST_ERROR
from .averaging import end_to_end, is_segment, main_lines
from .consensus import Merged, chains_of
from .laying import lay_lines
from .linking import link
from .matching import STEP, hairpins, settled
from .routing import routed
from .sampling import least_step, sample
from .scatter import ROAD, Known, measure_scatter

BLOCK = 25_000  # fixes of whole groups, which bounds the memory
FEWEST_STEPS = 20  # along the passes of a group, however wide their scatter


def merge_passes(passes: Chains, group: Ints, known: Known, options: FitOptions, progress: Progress) -> list[Merged]:
    """The lines of the groups whose passes are named, or go over the same ground more than once, block by block."""
    # Ties are broken by the order of the passes, which must therefore be their own.
    first, last = passes.points[passes.offsets[:-1]], passes.points[passes.offsets[1:] - 1]
    order = np.lexsort([runs.sums(passes.points, passes.offsets), last, first, group])
    by_group = runs.offsets_of_labels(group)
    blocks = blocks_of(passes.offsets[by_group], BLOCK)

    def merged(block: slice) -> Merged | None:
        own, part = order[by_group[block.start] : by_group[block.stop]], progress.quiet() if blocks[1:] else progress
        return _merged(passes.take(own), group[own], known, options, part)

    return list(filter(None, map_threads(merged, blocks, progress)))


def _merged(passes: Chains, group: Ints, known: Known, options: FitOptions, progress: Progress) -> Merged | None:
    is_named, one_path = known.is_named, known.one_path
    courses = courses_of(passes, group)
    # Every distance between the tracks of one path counts as scatter, so their chords must cut no bends.
    measured = routed(courses, np.full(len(is_named), GOOD_RECEIVER)) if one_path else courses
    scatter = measure_scatter(measured, known, progress)
    is_wanted = (is_named | scatter.repeats)[group]
    if not is_wanted.any():
        return None
    if not is_wanted.all():
        passes, group = passes.take(np.flatnonzero(is_wanted)), group[is_wanted]
        courses = courses_of(passes, group)
    progress.reach(0.1)
    is_short = is_segment(courses.paths, scatter.widest) & one_path
    scale, deviation = np.where(is_short, scatter.widest, [scatter.scale, scatter.deviation])
    scale = np.full(len(is_named), options.noise) if options.noise else scale
    longest = np.zeros(len(scale))
    np.maximum.at(longest, group, runs.sums(courses.paths.steps, courses.paths.offsets))
    step = np.maximum(np.minimum(STEP * scale, longest / FEWEST_STEPS), least_step(courses, len(scale)))
    samples = sample(routed(courses, scale), step, scale, 4 * scale if one_path else np.minimum(ROAD, 4 * scale))
    network = link(*lay_lines(samples, progress.part(0.1, 0.7)), samples, WORST_ERROR / step, progress)
    lines, is_ring = network.paths, network.is_ring
    junctions = np.where(network.degree > 2, network.path[network.ends], FREE)
    if one_path:
        lines, is_ring = main_lines(lines, is_ring, samples.paths, WORST_ERROR / step)
        junctions = np.full((len(is_ring), 2), FREE)
    if not len(is_ring):
        return None
    lines, found = settled(lines, samples, (junctions == FREE) & ~is_ring[:, None], one_path, progress)
    lines = end_to_end(lines, samples.paths, is_short) if is_short.any() else lines
    progress.reach(0.9)
    place, meeting = lines.place * step[lines.group], lines.ends[junctions != FREE]
    label = np.unique(junctions[junctions != FREE], return_inverse=True)[1]
    place[meeting] = (totals(label, place[meeting], 0) / np.bincount(label))[label]
    noise = np.hypot(deviation, scatter.jitter)[lines.group[lines.offsets[:-1]]]
    shape = replace(Chains.of(place, lines.offsets), is_ring=is_ring, junctions=junctions, noise=noise)
    # The errors of a mean are slow, so its middle says little about its ends, or the tips of its hairpins.
    is_held = np.isin(np.arange(len(place)), np.append(lines.ends[~is_ring & one_path], hairpins(lines)[0]))
    shape = replace(shape, source=np.full(len(place), NONE)).holding(is_held)
    return chains_of(shape, lines, found, samples, passes, is_named, options)

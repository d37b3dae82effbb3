"""From passes to chains: the scale, lines laid along the passes, their junctions, and the mean on each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Ints
from ...base.chains import FREE, Chains
from ...base.options import FitOptions
from ...base.progress import Progress
from ...geometry.paths import Paths, offsets_of_groups
from ...ordered.times import WORST_ERROR
from ..search import least_of_each
from .consensus import Merged, chains_of
from .laying import lay_lines
from .linking import link
from .matching import STEP, settled
from .sampling import courses_of, least_step, sample
from .scatter import ROAD, measure_scatter

MAIN = 0.8  # of a network's length; such a line is the path, and the rest is astray
FEWEST_STEPS = 20  # along the passes of a group, however wide their scatter


def merge_passes(
    passes: Chains,
    group: Ints,
    is_named: Bools,
    is_logged: Bools,
    one_path: bool,
    options: FitOptions,
    progress: Progress,
) -> Merged | None:
    """The lines of the groups whose passes are named, or go over the same ground more than once; None without any.

    `group` is that of each pass. For each group, `is_named` says that the user has told its passes apart, and
    `is_logged` that they come from a receiver. With `one_path`, each group gives exactly one line.
    """
    # Ties are broken by the order of the passes, which must therefore be their own.
    first, last = passes.points[passes.offsets[:-1]], passes.points[passes.offsets[1:] - 1]
    order = np.lexsort([runs.sums(passes.points, passes.offsets), last, first, group])
    passes, group = passes.take(order), group[order]
    courses = courses_of(passes, group)
    scatter = measure_scatter(courses, is_named, is_logged, one_path)
    is_wanted = (is_named | scatter.repeats)[group]
    if not is_wanted.any():
        return None
    if not is_wanted.all():
        passes, group = passes.take(np.flatnonzero(is_wanted)), group[is_wanted]
        courses = courses_of(passes, group)
    progress.reach(0.1)
    scale = np.full(len(is_named), options.noise) if options.noise else scatter.scale
    longest = np.zeros(len(scale))
    np.maximum.at(longest, group, runs.sums(courses.paths.steps, courses.paths.offsets))
    step = np.maximum(np.minimum(STEP * scale, longest / FEWEST_STEPS), least_step(courses, len(scale)))
    samples = sample(courses, step, scale, 4 * scale if one_path else np.minimum(ROAD, 4 * scale))
    network = link(*lay_lines(samples, progress.part(0.1, 0.7)), samples, WORST_ERROR / step, progress)
    lines = Paths(network.places, network.offsets, network.nodes.group[network.path])
    ends = network.path[network.ends]
    is_ring, junctions = (
        (ends[:, 0] == ends[:, 1]) & (network.degree[:, 0] == 2),
        np.where(network.degree > 2, ends, FREE),
    )
    if one_path:
        lines, is_ring = _one_path(lines, is_ring, samples.paths)
        junctions = np.full((len(is_ring), 2), FREE)
    if not len(is_ring):
        return None
    lines, found = settled(lines, samples, (junctions == FREE) & ~is_ring[:, None], one_path)
    progress.reach(0.9)
    noise = np.hypot(scatter.deviation, runs.quantiles(courses.jitter, offsets_of_groups(group, len(step))))
    shape = replace(Chains.of(lines.place * step[lines.group], lines.offsets), is_ring=is_ring, junctions=junctions)
    return chains_of(shape, lines, found, samples, passes, noise, is_named, options)


def _one_path(lines: Paths, is_ring: Bools, passes: Paths) -> tuple[Paths, Bools]:
    """For each group, its main line or else its longest pass."""
    both = lines.joined(passes)
    length, group = runs.sums(both.steps, both.offsets), both.group[both.offsets[:-1]]
    is_line = np.arange(len(length)) < len(is_ring)
    is_main = is_line & (length > MAIN * np.bincount(group, length * is_line)[group])
    best = least_of_each(group, np.where(is_main, -np.inf, np.where(is_line, 0, -length)))
    at, offsets = runs.members(both.offsets, best, np.zeros(len(best), bool))
    return Paths(both.place[at], offsets, both.group[at]), np.append(is_ring, False)[np.minimum(best, len(is_ring))]

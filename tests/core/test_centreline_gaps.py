"""Gaps in a road mask: which are bridged, and which are not."""

import numpy as np
import pytest
import roadmasks
import scenes
from roadmasks import SHAPE, SIDE, THROUGH, at, degrees_of, lines_of, nodes_of, scene

from linewright.core import (
    FitOptions,
    mask_centrelines,
)
from linewright.core.base.chains import Chains
from linewright.core.base.progress import SILENT
from linewright.core.centrelines.noding import noded
from linewright.core.pipeline.engine import fit_polylines

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = 10


@pytest.mark.parametrize(
    ("paths", "degrees"),
    [
        ([THROUGH], [1, 1]),
        ([[at(180), [0, 0], at(30)]], [1, 1]),
        ([THROUGH, [[0, 0], at(90)]], [1, 1, 1, 3]),
        ([THROUGH, [at(270), at(90)]], [1, 1, 1, 1, 4]),
    ],
)
def test_a_tree_is_bridged(paths, degrees):
    tree = roadmasks.discs([[SIDE / 2, SIDE / 2]], 9, SHAPE)
    found = [degrees_of(mask_centrelines(scene(seed, paths)[0] & ~tree)) for seed in range(SEEDS)]
    assert found.count(degrees) >= SEEDS - 1


@pytest.mark.parametrize("radius", [10, 20])
def test_a_tree_in_a_hairpin_is_bridged_along_the_bend(radius):
    hairpin = np.r_[[[-80, -radius]], radius * scenes.unit(np.linspace(-np.pi / 2, np.pi / 2, 40)), [[-80, radius]]]
    misses = []
    for seed in range(30):
        mask, truth = scene(seed, [hairpin])
        lines = lines_of(mask_centrelines(mask & ~roadmasks.discs([truth[0][12 + 2 * (seed % 10)]], 6, SHAPE)))
        misses.append(scenes.separation(lines, truth).max() if len(lines) == 1 else np.inf)
    assert np.mean(np.array(misses) < 3.5) >= 0.9  # half the width


def test_a_tree_on_the_apex_of_a_tight_hairpin_is_bridged():
    hairpin = np.r_[[[-80, -10]], 10 * scenes.unit(np.linspace(-np.pi / 2, np.pi / 2, 41)), [[-80, 10]]]
    right = 0
    for seed in range(20):
        mask, truth = scene(seed, [hairpin])
        lines = lines_of(mask_centrelines(mask & ~roadmasks.discs([truth[0][21]], 6, SHAPE)))
        right += len(lines) == 1 and scenes.separation(lines, truth).max() < 3.5
    assert right >= 18


@pytest.mark.parametrize(
    ("paths", "trees", "degrees"),
    [
        ([[at(180), [0, 0], at(90)]], [[0, 0]], [1, 1]),
        ([THROUGH], [[-21, 0], [0, 0], [21, 0]], [1, 1]),
        ([THROUGH, [[0, 0], at(90)]], [[12, 0]], [1, 1, 1, 3]),
        ([THROUGH, [[0, 0], at(90)]], [[0, 15]], [1, 1, 1, 3]),
        ([THROUGH, [at(270), at(90)]], [[0, 10]], [1, 1, 1, 1, 4]),
        ([[[-100, 6], [100, 6]], [[-100, -6], [100, -6]]], [[0, 6], [0, -6]], [1, 1, 1, 1]),
    ],
    ids=["corner", "avenue", "beside a T", "above a T", "beside a crossing", "both carriageways"],
)
def test_trees_leave_the_network_as_it_is(paths, trees, degrees):
    found = []
    for seed in range(SEEDS):
        crowns = roadmasks.discs(roadmasks.turned(np.random.default_rng(seed), [trees], SIDE)[0], 6, SHAPE)
        found.append(degrees_of(mask_centrelines(scene(seed, paths)[0] & ~crowns)))
    assert found.count(degrees) >= SEEDS - 1


def test_carriageways_stay_apart_where_a_street_crosses():
    errors = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [[[-100, 5], [100, 5]], [[-100, -5], [100, -5]], [at(270), at(90)]], 7, 0.3)
        found = mask_centrelines(mask)
        errors.append(scenes.rms_error(lines_of(found), truth, 1) if degrees_of(found)[-2:] == [4, 4] else np.inf)
    assert np.sort(errors)[-2] < 0.4


def crossings(geometry):
    lines = geometry.stroked(0.01)[0]
    start, step = lines.start[~lines.is_last], (lines.end - lines.start)[~lines.is_last]
    before, after = (((own[:, None] - start) / step).imag for own in (start, start + step))
    straddles = (before * after < 0) & (np.minimum(abs(before), abs(after)) > 1e-9)
    return (straddles & straddles.T).sum() // 2


@pytest.mark.parametrize("options", [FitOptions(), FitOptions(tolerance=2), FitOptions(arcs=True)])
def test_tangles_and_blotches_are_noded(options):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        for mask in scene(seed, rng.uniform(-80, 80, (30, 2, 2)), 3, 0.2)[0], roadmasks.ragged(rng, (120, 120)) > 0:
            assert crossings(mask_centrelines(mask, options=options).fitted.geometry) == 0


def test_lines_that_cross_share_a_node_and_part_their_figures():
    x, zigzag = np.arange(41.0), np.r_[np.arange(-10.0, 10), np.arange(10.0, -11, -1)]
    chains = Chains.of(np.r_[x + 0.5j, x + 1j * zigzag], np.array([0, 41, 82]))
    parts, line = noded(fit_polylines(chains, FitOptions()), SILENT)
    assert line.tolist() == [0, 0, 0, 1, 1, 1]
    assert crossings(parts.geometry) == 0
    assert parts.geometry[0][-1].tolist() == parts.geometry[4][0].tolist() == pytest.approx([10.5, 0.5])
    assert parts.lines.length == pytest.approx(np.outer([1, 2**0.5], [10.5, 19, 10.5]).ravel())
    assert np.bincount(parts.segments.line, parts.segments.length) == pytest.approx(parts.lines.length)
    assert parts.lines.n_points.sum() == 82


@pytest.mark.parametrize(("angle", "widths"), [(12, 7), (15, 7), (20, 7), (20, [10, 5])])
def test_an_acute_crossing_is_one_junction(angle, widths):
    masks = (scene(seed, [THROUGH, [at(180 + angle), at(angle)]], widths)[0] for seed in range(30))
    assert sum(degrees_of(mask_centrelines(mask)) != [1, 1, 1, 1, 4] for mask in masks) <= (angle < 15)


def test_a_broken_median_gives_few_rungs():
    rungs = 0
    for seed in range(30):
        mask = scene(seed, [[[-200, 4.5], [200, 4.5]], [[-200, -4.5], [200, -4.5]]])[0]
        places, degrees = nodes_of(mask_centrelines(mask))
        rungs += np.sum((degrees > 2) & (np.abs(places - SIDE / 2).max(axis=1) < 100)) / 2
    assert rungs <= 6  # in 6 km, of some 150 breaks


@pytest.mark.parametrize(("median", "raggedness", "least"), [(2, 0.2, 19), (3, 0.2, 19), (3, 0.5, 17)])
def test_a_crossover_stays(median, raggedness, least):
    half = (7 + median) / 2
    paths = [[[-100, half], [100, half]], [[-100, -half], [100, -half]], [[0, -half], [0, half]]]
    found = [degrees_of(mask_centrelines(scene(seed, paths, 7, raggedness)[0])) for seed in range(20)]
    assert found.count([1, 1, 1, 1, 3, 3]) >= least


@pytest.mark.parametrize(
    "paths",
    [
        [[[-100, 0], [-20, 0]], [[20, 0], [100, 0]]],
        [[[-100, 7], [-5, 7]], [[5, -7], [100, -7]]],
        [[[-100, 6], [0, 6]], [[-100, -6], [0, -6]]],
        [THROUGH, [[0, 12], [0, 100]]],
        [THROUGH, [[0, 10], [0, 100]], [[0, -10], [0, -100]]],
    ],
    ids=["far", "offset", "side by side", "dead end", "across a road"],
)
def test_nothing_else_is_bridged(paths):
    for seed in range(SEEDS):
        assert degrees_of(mask_centrelines(scene(seed, paths)[0])) == [1, 1] * len(paths)


def test_very_ragged_carriageways_make_no_u_turn_at_the_border():
    paths = [[[-200, 8], [200, 8]], [[-200, -8], [200, -8]]]
    assert sum(len(mask_centrelines(scene(seed, paths, 7, 1)[0]).width) < 2 for seed in range(200)) <= 1


def test_the_maximum_gap_rules():
    mask = scene(0, [[[-100, 0], [-20, 0]], [[20, 0], [100, 0]]])[0]
    assert [len(mask_centrelines(mask, options=FitOptions(max_gap=gap)).width) for gap in (36, 44)] == [2, 1]


def test_a_junction_under_a_tree_gets_no_dent():
    misses = []
    for seed in range(2 * SEEDS):
        mask, truth = scene(seed, [THROUGH, [[0, 0], [0, 24]], [[0, 24], [0, 100]]], [7, 4, 7], 0.3)
        mask &= ~roadmasks.discs(truth[1][:1], 6.5, mask.shape)
        places, degrees = nodes_of(mask_centrelines(mask))
        misses += list(scenes.distances(places[degrees == 3], truth[:1]))
    assert len(misses) > SEEDS
    assert max(misses) < 2


@pytest.mark.parametrize("side_road", [[at(260), at(80)], [[0, 0], at(80)]], ids=["crossing", "T"])
def test_a_tree_that_leaves_a_neck_hides_no_junction(side_road):
    wrong = 0
    for seed in range(60):
        rng, (mask, truth) = np.random.default_rng(seed), scene(seed, [THROUGH, side_road])
        mask &= ~roadmasks.discs([truth[0].mean(axis=0) + rng.normal(0, 3.5, 2)], rng.uniform(5, 8), mask.shape)
        degrees = np.array(degrees_of(mask_centrelines(mask)))
        wrong += (degrees - 2).clip(0).sum() != 1 + np.any(side_road[0])
    assert wrong <= 5

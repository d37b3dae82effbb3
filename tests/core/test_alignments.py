"""Designed roads and railways come back from as-built surveys: clothoids, constraints, curves and grades."""

import numpy as np
import pytest
import scenes
from scenes import RAILWAY_DESIGN, ROAD_DESIGN

from linewright.core import (
    Curves,
    FitOptions,
    Fixed,
    InputError,
    Kind,
    Progress,
    Role,
    Status,
    fit_vertical_alignment,
    points_to_lines,
)
from linewright.core.alignment.layout import NO_JOINT, RAMP, Layout, Rules
from linewright.core.alignment.samples import Samples
from linewright.core.alignment.search import search

pytestmark = pytest.mark.filterwarnings("error")

ROAD, RAILWAY = scenes.designed(ROAD_DESIGN), scenes.designed(RAILWAY_DESIGN)
PVIS = [(0, 100, 0), (200, 106, 120), (420, 101, 90), (600, 103, 140), (795, 98, 0)]


def shots(truth, seed, spacing=20, noise=0.01):
    return scenes.stationed(np.random.default_rng(seed), truth, spacing, noise)[0]


def aligned(points, **options):
    return points_to_lines(points, options=FitOptions(arcs=True, **options))


def kinds(design):
    return [Kind.SPIRAL if first != last else Kind.ARC if first else Kind.STRAIGHT for _, first, last in design]


def arc_radii(fitted):
    return fitted.segments.radius[fitted.segments.kind == Kind.ARC]


@pytest.mark.parametrize(("spacing", "noise", "most"), [(5, 0.005, 0.38), (20, 0.01, 0.7)])
@pytest.mark.parametrize(("design", "truth"), [(ROAD_DESIGN, ROAD), (RAILWAY_DESIGN, RAILWAY)], ids=["road", "railway"])
def test_the_design_comes_back_with_honest_errors_and_no_kink(design, truth, spacing, noise, most):
    true_radii = np.abs(design[np.equal(kinds(design), Kind.ARC), 1])
    errors, noises, scores = [], [], []
    for seed in range(25):
        fitted = aligned(shots(truth, seed, spacing, noise), spirals=design is RAILWAY_DESIGN)
        assert np.abs(fitted.geometry.kink).max() < 1e-5
        errors.append(np.sqrt(np.mean(scenes.distances(truth[::20], list(fitted.geometry.stroked(2e-4)[0])) ** 2)))
        noises.append(fitted.lines.noise[0])
        if fitted.segments.kind.tolist() == kinds(design):
            scores.append(
                (arc_radii(fitted) - true_radii) / fitted.segments.radius_se[fitted.segments.kind == Kind.ARC]
            )
    assert len(scores) >= 20
    assert np.mean(errors) < most * noise
    assert np.mean(noises) == pytest.approx(noise, rel=0.1)
    assert np.mean(np.abs(scores) < 2) > 0.88
    assert 0.8 < np.sqrt(np.mean(np.square(scores))) < 1.25


def test_clothoids_are_continuous_in_curvature_and_drawn_within_a_millimetre():
    fitted = aligned(shots(RAILWAY, 0, 5, 0.005), spirals=True)
    lines, is_spiral = fitted.geometry, fitted.segments.kind == Kind.SPIRAL
    assert lines.start_curvature[1:] == pytest.approx(lines.end_curvature[:-1], abs=1e-8)
    length, first, last = RAILWAY_DESIGN[np.equal(kinds(RAILWAY_DESIGN), Kind.SPIRAL)].T
    gain = np.abs(1 / np.where(last, last, np.inf) - 1 / np.where(first, first, np.inf))
    assert fitted.segments.spiral_a[is_spiral] == pytest.approx(np.sqrt(length / gain), rel=0.05)
    assert np.isnan(fitted.segments.radius_end[is_spiral]).tolist() == (last == 0).tolist()
    arcs = lines.as_arcs()[0]
    assert not arcs.taper.any()
    probes, place = lines.stroked(1e-5)
    nearest = np.searchsorted(lines.as_arcs()[1], place[:-1], "right") - 1
    assert arcs.distance(probes.start[:-1], nearest).max() < 0.001


def test_a_straight_that_was_seeded_as_a_flat_arc_between_transitions_becomes_one():
    station = np.arange(0, 700, 5.0)
    curvature = np.interp(station, [100, 180, 450, 530], [-1 / 460, 0, 0, 1 / 870])
    value = 25 * np.cumsum(np.cumsum(curvature))
    samples = Samples(station, value, np.full(len(station), 0.005**-2), np.array([0, len(station)]))
    is_arc, zero = np.arange(5) % 2 == 0, np.zeros(5)
    joints = np.array([NO_JOINT, *[RAMP] * 4]), np.array([0.0, 135, 200, 415, 485]), np.array([0.0, 80, 50, 60, 80])
    layout = Layout(np.zeros(5, np.intp), *joints, zero, zero, is_arc, ~is_arc)
    rules = Rules(True, np.array([[0, 695.0]]), np.array([5.0]), np.array([True]))
    assert search(samples, layout, rules, np.array([True]), Progress()).is_arc.tolist() == [True, False, True]


def test_a_wrong_height_among_sparse_shots_does_not_upset_the_grades():
    errors = []
    for rng in map(np.random.default_rng, range(30)):
        points, station = scenes.stationed(rng, ROAD, 20, 0.01)
        truth = scenes.graded(station, PVIS)
        heights = truth + rng.normal(0, 0.01, len(station))
        heights[rng.integers(3, len(heights) - 3)] += 0.3
        vertical = fit_vertical_alignment(points_to_lines(points), heights)
        errors.append(np.abs(vertical.height_at(0 * np.arange(len(station)), station) - truth).max())
    assert np.mean(np.less(errors, 0.05)) > 0.9
    assert max(errors) < 0.5


def test_lines_that_are_not_joined_keep_their_arcs_within_a_tolerance_where_they_cross():
    arcs = []
    for seeds in np.arange(32).reshape(-1, 4):
        roads = [shots(ROAD, seed, 5, 0.2) for seed in seeds]
        group = np.repeat(range(4), len(roads[0]))
        fitted = points_to_lines(np.concatenate(roads), group=group, options=FitOptions(arcs=True, tolerance=2))
        arcs.append(np.count_nonzero(fitted.segments.kind == Kind.ARC) / len(roads))
    assert np.mean(arcs) >= 3


def test_a_road_without_transitions_gets_none():
    found = [Kind.SPIRAL in aligned(shots(ROAD, seed, 10), spirals=True).segments.kind for seed in range(20)]
    assert sum(found) <= 2


def test_a_survey_may_start_and_end_inside_a_transition():
    design = np.array([(60, 1000, 400), (120, 400, 400), (80, 400, 0), (100, 0, 0), (70, 0, -500)])
    truth = scenes.designed(design)
    found = [aligned(shots(truth, seed, 5, 0.003), spirals=True).segments.kind.tolist() for seed in range(10)]
    assert found.count(kinds(design)) >= 8


@pytest.mark.parametrize("degrees", [20, 60, 150])
def test_twelve_shots_on_one_curve_are_one_arc(degrees):
    truth = scenes.designed([(220, *[220 / np.radians(degrees)] * 2)])
    found = [aligned(shots(truth, seed)).segments.kind.tolist() for seed in range(40)]
    assert found.count([Kind.ARC]) >= 38


@pytest.mark.parametrize(("spacing", "least"), [(5, 0.9), (20, 0.6)])
def test_six_sigma_blunders_are_outliers_and_little_else_is(spacing, least):
    caught, others = [], []
    for seed in range(60):
        points = shots(ROAD, seed, spacing)
        at = np.random.default_rng(seed).integers(2, 5) + len(points) // 3 * np.arange(3)
        along = points[at + 1] - points[at - 1]
        points[at] += 0.06 * along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None]
        is_outlier = aligned(points).points.status == Status.OUTLIER
        caught.append(is_outlier[at])
        others.append(np.delete(is_outlier, at))
    assert np.mean(caught) >= least
    assert np.mean(others) < 0.005


def test_blunders_that_the_default_line_follows_cost_no_element():
    counts = []
    for rng in map(np.random.default_rng, range(40)):
        points = scenes.stationed(rng, ROAD, 10, 0.02)[0]
        points[rng.choice(np.arange(1, len(points) - 1), 3)] += 0.5 * scenes.unit(rng.uniform(0, 7, 3))
        counts.append(len(aligned(points).segments.line))
    assert np.mean(counts) < 1.2 * len(ROAD_DESIGN)


def test_lines_fitted_together_are_as_alone():
    roads = [shots(ROAD, seed, 10) for seed in range(4)]
    group = np.repeat(range(4), len(roads[0]))
    together = points_to_lines(np.concatenate(roads), group=group, options=FitOptions(arcs=True))
    assert arc_radii(together) == pytest.approx(np.concatenate([arc_radii(aligned(road)) for road in roads]), rel=1e-4)


def test_a_running_track_closes_with_two_arcs_and_two_straights():
    truth = scenes.designed([(84.4, 0, 0), (36.5 * np.pi, 36.5, 36.5)] * 2)
    for seed in range(10):
        lap = np.roll(shots(truth, seed, 4, 0.02)[:-1], 9 * seed, axis=0)
        fitted = aligned(lap, closing=1)
        assert sorted(fitted.segments.kind) == [Kind.STRAIGHT] * 2 + [Kind.ARC] * 2
        assert arc_radii(fitted) == pytest.approx(36.5, abs=0.05)
        assert np.abs(fitted.geometry.kink).max() < 1e-5


def test_a_drawn_design_comes_back_exactly():
    fitted = aligned(shots(RAILWAY, 0, 10, 0), spirals=True)
    assert fitted.segments.length == pytest.approx(RAILWAY_DESIGN[:, 0], abs=0.3)
    assert fitted.lines.max_offset[0] < 0.001


def test_radii_are_rounded_only_where_the_shots_allow_it():
    design = ROAD_DESIGN * 1.0
    design[3, 1:] = 512
    fits = [aligned(shots(scenes.designed(design), seed, 10), radius_step=50) for seed in range(10)]
    radii = np.array([arc_radii(fitted) for fitted in fits])
    assert np.mean(np.abs(radii[:, [0, 2, 3]] - [250, 200, 150]) < 1e-3) > 0.9
    assert radii[:, 1] == pytest.approx(512, abs=2)
    assert max(np.abs(fitted.geometry.kink).max() for fitted in fits) < 1e-5


@pytest.mark.parametrize("back", [0, 180])
def test_a_fixed_radius_and_a_fixed_bearing_are_kept_exactly(back):
    points, bearing = shots(ROAD, 0, 10), 90.01 - np.degrees(0.3)
    fitted = aligned(points, fixed=(Fixed(*points[15], radius=255), Fixed(*points[4], bearing=bearing + back)))
    assert fitted.segments.kind.tolist() == kinds(ROAD_DESIGN)
    assert fitted.segments.radius[1] == pytest.approx(255, abs=1e-3)
    assert fitted.segments.azimuth[0] == pytest.approx(bearing, abs=1e-5)
    assert np.abs(fitted.geometry.kink).max() < 1e-5
    assert not fitted.lines.n_outliers[0]


@pytest.mark.parametrize(("point", "value"), [(4, {"radius": 250}), (15, {"bearing": 70}), (15, {"radius": 25_000})])
def test_a_fixed_value_that_cannot_be_kept_is_refused(point, value):
    points = shots(ROAD, 0, 10)
    with pytest.raises(InputError, match="cannot be kept"):
        aligned(points, fixed=(Fixed(*points[point], **value),))


def test_held_points_divide_elements_but_not_curves():
    points = shots(RAILWAY, 0, 10)
    held = np.isin(np.arange(len(points)), [0, 10, 29, 40, 53])
    lines = points_to_lines(points, held=held, options=FitOptions(spirals=True)).geometry
    assert set(map(tuple, points[held])) <= set(map(tuple, lines[0]))
    assert np.abs(lines.kink).max() < 1e-4
    assert Curves.of(lines).radius == pytest.approx([500, 450, 900, 600], rel=0.02)


def test_the_curves_follow_the_textbook():
    design = [(100, 0, 0), (60, 0, 300), (120, 300, 300), (60, 300, 0), (100, 0, 0), (90, -200, -200), (100, 0, 0)]
    curves = Curves.of(aligned(shots(scenes.designed(design, 0), 0, 5, 0), spirals=True).geometry)
    delta = np.array([180 / 300, -90 / 200])
    shift, lead = 60**2 / (24 * 300), 30 - 60**3 / (240 * 300**2)
    assert curves.delta == pytest.approx(delta, abs=1e-4)
    assert pytest.approx(np.array([[60, 120, 60], [0, 90, 0]]), abs=0.1) == curves.lengths.T
    tangents = [(300 + shift) * np.tan(delta[0] / 2) + lead, 200 * np.tan(-delta[1] / 2)]
    assert curves.tangents == pytest.approx(np.array([tangents, tangents]), abs=0.05)
    origin = complex(*scenes.ORIGIN)
    assert curves.intersection[0] - origin == pytest.approx(100 + tangents[0], abs=0.01)
    assert curves.centre[0] - origin == pytest.approx(100 + lead + (300 + shift) * 1j, abs=0.03)


@pytest.mark.parametrize(("spacing", "least"), [(5, 18), (20, 17)])
def test_grades_and_vertical_curves_come_back(spacing, least):
    found, errors = [], []
    for rng in map(np.random.default_rng, range(20)):
        points, station = scenes.stationed(rng, ROAD, spacing, 0.01)
        truth = scenes.graded(station, PVIS)
        heights = truth + rng.normal(0, 0.01, len(station))
        heights[len(heights) // 9] += 0.3  # a wrong rod height
        vertical = fit_vertical_alignment(aligned(points), heights)
        errors.append(vertical.height_at(0 * np.arange(len(station)), station) - truth)
        if len(vertical.line) == len(PVIS) and vertical.is_outlier[len(heights) // 9]:
            found.append(np.column_stack([vertical.chainage, vertical.height, vertical.length]))
    assert len(found) >= least
    assert (np.abs(np.median(found, axis=0) - PVIS) < [1, 0.02, 3]).all()
    assert np.median(np.sqrt(np.mean(np.square(errors), axis=1))) < 0.006


def test_a_break_of_grade_has_no_curve_and_few_heights_have_no_profile():
    points, station = scenes.stationed(np.random.default_rng(0), ROAD, 5, 0.01)
    fitted = aligned(points)
    vertical = fit_vertical_alignment(fitted, scenes.graded(station, [(0, 5, 0), (302, 11, 0), (795, 2, 0)]))
    assert vertical.chainage == pytest.approx([0, 302, 795], abs=0.1)
    assert not vertical.length.any()
    assert not len(fit_vertical_alignment(fitted, np.where(station < 12, 1.0, np.nan)).line)


def test_a_kept_shot_is_no_outlier_and_a_corner_stays_one():
    points = shots(ROAD, 0, 10)
    points[4, 1] += 0.07
    role = np.zeros(len(points), int)
    assert points_to_lines(points, role=role, options=FitOptions(arcs=True)).points.status[4] == Status.OUTLIER
    role[[4, 38]] = Role.KEEP, Role.CORNER
    fitted = points_to_lines(points, role=role, options=FitOptions(arcs=True))
    assert fitted.points.status[4] == Status.USED
    assert arc_radii(fitted) == pytest.approx([250, 500, 500, 200, 150], rel=0.03)
    assert np.hypot(*(fitted.geometry[0] - points[38]).T).min() < 1


def test_a_coil_whose_last_element_shrinks_keeps_its_tolerance():
    angles = np.sqrt(2.5 * np.arange(300))[::-1]
    for seed in (30, 48, 50):
        points = 5 * angles[:, None] * scenes.unit(angles) + np.random.default_rng(seed).normal(0, 0.002, (300, 2))
        assert points_to_lines(points, options=FitOptions(spirals=True, tolerance=0.01)).lines.max_offset.max() <= 0.01

"""A person's rulings are obeyed, however the points become chains."""

import numpy as np
import pytest

from linewright.core import (
    FitOptions,
    InputError,
    Reason,
    Role,
    Shape,
    Status,
    codes_to_lines,
    order_points,
    points_to_lines,
)
from linewright.core.pipeline.memory import FitMemory

SEEDS = range(5)
NOISE = 0.5


def road(seed, count=200, bend=0.0):
    """Shots every 3 m along the x axis, which turns by `bend` degrees at the origin."""
    along = 3.0 * (np.arange(count) - count // 2)
    true = along * np.exp(1j * np.radians(bend) * (along > 0))
    return np.column_stack([true.real, true.imag]) + np.random.default_rng(seed).normal(0, NOISE, (count, 2))


def ring(seed, share=1.0):
    turn = np.linspace(0, 2 * np.pi * share, 200, endpoint=False)
    return 100 * np.column_stack([np.cos(turn), np.sin(turn)]) + np.random.default_rng(seed).normal(0, NOISE, (200, 2))


def fit(xy, roles, form="stored", **options):
    """The fit, and its point table in the order of `xy`."""
    role = np.zeros(len(xy), int)
    role[list(roles)] = list(roles.values())
    size, order, track = len(xy), np.arange(len(xy)), None
    if form == "shuffled":
        order = np.random.default_rng(0).permutation(size)
    if form == "passes":
        others = [xy + np.random.default_rng(100 + k).normal(0, NOISE, xy.shape) for k in range(2)]
        xy, role, track = np.vstack([xy, *others]), np.r_[role, 0 * role, 0 * role], np.repeat([0, 1, 2], size)
        order = np.arange(len(xy))
    fitted = points_to_lines(xy[order], role=role[order], track=track, options=FitOptions(**options))
    return fitted, fitted.points.picked(np.argsort(order)[:size])


every_form = pytest.mark.parametrize("form", ["stored", "shuffled", "passes"])
every_seed = pytest.mark.parametrize("seed", SEEDS)


@every_form
@every_seed
def test_a_dropped_point_is_an_outlier_that_is_measured(seed, form):
    xy = road(seed)
    fitted, points = fit(xy, {30: Role.DROP}, form)
    assert (points.reason[30], points.status[30], points.line[30]) == (Reason.DROPPED, Status.OUTLIER, 0)
    assert abs(points.offset[30]) == pytest.approx(abs(xy[30, 1]), abs=NOISE)
    assert fitted.lines.n_outliers[0] >= 1


@every_seed
def test_a_dropped_point_does_not_move_the_line(seed):
    xy = road(seed, bend=30)
    without = fit(np.delete(xy, 30, axis=0), {})[0]
    assert np.array_equal(fit(xy, {30: Role.DROP})[0].geometry.vertices, without.geometry.vertices)


@pytest.mark.parametrize("form", ["stored", "shuffled"])
@pytest.mark.parametrize(("shot", "spike"), [(30, 10), (30, 400), (0, 400), (199, 400)])
@every_seed
def test_a_kept_point_is_used_however_far_off(seed, shot, spike, form):
    xy = road(seed)
    xy[shot, 1] += spike
    assert fit(xy, {}, form)[1].status[shot] != Status.USED
    fitted, points = fit(xy, {shot: Role.KEEP}, form)
    assert points.status[shot] == Status.USED
    assert len(fitted.geometry) == 1


@every_form
@pytest.mark.parametrize(
    "options", [{}, {"shape": Shape.STRAIGHTS}, {"shape": Shape.SMOOTH}, {"tolerance": 5}, {"arcs": True}]
)
@every_seed
def test_a_corner_bends_the_line_at_its_foot(seed, options, form):
    fitted, _ = fit(road(seed, bend=0.4), {100: Role.CORNER}, form, **options)
    assert np.hypot(*fitted.geometry.vertices.T).min() < 6


@every_seed
def test_no_arc_rounds_a_corner(seed):
    fitted, _ = fit(road(seed, bend=3), {100: Role.CORNER}, arcs=True)
    assert np.hypot(*fitted.geometry.vertices.T).min() < 6


@every_form
@every_seed
def test_a_held_point_is_a_vertex(seed, form):
    xy = road(seed)
    fitted, points = fit(xy, {70: Role.HOLD}, form)
    assert points.status[70] == Status.HELD
    assert xy[70].tolist() in fitted.geometry.vertices.tolist()


@every_form
@every_seed
def test_a_break_starts_a_line(seed, form):
    fitted, points = fit(road(seed), {60: Role.BREAK, 140: Role.BREAK}, form)
    assert sorted(fitted.lines.length) == pytest.approx([180, 180, 240], abs=12)
    assert len({*points.line[[55, 65, 145]]}) == 3


@every_form
@every_seed
def test_a_join_crosses_one_gap_and_no_other(seed, form):
    xy = road(seed, 600)[np.r_[:100, 200:300, 500:600]]
    assert len(fit(xy, {}, form, max_gap=50)[0].geometry) == 3
    fitted, _ = fit(xy, {100: Role.JOIN}, form, max_gap=50)
    assert sorted(fitted.lines.length) == pytest.approx([297, 897], abs=12)


@every_seed
def test_a_traced_ring_opens_at_a_break_and_closes_at_a_join(seed):
    (opened,) = fit(ring(seed), {50: Role.BREAK}, "shuffled")[0].geometry
    (closed,) = fit(ring(seed, 0.8), {0: Role.JOIN}, "shuffled")[0].geometry
    assert 0 < np.hypot(*(opened[0] - opened[-1])) < 10
    assert np.hypot(*(opened[0] - [0, 100])) < 10
    assert closed[0].tolist() == closed[-1].tolist()


@every_form
@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_roles_is_obeyed(seed, form):
    rng = np.random.default_rng(seed)
    xy = (ring if seed % 2 else road)(seed)
    shots = np.r_[0, 1, 199, rng.choice(np.arange(2, 199), 12, replace=False)]
    roles = dict(zip(shots.tolist(), rng.integers(1, len(Role), len(shots)).tolist()))
    fitted, points = fit(xy, roles, form)
    assert np.isfinite(fitted.geometry.vertices).all()
    assert [points.supports_line[shot] for shot in roles] == [role != Role.DROP for role in roles.values()]


def test_ordering_obeys_roles():
    role = np.zeros(200, int)
    role[[10, 100]] = Role.DROP, Role.BREAK
    assert order_points(road(0), role=role).line.tolist() == [0] * 10 + [-1] + [0] * 89 + [1] * 100


def test_a_group_may_be_dropped_whole_but_not_every_point():
    group = np.repeat([5, 7], 100)
    fitted = points_to_lines(road(0), group=group, role=(group == 5) * Role.DROP)
    assert fitted.lines.group.tolist() == [7]
    assert set(fitted.points.reason[:100]) == {Reason.DROPPED}
    with pytest.raises(InputError, match="role drop"):
        points_to_lines(road(0), role=np.full(200, Role.DROP))


@pytest.mark.parametrize(
    ("roles", "figures"),
    [
        ({}, [[0, 1, 2, 3], [4, 5, 6, 7]]),
        ({4: Role.JOIN}, [[0, 1, 2, 3, 4, 5, 6, 7]]),
        ({2: Role.BREAK}, [[0, 1], [2, 3], [4, 5, 6, 7]]),
        ({3: Role.DROP, 4: Role.DROP}, [[0, 1, 2], [5, 6, 7]]),
    ],
)
def test_roles_overrule_survey_codes(roles, figures):
    xy = np.column_stack([np.arange(8.0), np.arange(8) % 2 / 4])
    coded = codes_to_lines(xy, ["EP B", "EP", "EP", "EP E"] * 2, role=[roles.get(shot, 0) for shot in range(8)])
    assert [line[:, 0].tolist() for line in coded.fitted.geometry] == figures


@pytest.mark.parametrize("options", [FitOptions(), FitOptions(tolerance=3)])
@pytest.mark.parametrize("role", [Role.DROP, Role.CORNER, Role.BREAK])
def test_with_a_memory_only_the_changed_line_is_fitted_again(role, options):
    xy = np.vstack([road(seed, bend=10 * seed) + np.array([0, 1000 * seed]) for seed in SEEDS])
    memory, roles = FitMemory(), (np.arange(len(xy)) == 450) * role
    points_to_lines(xy, options=options, memory=memory)
    again, anew = (points_to_lines(xy, role=roles, options=options, memory=own) for own in (memory, None))
    assert memory.refitted == 1 + (role == Role.BREAK)
    assert again.geometry.vertices == pytest.approx(anew.geometry.vertices, abs=NOISE / 10)
    for table in ("lines", "segments", "points"):
        for name, column in vars(getattr(anew, table)).items():
            assert getattr(getattr(again, table), name) == pytest.approx(column, abs=NOISE / 10, nan_ok=True), name


@pytest.mark.parametrize("end", [0, -1])
def test_a_corner_at_an_end_adds_no_segment(end):
    for rng in map(np.random.default_rng, range(10)):
        xy, role = np.outer(np.arange(8), [4, 2]) + rng.normal(0, 0.3, (8, 2)), np.zeros(8, int)
        role[end] = Role.CORNER
        assert len(points_to_lines(xy, role=role, options=FitOptions(noise=1)).segments.length) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_corners_at_the_ends_add_no_segment_under_a_tolerance(seed):
    role = np.zeros(200, int)
    role[[0, -1]] = Role.CORNER
    assert len(points_to_lines(road(seed, bend=40), role=role, options=FitOptions(tolerance=5)).segments.length) == 2

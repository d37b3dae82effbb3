"""Straights and tangent arcs."""

import networks
import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Status, points_to_lines, refit_borders

pytestmark = pytest.mark.filterwarnings("error")


def aligned(points, held=None, **more):
    return points_to_lines(points, held=held, options=FitOptions(arcs=True, **more))


def drawn(fitted):
    return list(fitted.geometry.stroked(0.001)[0])


def radii(fitted):
    return fitted.segments.radius[np.isfinite(fitted.segments.radius)]


def road(*curvatures):
    """One-metre steps, from pairs of a length and a curvature."""
    steps = np.concatenate([np.broadcast_to(curvature, length) for length, curvature in curvatures])
    return scenes.walk(np.ones(len(steps)), 0.3 + np.cumsum(steps))


def shots(truth, seed=0, noise=0.05, **more):
    return scenes.survey(np.random.default_rng(seed), truth, noise=noise, **more).points


def test_the_radii_are_recovered_and_their_errors_are_honest():
    scores, errors = [], []
    for seed in range(12):
        truth, true_radii = scenes.curved_road(np.random.default_rng(seed), 6)
        fitted = aligned(shots(truth, seed, 0.2, blunders=0.03))
        errors.append(scenes.rms_error(drawn(fitted), [truth]) / 0.2)
        if len(radii(fitted)) == 6:
            scores += [(radii(fitted) - true_radii) / fitted.segments.radius_se[np.isfinite(fitted.segments.radius)]]
    assert np.mean(errors) < 0.25
    assert len(scores) >= 10
    assert np.mean(np.abs(scores) < 2) > 0.85


def test_small_blunders_on_a_curve_buy_no_elements():
    truth, wrong = road((150, 0), (300, 1 / 200), (150, 0)), 0
    for seed in range(30):
        points = shots(truth, seed, 0.2)
        at = np.arange(42, len(points) - 42, 11)
        along = points[at + 2] - points[at - 2]
        points[at] += 1.2 * along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None] * (-1) ** at[:, None]
        wrong += len(aligned(points).segments.radius) != 3
    assert wrong <= 1


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(150, 0), (100, 1 / 120), (100, -1 / 80), (150, 0)], [120, 80]),
        ([(150, 0), (150, 1 / 300), (100, 1 / 90), (150, 0)], [300, 90]),
        ([(200, 0), (120, 1 / 1500), (200, 0)], [1500]),
        ([(100, 0), (95, 1 / 30), (100, 0)], [30]),
    ],
    ids=["reverse", "compound", "short and flat", "hairpin"],
)
def test_elements_are_tangent(parts, expected):
    fitted = aligned(shots(road(*parts), noise=0.02))
    assert radii(fitted) == pytest.approx(expected, rel=0.03)
    chords, sweep = np.diff(fitted.geometry[0] @ [1, 1j]), fitted.geometry.sweep[:-1]
    assert np.angle(chords[1:] / chords[:-1]) == pytest.approx((sweep[1:] + sweep[:-1]) / 2, abs=1e-4)


def test_a_corner_stays_a_corner_beside_arcs():
    fitted = aligned(shots(road((150, 0), (100, 1 / 100), (150, 0), (1, -1.0), (150, 0))))
    assert radii(fitted) == pytest.approx([100], rel=0.02)
    assert fitted.segments.deflection[-1] == pytest.approx(np.degrees(1), abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_a_road_of_corners_gets_no_arcs(seed):
    truth = scenes.angular_road(np.random.default_rng(seed))
    assert not len(radii(aligned(shots(truth, seed, 0.2))))
    assert aligned(truth).geometry[0].tolist() == truth.tolist()


def test_a_ring_becomes_a_circle():
    fitted = aligned(shots(scenes.ORIGIN + networks.circle(40), spacing=2)[:-1])
    assert radii(fitted) == pytest.approx([40] * len(fitted.segments.line), rel=0.005)
    assert abs(fitted.geometry.sweep.sum()) == pytest.approx(2 * np.pi, abs=0.01)


def test_a_spiral_becomes_a_few_arcs():
    easing = np.linspace(0, 1 / 100, 80)
    truth = road((150, 0), (80, easing), (80, 1 / 100), (80, easing[::-1]), (150, 0))
    fitted = aligned(shots(truth))
    assert 1 <= len(radii(fitted)) <= 5
    assert scenes.rms_error(drawn(fitted), [truth]) < 0.04


@pytest.mark.parametrize(
    ("limits", "expected"),
    [({"min_radius": 100}, [400]), ({"max_radius": 100}, [40]), ({"min_radius": 40, "max_radius": 400}, [40, 400])],
)
def test_a_limit_on_the_radius_costs_only_the_arcs_beyond_it(limits, expected):
    truth, is_right = road((100, 0), (60, 1 / 40), (100, 0), (200, -1 / 400), (100, 0)), []
    for seed in range(12):
        fitted = aligned(shots(truth, seed), **limits)
        found = radii(fitted)
        assert all(limits.get("min_radius", 0) <= radius <= limits.get("max_radius", np.inf) for radius in found)
        assert scenes.rms_error(drawn(fitted), [truth]) < 0.05
        is_right.append(found.tolist() == pytest.approx(expected, rel=0.02))
    assert np.mean(is_right) > 0.8


def test_held_points_and_the_tolerance_hold():
    points = shots(scenes.curved_road(np.random.default_rng(0), 4)[0], noise=0.3, blunders=0.02)
    held = np.arange(len(points)) == 100
    fitted = aligned(points, held, tolerance=1)
    assert len(radii(fitted))
    assert tuple(points[100]) in map(tuple, fitted.geometry[0])
    assert scenes.distances(points[fitted.points.status != Status.OUTLIER], drawn(fitted)).max() < 1.002


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "pieces", [[(80, 0), (70, 1 / 60), (70, -1 / 60), (80, 0)], [(377, 1 / 60)]], ids=["S", "ring"]
)
def test_held_points_are_vertices_and_change_no_radius(pieces, seed):
    points = shots(road(*pieces), seed)
    held = np.random.default_rng(seed).permutation(len(points)) < 3
    fitted = aligned(points, held)
    assert set(map(tuple, points[held])) <= set(map(tuple, fitted.geometry[0]))
    assert len(radii(fitted)) >= 2
    assert radii(fitted) == pytest.approx(60, rel=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_a_tolerance_puts_no_circle_through_corners(seed):
    ring = scenes.parcel(np.random.default_rng(seed), 4 + seed % 3)
    assert scenes.distances(scenes.samples(drawn(aligned(ring, tolerance=3)), 1), [ring]).max() < 3


def test_a_roundabout_keeps_its_junctions():
    scene = networks.roundabout(np.random.default_rng(0))
    fitted = aligned(scene.points)
    assert networks.topology(list(fitted.geometry)) == networks.topology(scene.truth)
    assert np.median(radii(fitted)) == pytest.approx(30, rel=0.15)


@pytest.mark.parametrize("seed", [103, 122, 131])
def test_a_notch_of_three_shots_does_not_cost_a_road_its_arcs(seed):
    rng = np.random.default_rng(seed)
    truth, true_radii = scenes.curved_road(rng, 2)
    points = scenes.survey(rng, truth, noise=0.2).points
    at = len(points) // 2
    chord = points[at + 3] - points[at - 1]
    points[at : at + 3] += np.outer([1.5, 3, 6], chord[::-1] * [1, -1] / np.hypot(*chord))
    found = radii(aligned(points))
    assert all(np.isclose(found, radius, rtol=0.05).any() for radius in true_radii)


@pytest.mark.parametrize("tolerance", [50, 5_000, 50_000])
def test_a_tolerance_larger_than_a_shuffled_ring_is_kept(tolerance):
    for rng in map(np.random.default_rng, range(10)):
        along = rng.uniform(0, 4, 23)
        ring = 3000 * (1 + 1j * (2 * (along % 1) - 1)) * 1j ** np.floor(along)
        fitted = aligned(np.column_stack([ring.real, ring.imag]) + rng.normal(size=(23, 2)), tolerance=tolerance)
        assert fitted.lines.max_offset.max() <= tolerance


def test_arcs_on_a_rough_outline_stay_near_its_points():
    strays = []
    for rng in map(np.random.default_rng, range(40)):
        angle = np.sort(rng.uniform(0, 2 * np.pi, 28))
        ring = scenes.unit(angle) * (80 + 25 * np.sin(3 * angle) + rng.normal(0, 3, 28))[:, None]
        ring = np.r_[ring, ring[:1]]
        default, arcs = (drawn(points_to_lines(ring, options=FitOptions(arcs=on, ordering=1))) for on in (False, True))
        strays.append(scenes.separation(arcs, default, 2).max())
    assert np.mean(np.greater(strays, 20)) <= 0.05  # where a shot alone on a bend is taken for a blunder
    assert max(strays) < 40


def test_a_long_drawn_edge_beside_a_stroked_arc_stays_straight():
    for turn in 0.03, 0.06, 0.1, 0.15:
        line = scenes.walk(np.r_[70, np.full(15, 3), 70], np.r_[-turn, 0.04 * np.arange(15), 0.56 + turn])
        refitted = refit_borders(line, np.array([0, len(line)]), options=FitOptions(arcs=True)).paths(stroked=True)
        assert scenes.separation([refitted.xy], [line]).max() < 0.5


def test_a_noisier_stretch_buys_few_elements():
    counts = []
    for rng in map(np.random.default_rng, range(10)):
        points = scenes.survey(rng, scenes.curved_road(rng, 5)[0], noise=0.05).points
        count = len(points) // 5
        points[2 * count : 3 * count] += rng.normal(0, 0.4, (count, 2))
        counts.append(len(aligned(points).segments.line))
    assert np.median(counts) < 20


def test_a_limit_on_the_radius_does_not_blow_up_a_small_ring():
    for seed in range(5):
        points = shots(road((27, 1 / 90)), seed, noise=0.02, spacing=1)
        assert aligned(points, closing=1, min_radius=100).lines.length[0] < 60

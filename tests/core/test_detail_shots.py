"""Precise surveys with long straights and a few shots on each detail."""

import numpy as np
import pytest
import scenes

from linewright.core import Closing, FitOptions, Status, points_to_lines

pytestmark = pytest.mark.filterwarnings("error")


def surveyed(rng, shots, noise):
    axes = scenes.unit(rng.uniform(0, 7) + np.array([0, np.pi / 2]))
    truth = scenes.ORIGIN + np.asarray(shots, float) @ axes
    return truth, truth + rng.normal(0, noise, truth.shape)


def kerb_with(bay):
    """Three bays, each given by its shots, between straights that are shot every 10 m."""
    straight = [(x, 0) for x in range(0, 80, 10)]
    return [(100 * k + x, y) for k in range(3) for x, y in [*straight, *((80 + x, y) for x, y in bay)]] + [
        (300 + x, y) for x, y in straight
    ]


BAYS = {
    "square": [(0, 0), (0, 2.5), (6, 2.5), (6, 0)],
    "tapered": [(0, 0), (2.5, 2.5), (8, 2.5), (10.5, 0)],
    "shot in the middle too": [(0, 0), (0, 2.5), (3, 2.5), (6, 2.5), (6, 0)],
    "shot densely": [(0, 0), (0, 1.2), *((x, 2.5) for x in range(7)), (6, 1.2), (6, 0)],
}


@pytest.mark.parametrize("name", BAYS)
def test_a_bay_keeps_its_corners(name):
    for rng in map(np.random.default_rng, range(10)):
        truth, shots = surveyed(rng, kerb_with(BAYS[name]), 0.02)
        fitted = points_to_lines(shots)
        assert scenes.separation(list(fitted.geometry), [truth], 0.5).max() < 0.15
        assert fitted.lines.n_outliers.sum() <= 1
        assert Status.HELD not in fitted.points.status


@pytest.mark.parametrize("spacing", [5, 2, 1])
def test_a_bay_of_forty_times_the_noise_is_kept(spacing):
    along = np.arange(0, 30, spacing)
    bay = [(30, 0), *((30 + x, 0.8) for x in np.append(np.arange(0, 4, spacing), 4)), (34, 0)]
    kerb = [*((x, 0) for x in along), *bay, *((34 + spacing + x, 0) for x in along)]
    surveys = [surveyed(rng, kerb, 0.02) for rng in map(np.random.default_rng, range(30))]
    misses = [scenes.separation(list(points_to_lines(shots).geometry), [truth], 0.2).max() for truth, shots in surveys]
    assert np.mean(np.array(misses) < 0.15) >= 0.9


def kerb_with_returns(radius, spacing, steps):
    shots, heading = [0j], 1
    for side in (1, -1, -1, 1, 1, -1):
        shots += list(shots[-1] + heading * spacing * np.arange(1, 7))
        centre = shots[-1] + 1j * heading * radius * side
        shots += list(centre + (shots[-1] - centre) * np.exp(0.5j * np.pi * side * np.arange(1, steps + 1) / steps))
        heading *= 1j * side
    shots = np.append(shots, shots[-1] + heading * spacing * np.arange(1, 5))
    return np.column_stack([shots.real, shots.imag])


@pytest.mark.parametrize(("radius", "steps", "noise", "most"), [(8, 4, 0.01, 0.2), (5, 5, 0.03, 0.6)])
def test_a_kerb_return_gets_no_spike(radius, steps, noise, most):
    for rng in map(np.random.default_rng, range(30)):
        truth, shots = surveyed(rng, kerb_with_returns(radius, 15, steps), noise)
        assert scenes.separation(list(points_to_lines(shots).geometry), [truth], 0.5).max() < most


def test_the_shots_of_a_kerb_return_still_become_an_arc():
    _, shots = surveyed(np.random.default_rng(0), kerb_with_returns(8, 15, 4), 0.01)
    radius = np.abs(points_to_lines(shots, options=FitOptions(arcs=True)).segments.radius)
    assert radius[np.isfinite(radius)] == pytest.approx([8] * 6, abs=0.15)


def test_a_ring_of_details_still_gets_its_arcs():
    quarter = 6 * np.exp(1j * np.radians(np.arange(0, 91, 22.5))) + 15 + 15j
    shots = np.concatenate([np.r_[quarter, 5 + 21j, -5 + 21j] * 1j**turn for turn in range(4)])
    for rng in map(np.random.default_rng, range(5)):
        _, noisy = surveyed(rng, np.column_stack([shots.real, shots.imag]), 0.02)
        fitted = points_to_lines(np.r_[noisy, noisy[:1]], options=FitOptions(arcs=True, noise=0.02))
        assert np.abs(fitted.segments.radius[np.isfinite(fitted.segments.radius)]) == pytest.approx([6] * 4, abs=0.3)


@pytest.mark.parametrize("arcs", [False, True])
@pytest.mark.parametrize(("step", "degrees"), [(10, 20), (5, 10)])
def test_a_cul_de_sac_keeps_its_narrow_end_and_the_corners_of_its_bulb(step, degrees, arcs):
    bulb = 160 + 12 * np.exp(1j * np.radians(np.arange(-160, 161, degrees)))
    side = np.arange(0, 145, step) - 4j
    shots, misses = np.r_[side, bulb, side[::-1].conj()], []
    for rng in map(np.random.default_rng, range(15)):
        truth, noisy = surveyed(rng, np.column_stack([shots.real, shots.imag]), 0.02)
        fitted = points_to_lines(noisy, options=FitOptions(arcs=arcs, closing=Closing.ALWAYS))
        (line,) = fitted.geometry.stroked(0.01)[0]
        misses.append(scenes.separation([line], [np.r_[truth, truth[:1]]], 0.5).max())
    assert np.count_nonzero(np.array(misses) > 0.5) <= 1  # about one in 200 loses a shot


def test_a_line_that_ends_in_a_gentle_curve_keeps_its_last_shot():
    shots = np.r_[np.arange(-150, 0, 3), 60j * (1 - np.exp(0.05j * np.arange(13)))]
    for rng in map(np.random.default_rng, range(40)):
        truth, noisy = surveyed(rng, np.column_stack([shots.real, shots.imag]), 0.02)
        (line,) = points_to_lines(noisy).geometry
        assert np.hypot(*(line[-1] - truth[-1])) < 0.2


def test_a_survey_of_corners_only_keeps_them_when_its_noise_is_given():
    for rng in map(np.random.default_rng, range(20)):
        corners = scenes.angular_road(rng, 12)
        (line,) = points_to_lines(corners, options=FitOptions(noise=0.3)).geometry
        assert scenes.separation([line], [corners], 5).max() < 1


def test_a_lone_spike_on_a_straight_is_no_detail():
    truth, shots = surveyed(np.random.default_rng(0), [(10 * k, 0) for k in range(40)], 0.02)
    shots[20] += 2
    fitted = points_to_lines(shots)
    assert np.flatnonzero(fitted.points.status == Status.OUTLIER).tolist() == [20]
    assert fitted.geometry[0] == pytest.approx(truth[[0, -1]], abs=0.1)


def test_a_bay_of_a_rough_survey_is_kept_by_its_right_angles():
    bay = [(30, 0), (30, 2), (32, 2), (34, 2), (34, 0)]
    kerb = [*((x, 0) for x in range(0, 30, 2)), *bay, *((x, 0) for x in range(36, 66, 2))]
    surveys = [surveyed(rng, kerb, 0.1) for rng in map(np.random.default_rng, range(30))]
    misses = [scenes.separation(list(points_to_lines(shots).geometry), [truth], 0.2).max() for truth, shots in surveys]
    assert np.mean(np.array(misses) < 0.6) >= 0.9

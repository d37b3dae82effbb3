"""The model's algebra against dense matrices, and its parts on shots with known properties."""

import itertools

import numpy as np
import pytest
import scenes

from linewright.core.base import runs
from linewright.core.model.banded import solve
from linewright.core.model.choice import is_cheaper
from linewright.core.model.evidence import shows_noise
from linewright.core.model.noise import noise_factor, rough_noise
from linewright.core.model.turns import Turns

pytestmark = pytest.mark.filterwarnings("error")


def flat(paths):
    return np.concatenate(paths) @ [1, 1j], runs.offsets_of(np.array([len(path) for path in paths]))


@pytest.mark.parametrize("seed", range(5))
def test_the_banded_solution_is_the_dense_one(seed):
    rng = np.random.default_rng(seed)
    offsets = runs.offsets_of(rng.integers(3, 12, 4))
    size = offsets[-1]
    shots, mean = rng.normal(size=(2, size, 2)) @ [1, 1j]
    rate, own, variance = rng.uniform(0.2, 3, (3, size))
    rate[offsets[1:] - 1] = 0
    is_inner = (rate > 0) & (np.roll(rate, 1) > 0)
    shared = 0.05 * (is_inner & np.roll(is_inner, -1))
    inner = np.flatnonzero(is_inner)
    second = np.zeros((len(inner), size))
    for row, at in enumerate(inner):
        second[row, at - 1 : at + 2] = rate[at - 1], -rate[at - 1] - rate[at], rate[at]
    prior = (np.diag(own) + np.diag(shared[:-1], 1) + np.diag(shared[:-1], -1))[np.ix_(inner, inner)]
    covariance = prior + second @ np.diag(variance) @ second.T
    inverse, turns = np.linalg.inv(covariance), second @ shots - mean[inner]

    solved = solve(rate, is_inner, own, shared, variance)
    scores = solved.scores(shots, mean)
    assert scores.turn[inner] == pytest.approx(inverse @ turns)
    assert solved.turn_precision[inner] == pytest.approx(np.diag(inverse))
    assert scores.shot == pytest.approx(second.T @ inverse @ turns)
    assert solved.shot_precision == pytest.approx(np.diag(second.T @ inverse @ second))
    assert 2 * np.log(solved.spread).sum() == pytest.approx(np.linalg.slogdet(covariance)[1])
    assert (np.abs(scores.surprise) ** 2).sum() == pytest.approx((turns.conj() @ inverse @ turns).real)


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_of_stretches_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    offsets = runs.offsets_of(rng.integers(1, 11, 6))
    saving = rng.normal(0, 4, offsets[-1])
    is_taken = is_cheaper(saving, offsets, 3.0)
    for own in map(slice, offsets, offsets[1:]):
        choices = np.array(list(itertools.product([0, 1], repeat=len(saving[own]))))
        best = choices[np.argmax(choices @ saving[own] - 3 * np.abs(np.diff(choices)).sum(axis=1))]
        assert is_taken[own].tolist() == best.astype(bool).tolist()


@pytest.mark.parametrize(("spacing", "noise"), [(4, 1), (0.3, 1), (5, 0.005)])
def test_the_rough_noise_ignores_bends_and_blunders(spacing, noise):
    rng = np.random.default_rng(0)
    roads = [scenes.survey(rng, scenes.curved_road(rng, 3)[0], spacing, noise, 0.01).points for _ in range(20)]
    assert np.median(rough_noise(Turns(*flat(roads)))) == pytest.approx(noise, rel=0.12)


def test_noise_is_pooled_unless_its_stretches_differ():
    rng = np.random.default_rng(0)
    squares = (rng.normal(size=1200) * np.repeat([2, 2, 1, 5], 300)) ** 2
    factor = noise_factor(squares, np.ones(1200), np.array([0, 600, 1200]))
    assert np.ptp(factor[:600]) == 0
    assert np.sqrt([factor[0], factor[600:850].mean(), factor[950:].mean()]) == pytest.approx([2, 1, 5], rel=0.15)


def test_surveys_show_their_noise_and_drawings_none():
    rng = np.random.default_rng(0)
    shapes = [make(rng) for make in (scenes.smooth_curve, scenes.fractal_bank, scenes.angular_road) for _ in range(15)]
    surveys = [scenes.survey(rng, shape, blunders=0.02).points for shape in shapes]
    assert shows_noise(*flat(surveys)).mean() > 0.97  # about one in a thousand hides its noise among its bends
    drawings = [make(rng) for make in (scenes.drawn_line, scenes.drawn_wall, scenes.angular_road) for _ in range(100)]
    assert shows_noise(*flat(drawings)).mean() < 0.03

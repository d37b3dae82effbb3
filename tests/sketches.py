"""Scenes for the detectors: straight segments as points in clutter or as ink, and layers that have no line."""

import numpy as np
from scenes import unit


def segments(rng, count, side):
    """(count, 2, 2) ends in a square. Their directions differ, so that none continues another."""
    angles = rng.uniform(0, np.pi) + (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * np.pi / count
    halves = side * rng.uniform(0.15, 0.28, (count, 1)) * unit(angles)
    centres = side * rng.uniform(0.3, 0.7, (count, 2))
    return np.stack([centres - halves, centres + halves], axis=1)


def points_on(rng, ends, each=80, noise=0.5, clutter=0):
    """The lines' points come first."""
    ends = np.asarray(ends, float)
    places = (ends[:, :1] + rng.random((len(ends), each, 1)) * (ends[:, 1:] - ends[:, :1])).reshape(-1, 2)
    strewn = rng.uniform(places.min(0) - 50, places.max(0) + 50, (clutter, 2))
    return np.r_[places + rng.normal(0, noise, places.shape), strewn]


def ink(ends, shape, width=1):
    """Smooth strokes of value one. Ends are columns and rows, with pixel centres at whole numbers."""
    rows, columns = np.indices(shape)
    image = np.zeros(shape)
    for start, end in np.asarray(ends, float) @ [1, 1j]:
        share = np.clip(((columns + 1j * rows - start) / (end - start)).real, 0, 1)
        distance = np.abs(columns + 1j * rows - start - share * (end - start))
        image = np.maximum(image, np.clip((width + 1) / 2 - distance, 0, 1))
    return image


def uniform(rng, count=1500):
    return rng.uniform(0, 500, (count, 2))


def blob(rng):
    return np.r_[uniform(rng, 800), rng.normal(250, 20, (800, 2))]


def clusters(rng):
    return (uniform(rng, 40)[:, None] + rng.normal(0, 5, (40, 30, 2))).reshape(-1, 2)


def density_step(rng):
    return np.r_[uniform(rng, 700), uniform(rng) * [0.5, 1]]


def duplicates(rng):
    return uniform(rng, 200).repeat(5, axis=0)


def rounded(rng):
    return np.round(uniform(rng) / 8) * 8


def rounded_in_another_crs(rng):
    return rounded(rng) @ unit(rng.uniform(0, 7) + np.array([0, np.pi / 2]))


WITHOUT_LINES = (uniform, blob, clusters, density_step, duplicates, rounded, rounded_in_another_crs)

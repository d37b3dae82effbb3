"""Masks of roads whose middles are known. Paths are columns and rows, with pixel centres at whole numbers."""

import numpy as np
import scenes
from scipy import ndimage
from scipy.spatial import cKDTree

SIDE = 240  # pixels, of a `scene`
SHAPE = (SIDE, SIDE)
THROUGH = [[-100, 0], [100, 0]]
BEND = [[-100, -30], [-30, 10], [40, 10], [90, -40]]


def depth(paths, shape, width, rng=None):
    """How far each pixel lies inside the roads, which have square ends. With `rng`, their width changes by a third."""
    pixels = np.indices(shape)[::-1].reshape(2, -1).T
    deepest = np.full(len(pixels), -9.0)
    for path, own_width in zip(paths, np.broadcast_to(width, len(paths))):
        path = np.asarray(path, float)
        marks = scenes.samples([path], 0.2)
        swell = np.sin(np.arange(len(marks)) / (25 * own_width) / 4 + rng.uniform(0, 7)) / 6 if rng else 0 * marks[:, 0]
        is_far = np.ones(shape, bool)
        is_far[tuple(np.clip(marks[:, ::-1].astype(int), 0, np.array(shape) - 1).T)] = False
        near = np.flatnonzero(~ndimage.minimum_filter(is_far, int(1.2 * own_width) + 9))
        distance, mark = cKDTree(marks).query(pixels[near])
        inside = own_width * (1 + swell[mark]) / 2 - distance
        if (path[0] != path[-1]).any():
            for end, inner, is_by in (path[0], path[1], mark < 25), (path[-1], path[-2], mark >= len(marks) - 25):
                behind = (pixels[near] - end) @ (inner - end) / np.hypot(*(inner - end))
                inside = np.where(is_by, np.minimum(inside, behind), inside)
        deepest[near] = np.maximum(deepest[near], inside)
    return deepest.reshape(shape)


def ragged(rng, shape, size=0.6, grain=1.5):
    """Errors of the edge, `size` pixels large and alike over a few times the `grain`."""
    errors = ndimage.gaussian_filter(rng.normal(size=shape), grain)
    return errors * (size / errors.std())


def discs(centres, radius, shape):
    rows, columns = np.indices(shape)
    return np.any([np.hypot(columns - x, rows - y) < radius for x, y in centres], axis=0)


def turned(rng, paths, side):
    """Paths about the origin, turned at random about a place near the middle of a square image."""
    turn, middle = np.exp(1j * rng.uniform(0, 7)), side / 2 + rng.uniform(-1, 1, 2)
    places = [np.asarray(path, float) @ [1, 1j] * turn for path in paths]
    return [np.column_stack([own.real, own.imag]) + middle for own in places]


def scene(seed, paths, width=7, raggedness=0.5):
    rng = np.random.default_rng(seed)
    truth = turned(rng, paths, SIDE)
    return depth(truth, SHAPE, width) + ragged(rng, SHAPE, raggedness) > 0, truth


def lines_of(found):
    return list(found.fitted.geometry)


def nodes_of(found):
    """The places where lines end, and how many end exactly at each."""
    return np.unique(np.concatenate([line[[0, -1]] for line in lines_of(found)]), axis=0, return_counts=True)


def degrees_of(found):
    return sorted(nodes_of(found)[1])


def at(angle, length=100):
    return length * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])

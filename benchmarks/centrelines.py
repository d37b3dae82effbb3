"""Centrelines on default settings, beside scikit-image's skeleton plus Simplify at the settings that score best.

The argument is a CSV file of real shapes, with the columns kind, shape, x and y. Without one, the roads are made up.
"""

import itertools
import sys
import time

import numpy as np
import roadmasks
import scenes
import sketches
from scipy import ndimage
from skimage.measure import approximate_polygon
from skimage.morphology import skeletonize

from linewright.core import mask_centrelines
from linewright.core.centrelines.arms import Arms

WIDTH, SIDE = 7, 600  # pixels


def ours(mask):
    return list(mask_centrelines(mask).fitted.geometry)


def skeleton(mask, closing, spur, tolerance):
    """With holes and notches closed, spurs pruned, and the pixels linked by our own vectorized code."""
    if closing:
        mask = ndimage.minimum_filter(ndimage.maximum_filter(mask, closing), closing)
    thin = np.pad(skeletonize(mask), 1)
    pitch, pixels, thin = thin.shape[1], np.flatnonzero(thin), thin.ravel()
    links = [pixels[thin[pixels + step], None] + [0, step] for step in (1, pitch)]
    for side in (1, -1):
        is_link = thin[pixels + pitch + side] & ~thin[pixels + pitch] & ~thin[pixels + side]
        links.append(pixels[is_link, None] + [0, pitch + side])
    links = np.concatenate(links)
    middle, ones = (links % pitch - 1 + 1j * (links // pitch - 1)).mean(axis=1), np.ones(len(links))
    arms = Arms(middle, ones, ones + 0j, np.arange(len(links) + 1), np.searchsorted(pixels, links)).linked()
    arms = arms.shrinking(((arms.degree == 1).any(axis=1) & (arms.lengths < spur)).repeat(np.diff(arms.offsets)))
    paths = np.split(np.column_stack([arms.middle.real, arms.middle.imag]), arms.offsets[1:-1])
    return [approximate_polygon(path, tolerance) for path in paths if len(path) > 1]


def roads(rng):
    if len(sys.argv) < 2:
        steps = rng.uniform(10, 50, (12, 14, 1)) * scenes.unit(np.cumsum(rng.normal(0, 0.35, (12, 14)), axis=1))
        return list(np.cumsum(steps, axis=1))
    table = np.loadtxt(sys.argv[1], str, delimiter=",", skiprows=1)
    table = table[np.isin(table[:, 0], ["roads", "circuits", "rivers"])]
    shapes = np.split(table[:, 2:].astype(float), np.flatnonzero(table[1:, 1] != table[:-1, 1]) + 1)
    return [scenes.samples([shape], 1)[:SIDE] for shape in shapes[::2]]


def cases(rng, kind):
    for road in roads(rng):
        road = road - road.min(axis=0) + 20 + rng.random(2)
        shape = tuple(road.max(axis=0)[::-1].astype(int) + 20)
        depth = roadmasks.depth([road], shape, WIDTH, None if kind == "Clean" else rng)
        mask = depth + roadmasks.ragged(rng, shape) * (kind != "Clean") > 0
        if kind == "With trees and cars":
            places = scenes.samples([road], 40)[1:-1]
            places += rng.uniform(-1, 1, places.shape)
            mask &= ~roadmasks.discs(places[1::4], 6, shape) & ~roadmasks.discs(places[::2], 1.6, shape)
        yield mask, [road]


def scores(find, own_cases):
    """Means of the RMS error both ways, the lines, the vertices and the seconds of CPU time."""
    rows = []
    for mask, truth in own_cases:
        start = time.process_time()
        found = find(mask)
        seconds = time.process_time() - start
        rows.append((scenes.rms_error(found, truth, 1), len(found), sum(map(len, found)), seconds))
    return np.mean(rows, axis=0)


def large():
    """A road network of 4,200 pixels square."""
    rng = np.random.default_rng(0)
    streets = roadmasks.depth(list(sketches.segments(rng, 10, 700)), (700, 700), WIDTH)
    return np.tile(streets + roadmasks.ragged(rng, (700, 700)) > 0, (6, 6))


def main():
    print("| Mask | Method | Error | Lines | Vertices | Seconds |\n|---|---|--:|--:|--:|--:|")
    for kind in ("Clean", "Ragged, of changing width", "With trees and cars"):
        own = list(cases(np.random.default_rng(0), kind))
        settings = itertools.product((0, 5), (10,), (0.3, 0.7, 1))
        peers = [scores(lambda mask, chosen=chosen: skeleton(mask, *chosen), own) for chosen in settings]
        for name, row in ("Linewright", scores(ours, own)), ("skeleton + Simplify", min(peers, key=lambda row: row[0])):
            print("| {} | {} | {:.2f} | {:.1f} | {:.0f} | {:.3f} |".format(kind, name, *row), flush=True)
    mask = large()
    for name, find in ("Linewright", ours), ("skeleton + Simplify", lambda mask: skeleton(mask, 0, 10, 0.7)):
        start = time.process_time()
        print(f"| 4,200 pixels square | {name} | | {len(find(mask))} | | {time.process_time() - start:.2f} |")


if __name__ == "__main__":
    main()

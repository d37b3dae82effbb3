"""How time and memory grow from one size to ten times that, on awkward input, and how long a cancel may wait."""

import argparse

import numpy as np
import scenes
from timing import inputs, meter
from timing.meter import cost_of_call

from linewright import core
from linewright.core import FitOptions, InputError, Progress


def straight(rng, size):
    return np.outer(np.arange(size), [3.0, 4.0])


def blob(rng, size):
    return rng.normal(0, 10, (size, 2))


def duplicates(rng, size):
    return rng.uniform(0, 100, (3, 2)).repeat(size // 3, axis=0)


def spiral(rng, size):
    """Turns 10 m apart, with a point every 2 m."""
    angles = np.sqrt(2.5 * np.arange(size))
    return 1.6 * angles[:, None] * scenes.unit(angles) + rng.normal(0, 0.3, (size, 2))


def laps(rng, size):
    """Round and round a ring 60 m across."""
    return 30 * scenes.unit(np.arange(size) / 10) + rng.normal(0, 0.3, (size, 2))


def road(rng, size):
    return inputs.one_long_road(rng, size).xy


def shuffled(rng, size):
    return rng.permutation(road(rng, size))


def drawn(xy):
    """The points as an image with some noise, and ten pixels for each."""
    side = round(np.sqrt(10 * len(xy)))
    counts = np.histogram2d(*xy.T, side)[0]
    return (np.minimum(counts, 1) + np.random.default_rng(0).normal(0, 0.15, counts.shape)).astype(np.float32)


def fitting(**options):
    return lambda xy, progress: core.points_to_lines(xy, options=FitOptions(**options), progress=progress)


def with_heights(xy, progress):
    heights = 10 * np.sin(xy[:, 0] / 50) + np.random.default_rng(0).normal(0, 0.1, len(xy))
    return core.fit_profile(core.points_to_lines(xy, progress=progress), heights, progress=progress)


PATIENCE = 5  # seconds
SHAPES = (road, shuffled, straight, blob, duplicates, spiral, laps)
FUNCTIONS = {
    "pointstolines": fitting(),
    "TOLERANCE": fitting(tolerance=5),
    "ARCS": fitting(arcs=True),
    "SPIRALS": fitting(spirals=True),
    "heights": with_heights,
    "averagetracks": lambda xy, progress: core.average_tracks(xy, track=np.arange(len(xy)) // 500, progress=progress),
    "codestolines": lambda xy, progress: core.codes_to_lines(xy, ["EP"] * len(xy), fit=True, progress=progress),
    "fitline": lambda xy, progress: core.fit_straight_lines(xy, progress=progress),
    "detectlines": lambda xy, progress: core.detect_lines(xy, progress=progress),
    "refitlines": lambda xy, progress: core.refit_borders(xy, np.array([0, len(xy)]), progress=progress),
}
ON_IMAGES = {
    "detectrasterlines": lambda image, progress: core.detect_raster_lines(image, progress=progress),
    "rastercentrelines": lambda image, progress: core.mask_centrelines(image, threshold=0.5, progress=progress),
    "houghtransform": lambda image, progress: core.fast_hough(image, progress=progress),
}
FUNCTIONS |= ON_IMAGES


def measure(function, xy):
    """The cost, and the longest time between two looks at the cancel button."""
    looks = []

    def call():
        looks.append(meter.clock())
        try:
            function(xy, Progress(is_cancelled=lambda: looks.append(meter.clock())))
        except InputError:
            pass  # a refusal is an answer too
        finally:
            looks.append(meter.clock())

    return cost_of_call(call), np.diff(np.sort(looks)).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000, help="the larger one")
    parser.add_argument("--functions", nargs="+", choices=FUNCTIONS, default=list(FUNCTIONS))
    parser.add_argument("--shapes", nargs="+", default=[shape.__name__ for shape in SHAPES])
    arguments = meter.parse_arguments(parser)
    print("| Function | Slowest input | Its seconds | Most growth in time | In memory | Longest wait for cancel, s |")
    print("|---|---|--:|--:|--:|--:|")
    for name in arguments.functions:
        rows = {}
        for shape in (own for own in SHAPES if own.__name__ in arguments.shapes):
            if name == "refitlines" and shape in (shuffled, blob, laps):
                continue  # such a scribble is no border
            small, large = (shape(np.random.default_rng(0), arguments.size // share) for share in (10, 1))
            if name in ON_IMAGES:
                small, large = drawn(small), drawn(large)
            before = min(measure(FUNCTIONS[name], small)[0] for _ in range(2))
            cost, wait = measure(FUNCTIONS[name], large)
            if cost.seconds < PATIENCE:  # the first use of fresh memory is slow
                cost, wait = min((cost, wait), measure(FUNCTIONS[name], large))
            growth = cost.seconds / before.seconds, cost.megabytes / max(before.megabytes, 1)
            rows[shape.__name__] = cost.seconds, *growth, wait
        cells = "{:.2f} | {:.1f} | {:.1f} | {:.2f}".format(*np.max(list(rows.values()), axis=0))
        print(f"| `{name}` | {max(rows, key=rows.get)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

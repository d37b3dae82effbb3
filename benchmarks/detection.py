"""The detectors on default settings, beside peers at the settings that score best against the truth."""

import itertools
import time
from functools import partial

import cv2
import numpy as np
import scenes
import sketches
from skimage.measure import LineModelND, ransac
from skimage.transform import probabilistic_hough_line

from linewright.core import detect_lines, detect_raster_lines

SIDE, LINES, SCENES = 800, 8, 5
REACH = 2  # pixels or metres, within which a found line counts as right
FAR = 10  # a distance counts for no more, or one false line would decide


def opencv_hough(binary, votes, gap):
    found = cv2.HoughLinesP(binary.astype(np.uint8), 1, np.pi / 360, votes, minLineLength=100, maxLineGap=gap)
    return [] if found is None else found.reshape(-1, 2, 2)


def skimage_hough(binary, votes, gap):
    return probabilistic_hough_line(binary, votes, 100, gap, rng=0)


def opencv_lsd(image, scale, shortest):
    grey = np.interp(image, [image.min(), image.max()], [0, 255]).astype(np.uint8)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, scale).detect(grey)[0]
    return [] if found is None else [own for own in found.reshape(-1, 2, 2) if scenes.length([own]) > shortest]


def sequential_ransac(points, reach, gap):
    """Told the number of lines. Each spans the longest run of its inliers without a gap."""
    found = []
    for _ in range(LINES):
        model, is_inlier = ransac(points, LineModelND, 2, reach, max_trials=1000, rng=0)
        along = np.sort((points[is_inlier] - model.origin) @ model.direction)
        run = max(np.split(along, np.flatnonzero(np.diff(along) > gap) + 1), key=len)
        found.append(model.origin + np.outer(run[[0, -1]], model.direction))
        points = points[~is_inlier]
    return found


def on_points(peer):
    def find(points, *settings):
        binary = np.zeros((SIDE + 200, SIDE + 200), bool)
        binary[tuple(np.rint(points + 100).astype(int).T[::-1])] = True
        return np.reshape(peer(binary, *settings), (-1, 2, 2)) - 100

    return find


def on_image(peer):
    return lambda image, threshold, *settings: peer(image > threshold, *settings)


def scores(find, cases):
    """Means of the lines found, the F-score of their length, the error, and the seconds."""
    rows = []
    for data, truth in cases:
        start = time.perf_counter()
        found = [np.asarray(own, float) for own in find(data)]
        seconds = time.perf_counter() - start
        found = [own for own in found if scenes.length([own]) > 0]
        if not found:
            rows.append((0, 0, FAR, seconds))
            continue
        invented, missed = (scenes.distances(scenes.samples(a, 2), b) for a, b in ((found, truth), (truth, found)))
        recall = np.mean(missed < REACH)
        precision = min(np.mean(invented < REACH), 1.05 * recall * scenes.length(truth) / scenes.length(found))
        error = np.minimum(np.r_[invented, missed], FAR).mean()
        rows.append((len(found), 2 * precision * recall / (precision + recall + 1e-12), error, seconds))
    return np.mean(rows, axis=0)


def table(title, cases, contestants):
    print(f"\n| {title} | Lines | F-score | Error | Seconds |\n|---|--:|--:|--:|--:|")
    for name, (find, *choices) in contestants.items():
        tried = (partial(lambda data, own: find(data, *own), own=own) for own in itertools.product(*choices))  # noqa: B023
        lines, score, error, seconds = max((scores(own, cases) for own in tried), key=lambda row: row[1])
        print(f"| {name} | {lines:.1f} | {score:.2f} | {error:.2f} | {seconds:.3f} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    truths = [list(sketches.segments(rng, LINES, SIDE)) for _ in range(SCENES)]
    gaps = (5, 10, 20, 40)
    table(
        "Points",
        [(sketches.points_on(rng, truth, 150, clutter=1200), truth) for truth in truths],
        {
            "Linewright": (lambda points: detect_lines(points).ends,),
            "OpenCV HoughLinesP": (on_points(opencv_hough), (10, 20, 30), gaps),
            "scikit-image Hough": (on_points(skimage_hough), (10, 20, 30), gaps),
            "sequential RANSAC": (sequential_ransac, (1, 1.5), (15, 30)),
        },
    )
    for title, contrast, thresholds in (("Clear raster", 8, (3, 4)), ("Faint raster", 2, (1.5, 2, 2.5))):
        table(
            title,
            [(contrast * sketches.ink(truth, (SIDE, SIDE)) + rng.normal(size=(SIDE, SIDE)), truth) for truth in truths],
            {
                "Linewright": (lambda image: detect_raster_lines(image).ends,),
                "OpenCV HoughLinesP": (on_image(opencv_hough), thresholds, (30, 60, 100), gaps),
                "scikit-image Hough": (on_image(skimage_hough), thresholds, (30, 60, 100), gaps),
                "OpenCV LSD": (opencv_lsd, (0.3, 0.5, 0.8), (10, 40)),
            },
        )


if __name__ == "__main__":
    main()

"""Repeats the experiments of the two papers behind the best-fit line, and draws their figures into docs/images."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scenes import unit

from linewright.core import Method, fit_straight_lines

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
NAMES = {
    Method.EUCLIDEAN: "Euclidean",
    Method.HUBER: "Huber",
    Method.BISQUARE: "bisquare",
    Method.THEIL_SEN: "Theil-Sen",
    Method.REPEATED_MEDIAN: "repeated median",
    Method.HOUGH: "fast Hough",
    Method.SWAPPED_LEAST_SQUARES: "axis-swapped least squares",
    Method.AUTOMATIC: "default",
}
FRAME, HALF_LENGTH, ALONG = 512, 128, 64  # pixels, as in the article
COUNT, WIDTH, BLOB_WIDTH, CLUTTER = 500, 6.4, 20, 1050  # ours: the article gives no counts


def fitted(groups, method, **more):
    labels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return fit_straight_lines(np.concatenate(groups), group=labels, method=method, **more)


def plot(axes, x, curves, title, x_label, y_label, logarithmic=False):
    for method, values in curves.items():
        style = {"color": "black", "linewidth": 2} if method == Method.AUTOMATIC else {"color": f"C{method - 1}"}
        axes.plot(x, values, label=NAMES[method], **style)
    axes.set(title=title, xlabel=x_label, ylabel=y_label, yscale="log" if logarithmic else "linear")
    axes.legend(fontsize=8)


def stein(rng, trials):
    along, degrees = np.linspace(-50, 50, 50), np.delete(np.arange(1, 180), 89)
    methods = (Method.SWAPPED_LEAST_SQUARES, Method.EUCLIDEAN, Method.AUTOMATIC)
    wins, rms = ({method: [] for method in own} for own in (methods[1:], methods))
    for angle in np.radians(degrees):
        groups = np.outer(along, unit(angle)) + rng.normal(0, 2, (trials, 50, 2))
        found = {method: np.radians(90 - fitted(groups, method).azimuth) for method in methods}
        misses = {method: np.abs(np.tan(own) - np.tan(angle)) for method, own in found.items()}
        for method in methods:
            rms[method].append(
                np.degrees(np.sqrt(np.mean(((found[method] - angle + np.pi / 2) % np.pi - np.pi / 2) ** 2)))
            )
        for method, shares in wins.items():
            shares.append(np.mean(misses[method] < misses[methods[0]]))
    bound = np.degrees(2 / np.linalg.norm(along))
    figure = Figure(figsize=(11, 3.8), dpi=90, layout="constrained")
    left, right = figure.subplots(1, 2)
    plot(left, degrees, wins, "Figure 5: nearer than axis-swapped least squares", "angle, degrees", "share of trials")
    right.axhline(bound, color="grey", linestyle=":", label="Cramér-Rao bound")
    plot(right, degrees, rms, "Error of the angle", "angle, degrees", "RMS, degrees")
    figure.savefig(IMAGES / "stein.png")
    print("| Method | Trials won | RMS / bound, mean | Worst angle's |\n|---|--:|--:|--:|")
    for method, values in rms.items():
        won = f"{np.mean(wins[method]):.1%}" if method in wins else ""
        print(f"| {NAMES[method]} | {won} | {np.mean(values) / bound:.3f} | {np.max(values) / bound:.3f} |")


def images(rng, count, clutter=CLUTTER, blob=0):
    """The points of each test image, and the ends of its true segment."""
    groups, ends = [], []
    for _ in range(count):
        centre, blob_centre = rng.uniform(HALF_LENGTH, FRAME - HALF_LENGTH, (2, 2))
        axes = unit(rng.uniform(0, np.pi) + np.array([0, np.pi / 2]))
        line = centre + rng.normal(0, [ALONG, WIDTH], (COUNT, 2)) @ axes
        points = np.r_[line, rng.uniform(0, FRAME, (clutter, 2)), rng.normal(blob_centre, BLOB_WIDTH, (blob, 2))]
        groups.append(points[((points > 0) & (points < FRAME)).all(axis=1)])
        ends.append(centre + np.outer([-HALF_LENGTH, HALF_LENGTH], axes[0]))
    return groups, np.array(ends) @ [1, 1j]


def mean_q(scene, method, smoothing=WIDTH):
    """The article's error: the larger distance from the true ends to the line that was found."""
    groups, truth = scene
    ends = fitted(groups, method, smoothing=smoothing).ends @ [1, 1j]
    step = ends[:, 1:] - ends[:, :1]
    return np.abs(((truth - ends[:, :1]) * np.abs(step) / step).imag).max(axis=1).mean()


def article(rng, count):
    figure = Figure(figsize=(11, 7.4), dpi=90, layout="constrained")
    smoothed, squares, medians, blobs = figure.subplots(2, 2).ravel()
    y_label, methods = "mean Q, pixels", [own for own in NAMES if own != Method.SWAPPED_LEAST_SQUARES]
    ratios, scene = np.array([0.15, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4]), images(rng, count)
    curves = {Method.HOUGH: [mean_q(scene, Method.HOUGH, ratio * WIDTH) for ratio in ratios]}
    curves[Method.AUTOMATIC] = [mean_q(scene, Method.AUTOMATIC)] * len(ratios)
    plot(smoothed, ratios, curves, "Figure 2: smoothing", "smoothing / the line's width", y_label)
    print(f"\nLeast Q of the fast Hough method: smoothing {ratios[np.argmin(curves[Method.HOUGH])]} times the width\n")

    def errors(scenes):
        return {method: [mean_q(scene, method) for scene in scenes] for method in methods}

    clutters, weights = np.array([0, 130, 260, 520, 1050, 2100, 3150, 4200]), np.array([0, 100, 250, 500, 1000, 2000])
    by_clutter = errors([images(rng, count, clutter) for clutter in clutters])
    by_blob = errors([images(rng, count, 260, blob) for blob in weights])
    for axes, title, rivals in (
        (squares, "Figure 3: reweighted least squares", methods[:3]),
        (medians, "Figure 4: medians of slopes", methods[3:5]),
    ):
        shown = {method: by_clutter[method] for method in (*rivals, *methods[5:])}
        plot(axes, clutters / FRAME**2, shown, title, "clutter points per pixel", y_label, logarithmic=True)
    plot(blobs, weights, by_blob, "Figure 6: a round blob", "points in the blob", y_label, logarithmic=True)
    figure.savefig(IMAGES / "fast-hough.png")
    print("| Mean Q, pixels | No clutter | 68% clutter | 89% clutter | Blob of 2,000 |\n|---|--:|--:|--:|--:|")
    for method in methods:
        values = [*np.take(by_clutter[method], [0, 4, -1]), by_blob[method][-1]]
        print(f"| {NAMES[method]} | {' | '.join(f'{value:.3g}' for value in values)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000, help="for each angle")
    parser.add_argument("--images", type=int, default=100, help="for each setting")
    arguments = parser.parse_args()
    stein(np.random.default_rng(0), arguments.trials)
    article(np.random.default_rng(0), arguments.images)

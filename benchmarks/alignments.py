"""How well an as-built survey gives a designed road and railway back."""

import time

import numpy as np
import scenes

from linewright.core import FitOptions, Kind, points_to_lines

SURVEYS = 40
DESIGNS = {"road": scenes.ROAD_DESIGN, "railway": scenes.RAILWAY_DESIGN}


def timed(points, group, **options):
    """The fit, and the least CPU time of three."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        fitted = points_to_lines(points, group=group, options=FitOptions(**options))
        seconds.append(time.process_time() - start)
    return fitted, min(seconds)


def row(name, spacing, noise):
    design, rng = DESIGNS[name], np.random.default_rng(0)
    truth, radii = scenes.designed(design), np.array([abs(first) for _, first, last in design if first == last != 0])
    surveys = [scenes.stationed(rng, truth, spacing, noise)[0] for _ in range(SURVEYS)]
    points, group = np.concatenate(surveys), np.repeat(range(SURVEYS), len(surveys[0]))
    plain = timed(points, group)[1]
    fitted, seconds = timed(points, group, arcs=True, spirals=name == "railway")
    errors = [np.sqrt(np.mean(scenes.distances(truth[::8], [line]) ** 2)) for line in fitted.geometry.stroked(2e-4)[0]]
    segments, is_arc = fitted.segments, fitted.segments.kind == Kind.ARC
    is_right = (np.bincount(segments.line) == len(design)) & (np.bincount(segments.line, is_arc) == len(radii))
    found, se = (
        own[is_arc & is_right[segments.line]].reshape(-1, len(radii)) for own in (segments.radius, segments.radius_se)
    )
    figures = f"{np.mean(errors) / noise:.2f} | {is_right.mean():.0%} | {np.mean(np.abs(found - radii) < 2 * se):.0%}"
    return f"| {name}, every {spacing} m, {noise * 1000:g} mm | {figures} | {seconds / plain:.1f} |"


if __name__ == "__main__":
    print("| Survey | Error / noise | Right elements | Radii within two errors | CPU time / without arcs |")
    print("|---|--:|--:|--:|--:|")
    for name in DESIGNS:
        print(row(name, 5, 0.005), row(name, 20, 0.01), sep="\n")

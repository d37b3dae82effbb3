"""How near the default settings come to the true line, beside the limit and beside peers tuned on the truth."""

import argparse

import mosaics
import networks
import numpy as np
import scenes
from headless import running_qgis
from qgis_helpers import line_geometry, paths, run, wkt_layer
from scipy.ndimage import gaussian_filter1d, median_filter

from linewright.core import FitOptions, points_to_lines


def fit(points, track=None, **options):
    return list(points_to_lines(points, track=track, options=FitOptions(**options)).geometry.stroked(0.001)[0])


def simplified(points, tolerance):
    return np.array([(point.x(), point.y()) for point in line_geometry(points).simplify(tolerance).asPolyline()])


def douglas_peucker(points, vertices):
    """Simplify at the least tolerance that leaves no more vertices than given."""
    low, high = 0.0, np.ptp(points, axis=0).max()
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if len(simplified(points, middle)) > vertices else (low, middle)
    return simplified(points, high)


def tuned_error(points, truth, vertices):
    """Of a median filter, smoothing and Simplify, with the settings that come closest to the truth."""
    despiked = (median_filter(points, (size, 1), mode="nearest") for size in (1, 3, 5))
    smoothed = (gaussian_filter1d(own, width, axis=0, mode="nearest") for own in despiked for width in (0.1, 1, 2))
    return min(scenes.rms_error([douglas_peucker(own, vertices)], [truth], 4) for own in smoothed)


def angular(blunders=0.0, spacing=4, errors=None):
    def make(rng):
        survey = scenes.survey(rng, scenes.angular_road(rng), spacing, errors is None, blunders)
        if errors:
            survey = scenes.Survey(
                survey.truth, survey.points + errors(rng, len(survey.points)), survey.leg, survey.is_blunder
            )
        return survey, scenes.rms_error([scenes.informed_fit(survey)], [survey.truth])

    return make


def curved(rng):
    return scenes.survey(rng, scenes.curved_road(rng)[0], blunders=0.03), np.nan


ROADS = {
    "corners": (angular(), {}),
    "10% blunders": (angular(0.1), {}),
    "20% blunders": (angular(0.2), {}),
    "a point every 15 m": (angular(spacing=15), {}),
    "heavy tails (t, 3)": (angular(errors=lambda rng, count: rng.standard_t(3, (count, 2))), {}),
    "drift (correlation 0.9)": (angular(errors=lambda rng, count: scenes.drift(rng, count, 0.9)), {}),
    "curves, 3% blunders": (curved, {}),
    "the same with `ARCS`": (curved, {"arcs": True}),
}


def roads(seeds):
    print("| Scene | Error, m | / informed fit | Roads over twice it | / tuned smoothing and Simplify |")
    print("|---|--:|--:|--:|--:|")
    for name, (make, options) in ROADS.items():
        rows = []
        for seed in seeds:
            survey, limit = make(np.random.default_rng(seed))
            peer = tuned_error(survey.points, survey.truth, sum(map(len, fit(survey.points))))
            rows.append((scenes.rms_error(fit(survey.points, **options), [survey.truth]), limit, peer))
        error, limit, peer = np.transpose(rows)
        informed = f"{error.mean() / limit.mean():.2f} | {np.mean(error > 2 * limit):.0%}" if limit[0] > 0 else " | "
        print(f"| {name} | {error.mean():.3f} | {informed} | {error.mean() / peer.mean():.2f} |", flush=True)


def unordered(seeds):
    print("| Scene | Right lines and junctions | Median error / noise |\n|---|--:|--:|")
    for make in networks.SCENES:
        rows = []
        for seed in seeds:
            scene = make(np.random.default_rng(seed))
            lines = fit(scene.points, scene.track)
            is_right = networks.topology(lines) == networks.topology(scene.truth)
            rows.append((is_right, scenes.rms_error(lines, scene.truth) / scene.noise))
        right, error = np.transpose(rows)
        print(f"| {make.__name__.replace('_', ' ')} | {right.mean():.0%} | {np.median(error):.2f} |", flush=True)


def borders(seeds):
    print("| Scene | Ours / the peer's |\n|---|--:|")
    rivers = [scenes.river(np.random.default_rng(seed)) for seed in seeds]
    for tolerance in (5, 40):
        rows = []
        for river in rivers:
            (line,) = fit(river, tolerance=tolerance)
            errors = (scenes.rms_error([own], [river], 10) for own in (line, douglas_peucker(river, len(line))))
            rows.append((len(line), len(simplified(river, tolerance)), *errors))
        vertices, peer_vertices, error, peer_error = np.mean(rows, axis=0)
        print(f"| river, {tolerance} m: vertices, beside Simplify | {vertices / peer_vertices:.2f} |")
        print(f"| river, {tolerance} m: error, beside Simplify with as many vertices | {error / peer_error:.2f} |")
    rows = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        truth = mosaics.fields(rng)
        drawn = wkt_layer([mosaics.polygon_wkt(ring) for ring in mosaics.digitized(rng, truth)])
        traced = wkt_layer(mosaics.traced(truth, 5))
        # Simplify coverage refuses traced polygons until both sides of each T-junction have its vertex.
        noded = run("refitlines", traced, NOISE=0)["OUTPUT"]
        for layer, peers_layer in ((drawn, drawn), (traced, noded)):
            peers = (run("native:coveragesimplify", peers_layer, TOLERANCE=own) for own in (2, 5, 10, 15, 20, 30, 40))
            errors = [scenes.rms_error(paths(own["OUTPUT"]), truth) for own in (run("refitlines", layer), *peers)]
            rows.append((errors[0], min(errors[1:])))
    for name, (error, peer) in zip(("digitized", "traced"), np.reshape(rows, (-1, 2, 2)).mean(axis=0)):
        print(f"| {name} parcels: error, beside Simplify coverage at its best | {error / peer:.2f} |")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (roads, unordered, borders)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--scenes", type=int, default=40, help="of each kind")
    arguments = parser.parse_args()
    with running_qgis():
        for name in arguments.tables:
            print(f"\n## {name.capitalize()}\n")
            tables[name](range(1000, 1000 + arguments.scenes))

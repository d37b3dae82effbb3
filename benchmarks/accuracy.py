"""How near the default settings come to the true line, beside the limit and beside peers tuned on the truth."""

import argparse
from pathlib import Path

import mosaics
import networks
import numpy as np
import scenes
from headless import running_qgis
from qgis_helpers import line_geometry, paths, run, wkt_layer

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


def angular(blunders=0.0, spacing=4, errors=None):
    def make(rng):
        survey = scenes.survey(rng, scenes.angular_road(rng), spacing, errors is None, blunders)
        if errors:
            survey = scenes.Survey(
                survey.truth, survey.points + errors(rng, len(survey.points)), survey.leg, survey.is_blunder
            )
        return survey, scenes.rms_error([scenes.informed_fit(survey)], [survey.truth])

    return make


def curved(make):
    return lambda rng: (scenes.survey(rng, make(rng), blunders=0.03), np.nan)


def arcs_and_straights(rng):
    return scenes.curved_road(rng)[0]


ROADS = {
    "corners": (angular(), {}),
    "10% blunders": (angular(0.1), {}),
    "20% blunders": (angular(0.2), {}),
    "a point every 15 m": (angular(spacing=15), {}),
    "heavy tails (t, 3)": (angular(errors=lambda rng, count: rng.standard_t(3, (count, 2))), {}),
    "drift (correlation 0.9)": (angular(errors=lambda rng, count: scenes.drift(rng, count, 0.9)), {}),
    "straights and arcs, 3% blunders": (curved(arcs_and_straights), {}),
    "the same with `ARCS`": (curved(arcs_and_straights), {"arcs": True}),
    "random smooth curves, 3% blunders": (curved(scenes.smooth_curve), {}),
    "fractal banks, 3% blunders": (curved(scenes.fractal_bank), {}),
}


def roads(seeds):
    print("| Scene | Error, m | / informed fit | Roads over twice it | / tuned smoother |")
    print("|---|--:|--:|--:|--:|")
    for name, (make, options) in ROADS.items():
        rows = []
        for seed in seeds:
            survey, limit = make(np.random.default_rng(seed))
            peer = scenes.tuned_smoother_error(survey)
            rows.append((scenes.rms_error(fit(survey.points, **options), [survey.truth]), limit, peer))
        error, limit, peer = np.transpose(rows)
        informed = f"{error.mean() / limit.mean():.2f} | {np.mean(error > 2 * limit):.0%}" if limit[0] > 0 else " | "
        print(f"| {name} | {error.mean():.3f} | {informed} | {error.mean() / peer.mean():.2f} |", flush=True)


# The kind of shape, then the spacing of the points and their noise in metres.
SURVEYS = [
    *(("roads", 5, 2), ("circuits", 3, 1.5), ("rivers", 20, 5), ("stands", 3, 1.5), ("farms", 20, 2)),
    *(("buildings", 0.5, 0.1), ("roads", 10, 0.5), ("roads", 20, 0.03), ("circuits", 20, 1), ("circuits", 10, 0.02)),
    ("rivers", 50, 5),
]


def real_shapes(path, seeds):
    """`path` has the columns kind, shape, x and y, in metres."""
    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    shapes = np.split(table, np.flatnonzero(table[1:, 1] != table[:-1, 1]) + 1)
    print("| Shapes | Spacing, m | Noise, m | / tuned smoother | The same with 3% blunders |\n|---|--:|--:|--:|--:|")
    ratios, harmed = np.zeros((len(SURVEYS), 2)), ([], [])
    for row, (kind, spacing, noise) in enumerate(SURVEYS):
        truths = [rows[:, 2:].astype(float) + scenes.ORIGIN for rows in shapes if rows[0, 0] == kind]
        for column, blunders in enumerate((0, 0.03)):
            errors = []
            for rng in map(np.random.default_rng, seeds):
                for survey in (scenes.survey(rng, truth, spacing, noise, blunders) for truth in truths):
                    lines = fit(survey.points), [survey.points[~survey.is_blunder]]
                    ours, joined = (scenes.rms_error(own, [survey.truth], spacing / 2) for own in lines)
                    errors.append((ours, scenes.tuned_smoother_error(survey, spacing / 2)))
                    harmed[column].append(ours > 1.15 * joined)
            ratios[row, column] = np.divide(*np.mean(errors, axis=0))
        print(f"| {kind} | {spacing} | {noise} | {ratios[row, 0]:.2f} | {ratios[row, 1]:.2f} |", flush=True)
    print("| geometric mean | | | {:.2f} | {:.2f} |".format(*np.exp(np.log(ratios).mean(axis=0))))
    print("| lines 15% worse than the joined good points | | | {:.1%} | {:.1%} |".format(*map(np.mean, harmed)))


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
    parser.add_argument("--shapes", type=Path, help="a table of real outlines, to measure those instead")
    arguments = parser.parse_args()
    with running_qgis():
        if arguments.shapes:
            real_shapes(arguments.shapes, range(1000, 1003))
        for name in [] if arguments.shapes else arguments.tables:
            print(f"\n## {name.capitalize()}\n")
            tables[name](range(1000, 1000 + arguments.scenes))

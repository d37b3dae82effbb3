"""Random small inputs under random options: a sound result or a clear error, and no warning.

For a longer search, set LINEWRIGHT_FUZZ_SEEDS to the number of cases for each function.
"""

import os

import mosaics
import numpy as np
import pytest
import scenes
import sketches
from osgeo import ogr

from linewright import core
from linewright.core import InputError

pytestmark = pytest.mark.filterwarnings("error")

SEEDS = int(os.environ.get("LINEWRIGHT_FUZZ_SEEDS", 25))
LENGTHS = (0.01, 0.5, 3, 20, 500)
SIDE = 60  # pixels


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def some(rng, chance=0.25, **choices):
    """A random subset of the arguments, each with one of its values."""
    return {name: pick(rng, *values) for name, values in choices.items() if rng.random() < chance}


def fit_options(rng):
    return core.FitOptions(
        **some(rng, noise=(0, *LENGTHS), tolerance=LENGTHS, max_gap=LENGTHS[2:], arcs=[True], shape=list(core.Shape)),
        **some(rng, closing=list(core.Closing), ordering=list(core.Ordering)),
        **some(rng, 0.1, spirals=[True], radius_step=LENGTHS, min_radius=LENGTHS[:4], max_radius=LENGTHS[3:]),
    )


def detect_options(rng):
    return core.DetectOptions(
        **some(rng, min_length=LENGTHS, max_gap=LENGTHS, max_lines=(1, 3), azimuth=(0, 90, 200), close_corners=[True])
    )


def course(rng):
    """A path of some hundred metres."""
    turn = np.linspace(0, pick(rng, 2, 2 * np.pi, 20), 100)
    road = scenes.angular_road(rng, 3)
    shapes = road, np.r_[road, road[::-1]], scenes.curved_road(rng, 2)[0], scenes.parcel(rng), scenes.drawn_wall(rng, 6)
    path = pick(rng, *shapes, 50 * scenes.unit(turn), 50 * np.c_[np.sin(turn), np.sin(2 * turn)], road[:2])
    return path - path[0]


def points(rng):
    path, count = course(rng), pick(rng, 2, 3, 5, 8, 15, 40, 40, 120, 120)
    stations = pick(rng, np.linspace(0, 1, count), np.sort(rng.random(count))) * scenes.length([path])
    xy = scenes.points_at(path, stations) + rng.normal(0, pick(rng, 0, 0.02, 1, 1, 10), (count, 2))
    xy += rng.normal(0, 40, xy.shape) * (rng.random((count, 1)) < pick(rng, 0, 0.05, 0.3))
    repeated = np.repeat(xy, rng.integers(1, 4, count), axis=0)
    return pick(rng, xy, xy, xy, rng.permutation(xy), np.round(xy / 5) * 5, repeated) + pick(rng, 0, scenes.ORIGIN)


def columns(rng, count, *names):
    """Some of the named per-point arguments."""
    rank = np.arange(count)
    choices = {
        "group": (rank * 3 // count, rng.integers(0, 2, count)),
        "track": (rank * 2 // count, rank * 5 // count),
        "accuracy": (rng.uniform(0.1, 5, count), rng.choice([0.01, 1, 30, np.nan], count)),
        "held": (rng.random(count) < 0.05,),
        "role": (rng.integers(0, len(core.Role), count) * (rng.random(count) < 0.1),),
        "time": (rank * 1.0, rank // 3 * 1.0, np.cumsum(rng.choice([0, 1, 1, 1, 600.0], count))),
    }
    return some(rng, **{name: choices[name] for name in names})


def flat(paths):
    return np.concatenate(paths), np.cumsum([0, *map(len, paths)])


def drawn(fitted):
    return list(fitted.geometry.stroked(0.01)[0])


def points_to_lines(rng):
    xy, options = points(rng), fit_options(rng)
    given = columns(rng, len(xy), "group", "track", "accuracy", "held", "role", "time")
    fitted = core.points_to_lines(xy, options=options, **given)
    heights = rng.normal(0, pick(rng, 0, 1), len(xy)).cumsum() + rng.choice([0, 0, 0, 0, np.nan], len(xy))
    core.fit_profile(fitted, heights, options, unit=pick(rng, 1, None))
    if options.arcs:
        core.Curves.of(fitted.geometry)
        core.fit_vertical_alignment(fitted, heights)
    return xy, drawn(fitted)


def average_tracks(rng):
    path = points(rng)
    tracks = [path[:: pick(rng, 1, -1, 2)] + rng.normal(0, 2, 2) for _ in range(pick(rng, 1, 2, 5))]
    xy, track = np.concatenate(tracks), np.repeat(np.arange(len(tracks)), [len(own) for own in tracks])
    xy += rng.normal(0, pick(rng, 0, 1), xy.shape)
    given = columns(rng, len(xy), "accuracy", "role", "time")
    return xy, drawn(core.average_tracks(xy, track=track, options=fit_options(rng), **given))


def codes_to_lines(rng):
    xy, commands = points(rng), ["B", "E", "CLS", "PC", "PT", "EP2", "B PC", "PT E", *[""] * 20]
    codes = [f"{pick(rng, 'EP', 'EP', 'EP', 'CL', 'TREE', '')} {pick(rng, *commands)}" for _ in xy]
    given = columns(rng, len(xy), "role")
    return xy, drawn(
        core.codes_to_lines(xy, codes, fit=pick(rng, True, False), options=fit_options(rng), **given).fitted
    )


def fit_straight_lines(rng):
    xy = points(rng)
    given = columns(rng, len(xy), "group", "accuracy", "held") | some(rng, azimuth=(0, 90, 200), smoothing=LENGTHS)
    return xy, list(core.fit_straight_lines(xy, method=pick(rng, *core.Method), **given).ends)


def detect_lines(rng):
    xy = points(rng)
    return xy, list(core.detect_lines(xy, pick(rng, None, np.array([0, len(xy)])), detect_options(rng)).ends)


def refitted(rng, paths):
    given = some(rng, snap=LENGTHS[:3], squaring=(5, 30), least_area=(1, 500), buildings=[core.Regularity()])
    result = core.refit_borders(*flat(paths), options=fit_options(rng), **given)
    result.measure()
    result.changes()
    new = result.paths(stroked=True)
    return [new.xy[start:end] for start, end in zip(new.offsets, new.offsets[1:])]


def refit_lines(rng):
    lines = [xy - xy[0] for xy in (points(rng) for _ in range(pick(rng, 1, 3))) if np.ptp(xy, axis=0).any()]
    lines = lines or [course(rng)]
    return np.concatenate(lines), refitted(rng, lines)


def polygon(ring):
    return ogr.CreateGeometryFromWkt(mosaics.polygon_wkt(ring))


def refit_polygons(rng):
    rings = mosaics.fields(rng, pick(rng, 1, 2), *pick(rng, (150, 30), (15, 3)))
    rings = mosaics.digitized(rng, rings, pick(rng, 4, 10), pick(rng, 0, 0.1, 0.5))
    new = refitted(rng, rings)
    assert all(polygon(ring).IsValid() for ring in new) or not all(polygon(ring).IsValid() for ring in rings)
    return np.concatenate(rings), new


def image(rng):
    ink = sketches.ink(rng.uniform(0, SIDE, (pick(rng, 1, 2, 6), 2, 2)), (SIDE, SIDE), pick(rng, 1, 3, 8))
    values = ink + rng.normal(0, pick(rng, 0, 0.05, 0.3), ink.shape)
    values[rng.random(ink.shape) < pick(rng, 0, 0, 0.05)] = np.nan
    return pick(rng, values, -values, values > 0.5)[: pick(rng, SIDE, SIDE, 9)] * 1.0


def detect_raster_lines(rng):
    found = core.detect_raster_lines(image(rng), pick(rng, *core.Features), options=detect_options(rng))
    return np.array([[0, 0], [SIDE, SIDE]]), list(found.ends)


def mask_centrelines(rng):
    found = core.mask_centrelines(image(rng), options=fit_options(rng), **some(rng, threshold=(0.2, 0.5)))
    return np.array([[0, 0], [SIDE, SIDE]]), drawn(found.fitted)


def polygon_centrelines(rng):
    line = ogr.CreateGeometryFromWkt(f"LINESTRING ({','.join(f'{x} {y}' for x, y in points(rng))})")
    rings = [np.array(ring.GetPoints()) for ring in line.Buffer(pick(rng, 0.5, 5, 40), pick(rng, 1, 8))]
    xy, offsets = flat(rings)
    options = fit_options(rng)
    if rng.random() < 0.3:
        return xy, drawn(core.edge_centrelines(xy, offsets, options).fitted)
    return xy, drawn(core.polygon_centrelines(xy, offsets, np.arange(len(rings)) > 0, options).fitted)


CASES = [
    points_to_lines,
    average_tracks,
    codes_to_lines,
    fit_straight_lines,
    detect_lines,
    refit_lines,
    refit_polygons,
    detect_raster_lines,
    mask_centrelines,
    polygon_centrelines,
]


def check(case, seed):
    """Whether there was a line to check."""
    try:
        given, lines = case(np.random.default_rng(seed))
    except InputError:
        return False
    low, high = given.min(axis=0), given.max(axis=0)
    reach = np.hypot(*(high - low)) * (4 if case is codes_to_lines else 1)  # a crew may ask for most of a circle
    for line in lines:
        assert np.ptp(line, axis=0).any(), f"seed {seed}: a line without length"
        assert ((low - reach <= line) & (line <= high + reach)).all(), f"seed {seed}: far outside the input"
    return len(lines) > 0


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_random_input_gives_sound_lines_or_a_clear_error(case):
    assert sum(check(case, seed) for seed in range(SEEDS)) >= SEEDS / 5

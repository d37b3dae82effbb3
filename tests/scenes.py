"""Roads and borders with a known true shape, noisy surveys of them, and how far a result is from the truth."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.spatial import cKDTree

ORIGIN = np.array([500_000.0, 5_500_000.0])


@dataclass(frozen=True)
class Survey:
    truth: np.ndarray
    points: np.ndarray
    leg: np.ndarray
    is_blunder: np.ndarray


def unit(angles):
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def walk(lengths, headings):
    """The corners of a path of legs, with headings in radians."""
    steps = np.asarray(lengths, float)[:, None] * unit(np.asarray(headings, float))
    return ORIGIN + np.r_[[[0, 0]], np.cumsum(steps, axis=0)]


def turns(rng, count, least, most):
    """Turns in radians, between two sizes in degrees, that keep a road from doubling back over itself."""
    heading, result = 0.0, []
    for size in np.radians(rng.uniform(least, most, count)):
        turn = size * rng.choice([-1, 1])
        result.append(turn if abs(heading + turn) < 1.5 else -np.copysign(size, heading))
        heading += result[-1]
    return np.array(result)


def angular_road(rng, legs=20):
    return walk(rng.uniform(60, 240, legs), rng.uniform(0, 7) + np.cumsum(turns(rng, legs, 15, 100)))


def curved_road(rng, bends=8):
    """Straights joined by tangent arcs, as one-metre steps; and the arcs' radii."""
    radii, curvature = rng.uniform(60, 300, bends), []
    for radius, turn in zip(radii, turns(rng, bends, 30, 90)):
        curvature += [0] * rng.integers(100, 300) + [np.sign(turn) / radius] * int(radius * abs(turn))
    curvature += [0] * 150
    return walk(np.ones(len(curvature)), rng.uniform(0, 7) + np.cumsum(curvature)), radii


def river(rng, count=1500):
    """A border without noise that meanders at several scales, with a vertex about every 10 m."""
    waves = sum(gaussian_filter1d(rng.normal(size=count), width) * np.sqrt(width) for width in (2, 8, 30))
    return walk(rng.uniform(6, 14, count), rng.uniform(0, 7) + 0.9 * waves)


def smooth_curve(rng, metres=1500):
    """A line whose curvature wanders, with no straight and no arc, as one-metre steps."""
    curvature = gaussian_filter1d(rng.normal(size=metres), rng.uniform(15, 40))
    return walk(np.ones(metres), rng.uniform(0, 7) + np.cumsum(curvature / curvature.std() / 120))


def fractal_bank(rng, metres=1500):
    """A line whose heading has as much in each octave from 8 to 256 m, as one-metre steps."""
    octaves = (gaussian_filter1d(rng.normal(size=metres), width) for width in 2.0 ** np.arange(1, 7))
    return walk(np.ones(metres), rng.uniform(0, 7) + 0.2 * sum(wave / wave.std() for wave in octaves))


def drawn_line(rng, corners=30):
    """As a draughtsman clicks it: uneven steps, and a turn of its own at every vertex."""
    return walk(rng.lognormal(2.5, 0.9, corners), rng.uniform(0, 7) + np.cumsum(rng.laplace(0, 0.35, corners)))


def drawn_wall(rng, corners=20):
    """Right angles to either side, between legs of uneven length."""
    quarters = np.cumsum(np.where(np.arange(corners) % 2, 1, -1) * rng.choice([-1, 1], corners // 2).repeat(2))
    return walk(rng.uniform(1, 19, corners), rng.uniform(0, 7) + quarters * np.pi / 2)


def running_track():
    """400 m round, with straights of 84.39 m."""
    bend = 36.8 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 120)) + 84.39 / 2
    ring = np.r_[bend, -bend, bend[0]]
    return ORIGIN + np.column_stack([ring.real, ring.imag])


def parcel(rng, corners=6):
    angles = (np.arange(corners) + rng.uniform(-0.15, 0.15, corners)) * 2 * np.pi / corners
    ring = ORIGIN + rng.uniform(135, 165, (corners, 1)) * unit(angles + rng.uniform(0, 7))
    return np.r_[ring, ring[:1]]


def survey(rng, truth, spacing=4, noise=1, blunders=0):
    """Unevenly spaced shots; the share `blunders` lands 8 to 40 times the noise away."""
    count = max(int(length([truth]) / spacing), 2)
    steps = np.r_[0, np.cumsum(rng.uniform(0.5, 1.5, count - 1))]
    stations = steps / steps[-1] * length([truth])
    is_blunder = rng.random(count) < blunders
    is_blunder[[0, -1]] = False
    jumps = is_blunder[:, None] * rng.uniform(8, 40, (count, 1)) * unit(rng.uniform(0, 7, count))
    points = points_at(truth, stations) + noise * (rng.normal(size=(count, 2)) + jumps)
    leg = np.minimum(np.searchsorted(chainage(truth), stations, "right") - 1, len(truth) - 2)
    return Survey(truth, points, leg, is_blunder)


def drift(rng, count, correlation):
    """Errors of standard deviation one, each correlated with the one before, as a receiver's are."""
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=(count + 500, 2)), axis=0)[500:]


def informed_fit(survey):
    """The practical limit: each leg fitted to its own good points, with corners where the legs meet."""

    def fitted(points):
        centre = points.mean(0)
        direction = np.linalg.svd(points - centre, full_matrices=False)[2][0]
        return centre + np.outer((points[[0, -1]] - centre) @ direction, direction)

    legs = [fitted(survey.points[~survey.is_blunder & (survey.leg == k)]) for k in range(len(survey.truth) - 1)]
    corners = [
        a[0] + (a[1] - a[0]) * np.linalg.solve(np.column_stack([a[1] - a[0], b[0] - b[1]]), b[0] - a[0])[0]
        for a, b in zip(legs, legs[1:])
    ]
    return np.array([legs[0][0], *corners, legs[-1][1]])


def smoothed(points, stiffness):
    """Whittaker's smoother, which is a discrete smoothing spline."""
    second = sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], (len(points) - 2, len(points)))
    normal = sparse.eye(len(points)) + stiffness * second.T @ second
    band = np.array([np.r_[normal.diagonal(k), [0] * k] for k in range(3)])
    return solveh_banded(band, points - points[0], lower=True) + points[0]


def tuned_smoother_error(survey, step=2.0):
    """Of a smoother that is told the blunders, may use any number of vertices, and gets its best stiffness."""
    good = survey.points[~survey.is_blunder]
    return min(rms_error([smoothed(good, own)], [survey.truth], step) for own in (0, *np.logspace(-1.5, 3.5, 11)))


def chainage(path):
    return np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]


def length(paths):
    return sum(chainage(path)[-1] for path in paths)


def points_at(path, stations):
    return np.column_stack([np.interp(stations, chainage(path), axis) for axis in path.T])


def samples(paths, step):
    """Evenly spaced points, so that a mean over them is weighted by length."""
    spans = ((path, length([path])) for path in paths)
    return np.concatenate([points_at(p, np.arange(min(step, span) / 2, span + 1e-9, step)) for p, span in spans])


def distances(points, paths, step=1.0):
    """Distance from each point to the nearest path, which is indexed in pieces of `step`."""
    dense = [points_at(p, np.union1d(chainage(p), np.arange(0, length([p]), step))) for p in paths]
    start = np.concatenate([path[:-1] for path in dense])
    along = np.concatenate([np.diff(path, axis=0) for path in dense])
    nearest = cKDTree(start + along / 2).query(points, k=list(range(1, min(4, len(start)) + 1)))[1]
    offset, along = points[:, None] - start[nearest], along[nearest]
    share = np.clip((offset * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-30), 0, 1)
    return np.linalg.norm(offset - share[..., None] * along, axis=-1).min(1)


def separation(found, truth, step=1.0):
    """Distances both ways between two sets of paths, so that missing and invented stretches both count."""
    return np.r_[distances(samples(found, step), truth, step), distances(samples(truth, step), found, step)]


def rms_error(found, truth, step=2.0):
    return float(np.sqrt(np.mean(separation(found, truth, step) ** 2)))


# Length, start radius and end radius; left is positive and 0 is straight.
ROAD_DESIGN = np.array(
    [
        (90, 0, 0),
        (130, -250, -250),
        (80, 0, 0),
        (160, 500, 500),
        (60, 0, 0),
        (70, -200, -200),
        (95, 150, 150),
        (110, 0, 0),
    ]
)
RAILWAY_DESIGN = np.array(
    [
        *[(250, 0, 0), (80, 0, -500), (160, -500, -500), (70, -500, 0), (180, 0, 0)],
        *[(70, 0, 450), (110, 450, 450), (60, 450, 900), (120, 900, 900), (60, 900, 0)],
        *[(75, 0, -600), (130, -600, -600), (90, -600, 0), (150, 0, 0)],
    ]
)


def designed(design, heading=0.3):
    """The line of such a table, in steps of a quarter of a metre."""
    steps, turns = [], []
    for span, *radii in design:
        count = int(np.ceil(span * 4))
        first, last = (1 / radius if radius else 0 for radius in radii)
        steps.append(np.full(count, span / count))
        turns.append((first + (last - first) * (np.arange(count) + 0.5) / count) * span / count)
    turn = np.concatenate(turns)
    return walk(np.concatenate(steps), heading + np.cumsum(turn) - turn / 2)


def stationed(rng, truth, spacing, noise):
    """Evenly spaced shots, and their stations."""
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(truth, axis=0).T))]
    station = np.linspace(0, along[-1], int(along[-1] / spacing) + 1)
    shots = np.column_stack([np.interp(station, along, axis) for axis in truth.T])
    return shots + rng.normal(0, noise, shots.shape), station


def graded(station, pvis):
    """Heights from rows of a PVI's station, its height and the length of its parabola."""
    at, height, length = np.transpose(pvis)
    turns = np.diff(np.diff(height) / np.diff(at))
    near = np.maximum(length[1:-1] / 2 - np.abs(station[:, None] - at[1:-1]), 0)
    return np.interp(station, at, height) + near**2 @ (turns / (2 * np.maximum(length[1:-1], 1e-9)))

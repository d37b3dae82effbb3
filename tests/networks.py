"""Scenes without an order: the true lines, and the shuffled points or passes taken along them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import scenes
from scenes import ORIGIN, unit


@dataclass(frozen=True)
class Scene:
    truth: list  # lines from one end or junction to the next
    points: np.ndarray
    noise: float = 1.0
    track: np.ndarray = None


def topology(lines):
    """The numbers of lines, of junctions and of loose ends."""
    ends = Counter(tuple(line[end]) for line in lines for end in (0, -1))
    return len(lines), sum(count > 2 for count in ends.values()), sum(count == 1 for count in ends.values())


def turned(rng, lines):
    """Lines around (0, 0), turned at random and moved to the size of real coordinates."""
    axes = unit(rng.uniform(0, 7) + np.array([0, np.pi / 2]))
    return [ORIGIN + np.asarray(line, float) @ axes for line in lines]


def shuffled(rng, truth, spacing=2.0, noise=1.0, clutter=0.0, blunders=0.0):
    """`spacing` may differ between the lines. `clutter` is a share of the points, strewn over their extent."""
    spacings = np.broadcast_to(spacing, len(truth))
    points = np.concatenate([scenes.survey(rng, *each, noise, blunders).points for each in zip(truth, spacings)])
    strewn = rng.uniform(points.min(0), points.max(0), (int(clutter * len(points)), 2))
    return Scene(truth, rng.permutation(np.r_[points, strewn]), noise)


def street_grid(rng, size=5):
    """The streets of a warped grid. Two of them make one line round each corner."""
    nodes = np.dstack(np.mgrid[:size, :size]) * 150 + rng.uniform(-25, 25, (size, size, 2))
    (nodes,) = turned(rng, [nodes])
    inner = [row[i : i + 2] for row in [*nodes[1:-1], *nodes.swapaxes(0, 1)[1:-1]] for i in range(size - 1)]
    sides = [np.rot90(nodes, turn) for turn in range(4)]
    edges = [side[0, i : i + 2] for side in sides for i in range(1, size - 2)]
    return inner + edges + [side[[1, 0, 0], [0, 0, 1]] for side in sides]


def star(rng, degrees):
    return turned(rng, [[[0, 0], 200 * unit(angle)] for angle in np.radians(degrees)])


def switchback_road(rng, apart):
    return turned(rng, [[[200 * ((leg + end) % 2), leg * apart] for leg in range(6) for end in (0, 1)]])


def circle(radius):
    ring = radius * unit(np.linspace(0, 2 * np.pi, 120, endpoint=False))
    return np.r_[ring, ring[:1]]


def drive(rng, road, step, noise, correlation=0.9):
    """One pass, with the drifting error of a receiver."""
    places = scenes.points_at(road, np.arange(rng.uniform(0, step), scenes.length([road]), step))
    return places + noise * scenes.drift(rng, len(places), correlation)


def passes(truth, drives, noise, has_track=True):
    track = np.repeat(np.arange(len(drives)), list(map(len, drives)))
    return Scene(truth, np.concatenate(drives), noise, track if has_track else None)


def road(rng):
    return shuffled(rng, [scenes.angular_road(rng)], 4, blunders=0.05)


def road_in_clutter(rng):
    return shuffled(rng, [scenes.curved_road(rng, 4)[0]], 3, clutter=1)


def forty_shots(rng):
    truth = scenes.angular_road(rng, 4)
    return shuffled(rng, [truth], scenes.length([truth]) / 40.5, 0.05)


def random_spacing(rng):
    truth = scenes.angular_road(rng, 10)
    places = scenes.points_at(truth, rng.uniform(0, scenes.length([truth]), 400))
    return Scene([truth], places + rng.normal(size=places.shape))


def dense_cloud(rng):
    return shuffled(rng, [scenes.angular_road(rng, 6)], 0.05, 3)


def separate_roads(rng):
    lines = [scenes.walk(rng.uniform(80, 200, 4), rng.uniform(-0.4, 0.4, 4)) + np.array([0, 500 * k]) for k in range(3)]
    return shuffled(rng, lines, 3, clutter=0.1)


def ring(rng):
    return shuffled(rng, [scenes.parcel(rng)], 4, 0.3)


def switchbacks(rng):
    return shuffled(rng, switchback_road(rng, 12))


def crossing(rng):
    angle = rng.uniform(30, 90)
    return shuffled(rng, star(rng, [0, angle, 180, 180 + angle]), clutter=0.1)


def fork(rng):
    return shuffled(rng, star(rng, [0, rng.uniform(30, 150), 180]), clutter=0.1)


def roundabout(rng):
    arcs = [circle(30)[start : start + 41] for start in (0, 40, 80)]
    return shuffled(rng, turned(rng, [*arcs, *([arc[0], 6 * arc[0]] for arc in arcs)]), 1.5)


def grid(rng):
    return shuffled(rng, street_grid(rng), clutter=0.2)


def sparse_grid(rng):
    return shuffled(rng, street_grid(rng, 4), 12, 0.1)


def uneven_grid(rng):
    """Streets of which some have a hundred times the density of others."""
    streets = street_grid(rng, 4)
    return shuffled(rng, streets, rng.choice([0.04, 4], len(streets)))


def uneven_noise(rng):
    """One road whose last third is five times as noisy."""
    truth = scenes.angular_road(rng, 9)
    points = scenes.survey(rng, truth, 0.2, 0).points
    noise = np.where(np.arange(len(points)) < len(points) * 2 / 3, 1, 5)[:, None]
    return Scene([truth], rng.permutation(points + noise * rng.normal(size=points.shape)), 5)


def carriageways(rng):
    lines = turned(rng, [[[0, side], [400, side], [800, 150 + side]] for side in (0, 9)])
    return shuffled(rng, lines, 1)


def many_passes(rng, has_track=False):
    truth = scenes.curved_road(rng, 4)[0]
    drives = [drive(rng, truth[:: (-1) ** k], rng.uniform(5, 12), 2) for k in range(8)]
    return passes([truth], drives, 2, has_track)


def named_passes(rng):
    return many_passes(rng, has_track=True)


def fast_receiver(rng):
    """Five receivers agree. A sixth logs ten times as often, 5 m to the side."""
    truth = scenes.curved_road(rng, 3)[0]
    aside = np.gradient(truth, axis=0)[:, ::-1] * [-5, 5]
    return passes(
        [truth], [drive(rng, truth + aside, 1, 1, 0.99), *(drive(rng, truth, 10, 1.5) for _ in range(5))], 1.5
    )


def sparse_stretch(rng):
    """Every pass has only one fix in ten over the middle third."""
    truth = scenes.curved_road(rng, 3)[0]
    drives = [drive(rng, truth, 6, 1.5) for _ in range(4)]
    place = [np.arange(len(fixes)) for fixes in drives]
    drives = [fixes[(np.abs(at / len(at) - 0.5) > 1 / 6) | (at % 10 == 0)] for fixes, at in zip(drives, place)]
    return passes([truth], drives, 1.5)


def driven_carriageways(rng):
    truth = carriageways(rng).truth
    return passes(truth, [drive(rng, truth[k % 2][:: (-1) ** k], 8, 1, 0.8) for k in range(10)], 1)


SCENES = (
    road,
    road_in_clutter,
    forty_shots,
    random_spacing,
    dense_cloud,
    separate_roads,
    ring,
    switchbacks,
    crossing,
    fork,
    roundabout,
    grid,
    sparse_grid,
    uneven_grid,
    uneven_noise,
    carriageways,
    many_passes,
    named_passes,
    fast_receiver,
    sparse_stretch,
    driven_carriageways,
)

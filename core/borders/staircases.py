"""Borders that were traced along the edges of raster cells, and what they tell of the true line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit
from .cutting import Network

PARALLEL = 0.03  # the sine of an angle that reprojecting a raster's outlines may put between its rows
WHOLE = 0.04  # cells: how far a length may be from a whole number of them, plus a share of it for long edges
FEWEST_STEPS = 8  # of one cell; fewer may be a building's facade
STEP_SHARE = 0.12  # of the edges that run along the grid; a traced outline has 30% or more
FLIGHT_SHARE = 0.1  # of the single steps
ON_GRID = 0.75  # the share of a staircase's edges; the rest may come from clipping it
MAX_GRIDS = 4  # in one layer

STAIR_NOISE = 0.46  # cells: 0.29 for a border anywhere between two centres, and such errors repeat over 2 or 3
STAIR_TOLERANCE = 1.25  # cells: a traced corner is within 0.71 of the true line, so farther off is lost detail
MOST_SAMPLES = 64  # on one edge; a longer one is no part of a slanting line
CORNER_ACCURACY = 2.0  # of a junction's own position, beside the middle of an edge


class Stairs(NamedTuple):
    cell: Floats  # (chains,) metres; 0 where the chain is no staircase
    on_grid: Bools  # (n,) the edge that leaves the point follows its chain's grid

    @classmethod
    def none(cls, network: Network) -> Stairs:
        return cls(np.zeros(len(network)), np.zeros(len(network.points), bool))


def find_staircases(network: Network) -> Stairs:
    """Grids of any size, shape and direction are found from the single steps that a traced border is full of."""
    offsets, chain, step = network.offsets, network.owner, network.edges
    length, heading = np.abs(step), unit(step)
    before, after = np.roll(heading, 1), np.roll(heading, -1)
    is_step = (np.abs(before - after) < PARALLEL) & (np.abs((before * heading.conj()).imag) > 0.5)
    is_step &= (length > 0) & (length <= (1 + WHOLE) * np.minimum(np.roll(length, 1), np.roll(length, -1)))

    stairs, is_open = Stairs.none(network), is_step.copy()
    for _ in range(MAX_GRIDS):
        steps = np.flatnonzero(is_open)
        if len(steps) < FEWEST_STEPS:
            break
        riser, alike = _commonest(step[steps])
        # The two steps of a house's bay lead out and back. Most of a staircase's lead on.
        at = steps[alike]
        leads_on = np.roll(is_step, -2)[at] & (np.abs(step.take(at + 2, mode="wrap") / step[at] - 1) < 2 * WHOLE)
        is_open[at] = False
        if leads_on.sum() <= FLIGHT_SHARE * len(at):
            continue
        tread, _ = _commonest(after[at])
        is_riser, is_tread = (np.abs((heading * unit(axis).conj()).imag) < PARALLEL for axis in (riser, tread))
        tread = tread * _tread_length(length[is_tread & (length > 0)], float(np.abs(riser)))
        cells = length / np.where(is_riser, np.abs(riser), np.abs(tread))
        on_grid = (is_riser | is_tread) & _is_whole(cells)
        is_stair = (runs.sums(on_grid, offsets, np.intp) >= ON_GRID * network.edge_counts) & (stairs.cell == 0)
        on_grid &= is_stair[chain]
        singles = np.count_nonzero(on_grid & is_step & (cells < 1.5))
        turns = np.count_nonzero(on_grid & (np.abs(after - heading) > PARALLEL))
        if singles >= max(FEWEST_STEPS, STEP_SHARE * turns):
            stairs.cell[is_stair] = np.abs(network.plane.to_ground(np.array([[riser], [tread]]))).max(axis=0)[is_stair]
            stairs.on_grid[on_grid] = True
        is_open &= ~on_grid
    return stairs


def _commonest(vectors: Points) -> tuple[Points, Bools]:
    """The vector that occurs most often, whichever way it points; and which are like it."""
    squares = vectors * vectors
    bins = np.round(np.log(squares * np.exp(0.1j)) / (2 * WHOLE), 0)  # turned, so that no axis lies on the cut
    _, first, counts = np.unique(bins, return_index=True, return_counts=True)
    alike = np.abs(squares / squares[first[counts.argmax()]] - 1) < 3 * WHOLE
    return np.sqrt(np.median(squares[alike].real) + 1j * np.median(squares[alike].imag)), alike


def _tread_length(lengths: Floats, riser: float) -> float:
    """A cell's other side: the same as its first if that fits, or else the longest that the edges are multiples of."""
    shortest = float(np.sort(lengths)[(len(lengths) - 1) // 10])
    sides = [riser, *(shortest / parts for parts in range(1, 5))]
    fits = np.array([_is_whole(lengths / side).mean() for side in sides])
    return sides[np.argmax(fits >= 0.95 * fits.max())]


def _is_whole(cells: Floats) -> Bools:
    return (cells > 0.5) & (np.abs(cells - np.rint(cells)) < WHOLE * (1 + cells / 4))


def stair_samples(network: Network, stairs: Stairs) -> tuple[Ints, Floats]:
    """The chain and station of points that lie on the true line as nearly as the cells can tell.

    The corners of a staircase are its worst points. The best are the middles of its cells' edges.
    """
    edges = np.flatnonzero(stairs.on_grid)
    cells = network.lengths[edges] / stairs.cell[network.owner[edges]]
    count = np.clip(np.rint(cells), 1, MOST_SAMPLES).astype(np.intp)
    edge, share = np.repeat(edges, count), (runs.ranges(0 * count, count) + 0.5) / np.repeat(count, count)
    return network.owner[edge], edge - network.offsets[network.owner[edge]] + share

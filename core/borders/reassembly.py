"""From the refitted stretches back to the lines and rings that they were cut from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, as_xy
from ..geometry.paths import between
from .coverage import Coverage


@dataclass(frozen=True)
class Paths:
    """Lines and rings in the layer's coordinates. A ring repeats its first vertex."""

    xy: Floats  # (v, 2)
    offsets: Ints  # (paths + 1,)
    place: Floats  # (v,) on the caller's paths: a vertex's index plus a share of the next edge
    middles: Floats  # (v, 2) of the arc that leaves each vertex; NaN on a straight
    source: Ints  # (paths,) the caller's path that each stands for

    def first(self, count: int) -> Paths:
        """Those that stand for the caller's first paths."""
        count = int(np.searchsorted(self.source, count))
        own = slice(self.offsets[count])
        return Paths(self.xy[own], self.offsets[: count + 1], self.place[own], self.middles[own], self.source[:count])

    def carried(self, values: Floats) -> Floats:
        """(n, k) values of the caller's vertices, such as heights, at these vertices."""
        whole = self.place.astype(np.intp)
        start, share = values[whole], (self.place - whole)[:, None]
        return np.where(share > 0, start + share * (values.take(whole + 1, axis=0, mode="clip") - start), start)


def reassemble(coverage: Coverage, points: Points, offsets: Ints, station: Floats, middles: Points) -> Paths:
    """The outlines, each made of the lines of its chains. A ring starts as near to where it did as it can."""
    outlines, network = coverage.outlines, coverage.network
    index, bounds = runs.members(offsets, network.chain, network.is_reversed)
    piece = runs.run_of_member(bounds)
    chain, is_reversed = network.chain[piece], network.is_reversed[piece]
    count = network.edge_counts[chain]
    along = np.where(is_reversed, count - station[index], station[index])
    along = np.where(network.is_ring[chain], along % count, along)
    edge = np.minimum(along.astype(np.intp), count - 1)
    step = network.passed[network.first_step[piece] + edge]
    place = between(outlines.place, step + (along - edge))
    middle = np.append(middles, complex(np.nan, np.nan))[index - is_reversed]

    # A piece's last vertex is the next one's first, but for the end of a line.
    keep = np.ones(len(index), bool)
    keep[bounds[1:] - 1] = False
    ends = bounds[network.piece_offsets]
    keep[ends[1:][~outlines.is_ring] - 1] = True
    kept, ends = np.flatnonzero(keep), runs.offsets_after(keep, ends)
    first = np.where(outlines.is_ring, runs.argmaxima(-place[kept], ends), ends[:-1])
    rings = np.flatnonzero(outlines.is_ring)
    kept = np.insert(kept[runs.rotated(ends, first)], ends[rings + 1], kept[first[rings]])
    ends = ends + runs.offsets_of(outlines.is_ring.astype(np.intp))
    middle = middle[kept]
    middle[ends[1:] - 1] = complex(np.nan, np.nan)
    return Paths(as_xy(points[index[kept]]), ends, place[kept], as_xy(middle), coverage.kept)

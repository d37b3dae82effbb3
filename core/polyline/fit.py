"""Finished fits of some chains, and how those made apart are put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..geometry.elements import Elements
from .model import TRACK_POINTS, Model, Track

TRACK_CHAINS = ("is_ring", "junctions", "redundancy")


@dataclass(frozen=True)
class Fit:
    chain: Ints  # (chains,) which of the caller's chains these are
    track: Track  # its index counts the caller's points
    model: Model
    noise: Floats  # (chains,) metres; NaN where the points cannot tell

    @classmethod
    def gathered(cls, fits: Sequence[Fit]) -> Fit:
        """One fit per chain, in the chains' order. Of several fits of a chain, the last counts."""
        whole = fits[0] if len(fits) == 1 else cls._joined(fits)
        if (whole.chain[1:] > whole.chain[:-1]).all():
            return whole
        order = np.argsort(whole.chain, kind="stable")
        return whole.take(order[runs.offsets_of_labels(whole.chain[order])[1:] - 1])

    def take(self, chosen: Ints) -> Fit:
        """The chosen lines, in the order given."""
        return self._rearranged(chosen, np.False_)

    def reversed(self, backwards: Bools) -> Fit:
        """With the chosen lines, which must have no arcs, running the other way."""
        return self._rearranged(np.arange(len(self.chain)), backwards) if backwards.any() else self

    @classmethod
    def _joined(cls, fits: Sequence[Fit]) -> Fit:
        def joined(parts: Sequence[object], *names: str) -> dict:
            return {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}

        def offsets(parts: Sequence[Track | Model]) -> Ints:
            return runs.offsets_of(np.concatenate([runs.sizes_of(part.offsets) for part in parts]))

        tracks, models = [fit.track for fit in fits], [fit.model for fit in fits]
        shifts = runs.offsets_of(np.array([len(track.points) for track in tracks]))
        first_point = np.concatenate([model.first_point + shift for model, shift in zip(models, shifts)])
        lines = joined([model.elements for model in models], "vertices", "sweep", "taper")
        return cls(
            track=Track(offsets=offsets(tracks), **joined(tracks, *TRACK_POINTS, *TRACK_CHAINS)),
            model=Model(Elements(offsets=offsets(models), **lines), first_point, **joined(models, "radius_se")),
            **joined(fits, "chain", "noise"),
        )

    def _rearranged(self, chosen: Ints, backwards: Bools | np.bool_) -> Fit:
        def picked(part: object, index: Ints, *names: str) -> dict:
            return {name: getattr(part, name)[index] for name in names}

        flips = np.broadcast_to(backwards, len(chosen))
        points, point_offsets = runs.members(self.track.offsets, chosen, flips)
        vertices, vertex_offsets = runs.members(self.model.offsets, chosen, flips)
        track = Track(
            offsets=point_offsets,
            **picked(self.track, points, *TRACK_POINTS),
            **picked(self.track, chosen, *TRACK_CHAINS),
        )
        track = replace(track, junctions=np.where(flips[:, None], track.junctions[:, ::-1], track.junctions))

        chain = runs.run_of_member(vertex_offsets)
        old = self.model.first_point[vertices]
        place = old - self.track.offsets[chosen][chain]
        # Backwards, a held point would come last in the segment before its vertex.
        is_held = self.model.is_held(self.track)[vertices] & ~self.model.is_last[vertices] & (place > 0)
        first_point = np.where(flips[chain], point_offsets[chain + 1] - place - is_held, point_offsets[chain] + place)
        model = replace(self.model.picked(vertices, vertex_offsets), first_point=first_point)
        return Fit(self.chain[chosen], track, model, self.noise[chosen])

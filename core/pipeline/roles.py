"""A person's rulings on points, carried out on the chains however those were found.

The engine knows only KEEP, CORNER and HOLD. The chains that leave here have no other role.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import FREE, Chains
from ..base.options import Role
from ..base.results import Reason
from ..geometry.neighbours import Index
from .found import Found

END_SHARE = 8  # a point in the last eighth of a traced line is at its end: nobody can tell which is the very last


@dataclass
class _Piece:
    """A chain in the making."""

    members: Ints  # into the found chains' points
    parent: int  # the found chain that it takes after
    junctions: list[int]
    is_ring: bool = False

    @property
    def tail(self) -> Ints:
        return self.members[-1 - len(self.members) // END_SHARE :]

    def ending_at(self, side: int) -> _Piece:
        return self if side else _Piece(self.members[::-1], self.parent, self.junctions[::-1])


def obey_roles(found: Found, dropped: Chains, dropped_group: Ints) -> Found:
    """`dropped` are the points that were left out beforehand, each with its group, or -1 if nothing is left of that."""
    if found.groups.role.any():
        found = _with_strays(found)
        chains = found.chains
        # The mean of several passes takes the roles of its fixes. In stored order, the walks have been cut and joined.
        role, is_mean = chains.role.copy(), chains.source < 0
        np.maximum.at(role, found.host, np.where(found.fixes.role == Role.KEEP, Role.NONE, found.fixes.role))
        role[is_mean & (role == Role.HOLD)] = Role.CORNER
        is_due = (role > Role.HOLD) & runs.spread((found.n_passes != 1) | ~np.isnan(found.scatter), chains.offsets)
        found = found._replace(chains=replace(chains, role=np.where(role > Role.HOLD, np.int8(Role.KEEP), role)))
        if is_due.any():
            found = _rechained(found, is_due & (role == Role.BREAK), np.flatnonzero(is_due & (role == Role.JOIN)))
    if len(dropped.points):
        found.reason[dropped.source] = Reason.DROPPED
        has_line = np.isin(dropped_group, found.group)
        dropped = dropped.keeping(has_line)
        host = _nearest(found, dropped, dropped_group[has_line])
        found = found._replace(fixes=found.fixes.joined(dropped), host=np.append(found.host, host))
    return found


def _nearest(found: Found, others: Chains, group: Ints) -> Ints:
    index = Index(found.chains.points, runs.spread(found.group, found.chains.offsets))
    return index.nearest(others.points, group, 1)[1][:, 0]


def _with_strays(found: Found) -> Found:
    """Put each point that has a role but is on no chain beside the nearest that is, where the detour is shorter."""
    chains, groups = found.chains, found.groups
    group = runs.run_of_member(groups.offsets)
    is_stray = (groups.role != Role.NONE) & (found.reason[groups.source] != Reason.DUPLICATE)
    is_stray &= ~np.isin(groups.source, np.append(chains.source, found.fixes.source)) & np.isin(group, found.group)
    if not is_stray.any():
        return found
    strays = groups.keeping(is_stray)
    near = _nearest(found, strays, group[is_stray])
    sides = chains.points[np.clip([near - 1, near + 1], *runs.bounds_at(near, chains.offsets))]
    before, after = np.abs(sides - strays.points) - np.abs(sides - chains.points[near])
    away = np.abs(strays.points - chains.points[near])
    place = near + np.where(before < after, -1, 1) * (1 + away / (1 + away)) / 5  # in the order of their distance
    order = np.argsort(np.append(np.arange(len(chains.points)), place), kind="stable")
    sizes = chains.sizes + np.bincount(runs.run_at(near, chains.offsets), minlength=len(chains))
    every = chains.joined(strays).with_points(order, runs.offsets_of(np.append(sizes, 0 * strays.sizes)))
    return found._replace(chains=every.take(slice(0, len(chains))), host=np.argsort(order)[found.host])


def _rechained(found: Found, is_break: Bools, joins: Ints) -> Found:
    chains = found.chains
    pieces = [piece for chain in range(len(chains)) for piece in _broken(chains, chain, is_break)]
    for point in joins.tolist():
        _join(pieces, point, found)
    pieces.sort(key=lambda piece: piece.parent)
    parent, order = np.array([own.parent for own in pieces]), np.concatenate([own.members for own in pieces])
    made = chains.with_points(order, runs.offsets_of(np.array([len(own.members) for own in pieces])))
    made = replace(
        made.like(parent),
        is_ring=np.array([own.is_ring for own in pieces]),
        junctions=np.array([own.junctions for own in pieces]),
    )
    per_chain = {name: getattr(found, name)[parent] for name in ("group", "n_passes", "scatter")}
    return found._replace(chains=made, host=np.argsort(order)[found.host], **per_chain)


def _broken(chains: Chains, chain: int, is_break: Bools) -> list[_Piece]:
    """A ring opens at its first break. No piece has fewer than two points."""
    members, (start, end) = np.arange(*chains.offsets[chain : chain + 2]), chains.junctions[chain].tolist()
    if not is_break[members].any():
        return [_Piece(members, chain, [start, end], chains.is_ring[chain])]
    if chains.is_ring[chain]:
        members = np.roll(members, -is_break[members].argmax())
    cuts = np.flatnonzero(is_break[members[:-1]])
    pieces = [_Piece(own, chain, [FREE, FREE]) for own in np.split(members, cuts[np.diff(cuts, prepend=0) > 1])]
    pieces[0].junctions[0], pieces[-1].junctions[1] = start, end
    return pieces


def _join(pieces: list[_Piece], point: int, found: Found) -> None:
    """Link the loose end that the point is at to the nearest other of its group. Its own other end closes a ring."""
    points, group = found.chains.points, found.group[runs.run_at(np.array([point]), found.chains.offsets)[0]]
    ends = [
        (points[piece.members[-side]], number, side)
        for number, piece in enumerate(pieces)
        for side in (0, 1)
        if found.group[piece.parent] == group and not piece.is_ring and piece.junctions[side] == FREE
    ]
    at = [end for end in ends if point in pieces[end[1]].ending_at(end[2]).tail]
    if not at:
        return
    place, number, side = at[0]
    ends.remove(at[0])
    own = pieces[number]
    # A line closes only if it has come back: its ends are nearer than half its length.
    way = np.abs(np.diff(points[own.members])).sum()
    ends = [end for end in ends if end[1] != number or 2 * abs(end[0] - place) < way]
    if not ends:
        return
    _, other, other_side = min(ends, key=lambda end: abs(end[0] - place))
    if other == number:
        own.is_ring = True
        return
    head, tail = pieces[other].ending_at(other_side), own.ending_at(1 - side)
    pieces[other] = _Piece(np.append(head.members, tail.members), head.parent, [head.junctions[0], tail.junctions[1]])
    del pieces[number]

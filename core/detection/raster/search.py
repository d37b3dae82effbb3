"""The lines of one tile, from the thinnest to the thickest. Each line that passes claims its pixels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from ...base.arrays import Bools, Floats, Points
from ...base.progress import Progress
from ...geometry.moments import Moments
from ..options import DetectOptions, Features
from ..seeds import SEED_SLACK, Seeds
from ..strokes import LEAST_SIGNIFICANCE, Axis, Stroke
from .follow import LEAST_GAP, Trace, follow
from .ground import Ground
from .pyramid import interpolate, pyramid_of
from .response import Response

TRIALS_PER_PIXEL = 300  # directions, lengths and widths that differ enough to count, through each pixel
GAP_PER_LENGTH = 0.15  # a shorter gap between two long lines is a flaw in one
CLEAR_SEED = 6.0  # standard deviations, which noise does not reach
PROMISING_SEED = 3.5
CLEAR_MAJORITY = 1.5
SEED_MARKS = np.linspace(0, 1, 16)
MOST_CLAIMED = 0.6  # of a seed, beyond which it is a known line's
INK_ROUGHNESS = 4  # over that of the paper beside it
BARE_SHARE = 0.3  # of a Gaussian texture of any strength, under a quarter is within half the step of the other side


@dataclass(frozen=True)
class Task:
    """What all tiles of a raster share."""

    pixels: int
    resolution: float
    ground: Ground
    options: DetectOptions
    progress: Progress


class TileSearch:
    def __init__(self, tile: Floats, corner: complex, task: Task) -> None:
        self._levels, self._step = pyramid_of(tile, task.resolution)
        self._corner, self._task = corner, task
        self._sides = [side[0] for side in task.ground.sides(np.array([corner + complex(*tile.shape[::-1]) / 2]))]
        self._responses: dict[tuple[int, bool], Response] = {}

    def find(self, features: Features) -> tuple[Features, list[Stroke]]:
        """The kind of line that was asked for, or else that which the tile has most of; and those lines."""
        if features != Features.AUTOMATIC:
            return features, self._strokes(features)
        features = self._brighter_or_darker()
        strokes = self._strokes(features)
        if self._edge_length_apart_from(strokes) > sum(stroke.axis.length for stroke in strokes):
            return Features.EDGES, self._strokes(Features.EDGES)
        return features, strokes

    def _on_ground(self, steps: Any) -> Any:
        return steps.real * self._sides[0] + steps.imag * self._sides[1]

    def _response(self, level: int, is_edge: bool) -> Response:
        if (level, is_edge) not in self._responses:
            self._responses[level, is_edge] = Response(self._levels[level], self._step, is_edge, self._task.progress)
        return self._responses[level, is_edge]

    def _seeds(self, response: Response, sign: int) -> Seeds:
        seeds = response.seeds[sign]
        return seeds.take(self._task.options.allows(self._on_ground(seeds.end - seeds.start), SEED_SLACK))

    def _brighter_or_darker(self) -> Features:
        responses = [self._response(level, False) for level in range(len(self._levels))]
        votes = np.zeros((2, len(responses) + 1))
        for level, response in enumerate(responses):
            for side, sign in enumerate((1, -1)):
                votes[side, level] = np.sum(self._seeds(response, sign).score ** 6)
        bright, dark = votes.sum(axis=1)
        if min(bright, dark) * CLEAR_MAJORITY > max(bright, dark):
            # Between rows of one kind lie rows of the other. The narrower are the lines.
            bright, dark = responses[int(votes.sum(axis=0).argmax())].skew, 0
        return Features.BRIGHT_LINES if bright >= dark else Features.DARK_LINES

    def _edge_length_apart_from(self, strokes: list[Stroke]) -> float:
        """Roughly how much clear edge there is that is not the side of one of these lines."""
        if not self._levels:
            return 0
        level = min(1, len(self._levels) - 1)
        response, claims = self._response(level, True), self._claims(level, strokes, margin=4)
        seeds = Seeds.ranked([self._seeds(response, sign) for sign in (1, -1)])
        length = 0.0
        for start, end in claims.open_seeds(seeds.take(seeds.score > CLEAR_SEED)):
            # A seed that crosses one of the lines at a slant owes its score to that line.
            if abs(_unclaimed_score(response, start, end, claims)) > CLEAR_SEED:
                claims.add(Axis.between(start, end), 3)
                length += abs(end - start)
        return length * 2**level

    def _claims(self, level: int, strokes: list[Stroke], margin: float) -> Claims:
        claims, size = Claims(self._levels[level].shape), 2**level
        for stroke in strokes:
            start, end = (stroke.axis.ends - self._offset(level)) / size
            claims.add(Axis.between(start, end), stroke.width / (2 * size) + margin)
        return claims

    def _strokes(self, features: Features) -> list[Stroke]:
        is_edge = features == Features.EDGES
        strokes: list[Stroke] = []
        for level in range(len(self._levels)):
            response, claims = self._response(level, is_edge), self._claims(level, strokes, margin=1.5)
            for sign in (1, -1) if is_edge else (1,) if features == Features.BRIGHT_LINES else (-1,):
                for start, end in claims.open_seeds(self._seeds(response, sign)):
                    if stroke := self._attempt(level, response, start, end, sign, claims):
                        strokes.append(stroke)
        # Lettering is dropped last: until then it claims its pixels, which coarser levels blur into a solid band.
        return [own for own in strokes if not (is_edge and _is_lettering(self._levels[0], own, self._corner))]

    def _attempt(
        self, level: int, response: Response, start: complex, end: complex, sign: int, claims: Claims
    ) -> Stroke | None:
        self._task.progress.check()
        seed = Axis.between(start, end)
        if response.is_edge and _rises_leftward(seed.direction):
            seed, start, end = Axis.between(end, start), end, start
        if sign * _unclaimed_score(response, start, end, claims) < PROMISING_SEED:
            return None
        max_gap = self._task.options.max_gap
        max_gap = max_gap and max_gap / abs(self._on_ground(seed.direction))
        trace = follow(response, seed, sign, max_gap and max_gap / 2**level)
        if trace is None:
            return None
        is_free = claims.is_free(trace.places)
        deviations = trace.scores[is_free].sum() / math.sqrt(max(int(is_free.sum()), 1))
        signif = float(-log_ndtr(-deviations) / math.log(10)) - math.log10(TRIALS_PER_PIXEL * self._task.pixels)
        if signif < LEAST_SIGNIFICANCE:
            return None
        claims.add(trace.axis, trace.width / 2 + 1)
        return self._stroke(trace, level, signif, max_gap)

    def _offset(self, level: int) -> complex:
        """Where the first pixel of a level lies in the raster."""
        return self._corner + (2**level - 1) / 2 * (1 + 1j)

    def _stroke(self, trace: Trace, level: int, signif: float, max_gap: float | None) -> Stroke:
        size, offset, axis, fit = 2**level, self._offset(level), trace.axis, trace.fit
        return Stroke(
            Axis(axis.origin * size + offset, axis.direction, axis.low * size, axis.high * size),
            Moments(fit.weight, fit.centre * size + offset, fit.power * size**2, fit.square * size**2),
            max(trace.width, 2) * size,
            signif,
            max_gap or size * max(LEAST_GAP, GAP_PER_LENGTH * axis.length),
        )


def _unclaimed_score(response: Response, start: complex, end: complex, claims: Claims) -> float:
    """The standard deviations that a seed scores without the pixels of known lines."""
    length = abs(end - start)
    places = start + (end - start) * np.linspace(0, 1, int(length))
    scores = response.along(places, (end - start) / length)
    return float(scores[claims.is_free(places)].sum()) / math.sqrt(len(scores))


def _is_lettering(image: Floats, stroke: Stroke, corner: complex) -> bool:
    """Whether one side of an edge is no area, but marks between which the other side's ground shows."""
    axis, lanes = stroke.axis, 1j * stroke.width * np.outer([1, -1], np.linspace(0.5, 2, 4))[..., None]
    places = axis.origin - corner + axis.direction * (np.arange(axis.low, axis.high) + lanes)
    sides = np.nan_to_num(interpolate(image, places, 0))
    roughness = np.median(np.abs(np.diff(sides)), axis=(1, 2))
    paper, marks = sides[roughness.argsort()]
    ink = marks - np.median(paper)
    is_bare = np.abs(ink) < abs(ink.mean()) / 2
    return bool(roughness.max() > INK_ROUGHNESS * roughness.min() and is_bare.mean() > BARE_SHARE)


def _rises_leftward(direction: complex) -> bool:
    """Whether `1j * direction` points to lower columns, for a steep line, or to lower rows, for a flat one."""
    return (direction.real if abs(direction.real) > abs(direction.imag) else -direction.imag) < 0


class Claims:
    """The pixels of one level that belong to known lines."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._is_free = np.ones(shape, bool)

    def add(self, axis: Axis, reach: float) -> None:
        grid = np.arange(axis.low, axis.high + 0.7, 0.7)[:, None] + 1j * np.linspace(-reach, reach, int(3 * reach) + 2)
        self._is_free.ravel()[self._cells(axis.origin + axis.direction * grid)] = False

    def is_free(self, places: Points) -> Bools:
        return self._is_free.take(self._cells(places))

    def open_seeds(self, seeds: Seeds) -> Iterator[tuple[complex, complex]]:
        """The ends of each seed that is no known line's when its turn comes."""
        marks = self._cells(seeds.start[:, None] + (seeds.end - seeds.start)[:, None] * SEED_MARKS)
        for cells, start, end in zip(marks, seeds.start.tolist(), seeds.end.tolist()):
            if np.count_nonzero(self._is_free.take(cells)) > (1 - MOST_CLAIMED) * len(cells):
                yield start, end

    def _cells(self, places: Points) -> np.ndarray:
        rows, columns = (np.rint(part).astype(np.intp) for part in (places.imag, places.real))
        return np.ravel_multi_index((rows, columns), self._is_free.shape, mode="clip")

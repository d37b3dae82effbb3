"""The lines of one tile, from the thinnest to the thickest. Each line that passes claims its pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri

from ...base.arrays import Floats
from ...base.images import Ground
from ...base.progress import Progress
from ...geometry.moments import Moments
from ...hough.strips import SEED_SLACK, Seeds
from ..options import DetectOptions, Features
from ..strokes import LEAST_SIGNIFICANCE, Axis, Stroke
from .claims import Claims
from .follow import LEAST_GAP, follow
from .pyramid import interpolate, pyramid_of
from .response import Response

TRIALS_PER_PIXEL = 300  # directions, lengths and widths that differ enough to count, through each pixel
GAP_PER_LENGTH = 0.15  # a shorter gap between two long lines is a flaw in one
PROMISING = 3.5  # standard deviations, of a seed without the pixels of known lines
CLEAR_SEED = 6.0  # standard deviations, which noise does not reach
CLEAR_MAJORITY = 1.5
LEAST_ASPECT = 8  # length over width, of a stroke that does not run between two others
LEAST_LETTER = 3  # pixels
EDGE_LANES = np.outer([1, -1], [0.5, 1, 1.5, 2])  # in widths: the two sides
LINE_LANES = np.array([[-0.4, -0.2, 0.2, 0.4], [-2, -1.5, 1.5, 2]])  # the stroke, and the paper beside it
LOPSIDED = 0.2  # of the contrast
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
        self._sides = task.ground.sides(np.array([corner + complex(*tile.shape[::-1]) / 2]))[:, 0].tolist()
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
        votes = np.array([[np.sum(self._seeds(own, sign).score ** 6) for own in responses] for sign in (1, -1)])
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
        is_ink = features != Features.BRIGHT_LINES
        return [own for own in strokes if not (is_ink and _is_lettering(self._levels[0], own, self._corner, is_edge))]

    def _attempt(
        self, level: int, response: Response, start: complex, end: complex, sign: int, claims: Claims
    ) -> Stroke | None:
        self._task.progress.check()
        seed, sign = Axis.between(start, end), sign * response.side(end - start)
        if sign * _unclaimed_score(response, start, end, claims) < PROMISING:
            return None
        max_gap = self._task.options.max_gap
        max_gap = max_gap and max_gap / abs(self._on_ground(seed.direction))
        trials = TRIALS_PER_PIXEL * self._task.pixels
        least = -float(ndtri(10**-LEAST_SIGNIFICANCE / trials))
        if not (trace := follow(response, seed, sign, max_gap and max_gap / 2**level, claims, least)):
            return None
        signif = -float(log_ndtr(-trace.deviations) + math.log(trials)) / math.log(10)
        claims.add(trace.axis, trace.width / 2 + 1)
        size, offset, (axis, fit, width, _) = 2**level, self._offset(level), trace
        return Stroke(
            Axis(axis.origin * size + offset, axis.direction, axis.low * size, axis.high * size),
            Moments(fit.weight, fit.centre * size + offset, fit.power * size**2, fit.square * size**2),
            max(width, 2) * size,
            signif,
            max_gap or size * max(LEAST_GAP, GAP_PER_LENGTH * axis.length),
        )

    def _offset(self, level: int) -> complex:
        """Where the first pixel of a level lies in the raster."""
        return self._corner + (2**level - 1) / 2 * (1 + 1j)


def _unclaimed_score(response: Response, start: complex, end: complex, claims: Claims) -> float:
    """The standard deviations that a seed scores without the pixels of known lines."""
    length = abs(end - start)
    places = start + (end - start) * np.arange(int(length)) / (int(length) - 1)
    scores = response.along(places, (end - start) / length)
    return float(scores[claims.is_free(places)].sum()) / math.sqrt(len(scores))


def _is_lettering(image: Floats, stroke: Stroke, corner: complex, is_edge: bool) -> bool:
    """Whether a dark stroke, or one side of an edge, is no area but lopsided marks between which the paper shows."""
    if not is_edge and not LEAST_LETTER <= stroke.width <= stroke.axis.length / LEAST_ASPECT:
        return False
    axis, lanes = stroke.axis, 1j * stroke.width * (EDGE_LANES if is_edge else LINE_LANES)[..., None]
    bands = interpolate(image, axis.origin - corner + axis.direction * (np.arange(axis.low, axis.high) + lanes), 0)
    bands = np.nan_to_num(bands)
    # Dashes are alike on both sides of their axis, and cancel here.
    roughness = np.median(np.abs(np.diff(bands if is_edge else bands - bands[:, ::-1])), axis=(1, 2))
    paper, marks = roughness.argsort() if is_edge else (1, 0)
    ink = bands[marks] - np.median(bands[paper])
    contrast = abs(ink.mean())
    # A stroke's lanes lie in the body of the letters, which is twice as dense.
    is_bare = np.mean(np.abs(ink) < contrast / 2) > BARE_SHARE / (1 if is_edge else 2)
    return bool(is_bare and roughness[marks] > max(INK_ROUGHNESS * roughness[paper], LOPSIDED * contrast))

"""The lines of one tile, from the thinnest to the thickest. Each line that passes claims its pixels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri

from ...base.arrays import Floats, Points, unit
from ...base.images import Ground
from ...base.parallel import slices_of
from ...base.progress import Progress
from ...geometry.moments import Moments
from ...hough.strips import SEED_SLACK, Seeds
from ..options import DetectOptions, Features
from ..strokes import LEAST_SIGNIFICANCE, Axis, Stroke, is_bent
from .claims import Claims, Stations
from .follow import LEAST_GAP, Trace, follow
from .pyramid import interpolate, pyramid_of
from .response import Response

TRIALS_PER_PIXEL = 300  # directions, lengths and widths that differ enough to count, through each pixel
GAP_PER_LENGTH = 0.15  # a shorter gap between two long lines is a flaw in one
PROMISING = 3.5  # standard deviations, of a seed without the pixels of known lines
CLEAR_SEED = 6.0  # standard deviations, which noise does not reach
EDGE_REACH = 3  # pixels to either side, over which an edge scores
FIRST_WAVE, LARGEST_WAVE = 8, 128  # seeds that are followed at once; the first are few, since many share a line
FLATTEST_BEND = 1 / 400  # RMS departure over length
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
        self._trials = TRIALS_PER_PIXEL * task.pixels
        self._least = -float(ndtri(10**-LEAST_SIGNIFICANCE / self._trials))  # standard deviations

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
        # Between rows of one kind lie rows of the other. The narrower have the stronger seeds, which the power favours.
        bright, dark = (sum(np.sum(self._seeds(own, sign).score ** 6) for own in responses) for sign in (1, -1))
        return Features.BRIGHT_LINES if bright >= dark else Features.DARK_LINES

    def _edge_length_apart_from(self, strokes: list[Stroke]) -> float:
        """Roughly how much clear edge there is that is not the side of one of these lines."""
        if not self._levels:
            return 0
        level = min(1, len(self._levels) - 1)
        claims = self._claims(level, strokes, margin=EDGE_REACH + 1)
        before = np.count_nonzero(claims.free_pixels)
        for wave in self._waves(self._response(level, True), 1, claims, CLEAR_SEED):
            claims.add(wave, EDGE_REACH)
        return (before - np.count_nonzero(claims.free_pixels)) / (2 * EDGE_REACH + 1) * 2**level

    def _claims(self, level: int, strokes: list[Stroke], margin: float) -> Claims:
        claims, size = Claims(self._levels[level].shape), 2**level
        for some in slices_of(len(strokes), LARGEST_WAVE):
            ends, widths = map(np.array, zip(*((stroke.axis.ends, stroke.width) for stroke in strokes[some])))
            claims.add((ends - self._offset(level)) / size, widths / (2 * size) + margin)
        return claims

    def _waves(self, response: Response, sign: int, claims: Claims, least: float) -> Iterator[Points]:
        """(k, 2) seeds, best first, that score `least` without the pixels that are claimed when their turn comes."""
        seeds = Seeds.ranked([self._seeds(response, own) for own in ((1, -1) if response.is_edge else (sign,))])
        ends, size = np.c_[seeds.start, seeds.end][seeds.score > least], FIRST_WAVE
        while len(ends):
            self._task.progress.check()
            stations = Stations.along(ends[: size * FIRST_WAVE], response.image.shape)
            scores = stations.sums(response.along(stations, sign)[0] * claims.is_free(stations.places))
            is_open = (np.abs(scores) if response.is_edge else scores) >= least * np.sqrt(np.diff(stations.offsets))
            wave = np.flatnonzero(is_open)[:size]
            if len(wave):  # an edge is turned so that it scores above zero
                yield np.where(scores[wave, None] > 0, ends[wave], ends[wave, ::-1])
            ends, size = ends[wave[-1] + 1 if len(wave) == size else len(scores) :], min(2 * size, LARGEST_WAVE)

    def _strokes(self, features: Features) -> list[Stroke]:
        is_edge, sign = features == Features.EDGES, -1 if features == Features.DARK_LINES else 1
        strokes: list[Stroke] = []
        for level in range(len(self._levels)):
            response, claims = self._response(level, is_edge), self._claims(level, strokes, margin=1.5)
            for wave in self._waves(response, sign, claims, PROMISING):
                gaps = self._max_gap(unit(wave[:, 1] - wave[:, 0])) / 2**level
                traces = follow(response, wave, sign, gaps, claims, self._least)
                strokes += filter(None, (self._claimed(level, trace, claims) for trace in traces))
        # Lettering is dropped last: until then it claims its pixels, which coarser levels blur into a solid band.
        is_ink = features != Features.BRIGHT_LINES
        return [own for own in strokes if not (is_ink and _is_lettering(self._levels[0], own, self._corner, is_edge))]

    def _claimed(self, level: int, trace: Trace, claims: Claims) -> Stroke | None:
        """The stroke of a trace that is straight, and significant beside the lines that are known by now."""
        ends, deviations = trace.places[[0, -1]], trace.deviations(claims)
        if deviations < self._least or is_bent(Axis.between(*ends).local(trace.centres), FLATTEST_BEND):
            return None
        claims.add(ends[None], trace.width / 2 + 1)
        size, offset, fit = 2**level, self._offset(level), trace.fit
        axis = Axis.between(*(ends * size + offset).tolist())
        return Stroke(
            axis,
            Moments(fit.weight, fit.centre * size + offset, fit.power * size**2, fit.square * size**2),
            max(trace.width, 2) * size,
            -float(log_ndtr(-deviations) + math.log(self._trials)) / math.log(10),
            self._max_gap(axis.direction) or max(size * LEAST_GAP, GAP_PER_LENGTH * axis.length),
        )

    def _max_gap(self, directions: Any) -> Any:
        """In pixels of the raster, or zero where none was given."""
        return (self._task.options.max_gap or 0) / abs(self._on_ground(directions))

    def _offset(self, level: int) -> complex:
        """Where the first pixel of a level lies in the raster."""
        return self._corner + (2**level - 1) / 2 * (1 + 1j)


def _is_lettering(image: Floats, stroke: Stroke, corner: complex, is_edge: bool) -> bool:
    """Whether a dark stroke, or one side of an edge, is no area but lopsided marks between which the paper shows."""
    is_edge = is_edge or stroke.width < LEAST_LETTER  # serifs make a thin line along the side of their row
    if not is_edge and stroke.width > stroke.axis.length / LEAST_ASPECT:
        return False
    axis, lanes = stroke.axis, 1j * stroke.width * (EDGE_LANES if is_edge else LINE_LANES)[..., None]
    places = axis.origin - corner + axis.direction * (np.arange(axis.low, axis.high) + lanes)
    bands = np.nan_to_num(interpolate(image, places.real, places.imag))
    # Dashes are alike on both sides of their axis, and cancel here.
    roughness = np.median(np.abs(np.diff(bands if is_edge else bands - bands[:, ::-1])), axis=(1, 2))
    paper, marks = roughness.argsort() if is_edge else (1, 0)
    ink = bands[marks] - np.median(bands[paper])
    contrast = abs(ink.mean())
    # A stroke's lanes lie in the body of the letters, which is twice as dense.
    is_bare = np.mean(np.abs(ink) < contrast / 2) > BARE_SHARE / (1 if is_edge else 2)
    return bool(is_bare and roughness[marks] > max(INK_ROUGHNESS * roughness[paper], LOPSIDED * contrast))

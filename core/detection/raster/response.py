"""How much each pixel looks like a line or an edge, measured against the noise around it."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...base.arrays import Floats, Points
from ...base.progress import Progress
from ..seeds import Seeds, StripSums
from .pyramid import interpolate

SHORT, LONG = 16, 128  # pixels in a seed: for short clear lines, and for long faint ones
LEAST_SEED = {SHORT: 4.8, LONG: 4.5}  # standard deviations; noise gives a few such seeds in a megapixel
BLOCK = SHORT  # pixels, over which the noise is taken as constant
CLIP = 3.0  # standard deviations: no pixel counts for more, so a bright dot makes no line
UNIT = 32  # integer steps in one standard deviation
MEAN_DEVIATION = 0.7979  # of a standard Gaussian


class Response:
    """One level's scores for steep lines, and for flat ones. Summed along n pixels of noise, they vary by root n.

    Bright lines, and edges that brighten rightward or downward, score above zero; their opposites below.
    """

    def __init__(self, image: Floats, step: float, is_edge: bool, progress: Progress) -> None:
        self.image, self.is_edge = image, is_edge
        self.skew = 0.0  # positive where bright lines are the narrower
        self._scores: list[np.ndarray] = []
        found: dict[int, list[Seeds]] = {1: [], -1: []}
        for is_flat in (False, True):
            scores = self._standardized(np.ascontiguousarray(image.T) if is_flat else image, step)
            for rows in (SHORT, LONG):
                padded = np.pad(scores, ((0, -len(scores) % rows), (0, 0)))
                sums = StripSums(padded.reshape(-1, rows, scores.shape[1]), progress)
                spread = _spread(sums, scores.shape[1] // BLOCK)
                for sign, parts in found.items():
                    seeds = _seeds(sums, spread, sign)
                    parts.append(seeds.transposed() if is_flat else seeds)
                # Neighbouring pixels of a texture or a blurred scan are not independent evidence.
                _blocks(scores)[...] = _blocks(scores) / _per_pixel(spread, rows, scores.shape[0])
            self._scores.append(scores)
        self.seeds = {sign: Seeds.ranked(parts) for sign, parts in found.items()}

    def along(self, places: Points, direction: complex) -> Floats:
        """The scores at places on a line. An edge that brightens toward `1j * direction` scores above zero."""
        if abs(direction.real) > abs(direction.imag):
            scores, side = interpolate(self._scores[1], 1j * places.conj(), 0), direction.real
        else:
            scores, side = interpolate(self._scores[0], places, 0), -direction.imag
        return scores / (-UNIT if self.is_edge and side < 0 else UNIT)

    def _standardized(self, image: Floats, step: float) -> np.ndarray:
        """Scores for steep lines, padded to whole blocks."""
        height, width = image.shape
        smooth = image[:, 1:] + image[:, :-1]
        smooth = smooth[:, 1:] + smooth[:, :-1]
        signal = np.zeros((-(-height // BLOCK) * BLOCK, -(-width // BLOCK) * BLOCK), np.float32)
        inner = signal[:height, 3 : width - 3]
        if self.is_edge:
            np.subtract(smooth[:, 3:-1], smooth[:, 1:-3], out=inner)
        else:
            np.subtract(2 * smooth[:, 2:-2], smooth[:, :-4] + smooth[:, 4:], out=inner)
        is_known = np.zeros(signal.shape, bool)
        np.isfinite(inner, out=is_known[:height, 3 : width - 3])
        signal[~is_known] = 0
        known = _block_sums(is_known.view(np.uint8).astype(np.float32))
        if self.is_edge:
            _blocks(signal)[...] -= _per_pixel(_local_mean(_block_sums(signal), known))
            signal *= is_known
        size = _block_sums(np.abs(signal))
        noise = np.maximum(_local_mean(size, known), 0.7 * size / np.maximum(known, 1)) / MEAN_DEVIATION
        scale = _per_pixel(UNIT / np.maximum(noise, 3 * step))
        _blocks(signal)[...] *= scale
        if not self.is_edge:
            self.skew += float(np.mean(np.clip(signal[::4], -5 * UNIT, 5 * UNIT) ** 2 * np.sign(signal[::4])))
            # A line stands out from both sides. Beside a step, the difference between the sides takes it all back.
            tilt = np.zeros_like(signal)
            np.subtract(smooth[:, :-4], smooth[:, 4:], out=tilt[:height, 3 : width - 3])
            _blocks(np.abs(tilt, out=tilt))[...] *= scale
            np.fmax(tilt - UNIT, 0, out=tilt)
            signal -= np.maximum(np.minimum(signal, tilt), -tilt)
        np.clip(signal, -CLIP * UNIT, CLIP * UNIT, out=signal)
        # Curved ground, and clipped noise that is skewed, would otherwise add up along any line.
        _blocks(signal)[...] -= _per_pixel(_local_mean(_block_sums(signal), known))
        signal *= is_known
        return np.rint(signal, out=signal).astype(np.int16)


def _blocks(image: np.ndarray) -> np.ndarray:
    return image.reshape(-1, BLOCK, image.shape[1])


def _block_sums(image: Floats) -> Floats:
    return _blocks(image).sum(axis=1).reshape(len(image) // BLOCK, -1, BLOCK).sum(axis=2)


def _local_mean(sums: Floats, counts: Floats) -> Floats:
    return ndimage.uniform_filter(sums, 3) / np.maximum(ndimage.uniform_filter(counts, 3), 1)


def _per_pixel(values: Floats, rows: int = BLOCK, height: int | None = None) -> Floats:
    """A value for each block of `rows` by BLOCK pixels, shaped to combine with `_blocks`."""
    per_block = np.repeat(values.astype(np.float32), rows // BLOCK, axis=0)[: height and height // BLOCK]
    return np.repeat(per_block, BLOCK, axis=1)[:, None]


def _spread(sums: StripSums, blocks: int) -> Floats:
    """(strips, blocks) how many times more the sums vary there than those of independent pixels; at least 1."""
    sample = np.abs(sums.sample(2)).reshape(8, -1, blocks, BLOCK // 2).transpose(1, 2, 0, 3)
    # Lines run in few directions, so the median direction is noise.
    by_direction = ndimage.uniform_filter(sample.mean(axis=3, dtype=np.float32), (5 if sums.rows == SHORT else 1, 9, 1))
    return np.maximum(np.median(by_direction, axis=2) / (MEAN_DEVIATION * UNIT * np.sqrt(sums.rows)), 1)


def _seeds(sums: StripSums, spread: Floats, sign: int) -> Seeds:
    deviation = UNIT * np.sqrt(sums.rows)
    strip, (start, end, total), _ = sums.peaks(LEAST_SEED[sums.rows] * deviation, sign)
    block = np.clip((start + end).real // (2 * BLOCK), 0, spread.shape[1] - 1).astype(np.intp)
    score = total / (deviation * spread[strip, block])
    top = 1j * sums.rows * strip
    return Seeds(start + top, end + top, score).take(score > LEAST_SEED[sums.rows])

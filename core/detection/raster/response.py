"""How much each pixel looks like a line or an edge, measured against the noise around it."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...base.arrays import Floats
from ...base.progress import Progress
from ...hough.strips import Seeds, StripSums
from ...straight.classic import MEAN_DEVIATION
from .claims import Stations, is_flat

SHORT, LONG = 16, 128  # pixels in a seed: for short clear lines, and for long faint ones
LEAST_SEED = {SHORT: 4.8, LONG: 4.5}  # standard deviations; noise gives a few such seeds in a megapixel
BLOCK = SHORT  # pixels, over which the noise is taken as constant
NEARBY = 3  # blocks across, over which the noise and the mean are measured
OWN_NOISE = 0.7  # the share of a block's own noise that holds even among quiet neighbours
FLANK = 2  # pixels from a line's middle to the ground that it is compared with
CLIP = 3.0  # standard deviations: no pixel counts for more, so a bright dot makes no line
UNIT = 32  # integer steps in one standard deviation


class Response:
    """One level's scores for steep lines, and for flat ones. Summed along n pixels of noise, they vary by root n.

    Bright lines, and edges that brighten rightward or downward, score above zero; their opposites below.
    """

    def __init__(self, image: Floats, step: float, is_edge: bool, progress: Progress) -> None:
        self.image, self.is_edge = image, is_edge
        self._shape = [-(-side // BLOCK) * BLOCK for side in image.shape]
        both = []
        found: dict[int, list[Seeds]] = {1: [], -1: []}
        for is_transposed in (False, True):
            scores = self._standardized(np.ascontiguousarray(image.T) if is_transposed else image, step)
            for rows in (SHORT, LONG):
                padded = np.pad(scores, ((0, -len(scores) % rows), (0, 0)))
                sums = StripSums(padded.reshape(-1, rows, scores.shape[1]), progress)
                spread = _spread(sums, scores.shape[1] // BLOCK)
                for sign, parts in found.items():
                    seeds = _seeds(sums, spread, sign)
                    parts.append(seeds.transposed() if is_transposed else seeds)
                # Neighbouring pixels of a texture or a blurred scan are not independent evidence.
                _blocks(scores)[...] = _blocks(scores) / _per_pixel(spread, rows, scores.shape[0])
            both.append(scores.ravel())
        self._scores = np.concatenate(both)
        self.seeds = {sign: Seeds.ranked(parts) for sign, parts in found.items()}

    def along(self, stations: Stations, sign: int) -> tuple[Floats, Floats]:
        """The scores at the stations, and those of the higher of the two pixels beside each.

        An edge that brightens toward `1j * pace` scores above zero.
        """
        places, flat = stations.places, stations.spread(is_flat(stations.pace))
        row, column = np.where(flat, places.real, places.imag), np.where(flat, places.imag, places.real)
        height, width = self._shape
        pitch = np.where(flat, height, width)
        column = np.clip(column, 0, pitch - 2)
        left = column.astype(np.intp)
        cell = flat * (height * width) + np.rint(row).astype(np.intp) * pitch + left
        is_turned = self.is_edge & np.where(is_flat(stations.pace), stations.pace.real < 0, stations.pace.imag > 0)
        pair = self._scores.take([cell, cell + 1]) * stations.spread(np.where(is_turned, -sign, sign) / UNIT)
        return pair[0] + (column - left) * (pair[1] - pair[0]), pair.max(axis=0)

    def _standardized(self, image: Floats, step: float) -> np.ndarray:
        """Scores for steep lines, padded to whole blocks."""
        smooth = image[:, 1:] + image[:, :-1]
        smooth = smooth[:, 1:] + smooth[:, :-1]
        left, right = smooth[:, : -2 * FLANK], smooth[:, 2 * FLANK :]
        signal = np.zeros([-(-side // BLOCK) * BLOCK for side in image.shape], np.float32)
        inner = np.s_[: len(image), FLANK + 1 : image.shape[1] - FLANK - 1]
        if self.is_edge:
            np.subtract(smooth[:, FLANK + 1 : -1], smooth[:, 1 : -FLANK - 1], out=signal[inner])
        else:
            np.subtract(2 * smooth[:, FLANK:-FLANK], left + right, out=signal[inner])
        is_known = np.zeros(signal.shape, bool)
        np.isfinite(signal[inner], out=is_known[inner])
        signal[~is_known] = 0
        known = _block_sums(is_known.view(np.uint8).astype(np.float32))
        around = np.maximum(ndimage.uniform_filter(known, NEARBY), 1)

        def remove_local_mean() -> None:
            _blocks(signal)[...] -= _per_pixel(ndimage.uniform_filter(_block_sums(signal), NEARBY) / around)
            np.multiply(signal, is_known, out=signal)

        if self.is_edge:
            remove_local_mean()
        size = _block_sums(np.abs(signal))
        noise = np.maximum(ndimage.uniform_filter(size, NEARBY) / around, OWN_NOISE * size / np.maximum(known, 1))
        scale = _per_pixel(UNIT / np.maximum(noise / MEAN_DEVIATION, CLIP * step))
        _blocks(signal)[...] *= scale
        if not self.is_edge:
            # A line stands out from both sides. Beside a step, the difference between the sides takes it all back.
            tilt = np.zeros_like(signal)
            np.subtract(left, right, out=tilt[inner])
            _blocks(np.abs(tilt, out=tilt))[...] *= scale
            np.fmax(tilt - UNIT, 0, out=tilt)
            signal -= np.maximum(np.minimum(signal, tilt), -tilt)
        np.clip(signal, -CLIP * UNIT, CLIP * UNIT, out=signal)
        remove_local_mean()  # curved ground, and clipped noise that is skewed, would otherwise add up along any line
        return np.rint(signal, out=signal).astype(np.int16)


def _blocks(image: np.ndarray) -> np.ndarray:
    return image.reshape(-1, BLOCK, image.shape[1])


def _block_sums(image: Floats) -> Floats:
    return _blocks(image).sum(axis=1).reshape(len(image) // BLOCK, -1, BLOCK).sum(axis=2)


def _per_pixel(values: Floats, rows: int = BLOCK, height: int | None = None) -> Floats:
    """A value for each block of `rows` by BLOCK pixels, shaped to combine with `_blocks`."""
    per_block = np.repeat(values.astype(np.float32), rows // BLOCK, axis=0)[: height and height // BLOCK]
    return np.repeat(per_block, BLOCK, axis=1)[:, None]


def _spread(sums: StripSums, blocks: int) -> Floats:
    """(strips, blocks) how many times more the sums vary there than those of independent pixels; at least 1."""
    sample = np.abs(sums.sample()).reshape(8, -1, blocks, BLOCK // 2).transpose(1, 2, 0, 3)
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

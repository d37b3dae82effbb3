import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from linewright.core import Cancelled, InputError, Progress, fast_hough
from linewright.core.hough import dyadic

SHAPES = [(1, 1), (1, 7), (6, 1), (2, 2), (8, 8), (5, 13), (33, 20), (64, 3), (47, 64)]


def pattern(rows, slope):
    """The column of a dyadic pattern in each row, from its definition."""
    if rows == 1:
        return [0]
    upper = 2 ** math.ceil(math.log2(rows) - 1)
    first, second = (int(Fraction(slope * (n - 1), rows - 1) + Fraction(1, 2)) for n in (upper, rows - upper))
    return pattern(upper, first) + [slope - second + column for column in pattern(rows - upper, second)]


def naive_hough(image):
    sums = []
    for strip in (image, image[:, ::-1], image.T, image.T[:, ::-1]):
        rows, width = strip.shape
        for slope in range(rows):
            sums.append(np.zeros(rows + width - 1, object))
            for values, column in zip(strip.tolist(), pattern(rows, slope)):
                sums[-1][slope - column : slope - column + width] += np.array(values, object)
    return np.array(sums)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("small_strip", [0, dyadic.SMALL_STRIP], ids=["blocked", "whole"])
def test_equals_the_naive_sum(shape, small_strip, monkeypatch):
    monkeypatch.setattr(dyadic, "SMALL_STRIP", small_strip)
    image = np.random.default_rng(0).integers(-99, 99, shape)
    assert np.array_equal(fast_hough(image).sums, naive_hough(image))


@pytest.mark.parametrize(
    ("dtype", "scale", "summed_as"),
    [
        (bool, 2, np.int32),
        (np.uint8, 255, np.int32),
        (np.int32, 2**31 - 1, np.int64),
        (np.uint64, 2**55, np.int64),
        (np.float16, 6e4, np.float32),
        (np.float32, 1, np.float32),
        (np.float32, 3e38, np.float64),
        (np.float64, 1, np.float64),
    ],
)
def test_no_type_overflows(dtype, scale, summed_as):
    image = (np.random.default_rng(1).random((19, 24)) * scale).astype(dtype)
    sums = fast_hough(image).sums
    assert sums.dtype == summed_as
    np.testing.assert_allclose(sums, naive_hough(image).astype(summed_as), rtol=1e-6 * (sums.dtype.kind == "f"))


def test_every_slope_of_a_large_image_sums_each_pixel_once_in_bounded_memory():
    image = np.random.default_rng(2).integers(0, 9, (700, 513), np.uint8)
    tracemalloc.start()
    sums = fast_hough(image).sums
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sums.sum(axis=1) == image.sum()).all()
    assert peak < 2 * sums.nbytes


@pytest.mark.parametrize("bits", [2, 4, 6, 8])
def test_a_pixel_is_summed_by_lines_within_the_known_bound_of_it(bits):
    side, strays = 2**bits, []
    for row in {side // 3, side // 2, side - 1}:
        image = np.zeros((side, side), int)
        image[row, 1] = 1
        space = fast_hough(image)
        start, end = space.lines(*np.nonzero(space.sums[: 2 * side]))
        strays.append(np.abs(start[:, 0] + (end[:, 0] - start[:, 0]) * row / (side - 1) - 1).max())
    assert max(strays) == pytest.approx(bits / 6)


@pytest.mark.parametrize("shape", [(16, 16), (9, 30)])
def test_cells_and_lines_convert_both_ways(shape):
    space = fast_hough(np.ones(shape))
    rows, columns = np.indices(space.sums.shape)
    start, end = space.lines(rows, columns)
    found_rows, found_columns = space.cells(end + 0.3 * (end - start), start)
    # The axes and diagonals belong to two quadrants each.
    is_shared = np.isin(rows, [*space.quadrant_offsets, *space.quadrant_offsets - 1])
    np.testing.assert_allclose(found_rows[~is_shared], rows[~is_shared], atol=1e-9)
    np.testing.assert_allclose(found_columns[~is_shared], columns[~is_shared], atol=1e-9)
    for point in space.lines(found_rows, found_columns):
        step, apart = end - start, point - start
        np.testing.assert_allclose(step[..., 0] * apart[..., 1], step[..., 1] * apart[..., 0], atol=1e-8)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros(4), "shape"),
        (np.zeros((0, 4)), "shape"),
        ([[1, np.nan]], "NaN"),
        ([[1, -np.inf]], "infinite"),
        ([[1j]], "complex"),
        ([[2**62, 2**62]], "overflow"),
        (np.broadcast_to(0, (50_000, 50_000)), "too large"),
    ],
)
def test_refuses(image, cause):
    with pytest.raises(InputError, match=cause):
        fast_hough(image)


def test_cancels():
    with pytest.raises(Cancelled):
        fast_hough(np.ones((400, 400)), Progress(is_cancelled=lambda: True))

import numpy as np
import pytest
from scipy import ndimage

from linewright.core import Cancelled, InputError, Progress
from linewright.core.hough import hough_accumulator

PIXELS = {"north up": (2, -2j), "turned": (2 * np.exp(0.4j), -2j * np.exp(0.4j)), "oblong, south up": (1.5, 3j)}


def offsets_of_pixels(shape, pixel, azimuth):
    rows, columns = np.indices(shape)
    places = (columns - shape[1] // 2) * pixel[0] + (rows - shape[0] // 2) * pixel[1]
    return places.real * np.cos(np.radians(azimuth)) - places.imag * np.sin(np.radians(azimuth))


@pytest.mark.parametrize("pixel", PIXELS.values(), ids=PIXELS)
@pytest.mark.parametrize("azimuth", [0, 17, 45, 90, 118, 135, 171])
def test_a_line_peaks_at_its_azimuth_and_offset(pixel, azimuth):
    image = np.exp(-0.5 * ((offsets_of_pixels((121, 160), pixel, azimuth) + 30) / 3) ** 2)
    found = hough_accumulator(image, pixel=pixel)
    row, column = np.unravel_index(found.sums.argmax(), found.sums.shape)
    assert found.azimuths[column] == pytest.approx(azimuth, abs=1.01 * found.azimuth_step)
    assert found.offsets[row] == pytest.approx(-30, abs=found.offset_step)


@pytest.mark.parametrize("pixel", PIXELS.values(), ids=PIXELS)
def test_equals_a_vote_by_every_pixel(pixel):
    image = ndimage.gaussian_filter(np.pad(np.random.default_rng(0).random((40, 71)) ** 9, 15), 3)
    found = hough_accumulator(image, pixel=pixel, azimuth_step=7.5, smoothing=4)
    for azimuth, sums in zip(found.azimuths, found.sums.T):
        apart = found.offsets[:, None] - offsets_of_pixels(image.shape, pixel, azimuth).ravel()
        votes = np.exp(-0.5 * (apart / 4) ** 2) @ image.ravel() * found.offset_step / (4 * np.sqrt(2 * np.pi))
        np.testing.assert_allclose(sums, votes, atol=0.08 * votes.max())  # dyadic lines stray by up to a pixel


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 1), (50, 3), (64, 64), (130, 77)])
@pytest.mark.parametrize("options", [{}, {"offset_step": 7.3}, {"offset_step": 0.3}, {"smoothing": 1.2}])
def test_every_azimuth_sums_the_whole_image(shape, options):
    image = np.random.default_rng(1).integers(1, 9, shape)
    np.testing.assert_allclose(hough_accumulator(image, **options).sums.sum(axis=0), image.sum(), rtol=1e-5)


def test_a_row_and_a_column_of_pixels_each_fall_in_one_cell():
    image = np.zeros((20, 31))
    image[:, 18] = 1
    found = hough_accumulator(image)
    assert found.sums[found.offsets == 3, 0] == pytest.approx(20)
    found = hough_accumulator(image.T)
    assert found.sums[found.offsets == 3, found.azimuths == 90] == pytest.approx(20)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pixel": (1, 2)}, "no area"),
        ({"pixel": (np.nan, 1j)}, "no area"),
        ({"smoothing": 1e6}, "diagonal"),
        ({"offset_step": 1e-9}, "larger steps"),
        ({"azimuth_step": 1e-300}, "larger steps"),
        ({"azimuth_step": 0}, "positive"),
    ],
)
def test_refuses(options, cause):
    with pytest.raises(InputError, match=cause):
        hough_accumulator(np.ones((9, 9)), **options)


def test_cancels():
    with pytest.raises(Cancelled):
        hough_accumulator(np.ones((9, 9)), progress=Progress(is_cancelled=lambda: True))

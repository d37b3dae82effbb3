"""Rasters as masks: their codings, their strips and tiles, and those that are refused."""

import numpy as np
import pytest
import roadmasks
import scenes
from roadmasks import BEND, SHAPE, SIDE, THROUGH, degrees_of, lines_of, scene
from scipy import ndimage

from linewright.core import (
    Cancelled,
    InputError,
    Progress,
    mask_centrelines,
)
from linewright.core.centrelines import chords, masks

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = 10


def test_a_probability_places_the_line_within_a_twentieth_of_a_cell():
    truth = [np.array([[10, 30.3], [230, 30.3]])]
    found = mask_centrelines(1 / (1 + np.exp(-roadmasks.depth(truth, (60, SIDE), 6))))
    assert np.abs(lines_of(found)[0][:, 1] - 30.3).max() < 0.05


def test_every_coding_of_a_mask_gives_the_same_lines():
    mask = scene(0, [BEND])[0]
    classified = np.where(mask, 3 + np.indices(SHAPE)[0] % 2, 7 * (np.indices(SHAPE)[1] > 99))
    expected = lines_of(mask_centrelines(mask))[0]
    for image, classes in (
        (mask * np.uint8(255), ()),
        (np.where(mask, 1, np.nan), ()),
        (classified, (3, 4)),
        (~mask, ()),
        (np.where(ndimage.binary_dilation(mask, iterations=40), ~mask, np.nan), ()),
    ):
        assert lines_of(mask_centrelines(image, classes))[0] == pytest.approx(expected)
    with pytest.raises(InputError, match="0, 3, 4, 7"):
        mask_centrelines(classified)


@pytest.mark.parametrize("background", [0, np.nan])
def test_features_burnt_with_their_ids_are_all_traced(background):
    rows, columns = np.indices((600, 600))
    mask = rows % 30 // 6 == 2
    found = mask_centrelines(np.where(mask, 1 + rows // 30 * 4 + columns // 150, background))
    assert found.width == pytest.approx(mask_centrelines(mask).width)


@pytest.mark.parametrize("coding", ["blurred", "enlarged", "ringing"])
def test_bytes_are_not_taken_for_ids(coding):
    mask = np.tile(scene(0, [THROUGH, BEND])[0], (3, 3))
    image = ndimage.gaussian_filter(255.0 * mask, 1.2)
    if coding == "enlarged":
        image = image.repeat(3, axis=0).repeat(3, axis=1)
    if coding == "ringing":
        image = np.clip(255 * mask + np.random.default_rng(0).normal(0, 12, mask.shape), 0, 255)
    assert masks.choose_pixels(image.round()) == ([], 127.5)


def test_the_white_of_a_grey_drawing_is_not_traced():
    with pytest.raises(InputError, match="background"):
        mask_centrelines(ndimage.gaussian_filter(255.0 * ~scene(0, [THROUGH, BEND])[0], 1))


def test_strips_and_tiles_leave_no_seams(monkeypatch):
    rng = np.random.default_rng(0)
    streets = [np.array([[10, y], [1190, y + 20]]) for y in range(20, 200, 50)] + [np.array([[600, 5], [640, 215]])]
    mask = roadmasks.depth(streets, (220, 1200), 5) + roadmasks.ragged(rng, (220, 1200), 0.3) > 0
    whole = mask_centrelines(mask)
    monkeypatch.setattr(masks, "STRIP_PIXELS", 20_000)
    monkeypatch.setattr(chords, "TILE_SAMPLES", 100)
    tiled = mask_centrelines(mask)
    assert degrees_of(tiled) == degrees_of(whole) == [1] * 10 + [4] * 4
    assert scenes.rms_error(lines_of(tiled), streets, 1) < 0.25


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.ones((50, 50)), np.full((9, 9), np.nan), np.eye(1)])
def test_a_raster_without_a_road_is_refused(image):
    with pytest.raises(InputError):
        mask_centrelines(image)


def test_noise_does_not_break_it():
    for rng in map(np.random.default_rng, range(SEEDS)):
        found = mask_centrelines(roadmasks.ragged(rng, (90, 90), 1, rng.uniform(0.3, 3)) > rng.uniform(-0.5, 0.5))
        assert np.isfinite(found.fitted.geometry.vertices).all()
        assert (found.fitted.lines.length > 0).all()


def test_it_can_be_cancelled():
    with pytest.raises(Cancelled):
        mask_centrelines(scene(0, [BEND])[0], progress=Progress(is_cancelled=lambda: True))


def test_lanes_keep_their_lines_beside_a_river():
    rows, columns = np.indices((200, 1500))
    lanes = (rows % 20 < 3) | (columns % 20 < 3)
    lanes &= (rows < 63) & (columns < 63)
    river = (rows >= 150) & (rows < 190)
    assert degrees_of(mask_centrelines(lanes | river)) == [1, 1, *degrees_of(mask_centrelines(lanes))]

import numpy as np
import pytest
from scenes import SHAPE, pile, spiral, surfaces_of
from scipy import ndimage
from skimage import morphology

import bojax
from bojax.components.bits import marks, pack, unpack
from bojax.components.labelling import split_labels
from bojax.components.thinning import thin

pytestmark = pytest.mark.usefixtures("strict")


def assert_as_scipy(mask, connectivity):
    expected, count = ndimage.label(mask, np.ones((3, 3)) if connectivity == 8 else None)
    found = bojax.connected_components(mask, connectivity=connectivity)
    np.testing.assert_array_equal(found[0], expected)
    assert found[1] == count


@pytest.mark.parametrize("connectivity", [4, 8])
def test_components_match_scipy_on_hard_patterns_and_noise(connectivity):
    shape = (150, 192)
    y, x = np.indices(shape)
    patterns = [
        spiral(shape),
        (y + x) % 2 == 0,
        x % 2 == 0,
        (x % 2 == 0) | (y == 149),
        y < 0,
        y >= 0,
    ]
    noise = [np.random.default_rng(i).random(shape) < i / 10 for i in range(1, 10)]
    for mask in patterns + noise:
        assert_as_scipy(mask, connectivity)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5001), (5001, 1)])
def test_components_match_scipy_on_degenerate_shapes(shape):
    for density in (0, 0.6, 1):
        assert_as_scipy(np.random.default_rng(0).random(shape) < density, 8)


def test_each_image_of_a_batch_is_numbered_from_one():
    masks = np.random.default_rng(0).random((2, 3, 9, 33)) < 0.5
    labels, counts = bojax.connected_components(masks)
    for index in np.ndindex(2, 3):
        expected, count = ndimage.label(masks[index])
        np.testing.assert_array_equal(labels[index], expected)
        assert counts[index] == count


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="got 6"):
        bojax.connected_components(np.ones((3, 3)), connectivity=6)
    with pytest.raises(ValueError, match=r"\(3,\)"):
        bojax.connected_components(np.ones(3))


def test_split_labels_matches_skimage():
    for order in (pile(0), np.random.default_rng(0).integers(3, size=SHAPE, dtype=np.int32)):
        np.testing.assert_array_equal(split_labels(order), surfaces_of(order))


def test_marks_list_the_set_pixels_in_raster_order():
    mask = np.random.default_rng(0).random((40, 96)) < 0.03
    listed, expected = marks(pack(mask)), np.flatnonzero(mask)
    assert listed.length == len(expected)
    np.testing.assert_array_equal(listed.position(np.arange(len(expected), dtype="i4")), expected)


@pytest.mark.parametrize("seed", range(3))
def test_thinning_matches_skimage(seed):
    mask = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), 1 + seed) > 0
    np.testing.assert_array_equal(unpack(thin(pack(mask)), SHAPE[1]), morphology.thin(mask))

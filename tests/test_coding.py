import numpy as np
import pytest
from scenes import SHAPE, boxes, encode, pile

import bojax

pytestmark = pytest.mark.usefixtures("strict")

BOX = boxes((20, 30, 50, 70))
TOP, BOTTOM, LEFT, RIGHT = (20, 50), (49, 50), (35, 30), (35, 69)
Y, X = np.indices(SHAPE)
DISC = (np.hypot(Y - 36, X - 50) < 30).astype(np.int32)


def test_rectangle_has_a_red_top_and_right_and_a_green_bottom_and_left():
    code = encode(BOX)
    assert [code[p].tolist() for p in (TOP, RIGHT, BOTTOM, LEFT)] == [
        [1, 0],
        [1, 0],
        [0, 1],
        [0, 1],
    ]
    np.testing.assert_array_equal(code.any(-1), BOX - boxes((21, 31, 49, 69)))


def test_window_has_the_opposite_colours_of_a_rectangle():
    code = encode(1 - BOX)
    outside = [(19, 50), (35, 70), (50, 50), (35, 29)]
    assert [code[p].tolist() for p in outside] == [[0, 1], [0, 1], [1, 0], [1, 0]]
    assert not code[BOX == 1].any()


def test_four_channels_are_left_right_below_above():
    assert [encode(BOX, 4)[p].argmax() for p in (RIGHT, LEFT, TOP, BOTTOM)] == [0, 1, 2, 3]


def test_a_shallow_slope_keeps_its_channel_and_a_diagonal_is_sideways():
    assert encode((4 * Y > X + 60).astype(np.int32), 4).any((0, 1)).tolist() == [0, 0, 1, 0]
    assert encode((Y > X).astype(np.int32), 4)[10:60].any((0, 1)).tolist() == [1, 0, 0, 0]
    assert encode((Y + X > 70).astype(np.int32), 4)[10:60].any((0, 1)).tolist() == [0, 1, 0, 0]


def test_a_pole_one_pixel_wide_sets_both_colours():
    assert encode(boxes((10, 50, 60, 51)))[10:60, 50].all()


@pytest.mark.parametrize("channels", [4, 8, 16])
def test_folding_gives_the_code_with_fewer_channels(channels):
    for order in map(pile, range(3)):
        folded = bojax.convert_channels(encode(order, channels), channels // 2)
        np.testing.assert_array_equal(folded, encode(order, channels // 2))


def test_unfolding_folds_back_and_finds_the_angle():
    unfolded = np.asarray(bojax.convert_channels(encode(DISC), 4))
    np.testing.assert_array_equal(bojax.convert_channels(unfolded, 2), encode(DISC))
    assert (unfolded * encode(DISC, 4)).sum() > 0.95 * unfolded.sum()


@pytest.mark.parametrize("channels", [2, 16])
def test_a_disc_is_owned_towards_its_centre(channels):
    code = encode(DISC, channels)
    direction, border = np.asarray(bojax.owner_direction(code)), code.any(-1)
    inward = np.stack([36 - Y, 50 - X], -1)[border]
    assert np.median((direction[border] * inward).sum(-1) / np.hypot(*inward.T)) > 0.99
    assert not direction[~border].any()
    np.testing.assert_array_equal(
        bojax.ownership_from_direction(direction, channels=channels), code
    )


def test_each_channel_holds_its_listed_angle():
    angles = np.radians(bojax.channel_angles(16))
    direction = np.stack([-np.sin(angles), np.cos(angles)], -1)[None]
    np.testing.assert_array_equal(
        bojax.ownership_from_direction(direction, channels=16)[0], np.eye(16)
    )


def test_touching_surfaces_have_a_contour_on_the_left_or_upper_pixel_and_no_owner():
    depth = np.ones(SHAPE)
    assert not bojax.encode_ownership(BOX, depth).any()
    contour = bojax.encode_contour(BOX, depth)
    assert [contour[p] for p in ((19, 50), TOP, (35, 29), LEFT, RIGHT, BOTTOM)] == [
        1,
        0,
        1,
        0,
        1,
        1,
    ]


def test_the_sky_is_behind_and_unknown_depth_owns_nothing():
    np.testing.assert_array_equal(
        bojax.encode_ownership(BOX, np.where(BOX, 5, np.inf)), encode(BOX)
    )
    for unknown in (np.nan, 0, -1):
        assert not bojax.encode_ownership(BOX, np.where(BOX, 5.0, unknown)).any()


def test_depth_alone_shows_a_box_but_not_the_steep_floor_behind_it():
    floor = 200 / (Y + 1.0)
    np.testing.assert_array_equal(
        bojax.encode_ownership(None, np.where(BOX, 1, floor)), encode(BOX)
    )


def test_category_ownership_is_each_category_s_share_of_the_borders():
    order = boxes((5, 5, 40, 50), (20, 30, 60, 90))
    categories = bojax.encode_categories(bojax.encode_contour(order, 3.0 - order), order - 1, 2)
    product = bojax.category_ownership(categories, encode(order))
    for category in (0, 1):
        expected = encode(order) * (order == category + 1)[..., None]
        np.testing.assert_array_equal(product[:, :, category], expected)


def test_far_is_the_logarithm_of_depth_and_keeps_order_through_zero():
    near, far = bojax.layered_disparity(np.array([1.0, 10.0, np.inf, 0.0]), k=1e4).T
    np.testing.assert_allclose(near, [1e4, 1e3, 0, np.nan])
    np.testing.assert_allclose([far[0] - far[1], far[2]], [np.log(10), 0], atol=1e-3)
    assert (np.diff(bojax.far_disparity(np.linspace(-12, 12, 49))) > 0).all()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="got 3"):
        bojax.encode_ownership(BOX, BOX + 1, channels=3)
    with pytest.raises(ValueError, match=r"\(72, 99\)"):
        bojax.encode_contour(BOX[:, 1:], BOX + 1)

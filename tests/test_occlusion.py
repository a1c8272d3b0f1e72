"""Labels from masks and depth, on surfaces that slant."""

import numpy as np
import pytest
from scenes import SHAPE, boxes, encode

import bojax
from bojax.coding.edges import OWNS, SAME, TOUCHES
from bojax.coding.segments import nearer_side_edges
from bojax.datasets.example import compiled_find_edges, counted
from bojax.datasets.scenes import ScenesRecipe

pytestmark = pytest.mark.usefixtures("strict")

Y, X = np.indices(SHAPE)
FLOOR = 300 / (Y + 10.0)
BOX = boxes((20, 30, 50, 70))
VERGE = (2 * X - Y > 100).astype(np.int32)


def ownership(labels, depth):
    return np.asarray(bojax.encode_ownership(labels, depth))


def noisy(depth, share):
    return depth * np.random.default_rng(0).normal(1, share, SHAPE)


@pytest.mark.parametrize("foot", [49.05, 49.5, 49.95])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_an_object_owns_the_line_on_which_it_stands(foot, unit):
    depth = unit * np.where(BOX, 300 / (foot + 10), FLOOR)
    np.testing.assert_array_equal(ownership(BOX, depth), encode(BOX))


def test_a_mat_on_a_steep_floor_owns_its_near_side_though_the_next_pixel_is_nearer():
    floor = 1 / (Y - 15.0).clip(0.5)
    depth = np.where(BOX, floor / 1.029, floor)
    assert depth[49, 50] > depth[50, 50]
    np.testing.assert_array_equal(ownership(BOX, depth), encode(BOX))


def test_two_grounds_share_a_contour_that_is_neither_owned_nor_counted():
    edges = np.asarray(compiled_find_edges(VERGE, np.rint(100 * FLOOR)))
    assert set(np.unique(edges)) == {SAME, TOUCHES}
    left_out = ~np.asarray(counted({"edges": edges}, "ownership"))[..., 0]
    assert left_out[edges.any(-1)].all()
    assert not left_out[abs(2 * X - Y - 100) > 8].any()


def test_planes_that_cross_each_own_the_stretch_where_they_are_in_front():
    right = (X >= 50).astype(np.int32)
    code = ownership(right, np.where(right, 1 / (1 + (Y - 36) / 100), 1.0))
    assert code[:30, 49, 0].all() and code[42:, 50, 1].all()
    assert not code[:30, 50].any() and not code[42:, 49].any()


def test_a_stretch_of_contour_outvotes_noise_and_spikes():
    depth = noisy(np.where(BOX, 5.0, 5.5), 0.01)
    depth[[19, 35], [50, 29]] = 1
    np.testing.assert_array_equal(ownership(BOX, depth), encode(BOX))


def test_a_mask_that_is_a_pixel_off_still_gets_its_owner():
    depth = np.where(boxes((21, 29, 51, 69)), 2, FLOOR)
    assert (ownership(BOX, depth) * encode(BOX)).sum() > 0.97 * encode(BOX).sum()


def test_a_pole_one_pixel_wide_keeps_both_sides_down_to_its_foot():
    pole = boxes((10, 50, 60, 51))
    assert ownership(pole, np.where(pole, 300 / 69.5, FLOOR))[10:60, 50].all()


def test_the_ground_owns_the_horizon():
    land = (Y > 20).astype(np.int32)
    np.testing.assert_array_equal(
        ownership(land, np.where(land, 1 / (Y - 20.4), np.inf)), encode(land)
    )


@pytest.mark.parametrize("floor", [FLOOR, 60 - 0.8 * Y, noisy(FLOOR, 0.01)])
def test_depth_alone_finds_no_border_on_a_floor_or_around_a_hole(floor):
    assert not bojax.encode_contour(None, np.where(BOX, 0, floor)).any()


def test_depth_alone_finds_one_line_through_a_sensor_s_mixed_pixels():
    code = ownership(None, np.select([X < 50, X == 50], [2.0, 3.0], 4.0))
    assert (code[:, 49:51, 0].sum(1) == 1).all()
    assert code.sum() == len(code)


def test_depth_alone_shows_where_a_surface_hides_itself():
    ramp = 5 + np.arctan2(Y - 35.5, X - 49.5) / 4
    assert ownership(None, ramp)[35, :40, 1].all()


def test_rendered_scenes_get_their_exact_owners_more_often_than_by_the_paper_s_rule():
    right = np.zeros(3)
    for drawn in (ScenesRecipe(shape=SHAPE).stimulus("validation", i) for i in range(25)):
        found = (
            rule(drawn.labels, drawn.depth) for rule in (compiled_find_edges, nearer_side_edges)
        )
        right += [(np.asarray(e)[drawn.edges == OWNS] == OWNS).sum() for e in (drawn.edges, *found)]
    assert right[1] / right[0] > 0.98 > right[2] / right[0] > 0.9

import dataclasses
import itertools

import numpy as np
import pytest
import tensorflow_datasets as tfds
from scenes import boxes, encode, pile
from scipy import ndimage

from bojax.coding.edges import OWNS, SAME
from bojax.datasets import catalog
from bojax.datasets.clutter import ClutterRecipe
from bojax.datasets.ehrenstein import draw_ehrenstein
from bojax.datasets.example import Stimulus, targets
from bojax.datasets.face_vase import draw_face_vase
from bojax.datasets.kanizsa import KanizsaRecipe, draw_kanizsa
from bojax.datasets.motion import LAYER_UNIT, draw_moving_dots
from bojax.datasets.rds import RdsRecipe, draw_stereogram
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.rubin import draw_rectangles
from bojax.datasets.scenes import ScenesRecipe
from bojax.datasets.shading import draw_shading
from bojax.models.config import ModelConfig
from bojax.training.inputs import evaluation_batches
from bojax.training.transforms import resize, transform

SQUARE = [(16, 16), (48, 16), (48, 48), (16, 48)]


def ownership(stimulus):
    return np.asarray(targets(stimulus.example())["ownership"])


@pytest.mark.parametrize(
    "name", [n for n, b in catalog.BUILDERS.items() if isinstance(b.RECIPE, DrawnRecipe)]
)
def test_a_built_data_set_holds_its_recipe_s_examples_in_disjoint_splits(name, data_dir):
    recipe = dataclasses.replace(catalog.BUILDERS[name].RECIPE, train=3, validation=1, test=1)
    sources, pictures = catalog.load(recipe, data_dir), set()
    assert {split: len(source) for split, source in sources.items()} == recipe.splits
    for split, source in sources.items():
        for index in range(len(source)):
            stored = source[index]
            np.testing.assert_equal(stored, recipe.example(split, int(stored["id"])))
            pictures.add(stored["left"].tobytes())
    assert len(pictures) == sum(recipe.splits.values())


def test_tfds_itself_reads_a_built_data_set_of_many_shards(data_dir, monkeypatch):
    monkeypatch.setattr("bojax.datasets.builder.SHARD_BYTES", 30000)
    recipe = RdsRecipe(train=11, validation=1, test=1)
    folder = catalog.build(recipe, data_dir)
    source = tfds.builder_from_directory(folder).as_data_source("train")
    assert len(list(folder.glob("*-train.array_record*"))) > 1
    np.testing.assert_equal(
        [source[i] for i in range(len(source))], [recipe.example("train", i) for i in range(11)]
    )


@pytest.mark.parametrize("recipe", [ScenesRecipe(), ClutterRecipe(dots=0)])
def test_a_rendered_right_view_shows_the_left_one_at_its_disparity(recipe):
    errors = []
    for drawn in (recipe.stimulus("test", index) for index in range(6)):
        y, x = np.indices(drawn.near.shape)
        left, right = (view.mean(-1) for view in (drawn.left, drawn.right))
        seen = [
            ndimage.map_coordinates(right, [y, x - drawn.near + off], order=1)
            for off in (-1.5, 0, 1.5)
        ]
        errors.append([np.median(abs(np.diff(view - left))) for view in seen])
    assert np.argmin(np.sum(errors, 0)) == 1


@pytest.mark.parametrize("shape", [(50, 61), (144, 130)])
def test_resizing_keeps_every_border_between_the_resized_surfaces(shape):
    order = pile(4)
    drawn = Stimulus(np.uint8(order)[..., None], order, 1 / (1.0 + order), near=order)
    changed = resize(drawn.example(), shape)
    labels = changed["labels"]
    expected = Stimulus(changed["left"], labels, 1 / (1.0 + labels)).example()["edges"]
    assert (changed["edges"][expected != SAME] != SAME).all()
    assert np.mean(changed["edges"][expected == OWNS] == OWNS) > 0.97
    np.testing.assert_allclose(changed["disparity"][..., 0], labels * shape[1] / 100, rtol=1e-6)


def test_other_parameters_never_find_stale_examples(data_dir):
    recipe = RdsRecipe(train=3, validation=1, test=1)
    catalog.build(recipe, data_dir)
    larger = catalog.load(dataclasses.replace(recipe, size=130), data_dir)
    assert larger["test"][0]["left"].shape == (130, 130, 1)


def test_the_paper_s_stereograms_match_wherever_both_eyes_see():
    for index in range(10):
        example = RdsRecipe().example("test", index)
        shift = example["disparity"][..., 0].astype(int)
        assert example["left"].shape == (128, 128, 1)
        assert set(np.unique(shift)) <= {0, 2, 4, 6, 8, 10, 12}
        y, x = np.indices(shift.shape)
        front = np.zeros_like(shift)
        np.maximum.at(front, (y, x - shift), shift)
        seen = front[y, x - shift] == shift
        np.testing.assert_array_equal(example["left"][seen], example["right"][y, x - shift][seen])
        np.testing.assert_array_equal(targets(example)["ownership"], encode(shift))


def test_one_view_alone_does_not_give_the_shapes_away():
    """A figure's dots are neither denser nor repeated beside it, at any shift."""
    mask = boxes((4, 30, 68, 60)) == 1
    rng = np.random.default_rng(0)
    drawn = [draw_stereogram(rng, [(mask, 8)]) for _ in range(60)]
    for view in ("left", "right"):
        dots = np.stack([getattr(d, view)[4:68, :, 0] for d in drawn]) / 127.5 - 1
        products = [dots] + [dots[..., lag:] * dots[..., :-lag] for lag in range(1, 13)]
        assert max(abs(product.mean((0, 1))).max() for product in products) < 0.08


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3)))
def test_mirroring_and_turning_move_the_owners_to_the_right_channels(flags):
    order = pile(2, shape=(72, 72))
    example = Stimulus(np.uint8(order)[..., None], order, 1 / (1.0 + order)).example()
    changed = transform(example, list(itertools.compress(("flip_y", "flip_x", "transpose"), flags)))
    assert any(flags) == (changed["labels"] != order).any()
    np.testing.assert_array_equal(changed["left"][..., 0], changed["labels"])
    for channels in (2, 16):
        found = targets(changed, channels=channels)["ownership"]
        np.testing.assert_array_equal(found, encode(changed["labels"], channels))


def test_evaluation_batches_hold_each_example_once_whatever_its_size():
    source = [{"id": i, "left": np.zeros((20 + 3 * i, 30, 1))} for i in range(11)]
    batches = list(evaluation_batches(source, ModelConfig(), range(11), 4, devices=3))
    assert {len(batch["id"]) for batch in batches} == {6}
    areas = [
        (i, n) for b in batches for i, n in zip(b["id"], b["valid"].sum((1, 2)), strict=True) if n
    ]
    assert sorted(areas) == [(i, 30 * (20 + 3 * i)) for i in range(11)]


@pytest.mark.parametrize("support", [0.3, 0.8])
def test_kanizsa_inducers_cover_the_support_ratio_and_leave_the_figure_blank(support):
    drawn = draw_kanizsa(SQUARE, support=support)
    assert np.mean(drawn.left[15, 16:48] < 128) == pytest.approx(support, abs=0.05)
    assert (drawn.left[drawn.labels == 1] == 255).all()
    assert drawn.labels.sum() == 31**2


def test_false_cases_have_ink_and_no_border():
    for drawn in (draw_kanizsa(SQUARE, turn=90), draw_ehrenstein(disrupt=np.random.default_rng(0))):
        assert drawn.left.min() < 50
        assert not ownership(drawn).any()


def test_pentagons_and_hexagons_are_in_their_test_splits_only():
    def inducers(split):
        examples = (KanizsaRecipe(size=128).example(split, i) for i in range(25))
        return {ndimage.label(e["left"][..., 0] < 128)[1] for e in examples}

    assert [inducers(s) for s in ("train", "test_pentagon", "test_hexagon")] == [{3, 4}, {5}, {6}]


def test_synthetic_near_is_a_target_and_the_views_are_identical():
    drawn = draw_kanizsa(SQUARE, near=2)
    np.testing.assert_array_equal(drawn.left, drawn.right)
    np.testing.assert_array_equal(drawn.near, 2 * drawn.labels)


def test_neon_lines_show_through_the_disc_by_its_transparency():
    for transparency, colour in ((0, (255, 255, 255)), (0.5, (255, 128, 128)), (1, (255, 0, 0))):
        drawn = draw_ehrenstein(centre=(32, 32), lines=4, transparency=transparency)
        assert (tuple(drawn.left[32, 38]), tuple(drawn.left[32, 50])) == (colour, (0, 0, 0))


def test_shading_is_the_second_ownership_channel():
    drawn = draw_shading("FDST")
    assert ndimage.label(drawn.labels)[1] == 4
    np.testing.assert_array_equal(drawn.left[..., 0] == 0, ownership(drawn)[..., 1])


def test_the_context_makes_a_rectangle_an_object_or_a_window():
    darker, lighter = (
        draw_rectangles([(9, 9, 20, 20)], [0.2], context=c) for c in ("darker", "lighter")
    )
    np.testing.assert_array_equal(darker.left, lighter.left)
    assert (ownership(darker)[9, 20].tolist(), ownership(lighter)[8, 20].tolist()) == (
        [1, 0],
        [0, 1],
    )


def test_faces_and_vase_are_one_picture_with_opposite_owners():
    faces, vase = draw_face_vase(context="faces"), draw_face_vase(context="vase")
    np.testing.assert_array_equal(faces.left, vase.left)
    assert set(vase.labels[ownership(vase).any(-1)]) == {1}
    assert set(faces.labels[ownership(faces).any(-1)]) == {0}
    assert (faces.layers[0, 0].tolist(), vase.layers[0, 0].tolist()) == ([1, 0], [0, 1])


def test_dots_move_as_the_flow_says():
    drawn = draw_moving_dots(np.random.default_rng(0), [(boxes((20, 30, 50, 70)) == 1, (2, -3), 1)])
    np.testing.assert_array_equal(drawn.left[20:50, 30:70], drawn.right[22:52, 27:67])
    assert (LAYER_UNIT * drawn.layers[30, 40]).tolist() == [2, -3, 1]

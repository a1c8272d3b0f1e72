import dataclasses

import jax
import numpy as np
import pytest
from scenes import boxes

import bojax
from bojax.datasets.rds import draw_stereogram
from bojax.errors import UserError
from bojax.models import weights
from bojax.models.config import ModelConfig
from bojax.models.matching import match_views
from bojax.models.model import Model, init_params, predict

TINY = ModelConfig(views="both", widths=(4, 6))


def shapes_of(config):
    return jax.eval_shape(lambda: init_params(config, jax.random.key(0)))


def random_model(config):
    rng = np.random.default_rng(0)
    draw = lambda leaf: rng.normal(0, 0.2, leaf.shape).astype(np.float32)  # noqa: E731
    return Model(config, jax.tree.map(draw, shapes_of(config)))


@pytest.mark.parametrize("views", ["left", "both"])
@pytest.mark.parametrize(
    ("via", "networks", "disparities"),
    [
        ("direct", [], []),
        ("near", ["near"], ["near"]),
        ("far", ["far"], ["far"]),
        ("joint", ["near_far"], ["near", "far"]),
        ("separate", ["near", "far"], ["near", "far"]),
    ],
)
def test_each_wiring_of_figures_6_and_7_at_an_odd_size(views, via, networks, disparities):
    config = dataclasses.replace(TINY, views=views, via=via, channels=4, categories=("a", "b", "c"))
    params, image = shapes_of(config), np.zeros((2, 5, 17, 23, 3), np.uint8)
    assert set(params) == {*networks, "borders"}
    assert len(params["borders"]) == 1 + 2 + 3  # the encoder, and a decoder for each branch
    inputs = params["borders"]["encoder"]["Conv_0"]["kernel"].shape[2] // 4
    assert inputs == 1 + (views == "both") + len(disparities)
    found = jax.eval_shape(lambda p: predict(config, p, image, image), params)
    assert {name: maps.shape[4:] for name, maps in found.items()} == {
        "contour": (),
        "ownership": (4,),
        "categories": (3,),
        **dict.fromkeys(disparities, ()),
    }
    assert {maps.shape[:4] for maps in found.values()} == {(2, 5, 17, 23)}


@pytest.mark.parametrize("shift", [-9, 5, 16])
def test_matching_finds_a_figure_s_disparity(shift):
    drawn = draw_stereogram(np.random.default_rng(0), [(boxes((15, 30, 55, 70)) == 1, shift)])
    views = (np.float32(view[None]) for view in (drawn.left, drawn.right))
    disparity = 8 * jax.jit(match_views, static_argnums=2)(*views, (-15, 16))[0, ..., -1]
    assert (disparity[20:50, 42:58] == shift).all()
    assert (disparity[:12] == 0).all()


def test_a_weight_file_gives_back_the_same_model(tmp_path):
    model = random_model(dataclasses.replace(TINY, via="joint", categories=("car",)))
    weights.save_model(model, tmp_path / weights.FILE_NAME)
    loaded = bojax.load_model(tmp_path)
    assert loaded.config == model.config
    jax.tree.map(np.testing.assert_array_equal, loaded.params, model.params)


def test_a_missing_damaged_or_newer_weight_file_is_named(tmp_path, monkeypatch):
    path = tmp_path / weights.FILE_NAME
    with pytest.raises(UserError, match="no model at"):
        bojax.load_model(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT_VERSION", 99)
        weights.save_model(random_model(TINY), path)
    with pytest.raises(UserError, match="version 99"):
        bojax.load_model(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UserError, match="not a whole bojax weight file"):
        bojax.load_model(path)


def test_a_binocular_model_asks_for_its_right_view():
    model = random_model(TINY)
    with pytest.raises(UserError, match="right view"):
        model.apply(model.params, np.zeros((8, 8, 1)))

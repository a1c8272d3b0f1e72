"""Devices, processes and platforms."""

import dataclasses
import json
import shutil
import socket

import chex
import jax
import numpy as np
import pytest
import runs
from jax.sharding import Mesh
from scenes import encode, pile

import bojax
from bojax.datasets.clutter import ClutterRecipe
from bojax.datasets.rds import RdsRecipe
from bojax.models.config import ModelConfig
from bojax.models.model import init_params, predict
from bojax.training.config import Config
from bojax.training.evaluation import evaluate
from bojax.training.inputs import training_batches
from bojax.training.presets import preset
from bojax.training.step import initial_state, make_step

RECIPE = RdsRecipe(size=24, train_size=24, sides=(6, 12), varied=0)
CONFIG = Config(RECIPE, ModelConfig(views="both", via="near", widths=(4,)), steps=2, batch_size=5)


def mesh_of(count):
    return Mesh(np.array(jax.devices()[:count]), ("batch",))


def two_steps(config, devices):
    source = [config.data.example("train", i) for i in range(4)]
    state, step = (
        jax.device_get(initial_state(config)),
        make_step(config, "borders", mesh_of(devices)),
    )
    first_stage = state.params["near"]
    for batch in training_batches(source, config, 0, devices):
        del batch["disparity"]  # the second stage learns from predictions
        state, losses = step(state, batch)
    chex.assert_trees_all_equal(jax.device_get(state.params["near"]), first_stage)
    return jax.device_get((losses, state.params["borders"]))


def test_one_device_and_eight_give_the_same_loss_and_update():
    alone = two_steps(CONFIG, 1)
    assert alone[1]["ownership"]["head"]["kernel"].any()
    chex.assert_trees_all_close(alone, two_steps(CONFIG, 8), rtol=1e-3, atol=1e-5)


def test_bfloat16_keeps_float32_weights_and_nearly_the_loss():
    exact, (losses, weights) = (
        two_steps(CONFIG, 1),
        two_steps(dataclasses.replace(CONFIG, precision="bfloat16"), 1),
    )
    assert {leaf.dtype.name for leaf in jax.tree.leaves(weights)} == {"float32"}
    assert losses != exact[0]
    chex.assert_trees_all_close(losses, exact[0], rtol=0.01)


def test_each_process_reads_only_its_share_of_a_batch():
    class Source(list):
        def __getitem__(self, index):
            read.add(index)
            return super().__getitem__(index)

    source, parts = Source(RECIPE.example("train", i) for i in range(40)), []
    for process in range(3):
        read = set()
        parts.append(next(training_batches(source, CONFIG, 1, 3, share=(process, 3))))
        assert len(read - {0}) <= 2
    whole = next(training_batches(source, CONFIG, 1, 3))
    np.testing.assert_equal(jax.tree.map(lambda *maps: np.concatenate(maps), *parts), whole)


def in_two_processes(script, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        job = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2"]
    processes = [runs.start(script, *flags, *job, f"--process-id={i}") for i in (0, 1)]
    try:
        for process in processes:
            errors = process.communicate(timeout=600)[1]
            assert process.returncode == 0, errors
    finally:
        for process in processes:
            process.kill()


def test_two_processes_match_one_and_their_checkpoint_goes_on_on_eight_devices(tmp_path):
    pair, data = tmp_path / "pair", tmp_path / "data"
    in_two_processes("train.py", *runs.TINY, f"--workdir={pair}", f"--data-dir={data}")
    in_two_processes("eval.py", f"--workdir={pair}", "--batch-size=2")
    alone = runs.train(tmp_path / "alone", data)
    chex.assert_trees_all_close(runs.weights(pair), alone, rtol=1e-2, atol=1e-4)
    pooled = json.loads((pair / "metrics.json").read_text())
    chex.assert_trees_all_close(pooled, evaluate(pair))
    shutil.rmtree(pair / "checkpoints/8")
    chex.assert_trees_all_close(runs.train(pair, data), alone, rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_the_training_step_and_inference_lower_for_accelerators(platform):
    config = dataclasses.replace(
        preset("stereo"), data=ClutterRecipe(shape=(32, 64)), precision="bfloat16"
    )
    batch = next(training_batches([config.data.example("train", 0)], config, 0, 8))
    state = jax.eval_shape(lambda: initial_state(config))
    step = (
        make_step(config, "borders", mesh_of(8))
        .trace(state, batch)
        .lower(lowering_platforms=(platform,))
    )
    assert "bf16" in step.as_text() and "callback" not in step.as_text()

    def infer(params, left, right):
        return bojax.fill_surfaces(predict(config.model, params, left, right)["ownership"])

    params = jax.eval_shape(lambda: init_params(config.model, jax.random.key(0)))
    exported = jax.export.export(jax.jit(infer), platforms=[platform])(
        params, batch["left"], batch["right"]
    )
    assert exported.out_avals[0].shape == (8, 32, 64)


def test_a_pmap_caller_can_use_the_model_and_the_filling_in():
    model = bojax.load_model("illusions")
    images = np.stack([np.uint8(255 * encode(pile(seed))[..., :1])[:32, :32] for seed in range(2)])

    def surfaces(image):
        return bojax.fill_surfaces(model.apply(model.params, image)["ownership"]).labels

    np.testing.assert_array_equal(jax.pmap(surfaces)(images), surfaces(images))

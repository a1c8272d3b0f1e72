"""What earlier versions wrote still opens. Each folder in `stored` is a tiny run and its data."""

import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from etils import epath

import bojax
from bojax.datasets import catalog
from bojax.errors import UserError
from bojax.models import weights
from bojax.training import checkpoints, config, loop, run

FOLDERS = sorted((Path(__file__).parent / "stored").glob("version_*"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_the_current_formats_have_an_example():
    versions = {config.FORMAT_VERSION, weights.FORMAT_VERSION, checkpoints.FORMAT_VERSION}
    assert FOLDERS[-1].name == f"version_{max(versions)}"


def test_a_stored_data_set_is_found_and_holds_its_examples(stored):
    recipe, files = run.read_config(stored / "run").data, set(stored.rglob("*"))
    source = catalog.load(recipe, stored / "data")["train"]
    assert set(stored.rglob("*")) == files
    for example in (source[index] for index in range(recipe.train)):
        np.testing.assert_equal(example, recipe.example("train", int(example["id"])))


def test_a_stored_checkpoint_holds_the_stored_weights_and_goes_on(stored, monkeypatch):
    settings = json.loads((stored / "run/config.json").read_text())
    settings = config.from_json(
        json.dumps(settings | {"steps": 3, "data_dir": str(stored / "data")})
    )
    step, state = loop._first_state(settings, epath.Path(stored / "run"), None)
    assert step == 2
    np.testing.assert_equal(state.params, jax.device_get(bojax.load_model(stored / "run").params))
    monkeypatch.setattr(loop, "_validate", lambda *_: None)
    loop.train(settings, stored / "run")
    assert checkpoints.saved_steps(epath.Path(stored / "run")) == [3, 2]


def test_a_newer_checkpoint_is_refused_and_left_alone(tmp_path):
    workdir = shutil.copytree(FOLDERS[-1] / "run", tmp_path / "run")
    (workdir / "checkpoints/2" / checkpoints.MANIFEST).write_text('{"version": 99}')
    with pytest.raises(UserError, match="version 99: upgrade"):
        checkpoints.restore(epath.Path(workdir), None)

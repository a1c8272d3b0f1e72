import dataclasses
import json
import shutil

import chex
import numpy as np
import pytest
from PIL import Image

import bojax
from bojax.cli import main
from bojax.datasets.rubin import draw_rectangles
from bojax.training import experiments, presets, run
from bojax.training.config import from_json

SMALL = "--data.size=32 --data.train=64 --data.validation=8 --data.test=10 --model.widths 8 8"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, data_dir):
    """A short run of a real config through the command, and the flags that started it."""
    workdir = tmp_path_factory.mktemp("runs") / "rubin_darker"
    flags = f"--config=rubin_darker {SMALL} --steps=160 --save-every=80 --learning-rate=0.02"
    flags = [*flags.split(), f"--data-dir={data_dir}"]
    main(["train", *flags, f"--workdir={workdir}"])
    return workdir, flags


def test_eval_shows_that_training_learned_the_context(trained, capsys):
    workdir, _ = trained
    main(["eval", f"--workdir={workdir}"])
    metrics = json.loads((workdir / "metrics.json").read_text())
    opposite = metrics["splits"]["test_opposite"]
    assert (
        min(metrics["ownership"]["f"], opposite["contour"]["f"], metrics["surfaces"]["pq"]) > 0.85
    )
    assert opposite["ownership"]["f"] < 0.25
    assert f"{metrics['ownership']['recall']:.3f}" in capsys.readouterr().out
    events = b"".join(file.read_bytes() for file in (workdir / "tensorboard").iterdir())
    assert all(tag in events for tag in (b"loss/ownership", b"validation/surfaces/pq", b"PNG"))


def test_the_same_command_resumes_to_the_same_weights(trained, tmp_path):
    workdir, flags = trained
    cut = shutil.copytree(workdir, tmp_path / "cut")
    shutil.rmtree(cut / "checkpoints" / "160")
    (cut / "weights.safetensors").unlink()
    main(["train", *flags, f"--workdir={cut}"])
    chex.assert_trees_all_equal(bojax.load_model(cut).params, bojax.load_model(workdir).params)


def test_another_config_in_a_run_s_folder_is_refused(trained):
    workdir, flags = trained
    with pytest.raises(SystemExit, match="seed is 0 there, not 1"):
        main(["train", *flags, "--seed=1", f"--workdir={workdir}"])
    assert run.read_config(workdir).seed == 0


def test_segment_writes_the_scene_and_spares_its_input(trained, tmp_path):
    drawn = draw_rectangles([(6, 8, 14, 15)], [0.2], size=32)
    Image.fromarray(drawn.left[..., 0]).save(tmp_path / "box.png")
    command = ["segment", str(tmp_path / "box.png"), f"--model={trained[0]}"]
    main([*command, f"--out={tmp_path / 'out'}"])
    with np.load(tmp_path / "out/box.npz") as scene:
        assert set(scene) == {"contour", "ownership", "direction", "labels", "layer"}
        assert np.mean(scene["layer"] == drawn.labels) > 0.98
        assert scene["direction"][6, 15, 0] > 0.9
        np.testing.assert_allclose(np.linalg.norm(scene["direction"], axis=-1), 1, rtol=1e-5)
    with Image.open(tmp_path / "out/box.png") as picture:
        assert picture.width > 2 * picture.height
    with pytest.raises(SystemExit, match="overwrite the input"):
        main([*command, f"--out={tmp_path}"])


def test_reproduce_tabulates_a_finished_run_without_training_again(trained, tmp_path, monkeypatch):
    workdir, _ = trained
    monkeypatch.setitem(presets.PRESETS, "rubin_darker", run.read_config(workdir))
    monkeypatch.setitem(
        experiments.TABLES, "8", experiments.Table("t", experiments.TABLES["8"].rows[:2])
    )
    written = (workdir / "weights.safetensors").stat().st_mtime_ns
    main(["reproduce", "8", f"--workdir={workdir.parent}", f"--out={tmp_path}"])
    own, opposite, inverted = (tmp_path / "table_8.md").read_text().splitlines()[-3:]
    metrics = json.loads((workdir / "metrics.json").read_text())
    assert f"{metrics['ownership']['f']:.3f}" in own
    assert f"{metrics['splits']['test_opposite']['ownership']['f']:.3f}" in opposite
    assert 0 < float(inverted.split("|")[5]) < 0.25
    assert (workdir / "weights.safetensors").stat().st_mtime_ns == written


@pytest.mark.parametrize("name", presets.PRESETS)
def test_a_config_survives_its_file(name):
    assert from_json(presets.PRESETS[name].to_json()) == presets.PRESETS[name]


def test_every_row_names_a_split_and_the_wirings_of_a_table_have_one_budget():
    for table in experiments.TABLES.values():
        recipes = [(row.split, presets.preset(row.config).data) for row in table.rows]
        assert table.needs_source or all(split in recipe.splits for split, recipe in recipes)
    for name in ("1", "2", "2-scenes", "2-sample"):
        rows = [presets.preset(row.config) for row in experiments.TABLES[name].rows]
        assert len({dataclasses.replace(config, model=rows[0].model) for config in rows}) == 1
        assert len({config.model for config in rows}) == len(rows)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --config=rsd", "unknown config 'rsd'; the configs are: rds, "),
        ("train", "give --config"),
        ("train --config=rds --stepz=3", "--stepz"),
        ("train --config=rds --steps=many", "--steps=many"),
        ("train --config=rds --steps=0", "steps must be at least 1"),
        ("train --config=rds --init=nowhere", "no model at nowhere"),
        ("train --config=rds --init=illusions", "do not fit"),
        ("eval --config=rds", "holds no run"),
        ("segment missing.png --model=illusions --out=out", "cannot read missing.png"),
        ("data show dots", "unknown data set"),
        ("data build vkitti2", "give --source. Download the rgb"),
        ("train --config=rds --source=.", "takes no --source"),
        ("train --config=folder --source=nowhere", "nowhere does not exist. Name a folder"),
        ("train --config=rds --coordinator=127.0.0.1:1", "together"),
        ("benchmark --predictions=.", "give --truth"),
        ("reproduce 12", "unknown table 12"),
    ],
)
def test_a_mistake_gives_one_line(command, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFDS_DATA_DIR", "data")
    with pytest.raises(SystemExit, match=cause) as stop:
        main(command.split())
    assert "\n" not in stop.value.code
    assert not capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_data_show_draws_a_sheet(tmp_path):
    main(["data", "show", "kanizsa", f"--out={tmp_path}"])
    with Image.open(tmp_path / "kanizsa.png") as sheet:
        assert (220, 20, 30) in {colour for _, colour in sheet.getcolors(1 << 16)}

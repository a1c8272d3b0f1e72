"""A run that is stopped, damaged, crowded or moved ends as an undisturbed one does."""

import errno
import os
import shutil
import signal
from pathlib import Path

import chex
import fsspec
import numpy as np
import pytest
from etils import epath
from fsspec.implementations.memory import MemoryFileSystem
from runs import train

from bojax import storage
from bojax.cli import main
from bojax.errors import UserError
from bojax.training import checkpoints, loop, run


@pytest.fixture(scope="module", autouse=True)
def without_validation():
    """It changes no weight, and is most of what a tiny run compiles."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "_validate", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data_dir):
    workdir = tmp_path_factory.mktemp("undisturbed")
    return workdir, train(workdir, data_dir)


def steps(workdir):
    return checkpoints.saved_steps(epath.Path(workdir))


def at_step(monkeypatch, step, act):
    """Lets something happen to the batch of a step."""
    batches = loop.training_batches

    def disturbed(source, config, start, *args, **options):
        for done, batch in enumerate(batches(source, config, start, *args, **options), start + 1):
            yield act(batch) or batch if done == step else batch

    monkeypatch.setattr(loop, "training_batches", disturbed)


@pytest.mark.parametrize(("number", "step"), [(signal.SIGTERM, 4), (signal.SIGINT, 5)])
def test_a_signal_saves_and_exits(number, step, finished, tmp_path, data_dir, monkeypatch, capsys):
    at_step(monkeypatch, step, lambda _: os.kill(os.getpid(), number))
    with pytest.raises(SystemExit, match=str(128 + number)):
        train(tmp_path, data_dir)
    assert f"stopped at step {step}, which is saved" in capsys.readouterr().err
    assert steps(tmp_path)[0] == step
    chex.assert_trees_all_equal(train(tmp_path, data_dir), finished[1])


def test_damaged_and_half_written_checkpoints_lose_no_older_one(
    finished, tmp_path, data_dir, caplog
):
    workdir = shutil.copytree(finished[0], tmp_path / "run")
    largest = max((workdir / "checkpoints/8/default").rglob("d/*"), key=lambda p: p.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1] + b"?")
    (workdir / "checkpoints/6").rename(workdir / "checkpoints/6.partial")
    (workdir / "weights.safetensors").unlink()
    chex.assert_trees_all_equal(train(workdir, data_dir), finished[1])
    assert "step 8 is damaged" in caplog.text and "going on from step 4" in caplog.text
    assert steps(workdir) == [8, 6, 4]


def test_a_full_disk_is_named_and_keeps_what_was_saved(finished, tmp_path, data_dir, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        at_step(patch, 7, lambda _: patch.setattr(storage.shutil, "copyfileobj", full))
        with pytest.raises(SystemExit, match=r"No space left.*the checkpoint of step 6 is whole"):
            train(tmp_path, data_dir)
    assert sorted(os.listdir(tmp_path / "checkpoints")) == ["2", "4", "6"]
    chex.assert_trees_all_equal(train(tmp_path, data_dir), finished[1])


def test_a_loss_that_is_not_finite_stops_the_run_before_it_is_saved(
    tmp_path, data_dir, monkeypatch
):
    at_step(
        monkeypatch, 3, lambda batch: batch | {"disparity": batch["disparity"] + np.float32(3e38)}
    )
    with pytest.raises(SystemExit, match="not finite at step 3; the checkpoint of step 2 is whole"):
        train(tmp_path, data_dir)
    assert steps(tmp_path) == [2]


def test_the_profiler_leaves_a_trace_and_the_same_weights(
    finished, tmp_path, data_dir, monkeypatch
):
    monkeypatch.setattr(loop, "PROFILED", 1)
    chex.assert_trees_all_equal(train(tmp_path, data_dir, "--profile"), finished[1])
    assert list((tmp_path / "tensorboard").rglob("*.xplane.pb"))


def test_a_second_job_in_a_folder_is_refused(finished, data_dir):
    with (
        run.claim(epath.Path(finished[0]), run.read_config(finished[0])),
        pytest.raises(SystemExit, match="another job is training"),
    ):
        train(finished[0], data_dir)


class Bucket(MemoryFileSystem):
    """Stands in for Cloud Storage: a flat store of objects, with no folders of its own."""

    protocol, root_marker = ("gs", "gcs"), ""

    @classmethod
    def _strip_protocol(cls, path):
        return os.fspath(path).removeprefix("gs://").strip("/")

    def mkdir(self, path, *args, **options):
        pass

    def exists(self, path, **options):
        path = self._strip_protocol(path)
        return any(name == path or name.startswith(f"{path}/") for name in self.store)


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    fsspec.register_implementation("gcs", Bucket, clobber=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(run, "HEARTBEAT", 0.2)
    monkeypatch.chdir(tmp_path)
    yield "gs://bucket"
    Bucket.store.clear()


def test_a_run_and_its_data_in_a_bucket_go_on_on_a_fresh_machine(bucket, finished, monkeypatch):
    at_step(monkeypatch, 5, lambda _: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit):
        train(f"{bucket}/run", f"{bucket}/data")
    shutil.rmtree(storage.cache_folder())
    monkeypatch.delattr("bojax.datasets.rds.RdsRecipe.draw")
    epath.Path(bucket, "run", run.LOCK_FILE).write_text("a killed job's")
    chex.assert_trees_all_equal(train(f"{bucket}/run", f"{bucket}/data"), finished[1])
    main(["eval", f"--workdir={bucket}/run", "--batch-size=1"])
    assert epath.Path(bucket, "run/metrics.json").exists()
    assert steps(f"{bucket}/run") == [8, 6, 5]
    assert os.listdir(Path.cwd()) == ["bojax"]


def test_a_live_job_in_a_bucket_keeps_others_out(bucket, finished):
    workdir, config = epath.Path(bucket, "run"), run.read_config(finished[0])
    with (
        run.claim(workdir, config),
        pytest.raises(UserError, match="another job"),
        run.claim(workdir, config),
    ):
        pass
    assert not (workdir / run.LOCK_FILE).exists()

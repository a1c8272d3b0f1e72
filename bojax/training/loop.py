"""The training loop."""

import contextlib
import math
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp
import tqdm
from flax import traverse_util
from tensorboardX import SummaryWriter

from bojax.datasets import catalog
from bojax.datasets.example import Example
from bojax.errors import UserError
from bojax.models.config import FIRST_STAGES
from bojax.models.model import Model, Params, init_params
from bojax.models.weights import FILE_NAME, load_model, save_model
from bojax.training import run
from bojax.training.config import Config
from bojax.training.evaluation import Report, make_evaluation_step, score_split
from bojax.training.inputs import training_batches
from bojax.training.step import device_mesh, initial_state, make_step


def _check_data(config: Config, source: Sequence[Example]) -> None:
    model, example = config.model, source[0]
    needs = {
        "right": model.views != "left",
        "disparity": bool(FIRST_STAGES[model.via]),
        "category": bool(model.categories),
        "layers": bool(model.all_layers),
    }
    for name in (name for name, needed in needs.items() if needed and name not in example):
        raise UserError(f"the model needs `{name}`, which {catalog.name_of(config.data)} lacks")


def _starting_weights(config: Config) -> Params | None:
    if config.init is None:
        return None
    params = load_model(config.init).params
    expected = jax.eval_shape(lambda: init_params(config.model, jax.random.key(0)))
    if jax.tree.map(np.shape, params) != jax.tree.map(np.shape, expected):
        raise UserError(f"the weights of {config.init} do not fit this config's model")
    return params


def _log_validation(writer: SummaryWriter, report: Report, step: int) -> None:
    for name, value in traverse_util.flatten_dict(report.metrics, sep="/").items():
        writer.add_scalar(f"validation/{name}", value, step)
    writer.add_image("validation", np.asarray(report.picture), step, dataformats="HWC")


def train(config: Config, workdir: Path) -> Model:
    """Trains up to `config.steps`, from the newest checkpoint in `workdir` if there is one."""
    mesh = device_mesh()
    state = initial_state(config, mesh, _starting_weights(config))
    sources = catalog.load(config.data, config.data_dir)
    _check_data(config, sources["train"])
    run.claim(workdir, config)
    validation_step = make_evaluation_step(config.model, mesh)
    with contextlib.ExitStack() as stack:
        manager = stack.enter_context(run.checkpoints(workdir))
        start, state = run.restore(manager, state)
        writer = stack.enter_context(
            SummaryWriter(str(workdir / "tensorboard"), purge_step=start + 1)
        )
        bar = stack.enter_context(tqdm.tqdm(total=config.steps, initial=start, unit="step"))
        batches = training_batches(sources["train"], config, start, mesh.size)
        status: dict[str, float] = {}
        for network, steps in config.stages().items():
            bar.set_description(f"training {network}")
            train_step = make_step(config, network, mesh)
            for done in range(max(steps.start, start) + 1, steps.stop + 1):
                state, losses = train_step(state, next(batches))
                bar.update()
                saving = done % config.save_every == 0 or done == steps.stop
                if saving or done % config.log_every == 0:
                    for name, loss in jax.device_get(losses).items():
                        writer.add_scalar(f"loss/{name}", loss, done)
                    status["loss"] = float(sum(losses.values()))
                    if not math.isfinite(status["loss"]):
                        raise UserError(f"the loss is not finite at step {done}")
                    bar.set_postfix(status)
                if not saving:
                    continue
                if network == "borders":
                    report = score_split(
                        validation_step, config.model, state.params, sources["validation"]
                    )
                    _log_validation(writer, report, done)
                    status["f"] = report.metrics["ownership"].get("f", math.nan)
                    bar.set_postfix(status)
                    # The weights go first, so that a finished checkpoint implies them.
                    (workdir / run.METRICS_FILE).unlink(missing_ok=True)
                    save_model(Model(config.model, state.params), workdir / FILE_NAME)
                manager.save(done, args=ocp.args.StandardSave(state))
    return Model(config.model, state.params)

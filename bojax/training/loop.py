"""The training loop."""

import contextlib
import dataclasses
import math
import signal
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
import tqdm
from etils import epath
from flax import traverse_util

from bojax.datasets.example import Example
from bojax.errors import Interrupted, UserError
from bojax.models.dinov2 import load_encoder
from bojax.models.model import FROZEN, Model, Params, init_params
from bojax.models.weights import FILE_NAME, read_weights, save_model
from bojax.storage import PathLike
from bojax.training import checkpoints, hosts, run
from bojax.training.config import Config
from bojax.training.evaluation import Scorer
from bojax.training.events import Events
from bojax.training.inputs import load_splits, training_batches
from bojax.training.step import (
    State,
    by_example,
    device_mesh,
    initial_state,
    make_step,
    on_devices,
    replicated,
)

# Validation looks at up to so many examples.
VALIDATED = 64
# Several processes must stop at one step, so they compare their signals at this interval.
AGREE_EVERY = 10
# The profiler starts so many steps in, after compilation, and runs for as many.
PROFILED = 10


@contextlib.contextmanager
def _signals() -> Iterator[list[int]]:
    """Notes SIGTERM and Ctrl-C instead of stopping. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def note(number: int, _: Any) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    wanted = (
        (signal.SIGTERM, signal.SIGINT)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    before = {number: signal.signal(number, note) for number in wanted}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def _starting_weights(config: Config) -> Params | None:
    if config.init is None:
        return None
    params = read_weights(config.init).params
    expected = jax.eval_shape(lambda: init_params(config.model, jax.random.key(0)))
    if jax.tree.map(np.shape, params) != jax.tree.map(np.shape, expected):
        raise UserError(f"the weights of {config.init} do not fit this config's model")
    return params


def _first_state(config: Config, workdir: epath.Path, params: Params | None) -> tuple[int, State]:
    """Returns the step to go on from and its state, as the first process finds them."""
    like = jax.tree.map(
        lambda x: np.zeros(x.shape, x.dtype), jax.eval_shape(lambda: initial_state(config))
    )
    found = hosts.on_first(
        lambda: (
            checkpoints.restore(workdir, like) or (0, jax.device_get(initial_state(config, params)))
        )
    )
    start, state = hosts.from_first(found or (0, like))
    return int(start), state


@dataclasses.dataclass
class _Keeper:
    """Writes what a run leaves behind, and says what is safe if it cannot go on."""

    config: Config
    workdir: epath.Path
    saved: int

    def __post_init__(self) -> None:
        self.events = Events(self.workdir)

    def _failure(self, cause: str) -> UserError:
        kept = (
            f"the checkpoint of step {self.saved} is whole"
            if self.saved
            else "nothing is saved yet"
        )
        return UserError(f"{cause}; {kept}")

    @contextlib.contextmanager
    def _writing(self, step: int) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(
                f"cannot write to {self.workdir} at step {step} ({error})"
            ) from error

    def check(self, step: int, values: Any) -> None:
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)):
            raise self._failure(f"the loss or the weights are not finite at step {step}")

    def record(self, step: int, scalars: dict[str, Any], picture: Any = None) -> None:
        with self._writing(step):
            hosts.on_first(
                lambda: self.events.write(
                    step, traverse_util.flatten_dict(scalars, sep="/"), picture
                )
            )

    def record_losses(self, step: int, unread: list[dict[str, Any]]) -> float:
        """Checks the losses of the steps up to `step`, records their means and returns the sum."""
        for done, losses in enumerate(unread := jax.device_get(unread), step + 1 - len(unread)):
            self.check(done, losses)
        means = jax.tree.map(lambda *values: float(np.mean(values)), *unread)
        self.record(step, {"loss": means})
        return sum(means.values())

    def save(self, step: int, state: State) -> None:
        def write() -> None:
            # The weights go first, so that a finished checkpoint implies them.
            if step > self.config.stages()["borders"].start:
                (self.workdir / run.METRICS_FILE).unlink(missing_ok=True)
                save_model(Model(self.config.model, state.params), self.workdir / FILE_NAME)
            if step != self.saved:
                checkpoints.save(self.workdir, step, state)

        self.check(step, state)
        with self._writing(step):
            hosts.on_first(write)
        self.saved = step


def _validate(
    scorer: Scorer,
    params: Params,
    source: Sequence[Example],
    keeper: _Keeper,
    status: dict[str, float],
) -> None:
    report = scorer.score(params, source, VALIDATED)
    keeper.record(keeper.saved, {"validation": report.metrics}, report.picture)
    status["f"] = report.metrics["ownership"].get("f", math.nan)


def train(
    config: Config, workdir: PathLike, *, encoder: PathLike | None = None, profile: bool = False
) -> Model:
    """Trains up to `config.steps`, from the newest checkpoint in `workdir` if there is one.

    Args:
      config: The experiment.
      workdir: The run's folder, on a disk or in a bucket.
      encoder: See `load_model`.
      profile: Whether to trace some steps for TensorBoard's profiler.

    Raises:
      Interrupted: After SIGTERM or Ctrl-C, once the state is saved.
    """
    folder, mesh = epath.Path(workdir), device_mesh()
    hosts.on_first(lambda: run.check(folder, config))
    params = hosts.on_first(
        lambda: None if checkpoints.saved_steps(folder) else _starting_weights(config)
    )
    frozen = {FROZEN: load_encoder(encoder)} if config.model.pretrained else {}
    source = hosts.first_then_all(lambda: load_splits(config, scoring=False))["train"]
    validation = load_splits(config, scoring=True)["validation"]
    scorer, status = Scorer(config.model), dict[str, float]()
    with contextlib.ExitStack() as stack:
        hosts.on_first(lambda: stack.enter_context(run.claim(folder, config)))
        caught = stack.enter_context(_signals())
        start, latest = _first_state(config, folder, params)
        state, keeper = on_devices(latest, replicated(mesh)), _Keeper(config, folder, start)
        if start == config.steps and not hosts.from_first((folder / FILE_NAME).exists()):
            keeper.save(start, latest)
        share = jax.process_index(), jax.process_count()
        batches = training_batches(
            source, config, start, mesh.size, share=share, encoder=frozen.get(FROZEN)
        )
        bar = tqdm.tqdm(
            total=config.steps, initial=start, unit="step", disable=not hosts.is_first()
        )
        stack.enter_context(bar)
        tracing = stack.enter_context(contextlib.ExitStack())
        unread: list[dict[str, Any]] = []
        for network, steps in config.stages().items():
            bar.set_description(f"training {network}")
            train_step = make_step(config, network, mesh)
            for done in range(max(steps.start, start) + 1, steps.stop + 1):
                if profile and done == start + PROFILED:
                    tracing.enter_context(jax.profiler.trace(str(folder / "tensorboard")))
                state, losses = train_step(state, on_devices(next(batches), by_example(mesh)))
                if profile and done == start + 2 * PROFILED:
                    jax.block_until_ready(losses)
                    tracing.close()
                unread.append(losses)
                bar.update()
                asking = share[1] == 1 or done % AGREE_EVERY == 0
                stop = int(hosts.gathered(max(caught, default=0)).max()) if asking else 0
                saving = stop or done % config.save_every == 0 or done == steps.stop
                if saving or done % config.log_every == 0:
                    status["loss"] = keeper.record_losses(done, unread)
                    unread.clear()
                    bar.set_postfix(status)
                if saving:
                    keeper.save(done, latest := jax.tree.map(np.array, state))
                if stop:
                    raise Interrupted(
                        stop, f"stopped at step {done}, which is saved: the same command goes on"
                    )
                if saving and network == "borders" and not hosts.gathered(bool(caught)).any():
                    _validate(scorer, latest.params | frozen, validation, keeper, status)
                    bar.set_postfix(status)
    return Model(config.model, latest.params | frozen)

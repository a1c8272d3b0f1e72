"""The data-parallel training step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array

from bojax.datasets.example import Example
from bojax.models.model import Params, forward, init_params
from bojax.training.config import Config
from bojax.training.losses import losses


class State(NamedTuple):
    """The weights and the optimiser state of each network, by name."""

    params: Params
    optimiser: dict[str, Any]


def device_mesh() -> Mesh:
    return Mesh(np.array(jax.devices()), ("batch",))


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def by_example(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec("batch"))


def optimiser(config: Config, network: str) -> optax.GradientTransformation:
    """Muon on the hidden kernels and Adam on the rest, with a short warm-up and a linear decay."""
    steps = len(config.stages()[network])
    warmup = 1 + steps // 30
    rise = optax.linear_schedule(config.learning_rate / warmup, config.learning_rate, warmup)
    fall = optax.linear_schedule(config.learning_rate, 0, max(steps - warmup, 1))

    def matrix_axes(path: tuple[Any, ...], weights: Array) -> Any:
        if weights.ndim == 1 or path[-2].key == "head":
            return None
        return optax.contrib.MuonDimensionNumbers(tuple(range(weights.ndim - 1)), weights.ndim - 1)

    muon = optax.contrib.muon(
        optax.join_schedules([rise, fall], [warmup]),
        beta=0.9,
        weight_decay=0.02,
        consistent_rms=0.2,
        muon_weight_dimension_numbers=lambda tree: jax.tree.map_with_path(matrix_axes, tree),
    )
    return optax.chain(optax.clip_by_global_norm(1.0), muon)


def on_devices(tree: Any, sharding: NamedSharding) -> Any:
    """Starts moving this process's part of some NumPy arrays onto its devices."""
    return jax.tree.map(
        lambda leaf: jax.make_array_from_process_local_data(sharding, np.asarray(leaf)), tree
    )


@jax.jit(static_argnames="config")
def initial_state(config: Config, params: Params | None = None) -> State:
    """Returns the state before the first step, with fresh weights unless some are given."""
    # The default generator takes seconds to compile for this many arrays.
    params = params or init_params(config.model, jax.random.key(config.seed, impl="rbg"))
    return State(params, {name: optimiser(config, name).init(params[name]) for name in params})


def make_step(
    config: Config, network: str, mesh: Mesh
) -> Callable[[State, Example], tuple[State, dict[str, Array]]]:
    """Returns the step that trains one network, on the predictions of those before it."""
    on_cpu = mesh.devices.flat[0].platform == "cpu"
    dtype = {"auto": "float32" if on_cpu else "bfloat16"}.get(config.precision, config.precision)
    narrow = on_cpu and config.model.widths[0] < 64

    def step(state: State, batch: Example) -> tuple[State, dict[str, Array]]:
        def total(weights: Params) -> tuple[Array, dict[str, Array]]:
            outputs = forward(
                config.model, state.params | {network: weights}, batch, network, dtype
            )
            parts = losses(config.model, network, outputs, batch)
            return optax.tree.sum(parts), parts

        weights = state.params[network]
        gradients, parts = jax.grad(total, has_aux=True)(weights)
        updates, moments = optimiser(config, network).update(
            gradients, state.optimiser[network], weights
        )
        params = state.params | {network: optax.apply_updates(weights, updates)}
        return State(params, state.optimiser | {network: moments}), parts

    return jax.jit(
        step,
        in_shardings=(replicated(mesh), by_example(mesh)),
        out_shardings=replicated(mesh),
        donate_argnums=0,
        # XLA's default library for a CPU takes twice as long over narrow convolutions.
        compiler_options={"xla_cpu_experimental_ynn_fusion_type": ""} if narrow else None,
    )

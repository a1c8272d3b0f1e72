"""Weight files: safetensors, with the format version and the model's config as metadata."""

import dataclasses
import json
import os
from pathlib import Path

import jax
import numpy as np
import safetensors
import safetensors.numpy
from flax import traverse_util

from bojax.errors import UserError
from bojax.models.config import ModelConfig, with_tuples
from bojax.models.model import Model

FORMAT_VERSION = 1
FILE_NAME = "weights.safetensors"
SHIPPED = {"illusions": Path(__file__).with_name("illusions.safetensors")}


def save_model(model: Model, path: Path) -> None:
    """Writes a weight file. An interrupted write leaves the earlier file whole."""
    tensors = traverse_util.flatten_dict(jax.tree.map(np.asarray, model.params), sep="/")
    header = {"version": FORMAT_VERSION, "config": dataclasses.asdict(model.config)}
    partial = path.with_suffix(".partial")
    partial.write_bytes(safetensors.numpy.save(tensors, {"bojax": json.dumps(header)}))
    partial.replace(path)


def load_model(name_or_dir: str | os.PathLike[str]) -> Model:
    """Returns a shipped model by name, or that of a training run's folder or a weight file."""
    path = Path(
        SHIPPED.get(name_or_dir, name_or_dir) if isinstance(name_or_dir, str) else name_or_dir
    )
    if path.is_dir():
        path /= FILE_NAME
    if not path.is_file():
        raise UserError(
            f"no model at {path}: give {', '.join(SHIPPED)}, a run's folder or a weight file"
        )
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["bojax"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, KeyError) as error:
        raise UserError(f"{path} is not a whole bojax weight file ({error})") from error
    if header["version"] > FORMAT_VERSION:
        raise UserError(f"{path} has format version {header['version']}: upgrade bojax to read it")
    params = jax.device_put(traverse_util.unflatten_dict(tensors, sep="/"))
    return Model(ModelConfig(**with_tuples(header["config"])), params)

"""Weight files: safetensors, with the format version and the model's config as metadata."""

import dataclasses
import json
from pathlib import Path

import jax
import numpy as np
import safetensors
import safetensors.numpy
from etils import epath
from flax import traverse_util

from bojax.errors import UserError
from bojax.models.config import ModelConfig, with_tuples
from bojax.models.dinov2 import load_encoder
from bojax.models.model import FROZEN, Model
from bojax.storage import PathLike, write_file

FORMAT_VERSION = 2
FILE_NAME = "weights.safetensors"
SHIPPED = {
    name: Path(__file__).with_name(f"{name}.safetensors")
    for name in ("photo", "stereo", "illusions")
}


def save_model(model: Model, path: PathLike) -> None:
    """Writes a weight file. An interrupted write leaves the earlier file whole."""
    trained = {name: model.params[name] for name in model.config.networks}
    tensors = traverse_util.flatten_dict(jax.tree.map(np.asarray, trained), sep="/")
    header = {"version": FORMAT_VERSION, "config": dataclasses.asdict(model.config)}
    write_file(path, safetensors.numpy.save(tensors, {"bojax": json.dumps(header)}))


def read_weights(name_or_dir: PathLike) -> Model:
    """Returns what a weight file holds, which leaves out a pretrained encoder."""
    shipped = SHIPPED.get(name_or_dir) if isinstance(name_or_dir, str) else None
    path = epath.Path(shipped or name_or_dir)
    if path.is_dir():
        path /= FILE_NAME
    if not path.exists():
        raise UserError(
            f"no model at {path}: give {', '.join(SHIPPED)}, a run's folder or a weight file"
        )
    contents = path.read_bytes()
    try:
        tensors = safetensors.numpy.load(contents)
        index = json.loads(contents[8 : 8 + int.from_bytes(contents[:8], "little")])
        header = json.loads(index["__metadata__"]["bojax"])
    except (safetensors.SafetensorError, KeyError) as error:
        raise UserError(f"{path} is not a whole bojax weight file ({error})") from error
    if header["version"] > FORMAT_VERSION:
        raise UserError(f"{path} has format version {header['version']}: upgrade bojax to read it")
    params = traverse_util.unflatten_dict(tensors, sep="/")
    return Model(ModelConfig(**with_tuples(header["config"])), params)


def load_model(name_or_dir: PathLike, *, encoder: PathLike | None = None) -> Model:
    """Returns a shipped model by name, or that of a training run's folder or a weight file.

    Args:
      name_or_dir: `"photo"`, `"stereo"`, `"illusions"` or a path.
      encoder: For a model on DINOv2-small, a folder with its `model.safetensors`. By default that
        is `$BOJAX_ENCODER`, or it is fetched from the Hugging Face hub once.
    """
    model = read_weights(name_or_dir)
    frozen = {FROZEN: load_encoder(encoder)} if model.config.pretrained else {}
    return Model(model.config, jax.device_put(model.params) | frozen)

"""DINOv2-small (Oquab et al. 2023), a frozen vision transformer that knows what things are."""

import os
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import safetensors
import safetensors.numpy
from jaxtyping import Array, Float

from bojax.errors import UserError

REPOSITORY, FILE_NAME = "facebook/dinov2-small", "model.safetensors"
PATCH, WIDTH, HEADS, GRID = 14, 384, 6, 37
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# The layers that TcNet reads, from 1, and the pixels of its image that one patch stands for.
# The last two of the twelve know no more about ownership, so they are not run.
LAYERS, STRIDE = (6, 9, 10), 16
FEATURES, DEPTH = len(LAYERS) * WIDTH, max(LAYERS)


class _Layer(nn.Module):
    @nn.compact
    def __call__(self, tokens: Array, _: None) -> tuple[Array, Array]:
        def scaled(name: str, update: Array) -> Array:
            return self.param(name, nn.initializers.ones, (WIDTH,))[None, None] * update

        normal = nn.LayerNorm(name="norm1")(tokens)
        query, key, value = (
            nn.Dense(WIDTH, name=name)(normal).reshape(*tokens.shape[:2], HEADS, -1).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        weights = nn.softmax(query * (WIDTH // HEADS) ** -0.5 @ key.swapaxes(2, 3))
        attended = (weights @ value).swapaxes(1, 2).reshape(tokens.shape)
        tokens += scaled("scale1", nn.Dense(WIDTH, name="dense")(attended))
        hidden = nn.Dense(4 * WIDTH, name="fc1")(nn.LayerNorm(name="norm2")(tokens))
        hidden *= 0.5 + 0.5 * jax.lax.erf(hidden * 0.5**0.5)
        tokens += scaled("scale2", nn.Dense(WIDTH, name="fc2")(hidden))
        return tokens, tokens


def _cubic(length: int) -> Float[np.ndarray, "length grid"]:
    """Resamples the position codes as the reference does, whose cubic is sharper than JAX's."""
    at = (np.arange(length)[:, None] + 0.5) * GRID / length - 0.5
    taps = np.floor(at) + np.arange(-1, 3)
    gap = abs(at - taps)
    weight = np.where(
        gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    )
    return np.einsum("nt,ntg->ng", weight, np.eye(GRID)[taps.clip(0, GRID - 1).astype(int)]).astype(
        np.float32
    )


class DinoV2(nn.Module):
    """Maps RGB from 0 to 1, in whole patches, to the normalised patch tokens of `LAYERS`."""

    @nn.compact
    def __call__(self, image: Float[Array, "b h w 3"]) -> Float[Array, "b rows columns features"]:
        batch, rows, columns = len(image), image.shape[1] // PATCH, image.shape[2] // PATCH
        image = (image - jnp.array([[[MEAN]]])) / jnp.array([[[SPREAD]]])
        patches = image.reshape(batch, rows, PATCH, columns, PATCH, 3).swapaxes(2, 3)
        tokens = nn.Dense(WIDTH, name="projection")(patches.reshape(batch, rows * columns, -1))
        places = self.param("places", nn.initializers.zeros, (GRID, GRID, WIDTH))
        tokens += jnp.einsum("yi,xj,ijc->yxc", _cubic(rows), _cubic(columns), places).reshape(
            1, -1, WIDTH
        )
        summary = self.param("summary", nn.initializers.zeros, (1, 1, WIDTH))
        tokens = jnp.concatenate([summary + 0 * tokens[:, :1], tokens], 1)
        stack = nn.scan(
            _Layer, variable_axes={"params": 0}, split_rngs={"params": True}, length=DEPTH
        )
        _, outputs = stack(name="layers")(tokens, None)
        chosen = nn.LayerNorm(name="norm")(jnp.stack([outputs[n - 1, :, 1:] for n in LAYERS], 2))
        return chosen.reshape(batch, rows, columns, FEATURES)


@jax.jit
def features_of(
    params: Any, image: Float[Array, "b h w 3"]
) -> Float[Array, "b rows columns features"]:
    """Returns a token for each square of `STRIDE` pixels, after padding to whole squares."""
    batch, height, width, _ = image.shape
    padded = jnp.pad(image, ((0, 0), (0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
    shape = (batch, *(side // STRIDE * PATCH for side in padded.shape[1:3]), 3)
    return jnp.asarray(DinoV2().apply({"params": params}, jax.image.resize(padded, shape, "cubic")))


def _weight_file(folder: str | os.PathLike[str] | None) -> Path:
    if folder := folder or os.environ.get("BOJAX_ENCODER"):
        return Path(folder) if Path(folder).is_file() else Path(folder, FILE_NAME)
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE_NAME), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(REPOSITORY, FILE_NAME))
    except Exception as error:  # the hub's HTTP library has errors of its own
        raise UserError(
            f"this model needs the encoder {REPOSITORY} (88 MB), which is not cached and could "
            f"not be fetched ({type(error).__name__}): copy its {FILE_NAME} from huggingface.co "
            "into a folder, and name that with --encoder or $BOJAX_ENCODER"
        ) from error


def _renamed(tensors: dict[str, np.ndarray]) -> dict[str, Any]:
    def stacked(name: str) -> np.ndarray:
        return np.stack([tensors[f"encoder.layer.{i}.{name}"].T for i in range(DEPTH)])

    def affine(name: str, weight: str) -> dict[str, np.ndarray]:
        return {weight: stacked(f"{name}.weight"), "bias": stacked(f"{name}.bias")}

    dense = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    dense += ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
    layers: dict[str, Any] = {name.rsplit(".", 1)[1]: affine(name, "kernel") for name in dense}
    for n in (1, 2):
        layers |= {
            f"norm{n}": affine(f"norm{n}", "scale"),
            f"scale{n}": stacked(f"layer_scale{n}.lambda1"),
        }
    places, projection = (
        tensors["embeddings.position_embeddings"],
        "embeddings.patch_embeddings.projection",
    )
    kernel = tensors[f"{projection}.weight"].transpose(2, 3, 1, 0).reshape(3 * PATCH**2, WIDTH)
    return {
        "projection": {"kernel": kernel, "bias": tensors[f"{projection}.bias"]},
        "places": places[0, 1:].reshape(GRID, GRID, WIDTH),
        "summary": tensors["embeddings.cls_token"] + places[:, :1],
        "layers": layers,
        "norm": {"scale": tensors["layernorm.weight"], "bias": tensors["layernorm.bias"]},
    }


def load_encoder(folder: str | os.PathLike[str] | None = None) -> Any:
    """Returns the weights from a folder, `$BOJAX_ENCODER`, the hub's cache or else the hub."""
    path = _weight_file(folder)
    try:
        return jax.device_put(_renamed(safetensors.numpy.load_file(path)))
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        raise UserError(f"{path} is not the {FILE_NAME} of {REPOSITORY} ({error})") from error

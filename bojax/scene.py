"""What `segment` returns."""

import dataclasses
import io
import os
import zipfile
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float, Int
from PIL import Image

from bojax import pictures
from bojax.errors import UserError
from bojax.images import Picture

if TYPE_CHECKING:
    from bojax.metrics.boundaries import Contours

# A larger scene is drawn from every second, third, ... pixel.
LARGEST_PANEL = 1400


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    """What a model sees, at the input's size.

    Attributes:
      contour: The probability of a border.
      ownership: The probabilities that its owner lies (left or below, right or above).
      direction: The unit vector (dy, dx) towards the owner. Off the borders it is a best guess.
      labels: The surfaces, from 1 in raster order.
      layer: Their depth order. 0 is in front of nothing.
      disparity: In the input's pixels, if the model gives Near disparity.
      categories: The probability of each category's contour, if the model has categories.
      category_names: Their names.
    """

    contour: Float[np.ndarray, "h w"]
    ownership: Float[np.ndarray, "h w 2"]
    direction: Float[np.ndarray, "h w 2"]
    labels: Int[np.ndarray, "h w"]
    layer: Int[np.ndarray, "h w"]
    disparity: Float[np.ndarray, "h w"] | None = None
    categories: Float[np.ndarray, "h w k"] | None = None
    category_names: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        height, width = self.labels.shape
        found = f"{self.labels.max()} surfaces in {self.layer.max() + 1} layers"
        return f"<Scene of {width} x {height}: {found}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fields that are present to a `.npz` file."""
        name = os.fspath(path).removesuffix(".npz") + ".npz"
        with zipfile.ZipFile(name, "w", compresslevel=1) as archive:
            for field, values in vars(self).items():
                if values is None:
                    continue
                # Deflating floats takes longer than all the rest, and saves a tenth.
                floats = np.asarray(values).dtype.kind == "f"
                archive.compression = zipfile.ZIP_STORED if floats else zipfile.ZIP_DEFLATED
                with archive.open(f"{field}.npy", "w", force_zip64=True) as file:
                    np.save(file, values)

    def contours(self) -> "Contours":
        """Returns the edge and angle maps that the field's benchmark takes."""
        from bojax.metrics.boundaries import Contours, theta_of

        return Contours(self.contour, theta_of(self.direction))

    def draw(
        self,
        left: Picture | None = None,
        right: Picture | None = None,
        *,
        panels: Sequence[str] | None = None,
        palette: str = "paper",
    ) -> Image.Image:
        """Draws the scene.

        Args:
          left: The picture, to show beside the results and under the arrows.
          right: Its right view.
          panels: Of `input`, `anaglyph`, `ownership`, `arrows`, `masks` and `disparity`. By default
            the input, ownership, masks and disparity, as far as they are there.
          palette: `"paper"` for red and green, or the colour-blind-safe `"safe"`.
        """
        stride = -(-max(self.labels.shape) // LARGEST_PANEL)
        kept = (slice(None, None, stride),) * 2
        views = {} if left is None else pictures.views(left, right, stride)
        code, under = pictures.strongest(self.ownership, stride), next(iter(views.values()), None)
        drawers: dict[str, Callable[[], dict[str, Image.Image]]] = {
            "ownership": lambda: {
                "ownership": pictures.ownership(
                    code, pictures.strongest(self.contour, stride), palette=palette
                )
            },
            "arrows": lambda: {
                "towards the owner": pictures.arrows(code, self.direction[kept], under, palette)
            },
            "masks": lambda: {
                "masks by layer": pictures.masks(self.labels[kept], self.layer[kept])
            },
        }
        if views:
            drawers["input"] = lambda: views
        if len(views) == 2:
            drawers["anaglyph"] = lambda: {"anaglyph": pictures.anaglyph(*views.values())}
        if (disparity := self.disparity) is not None:
            drawers["disparity"] = lambda: {"disparity": pictures.disparity(disparity[kept])}
        panels = panels or [
            name for name in ("input", "ownership", "masks", "disparity") if name in drawers
        ]
        if missing := [name for name in panels if name not in drawers]:
            raise UserError(f"cannot draw {missing[0]!r}: this scene has {', '.join(drawers)}")
        return pictures.wrapped_sheet({k: v for name in panels for k, v in drawers[name]().items()})

    def _repr_png_(self) -> bytes:
        self.draw().save(file := io.BytesIO(), "PNG")
        return file.getvalue()

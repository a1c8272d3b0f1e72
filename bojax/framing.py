"""Shows a model a picture's content at the size it was trained on, and maps the results back."""

import dataclasses
import itertools

import numpy as np
from jaxtyping import Float, Int
from PIL import Image
from scipy import ndimage

# A pixel is content if it differs from a plain margin by this much.
CONTRAST = 0.12
# The window is this much wider than the content.
ROOM = 1.15
# A typical mark gets this share of the working size, up to so many times that size in all.
SMALLEST_MARK, MOST_ZOOM = 0.19, 4


@dataclasses.dataclass(frozen=True)
class Window:
    """A part of a picture, which may reach past its frame, and the pixels that a model gets of it.

    Attributes:
      picture: The picture's height and width.
      origin: The (y, x) of the window's upper left corner in the picture.
      step: The side of one of the window's pixels, in the picture's.
      shape: The window's height and width.
      ground: The colour of the picture's margin, if that is plain.
    """

    picture: tuple[int, ...]
    origin: tuple[float, ...]
    step: float
    shape: tuple[int, ...]
    ground: np.ndarray | None

    def shrink(
        self, maps: Float[np.ndarray, "h w c"], *, is_view: bool
    ) -> Float[np.ndarray, "rows columns c"]:
        """Resamples maps. Past the frame a view has its plain ground, and others their edge."""
        start = np.array(self.origin)
        stop = start + self.step * np.array(self.shape)
        margins = np.ceil([-start, stop - self.picture]).clip(0).astype(int)
        if is_view and self.ground is not None:
            padded = np.pad(maps - self.ground, [*margins.T, (0, 0)]) + self.ground
        else:
            padded = np.pad(maps, [*margins.T, (0, 0)], "edge")
        planes = np.moveaxis(padded.astype(np.float32), -1, 0)
        (top, left), (bottom, right) = start + margins[0], stop + margins[0]
        size, box = (self.shape[1], self.shape[0]), (left, top, right, bottom)
        small = np.empty((*self.shape, len(planes)), np.float32)
        for channel, plane in enumerate(planes):
            resized = Image.fromarray(plane).resize(size, Image.Resampling.HAMMING, box)
            small[..., channel] = np.asarray(resized)
        return small

    def _corners(self, maps: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns the four window pixels around each of the picture's, with bilinear weights."""
        axes = []
        for length, origin, count in zip(self.picture, self.origin, self.shape, strict=True):
            at = ((np.arange(length) + 0.5 - origin) / self.step - 0.5).clip(0, count - 1)
            low, part = at.astype(int), (at % 1).astype(np.float32)
            axes.append([(low, 1 - part), (np.minimum(low + 1, count - 1), part)])
        return [
            (maps[rows][:, columns], np.outer(down, across))
            for (rows, down), (columns, across) in itertools.product(*axes)
        ]

    def enlarge(self, maps: Float[np.ndarray, "rows columns ..."]) -> Float[np.ndarray, "h w ..."]:
        return np.sum([(values.T * weight.T).T for values, weight in self._corners(maps)], 0)

    def enlarge_labels(self, labels: Int[np.ndarray, "rows columns"]) -> Int[np.ndarray, "h w"]:
        """Gives each pixel the label with the most weight around it, for smooth outlines."""
        corners = self._corners(labels)
        votes = [sum(w * (other == own) for other, w in corners) for own, _ in corners]
        return np.choose(np.argmax(votes, 0), [own for own, _ in corners])


def content_window(image: Float[np.ndarray, "h w c"], size: int) -> Window:
    """Returns a window on all but a plain margin, of about `size` x `size` pixels.

    It has more where the marks on the ground would be too small to make out, as when there are
    many figures.
    """
    frame = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    ground = np.median(frame, 0)
    content = abs(image - ground).max(-1) > CONTRAST
    start, extent, mark = np.zeros(2), np.array(content.shape, float), np.inf
    plain = np.mean(abs(frame - ground).max(-1) > CONTRAST) < 0.1
    if plain and content.any():
        boxes = ndimage.find_objects(ndimage.label(content, np.ones((3, 3)))[0])
        spans = np.array([[(part.start, part.stop) for part in box] for box in boxes])
        sides = np.sort(np.diff(spans).max((1, 2)))
        # The median, with long marks counting for more than specks.
        mark = sides[np.searchsorted(np.cumsum(sides), sides.sum() / 2)]
        first, stop = spans[..., 0].min(0), spans[..., 1].max(0)
        extent = ROOM * np.maximum(stop - first, (stop - first).max() / 8)
        start = (first + stop - extent) / 2
    side = float(np.sqrt(extent.prod()))
    step = float(np.clip(mark / (SMALLEST_MARK * size), side / (MOST_ZOOM * size), side / size))
    # With a plain margin to take from, the shape is rounded up, so that few shapes are compiled.
    shape = np.ceil(extent / step / 32 - 0.1) * 32 if plain else np.rint(extent / step)
    shape = np.maximum(shape, 1).astype(int)
    origin = start + (extent - step * shape) / 2
    return Window(
        content.shape,
        tuple(origin.tolist()),
        step,
        tuple(shape.tolist()),
        ground if plain else None,
    )

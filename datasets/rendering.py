"""Renders textured cards for two eyes, with the exact owner of each border."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float

from bojax.coding.edges import ACROSS, edges_of
from bojax.datasets.canvas import cover
from bojax.datasets.example import Stimulus
from bojax.datasets.shapes import to_image

_edges_of = jax.jit(edges_of)


@dataclasses.dataclass(frozen=True)
class Card:
    """A surface as the left eye would see it with nothing in front.

    Attributes:
      y: The rows that its maps cover, as a column vector. They lie inside the frame.
      x: Their columns, as a row vector. They may reach outside, where the right eye sees.
      outline: The signed distance to its edge, negative inside.
      disparity: In pixels. It changes by less than 1/2 from a column to the next.
      colour: From 0 to 1.
      category: From 0, or -1.
      ground: Whether it is ground, on which other cards stand.
      gloss: Light that only the right eye sees.
    """

    y: Float[np.ndarray, "h 1"]
    x: Float[np.ndarray, "1 w"]
    outline: Float[np.ndarray, "h w"]
    disparity: Float[np.ndarray, "h w"]
    colour: Float[np.ndarray, "3 h w"]
    category: int = -1
    ground: bool = False
    gloss: Float[np.ndarray, "h w"] | float = 0.0


def grid(top: float, bottom: float, left: float, right: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns a card's `y` and `x` for a box, which has at least 2 x 2 pixels."""
    spans = ((int(top), int(bottom)), (int(left), int(right)))
    y, x = (np.arange(first, max(stop, first + 2), dtype=np.float32) for first, stop in spans)
    return y[:, None], x[None]


def distance(field: np.ndarray) -> np.ndarray:
    """Turns any smooth field that is negative inside into a signed distance, near its zeros."""
    dy, dx = np.gradient(field)
    return field / np.sqrt(dy * dy + dx * dx + 1e-12)


def _seen(card: Card, eye: int, width: int) -> tuple[slice, np.ndarray]:
    """Returns the columns where an eye sees a card, and its colour, cover and disparity."""
    disparity = np.broadcast_to(card.disparity, card.outline.shape)
    maps = np.concatenate(
        [card.colour + eye * card.gloss, [cover(card.outline), disparity]], dtype=np.float32
    )
    first, length = int(card.x[0, 0]), card.x.size
    start = int(np.clip(first - eye * disparity[:, 0].max(), 0, width))
    stop = int(np.clip(first + length - eye * disparity[:, -1].min(), start, width))
    if eye == 0:
        return slice(start, stop), maps[..., start - first : stop - first]
    # The card's column that lands on a right column x is a fixed point of x + disparity.
    rows, goal = length * np.arange(card.y.size)[:, None], np.arange(start, stop) - first
    at = goal + disparity[:, [length // 2]]
    slope = np.gradient(maps[4], axis=1)
    for _ in range(2):
        near = np.clip(at, 0, length - 1).astype(np.intp)
        here, rate = maps[4].take(rows + near), slope.take(rows + near)
        at = (goal + here - rate * near) / (1 - np.minimum(rate, 0.7))
    low = np.clip(at, 0, length - 2).astype(np.intp)
    before, after = (maps.reshape(5, -1).take(rows + low + k, 1) for k in (0, 1))
    sampled = before + (after - before) * np.clip(at - low, 0, 1).astype(np.float32)
    sampled[3] *= (at > -0.5) & (at < length - 0.5)
    return slice(start, stop), sampled


def _view(cards: Sequence[Card], eye: int, shape: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """Returns the image, the card and disparity at each pixel, and each card's whole mask."""
    image, front = np.zeros((3, *shape), np.float32), np.zeros(shape, np.int32)
    nearest = np.full(shape, -np.inf, np.float32)
    masks = np.zeros((len(cards), *shape), bool)
    for index, card in enumerate(cards):
        columns, maps = _seen(card, eye, shape[1])
        box = slice(int(card.y[0, 0]), int(card.y[-1, 0]) + 1), columns
        maps = maps[:, : shape[0] - box[0].start]
        alpha = maps[3] * (maps[4] >= nearest[box])
        image[:, *box] += alpha * (maps[:3] - image[:, *box])
        masks[index][box] = maps[3] > 0.5
        np.copyto(front[box], index, where=alpha > 0.5)
        np.copyto(nearest[box], maps[4], where=alpha > 0.5)
    return np.moveaxis(image, 0, -1), front, nearest, masks


def _exact_edges(
    front: np.ndarray, disparity: np.ndarray, masks: np.ndarray, ground: np.ndarray
) -> np.ndarray:
    """A card owns a border where it ends and the other goes on behind it."""
    y, x = np.arange(len(front))[:, None], np.arange(front.shape[1])
    borders, leads = [], []
    for dy, dx in ACROSS:
        beyond = np.minimum(y + dy, len(front) - 1), np.minimum(x + dx, front.shape[1] - 1)
        other = front[beyond]
        goes_on, other_goes_on = masks[front, *beyond], masks[other, y, x]
        lead = other_goes_on.astype(np.float32) - goes_on
        # Where both end at once the nearer owns, and where both go on they cut through each other.
        lead = np.where(goes_on | other_goes_on, lead, disparity - disparity[beyond])
        lead = np.where(ground[front] & ground[other], 0, lead)
        stands = (ground[front] != ground[other]) & (goes_on == other_goes_on)
        borders.append(front != other)
        leads.append(np.where(stands, np.where(ground[front], -1, 1), lead).astype(np.float32))
    return np.asarray(_edges_of(borders, leads))


def render(cards: Sequence[Card], shape: tuple[int, int]) -> Stimulus:
    """Renders cards, of which the first fills the frame. Far ones first give smooth outlines."""
    left, front, disparity, masks = _view(cards, 0, shape)
    with np.errstate(divide="ignore"):
        depth = 1 / abs(disparity - min(disparity.min(), 0))
    return Stimulus(
        to_image(left),
        front,
        depth,
        right=to_image(_view(cards, 1, shape)[0]),
        near=disparity,
        category=np.array([card.category for card in cards])[front],
        edges=_exact_edges(front, disparity, masks, np.array([card.ground for card in cards])),
    )

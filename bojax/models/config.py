"""What fixes a model's networks."""

import dataclasses
from typing import Any, Literal

from bojax.coding.channels import check_channels
from bojax.errors import UserError

# The first-stage networks of each wiring in Figs. 6 and 7, and the disparities that each predicts.
FIRST_STAGES: dict[str, dict[str, tuple[str, ...]]] = {
    "direct": {},
    "near": {"near": ("near",)},
    "far": {"far": ("far",)},
    "joint": {"near_far": ("near", "far")},
    "separate": {"near": ("near",), "far": ("far",)},
}


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    """TcNet01 sees one view and TcNet02 both. Their CM forms also take a first stage's output."""

    views: Literal["left", "right", "both"] = "left"
    """Which images the networks see."""
    colours: Literal[1, 3] = 1
    """Grey or colour input."""
    matching: bool = False
    """Whether the two views are matched before the encoder, or stacked as in the paper."""
    shifts: tuple[int, int] = (-15, 16)
    """The least and the greatest disparity that matching tries."""
    search: int = 0
    """How many disparities the search stage tries, in a range that it finds. 0 is no such stage."""
    pretrained: bool = False
    """Whether the encoder also gets the features of a frozen DINOv2-small."""
    directed: bool = False
    """Whether a branch gives the direction towards the owner, from which ownership follows."""
    contrast: bool = False
    """Whether the encoder sees the image's contrasts, whatever its inks and ground."""
    via: Literal["direct", "near", "far", "joint", "separate"] = "direct"
    """The disparities that a first stage predicts. The last two give both, by 1 or 2 networks."""
    layers: int = 0
    """The number of further input channels, such as optic flow."""
    contexts: tuple[str, ...] = ()
    """The names of contexts, of which the networks are told one. Each is an input channel."""
    widths: tuple[int, ...] = (32, 48, 64, 96)
    """The encoder's channels at 1/2, 1/4, ... of the image's resolution."""
    channels: int = 2
    """The number of ownership channels."""
    categories: tuple[str, ...] = ()
    """The names of the categories, each of which gets a branch."""
    near_unit: float = 4.0
    """The Near disparity that the networks see as 1, so that it does not outweigh Far."""
    working_size: int | None = None
    """The side of a square with as many pixels as the networks see. None keeps every size."""
    framing: Literal["content", "shrink", "stretch"] = "content"
    """How a picture gets there: without its plain margin, whole and never enlarged, or always."""

    def __post_init__(self) -> None:
        check_channels(self.channels)
        if self.matching and self.views != "both":
            raise UserError(f"matching needs both views, got views={self.views!r}")
        if self.search and (self.views, self.colours, self.matching, self.via) != (
            "both",
            3,
            False,
            "direct",
        ):
            raise UserError(
                "search needs both views in colour, and takes the place of matching and via"
            )
        if self.search not in range(0, 257, 16):
            raise UserError(f"search must be a multiple of 16 up to 256, got {self.search}")
        if self.pretrained and (self.views != "left" or len(self.widths) < 4):
            raise UserError("a pretrained encoder needs views=left and at least four widths")
        if self.directed and self.channels != 2:
            raise UserError(f"a directed model has 2 channels, got {self.channels}")
        if self.shifts[0] >= self.shifts[1]:
            raise UserError(f"shifts must be the least and the greatest, got {self.shifts}")
        if min(self.widths, default=0) < 1:
            raise UserError(f"widths must be positive, got {self.widths}")

    @property
    def networks(self) -> tuple[str, ...]:
        """The networks' names, in the order in which they run and are trained."""
        return (*FIRST_STAGES[self.via], "borders")

    @property
    def all_layers(self) -> int:
        return self.layers + len(self.contexts)

    def unit(self, disparity: str) -> float:
        return self.near_unit if disparity == "near" else 1.0


def with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    """Restores the tuples of a flat dataclass that went through JSON."""
    return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}

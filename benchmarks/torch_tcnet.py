"""TcNet and its training step in PyTorch, as a rival for speed."""

import itertools
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional


class Block(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, maps):
        return maps + super().forward(maps.relu())


class Decoder(nn.Module):
    def __init__(self, widths: tuple[int, ...], channels: int) -> None:
        super().__init__()
        self.ups = nn.ModuleList(
            nn.Conv2d(deep, 4 * w, 1) for w, deep in itertools.pairwise(widths)
        )
        self.blocks = nn.ModuleList(Block(width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 4 * channels, 1)

    def forward(self, pyramid):
        maps = pyramid[-1]
        for level in reversed(range(len(self.ups))):
            larger = functional.pixel_shuffle(self.ups[level](maps.relu()), 2)
            maps = self.blocks[level](pyramid[level] + larger / 2)
        return functional.pixel_shuffle(self.head(maps.relu()), 2)


class TcNet(nn.Module):
    def __init__(self, colours: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.PixelUnshuffle(2),
                nn.Conv2d(4 * before, width, 1 if level else 3, padding="same"),
                Block(width),
                Block(width),
            )
            for level, (before, width) in enumerate(zip((colours, *widths), widths, strict=False))
        )
        self.decoders = nn.ModuleList(Decoder(widths, channels) for channels in (1, 2))

    def forward(self, maps):
        pyramid = [maps := level(maps) for level in self.levels]
        return [decoder(pyramid) - 4 for decoder in self.decoders]


def orthogonal(matrix):
    """Muon's five Newton-Schulz steps, in float32 as Optax takes them."""
    wide = matrix.T if len(matrix) > matrix.shape[1] else matrix
    wide = wide / (wide.norm() + 1e-8)
    for _ in range(5):
        gram = wide @ wide.T
        wide = 3.4445 * wide + (-4.775 * gram + 2.0315 * gram @ gram) @ wide
    return wide.T if len(matrix) > matrix.shape[1] else wide


def make_step(images, targets, widths: tuple[int, ...]) -> tuple[Callable[[], float], int]:
    """Returns a step on one batch of channels-last arrays, and the number of weights."""
    images, *targets = (torch.tensor(maps).permute(0, 3, 1, 2) for maps in (images, *targets))
    network = TcNet(images.shape[1], widths).to(memory_format=torch.channels_last)
    weights = dict(network.named_parameters())
    momenta = {
        w: torch.zeros_like(w) for name, w in weights.items() if w.ndim > 1 and "head" not in name
    }
    adam = torch.optim.AdamW([w for w in weights.values() if w not in momenta], 1e-3)

    def step() -> float:
        network.zero_grad()
        loss = 0
        for logits, truth in zip(network(2 * images - 1), targets, strict=True):
            probability = logits.sigmoid()
            dice = (2 * (probability * truth).sum() + 1) / ((probability + truth).sum() + 1)
            loss += 10 * functional.binary_cross_entropy_with_logits(logits, truth) + 1 - dice
        loss.backward()
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        adam.step()
        with torch.no_grad():
            for weight, momentum in momenta.items():
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9).flatten(1)
                update = orthogonal(update) * 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - 2e-5).sub_(update.reshape(weight.shape), alpha=1e-3)
        return loss.item()

    return step, sum(weight.numel() for weight in weights.values())

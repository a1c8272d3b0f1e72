"""Nanoseconds and scratch bytes for each pixel, on the worst inputs. Flat rows are linear."""

import argparse
from functools import partial

import jax
import numpy as np
from timing import seconds

import bojax


def patterns(side: int) -> dict[str, np.ndarray]:
    """Returns two-channel maps. The first channel alone serves as a mask."""
    y, x = np.indices((side, side))
    snake = (y % 4 == 0) | np.where(y % 8 < 4, x == side - 1, x == 0)
    noise = np.random.default_rng(0).random((side, side, 2))
    return {
        "snake": np.stack([snake] * 2, -1),
        "checkerboard": np.stack([(y + x) % 2 == 0] * 2, -1),
        "sparse noise": noise < 0.05,
        "dense noise": noise < 0.5,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", type=int, nargs="*", default=[512, 1024, 2048, 4096])
    sides = parser.parse_args().sides
    kernels = {
        "fill": lambda maps: bojax.fill_surfaces(maps).labels,
        "components": lambda maps: bojax.connected_components(maps[..., 0])[0],
    }
    print("| ns a pixel |", *(f"{side} x {side} |" for side in sides))
    for kernel, function in kernels.items():
        rows: dict[str, list[float]] = {}
        for side in sides:
            inputs = jax.device_put(patterns(side))
            compiled = jax.jit(function).lower(inputs["snake"]).compile()
            for name, maps in inputs.items():
                rows.setdefault(name, []).append(1e9 * seconds(partial(compiled, maps)) / side**2)
            scratch = compiled.memory_analysis().temp_size_in_bytes
            rows.setdefault("scratch bytes a pixel", []).append(scratch / side**2)
        for name, row in rows.items():
            print(f"| {kernel}, {name} |", *(f"{value:.0f} |" for value in row), flush=True)


if __name__ == "__main__":
    main()

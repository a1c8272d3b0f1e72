"""Kills a two-stage run again and again, and compares its weights with an undisturbed run's."""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FLAGS = [
    "--config=rds_near",
    "--model.widths",
    "8",
    "--steps=600",
    "--save-every=10",
    "--data.size=32",
    "--data.train-size=32",
    "--data.sides",
    "6",
    "12",
    "--data.train=64",
    "--data.validation=1",
    "--data.test=1",
]


def start(root: Path, name: str) -> subprocess.Popen:
    script = Path(__file__).parent.parent / "train.py"
    folders = [f"--workdir={root / name}", f"--data-dir={root / 'data'}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, script, *FLAGS, *folders], **quiet)


def newest(checkpoints: Path) -> int:
    return max((int(p.name) for p in checkpoints.glob("*") if p.name.isdigit()), default=0)


def partial(checkpoints: Path) -> set[Path]:
    return set(checkpoints.glob("*.partial"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        checkpoints = root / "killed/checkpoints"
        # Each life gets as far as its goal. One goal is the end of the first stage.
        goals = sorted([300, *(rng.randrange(560) for _ in range(args.kills - 1))])
        for goal, in_a_save in zip(goals, itertools.cycle((False, True))):
            process = start(root, "killed")
            while process.poll() is None and newest(checkpoints) < goal:
                time.sleep(0.001)
            if in_a_save and goal != 300:
                stale = partial(checkpoints)
                while process.poll() is None and partial(checkpoints) <= stale:
                    time.sleep(0.0005)
            else:
                time.sleep(rng.uniform(0, 0.3))
            process.kill()
            if process.wait() != -9:
                sys.exit(f"the run ended by itself, with status {process.returncode}")
            where = " in a save" if partial(checkpoints) else ""
            print(f"killed{where} after step {newest(checkpoints)}", flush=True)
        for name in ("killed", "undisturbed"):
            if start(root, name).wait():
                sys.exit(f"the {name} run failed")
        if (
            len(
                {(root / n / "weights.safetensors").read_bytes() for n in ("killed", "undisturbed")}
            )
            > 1
        ):
            sys.exit("the weights differ")
        print(f"After {len(goals)} kills the weight files are identical.")


if __name__ == "__main__":
    main()

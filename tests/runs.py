"""A tiny run of two stages, and ways to start it."""

import os
import subprocess
import sys
from pathlib import Path

import jax

import bojax
from bojax.cli import main

ROOT = Path(__file__).parent.parent
TINY = [
    "--config=rds_near",
    "--model.widths",
    "4",
    "--steps=8",
    "--save-every=2",
    "--batch-size=3",
    "--data.size=32",
    "--data.train-size=32",
    "--data.sides",
    "6",
    "12",
    "--data.train=8",
    "--data.validation=2",
    "--data.test=5",
]


def train(workdir, data_dir, *flags):
    main(["train", *TINY, f"--workdir={workdir}", f"--data-dir={data_dir}", *flags])
    return weights(workdir)


def weights(workdir):
    return jax.device_get(bojax.load_model(workdir).params)


def start(script, *flags):
    """Starts `train.py` or `eval.py` in a process of its own, with one device."""
    cache = {"JAX_COMPILATION_CACHE_DIR": jax.config.jax_compilation_cache_dir}
    command = [sys.executable, ROOT / script, *flags]
    return subprocess.Popen(command, env=os.environ | cache, stderr=subprocess.PIPE, text=True)

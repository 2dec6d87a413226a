"""Builds and runs the checkout's own programs."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TARGET = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target")


def output(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed with status {done.returncode}")
    return done.stdout


def _build(*options: str) -> None:
    output("cargo", "build", "--release", "--manifest-path", CHECKOUT / "Cargo.toml", *options)


@cache
def command() -> Path:
    """The `gawky` command: the one that GAWKY names, or else a fresh build."""
    if named := os.environ.get("GAWKY"):
        return Path(named)
    _build()
    return TARGET / "release/gawky"


@cache
def example(name: str) -> Path:
    _build("--example", name)
    return TARGET / "release/examples" / name

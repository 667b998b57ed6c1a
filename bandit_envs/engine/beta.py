"""Draws from Beta distributions, as ratios of gammas."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.engine.compiler import kernel
from bandit_envs.engine.randomness import (
    derive,
    draw_normals,
    exponential,
    normals,
    sure_gamma,
    try_gamma,
    uniform,
)


class Scratch(NamedTuple):
    keys: Keys
    normals: Floats

    @classmethod
    def empty(cls, runs: int) -> Scratch:
        return cls(zeros(runs, dtype=np.uint64), zeros(2, runs))


@kernel
def draw_betas(keys: Keys, counter: int, a: Floats, b: Floats, out: Floats, own: Scratch) -> None:
    """Draw from Beta(a, b) in each run. Nearly every first try is sure to be accepted."""
    runs = len(out)
    for run in range(runs):
        own.keys[run] = derive(keys[run], counter)
    draw_normals(own.keys, 0, own.normals)
    for run in range(runs):
        out[run] = sure_gamma(a[run], own.normals[0, run], uniform(own.keys[run], 2))
    for run in range(runs):
        y = sure_gamma(b[run], own.normals[1, run], uniform(own.keys[run], 3))
        out[run] = share(out[run], y)
    for run in range(runs):  # this loop cannot vectorise, so it is apart
        key = own.keys[run]
        while out[run] < 0:
            out[run] = try_beta(key, a[run], b[run])
            key = derive(key, 4)


@kernel
def try_beta(key: Any, a: float, b: float) -> float:
    """One try at a Beta(a, b) draw; negative if rejected."""
    first, second = normals(key, 0)
    x = try_gamma(a, first, exponential(key, 2))
    y = try_gamma(b, second, exponential(key, 3))
    return share(x, y)


@kernel
def share(x: float, y: float) -> float:
    return x / (x + y) if min(x, y) > 0 else -1.0

"""Random numbers as a pure function of (key, counter), so batching never changes a run.

`derive` and `uniform` also work from Python, on whole arrays of keys.
"""

import enum
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys, filled
from bandit_envs.engine.compiler import kernel
from bandit_envs.engine.maths import circle, log

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
MIX_2 = np.uint64(0x94D049BB133111EB)
ONE_BITS = np.float64(1).view(np.uint64)


class Stream(enum.IntEnum):
    """The independent uses of one seed. Renumbering them would change every id's losses."""

    AGENT = 1
    NEXT_EPISODE = 2
    SETUP = 3
    LOSSES = 4
    NOISE = 5
    ADVERSARYS_GENERATORS = 6  # those that a user's code holds, or calls globally
    PLAYERS_GENERATORS = 7
    ADVICE = 8
    REDRAWS = 9  # of an arm that is not available
    MIXTURE = 10  # which member of a `Mixture` an episode meets
    OPPONENT = 11  # the draws of a trained adversary


def seed_keys(seeds: Iterable[int | None]) -> Keys:
    """One key for each seed; None draws a fresh one."""
    checked = (None if seed is None else checks.whole("seed", seed) for seed in seeds)
    return np.concatenate([np.random.SeedSequence(s).generate_state(1, np.uint64) for s in checked])


def stream(keys: Keys, use: Stream) -> Keys:
    return filled(derive(keys, np.array([int(use)])), len(keys), dtype=np.uint64)


def uniforms(keys: Keys, count: int) -> Floats:
    """The first `count` uniform numbers of each key, with shape (count, runs)."""
    return filled(uniform(keys, np.arange(count)[:, None]), count, len(keys))


@kernel
def derive(key: Any, counter: Any) -> Any:
    """64 random bits, which can serve as a key in turn: the SplitMix64 generator."""
    z = key + np.uint64(counter) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * MIX_1
    z = (z ^ (z >> np.uint64(27))) * MIX_2
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(key: Any, counter: Any) -> Any:
    """A uniform number in [0, 1): random bits as the mantissa of a number in [1, 2)."""
    return np.uint64(derive(key, counter) >> np.uint64(12) | ONE_BITS).view(np.float64) - 1


@kernel
def exponential(key: Any, counter: int) -> float:
    return -log(1 - uniform(key, counter))


@kernel
def normals(key: Any, counter: int) -> tuple[float, float]:
    """Two independent standard normals (Box-Muller), from counters 2 counter and 2 counter + 1."""
    radius = math.sqrt(2 * exponential(key, 2 * counter))
    cosine, sine = circle(uniform(key, 2 * counter + 1))
    return radius * cosine, radius * sine


@kernel
def try_gamma(shape: float, normal: float, slack: float) -> float:
    """One try at a Gamma(shape) draw by Marsaglia and Tsang's method; negative if rejected."""
    d = shape - 1 / 3
    root = 1 + normal / math.sqrt(9 * d)
    v = max(root * root * root, 1e-300)
    return d * v if -slack < normal * normal / 2 + d * (1 - v + log(v)) else -1.0


@kernel
def draw_normals(keys: Keys, t: int, out: Floats) -> None:
    """Fill `out`, of shape (n, runs), with the standard normals of round t."""
    n, runs = out.shape
    first = t * ((n + 1) // 2)
    for pair in range(n // 2):
        for run in range(runs):
            out[2 * pair, run], out[2 * pair + 1, run] = normals(keys[run], first + pair)
    if n % 2:
        for run in range(runs):
            out[n - 1, run] = normals(keys[run], first + n // 2)[0]

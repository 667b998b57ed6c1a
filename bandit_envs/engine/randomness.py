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
def box_muller(log_uniform: float, turn: float) -> tuple[float, float]:
    """Two independent standard normals, from the log of one uniform number and another."""
    radius = math.sqrt(2 * -log_uniform)
    cosine, sine = circle(turn)
    return radius * cosine, radius * sine


@kernel
def normals(key: Any, counter: int) -> tuple[float, float]:
    """Two standard normals, from the counters 2 counter and 2 counter + 1."""
    return box_muller(-exponential(key, 2 * counter), uniform(key, 2 * counter + 1))


@kernel
def draw_normals(keys: Keys, t: int, out: Floats) -> None:
    """Fill `out`, of shape (n, runs), with the standard normals of round t.

    They are those of `normals`, in three passes: a CPU overlaps the turns of a short loop.
    """
    n, runs = out.shape
    first = t * ((n + 1) // 2)
    for i in range(n - n % 2):
        for run in range(runs):
            out[i, run] = uniform(keys[run], 2 * first + i)
    for pair in range(n // 2):
        for run in range(runs):
            out[2 * pair, run] = log(1 - out[2 * pair, run])
    for pair in range(n // 2):
        for run in range(runs):
            x, y = box_muller(out[2 * pair, run], out[2 * pair + 1, run])
            out[2 * pair, run] = x
            out[2 * pair + 1, run] = y
    if n % 2:
        for run in range(runs):
            out[n - 1, run] = normals(keys[run], first + n // 2)[0]


@kernel
def propose_gamma(shape: float, normal: float) -> tuple[float, float, float]:
    """(d, root, v) of Marsaglia and Tsang's method, which offers d v as a Gamma(shape) draw."""
    d = shape - 1 / 3
    root = 1 + normal / math.sqrt(9 * d)
    return d, root, max(root * root * root, 1e-300)


@kernel
def try_gamma(shape: float, normal: float, slack: float) -> float:
    """One try at a Gamma(shape) draw, given an exponential `slack`; negative if rejected."""
    d, _, v = propose_gamma(shape, normal)
    return d * v if -slack < normal * normal / 2 + d * (1 - v + log(v)) else -1.0


@kernel
def sure_gamma(shape: float, normal: float, chance: float) -> float:
    """What `try_gamma` gives at the slack -ln(1 - chance), if no log is needed to tell; else -1.

    By Taylor's theorem, a slack of normal^4 / (108 d min(root, 1)) is enough.
    """
    d, root, v = propose_gamma(shape, normal)
    square = normal * normal
    spare = max(chance - 1e-14 * d, 0.0)  # which leaves room for the rounding in `try_gamma`
    return d * v if 108 * d * min(root, 1.0) * spare > square * square else -1.0

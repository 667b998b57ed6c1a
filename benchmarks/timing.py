"""How the benchmarks measure."""

import time

import gymnasium as gym

from bandit_arena import compare
from bandit_envs.registry import GAMES

BANDIT, EXPERTS, CONVEX, TWO_POINT, GRADIENT, SEMI, CONTEXTUAL = GAMES


def seconds(work, repeats=3, warm=True):
    """The best of `repeats` runs, after one that warms up and compiles."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[warm:])


def per_round(agent, id, seeds, workers=1, regret=None, repeats=3, warm=True, **keywords):
    """Nanoseconds for each round of each seed, through `compare`."""
    env = gym.make(id, **keywords)
    work = seconds(
        lambda: compare([agent], env, seeds=seeds, workers=workers, **regret or {}), repeats, warm
    )
    return work / seeds / env.unwrapped.rules.horizon * 1e9


def short(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

"""The reduction that lets any weights w play experts who are sometimes asleep.

With I the mask of those awake, play p proportional to I w, and give each sleeper the mixture's own
loss p . l. Then w pays what p pays, and its regret against expert k grows only while k is awake.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.view import Action, Losses
from bandit_envs.engine import column_sums, copy_into, inner_products, kernel, standalone


class Waking(NamedTuple):
    awake: Floats  # (rounds, experts): 1 or 0
    p: Floats  # (experts, runs)
    scratch: Floats  # (runs,)

    @classmethod
    def of(cls, awake: np.ndarray, runs: int) -> Waking:
        return cls(np.array(awake, float, order="C"), zeros(awake.shape[1], runs), zeros(runs))


@kernel
def confine(t: int, waking: Waking, w: Floats) -> None:
    """p is proportional to I w, or to I if all the weight is asleep."""
    awake, p, total = waking
    n_experts, runs = p.shape
    for k in range(n_experts):
        for run in range(runs):
            p[k, run] = awake[t, k] * max(w[k, run], 0.0)
    column_sums(p, total)
    for k in range(n_experts):
        for run in range(runs):
            p[k, run] = p[k, run] if total[run] > 0 else awake[t, k]
    column_sums(p, total)
    for k in range(n_experts):
        for run in range(runs):
            p[k, run] /= total[run]


def confined(weights: Floats, awake: np.ndarray) -> Floats:
    """`confine` for weights with a row for each round. A row of NaN stays so."""
    p = weights.copy()
    waking = Waking.of(awake, runs=1)
    standalone(confine_rows)(waking, p.reshape(*p.shape, 1))
    return np.where(np.isnan(weights), np.nan, p)


@kernel
def confine_rows(waking: Waking, weights: Floats) -> None:
    for t in range(len(weights)):
        confine(t, waking, weights[t])
        copy_into(waking.p, weights[t])


@kernel
def stand_in(t: int, waking: Waking, values: Floats) -> None:
    """Each sleeper's value becomes p . values."""
    awake, p, mixed = waking
    inner_products(p, values, mixed)
    for run in range(len(mixed)):  # where all with weight agree, rounding must not part them
        least = math.inf
        most = -math.inf
        for k in range(len(p)):
            if p[k, run] > 0:
                least = min(least, values[k, run])
                most = max(most, values[k, run])
        mixed[run] = min(max(mixed[run], least), most)
    for k in range(len(p)):
        if not awake[t, k]:
            for run in range(len(mixed)):
                values[k, run] = mixed[run]


@kernel
def echo_mixture(t: int, waking: Waking, action: Action, dealt: Losses) -> None:
    """On the simplex the game sees w itself, so sleepers simply repeat the mixture's forecast."""
    confine(t, waking, action.points[0])
    stand_in(t, waking, dealt.values)

"""An adversary whose good arm changes every round, and whose experts may know it."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.arms.bernoulli import Bernoulli
from bandit_envs.adversaries.base import named
from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, Stream, derive, kernel, stream, uniform, uniforms
from bandit_envs.rules import Rules


@named("contexts")
class Contexts(Bernoulli):
    """Each round's visitor likes one arm, drawn afresh, whose mean loss is lower by `gap`.

    One expert, drawn for each run, always advises that arm, and the others advise random arms.
    Hurts whoever ignores advice: the best arm loses gap (1 - 1/K) a round to the best expert.
    """

    n_experts: int = 8
    gap: float = 0.4
    mean: float = 0.6

    def __post_init__(self) -> None:
        checks.whole("n_experts", self.n_experts, 1)
        highest = checks.real("mean", self.mean, 0, 1)
        checks.real("gap, which cannot exceed mean,", self.gap, 0, highest)

    def count_experts(self, rules: Rules) -> int:
        return self.n_experts

    @property
    def expert_labels(self) -> tuple[str, ...]:
        return tuple(f"expert {i}" for i in range(self.n_experts))

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        levels = float(self.mean - self.gap), float(self.mean)
        return [Stage(favour_liked_arm, keys, *levels, means, zeros(len(keys)))]

    def advising(self, rules: Rules, keys: Keys, view: PlayerView) -> list[Stage]:
        guesses = stream(keys, Stream.ADVICE)
        experts = np.arange(self.n_experts)[:, None]
        knows = experts == (uniforms(guesses, 1) * self.n_experts).astype(int)
        # The expert who knows draws from the visitors' own key.
        own = np.where(knows, stream(keys, Stream.SETUP), derive(guesses, experts + 1))
        return [Stage(advise, own, view, zeros(len(keys)))]


@kernel
def pick(key: Any, counter: int, count: int) -> float:
    return float(int(uniform(key, counter) * count))


@kernel
def favour_liked_arm(
    t: int, keys: Keys, good: float, others: float, means: Losses, liked: Floats
) -> None:
    n_arms, runs = means.values.shape
    for run in range(runs):
        liked[run] = pick(keys[run], t, n_arms)
    for arm in range(n_arms):
        for run in range(runs):
            means.values[arm, run] = good if arm == liked[run] else others


@kernel
def advise(t: int, keys: Keys, view: PlayerView, advised: Floats) -> None:
    n_experts, n_arms, runs = view.advice.shape
    for expert in range(n_experts):
        for run in range(runs):
            advised[run] = pick(keys[expert, run], t, n_arms)
        for arm in range(n_arms):
            for run in range(runs):
                view.advice[expert, arm, run] = arm == advised[run]

"""Kernels for picking an arm: at random from a distribution, or the one with the least score."""

import math
from typing import NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, is_reference
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core.projections import column_sums, fill
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.randomness import uniform

# A probability too small ever to be drawn. Estimates add it to their divisor, which changes no
# digit unless a subclass forces such an arm, and then keeps the estimate finite.
NEVER = 1e-100


class Distribution(NamedTuple):
    """Arm i has probability weights[i] / total. Call `add_up` after changing the weights."""

    weights: Floats  # (arms, runs)
    total: Floats  # (runs,)
    scratch: Floats  # (3, runs)

    @classmethod
    def uniform(cls, view: PlayerView) -> "Distribution":
        n_arms, runs = view.probabilities.shape
        return cls(filled(1, n_arms, runs), filled(n_arms, runs), zeros(3, runs))

    def sampled(self, view: PlayerView, learn: list[Stage]) -> Kernels:
        """The kernels of an agent that draws from this distribution, which `learn` updates."""
        return Kernels([Stage(draw, self, view)], learn, [Stage(publish, self, view)])


@kernel
def add_up(p: Distribution) -> None:
    column_sums(p.weights, p.total)


@kernel
def probability(p: Distribution, arm: int, run: int) -> float:
    return float(p.weights[arm, run] / p.total[run])


@kernel
def draw(t: int, p: Distribution, view: PlayerView) -> None:
    """I_t ~ p: count the partial sums at or below a uniform target. A weight of 0 never wins."""
    n_arms, runs = p.weights.shape
    target, partial, count = p.scratch[0], p.scratch[1], p.scratch[2]
    for run in range(runs):
        target[run] = uniform(view.keys[run], t) * p.total[run]
        partial[run] = count[run] = 0.0
    for arm in range(n_arms - 1):
        for run in range(runs):
            below = partial[run] + p.weights[arm, run]
            partial[run], count[run] = below, count[run] + (below <= target[run])
    for run in range(runs):
        view.arm[run] = count[run]


@kernel
def publish(t: int, p: Distribution, view: PlayerView) -> None:
    for arm in range(p.weights.shape[0]):
        for run in range(p.weights.shape[1]):
            view.probabilities[arm, run] = probability(p, arm, run)


@kernel
def mix(t: int, p: Distribution, gamma: float, q: Distribution) -> None:
    """q = (1 - gamma) p + gamma / K. The two may be the same."""
    n_arms, runs = p.weights.shape
    for run in range(runs):
        q.scratch[0, run] = (1 - gamma) / p.total[run]
    for arm in range(n_arms):
        for run in range(runs):
            q.weights[arm, run] = q.scratch[0, run] * p.weights[arm, run] + gamma / n_arms
    add_up(q)


class ImportanceWeighted(CompiledAgent):
    """An agent that divides a loss by the probability of its arm."""

    def _check_arm(self, arm: int) -> None:
        if is_reference(self) and self.probabilities[arm] < NEVER:  # type: ignore[index]
            raise ValueError(
                f"{self} gave arm {arm} a probability of 0, so it cannot weigh that arm's loss. "
                "Pass update() the arm that act() returned."
            )


class Scores(NamedTuple):
    values: Floats  # (arms, runs)
    least: Floats  # (runs,)

    @classmethod
    def empty(cls, view: PlayerView) -> "Scores":
        return cls(zeros(*view.probabilities.shape), zeros(len(view.arm)))


@kernel
def pick_least(t: int, scores: Scores, view: PlayerView) -> None:
    """Play the arm with the least score, the lowest among ties."""
    fill(scores.least, math.inf)
    for arm in range(scores.values.shape[0]):
        for run in range(scores.values.shape[1]):
            score, least, leader = scores.values[arm, run], scores.least[run], view.arm[run]
            view.arm[run] = arm if score < least else leader
            scores.least[run] = min(least, score)


@kernel
def publish_choice(t: int, view: PlayerView) -> None:
    for arm in range(view.probabilities.shape[0]):
        for run in range(view.probabilities.shape[1]):
            view.probabilities[arm, run] = arm == view.arm[run]


def deterministic(view: PlayerView, choose: list[Stage], learn: list[Stage]) -> Kernels:
    """The kernels of an agent whose distribution puts all its weight on the arm that it chooses."""
    return Kernels(choose, learn, [*choose, Stage(publish_choice, view)])

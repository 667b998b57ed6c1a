"""Drawing an arm from a distribution, and weighing its loss by that probability."""

from typing import Any, NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, is_reference, plain_rule
from bandit_agents.steps.feedback import is_late, pulled
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, column_sums, kernel, uniform

# A probability too small ever to be drawn. Estimates add it to their divisor, which changes no
# digit unless a subclass forces such an arm, and then keeps the estimate finite.
NEVER = 1e-100


class Distribution(NamedTuple):
    """Arm i has probability weights[i] / total. Call `add_up` after changing the weights."""

    weights: Floats  # (arms, runs)
    total: Floats  # (runs,)
    scratch: Floats  # (3, runs)

    @classmethod
    def uniform(
        cls, view: PlayerView, size: int | None = None, runs: int | None = None
    ) -> Distribution:
        n_arms = size or len(view.probabilities)
        runs = runs or view.runs
        return cls(filled(1, n_arms, runs), filled(n_arms, runs), zeros(3, runs))


@kernel
def add_up(p: Distribution) -> None:
    column_sums(p.weights, p.total)


@kernel
def probability(p: Distribution, arm: int, run: int) -> float:
    return float(p.weights[arm, run] / p.total[run])


@kernel
def probability_at_draw(p: Distribution, view: PlayerView, arm: int, run: int) -> float:
    """p(arm) when the round was played, which for late feedback is not what it is now."""
    return float(view.at_draw[arm, run]) if is_late(view) else probability(p, arm, run)


@kernel
def over_probability(
    y: float, p: Distribution, view: PlayerView, run: int, bias: float = 0.0
) -> float:
    """y / (p(I_t) + bias), in one division."""
    arm = pulled(view, run)
    if is_late(view):
        return float(y / (view.at_draw[arm, run] + (bias + NEVER)))
    return float(y * p.total[run] / (p.weights[arm, run] + (bias + NEVER) * p.total[run]))


@kernel
def draw_arm(t: int, p: Distribution, view: PlayerView) -> None:
    """I_t ~ p: count the partial sums at or below a uniform target. A weight of 0 never wins."""
    n_arms, runs = p.weights.shape
    target = p.scratch[0]
    partial = p.scratch[1]
    count = p.scratch[2]
    for run in range(runs):
        target[run] = uniform(view.keys[run], t) * p.total[run]
        partial[run] = count[run] = 0.0
    for arm in range(n_arms - 1):
        for run in range(runs):
            below = partial[run] + p.weights[arm, run]
            partial[run] = below
            count[run] = count[run] + (below <= target[run])
    for run in range(runs):
        view.action.arm[run] = count[run]


@kernel
def publish(t: int, p: Distribution, view: PlayerView) -> None:
    for arm in range(p.weights.shape[0]):
        for run in range(p.weights.shape[1]):
            view.probabilities[arm, run] = probability(p, arm, run)


@kernel
def mix(p: Distribution, gamma: float, q: Distribution) -> None:
    """q = (1 - gamma) p + gamma / K. The two may be the same."""
    n_arms, runs = p.weights.shape
    for run in range(runs):
        q.scratch[0, run] = (1 - gamma) / p.total[run]
    for arm in range(n_arms):
        for run in range(runs):
            q.weights[arm, run] = q.scratch[0, run] * p.weights[arm, run] + gamma / n_arms
    add_up(q)


def drawing_from(p: Distribution, choose: Any, learn: Any, state: Any, view: PlayerView) -> Kernels:
    """The kernels of an agent whose `choose` draws from p, which its `learn` updates."""
    return plain_rule(choose, learn, state, view)._replace(publish=[Stage(publish, p, view)])


class ImportanceWeighted(CompiledAgent):
    """An agent that divides a loss by the probability of its arm."""

    def _check_arm(self, arm: int) -> None:
        if is_reference(self) and self.probabilities[arm] < NEVER:  # type: ignore[index]
            raise ValueError(
                f"{self} gave arm {arm} a probability of 0, so it cannot weigh that arm's loss. "
                "Pass update() the arm that act() returned."
            )

"""Epsilon-greedy, the simplest agent for stochastic bandits."""

import math
from typing import NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps import (
    Averages,
    Distribution,
    Scores,
    add_up,
    count_pull,
    draw_arm,
    drawing_from,
    lower_confidence_bounds,
    n_runs,
    pick_least,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import exp, kernel, log
from bandit_envs.rules import Rules


class State(NamedTuple):
    seen: Averages
    means: Scores
    p: Distribution
    epsilon: float  # negative for the schedule


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.p, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    seen, means, p, fixed = state
    count_pull(view, seen)
    lower_confidence_bounds(t, seen, 0.0, means)
    pick_least(means, view)  # the greedy arm, around which the next distribution lies
    n_arms = len(p.weights)
    next_round = t + 2.0
    scheduled = min(1.0, exp(log(n_arms * log(next_round) / next_round) / 3))
    for arm in range(n_arms):
        for run in range(n_runs(view)):
            epsilon = (scheduled if fixed < 0 else fixed) * (means.least[run] > -math.inf)
            p.weights[arm, run] = epsilon / n_arms + (1 - epsilon) * (arm == view.action.arm[run])
    add_up(p)


@reference
class EpsilonGreedy(CompiledAgent):
    """Pull each arm once; then a uniform arm with probability epsilon, or else the best so far.

    A foil: it assumes i.i.d. losses, and reports no bound.

    Args:
        epsilon: By default min(1, (K ln t / t)^(1/3)) in round t.

    Example:
        >>> agent = EpsilonGreedy(epsilon=0.2)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.update(action=1, reward=0.0)
        >>> agent.probabilities.round(2)
        array([0.1, 0.9])
    """

    shows = ("seen.pulls", "seen.sums")
    epsilon: float | None = None

    def __post_init__(self) -> None:
        self.epsilon = checks.fraction("epsilon", self.epsilon)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        p = Distribution.uniform(view)
        p.weights[1:] = 0  # the first round pulls arm 0
        p.total[:] = 1
        epsilon = -1.0 if self.epsilon is None else self.epsilon
        state = State(Averages.empty(view), Scores.empty(view), p, epsilon)
        return drawing_from(p, choose, learn, state, view)

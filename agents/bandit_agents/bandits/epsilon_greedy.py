"""Epsilon-greedy, the simplest agent for stochastic bandits."""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.late.decisions import Draw, drawn_from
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
from bandit_envs.engine import exp, kernel, log, standalone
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
    rate = exploration(t + 2.0, n_arms, fixed)
    for arm in range(n_arms):
        for run in range(n_runs(view)):
            epsilon = rate * (means.least[run] > -math.inf)
            p.weights[arm, run] = epsilon / n_arms + (1 - epsilon) * (arm == view.action.arm[run])
    add_up(p)


@kernel
def exploration(round: float, n_arms: int, fixed: float) -> float:
    return min(1.0, exp(log(n_arms * log(round) / round) / 3)) if fixed < 0 else fixed


@reference
class EpsilonGreedy(CompiledAgent):
    """Pull each arm once; then a uniform arm with probability epsilon, or else the best so far.

    It assumes i.i.d. losses, and reports no bound.

    Args:
        epsilon: By default min(1, (K ln t / t)^(1/3)) in round t.

    Examples:
        >>> agent = EpsilonGreedy(epsilon=0.2)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.update(action=1, reward=0.0)
        >>> agent.probabilities.round(2)
        array([0.1, 0.9])
    """

    ranks_by = "means.values"
    shows = ("seen.pulls", "seen.sums")
    epsilon: float | None = None

    def __post_init__(self) -> None:
        self.epsilon = checks.fraction("epsilon", self.epsilon)

    def _draw_among(self, available: np.ndarray) -> Draw:
        """An arm that is away must not stop the exploring by staying untried."""
        greedy = self._best_among(available)
        epsilon = 0.0
        if self._state.seen.pulls[greedy, 0]:
            round = self._learnt + 1.0
            epsilon = standalone(exploration)(round, self.rules.size, self._state.epsilon)
        p = epsilon * available / available.sum()
        p[greedy] += 1 - epsilon
        return self._docket.draw(drawn_from(p, self._episode_keys, self._t), p, available)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        p = Distribution.uniform(view)
        p.weights[1:] = 0  # the first round pulls arm 0
        p.total[:] = 1
        epsilon = -1.0 if self.epsilon is None else self.epsilon
        state = State(Averages.empty(view), Scores.empty(view), p, epsilon)
        return drawing_from(p, choose, learn, state, view)

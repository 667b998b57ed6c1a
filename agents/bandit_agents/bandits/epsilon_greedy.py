"""Epsilon-greedy, the simplest agent for stochastic bandits."""

import math

from bandit_agents.bandits.ucb1 import Averages, count_pull, lower_confidence_bounds
from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps.drawing import Distribution, Scores, add_up, pick_least
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.maths import exp, log
from bandit_envs.rules import Rules


@kernel
def mostly_greedy(t: int, fixed: float, means: Scores, view: PlayerView, p: Distribution) -> None:
    """The next round's distribution, around the greedy arm that is now in the view."""
    n_arms, runs = p.weights.shape
    next_round = t + 2.0
    scheduled = min(1.0, exp(log(n_arms * log(next_round) / next_round) / 3))
    for arm in range(n_arms):
        for run in range(runs):
            epsilon = (scheduled if fixed < 0 else fixed) * (means.least[run] > -math.inf)
            p.weights[arm, run] = epsilon / n_arms + (1 - epsilon) * (arm == view.arm[run])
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

    epsilon: float | None = None

    def __post_init__(self) -> None:
        self.epsilon = checks.fraction("epsilon", self.epsilon)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        seen, means, p = Averages.empty(view), Scores.empty(view), Distribution.uniform(view)
        p.weights[1:], p.total[:] = 0, 1  # the first round pulls arm 0
        learn = [
            Stage(count_pull, view, seen),
            Stage(lower_confidence_bounds, seen, 0.0, means),
            Stage(pick_least, means, view),
            Stage(mostly_greedy, -1.0 if self.epsilon is None else self.epsilon, means, view, p),
        ]
        return p.sampled(view, learn)

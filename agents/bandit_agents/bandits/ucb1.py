"""UCB1, the classic agent for stochastic bandits."""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.compiled import CompiledAgent, Kernels, reference, scaled_loss
from bandit_agents.steps.drawing import Scores, deterministic, pick_least
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.maths import log
from bandit_envs.rules import Rules


class Averages(NamedTuple):
    pulls: Floats  # (arms, runs)
    sums: Floats

    @classmethod
    def empty(cls, view: PlayerView) -> "Averages":
        return cls(zeros(*view.probabilities.shape), zeros(*view.probabilities.shape))


@kernel
def count_pull(t: int, view: PlayerView, seen: Averages) -> None:
    for run in range(len(view.arm)):
        arm = np.uint64(view.arm[run])
        seen.pulls[arm, run] += 1
        seen.sums[arm, run] += scaled_loss(view, run)


@kernel
def lower_confidence_bounds(t: int, seen: Averages, boldness: float, scores: Scores) -> None:
    """mean - sqrt(boldness ln t / pulls), with t the rounds played. Untried arms come first."""
    doubt = boldness * log(max(t, 1.0))
    for arm in range(seen.pulls.shape[0]):
        for run in range(seen.pulls.shape[1]):
            n = seen.pulls[arm, run]
            score = seen.sums[arm, run] / n - math.sqrt(doubt / n)
            scores.values[arm, run] = score if n > 0 else -math.inf


@reference
class UCB1(CompiledAgent):
    """UCB1: pull each arm once, then the one whose mean loss less sqrt(2 ln t / pulls) is least.

    A foil (Auer, Cesa-Bianchi and Fischer 2002). Its logarithmic regret holds for i.i.d. losses
    only and depends on gaps that no player knows, so it reports no bound. `ucb-killer` defeats it.

    Example:
        >>> agent = UCB1()
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.update(action=1, reward=-0.5)
        >>> agent.act()
        1
    """

    randomised = False

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        seen, scores = Averages.empty(view), Scores.empty(view)
        choose = [
            Stage(lower_confidence_bounds, seen, 2.0, scores),
            Stage(pick_least, scores, view),
        ]
        return deterministic(view, choose, [Stage(count_pull, view, seen)])

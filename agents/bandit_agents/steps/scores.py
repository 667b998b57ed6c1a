"""Playing the arm with the least score."""

import math
from typing import Any, NamedTuple

from bandit_agents.compiled import Kernels, plain_rule
from bandit_agents.steps.feedback import n_runs, pulled, scaled_loss
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, fill, kernel, log


class Scores(NamedTuple):
    values: Floats  # (arms, runs)
    least: Floats  # (runs,)

    @classmethod
    def empty(cls, view: PlayerView) -> Scores:
        return cls(zeros(*view.probabilities.shape), zeros(view.runs))


@kernel
def pick_least(scores: Scores, view: PlayerView) -> None:
    """Play the arm with the least score, the lowest among ties."""
    fill(scores.least, math.inf)
    for arm in range(scores.values.shape[0]):
        for run in range(scores.values.shape[1]):
            score = scores.values[arm, run]
            least = scores.least[run]
            leader = view.action.arm[run]
            view.action.arm[run] = arm if score < least else leader
            scores.least[run] = min(least, score)


@kernel
def publish_choice(t: int, view: PlayerView) -> None:
    for arm in range(view.probabilities.shape[0]):
        for run in range(view.probabilities.shape[1]):
            view.probabilities[arm, run] = arm == view.action.arm[run]


def deterministic(choose: Any, learn: Any, state: Any, view: PlayerView) -> Kernels:
    """The kernels of an agent whose distribution puts all its weight on the arm that it chooses."""
    kernels = plain_rule(choose, learn, state, view)
    return kernels._replace(publish=[*kernels.choose, Stage(publish_choice, view)])


class Averages(NamedTuple):
    pulls: Floats  # (arms, runs)
    sums: Floats

    @classmethod
    def empty(cls, view: PlayerView) -> Averages:
        return cls(zeros(*view.probabilities.shape), zeros(*view.probabilities.shape))


@kernel
def count_pull(view: PlayerView, seen: Averages) -> None:
    for run in range(n_runs(view)):
        arm = pulled(view, run)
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

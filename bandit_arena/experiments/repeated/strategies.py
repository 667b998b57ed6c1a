"""A player's strategy in each round: its distribution, or all the weight on the action played."""

import functools
from typing import Any, NamedTuple

import numpy as np

from bandit_arena.runner.players.player import Player
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Check, Stage, column_sums, kernel
from bandit_envs.repeated.dealing import Strategy

PATH_POINTS = 2000
MAX_FOLLOWED_ACTIONS = 100


def reading_strategy(
    player: Player, view: PlayerView, is_watched: bool
) -> tuple[Strategy, list[Stage]]:
    """The strategy, and the stages that fill it after the player's own.

    If it `is_watched` by `BestResponse`, the action played must not stand in for a distribution.
    """
    if not player.is_users and player.agent.kernels(player.scored.rules, view).publish:
        return Strategy(view.probabilities), []
    strategy = Strategy(zeros(*view.probabilities.shape))
    explain = functools.partial(unusable, player.label)
    given = view, int(is_watched), strategy, zeros(view.runs)
    return strategy, [Check(read_strategy, explain, *given)]


@kernel
def read_strategy(
    t: int, view: PlayerView, is_watched: int, strategy: Strategy, total: Floats
) -> None:
    """Offered probabilities are divided by their sum, which float32 leaves a little off 1."""
    n_arms, runs = strategy.p.shape
    column_sums(view.probabilities, total)
    for run in range(runs):
        played = view.action.arm[run]
        if view.probabilities[played, run] == 0 and (total[run] > 0 or is_watched):
            raise ValueError
        for arm in range(n_arms):
            if total[run] > 0:
                strategy.p[arm, run] = view.probabilities[arm, run] / total[run]
            else:
                strategy.p[arm, run] = arm == played


def unusable(label: str, t: int, view: PlayerView, is_watched: int, *_: Any) -> ValueError:
    if is_watched and not view.probabilities.any(0).all():
        return ValueError(
            f"BestResponse replies to a distribution, and {label} offers none. Its action cannot "
            "stand in, since that would show the draw. Choose another opponent, or in an agent of "
            "your own, set self.probabilities in choose(): all on one action if it draws nothing."
        )
    run = view.probabilities[view.action.arm, np.arange(view.runs)].argmin()
    return ValueError(
        f"{label} played action {view.action.arm[run]} in round {t}, but its probabilities were "
        f"{view.probabilities[:, run]}. They must be those that this round's action is drawn from."
    )


class Path(NamedTuple):
    """The first run's strategy, and its mean so far, in rounds 1, 1 + stride, and so on."""

    strategies: Floats  # (points, actions), with no rows if there are many actions
    means: Floats
    stride: int
    total: Floats
    now: Strategy

    @classmethod
    def of(cls, now: Strategy, horizon: int) -> Path:
        size = len(now.p)
        stride = -(-horizon // PATH_POINTS)
        points = -(-horizon // stride) if size <= MAX_FOLLOWED_ACTIONS else 0
        return cls(zeros(points, size), zeros(points, size), stride, zeros(size), now)

    def stages(self) -> list[Stage]:
        return [Stage(follow, self)] if len(self.strategies) else []


@kernel
def follow(t: int, path: Path) -> None:
    for action in range(len(path.total)):
        path.total[action] += path.now.p[action, 0]
    if t % path.stride == 0:
        for action in range(len(path.total)):
            path.strategies[t // path.stride, action] = path.now.p[action, 0]
            path.means[t // path.stride, action] = path.total[action] / (t + 1)

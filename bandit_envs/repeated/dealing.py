"""Each seat is a game of arms, whose losses come from the other seat's play."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.opponent import Opponent
from bandit_envs.arrays import Floats
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.repeated.matrices import SEATS, MatrixGame

IDS = {"expected": "ExpertAdvice-v0", "full": "ExpertAdvice-v0", "bandit": "AdversarialBandit-v0"}


class Strategy(NamedTuple):
    p: Floats  # (actions, runs): this round's distribution


def env_for(game: MatrixGame, seat: str, horizon: int, feedback: str) -> Any:
    return gymnasium.make(
        IDS[checks.one_of("feedback", feedback, IDS)],
        n_arms=game.shape[SEATS.index(seat)],
        horizon=checks.whole("horizon", horizon, 1),
        adversary=Opponent(game.loss_bounds[seat]),
    )


def seed_for(seat: str, seed: int) -> int:
    """No two seats or runs share a seed, so their streams are independent."""
    return 2 * seed + SEATS.index(seat)


def dealing(feedback: str, losses: Floats, own: GameBatch, other: Action, y: Strategy) -> Stage:
    """`losses` has the player's own action first. The other player drew its action from `y`."""
    if feedback == "expected":
        return Stage(deal_expected, losses, y, own.dealt)
    if feedback == "full":
        return Stage(deal_column, losses, other, own.dealt)
    return Stage(deal_entry, losses, own.view.action, other, own.dealt)


@kernel
def multiply(matrix: Floats, y: Floats, out: Floats) -> None:
    """out = A y, in each run."""
    for i in range(matrix.shape[0]):
        fill(out[i], 0.0)
        for j in range(matrix.shape[1]):
            entry = matrix[i, j]
            for run in range(y.shape[1]):
                out[i, run] += entry * y[j, run]


@kernel
def deal_expected(t: int, losses: Floats, y: Strategy, dealt: Losses) -> None:
    multiply(losses, y.p, dealt.values)


@kernel
def deal_column(t: int, losses: Floats, other: Action, dealt: Losses) -> None:
    for i in range(len(losses)):
        for run in range(len(other.arm)):
            dealt.values[i, run] = losses[i, np.uint64(other.arm[run])]


@kernel
def deal_entry(t: int, losses: Floats, own: Action, other: Action, dealt: Losses) -> None:
    """Nothing reads the rest of the column."""
    for run in range(len(own.arm)):
        i = np.uint64(own.arm[run])
        dealt.values[i, run] = losses[i, np.uint64(other.arm[run])]

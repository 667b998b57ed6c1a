"""The arrays through which adversary, game and player meet. The last axis counts the runs."""

from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, Keys, zeros
from bandit_envs.rules import Rules


class Losses(NamedTuple):
    """One round's losses, which the player never holds."""

    values: Floats  # (size, runs): each arm's loss, or the vector of a convex loss
    offset: Floats  # (runs,): the constant term of a convex loss
    label: Floats  # (runs,): the y of a loss link(z . w, y)

    @classmethod
    def empty(cls, size: int, runs: int) -> "Losses":
        return cls(zeros(size, runs), zeros(runs), zeros(runs))


class PlayerView(NamedTuple):
    """All that a player holds: its action, its feedback and its own random keys."""

    arm: Ints  # (runs,)
    points: Floats  # (points, dim, runs)
    probabilities: Floats  # (arms, runs), filled only when asked for
    loss: Floats  # (runs,)
    revealed: Floats  # (n, runs): every expert's loss, the gradient, or the two values
    keys: Keys  # (runs,)
    low: float  # (loss - low) * scale lies in [0, 1]
    scale: float

    @classmethod
    def empty(cls, rules: Rules, runs: int) -> "PlayerView":
        return cls(
            arm=zeros(runs, dtype=np.int64),
            points=zeros(rules.n_points, rules.size, runs),
            probabilities=zeros(rules.size, runs),
            loss=zeros(runs),
            revealed=zeros(n_revealed(rules), runs),
            keys=zeros(runs, dtype=np.uint64),
            low=rules.loss_bounds[0],
            scale=1 / rules.span,
        )


def n_revealed(rules: Rules) -> int:
    """How many numbers a round reveals beyond the loss paid."""
    return {"bandit": 0, "two-point": 2}.get(rules.feedback, rules.size)

"""The arrays through which adversary, game and player meet. The last axis counts the runs."""

from typing import NamedTuple

from bandit_envs.arrays import Floats, Ints, Keys, zeros


class Losses(NamedTuple):
    """One round's losses, which the player never holds."""

    values: Floats  # (size, runs): each arm's loss, or the vector of a convex loss
    offset: Floats  # (runs,): the constant term of a convex loss
    label: Floats  # (runs,): the y of a loss link(z . w, y)
    at_points: Floats  # (2, runs): a convex loss at the one or two points played

    @classmethod
    def empty(cls, size: int, runs: int) -> Losses:
        return cls(zeros(size, runs), zeros(runs), zeros(runs), zeros(2, runs))


class Action(NamedTuple):
    """What was played, which is all that an adversary is shown."""

    arm: Ints  # (runs,)
    points: Floats  # (points, dim, runs)


class PlayerView(NamedTuple):
    """All that a player holds: its action, its feedback and its own random keys."""

    action: Action
    probabilities: Floats  # (arms, runs), filled only when asked for
    loss: Floats  # (runs,)
    revealed: Floats  # (n, runs): the feedback's other fields, one after another
    advice: Floats  # (experts, arms, runs), with no experts unless the game shows advice
    at_draw: Floats  # (arms, runs): for late feedback, the probabilities when it was played
    keys: Keys  # (runs,)
    low: float  # (loss - low) * scale lies in [0, 1]
    scale: float

    @property
    def runs(self) -> int:
        return len(self.loss)

"""Stand-ins for an opponent that lives outside the game, and that writes each round's losses."""

import dataclasses
from typing import Any

import numpy as np

from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.adversaries.convex.targets import Targets
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import LINEAR, Action, Losses
from bandit_envs.rules import Rules


@dataclasses.dataclass(frozen=True)
class Opponent(Adversary):
    """On arms. Whoever drives the game fills `dealt` before each round."""

    loss_bounds: tuple[float, float]
    in_any_units = True

    @property
    def adaptive(self) -> bool:
        return True

    def declare(self, rules: Rules) -> dict[str, Any]:
        return {"loss_bounds": self.loss_bounds}

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        return AdversaryStages([])

    def rows_from(self, actions: Floats, rules: Rules) -> Floats:
        """An action of 1 is the highest loss, and one of 0 or less is the lowest."""
        low, high = self.loss_bounds
        return np.clip(low + (high - low) * actions, low, high)

    def __str__(self) -> str:
        return "opponent"


@dataclasses.dataclass(frozen=True)
class LinearOpponent(Targets):
    """The same in a convex game, with the linear losses of the built-in adversaries."""

    loss_shape = LINEAR

    @property
    def adaptive(self) -> bool:
        return True

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        return AdversaryStages([])

    def rows_from(self, actions: Floats, rules: Rules) -> Floats:
        """The targets that these gradients stand for, once cut to a length of at most 1."""
        domain = rules.known("domain")
        gradients = domain.along(actions)
        lengths = np.linalg.norm(gradients, axis=1, keepdims=True)
        return np.asarray(-domain.outer_radius * gradients / np.maximum(lengths, 1))

    def __str__(self) -> str:
        return "opponent"


def opponent_in(rules: Rules, loss_bounds: tuple[float, float]) -> Opponent | LinearOpponent:
    return LinearOpponent() if rules.convex else Opponent(loss_bounds)

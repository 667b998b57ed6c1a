"""Playing several arms at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.actions import ActionSet, Count
from bandit_envs.core.view import Action, Losses, PlayerView
from bandit_envs.engine import Stage, fill, inner_products, kernel


@dataclass(frozen=True)
class Subsets(ActionSet):
    """A score for each arm. The `n_chosen` highest are played, the lowest index among ties, so a
    mask of 0s and 1s will do, and so will a network's output. The sum of their losses is paid.
    """

    name = "subsets"
    size: int
    n_chosen: int = 1
    n_points: int = 1  # a set is kept as the point that its mask is

    def keywords(self) -> dict[str, Any]:
        return {"n_arms": self.size, "n_chosen": self.n_chosen}

    def titles(self) -> dict[str, str]:
        return {"n_arms": f"K={self.size}", "n_chosen": f"m={self.n_chosen}"}

    def space(self) -> spaces.Space[Any]:
        return spaces.Box(-1, 1, (self.size,), np.float32)

    def shown_bounds(self) -> tuple[Any, Any]:
        return 0, 1

    def read(self, shown: Floats) -> Any:
        return shown

    def checked(self, action: Any) -> Floats:
        """The mask of the arms that these scores choose."""
        if self.is_small_mask(action):
            return np.array(action, float)
        scores = checks.finite("The action, a score for each arm,", action, (self.size,))
        mask = np.zeros(self.size)
        mask[np.argsort(-scores, kind="stable")[: self.n_chosen]] = 1
        return mask

    def is_small_mask(self, action: Any) -> bool:
        """A mask is checked several times a round, and this is much quicker than sorting it."""
        if type(action) is not np.ndarray or action.shape != (self.size,) or self.size > checks.FEW:
            return False
        listed = action.tolist()
        return (listed.count(1.0), listed.count(0.0)) == (self.n_chosen, self.size - self.n_chosen)

    def checked_batch(self, actions: Any) -> Any:
        return checks.finite("The actions", actions)

    def rows_of(self, action: Action) -> Any:
        return action.points[0].T

    def admitting(self, action: Action) -> tuple[list[Stage], dict[str, Count]]:
        return [Stage(keep_highest, self.n_chosen, action, zeros(2, len(action.arm)))], {}

    def paying(self, dealt: Losses, view: PlayerView, evaluator: Any) -> Stage:
        return Stage(pay_subset, dealt, view)

    def label(self, action: Any, names: Sequence[str]) -> str:
        arms: list[int] = np.flatnonzero(action).tolist()
        return ", ".join(names[arm] if names else str(arm) for arm in arms)


@kernel
def keep_highest(t: int, n_chosen: int, action: Action, scratch: Floats) -> None:
    """Turn the scores into a mask. An arm that has been taken is marked by minus infinity."""
    scores = action.points[0]
    n_arms, runs = scores.shape
    best = scratch[0]
    leader = scratch[1]
    for _ in range(n_chosen):
        fill(best, -math.inf)
        for arm in range(n_arms):
            for run in range(runs):
                leader[run] = arm if scores[arm, run] > best[run] else leader[run]
                best[run] = max(best[run], scores[arm, run])
        for run in range(runs):
            scores[int(leader[run]), run] = -math.inf
    for arm in range(n_arms):
        for run in range(runs):
            scores[arm, run] = scores[arm, run] == -math.inf


@kernel
def pay_subset(t: int, dealt: Losses, view: PlayerView) -> None:
    inner_products(view.action.points[0], dealt.values, view.loss)

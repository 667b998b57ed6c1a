"""What a player can play: an arm, or points of a domain."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from bandit_envs import checks
from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.core.domains import Domain
from bandit_envs.core.projections import SCRATCH_ROWS, Geometry, project
from bandit_envs.core.view import Action, Losses, PlayerView
from bandit_envs.engine import Stage, copy_into, kernel


class Count(NamedTuple):
    rounds: Ints  # (runs,)


class ActionSet:
    """Checks an action, puts it where the kernels read it, and charges its loss."""

    name: ClassVar[str]
    size: int  # the number of arms, or of a point's coordinates
    n_points: int = 0
    n_chosen: int = 1  # how many losses are paid

    @property
    def width(self) -> int:
        """How many numbers show an action in an observation."""
        return self.size * max(self.n_points, 1)

    def keywords(self) -> dict[str, Any]:
        """The env's keywords that give this action set, as JSON can hold them."""
        raise NotImplementedError

    def titles(self) -> dict[str, str]:
        """How a title spells each of them."""
        raise NotImplementedError

    def space(self) -> spaces.Space[Any]:
        raise NotImplementedError

    def shown_bounds(self) -> tuple[Any, Any]:
        """The least and the greatest of the numbers that show an action."""
        raise NotImplementedError

    def read(self, shown: Floats) -> Any:
        """The action that those numbers show."""
        raise NotImplementedError

    def checked(self, action: Any) -> Any:
        """Return one action in its plain form, or raise if it cannot be played."""
        raise NotImplementedError

    def checked_batch(self, actions: Any) -> Any:
        """The same for an array of the right shape, with an action in each row."""
        raise NotImplementedError

    def checked_chances(self, name: str, offered: Any, *runs: int) -> Floats:
        """Each arm's probability of being played, for one run or with a row for each."""
        return checks.distribution(name, offered, (*runs, self.size), self.n_chosen)

    def rows_of(self, action: Action) -> Any:
        """The actions of a batch, with a row for each run. Writing to it places an action."""
        raise NotImplementedError

    def admitting(self, action: Action) -> tuple[list[Stage], dict[str, Count]]:
        """The stages that bring any checked action into the set, and their counts for `info`."""
        return [], {}

    def paying(self, dealt: Losses, view: PlayerView, evaluator: Any) -> Stage:
        raise NotImplementedError

    def label(self, action: Any, names: Sequence[str]) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Arms(ActionSet):
    """An arm or an expert, from 0 to K - 1."""

    name = "arms"
    size: int

    def keywords(self) -> dict[str, Any]:
        return {"n_arms": self.size}

    def titles(self) -> dict[str, str]:
        return {"n_arms": f"K={self.size}"}

    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.size)

    def shown_bounds(self) -> tuple[Any, Any]:
        return 0, 1

    def read(self, shown: Floats) -> Any:
        return shown.argmax()

    def checked(self, action: Any) -> int:
        try:
            arm = action if type(action) is int else operator.index(action)
        except TypeError:
            arm = -1
        if not 0 <= arm < self.size:
            raise ValueError(
                f"The action must be an arm: one integer from 0 to {self.size - 1}. Got {action!r}."
            )
        return arm

    def checked_batch(self, actions: Any) -> Any:
        if actions.dtype.kind in "iu" and actions.min() >= 0 and actions.max() < self.size:
            return actions
        return [self.checked(action) for action in actions.tolist()]

    def rows_of(self, action: Action) -> Any:
        return action.arm

    def paying(self, dealt: Losses, view: PlayerView, evaluator: Any) -> Stage:
        return Stage(pay_arm, dealt, view)

    def label(self, action: Any, names: Sequence[str]) -> str:
        return names[action] if names else str(action)


@kernel
def pay_arm(t: int, dealt: Losses, view: PlayerView) -> None:
    for run in range(len(view.loss)):
        arm = np.uint64(view.action.arm[run])  # unsigned, which spares a test for wrap-around
        view.loss[run] = dealt.values[arm, run]


@dataclass(frozen=True)
class Points(ActionSet):
    """A point of the domain, or two in one flat array. One outside the domain is projected, and
    counted in `info["n_projected"]`; with `on_infeasible="raise"` it is refused.
    """

    name = "points"
    domain: Domain
    size: int
    n_points: int = 1
    strict: bool = False

    def keywords(self) -> dict[str, Any]:
        return {"domain": self.domain.to_dict()}

    def titles(self) -> dict[str, str]:
        return {"domain": self.domain.name, "dim": f"dim={self.size}"}

    def space(self) -> spaces.Space[Any]:
        high = self.domain.high
        low = -high if self.domain.name == "simplex" else self.domain.low  # as RL libraries expect
        low32, high32 = np.tile([low, high], self.n_points).astype(np.float32)
        return spaces.Box(low32, high32, dtype=np.float32)

    def shown_bounds(self) -> tuple[Any, Any]:
        low = self.domain.low - self.domain.tolerance
        high = self.domain.high + self.domain.tolerance
        return np.tile(low, self.n_points), np.tile(high, self.n_points)

    def read(self, shown: Floats) -> Any:
        return shown

    def checked(self, action: Any) -> Floats:
        points = checks.finite("The action", action, (self.size * self.n_points,))
        return self.refuse_outside(points) if self.strict else points

    def checked_batch(self, actions: Any) -> Any:
        points = checks.finite("The actions", actions)
        return self.refuse_outside(points) if self.strict else points

    def refuse_outside(self, actions: Floats) -> Floats:
        points = actions.reshape(-1, self.size)
        distances = self.domain.distances(points)
        if distances.max() > self.domain.tolerance:
            raise ValueError(
                f"The point {points[distances.argmax()]} lies {distances.max():.3g} outside the "
                f"{self.domain.name}. Play rules.domain.project(point), or use "
                "on_infeasible='project'."
            )
        return actions

    def rows_of(self, action: Action) -> Any:
        return action.points.reshape(-1, len(action.arm)).T

    def admitting(self, action: Action) -> tuple[list[Stage], dict[str, Count]]:
        runs = len(action.arm)
        projected = Count(zeros(runs, dtype=np.int64))
        work = zeros(self.size, runs), zeros(SCRATCH_ROWS, runs), zeros(runs, dtype=np.int64)
        stage = Stage(admit, self.domain.geometry, self.domain.tolerance, action, projected, *work)
        return [stage], {"n_projected": projected}

    def paying(self, dealt: Losses, view: PlayerView, evaluator: Any) -> Stage:
        return cast(Stage, evaluator.paying(dealt, view))

    def label(self, action: Any, names: Sequence[str]) -> str:
        sizes = np.abs(action)
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= 1e-6 * sizes.max())]
        shown = [f"{names[i] if names else f'w[{i}]'} {action[i]:.4g}" for i in largest[:6]]
        return ", ".join([*shown, "..."] if len(largest) > 6 else shown)


@kernel
def admit(
    t: int,
    domain: Geometry,
    tolerance: float,
    action: Action,
    projected: Count,
    nearest: Floats,
    scratch: Floats,
    outside: Ints,
) -> None:
    """Replace each point by its projection, unless the two differ by float64 rounding alone."""
    n_points, dim, runs = action.points.shape
    for which in range(n_points):
        point = action.points[which]
        copy_into(point, nearest)
        project(domain, 0.0, nearest, scratch)
        for run in range(runs):
            squared = 0.0
            for i in range(dim):
                squared += (point[i, run] - nearest[i, run]) ** 2
            outside[run] |= math.sqrt(squared) > tolerance
            if math.sqrt(squared) > 1e-6 * tolerance:
                for i in range(dim):
                    point[i, run] = nearest[i, run]
    for run in range(runs):
        projected.rounds[run] += outside[run]
        outside[run] = 0

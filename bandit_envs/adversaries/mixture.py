"""Several adversaries, of which each episode meets one."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary
from bandit_envs.arrays import Floats, Ints, Keys
from bandit_envs.engine import Stream, stream, uniforms
from bandit_envs.rules import Rules

MAX_MEMBERS = 10_000


def hull(intervals: list[tuple[float, float]]) -> tuple[float, float]:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


# For each fact in the Rules, how to weaken it until it is true of every member.
WEAKEST: dict[str, Callable[[list[Any]], Any]] = {
    "loss_bounds": hull,
    "gradient_bounds": hull,
    "lipschitz": max,
    "gradient_spread": max,
    "smoothness": max,
    "strong_convexity": min,
    "exp_concavity": min,
    "square_loss": all,
}


class Mixture(dict[str, Any]):
    """Draws one of `adversaries` for each episode. It is a dict, so JSON holds it if it holds them.

    An episode has the losses that the adversary drawn would deal on that seed. The Rules hold what
    is true of them all, so the player is not told which it is.

    Args:
        adversaries: A list of anything that the `adversary` keyword takes.
        weights: Their chances, in proportion. By default, all equal.
    """

    name = "mixture"

    def __init__(self, adversaries: Iterable[Any], weights: Any = None) -> None:
        is_one = isinstance(adversaries, str | os.PathLike | Mapping)
        if is_one or not isinstance(adversaries, Iterable):
            raise ValueError(
                f"A Mixture takes a list of adversaries, such as ['gap', 'drifting']. "
                f"Got {adversaries!r}."
            )
        members = list(adversaries)
        if members[:1] == [("name", self.name)]:  # `EnvSpec.to_json` rebuilds a dict from its items
            super().__init__(members)
            return
        checks.whole("The number of adversaries in a Mixture", len(members), 1, MAX_MEMBERS)
        if weights is not None:
            weights = checks.finite("weights", weights, (len(members),)).tolist()
            if min(weights) < 0 or sum(weights) == 0:
                raise ValueError(f"weights must be non-negative and not all 0, but got {weights}.")
        super().__init__(name=self.name, adversaries=members, weights=weights)

    def to_dict(self) -> dict[str, Any]:
        """The same with objects such as a `Table` as dicts too."""
        return self | {"adversaries": list(map(plain_form, self["adversaries"]))}


def plain_form(adversary: Any) -> Any:
    if callable(adversary):
        raise ValueError(f"The adversary {adversary!r} is Python code, which has no JSON form.")
    return adversary.to_dict() if hasattr(adversary, "to_dict") else adversary


class Mixed(Adversary):
    """A `Mixture` in a game. It deals nothing itself: each batch of runs plays one member."""

    convex = True

    def __init__(self, adversaries: list[Adversary], weights: list[float] | None) -> None:
        shares = np.ones(len(adversaries)) if weights is None else np.array(weights)
        self.adversaries: list[Adversary] = []
        self.chances: list[float] = []
        for adversary, share in zip(adversaries, (shares / shares.sum()).tolist(), strict=True):
            inner = adversary.chances if isinstance(adversary, Mixed) else [1.0]
            self.adversaries += adversary.members
            self.chances += [share * chance for chance in inner]
        self.on_simplex = any(one.on_simplex for one in self.members)

    @property
    def members(self) -> list[Adversary]:
        return self.adversaries

    def drawn(self, keys: Keys) -> Ints:
        """The number of the member that each run meets."""
        partial_sums = np.cumsum(self.chances)
        targets: Floats = uniforms(stream(keys, Stream.MIXTURE), 1)[0] * partial_sums[-1]
        return np.searchsorted(partial_sums[:-1], targets, side="right")

    @property
    def adaptive(self) -> bool:
        return any(one.adaptive for one in self.members)

    @property
    def size(self) -> int | None:
        return self.agreed("arms or coordinates", lambda one: one.size)

    @property
    def rounds(self) -> int | None:
        return min((one.rounds for one in self.members if one.rounds), default=None)

    @property
    def labels(self) -> tuple[str, ...]:
        named = {one.labels for one in self.members if one.labels}
        return named.pop() if len(named) == 1 else ()

    def count_experts(self, rules: Rules) -> int:
        return self.agreed("experts", lambda one: one.count_experts(rules)) or rules.size

    def agreed(self, what: str, count: Callable[[Adversary], int | None]) -> int | None:
        holders = {number: one for one in self.members if (number := count(one))}
        if len(holders) > 1:
            each = " and ".join(f"{one} has {number}" for number, one in holders.items())
            raise ValueError(f"A Mixture needs one number of {what}, but {each}.")
        return next(iter(holders), None)

    def declare(self, rules: Rules) -> dict[str, Any]:
        declared = [dataclasses.replace(rules, **one.declare(rules)) for one in self.members]
        if any(own.awake is not None for own in declared):
            raise ValueError(
                "The Rules say who is awake, so a Mixture cannot hold sleeping experts. Read that "
                "table with missing='hold' or 'drop'."
            )
        facts = {name: [getattr(own, name) for own in declared] for name in WEAKEST}
        return {name: WEAKEST[name](each) for name, each in facts.items() if None not in each}

    def check_sweep(self, over: str) -> None:
        for one in self.members:
            one.check_sweep(over)

    def identity(self) -> Any:
        return [one.identity() for one in self.members], self.chances

    def to_dict(self) -> dict[str, Any]:
        return Mixture(self.members, self.chances).to_dict()

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.members[:3]))
        more = f" and {len(self.members) - 3:,} more" if len(self.members) > 3 else ""
        return f"mixture({shown}{more})"

"""Turns an env's keywords into a game's fixed description."""

import dataclasses
from typing import Any

from bandit_envs import checks
from bandit_envs.adversaries import Adversary, make_adversary
from bandit_envs.domains import make_domain
from bandit_envs.losses import Form
from bandit_envs.rules import IDS, Rules

KEYWORDS = {
    False: ("n_arms", "horizon", "adversary"),
    True: ("dim", "domain", "horizon", "adversary", "on_infeasible"),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Setup:
    """Everything about a game that no seed or action changes. Players see only `rules`."""

    rules: Rules
    adversary: Adversary
    form: Form | None  # None for arms, and for convex losses that are a user's functions
    strict: bool  # whether a point outside the domain is refused rather than projected
    solved: dict[int, Any] = dataclasses.field(default_factory=dict)  # a solver's answers, by round

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the arms or coordinates."""
        return self.adversary.labels or tuple(map(str, range(self.rules.size)))


def make_setup(id: str, **keywords: Any) -> Setup:
    convex, feedback = IDS[id]
    for name in keywords:
        checks.one_of(f"keyword of {id}", name, KEYWORDS[convex])
    given = {name: value for name, value in keywords.items() if value is not None}
    adversary = make_adversary(
        given.get("adversary", "quadratic" if convex else "alternating"), convex
    )

    size_name = "dim" if convex else "n_arms"
    size = given.get(size_name, adversary.size)
    horizon = given.get("horizon", adversary.rounds or 1000)
    if convex:
        domain = make_domain(
            given.get("domain", "simplex" if adversary.on_simplex else "ball"), size
        )
        rules = Rules(domain=domain, horizon=horizon, feedback=feedback)
        if adversary.on_simplex and domain.name != "simplex":
            raise ValueError(f"{adversary} is played on the simplex. Leave the domain out.")
    else:
        rules = Rules(n_arms=10 if size is None else size, horizon=horizon, feedback=feedback)

    if size not in (None, rules.size) or adversary.size not in (None, rules.size):
        source = f"{adversary} has {adversary.size}" if adversary.size else f"dim is {size}"
        raise ValueError(
            f"The game's {size_name} is {rules.size}, but {source}. Give just one size."
        )
    if adversary.rounds and horizon > adversary.rounds:
        raise ValueError(
            f"horizon is {horizon}, but {adversary} has only {adversary.rounds} rounds. "
            "Leave horizon out to play them all."
        )
    policy = checks.one_of(
        "on_infeasible", given.get("on_infeasible", "project"), ("project", "raise")
    )
    rules = dataclasses.replace(rules, **adversary.declare(rules))
    return Setup(rules, adversary, adversary.form(rules) if convex else None, policy == "raise")

"""Turns an env's keywords into a game's fixed description."""

import dataclasses
import functools
from typing import Any

from bandit_envs import checks
from bandit_envs.adversaries import Adversary, make_adversary
from bandit_envs.arrays import Floats
from bandit_envs.core.domains import make_domain
from bandit_envs.core.families import LossFamily
from bandit_envs.rules import IDS, Rules

KEYWORDS = {
    False: ("n_arms", "horizon", "adversary"),
    True: ("dim", "domain", "horizon", "adversary", "on_infeasible"),
}


@dataclasses.dataclass(frozen=True, eq=False)
class GameSpec:
    """Everything about a game that no seed or action changes. Players see only `rules`."""

    rules: Rules
    adversary: Adversary
    form: LossFamily | None  # None for arms, and for convex losses that are a user's functions
    strict: bool  # whether a point outside the domain is refused rather than projected
    solved: dict[int, Any] = dataclasses.field(default_factory=dict)  # a solver's answers, by round

    @functools.cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest loss of each round, in a convex game on data."""
        return self.adversary.loss_ranges(self.rules)  # type: ignore[attr-defined, no-any-return]

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the arms or coordinates."""
        return self.adversary.labels or tuple(map(str, range(self.rules.size)))


def with_adversary(setup: GameSpec, adversary: Any) -> GameSpec:
    """The same game against another adversary, whose losses must fit the game's spaces."""
    old = setup.rules
    size = {"domain": old.domain} if old.convex else {"n_arms": old.n_arms}
    new = make_spec(old.id, adversary=adversary, horizon=old.horizon, **size)
    kept = ["loss_bounds", "gradient_bounds"] if old.feedback == "gradient" else ["loss_bounds"]
    for name in kept:
        present, needed = getattr(old, name), getattr(new.rules, name)
        if present and not (needed and present[0] <= needed[0] and needed[1] <= present[1]):
            raise ValueError(
                f"This env observes within the {name} {present}, but {new.adversary} has {needed}. "
                "Make the env with the adversary whose bounds are widest, or make a new env."
            )
    rules = dataclasses.replace(new.rules, **{name: getattr(old, name) for name in kept})
    return dataclasses.replace(new, rules=rules, strict=setup.strict)


def make_spec(id: str, **keywords: Any) -> GameSpec:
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
    return GameSpec(rules, adversary, adversary.form(rules) if convex else None, policy == "raise")

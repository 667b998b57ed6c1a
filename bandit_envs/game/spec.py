"""Turns an env's keywords into a game's fixed description."""

import dataclasses
import functools
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries import make_adversary
from bandit_envs.adversaries.base import Adversary
from bandit_envs.adversaries.mixture import Mixed
from bandit_envs.arrays import Floats, Ints, Keys
from bandit_envs.core import ActionSet, LossFamily, Points, make_domain
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GameType
from bandit_envs.rules import Rules


@dataclasses.dataclass(frozen=True, eq=False)
class GameSpec:
    """Everything about a game that no seed or action changes. Players see only `rules`."""

    game_type: GameType
    rules: Rules
    actions: ActionSet  # those of the rules, with the env's policy on points outside the domain
    adversary: Adversary
    family: LossFamily | None  # None for arms, and for convex losses that are a user's functions
    has_functions: bool = False  # whether this or another member of its mixture has such losses
    solved: dict[int, Any] = dataclasses.field(default_factory=dict)  # a solver's answers, by round

    @functools.cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest loss of each round, in a convex game on data."""
        return self.adversary.loss_ranges(self.rules)  # type: ignore[attr-defined, no-any-return]

    @property
    def members(self) -> list[GameSpec]:
        """The same game against each adversary that an episode may meet."""
        return self._members if isinstance(self.adversary, Mixed) else [self]

    @functools.cached_property
    def _members(self) -> list[GameSpec]:
        return [
            dataclasses.replace(self, adversary=one, family=family_of(one, self.rules), solved={})
            for one in self.adversary.members
        ]

    def member_for(self, keys: Keys) -> GameSpec:
        """The game of runs that all meet one adversary."""
        if not isinstance(self.adversary, Mixed):
            return self
        (number,) = set(self.adversary.drawn(keys).tolist())
        return self.members[int(number)]

    def groups(self, keys: Keys) -> list[Ints]:
        """The places of the keys whose runs can share a batch."""
        if not isinstance(self.adversary, Mixed):
            return [np.arange(len(keys))]
        drawn = self.adversary.drawn(keys)
        return [np.flatnonzero(drawn == number) for number in dict.fromkeys(drawn.tolist())]

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the arms or coordinates."""
        return self.adversary.labels or tuple(map(str, range(self.rules.size)))

    @property
    def rival_labels(self) -> tuple[str, ...]:
        """The names, if any, of those among whom the best in hindsight is found."""
        experts = self.adversary.expert_labels if self.rules.n_experts else ()
        return experts or self.adversary.labels


def with_adversary(spec: GameSpec, adversary: Any) -> GameSpec:
    """The same game against another adversary, whose losses must fit the game's spaces."""
    old = spec.rules
    given = spec.actions.keywords() | vars(old.model) | {"horizon": old.horizon}
    given |= {"delay": old.delay} if old.delay else {}
    new = make_spec(spec.game_type, adversary=adversary, **given)
    if new.rules.n_experts != old.n_experts:
        raise ValueError(
            f"This env shows the advice of {old.n_experts} experts, but {new.adversary} has "
            f"{new.rules.n_experts}. Make a new env."
        )
    shown = [field.bounds for field in old.model.fields if isinstance(field.bounds, str)]
    kept = {name: getattr(old, name) for name in ["loss_bounds", *shown]}
    for name, present in kept.items():
        needed = getattr(new.rules, name)
        if present and not (needed and present[0] <= needed[0] and needed[1] <= present[1]):
            raise ValueError(
                f"This env observes within the {name} {present}, but {new.adversary} has {needed}. "
                "Make the env with the adversary whose bounds are widest, or make a new env."
            )
    rules = dataclasses.replace(new.rules, **kept)
    return dataclasses.replace(new, rules=rules, actions=spec.actions)


def make_spec(game: GameType, **keywords: Any) -> GameSpec:
    model_type = MODELS[checks.one_of("name of a feedback model", game.feedback, MODELS)]
    model_options = checks.signature_of(model_type).parameters
    for name in keywords:
        checks.one_of(f"keyword of {game.id}", name, [*game.defaults, *model_options])
    given = {name: value for name, value in keywords.items() if value is not None}
    model = checks.construct(
        model_type, {name: given[name] for name in model_options & given.keys()}
    )
    convex = game.actions == Points.name
    adversary = make_adversary(given.get("adversary", game.defaults["adversary"]), convex)

    size = given.get(game.size_keyword, adversary.size)
    horizon = given.get("horizon", adversary.rounds or game.defaults["horizon"])
    shape: dict[str, Any] = {"n_arms": game.defaults[game.size_keyword] if size is None else size}
    if convex:
        usual = "simplex" if adversary.on_simplex else game.defaults["domain"]
        shape = {"domain": make_domain(given.get("domain", usual), size)}
        if adversary.on_simplex and shape["domain"].name != "simplex":
            raise ValueError(f"{adversary} is played on the simplex. Leave the domain out.")
    shape |= {name: given.get(name, game.defaults.get(name)) for name in ("n_chosen", "delay")}
    rules = Rules(horizon=horizon, feedback=model.name, model=model, **shape)

    if size not in (None, rules.size) or adversary.size not in (None, rules.size):
        source = f"{adversary} has {adversary.size}" if adversary.size else f"dim is {size}"
        raise ValueError(
            f"The game's {game.size_keyword} is {rules.size}, but {source}. Give just one size."
        )
    if adversary.rounds and horizon > adversary.rounds:
        raise ValueError(
            f"horizon is {horizon}, but {adversary} has only {adversary.rounds} rounds. "
            "Leave horizon out to play them all."
        )
    model.check(rules.size)
    experts = adversary.count_experts(rules) if model.shows_advice else None
    rules = dataclasses.replace(rules, n_experts=experts, **adversary.declare(rules))
    actions: Any = rules.actions
    policy = given.get("on_infeasible", "project")
    if checks.one_of("on_infeasible", policy, ("project", "raise")) == "raise":
        actions = dataclasses.replace(actions, strict=True)
    has_functions = convex and any(one.family(rules) is None for one in adversary.members)
    return GameSpec(game, rules, actions, adversary, family_of(adversary, rules), has_functions)


def family_of(adversary: Adversary, rules: Rules) -> LossFamily | None:
    return adversary.family(rules) if rules.convex else None

"""What can and cannot be changed on an env that has been made."""

import dataclasses
from collections.abc import Collection
from typing import Any

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary
from bandit_envs.game.spec import GameSpec, with_adversary
from bandit_envs.rules import Rules

FIXED = ("rules", "n_arms", "n_chosen", "delay", "dim", "domain", "horizon", "on_infeasible")


class Changeable:
    """Part of the single and the vector envs. Only the adversary can change."""

    game_spec: GameSpec
    spec: Any

    @property
    def rules(self) -> Rules:
        """What a player may know in advance."""
        return self.game_spec.rules

    @property
    def adversary(self) -> Adversary:
        """Who deals the episodes to come. Assign anything that the keyword takes."""
        return self.game_spec.adversary

    @adversary.setter
    def adversary(self, adversary: Any) -> None:
        self.game_spec = with_adversary(self.game_spec, adversary)
        if self.spec is not None:
            size = self.game_spec.game_type.size_keyword
            keywords = {
                "adversary": adversary,
                size: self.rules.size,
                "horizon": self.rules.horizon,
            }
            if self.rules.domain is not None:
                keywords["domain"] = self.spec.kwargs.get("domain") or self.rules.domain.name
            self.spec = dataclasses.replace(self.spec, kwargs=self.spec.kwargs | keywords)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in FIXED:
            raise AttributeError(
                f"An env's {name} cannot change, as only its adversary can. Make a new env."
            )
        super().__setattr__(name, value)

    def take_options(self, options: dict[str, Any] | None, others: Collection[str] = ()) -> None:
        """Act on the options of `reset`, and refuse any that would be ignored."""
        for name in options or ():
            checks.one_of("option of reset", name, ["adversary", *others])
        if options and "adversary" in options:
            self.adversary = options["adversary"]

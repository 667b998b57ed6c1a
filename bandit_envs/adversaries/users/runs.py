"""Calls a user's adversary in Python, once for each run, and checks what it returns."""

import copy
import functools
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import AdversaryStages
from bandit_envs.adversaries.functions import LossFunctions, outside
from bandit_envs.adversaries.users.calls import Call
from bandit_envs.adversaries.users.means import holding_to_means
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import Action, Losses
from bandit_envs.engine import PythonStage, Stream, stream
from bandit_envs.isolation.copies import Copies
from bandit_envs.rules import Rules


class AdversaryRuns:
    """Each run's own copy of the user's code, with its generator and past actions."""

    def __init__(
        self, deal: Call, means: Call | None, rules: Rules, keys: Keys, action: Action
    ) -> None:
        self.deal_call = deal
        self.means_call = means
        self.rules = rules
        self.allowed_losses = rules.allowed_losses
        self.adaptive = deal.takes("actions")
        self.copies = copies_of(deal, means, rules, keys)
        self.supplies: list[dict[str, Any]] = [
            {"rng": np.random.default_rng(key)} for key in stream(keys, Stream.LOSSES).tolist()
        ]
        if deal.takes("rules") or (means and means.takes("rules")):
            for supplies in self.supplies:
                supplies["rules"] = copy.deepcopy(rules)
        self.action = action
        self.action_set = rules.actions
        first = self.action_set.rows_of(action)
        self.actions = np.zeros((len(keys), 16, *first.shape[1:]), first.dtype)

    def stages(self, dealt: Losses) -> AdversaryStages:
        rules = self.rules
        runs = len(self.supplies)
        functions = LossFunctions(rules, runs) if rules.convex else None
        if functions:
            deal = PythonStage(self.deal_functions, functions)
        else:
            deal = PythonStage(self.deal_losses, dealt)
        watch = [PythonStage(self.watch)] if self.adaptive else []
        stages = AdversaryStages([deal], None, watch, functions)
        if self.means_call is None:
            return stages
        expected = Losses.empty(rules.size, runs)
        mean_functions = LossFunctions(rules, runs) if rules.convex else None
        if mean_functions:
            expect = PythonStage(self.expect_functions, mean_functions, expected)
        else:
            expect = PythonStage(self.expect_losses, expected)
        return stages._replace(
            expected=expected,
            expect=[expect, *holding_to_means(rules, dealt, expected)],
            mean_functions=mean_functions,
        )

    def deal(self, t: int) -> list[Any]:
        for run, supplies in enumerate(self.supplies):
            supplies["t"] = t
            if self.adaptive:
                supplies["actions"] = self.actions[run, :t]
                supplies["actions"].flags.writeable = False
        return self.copies.call(t, [self.deal_call.arguments(one) for one in self.supplies])

    def means(self) -> list[Any]:
        """Those of the round that has just been dealt."""
        assert self.means_call is not None
        return [
            own.call(own.roots[1], *positional, **named)
            for own, (positional, named) in zip(
                self.copies.runs, map(self.means_call.arguments, self.supplies), strict=True
            )
        ]

    def watch(self, t: int) -> None:
        if t == self.actions.shape[1]:
            self.actions = np.concatenate([self.actions, np.zeros_like(self.actions)], axis=1)
        self.actions[:, t] = self.action_set.rows_of(self.action)

    def deal_losses(self, t: int, dealt: Losses) -> None:
        for run, given in enumerate(self.deal(t)):
            dealt.values[:, run] = self.checked(t, "losses", given)

    def expect_losses(self, t: int, expected: Losses) -> None:
        for run, given in enumerate(self.means()):
            expected.values[:, run] = self.checked(t, "means", given)

    def checked(self, t: int, what: str, given: Any) -> Floats:
        values = checks.finite(f"The adversary's {what}", given, (self.rules.size,))
        if not checks.within(values, *self.allowed_losses):
            raise arm_outside(self.rules, t, what, values)
        return values

    def deal_functions(self, t: int, functions: LossFunctions) -> None:
        self.keep(t, "the adversary", self.deal(t), functions)

    def expect_functions(self, t: int, functions: LossFunctions, expected: Losses) -> None:
        self.keep(t, "means", self.means(), functions)
        functions.evaluate(t, expected, self.action)

    def keep(self, t: int, source: str, given: list[Any], functions: LossFunctions) -> None:
        for run, function in enumerate(given):
            if not callable(function):
                raise ValueError(
                    f"In a convex game {source} must return a function of the point, such as "
                    f"`lambda w: w @ w`, but it returned {function!r}."
                )
            # It may read the variables that its run has its own copies of.
            functions.history[run][t:] = [functools.partial(self.copies.runs[run].call, function)]


def copies_of(deal: Call, means: Call | None, rules: Rules, keys: Keys) -> Copies:
    """For each key, the two callables as `roots`, copied together so that they share state."""
    functions = [call.with_options() for call in (deal, means) if call]
    own_keys = stream(keys, Stream.ADVERSARYS_GENERATORS).tolist()
    return Copies(functions, own_keys, rules.known("horizon"))


def arm_outside(rules: Rules, t: int, what: str, values: Floats) -> ValueError:
    """The error for losses or means, with the arms on their last axis, that leave the bounds."""
    low, high = rules.allowed_losses
    place = tuple(np.argwhere((values < low) | (values > high))[0])
    mean = "a mean of " if what == "means" else ""
    return outside("loss_bounds", rules, f"round {t}, arm {place[-1]} has {mean}{values[place]:g}")

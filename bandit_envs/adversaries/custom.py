"""A user's own adversary, in plain Python."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.adversaries.functions import LossFunctions, outside
from bandit_envs.arrays import Keys
from bandit_envs.core import Action, Losses
from bandit_envs.engine import PythonStage, Stream, stream
from bandit_envs.isolation.copies import Copies
from bandit_envs.rules import Rules

BOUNDS = ("loss_bounds", "lipschitz", "gradient_bounds", "strong_convexity", "smoothness")


class Custom(Adversary):
    """Losses from a function: `deal(t, rng)` if oblivious, `deal(t, actions, rng)` if adaptive.

    `t` counts from 0, `actions` holds those played before round t, and `rng` is the run's own NumPy
    generator. On arms, return every arm's loss. In a convex game, return a function of the point w
    that gives the loss, or the pair (loss, gradient). Pass a bare function as `adversary` if its
    losses lie in [0, 1]; use this class to declare other bounds.

    Args:
        deal: The function, or a callable object. Each run plays its own copy of any state.
        bounds: Any of the `Rules` fields `loss_bounds`, `lipschitz`, `gradient_bounds`,
            `strong_convexity` and `smoothness`.
    """

    convex = True
    in_any_units = True

    def __init__(self, deal: Callable[..., Any], **bounds: Any) -> None:
        for name in bounds:
            checks.one_of("option of Custom", name, BOUNDS)
        self.deal = deal
        self.bounds = {name: value for name, value in bounds.items() if value is not None}
        names = [
            one.name
            for one in inspect.signature(deal).parameters.values()
            if one.kind <= one.POSITIONAL_OR_KEYWORD
            and (one.default is one.empty or one.name == "rng")
        ]
        self.arity = len(names)
        if self.arity not in (2, 3) or names[-1] == "actions":
            raise ValueError(
                f"The adversary {self} takes ({', '.join(names)}). "
                "Write it as f(t, rng), or as f(t, actions, rng) if it reacts to the player."
            )

    @property
    def adaptive(self) -> bool:
        return self.arity == 3

    def declare(self, rules: Rules) -> dict[str, Any]:
        return self.bounds

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        runs = AdversaryRuns(self, rules, keys, action)
        watch = [PythonStage(runs.watch)] if self.adaptive else []
        if not rules.convex:
            return AdversaryStages([PythonStage(runs.deal_losses, dealt)], watch=watch)
        functions = LossFunctions(rules, len(keys))
        return AdversaryStages(
            [PythonStage(runs.deal_functions, functions)], None, watch, functions
        )

    def to_dict(self) -> dict[str, Any]:
        raise ValueError(f"The adversary {self} is Python code, which has no JSON form.")

    def __str__(self) -> str:
        return str(getattr(self.deal, "__name__", type(self.deal).__name__))


class AdversaryRuns:
    """Each run's own copy of the user's function, with its generator and past actions."""

    def __init__(self, adversary: Custom, rules: Rules, keys: Keys, action: Action) -> None:
        self.rules = rules
        self.allowed_losses = rules.allowed_losses
        self.adaptive = adversary.adaptive
        own_keys = stream(keys, Stream.ADVERSARYS_GENERATORS).tolist()
        self.copies = Copies(adversary.deal, own_keys, rules.known("horizon"))
        self.rngs = [np.random.default_rng(key) for key in stream(keys, Stream.LOSSES).tolist()]
        self.action = action
        self.action_set = rules.actions
        first = self.action_set.rows_of(action)
        self.actions = np.zeros((len(keys), 16, *first.shape[1:]), first.dtype)

    def deal(self, t: int) -> list[Any]:
        if not self.adaptive:
            return self.copies.call(t, [(t, rng) for rng in self.rngs])
        past = self.actions[:, :t]
        past.flags.writeable = False
        return self.copies.call(t, [(t, past[run], rng) for run, rng in enumerate(self.rngs)])

    def watch(self, t: int) -> None:
        if t == self.actions.shape[1]:
            self.actions = np.concatenate([self.actions, np.zeros_like(self.actions)], axis=1)
        self.actions[:, t] = self.action_set.rows_of(self.action)

    def deal_losses(self, t: int, dealt: Losses) -> None:
        low, high = self.allowed_losses
        for run, given in enumerate(self.deal(t)):
            losses = checks.finite("The adversary's losses", given, (self.rules.size,))
            if not checks.within(losses, low, high):
                arm = np.flatnonzero((losses < low) | (losses > high))[0]
                raise outside(
                    "loss_bounds", self.rules, f"round {t}, arm {arm} has {losses[arm]:g}"
                )
            dealt.values[:, run] = losses

    def deal_functions(self, t: int, functions: LossFunctions) -> None:
        for run, function in enumerate(self.deal(t)):
            if not callable(function):
                raise ValueError(
                    "In a convex game the adversary must return a function of the point, such as "
                    f"`lambda w: w @ w`, but it returned {function!r}."
                )
            # It may read the variables that its run has its own copies of.
            functions.history[run][t:] = [functools.partial(self.copies.runs[run].call, function)]

"""A user's own adversary: its function, its options, and what it declares."""

import copy
import functools
import inspect
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.adversaries.users.batch import BatchAdversary, BatchRuns
from bandit_envs.adversaries.users.calls import Call, call_for_means, call_to_deal, parameters_of
from bandit_envs.adversaries.users.runs import AdversaryRuns
from bandit_envs.arrays import Keys
from bandit_envs.core import Action, Losses
from bandit_envs.inspection.names import names_in
from bandit_envs.inspection.options import (
    constructor_defaults,
    is_default,
    rebuilt,
    stored_arguments,
    with_brackets,
)
from bandit_envs.isolation.freezing import is_code
from bandit_envs.isolation.rows import rows_for
from bandit_envs.rules import Rules
from bandit_envs.translation.marking import is_jitted, keep_sources

BOUNDS = ("loss_bounds", "lipschitz", "gradient_bounds", "strong_convexity", "smoothness")
EMPTY = inspect.Parameter.empty


class Custom(Adversary):
    """Losses from a function: `deal(t, rng)` if oblivious, `deal(t, actions, rng)` if adaptive.

    `t` counts from 0, `actions` holds those played before round t, and `rng` is the run's own NumPy
    generator. A parameter named `rules` gets the game's Rules. On arms, return every arm's loss. In
    a convex game, return a function of the point w that gives the loss, or the pair (loss,
    gradient). Pass a bare function as `adversary` if its losses lie in [0, 1]; use this class to
    declare other bounds or the means, or to set options.

    Args:
        deal: The function, a callable object or a `BatchAdversary`. Each run has its own state.
        means: For pseudo-regret: a number for each arm; a function `means(t)`, which may also name
            `rules` and the options; or the name of the object's attribute or method.
        keywords: Any of the `Rules` fields `loss_bounds`, `lipschitz`, `gradient_bounds`,
            `strong_convexity` and `smoothness`; and options, which are the function's parameters
            with defaults and the arguments of the object's constructor.
    """

    convex = True
    in_any_units = True
    rows = 1  # that a `BatchAdversary` is filled up to

    def __init__(self, deal: Any, *, means: Any = None, **keywords: Any) -> None:
        self.keywords: dict[str, Any] = {}  # the options that go to each call
        if isinstance(deal, functools.partial):
            self.keywords = dict(deal.keywords)
            deal = functools.partial(deal.func, *deal.args) if deal.args else deal.func
        if isinstance(deal, BatchAdversary):
            if means is None and inspect.isroutine(getattr(type(deal), "means", None)):
                means = "means"
            deal = deal.deal
        self.deal = deal
        self.means = means
        if inspect.ismethod(means) and means.__self__ is self.holder:
            self.means = means.__name__  # so that it follows the object when that is rebuilt
        self.bounds = {name: keywords[name] for name in BOUNDS if keywords.get(name) is not None}
        self.refuse_double_meanings()
        keep_sources(deal, (deal, self.means, *self.keywords.values(), *keywords.values()))
        self.set_options({name: value for name, value in keywords.items() if name not in BOUNDS})

    def refuse_double_meanings(self) -> None:
        """A keyword that declares something must not look as if it set an option."""
        declared = dict(self.bounds)
        if not (self.means is None or isinstance(self.means, str) or callable(self.means)):
            declared["means"] = self.means
        for name, value in (self.call_defaults() | self.keywords).items():
            if name in declared and not np.array_equal(value, declared[name]):
                raise ValueError(
                    f"{name}= declares a fact to Custom, and does not set the parameter {name} of "
                    f"{self}. Set that too, by functools.partial(f, {name}=...)."
                )

    def set_options(self, changes: dict[str, Any]) -> None:
        """Set them, and work out the two calls."""
        parameters = checks.signature_of(self.deal).parameters.values()
        of_call = [one.name for one in parameters if one.name not in ("rules", "rng")][1:]
        of_object = {
            name: value
            for name, value in changes.items()
            if name in self.object_options() and name not in of_call
        }
        if all(one.kind is not one.VAR_KEYWORD for one in parameters):
            known = [*BOUNDS, "means", *of_call, *self.object_options()]
            for name in changes:
                checks.one_of("option of Custom", name, known)
        if of_object:
            holder = rebuilt(self.holder, of_object)
            self.deal = holder if self.deal is self.holder else getattr(holder, self.deal.__name__)
        self.keywords = self.keywords | {
            name: value for name, value in changes.items() if name not in of_object
        }
        if not self.batched:
            self.deal_call = call_to_deal(self.deal, self.keywords, self.name)
        elif self.keywords:
            raise ValueError(f"{self.name} takes its options in __init__, and not in deal.")
        else:
            self.deal_call = Call(self.deal, ("t",))
        self.means_call: Call | None = None
        if self.means is None:
            return
        if self.adaptive:
            raise ValueError(
                f"{self} reacts to the player, so it has no means that are fixed in advance. "
                "Leave means out, and use kind='realised' or 'policy'."
            )
        self.means_call = call_for_means(self.means, self.holder, self.options())

    @property
    def holder(self) -> Any:
        """The object that deals, or None for a function."""
        holder = getattr(self.deal, "__self__", self.deal)
        return None if is_code(holder) or isinstance(holder, functools.partial) else holder

    @property
    def batched(self) -> bool:
        return isinstance(self.holder, BatchAdversary)

    def batch_rows(self, rules: Rules) -> int:
        return rows_for(self.holder, rules.size) if self.batched else 0

    def object_options(self) -> dict[str, Any]:
        return {} if self.holder is None else stored_arguments(self.holder)

    def call_defaults(self) -> dict[str, Any]:
        return {
            one.name: one.default
            for one in parameters_of(self.deal)
            if one.default is not EMPTY and one.name not in ("rules", "rng")
        }

    def options(self) -> dict[str, Any]:
        return self.object_options() | self.call_defaults() | self.keywords

    def with_options(self, **changes: Any) -> Custom:
        for name in changes:
            checks.one_of(f"option of {self.name}", name, self.options())
            of_object = name not in self.call_defaults() | self.keywords
            if not (of_object and isinstance(self.means, str)):
                self.refuse_stale_means(name, name)
        changed = copy.copy(self)
        changed.set_options(changes)
        return changed

    def check_sweep(self, over: str) -> None:
        function = self.deal if inspect.isroutine(self.deal) else type(self.deal).__call__
        code = getattr(inspect.unwrap(function), "__code__", None)
        reads_it = self.deal_call.takes("rules") and code and over in names_in(code).read
        if reads_it and not isinstance(self.means, str):
            self.refuse_stale_means(over, "rules")

    def refuse_stale_means(self, changed: str, parameter: str) -> None:
        if self.means_call and not self.means_call.takes(parameter):
            raise ValueError(
                f"The means of {self} would stay as they are while {changed} changes. Give them as "
                f"a function that takes it: means=lambda t, {parameter}: ..."
            )

    @property
    def adaptive(self) -> bool:
        return hasattr(self.holder, "watch") if self.batched else self.deal_call.takes("actions")

    def declare(self, rules: Rules) -> dict[str, Any]:
        if not self.batched:
            return self.bounds
        if rules.convex:
            raise ValueError(
                f"{self} is a BatchAdversary, which plays only games of arms. In a convex game, "
                "write f(t, rng), which returns one run's loss as a function of the point."
            )
        return {"loss_bounds": self.holder.loss_bounds} | self.bounds

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        given = self.deal_call, self.means_call, rules, keys, action
        if self.batched:
            return BatchRuns(*given, self.rows).stages(dealt)
        if is_jitted(self.deal):
            from bandit_envs.adversaries.users.jitted import (
                JitRuns,  # the translator is slow to import
            )

            return JitRuns(*given, dealt).stages(dealt)
        return AdversaryRuns(*given).stages(dealt)

    def to_dict(self) -> dict[str, Any]:
        raise ValueError(f"The adversary {self} is Python code, which has no JSON form.")

    @property
    def name(self) -> str:
        if self.batched:
            return type(self.holder).__name__
        deal = self.deal.func if isinstance(self.deal, functools.partial) else self.deal
        return str(getattr(deal, "__name__", type(deal).__name__))

    def title(self, *without: str) -> str:
        defaults = {} if self.holder is None else constructor_defaults(type(self.holder))
        defaults |= self.call_defaults()
        changed = {
            name: value
            for name, value in self.options().items()
            if not is_default(value, defaults.get(name, EMPTY))
        }
        return with_brackets(self.name, changed, *without)

    def __str__(self) -> str:
        return self.title()

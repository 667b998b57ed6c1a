"""The adversaries, and how a name, a dict, a function or an object becomes one."""

import importlib
from typing import Any

from bandit_envs import checks
from bandit_envs.adversaries.arms import adaptive, bernoulli, killers  # noqa: F401
from bandit_envs.adversaries.base import NAMED, Adversary
from bandit_envs.adversaries.convex import chase, fixed, moving  # noqa: F401
from bandit_envs.adversaries.custom import Custom

__all__ = ["DATA", "NAMED", "Adversary", "Custom", "data_class", "make_adversary"]

DATA = ("table", "portfolio", "forecasts", "supervised")


def data_class(name: str) -> Any:
    return getattr(importlib.import_module("bandit_envs"), name.capitalize())


def make_adversary(spec: Any, convex: bool) -> Adversary:
    if isinstance(spec, type) and issubclass(spec, Adversary):
        spec = spec()
    if isinstance(spec, Adversary):
        adversary = spec
    elif callable(spec):
        adversary = Custom(spec)
    elif isinstance(spec, str | dict):
        options = dict(spec) if isinstance(spec, dict) else {"name": spec}
        name = options.pop("name", None)
        if not isinstance(name, str) or name not in NAMED:
            fitting = [name for name, kind in NAMED.items() if kind.plays(convex)]
            checks.one_of("adversary", name, [*fitting, *DATA])
        adversary = checks.construct(data_class(name) if name in DATA else NAMED[name], options)
    else:
        raise ValueError(
            "adversary must be a name, a dict with a name, a function or an object such as "
            f"Table(losses), but got a {type(spec).__name__}."
        )
    if not adversary.plays(convex):
        game, id = (
            ("games of arms", "AdversarialBandit") if convex else ("convex games", "ConvexBandit")
        )
        raise ValueError(f"{adversary} plays only {game}. Use an id such as {id}-v0.")
    return adversary

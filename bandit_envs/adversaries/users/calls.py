"""Which of a user's callables is called with which arguments. Nothing here plays a round."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.inspection.options import VARIADIC


class Call(NamedTuple):
    """`function(*positional, **named, **options)`.

    `positional` and `named` list what the game supplies: "t", "actions", "rng" or "rules".
    """

    function: Callable[..., Any]
    positional: tuple[str, ...] = ()
    named: Mapping[str, str] = {}  # from a parameter's name to what it is supplied with
    options: Mapping[str, Any] = {}

    def takes(self, name: str) -> bool:
        return name in (*self.positional, *self.named.values(), *self.options)

    def with_options(self) -> Callable[..., Any]:
        """The callable that lacks only what the game supplies."""
        return functools.partial(self.function, **self.options) if self.options else self.function

    def arguments(self, supplies: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        positional = [supplies[supply] for supply in self.positional]
        return positional, {name: supplies[supply] for name, supply in self.named.items()}


@dataclasses.dataclass(frozen=True, eq=False)
class Constant:
    """Means that were given as numbers."""

    values: Floats

    def __call__(self) -> Floats:
        return self.values


@dataclasses.dataclass(frozen=True, eq=False)
class Attribute:
    """Means that were given as the name of an attribute of the adversary."""

    holder: Any
    name: str

    def __call__(self) -> Any:
        return getattr(self.holder, self.name)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = checks.signature_of(function).parameters.values()
    return [one for one in parameters if one.kind not in VARIADIC]


def call_of(function: Any, supplied: Mapping[str, str], options: Mapping[str, Any]) -> Call:
    """Supplies go by position as far as they can, and by name after the first option."""
    named = dict(supplied)
    positional = []
    for one in parameters_of(function):
        if one.name not in named or one.kind is one.KEYWORD_ONLY:
            break
        positional.append(named.pop(one.name))
    return Call(function, tuple(positional), named, options)


def call_to_deal(function: Any, options: Mapping[str, Any], label: str) -> Call:
    """`rules` is known by its name, and t, the actions and the generator by their order."""
    parameters = [one for one in parameters_of(function) if one.name not in options]
    names = [
        one.name
        for one in parameters
        if one.name != "rules" and (one.default is one.empty or one.name == "rng")
    ]
    in_order = "rng" not in names[:-1] and names[-1:] != ["actions"]
    if len(names) not in (2, 3) or not in_order or parameters[0].name == "rules":
        raise ValueError(
            f"The adversary {label} takes ({', '.join(one.name for one in parameters)}). "
            "Write it as f(t, rng), or as f(t, actions, rng) if it reacts to the player. "
            "It may also take `rules` after t, and options that have defaults."
        )
    supplies = ("t", "rng") if len(names) == 2 else ("t", "actions", "rng")
    supplied = dict(zip(names, supplies, strict=True))
    if any(one.name == "rules" for one in parameters):
        supplied["rules"] = "rules"
    return call_of(function, supplied, options)


def call_for_means(means: Any, holder: Any, options: Mapping[str, Any]) -> Call:
    """How to read `means`. `options` holds the value of every option of the adversary."""
    if isinstance(means, str):
        if holder is None:
            raise ValueError(
                f"means={means!r} names an attribute, but this adversary is a function. "
                "Give a number for each arm, or a function means(t)."
            )
        if not inspect.isroutine(getattr(type(holder), means, None)):
            return Call(Attribute(holder, means))
        means = getattr(holder, means)
    if not callable(means):
        return Call(Constant(checks.finite("means", means).copy()))
    supplied = {}
    wanted = {}
    for place, one in enumerate(parameters_of(means)):
        if one.name == "rules":
            supplied[one.name] = "rules"
        elif one.name in options:
            wanted[one.name] = options[one.name]
        elif place == 0 and (one.default is one.empty or one.name == "t"):
            supplied[one.name] = "t"
        elif one.default is one.empty:
            offered = ", ".join(["t", "rules", *options])
            raise ValueError(f"The function for means takes {one.name}, but can have: {offered}.")
    return call_of(means, supplied, wanted)

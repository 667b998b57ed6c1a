"""The options of a user's code: which there are, and how a label spells them."""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.text import inert, safe_repr

LONGEST = 48  # characters
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def is_default(value: Any, default: Any) -> bool:
    return safe_repr(value) == safe_repr(default)


def with_brackets(name: str, options: Mapping[str, Any], *without: str) -> str:
    """Such as "noisy(gap=0.2)", or the bare name if there are no options to show."""
    shown = [
        f"{option}={spelt(value)}" for option, value in options.items() if option not in without
    ]
    return name + (f"({', '.join(shown)})" if shown else "")


def spelt(value: Any) -> str:
    """A value in a few characters, the same in every process. Different values stay different."""
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if isinstance(value, np.generic):
        value = value.item()
    name = getattr(value, "__name__", None)
    text = re.sub(r" at 0x\w+", "", name if isinstance(name, str) else safe_repr(value))
    if len(text) <= LONGEST and "\n" not in text:
        return inert(text)
    shape = getattr(value, "shape", None)
    size = f" {'x'.join(map(str, shape))}" if isinstance(shape, tuple) else ""
    return f"<{type(value).__name__}{size} #{fingerprint([value])[:6]}>"


def constructor_defaults(kind: type) -> dict[str, Any]:
    """Each named argument of a constructor, with its default or `inspect.Parameter.empty`."""
    defaults: dict[str, Any] = {}
    for base in kind.__mro__[:-1]:  # follow **keywords up to the parent's constructor
        _, *parameters = checks.signature_of(base.__init__).parameters.values()  # type: ignore[misc]
        for one in parameters:
            if one.kind not in VARIADIC:
                defaults.setdefault(one.name, one.default)
        if all(one.kind is not one.VAR_KEYWORD for one in parameters):
            break
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if field.name in defaults and field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    return defaults


def attributes_of(item: Any) -> dict[str, Any]:
    """What an object holds, in its dictionary or its slots."""
    state = object.__getstate__(item)
    held, slots = state if isinstance(state, tuple) else (state, {})
    return {**(held or {}), **slots}


def stored_arguments(item: Any) -> dict[str, Any]:
    """The arguments of an object's constructor that it keeps under their own names."""
    held = attributes_of(item)
    return {name: held[name] for name in constructor_defaults(type(item)) if name in held}


def differing(held: Mapping[str, Any], as_built: Mapping[str, Any]) -> list[str]:
    """The attributes in `held` that a constructor did not make so."""
    return [
        name
        for name, value in held.items()
        if name not in as_built or fingerprint([value]) != fingerprint([as_built[name]])
    ]


def rebuilt(item: Any, changes: Mapping[str, Any]) -> Any:
    """A new object with some arguments changed, so that what is derived from them follows."""
    kind = type(item)
    stored = stored_arguments(item)
    lost = [name for name in constructor_defaults(kind) if name not in stored]
    problem = f"{kind.__name__} cannot be made again with another {' and '.join(changes)}"
    cure = (
        "Store each argument of __init__ unchanged under its own name, draw no random numbers "
        "there, and set no attributes afterwards."
    )
    if lost:
        cure += f" It does not store {', '.join(lost)}."
    try:
        as_built = kind(**stored)
    except TypeError as error:
        raise ValueError(f"{problem}. {cure}") from error
    if names := differing(attributes_of(item), attributes_of(as_built)):
        raise ValueError(f"{problem}: a new one has a different self.{names[0]}. {cure}")
    # An option that is 0 can hide what a lost argument does, as a gap hides the best arm.
    if lost and any(np.isscalar(stored[name]) and stored[name] == 0 for name in changes):
        raise ValueError(f"{problem}. {cure}")
    return kind(**{**stored, **changes})

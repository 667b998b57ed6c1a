"""An agent's options: how they are spelt in its label, and how a sweep changes them."""

import copy
import inspect
import re
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.text import inert, safe_repr

LONGEST = 48  # characters
# The attributes that the base class keeps.
OURS = ("rules", "rng", "_arguments", "_episode_keys", "_translator", "_awaited", "_passed_over")


def options_given(constructor: Any, arguments: Any, keywords: Any) -> dict[str, Any]:
    """The arguments of a call that differ from their defaults."""
    signature = inspect.signature(constructor)
    _, *given = signature.bind_partial(None, *arguments, **keywords).arguments.items()
    options: dict[str, Any] = {}
    for name, value in given:
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            options |= value
        elif safe_repr(value) != safe_repr(signature.parameters[name].default):
            options[name] = value
    return options


def label_of(agent: Any, without: str = "") -> str:
    options = [
        f"{name}={spelt(value)}" for name, value in agent._options().items() if name != without
    ]
    return type(agent).__name__ + (f"({', '.join(options)})" if options else "")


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


def settings(agent: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(agent).items() if name not in OURS}


def with_options(agent: Any, **changes: Any) -> Any:
    """A new agent with some of its constructor's arguments changed, and later settings kept."""
    kind = type(agent)
    options = agent._options()
    as_built = settings(kind(**options))
    changed = checks.construct(kind, options | changes)
    for name, value in settings(agent).items():
        if name not in changes and (
            name not in as_built or fingerprint([value]) != fingerprint([as_built[name]])
        ):
            setattr(changed, name, copy.deepcopy(value))
    return changed

"""An agent's options: how they are spelt in its label, and how a sweep changes them."""

import copy
import inspect
from typing import Any

from bandit_envs import checks
from bandit_envs.inspection.options import differing, is_default, with_brackets

# The attributes that the base class keeps.
PLUMBING = (
    "_arguments",
    "_episode_keys",
    "_translator",
    "_docket",
    "_waker",
    "_awaited",
    "_passed_over",
    "_hand",
    "_started",
)
OURS = ("rules", "rng", *PLUMBING)


def options_given(constructor: Any, arguments: Any, keywords: Any) -> dict[str, Any]:
    """The arguments of a call that differ from their defaults."""
    signature = checks.signature_of(constructor)
    _, *given = signature.bind_partial(None, *arguments, **keywords).arguments.items()
    options: dict[str, Any] = {}
    for name, value in given:
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            options |= value
        elif not is_default(value, signature.parameters[name].default):
            options[name] = value
    return options


def label_of(agent: Any, *without: str) -> str:
    return with_brackets(type(agent).__name__, agent._options(), *without)


def settings(agent: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(agent).items() if name not in OURS}


def with_options(agent: Any, **changes: Any) -> Any:
    """A new agent with some of its constructor's arguments changed, and later settings kept."""
    kind = type(agent)
    options = agent._options()
    as_built = settings(kind(**options))
    changed = checks.construct(kind, options | changes)
    for name in differing(settings(agent), as_built):
        if name not in changes:
            setattr(changed, name, copy.deepcopy(vars(agent)[name]))
    return changed

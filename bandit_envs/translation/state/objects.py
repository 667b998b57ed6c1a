"""Reads and writes any object that compiled code holds, as a dict of named members."""

import collections
import functools
from collections.abc import Mapping
from typing import Any

from bandit_envs.core import Domain
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.inspection.options import attributes_of
from bandit_envs.isolation.variables import UNSET, Variable
from bandit_envs.rules import Rules

FACTS = Rules | Domain | FeedbackModel  # they never change, so a property is as good as a field
RANGE_NAMES = ("start", "stop", "step")


class Variables:
    """The globals, cells, class attributes and defaults that a run's code names, as one object."""

    def __init__(self) -> None:
        self.by_field: dict[str, Variable] = {}
        self.line = 0  # the number of the `Place` that compiled code has reached


def members_of(item: Any) -> dict[str, Any]:
    if isinstance(item, Variables):
        values = {field: variable.get() for field, variable in item.by_field.items()}
        return {"line": 0} | {field: one for field, one in values.items() if one is not UNSET}
    members = attributes_of(item)
    if isinstance(item, FACTS):
        properties = [
            name
            for kind in type(item).__mro__
            for name, member in vars(kind).items()
            if isinstance(member, property) and name not in ("id", "actions")
        ]
        return members | {name: getattr(item, name) for name in properties}
    return members


def set_member(item: Any, name: str, value: Any) -> None:
    if isinstance(item, Variables) and name != "line":
        item.by_field[name].set(value)
    else:
        object.__setattr__(item, name, value)


def parts_of(value: Any) -> tuple[tuple[str, ...], tuple[Any, ...]]:
    """The names and the values of what the translator takes for a `Tuple`."""
    if isinstance(value, range | slice):
        return RANGE_NAMES, (value.start, value.stop, value.step)
    if hasattr(value, "_asdict"):
        named = value._asdict()
        return tuple(named), tuple(named.values())
    return (), tuple(value)


def named_tuple(values: Mapping[str, Any]) -> Any:
    """A dict in the form that compiled code can pass on with `**`."""
    return class_with(tuple(values))(*values.values())


@functools.cache
def class_with(names: tuple[str, ...]) -> Any:
    def reduce(self: Any) -> Any:
        return named_tuple, (self._asdict(),)

    return type("Named", (collections.namedtuple("Named", names),), {"__reduce__": reduce})


def is_tuple(value: Any) -> bool:
    return type(value) in (tuple, range, slice) or hasattr(type(value), "_asdict")

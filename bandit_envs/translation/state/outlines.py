"""Tells quickly that one run's state has the types of another's, which spares describing it."""

from collections.abc import Collection
from types import MethodType
from typing import Any

import numpy as np

from bandit_envs.inspection.options import attributes_of
from bandit_envs.translation.library.containers import STAND_INS, stand_in_for
from bandit_envs.translation.state.describing import NUMBERS, Description
from bandit_envs.translation.state.objects import is_tuple, parts_of

BY_CLASS = frozenset([*NUMBERS, np.random.Generator]) - {int}


class Outline:
    """That of a described run, against which later runs of the same code are held."""

    def __init__(self, description: Description) -> None:
        self.ignored = description.ignored
        self.variables = description.variables
        self.kinds = {type(value) for value, _ in description.nodes.values()}
        self.first = self.of_run(description.root)

    def fits(self, root: Any) -> bool:
        return self.of_run(root) == self.first

    def of_run(self, root: Any) -> list[Any]:
        seen = {id(root): (0, root)}
        values = [one.get() for one in self.variables.by_field.values()]
        return [self.of_object(root, seen, self.ignored), *(self.of(one, seen) for one in values)]

    def of(self, value: Any, seen: dict[int, Any]) -> Any:
        """Equal for two values only if a `Description` would say the same of them."""
        kind = type(value)
        if kind in BY_CLASS:
            return kind
        if kind is int:
            return kind, -(2**63) <= value < 2**63
        if value is None or kind is str or kind is bool:
            return value
        if isinstance(value, np.ndarray):
            return kind, value.dtype, value.ndim, value.flags.num
        if kind in self.kinds:
            if id(value) in seen:
                return "again", seen[id(value)][0]
            seen[id(value)] = len(seen), value
            if kind is list:
                return [self.of(item, seen) for item in value]
            return self.of_object(stand_in_for(value) if kind in STAND_INS else value, seen)
        if kind is MethodType:
            return Same(value.__func__), self.of(value.__self__, seen)
        if is_tuple(value):
            names, parts = parts_of(value)
            return kind, names, [self.of(part, seen) for part in parts]
        return Same(value)

    def of_object(self, value: Any, seen: dict[int, Any], ignored: Collection[str] = ()) -> Any:
        members = attributes_of(value).items()
        return type(value), {
            name: self.of(one, seen) for name, one in members if name not in ignored
        }


class Same:
    """Equal to another only if both hold the very same object."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and other.value is self.value

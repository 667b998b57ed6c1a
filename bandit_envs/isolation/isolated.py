"""One run's copy of a user's state, which stands in for the original while that run's code runs."""

import threading
from collections.abc import Callable
from typing import Any

from bandit_envs.isolation.variables import UNSET, Variable

TURN = threading.RLock()  # variables belong to the whole process, so runs take turns with them


class Isolated:
    """Inside `with`, the variables hold this run's values. Outside, they hold the user's own.

    Attributes:
        roots: The copies of the objects.
        values: This run's value of each variable that it might change.
        generators: This run's own random generators.
    """

    def __init__(
        self,
        roots: list[Any],
        values: dict[Variable, Any],
        classes: list[type],
        generators: list[Any],
    ) -> None:
        self.roots = roots
        self.values = values
        self.classes = classes
        self.generators = generators

    def __enter__(self) -> list[Any]:
        TURN.acquire()
        self._outside = self._exchange(self.values)
        self._class_sizes = [len(vars(kind)) for kind in self.classes]
        return self.roots

    def __exit__(self, *error: object) -> None:
        try:
            for kind, size in zip(self.classes, self._class_sizes, strict=True):
                if len(vars(kind)) > size:
                    self._claim_new_attributes(kind, size)
            self.values = self._exchange(self._outside)
            self._outside = {}
        finally:
            TURN.release()

    def _claim_new_attributes(self, kind: type, size: int) -> None:
        for name in list(vars(kind))[size:]:
            if not name.startswith("__"):
                self._outside.setdefault(Variable("attribute", kind, name), UNSET)

    @staticmethod
    def _exchange(values: dict[Variable, Any]) -> dict[Variable, Any]:
        """Set the variables and return what they held. Two of them may be one and the same."""
        before = {variable: variable.get() for variable in values}
        for variable, value in values.items():
            variable.set(value)
        return before

    def call(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        if not self.values and not self.classes:
            return function(*arguments, **named)
        with self:
            return function(*arguments, **named)

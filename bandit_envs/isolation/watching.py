"""Notices when other code changes something that an adversary has its own copy of."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs.isolation.freezing import frozen
from bandit_envs.isolation.isolated import TURN, Isolated
from bandit_envs.isolation.variables import UNSET, Variable

OPENING = 16  # rounds, within which a change from outside is taken to be part of the game
SMALL = 4096  # bytes, up to which the variables are cheap enough to look at in every round


class Watch:
    """Follows the variables and the attributes of `function`, of which `runs` hold copies.

    What the user's own loop changes from the start, such as the agent being played, is no longer
    copied. A later change to an attribute waits for the next episode; to a variable, it is refused.
    """

    def __init__(self, function: Callable[..., Any], runs: list[Isolated]) -> None:
        self.runs = runs
        self.holder = holder_of(function)
        names = getattr(self.holder, "__dict__", ())
        attributes = [Variable("attribute", None, name) for name in names]
        self.untouched = {one: frozen(self.copy_of(one)) for one in [*runs[0].values, *attributes]}
        self.live: list[Variable] = []
        self.note_originals()

    def note_originals(self) -> None:
        with TURN:
            self.originals = {one: frozen(self.original(one)) for one in self.untouched}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.note_originals()  # they may be another process's

    @property
    def is_active(self) -> bool:
        return bool(self.originals or self.live)

    def is_attribute(self, variable: Variable) -> bool:
        return variable.owner is None  # the holder itself may not be hashable

    def original(self, variable: Variable) -> Any:
        if self.is_attribute(variable):
            return getattr(self.holder, variable.name, UNSET)
        return variable.get()

    def copy_of(self, variable: Variable) -> Any:
        if self.is_attribute(variable):
            return getattr(holder_of(self.runs[0].roots[0]), variable.name, UNSET)
        return self.runs[0].values[variable]

    def look(self, t: int, thoroughly: bool) -> None:
        if t == OPENING:
            self.untouched = {v: x for v, x in self.untouched.items() if not self.is_attribute(v)}
            self.originals = {one: self.originals[one] for one in self.untouched}
        due = thoroughly or t < OPENING
        if self.originals and (due or sum(map(len, self.originals.values())) < SMALL):
            with TURN:
                changed = [
                    v for v, old in self.originals.items() if frozen(self.original(v)) != old
                ]
            for variable in changed:
                self.stop_copying(variable, t)
        for variable in filter(self.is_attribute, self.live):
            for own in self.runs:
                vars(holder_of(own.roots[0]))[variable.name] = self.original(variable)

    def stop_copying(self, variable: Variable, t: int) -> None:
        if t >= OPENING:
            raise ValueError(
                f"The adversary uses `{variable.name}`, which other code changed in the middle of "
                "this episode, and each run plays the copy made at reset. Change it between "
                "episodes, or let the adversary change it when t reaches that round."
            )
        if frozen(self.copy_of(variable)) != self.untouched[variable]:
            raise written_by_both(variable)
        del self.originals[variable], self.untouched[variable]
        self.live.append(variable)
        for own in self.runs:
            own.values.pop(variable, None)

    def surfaces(self) -> list[bytes]:
        return [surface_of(self.original(variable)) for variable in self.live]

    def refuse_writes(self, before: list[bytes]) -> None:
        """What is not copied would carry the adversary's own state into the next episode."""
        for variable, old, new in zip(self.live, before, self.surfaces(), strict=True):
            if old != new:
                raise written_by_both(variable)


def holder_of(function: Any) -> Any:
    """The object whose attributes are a callable's state. A plain function has none."""
    holder = getattr(function, "__self__", function)
    return None if hasattr(holder, "__code__") or isinstance(holder, type) else holder


def surface_of(value: Any) -> bytes:
    """The numbers that `value` holds itself. Objects further in may fill caches when read."""
    members = getattr(value, "__dict__", value)
    if isinstance(members, dict):
        members = list(members.values())
    plain = int | float | np.number | np.ndarray
    if isinstance(members, list | tuple):
        return pickle.dumps([one if isinstance(one, plain) else None for one in members])
    return frozen(members)


def written_by_both(variable: Variable) -> ValueError:
    return ValueError(
        f"Both the adversary and other code change `{variable.name}`, so a run cannot have its own "
        "copy. Keep the adversary's state in a variable of its own."
    )

"""Copies of a user's function that take turns, round by round, without meeting."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from bandit_envs import checks
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.isolation.turns import Turns, is_checked
from bandit_envs.isolation.watching import Watch

Arguments = tuple[Sequence[Any], dict[str, Any]]  # by position, and by name


class Partial:
    """A `functools.partial` whose arguments are attributes, so that they can be watched."""

    def __init__(self, partial: functools.partial[Any]) -> None:
        self.function = partial.func
        self.arguments = partial.args
        self.keywords = partial.keywords

    def __call__(self, /, *more: Any, **named: Any) -> Any:
        return self.function(*self.arguments, *more, **self.keywords, **named)


class Copies(Turns):
    """One copy of `functions` for each key, for `horizon` rounds. `call` calls the first."""

    def __init__(
        self, functions: Sequence[Callable[..., Any]], keys: Sequence[int], horizon: int
    ) -> None:
        function, *others = functions
        if isinstance(function, functools.partial):
            function = Partial(function)
        snapshot = Snapshot([function, *others])
        size = len(snapshot.frozen) * len(keys)
        checks.whole("The adversary's size in bytes, times its copies,", size, 0, 2**32)
        if len(keys) > 1 and snapshot.streams:
            raise ValueError(
                f"The adversary reads from {snapshot.streams[0]!r}, which cannot be copied for "
                f"{len(keys)} runs. Read it into a list first, or open it in round 0."
            )
        super().__init__([snapshot.copy(key) for key in keys], keys)
        self.horizon = horizon
        self.lends = bool(snapshot.lent)
        self.watch = Watch(function, self.runs)

    def call(self, t: int, arguments: Sequence[Arguments]) -> list[Any]:
        """What each copy returns in round t, given its own arguments."""
        checked = is_checked(t)
        if not (checked or self.watch.is_active or any(self.draws_globally) or self.lends):
            return [
                own.call(own.roots[0], *positional, **named)
                for own, (positional, named) in zip(self.runs, arguments, strict=True)
            ]
        self.watch.look(t, thoroughly=checked or t == self.horizon - 1)
        before = self.watch.surfaces()
        calls = [
            functools.partial(own.roots[0], *positional, **named)
            for own, (positional, named) in zip(self.runs, arguments, strict=True)
        ]
        try:
            dealt = self.take(t, calls)
        except ValueError as error:
            explain_read_only(error, self.lends)
            raise
        if before:
            self.watch.refuse_writes(before)
        return dealt


def explain_read_only(error: BaseException, lends: bool) -> None:
    if lends and "read-only" in str(error):
        error.add_note(
            "A global array of over 4 MiB is lent to every run, read-only. To write to it, make it "
            "an attribute of the agent or the adversary."
        )

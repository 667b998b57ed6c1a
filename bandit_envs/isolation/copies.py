"""Copies of a user's function that take turns, round by round, without meeting."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from bandit_envs import checks
from bandit_envs.inspection import generators
from bandit_envs.isolation.snapshot import Snapshot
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


class Copies:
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
        self.keys = keys
        self.horizon = horizon
        self.runs = [snapshot.copy(key) for key in keys]
        self.draws_globally = [False] * len(keys)
        self.lends = bool(snapshot.lent)
        self.watch = Watch(function, self.runs)

    def call(self, t: int, arguments: Sequence[Arguments]) -> list[Any]:
        """What each copy returns in round t, given its own arguments."""
        checked = t & (t - 1) == 0  # at powers of two, since checks cost more than most calls
        if not (checked or self.watch.is_active or any(self.draws_globally) or self.lends):
            return [
                own.call(own.roots[0], *positional, **named)
                for own, (positional, named) in zip(self.runs, arguments, strict=True)
            ]
        self.watch.look(t, thoroughly=checked or t == self.horizon - 1)
        before = self.watch.surfaces()
        seeding = checked or any(self.draws_globally)
        try:
            with generators.global_generators_kept() if seeding else contextlib.nullcontext():
                dealt = [
                    self.call_one(t, run, given, checked) for run, given in enumerate(arguments)
                ]
        except ValueError as error:
            explain_read_only(error, self.lends)
            raise
        if before:
            self.watch.refuse_writes(before)
        return dealt

    def call_one(self, t: int, run: int, arguments: Arguments, checked: bool) -> Any:
        """Seed the global generators first, if this run has been seen to draw from them."""
        own = self.runs[run]
        positional, named = arguments
        if not checked and not self.draws_globally[run]:
            return own.call(own.roots[0], *positional, **named)
        seed = (self.keys[run] + t) % 2**64
        generators.seed_global_generators(seed)
        result = own.call(own.roots[0], *positional, **named)
        if not self.draws_globally[run]:
            after = generators.global_draws()
            generators.seed_global_generators(seed)
            self.draws_globally[run] = after != generators.global_draws()
        return result


def explain_read_only(error: BaseException, lends: bool) -> None:
    if lends and "read-only" in str(error):
        error.add_note(
            "A global array of over 4 MiB is lent to every run, read-only. To write to it, make it "
            "an attribute of the agent or the adversary."
        )

"""Runs that take turns, round by round, each with its own variables and global generators."""

from collections.abc import Callable, Sequence
from typing import Any

from bandit_envs.inspection import generators
from bandit_envs.isolation.isolated import Isolated


def is_checked(t: int) -> bool:
    """Checks cost more than most calls, so they are made at powers of two."""
    return t & (t - 1) == 0


class Turns:
    """A run that is seen to draw from the global generators gets them seeded for each call.

    That is left out if `has_globals`: the caller has then set them aside for this one run.
    """

    def __init__(
        self, runs: list[Isolated], keys: Sequence[int], has_globals: bool = False
    ) -> None:
        self.runs = runs
        self.keys = keys
        self.has_globals = has_globals
        self.draws_globally = [False] * len(keys)

    def take(self, t: int, calls: Sequence[Callable[[], Any]]) -> list[Any]:
        """Make each run's call for round t."""
        if self.has_globals or not (is_checked(t) or any(self.draws_globally)):
            return [own.call(call) for own, call in zip(self.runs, calls, strict=True)]
        with generators.global_generators_kept():
            return [self.take_one(t, run, call) for run, call in enumerate(calls)]

    def take_one(self, t: int, run: int, call: Callable[[], Any]) -> Any:
        own = self.runs[run]
        if not is_checked(t) and not self.draws_globally[run]:
            return own.call(call)
        seed = (self.keys[run] + t) % 2**64
        generators.seed_global_generators(seed)
        result = own.call(call)
        if not self.draws_globally[run]:
            after = generators.global_draws()
            generators.seed_global_generators(seed)
            self.draws_globally[run] = after != generators.global_draws()
        return result

"""Copies of a user's function that take turns, round by round, without meeting."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from bandit_envs import checks
from bandit_envs.engine import generators
from bandit_envs.isolation.freezing import frozen
from bandit_envs.isolation.isolated import TURN
from bandit_envs.isolation.snapshot import Snapshot

OPENING = 16  # rounds, in each of which the variables are watched for changes from outside


class Copies:
    """One copy of `function` for each key, for a game of `horizon` rounds."""

    def __init__(self, function: Callable[..., Any], keys: Sequence[int], horizon: int) -> None:
        snapshot = Snapshot([function])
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
        self.untouched = {one: frozen(value) for one, value in self.runs[0].values.items()}
        self.note_originals()

    def note_originals(self) -> None:
        with TURN:
            self.originals = {one: frozen(one.get()) for one in self.untouched}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.note_originals()  # they may be another process's

    def call(self, t: int, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """What each copy returns in round t, given its own arguments."""
        checked = t & (t - 1) == 0  # at powers of two, since checks cost more than most calls
        if self.originals and (checked or t < OPENING or t == self.horizon - 1):
            self.follow_outside_changes(t)
        seeding = checked or any(self.draws_globally)
        try:
            with generators.global_generators_kept() if seeding else contextlib.nullcontext():
                return [self.call_one(t, run, own, checked) for run, own in enumerate(arguments)]
        except ValueError as error:
            explain_read_only(error, self.lends)
            raise

    def call_one(self, t: int, run: int, arguments: tuple[Any, ...], checked: bool) -> Any:
        """Seed the global generators first, if this run has been seen to draw from them."""
        own = self.runs[run]
        if not checked and not self.draws_globally[run]:
            return own.call(own.roots[0], *arguments)
        seed = (self.keys[run] + t) % 2**64
        generators.seed_global_generators(seed)
        result = own.call(own.roots[0], *arguments)
        if not self.draws_globally[run]:
            after = generators.global_draws()
            generators.seed_global_generators(seed)
            self.draws_globally[run] = after != generators.global_draws()
        return result

    def follow_outside_changes(self, t: int) -> None:
        """Stop copying what the user's own loop keeps changing, such as the agent being played."""
        with TURN:
            changed = [one for one, old in self.originals.items() if frozen(one.get()) != old]
        for variable in changed:
            written = frozen(self.runs[0].values[variable]) != self.untouched[variable]
            if written or t >= OPENING:
                raise ValueError(
                    f"The adversary uses `{variable.name}`, which other code changed in the middle "
                    "of this episode. Each run plays its own copy, made at reset. Change it "
                    "between episodes, or assign env.unwrapped.adversary."
                )
            del self.originals[variable], self.untouched[variable]
            for own in self.runs:
                del own.values[variable]


def explain_read_only(error: BaseException, lends: bool) -> None:
    if lends and "read-only" in str(error):
        error.add_note(
            "A global array of over 4 MiB is lent to every run, read-only. To write to it, make it "
            "an attribute of the agent or the adversary."
        )

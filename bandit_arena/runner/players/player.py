"""What the arena needs of anything that plays."""

import dataclasses
import functools
import threading
from collections.abc import Collection
from typing import Any, ClassVar

import cloudpickle

from bandit_agents.bound import Bound
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.seat import Seat
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.envs.episode import Episode
from bandit_envs.isolation.snapshot import Snapshot


class Stopped(Exception):
    """The work was called off."""


class Progress:
    """How far a piece has got. Another thread reads it, and may call the work off."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.round = 0
        self.stop = stop

    def reach(self, round: int) -> None:
        self.round = round
        if self.stop is not None and self.stop.is_set():
            raise Stopped


@dataclasses.dataclass(eq=False)
class Player:
    """An agent or a model in one game. Making one refuses, before any work, what cannot play."""

    label: str
    agent: Any
    scored: ScoredGame
    audited_seeds: Collection[int] = ()  # in whose runs its generators are followed
    shares_rows: ClassVar[bool] = False  # whether a user's code is handed several runs at once

    @property
    def threaded(self) -> bool:
        """Whether all of a round is compiled, so that it releases the GIL."""
        return False

    @property
    def runs_users_code(self) -> bool:
        """Whether its runs need their own copies, and a replay."""
        return self.is_users or self.scored.has_users_adversary or not self.threaded

    @property
    def is_users(self) -> bool:
        """Whether the agent's own code could make a run depend on more than its seed."""
        return True

    @property
    def needs_own_batch(self) -> bool:
        """Whether runs that sat side by side would share a random generator."""
        return False

    @property
    def uncompiled(self) -> str:
        """The plain Python of a user's that `@jit` could speed up, by name, or "" if none."""
        return ""

    @functools.cached_property
    def snapshot(self) -> Snapshot:
        """The agent and the env, of which each run gets its own copy."""
        return Snapshot([self.agent, *self.scored.users_objects()], self.unchanging())

    def unchanging(self) -> list[Any]:
        """What the runs can share."""
        return self.scored.unchanging()

    def can_travel(self) -> bool:
        """Whether it can be played in another process."""
        if self.snapshot.logs:  # that process would fill its own
            return False
        try:
            cloudpickle.dumps(self)
        except Exception:  # a user's object can refuse in any way
            return False
        return True

    def batch_width(self, runs: int, shares: int) -> int:
        """How many of `runs` to play at once, making at least `shares` batches where that pays."""
        return 1

    def replayed_rounds(self, n_seeds: int) -> int:
        """How long a replay should last: at least a tenth of all the work."""
        return max(2**14, self.scored.rounds * n_seeds // 10)

    def bound(self) -> Bound | None:
        """The agent's guarantee, if its theorem covers this game and this kind of regret."""
        return None

    def digests(self) -> dict[str, str]:
        """A digest of each part of the agent, by its description."""
        raise NotImplementedError

    def seat(self, episode: Episode, recording: Recording, publishes: bool) -> Seat:
        """Its stages in an episode of its game that somebody else drives.

        If it `publishes`, choosing leaves its distribution in the view, or zeros if it has none.
        """
        raise NotImplementedError

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        """Play one batch, and return the `Piece`s; or for a replay, the first run's trace."""
        raise NotImplementedError

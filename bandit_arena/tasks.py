"""Cuts the work into tasks: one agent on one match, for some seeds."""

import dataclasses
import math
import traceback
from typing import Any, NamedTuple

from bandit_agents.compiled import is_reference
from bandit_arena.blame import users_line
from bandit_arena.match import Failure, Match, Piece
from bandit_arena.playing import Meter, Stopped, play_batch, play_by_hand
from bandit_arena.trained import Trained, play_trained

VECTOR_RUNS = 32  # the kernels' inner loops take this many runs in a stride
CACHED_CELLS = 2**14  # runs times cells that keep a batch in a core's own cache
ALONE_CELLS = 2**12  # from here on no batch fits that cache
MODEL_RUNS = 128  # fixed, because a model's sampling depends on its batch


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """An agent in a match."""

    label: str
    agent: Any
    match: Match

    @property
    def batched(self) -> bool:
        return is_reference(self.agent) and self.match.plain

    @property
    def threaded(self) -> bool:
        """Whether it runs with the GIL released."""
        return self.batched and self.match.compiled

    def tasks(self, seeds: list[int], done: set[int], shares: int) -> list["Task"]:
        """Tasks for the seeds that are not done; at least `shares` of them where that pays."""
        if isinstance(self.agent, Trained):
            batches = [seeds[i : i + MODEL_RUNS] for i in range(0, len(seeds), MODEL_RUNS)]
            return [Task(self, batch) for batch in batches if not done.issuperset(batch)]
        todo = [seed for seed in seeds if seed not in done]
        width = self.batch_width(len(todo), shares) if self.threaded and todo else 1
        return [Task(self, todo[i : i + width]) for i in range(0, len(todo), width)]

    def batch_width(self, runs: int, shares: int) -> int:
        cells, rounds = self.match.cells, self.match.rounds
        if cells >= ALONE_CELLS or (cells >= 24 and runs < 8 * shares):
            return 1  # a batch of one vectorises along the arms instead
        widest = min(max(CACHED_CELLS // cells, VECTOR_RUNS), 128 if rounds >= 1000 else 1024)
        count = math.ceil(runs / widest)
        if runs * rounds * cells > 10**6:
            count = shares * math.ceil(count / shares)
        width = math.ceil(runs / count)
        return VECTOR_RUNS * math.ceil(width / VECTOR_RUNS) if width > VECTOR_RUNS else width


class Task(NamedTuple):
    entry: Entry
    seeds: list[int]

    @property
    def work(self) -> int:
        return len(self.seeds) * self.entry.match.rounds


class Outcome(NamedTuple):
    pieces: list[Piece]
    failure: Failure | None = None
    error: Exception | None = None


def perform(task: Task, meter: Meter) -> Outcome:
    """Play a task. What the agent raises is reported, so that it costs the others nothing."""
    entry, seeds = task
    try:
        if isinstance(entry.agent, Trained):
            return Outcome(play_trained(entry.agent, entry.match, seeds, meter))
        play = play_batch if entry.batched else play_by_hand
        return Outcome([play(entry.agent, entry.match, seeds, meter)])
    except Stopped:
        return Outcome([])
    except Exception as error:
        message = f"{type(error).__name__}: {error}{users_line(error)}"
        return Outcome(
            [], Failure(entry.label, seeds[0], meter.round, message, traceback.format_exc()), error
        )


def perform_remotely(number: int, task: Task) -> tuple[int, Outcome]:
    """`perform` in another process, from which an exception may not survive the journey."""
    return number, perform(task, Meter())._replace(error=None)

"""Cuts the work into tasks: one agent on one match, for some seeds."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

from bandit_agents.compiled import is_reference
from bandit_arena.runner.blame import Failure, failure_from
from bandit_arena.runner.guarding import exits_caught, isolated
from bandit_arena.runner.players.loops import Progress, Stopped, play_batch, play_by_hand
from bandit_arena.runner.players.model import MODEL_RUNS, play_trained
from bandit_arena.runner.players.trained import Trained
from bandit_arena.runner.recording import Piece, Recording
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.arrays import Floats
from bandit_envs.isolation import Snapshot

VECTOR_RUNS = 32  # the kernels' inner loops take this many runs in a stride
CACHED_CELLS = 2**14  # runs times cells that keep a batch in a core's own cache
ALONE_CELLS = 2**12  # from here on no batch fits that cache


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """An agent in a match."""

    label: str
    agent: Any
    scored: ScoredGame

    @property
    def batched(self) -> bool:
        return is_reference(self.agent) and self.scored.plain

    @property
    def threaded(self) -> bool:
        """Whether it is all kernels: it then releases the GIL, and runs no code of a user's."""
        return self.batched and self.scored.compiled

    @functools.cached_property
    def snapshot(self) -> Snapshot:
        """The agent and the env, of which each run gets its own copy."""
        shared = self.scored.unchanging()
        if isinstance(self.agent, Trained):
            shared += self.agent.unchanging()
        return Snapshot([self.agent, *self.scored.users_objects()], shared)

    def tasks(self, seeds: list[int], shares: int) -> list["Task"]:
        """Tasks that play `seeds`; at least `shares` of them where that pays."""
        width = MODEL_RUNS if isinstance(self.agent, Trained) else 1
        if self.threaded and seeds:
            width = self.batch_width(len(seeds), shares)
        batches = [seeds[i : i + width] for i in range(0, len(seeds), width)]
        return [Task(self, batch, self.scored.rounds) for batch in batches]

    def batch_width(self, runs: int, shares: int) -> int:
        cells, rounds = self.scored.cells, self.scored.rounds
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
    rounds: int
    replay: bool = False  # whether it only gives its trace, to hold against an earlier run's

    @property
    def work(self) -> int:
        return len(self.seeds) * self.rounds


class Outcome(NamedTuple):
    pieces: list[Piece]
    trace: Floats | None = None
    failure: Failure | None = None
    error: Exception | None = None

    def blaming(self, culprit: str) -> "Outcome":
        return self._replace(
            failure=self.failure and dataclasses.replace(self.failure, culprit=culprit)
        )


def perform(task: Task, progress: Progress) -> Outcome:
    """Play a task. What it raises is reported, so that it costs the other agents nothing."""
    entry = task.entry
    try:
        if entry.threaded:
            return outcome_of(task, play(task, entry.agent, entry.scored.env, progress))
        with exits_caught():
            if isinstance(entry.agent, Trained):
                recordings = play_trained(
                    entry.snapshot, entry.scored, task.seeds, task.rounds, progress
                )
                return outcome_of(task, recordings)
            with isolated(entry.snapshot, task.seeds[0], logging=not task.replay) as own:
                return outcome_of(task, play(task, own.roots[0], own.roots[1], progress))
    except Stopped:
        return Outcome([])
    except Exception as error:
        return failed(entry, error, task.seeds[0], progress.round)


def play(task: Task, agent: Any, env: Any, progress: Progress) -> list[Recording]:
    way = play_batch if task.entry.batched else play_by_hand
    return [way(agent, env, task.entry.scored, task.seeds, task.rounds, progress)]


def outcome_of(task: Task, recordings: list[Recording]) -> Outcome:
    if task.replay:
        return Outcome([], recordings[0].trace(task.rounds))
    return Outcome([recording.piece(task.rounds) for recording in recordings])


def failed(entry: Entry, error: Exception, seed: int, round: int) -> Outcome:
    failure = failure_from(error, entry.label, str(entry.scored.setup.adversary), seed, round)
    return Outcome([], failure=failure, error=error)


def perform_remotely(number: int, task: Task) -> tuple[int, Outcome]:
    """`perform` in another process, from which an exception may not survive the journey."""
    return number, perform(task, Progress())._replace(error=None)

"""Cuts the work into tasks: one player, for some seeds."""

import dataclasses
from typing import NamedTuple

from bandit_arena.output.failure import Failure
from bandit_arena.runner.blame import failure_from
from bandit_arena.runner.players.player import Player, Progress, Stopped
from bandit_arena.runner.players.recording import Piece
from bandit_envs.arrays import Floats


class Task(NamedTuple):
    player: Player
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

    def blaming(self, culprit: str) -> Outcome:
        return self._replace(
            failure=self.failure and dataclasses.replace(self.failure, culprit=culprit)
        )


def perform(task: Task, progress: Progress) -> Outcome:
    """Play a task. What it raises is reported, so that it costs the other agents nothing."""
    player = task.player
    try:
        played = player.play(task.seeds, task.rounds, progress, task.replay)
        return Outcome([], trace=played[0]) if task.replay else Outcome(played)
    except Stopped:
        return Outcome([])
    except Exception as error:
        if player.runs_users_code and len(task.seeds) > 1:
            return first_to_fail(task, error, progress)
        return failed(player, error, task.seeds[0], progress.round)


def first_to_fail(task: Task, error: Exception, progress: Progress) -> Outcome:
    """An error in a batch does not say whose row it came from, so halve the seeds until it does."""
    round = progress.round
    seeds = task.seeds
    shortened = task._replace(rounds=min(round + 1, task.rounds))
    while len(seeds) > 1:
        half = seeds[: len(seeds) // 2]
        seeds = half if raises(shortened._replace(seeds=half), progress) else seeds[len(half) :]
    alone = perform(shortened._replace(seeds=seeds), progress)
    if alone.failure:
        return alone
    error.add_note("It came in a batch and not on one seed alone, so the code may mix the runs.")
    return failed(task.player, error, task.seeds[0], round)


def raises(task: Task, progress: Progress) -> bool:
    try:
        task.player.play(task.seeds, task.rounds, progress, task.replay)
    except Exception:
        return True
    return False


def tasks_for(player: Player, seeds: list[int], shares: int) -> list[Task]:
    width = player.batch_width(len(seeds), shares) if seeds else 1
    groups = player.scored.groups(seeds)
    batches = [group[i : i + width] for group in groups for i in range(0, len(group), width)]
    return [Task(player, batch, player.scored.rounds) for batch in batches]


def failed(player: Player, error: Exception, seed: int, round: int) -> Outcome:
    failure = failure_from(error, player.label, str(player.scored.spec.adversary), seed, round)
    return Outcome([], failure=failure, error=error)


def perform_remotely(number: int, task: Task) -> tuple[int, Outcome]:
    """`perform` in another process, from which an exception may not survive the journey."""
    return number, perform(task, Progress())._replace(error=None)

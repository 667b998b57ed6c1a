"""Plays players as one job, and gathers its pieces into results."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from bandit_agents.bound import Bound
from bandit_arena.output.record import Runs
from bandit_arena.output.results import Results
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.job import Job
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.recording import Piece
from bandit_arena.runner.scored_game import ScoredGame
from bandit_arena.runner.store import open_store
from bandit_arena.runner.tasks import Outcome
from bandit_envs import checks

MAX_SEEDS = 10**6
MAX_KEPT = 2**30  # numbers in all the curves, which is 8 GB
Seeds = int | Iterable[int]
Folder = str | os.PathLike[str] | None


def seed_list(seeds: Seeds) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(checks.whole("seeds", seeds, 1, MAX_SEEDS)))
    checks.whole(
        "The number of seeds", len(seeds) if isinstance(seeds, Sequence) else 1, 1, MAX_SEEDS
    )
    listed = [checks.whole("A seed", seed) for seed in seeds]
    if len(set(listed)) < len(listed) or not listed:
        raise ValueError("Give each seed once: a repeated run would make the intervals too narrow.")
    return listed


def play_all(
    players: list[Player],
    seeds: Seeds,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> dict[ScoredGame, Results]:
    """Play any number of games as one job, and return the results of each."""
    seeds = seed_list(seeds)
    kept = len(seeds) * sum(len(player.scored.checkpoints) for player in players)
    checks.whole("The size of the curves (agents x seeds x checkpoints)", kept, 0, MAX_KEPT)
    opened = contextlib.nullcontext() if out is None else open_store(Path(out), players, seeds)
    with opened as store:
        job = Job(players, seeds, workers, store, scheduler)
        bounds = bounds_of(job)
        job.run()
    if len(job.failures) == len(players):
        raise_failure(job.failures[players[0]])
    for outcome in job.failures.values():
        warnings.warn(f"{outcome.failure} Its results are missing.", RuntimeWarning, stacklevel=3)
    scored_games = dict.fromkeys(player.scored for player in players)
    return {scored: gather(job, scored, bounds) for scored in scored_games}


def raise_failure(outcome: Outcome, *context: str) -> NoReturn:
    assert outcome.failure is not None
    error = outcome.error or RuntimeError(outcome.failure.traceback)
    error.add_note(" ".join([f"{outcome.failure.place}.", *context]))
    raise error


def gather(job: Job, scored: ScoredGame, bounds: dict[Player, Bound | None]) -> Results:
    results = Results(
        scored.title(), scored.kind, job.seeds, scored.checkpoints, {}, {}, scored.facts()
    )
    results.data = getattr(scored.spec.adversary, "account", "")
    results.played_in = job.store.folder.resolve() if job.store else None
    for player in job.players:
        if player.scored is not scored:
            continue
        if player in job.failures and (failure := job.failures[player].failure):
            results.failures[player.label] = failure
        else:
            results.runs[player.label] = join(job.pieces[player], job.seeds, bounds[player])
            results.reused += sum(len(piece.seeds) for piece in job.stored[player])
    return results


def join(pieces: list[Piece], seeds: list[int], bound: Bound | None) -> Runs:
    rows = {seed: row for row, seed in enumerate(seed for piece in pieces for seed in piece.seeds)}
    order = [rows[seed] for seed in seeds]
    position = {seed: i for i, seed in enumerate(seeds)}
    first = min(pieces, key=lambda piece: position[piece.seeds[0]])

    def joined(name: str) -> Any:
        return np.concatenate([getattr(piece, name) for piece in pieces])[order]

    return Runs(
        curves=joined("curves"),
        total_loss=joined("total_loss"),
        gap=joined("gap"),
        probabilities=first.probabilities,
        shown_seed=first.seeds[0],
        comparator=first.comparator.label,
        certified=all(piece.certified for piece in pieces),
        bound=bound,
        projected=joined("projected"),
        total_reward=joined("total_reward") if len(first.total_reward) else None,
        rewards_changed=any(piece.rewards_changed for piece in pieces),
    )


def bounds_of(job: Job) -> dict[Player, Bound | None]:
    """Each player's bound. An agent whose `regret_bound` raises has failed, like any other."""
    bounds = {}
    for player in job.players:
        try:
            with exits_caught():
                bounds[player] = player.bound()
        except Exception as error:
            job.fail(player, error)
    return bounds

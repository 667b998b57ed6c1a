"""`compare`: agents on the same losses, seed by seed."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, is_reference
from bandit_arena.match import Failure, Match, Piece
from bandit_arena.results import Results, Runs
from bandit_arena.scheduling import Schedule
from bandit_arena.store import Store
from bandit_arena.tasks import Entry, Outcome, Task
from bandit_arena.trained import Trained
from bandit_envs import checks
from bandit_envs.board import Seat
from bandit_envs.regret.hindsight import allowed_gap
from bandit_envs.regret.kinds import Kind

MAX_SEEDS = 10**6
Agents = Sequence[Any] | Mapping[str, Any]
Seeds = int | Iterable[int]
Folder = str | os.PathLike[str] | None


def compare(
    agents: Agents,
    env: Any,
    *,
    seeds: Seeds,
    kind: str = "realised",
    switches: int | None = None,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> Results:
    """Play each agent once on each seed. A seed gives the same run as the hand-written loop.

    The agents and the env are left untouched. If an agent raises, it is listed in
    `results.failures` with a warning, and the others go on; if they all do, the error is raised.

    Args:
        agents: A list of agents or SB3 models, or a dict from label to agent.
        env: An id, or an env, whose wrappers are honoured.
        seeds: A count n for the seeds 0 to n - 1, or the seeds themselves.
        kind, switches: The kind of regret, as in `RegretWrapper`.
        workers: How many cores to use. By default, all.
        out: A folder for finished pieces. The same call then resumes after an interruption.
        scheduler: The address of a Dask scheduler on which to run.
    """
    match = Match(env, Kind(kind, switches))
    entries = [enter(label, agent, match) for label, agent in labelled(agents).items()]
    return play_entries(entries, seeds, workers, out, scheduler)[match]


def labelled(agents: Agents) -> dict[str, Any]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise TypeError(
            f"agents must be a list or a dict of agents, such as [EXP3()]. Got {agents!r}."
        )
    pairs = agents.items() if isinstance(agents, Mapping) else ((None, agent) for agent in agents)
    result: dict[str, Any] = {}
    for name, given in pairs:
        if isinstance(given, type):
            raise TypeError(f"Pass an agent, not its class: {given.__name__}() with brackets.")
        if not isinstance(given, Agent | Trained) and not hasattr(given, "predict"):
            raise TypeError(f"{given!r} is not an agent. Subclass bandit_agents.Agent.")
        agent = given if isinstance(given, Agent | Trained) else Trained(given)
        label = repr(agent) if name is None else str(name)
        if label in result:
            raise ValueError(f"Two agents have the label {label!r}. Pass a dict of label to agent.")
        result[label] = agent
    if not result:
        raise ValueError("There are no agents to play. Pass at least one, such as [EXP3()].")
    return result


def enter(label: str, agent: Any, match: Match) -> Entry:
    """Refuse now, before any work, an agent that cannot play this match."""
    if isinstance(agent, Trained):
        return Entry(label, agent.fitted(match), match)
    rules = agent.check_game(match.env)
    if (
        match.kind.name == "mixture"
        and is_reference(agent)
        and not agent.kernels(rules, Seat.empty(rules, 1)).publish
    ):
        raise ValueError(
            f"Mixture regret needs a distribution, and {label} has none. Use kind='realised'."
        )
    return Entry(label, agent, match)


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


def play_entries(
    entries: list[Entry],
    seeds: Seeds,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> dict[Match, Results]:
    """Play any number of matches as one job, with one progress bar and one folder."""
    seeds = seed_list(seeds)
    workers = joblib.cpu_count() if workers is None else checks.whole("workers", workers, 1, 1024)
    store = None if out is None else Store(Path(out), entries, seeds)
    pieces = {entry: store.load(entry) if store else [] for entry in entries}
    failed: dict[Entry, Outcome] = {}

    def finish(task: Task, outcome: Outcome) -> None:
        if outcome.failure:
            failed.setdefault(task.entry, outcome)
        for piece in outcome.pieces:
            pieces[task.entry].append(piece)
            if store:
                store.save(task.entry, piece)

    shares = workers if len(entries) < 2 * workers else 1
    tasks = [
        task
        for entry in entries
        for task in entry.tasks(
            seeds, {seed for piece in pieces[entry] for seed in piece.seeds}, shares
        )
    ]
    Schedule(tasks, workers, finish).run(scheduler)

    failures = {entry: outcome.failure for entry, outcome in failed.items() if outcome.failure}
    if len(failures) == len(entries):
        failure = failures[entries[0]]
        error = failed[entries[0]].error or RuntimeError(failure.traceback)
        error.add_note(f"{failure.agent} failed on seed {failure.seed} in round {failure.round}.")
        raise error
    for failure in failures.values():
        warnings.warn(f"{failure} Its results are missing.", RuntimeWarning, stacklevel=3)
    matches = dict.fromkeys(entry.match for entry in entries)
    return {
        match: gather(
            match, seeds, {one: pieces[one] for one in entries if one.match is match}, failures
        )
        for match in matches
    }


def gather(
    match: Match, seeds: list[int], pieces: dict[Entry, list[Piece]], failures: dict[Entry, Failure]
) -> Results:
    runs = {
        entry.label: join(entry, own, seeds)
        for entry, own in pieces.items()
        if entry not in failures
    }
    missing = {entry.label: failures[entry] for entry in pieces if entry in failures}
    return Results(
        match.title(), match.kind, seeds, match.checkpoints, runs, missing, match.facts()
    )


def join(entry: Entry, pieces: list[Piece], seeds: list[int]) -> Runs:
    match, agent = entry.match, entry.agent
    rows = {seed: row for row, seed in enumerate(seed for piece in pieces for seed in piece.seeds)}
    order = [rows[seed] for seed in seeds]
    curves, total_loss, gap = (
        np.concatenate([piece[i] for piece in pieces])[order] for i in (1, 2, 3)
    )
    position = {seed: i for i, seed in enumerate(seeds)}
    first = min(pieces, key=lambda piece: position[piece.seeds[0]])

    return Runs(
        curves,
        total_loss,
        gap,
        first.probabilities,
        first.seeds[0],
        first.comparator.label,
        bool((gap <= allowed_gap(total_loss - curves[:, -1], match.rules.span)).all()),
        covering_bound(agent, match),
    )


def covering_bound(agent: Any, match: Match) -> Bound | None:
    """A theorem is about the agent's own code, on the game as its Rules describe it."""
    if not isinstance(agent, Agent) or not match.plain or match.rounds != match.rules.horizon:
        return None
    if type(agent).regret_bound is CompiledAgent.regret_bound and not is_reference(agent):
        return None
    bound = agent.regret_bound(match.rules)
    return bound if bound and bound.covers(match.kind, match.setup.adversary.adaptive) else None

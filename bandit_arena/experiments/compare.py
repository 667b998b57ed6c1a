"""`compare`: agents on the same losses, seed by seed."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, is_reference
from bandit_agents.policy import AgentPolicy
from bandit_arena.output.results import Results, Runs
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.job import Job
from bandit_arena.runner.players.trained import Trained
from bandit_arena.runner.recording import Piece
from bandit_arena.runner.scored_game import ScoredGame
from bandit_arena.runner.store import open_store
from bandit_arena.runner.tasks import Entry, Outcome
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.text import inert, safe_repr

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

    Each run plays its own copy of the agent, the env and all their state, so the originals are
    left untouched. If an agent raises, or its runs depend on more than their seeds, it is listed in
    `results.failures` with a warning, and the others go on; if they all fail, the error is raised.

    Args:
        agents: A list of agents or SB3 models, or a dict from label to agent.
        env: An id, or an env, whose wrappers are honoured.
        seeds: A count n for the seeds 0 to n - 1, or the seeds themselves.
        kind, switches: The kind of regret, as in `RegretWrapper`.
        workers: How many cores to use. By default, all.
        out: A folder for finished pieces. The same call then resumes after an interruption.
        scheduler: The address of a Dask scheduler on which to run.
    """
    scored = ScoredGame(env, RegretKind(kind, switches))
    players = labelled(agents)
    scored.refuse_watching(players.values())
    entries = [enter(label, agent, scored) for label, agent in players.items()]
    return play_entries(entries, seeds, workers, out, scheduler)[scored]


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
        agent = given.agent if isinstance(given, AgentPolicy) else given
        if not isinstance(agent, Agent | Trained):
            agent = Trained(agent)
        label = own_label(agent) if name is None else str(name)
        if label in result:
            raise ValueError(f"Two agents have the label {label!r}. Pass a dict of label to agent.")
        result[label] = agent
    if not result:
        raise ValueError("There are no agents to play. Pass at least one, such as [EXP3()].")
    return result


def own_label(agent: Any) -> str:
    with exits_caught():
        return inert(safe_repr(agent))


def enter(label: str, agent: Any, scored: ScoredGame) -> Entry:
    """Refuse now, before any work, an agent that cannot play this match."""
    if isinstance(agent, Trained):
        return Entry(label, agent.fitted(scored), scored)
    with exits_caught():
        agent.check_game(scored.rules)
    agent._check_wrappers(scored.env)
    rules = scored.rules
    if (
        scored.kind.name == "mixture"
        and is_reference(agent)
        and not agent.kernels(rules, PlayerView.empty(rules, 1)).publish
    ):
        raise ValueError(
            f"Mixture regret needs a distribution, and {label} has none. Use kind='realised'."
        )
    return Entry(label, agent, scored)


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
) -> dict[ScoredGame, Results]:
    """Play any number of matches as one job, and return the results of each."""
    seeds = seed_list(seeds)
    opened = contextlib.nullcontext() if out is None else open_store(Path(out), entries, seeds)
    with opened as store:
        job = Job(entries, seeds, workers, store, scheduler)
        bounds = bounds_of(job)
        job.run()
    if len(job.failures) == len(entries):
        raise_failure(job.failures[entries[0]])
    for outcome in job.failures.values():
        warnings.warn(f"{outcome.failure} Its results are missing.", RuntimeWarning, stacklevel=3)
    scored_games = dict.fromkeys(entry.scored for entry in entries)
    return {scored: gather(job, scored, bounds) for scored in scored_games}


def raise_failure(outcome: Outcome, *context: str) -> NoReturn:
    assert outcome.failure is not None
    error = outcome.error or RuntimeError(outcome.failure.traceback)
    error.add_note(" ".join([f"{outcome.failure.place}.", *context]))
    raise error


def gather(job: Job, scored: ScoredGame, bounds: dict[Entry, Bound | None]) -> Results:
    results = Results(
        scored.title(), scored.kind, job.seeds, scored.checkpoints, {}, {}, scored.facts()
    )
    results.played_in = job.store.folder.resolve() if job.store else None
    for entry in job.entries:
        if entry.scored is not scored:
            continue
        if entry in job.failures and (failure := job.failures[entry].failure):
            results.failures[entry.label] = failure
        else:
            results.runs[entry.label] = join(job.pieces[entry], job.seeds, bounds[entry])
            results.reused += sum(len(piece.seeds) for piece in job.stored[entry])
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


def bounds_of(job: Job) -> dict[Entry, Bound | None]:
    """Each entry's bound. An agent whose `regret_bound` raises has failed, like any other."""
    bounds = {}
    for entry in job.entries:
        try:
            with exits_caught():
                bounds[entry] = covering_bound(entry.agent, entry.scored)
        except Exception as error:
            job.fail(entry, error)
    return bounds


def covering_bound(agent: Any, scored: ScoredGame) -> Bound | None:
    """A theorem is about the agent's own code, on the game as its Rules describe it."""
    if not isinstance(agent, Agent) or not scored.plain or scored.rounds != scored.rules.horizon:
        return None
    if type(agent).regret_bound is CompiledAgent.regret_bound and not is_reference(agent):
        return None
    bound = agent.regret_bound(scored.rules)
    return bound if bound and bound.covers(scored.kind, scored.setup.adversary.adaptive) else None

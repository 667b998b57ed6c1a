"""`find_worst_case`: search for the oblivious adversary that hurts an agent most."""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from bandit_arena.comparing import compare, enter, labelled
from bandit_arena.match import Match, remade
from bandit_arena.playing import Meter
from bandit_arena.results import Results
from bandit_arena.statistics import mean_interval
from bandit_arena.tasks import perform
from bandit_arena.trained import Trained
from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.regret.kinds import Kind
from bandit_envs.rules import Rules

MAX_UNKNOWNS = 10_000
FINALISTS = 5


@dataclasses.dataclass(frozen=True)
class WorstCase:
    """The most harmful adversary found. A search gives a lower bound on the true worst case.

    Attributes:
        adversary: JSON-plain; `gym.make(id, adversary=...)` replays it.
        regret: The agent's mean regret against it on fresh seeds.
        interval: The 95% interval of that mean.
        search_regret: The mean on the search's own seeds, which luck inflates.
        results: The runs on the fresh seeds.
    """

    adversary: dict[str, Any]
    regret: float
    interval: tuple[float, float]
    search_regret: float
    results: Results = dataclasses.field(repr=False)


def find_worst_case(
    agent: Any,
    env: Any,
    *,
    seed: int = 0,
    phases: int = 3,
    candidates: int | None = None,
    fresh_seeds: int = 100,
    family: str | None = None,
    workers: int | None = None,
) -> WorstCase:
    """Search adversaries in phases for the most realised regret, by differential evolution.

    Args:
        agent: Any agent or SB3 model.
        env: An id or an env. Its size and horizon are kept, and its adversary is replaced.
        seed: Fixes the search, and the seeds that it plays.
        phases: How many phases the adversary has.
        candidates: About how many adversaries to try: by default 1500 on 32 seeds each; 200 for an
            SB3 model, and 200 on 2 seeds each for an agent in plain Python.
        fresh_seeds: How many unseen seeds score the winner.
        family: "phases" on arms; "linear" (the default) or "quadratic" in a convex game.
        workers: How many cores to use.
    """
    ((label, player),) = labelled([agent]).items()
    rules, phases = Match(env, Kind()).rules, checks.whole("phases", phases, 1)
    families = ("linear", "quadratic") if rules.convex else ("phases",)
    family = checks.one_of("family", family or families[0], families)
    unknowns = checks.whole("phases times (size + 1)", phases * (rules.size + 1), 1, MAX_UNKNOWNS)
    build = functools.partial(adversary_at, rules, family)

    def entry_at(x: Floats) -> Any:
        return enter(label, player, Match(remade(env, adversary=build(x)), Kind()))

    first = entry_at(np.full(unknowns, 0.5))
    budget, runs = (1500, 32) if first.threaded else (200, 32 if isinstance(player, Trained) else 2)
    budget = budget if candidates is None else checks.whole("candidates", candidates, 10)
    rng = np.random.default_rng(checks.whole("seed", seed))
    count = checks.whole("fresh_seeds", fresh_seeds, 2, 10**6)
    drawn = rng.choice(2**31, 5 * runs + count, replace=False).tolist()
    searched, held_out, fresh = drawn[:runs], drawn[runs : 5 * runs], drawn[5 * runs :]

    def mean_regret(x: Floats, seeds: list[int]) -> float:
        regrets = []
        for task in entry_at(x).tasks(seeds, set(), 1):
            outcome = perform(task, Meter())
            if outcome.error:
                outcome.error.add_note(f"{outcome.failure} The adversary was {build(x)}.")
                raise SearchFailed from outcome.error
            regrets += [piece.curves[:, -1] for piece in outcome.pieces]
        return float(np.concatenate(regrets).mean())

    workers = joblib.cpu_count() if workers is None else checks.whole("workers", workers, 1, 1024)
    ranked = evolve(
        lambda x: -mean_regret(x, searched), unknowns, budget, rng, workers if first.threaded else 1
    )
    winner = max(ranked[:FINALISTS], key=lambda x: mean_regret(x, held_out))
    results = compare(
        {label: player}, remade(env, adversary=build(winner)), seeds=fresh, workers=workers
    )
    mean, low, high = map(float, mean_interval(results.regret[label]))
    return WorstCase(build(winner), mean, (low, high), mean_regret(winner, searched), results)


class SearchFailed(Exception):
    """Carries an agent's error past SciPy, which would take a ValueError for its own."""


def evolve(
    cost: Callable[[Floats], float],
    unknowns: int,
    budget: int,
    rng: np.random.Generator,
    workers: int,
) -> Floats:
    """The last population of a search in the unit cube, best first."""
    population = max(5, round(budget**0.5))
    pool = concurrent.futures.ThreadPoolExecutor(workers)
    try:
        result = differential_evolution(
            cost,
            [(0, 1)] * unknowns,
            init=qmc.LatinHypercube(unknowns, rng=rng).random(population),
            maxiter=max(1, budget // population - 1),
            tol=0,
            polish=False,
            updating="deferred",  # so that the result does not depend on the number of workers
            workers=pool.map if workers > 1 else map,
            rng=rng,
        )
    except SearchFailed as failure:
        raise failure.__cause__ or failure from None
    finally:
        pool.shutdown(cancel_futures=True)
    return np.asarray(result.population[np.argsort(result.population_energies)])


def adversary_at(rules: Rules, family: str, x: Floats) -> dict[str, Any]:
    """The adversary that a point of the unit cube stands for."""
    rows = x.reshape(-1, rules.size + 1)
    lengths = (0.01 + rows[:, 0] ** 2).round(4).tolist()
    levels = np.clip(1.5 * rows[:, 1:] - 0.25, 0, 1).round(
        4
    )  # extremes hurt most, so give them room
    if rules.domain is None:
        return {"name": family, "means": levels.tolist(), "lengths": lengths}
    optima = rules.domain.project(
        rules.domain.low + levels * (rules.domain.high - rules.domain.low)
    )
    return {"name": family, "optimum": optima.tolist(), "lengths": lengths}

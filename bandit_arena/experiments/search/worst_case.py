"""`find_worst_case`: search for the adversary that hurts an agent most."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from bandit_arena.experiments.compare import compare, labelled
from bandit_arena.experiments.homes import accepts
from bandit_arena.experiments.search.candidates import Family, Spec, built_in, is_adaptive
from bandit_arena.experiments.search.trials import Budget, Contender, Effort, Trials
from bandit_arena.output.results import Results
from bandit_arena.output.shown import as_html
from bandit_arena.output.statistics import mean_interval
from bandit_arena.output.tables import estimate
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.players.player import Player
from bandit_envs import checks

FINALISTS = 6
PRECISION = 0.015  # the standard error that the score aims for, as a share of the regret


@dataclasses.dataclass(frozen=True)
class Harm:
    """An adversary, and what it inflicts on seeds that played no part in choosing it.

    Attributes:
        adversary: A dict that JSON can hold; `gym.make(id, adversary=...)` replays it.
        regret: The agent's mean realised regret against it.
        interval: The 95% interval of that mean.
        search_regret: The mean on the seeds that chose it, which luck inflates.
        results: The runs on the fresh seeds.
    """

    adversary: Spec
    regret: float
    interval: tuple[float, float]
    search_regret: float
    results: Results = dataclasses.field(repr=False)

    def __str__(self) -> str:
        evidence = f"95% interval, {len(self.results.seeds):,} fresh seeds"
        return (
            f"regret {estimate(self.regret, *self.interval)} ({evidence}) against {self.adversary}"
        )

    def _repr_html_(self) -> str:
        return as_html([str(self)])


@dataclasses.dataclass(frozen=True)
class WorstCase(Harm):
    """The most harmful adversary found, adaptive or not: a lower bound on the true worst case.

    Attributes:
        oblivious: The most harmful of those that take no notice of the agent's actions.
        budget: How many adversaries were tried, and how many runs and rounds were played.
    """

    oblivious: Harm
    budget: Budget

    def __str__(self) -> str:
        overall = f"Worst overall:   {Harm.__str__(self)}"
        return f"{overall}\nWorst oblivious: {self.oblivious}\nBudget:          {self.budget}"

    def _repr_html_(self) -> str:
        found = {"overall": self, "oblivious": self.oblivious}
        rows = [
            (name, one.regret, *one.interval, str(one.adversary)) for name, one in found.items()
        ]
        table = pd.DataFrame(rows, columns=["worst", "regret", "low", "high", "adversary"])
        return as_html([self.results.evidence, table, f"Budget: {self.budget}"])


def find_worst_case(
    agent: Any,
    env: Any,
    *,
    seed: int = 0,
    phases: int = 3,
    candidates: int | None = None,
    fresh_seeds: int | None = None,
    family: str | None = None,
    workers: int | None = None,
) -> WorstCase:
    """Find the most realised regret, among the built-in adversaries and others that it evolves.

    Args:
        agent: Any agent or SB3 model.
        env: An id or an env. Its size and horizon are kept, and its adversary is replaced.
        seed: Fixes the search, and the seeds that it plays.
        phases: How many phases an evolved adversary has.
        candidates: About how many to evolve, or fewer on more seeds if regret is noisy. By default
            1,500 for a reference agent, and from 150 to 600 for any other.
        fresh_seeds: How many unseen seeds score the winner. By default, more if regret is noisy.
        family: What to evolve: "phases" on arms; "linear" or "quadratic" in a convex game.
        workers: How many cores to use.
    """
    ((label, agent),) = labelled([agent]).items()
    trials = Trials(label, agent, env, checks.whole("seed", seed), workers)
    if fresh_seeds is not None:
        checks.whole("fresh_seeds", fresh_seeds, 2, 10**6)
    evolved = family_for(trials, family, checks.whole("phases", phases, 1))
    shipped = [one for one in built_in(trials.rules) if plays(trials, one)]
    adaptive = [one for one in shipped if is_adaptive(one, trials.rules)]
    example = evolved.example()
    effort = effort_for(trials.player_with(example), candidates)
    trials.play([example], trials.new_seeds(2), audited=True)  # refuse a faulty agent at once

    finalists = trials.evolve(evolved, effort)[:FINALISTS]
    best = trials.race([*finalists, *(one for one in shipped if one not in adaptive)], effort)
    winner = trials.race([best.adversary, *adaptive], effort) if adaptive else best

    fewest = min(100, effort.scoring_runs)
    needed = max(one.seeds_for(PRECISION, fewest, effort.scoring_runs) for one in (best, winner))
    fresh = trials.new_seeds(fresh_seeds or needed)
    overall = oblivious = score(trials, best, fresh)
    if winner.adversary != best.adversary:
        overall = max(oblivious, score(trials, winner, fresh), key=lambda harm: harm.regret)
    return WorstCase(**vars(overall), oblivious=oblivious, budget=trials.budget)


def plays(trials: Trials, adversary: Spec) -> bool:
    env = trials.env_with(adversary)
    if isinstance(trials.agent, Trained):  # whose observations have a place for each expert
        return bool(env.unwrapped.rules.n_experts == trials.rules.n_experts)
    return accepts(trials.agent, env)


def family_for(trials: Trials, name: str | None, phases: int) -> Family:
    """The family of this name; by default, the first that the agent is willing to play."""
    names = ["linear", "quadratic"] if trials.rules.convex else ["phases"]
    if name is not None:
        names = [checks.one_of("family", name, names)]
    if isinstance(trials.agent, Trained) and trials.rules.n_experts not in (
        None,
        trials.rules.size,
    ):
        raise ValueError(
            "The search evolves losses for which expert i advises arm i, and this model expects "
            "other advice. Use compare or sweep on the adversary 'contexts'."
        )
    families = [Family(one, trials.rules, phases) for one in names]
    for family in families:
        if plays(trials, family.example()):
            return family
    return families[0]


def effort_for(player: Player, candidates: int | None) -> Effort:
    if player.threaded and not player.is_users:
        effort = Effort(64, 1500, evolution_runs=48_000, race_runs=24_000, scoring_runs=4000)
    elif player.threaded:  # under `jit`, a run costs over ten times a reference agent's
        effort = Effort(32, 600, evolution_runs=9600, race_runs=6000, scoring_runs=2000)
    elif player.shares_rows:
        effort = Effort(128, 150, evolution_runs=9600, race_runs=6000, scoring_runs=1024)
    else:  # plain Python, for which short games leave room for more runs
        scale = int(np.clip(10_000 // player.scored.rounds, 1, 4))
        effort = Effort(4 * scale, 150 * scale, 600 * scale, 300 * scale, 100 * scale)
    if candidates is None:
        return effort
    runs = checks.whole("candidates", candidates, 10) * (effort.evolution_runs // effort.candidates)
    return effort._replace(candidates=candidates, evolution_runs=runs)


def score(trials: Trials, contender: Contender, seeds: list[int]) -> Harm:
    env = trials.env_with(contender.adversary)
    results = compare({trials.label: trials.agent}, env, seeds=seeds, workers=trials.workers)
    trials.spend(contender.adversary, len(seeds), int(results.rounds[-1]))
    mean, low, high = map(float, mean_interval(results.regret[trials.label]))
    return Harm(contender.adversary, mean, (low, high), contender.mean, results)

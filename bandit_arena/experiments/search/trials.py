"""Plays one agent against many adversaries, always on seeds that it has not met."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from bandit_arena.experiments.search.candidates import Family, Spec
from bandit_arena.runner.gathering import raise_failure
from bandit_arena.runner.job import Job
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs.arrays import Floats
from bandit_envs.envs.single import game_of
from bandit_envs.regret.kinds import RegretKind

EPOCHS = 3  # the evolution changes seeds this often, so that luck on one set cannot last
SETTLED = 0.01  # a standard error, as a share of the leader's regret, that needs no more seeds


class Effort(NamedTuple):
    """What an agent of some speed can afford."""

    fewest_seeds: int  # for one adversary
    candidates: int  # in the evolution, which has `evolution_runs` for them all
    evolution_runs: int
    race_runs: int
    scoring_runs: int


@dataclasses.dataclass
class Budget:
    """What a search has spent: the adversaries that it tried, and the runs that it played."""

    adversaries: int = 0
    runs: int = 0
    rounds: int = 0

    def __str__(self) -> str:
        return f"{self.adversaries:,} adversaries, {self.runs:,} runs, {self.rounds:,} rounds"


class Contender(NamedTuple):
    adversary: Spec
    regrets: Floats

    @property
    def mean(self) -> float:
        return float(self.regrets.mean())

    @property
    def error(self) -> float:
        return float(self.regrets.std(ddof=1) / math.sqrt(len(self.regrets)))

    def seeds_for(self, share: float, fewest: int, most: int) -> int:
        """How many seeds make the standard error this share of the mean."""
        wanted = (self.regrets.std(ddof=1) / (share * max(abs(self.mean), 1e-9))) ** 2
        return int(np.clip(wanted, fewest, most))


class Trials:
    def __init__(self, label: str, agent: Any, env: Any, seed: int, workers: int | None) -> None:
        self.label = label
        self.agent = agent
        self.env = remade(env)
        self.rules = game_of(self.env).rules
        self.workers = workers
        self.rng = np.random.default_rng(seed)
        self.next_seed = int(self.rng.integers(2**40))
        self.tried: set[str] = set()
        self.budget = Budget()

    def env_with(self, adversary: Spec) -> Any:
        """The size is passed too, since it may have come from the adversary that is replaced."""
        rules = self.rules
        return remade(
            self.env, adversary=adversary, horizon=rules.horizon, **rules.actions.keywords()
        )

    def player_with(self, adversary: Spec) -> Player:
        return player_for(
            self.label, self.agent, ScoredGame(self.env_with(adversary), RegretKind())
        )

    def new_seeds(self, count: int) -> list[int]:
        self.next_seed += count
        return list(range(self.next_seed - count, self.next_seed))

    def spend(self, adversary: Spec, runs: int, rounds: int) -> None:
        self.tried.add(repr(adversary))
        self.budget.adversaries = len(self.tried)
        self.budget.runs += runs
        self.budget.rounds += runs * rounds

    def play(
        self, adversaries: list[Spec], seeds: list[int], audited: bool = False
    ) -> list[Contender]:
        job = Job(list(map(self.player_with, adversaries)), seeds, self.workers)
        job.run(audited)
        contenders = []
        for adversary, player in zip(adversaries, job.players, strict=True):
            if player in job.failures:
                raise_failure(job.failures[player], f"The adversary was {adversary}.")
            pieces = sorted(job.pieces[player], key=lambda piece: piece.seeds[0])
            regrets = np.concatenate([piece.curves[:, -1] for piece in pieces])
            contenders.append(Contender(adversary, regrets))
            self.spend(adversary, len(seeds), player.scored.rounds)
        return contenders

    def race(self, adversaries: list[Spec], effort: Effort) -> Contender:
        """The most harmful of them. More seeds go only to those that are noisy and could win."""
        field = self.play(adversaries, self.new_seeds(effort.fewest_seeds))
        stages = 2 + math.ceil(math.log2(len(field)))
        for stage in range(stages):
            field.sort(key=lambda one: -one.mean)
            leader = field[0]
            to_beat = leader.mean - 3 * leader.error
            field = [one for one in field if one.mean + 4 * one.error >= to_beat]
            field = field[: 2 ** (stages - stage - 1) + 1]
            noisy = [i for i, one in enumerate(field) if one.error > SETTLED * abs(leader.mean)]
            if len(field) == 1 or not noisy:
                break
            count = max(effort.fewest_seeds, effort.race_runs // (stages * len(noisy)))
            more = self.play([field[i].adversary for i in noisy], self.new_seeds(count))
            for i, new in zip(noisy, more, strict=True):
                field[i] = Contender(new.adversary, np.append(field[i].regrets, new.regrets))
        return max(field, key=lambda one: one.mean)

    def evolve(self, family: Family, effort: Effort) -> list[Spec]:
        """The last population of a differential evolution, best first."""
        size = max(5, round(math.sqrt(effort.candidates)))
        population = qmc.LatinHypercube(family.unknowns, rng=self.rng).random(size)
        for i, opening in enumerate(family.openings()):
            population[i] = opening
        usual = effort.evolution_runs // effort.candidates
        count = usual
        for _ in range(EPOCHS):
            affordable = min(effort.candidates, effort.evolution_runs // count) // EPOCHS
            generations = max(1, affordable // size - 1)
            population = self.epoch(family, population, self.new_seeds(count), generations)
            best = family.adversary_at(population[0])
            (again,) = self.play([best], self.new_seeds(2 * usual))
            count = again.seeds_for(0.1, max(2, usual // 2), 4 * usual)
        return [family.adversary_at(point) for point in population]

    def epoch(
        self, family: Family, population: Floats, seeds: list[int], generations: int
    ) -> Floats:
        def costs(points: Floats) -> Floats:
            try:
                played = self.play([family.adversary_at(point) for point in points.T], seeds)
            except Exception as error:
                raise SearchFailed from error
            return np.array([-one.mean for one in played])

        try:
            result = differential_evolution(
                costs,
                [(0, 1)] * family.unknowns,
                init=population,
                maxiter=generations,
                tol=0,
                polish=False,
                updating="deferred",
                vectorized=True,
                rng=self.rng,
            )
        except SearchFailed as failure:
            raise failure.__cause__ or failure from None
        return np.asarray(result.population[np.argsort(result.population_energies)])


class SearchFailed(Exception):
    """Carries an agent's error past SciPy, which would take a ValueError for its own."""

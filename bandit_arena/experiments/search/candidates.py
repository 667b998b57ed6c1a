"""The adversaries that the search tries, all as dicts that JSON can hold."""

import math
from typing import Any

import numpy as np

from bandit_arena.experiments.suite.games import games_of
from bandit_envs import checks
from bandit_envs.adversaries import SHIPPED, make_adversary
from bandit_envs.adversaries.base import NAMED
from bandit_envs.arrays import Floats
from bandit_envs.registry import GAMES
from bandit_envs.rules import Rules

Spec = dict[str, Any]
MAX_UNKNOWNS = 10_000

# Where the search starts on arms. A phase is its length, two arms' means, and the others' mean.
OPENINGS = (
    [(1.0, 0.4, 0.5, 0.5)],  # a steady gap
    [(0.5, 0.0, 0.8, 1.0), (1.0, 1.0, 0.0, 1.0)],  # a reversal
    [(0.3, 1.0, 1.0, 1.0), (0.15, 0.0, 1.0, 1.0), (1.0, 0.7, 0.0, 1.0)],  # a bad first impression
)


def built_in(rules: Rules) -> list[Spec]:
    """Each shipped adversary as it comes, the suite's games, and some that suit this size."""
    horizon = rules.known("horizon")
    specs: list[Any] = [
        name
        for name in SHIPPED
        if NAMED[name].plays(rules.convex)
        and name != "phases"
        and (rules.n_experts or name != "contexts")
    ]
    suites = [game.adversary for game in games_of(GAMES[rules.id], rules.size).values()]
    # The evolution covers those in phases.
    specs += [one for one in suites if isinstance(one, str) or one["name"] != "phases"]
    if not rules.convex:
        hardest_gap = math.sqrt(rules.size / horizon)
        specs += [{"name": "gap", "gap": min(0.5, round(n * hardest_gap, 4))} for n in (1, 3)]
        specs += [{"name": "corrupted", "budget": horizon // n} for n in (50, 20, 8)]
        specs.append({"name": "switching", "switches": 1})
    complete = [make_adversary(spec, rules.convex).to_dict() for spec in specs]
    for spec in complete:
        if "n_experts" in spec:  # like the arms, they are the game's and not the search's to choose
            spec["n_experts"] = rules.n_experts
    if rules.n_chosen:  # those that watch punish one arm
        complete = [spec for spec in complete if not is_adaptive(spec, rules)]
    return list({repr(spec): spec for spec in complete}.values())


def is_adaptive(spec: Spec, rules: Rules) -> bool:
    return make_adversary(spec, rules.convex).adaptive


class Family:
    """Oblivious adversaries in phases. Each is a point of the unit cube, with a row for each phase.

    A row holds the phase's length, and then its optimum or its arms' means. Most arms share one
    mean, so the search does not grow with their number. The last coordinate picks the other arms.
    """

    def __init__(self, name: str, rules: Rules, phases: int) -> None:
        self.name = name
        self.rules = rules
        self.phases = phases
        self.levels = rules.size if rules.convex else min(rules.size, max(phases, 2) + 1)
        self.unknowns = phases * (self.levels + 1) + 1
        checks.whole("The number of unknowns in the search", self.unknowns, 1, MAX_UNKNOWNS)

    def adversary_at(self, point: Floats) -> Spec:
        rows = point[:-1].reshape(self.phases, self.levels + 1)
        lengths = (0.01 + rows[:, 0] ** 2).round(4).tolist()
        levels = np.clip(1.5 * rows[:, 1:] - 0.25, 0, 1).round(4)  # extremes hurt, so get room
        domain = self.rules.domain
        if domain is not None:
            optima = domain.project(domain.low + levels * (domain.high - domain.low))
            return {"name": self.name, "optimum": optima.tolist(), "lengths": lengths}
        n_arms = self.rules.size
        means = levels[:, np.minimum(np.arange(n_arms), self.levels - 1)]
        shift = int(point[-1] * n_arms) if n_arms > self.levels else 0
        return {"name": self.name, "means": np.roll(means, shift, 1).tolist(), "lengths": lengths}

    def example(self) -> Spec:
        return self.adversary_at(np.full(self.unknowns, 0.5))

    def openings(self) -> list[Floats]:
        """Points that are known to hurt some agents. Spare phases repeat the last."""
        points = []
        for opening in () if self.rules.convex else OPENINGS:
            table = np.array(opening)[np.minimum(np.arange(self.phases), len(opening) - 1)]
            means = table[:, 1 + np.minimum(np.arange(self.levels), 2)]
            lengths = np.sqrt(table[:, :1]) * (np.arange(self.phases) < len(opening))[:, None]
            points.append(np.append(np.hstack([lengths, (means + 0.25) / 1.5]), 0.0))
        return points

"""Comparators that need a solver: losses made from data, and a user's own functions."""

import math
from typing import Any, cast

import numpy as np

from bandit_envs.adversaries.functions import LossFunctions
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.arrays import Floats
from bandit_envs.core import ABSOLUTE, HINGE, LOG, LOGISTIC, SQUARE, link, slope
from bandit_envs.game.spec import GameSpec
from bandit_envs.regret.hindsight import Best, Hindsight
from bandit_envs.regret.solved import solver
from bandit_envs.regret.solved.solver import Solution


class BestOnData(Hindsight):
    """Every run faces the same rows, so each prefix is solved once and kept in the spec."""

    def __init__(self, spec: GameSpec, runs: int, dynamic: bool) -> None:
        self.spec = spec
        self.data = cast(Recorded, spec.adversary)
        self.runs = runs
        self.dynamic = dynamic

    def best(self, rounds: int) -> Best:
        if self.dynamic:  # each round's best point pays just the floor
            return Best(np.zeros(self.runs), np.zeros(self.runs))
        if rounds not in self.spec.solved:
            if len(self.spec.solved) > 1000:  # someone is reading regret in every round
                self.spec.solved.clear()
            self.spec.solved[rounds] = self.solve(rounds)
        point, loss, gap = self.spec.solved[rounds]
        return Best(
            np.full(self.runs, loss), np.full(self.runs, gap), np.tile(point, (self.runs, 1))
        )

    def solve(self, rounds: int) -> Solution:
        rules = self.spec.rules
        data = self.data
        domain = rules.known("domain")
        least, most = (end[:rounds] for end in self.spec.ranges)
        telling = np.flatnonzero(least < most)  # in the other rounds every point pays the same
        if len(telling) == 0:
            return Solution(domain.centre, 0.0, 0.0)
        z = data.rows[telling]
        y = data.outcomes[telling]
        floors = least[telling] / data.scale
        if data.loss_shape in (ABSOLUTE, HINGE):
            terms = (
                (z, -y, -1.0)
                if data.loss_shape == ABSOLUTE
                else (-y[:, None] * z, np.ones(len(z)), 0.0)
            )
            point, loss, gap = solver.minimise_piecewise_linear(*terms, domain)
            return Solution(point, data.scale * (loss - floors.sum()), data.scale * gap)

        def total_loss(w: Floats) -> tuple[float, Floats]:
            s = np.einsum("ti,i", z, w)  # not BLAS, whose threads cost more than they gain here
            value = (link(data.loss_shape, s, y) - floors).sum()
            gradient = np.einsum("t,ti", slope(data.loss_shape, s, y), z)
            return data.scale * float(value), data.scale * gradient

        def hessian(w: Floats) -> Floats:
            weighted = z * np.sqrt(data.scale * bend(data.loss_shape, z @ w, y))[:, None]
            return np.asarray(weighted.T @ weighted)

        return solver.minimise_smooth(total_loss, domain, rules.span, hessian)


def bend(shape: int, s: Floats, y: Floats) -> Any:
    """The second derivative of a smooth `link` in s."""
    first = np.abs(slope(shape, s, y))
    if shape == LOGISTIC:
        return first * (1 - first)
    return first**2 if shape == LOG else np.full(len(s), 2.0 * (shape == SQUARE))


class BestOnFunctions(Hindsight):
    """Each run has its own functions. Without their gradients, no gap can be proved."""

    def __init__(self, functions: LossFunctions, dynamic: bool) -> None:
        self.functions = functions
        self.dynamic = dynamic
        self.each_round: list[list[Solution]] = [[] for _ in range(functions.runs)]
        self.latest: tuple[int, Best] | None = None

    def best(self, rounds: int) -> Best:
        if self.latest is None or self.latest[0] != rounds:
            solutions = [self.solve(run, rounds) for run in range(len(self.each_round))]
            points, losses, gaps = map(np.array, zip(*solutions, strict=True))
            self.latest = rounds, Best(losses, gaps, None if self.dynamic else points)
        return self.latest[1]

    def solve(self, run: int, rounds: int) -> Solution:
        self.functions.check_unchanged(run, rounds)
        if not self.dynamic:
            return minimise_sum(self.functions, run, range(rounds))
        solved = self.each_round[run]
        for t in range(len(solved), rounds):
            solved.append(minimise_sum(self.functions, run, range(t, t + 1)))
        points, values, gaps = zip(*solved[:rounds], strict=True)
        return Solution(points[-1], sum(values), sum(gaps))


def minimise_sum(functions: LossFunctions, run: int, rounds: range) -> Solution:
    rules = functions.rules
    domain = rules.known("domain")
    floors = np.array(functions.floors[run][rounds.start : rounds.stop])

    def total(w: Floats) -> tuple[float, Any]:
        values, gradient = functions.at(run, rounds, w)
        return math.fsum(np.subtract(values, floors).tolist()), gradient

    def extended(w: Floats) -> tuple[float, Floats]:
        """The solver's trial points stray outside, where a user's loss need not exist."""
        edge = domain.project(w)
        value, gradient = total(edge)
        return value + gradient @ (w - edge), gradient

    if total(domain.centre)[1] is not None:
        return solver.minimise_smooth(extended, domain, rules.span)
    return solver.minimise_without_gradients(lambda w: total(w)[0], domain, rules.span)

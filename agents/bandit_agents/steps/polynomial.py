"""Polynomial weights, ML-Poly's step: p(k) is proportional to eta(k) max(R(k), 0).

The rule has no scale of its own, so it would take a rounding error for evidence. Hence a regret
that is 0 on paper has to be exactly 0 here.
"""

from typing import Any, NamedTuple

import numpy as np

from bandit_agents.steps.drawing import Distribution
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.engine import fill, inner_products, kernel

FADED = 1e-200  # weights that sum to less have been forgotten, and are about to lose their digits


class Polynomial(NamedTuple):
    regrets: Floats  # (experts, runs): R, the sum of r
    squares: Floats  # (experts, runs): V, the sum of r^2
    largest: Floats  # (runs,): B, the largest r^2 so far, or what it started at if that is more
    r: Floats  # (experts, runs): the latest round's regrets
    p: Distribution  # its weights sum to 1
    scratch: Floats  # (2, runs)
    awake: Floats  # (rounds, experts), or with no rows if nobody sleeps

    @classmethod
    def fresh(cls, experts: int, runs: int, largest: float = 0.0, awake: Any = None) -> Polynomial:
        p = Distribution(filled(1 / experts, experts, runs), filled(1, runs), zeros(3, runs))
        regrets, squares, r = (zeros(experts, runs) for _ in range(3))
        mask = np.zeros((0, experts)) if awake is None else np.ascontiguousarray(awake, float)
        return cls(regrets, squares, filled(largest, runs), r, p, zeros(2, runs), mask)

    @property
    def eta(self) -> Floats:
        """1 / (B + V), which is infinite until there has been some regret."""
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / (self.largest + self.squares)


@kernel
def measure_regrets(t: int, w: Polynomial, losses: Floats) -> None:
    """r(k) = p . l - l(k).

    The loss of the heaviest expert is taken off every loss first. Then r(k) is exactly 0 if k ties
    with all the experts that have weight, whatever their level.
    """
    experts, runs = losses.shape
    heaviest = w.scratch[0]
    level = w.scratch[1]
    fill(heaviest, -1.0)
    for k in range(experts):
        for run in range(runs):
            weight = w.p.weights[k, run]
            level[run] = losses[k, run] if weight > heaviest[run] else level[run]
            heaviest[run] = max(heaviest[run], weight)
    for k in range(experts):
        for run in range(runs):
            w.r[k, run] = losses[k, run] - level[run]
    mixed = w.scratch[0]
    inner_products(w.p.weights, w.r, mixed)
    for k in range(experts):
        for run in range(runs):
            w.r[k, run] = mixed[run] - w.r[k, run]
    if t < len(w.awake):
        settle_sleepers(t, w)


@kernel
def settle_sleepers(t: int, w: Polynomial) -> None:
    """A sleeper is given the mixture's loss, so a tiny regret against it is rounding."""
    experts, runs = w.r.shape
    largest = w.scratch[0]
    fill(largest, 0.0)
    for k in range(experts):
        for run in range(runs):
            largest[run] = max(largest[run], abs(w.r[k, run]))
    for k in range(experts):
        for run in range(runs):
            if not w.awake[t, k] and abs(w.r[k, run]) <= 1e-6 * largest[run]:
                w.r[k, run] = 0.0


@kernel
def add_regrets(w: Polynomial, gamma: float) -> None:
    """R = gamma R + r, V = gamma V + r^2 and B = max(B, r^2). With gamma = 1, nothing fades."""
    for k in range(w.r.shape[0]):
        for run in range(w.r.shape[1]):
            r = w.r[k, run]
            w.regrets[k, run] = gamma * w.regrets[k, run] + r
            w.squares[k, run] = gamma * w.squares[k, run] + r * r
            w.largest[run] = max(w.largest[run], r * r)


@kernel
def weigh_regrets(w: Polynomial) -> None:
    """p(k) is proportional to max(R(k), 0) / (B + V(k)). If no R is positive, p stays as it is.

    Since p . r = 0, some R stays positive once one has been. So on paper p stays only while it is
    still uniform. In floats it also stays when gamma has shrunk every positive R to nothing.
    """
    experts, runs = w.r.shape
    total = w.scratch[0]
    fill(total, 0.0)
    for k in range(experts):
        for run in range(runs):
            total[run] += polynomial_weight(w, k, run)
    for k in range(experts):
        for run in range(runs):
            if total[run] > FADED:
                w.p.weights[k, run] = polynomial_weight(w, k, run) / total[run]


@kernel
def polynomial_weight(w: Polynomial, k: int, run: int) -> float:
    inverse_eta = w.largest[run] + w.squares[k, run]
    return float(max(w.regrets[k, run], 0.0) / inverse_eta) if inverse_eta > 0 else 0.0

"""Exponential weights: p(i) is proportional to exp(-eta L(i)), where L is a total of losses.

The totals are the state and the weights only a cache of them, so an arm whose weight has
underflowed to 0 comes back when it takes the lead.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.compiled import CompiledAgent
from bandit_agents.steps.drawing import Distribution, add_up, mix
from bandit_agents.steps.feedback import n_runs, pulled
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, column_minima, exp, fill, kernel, standalone

TINY = 1e-30


class Weights(NamedTuple):
    totals: Floats  # (arms, runs)
    floor: Floats  # (runs,): taken off every total, which leaves p alone and keeps exp in range
    eta: Floats  # (runs,)
    unmixed: Distribution
    p: Distribution  # what is drawn from: the same, unless uniform play is mixed in

    @classmethod
    def fresh(
        cls,
        view: PlayerView,
        eta: float,
        mixed: bool = False,
        size: int | None = None,
        runs: int | None = None,
    ) -> Weights:
        """By default there is a weight for each arm and run of the view."""
        unmixed = Distribution.uniform(view, size, runs)
        p = Distribution.uniform(view, size, runs) if mixed else unmixed
        size, runs = p.weights.shape
        return cls(zeros(size, runs), zeros(runs), filled(eta, runs), unmixed, p)

    def anytime(self) -> Stage:
        """The stage that, after each round, weighs again at the rate eta / sqrt(t)."""
        return Stage(slow_down, float(self.eta[0]), self)


class Estimating(CompiledAgent):
    """A bandit agent whose state is, or has as `w`, the `Weights` of its estimates."""

    def _credit_absent(self, absent: np.ndarray, loss: float) -> None:
        """As a sleeping expert gets p . l, an absent arm gets its estimate: the loss paid."""
        w = getattr(self._state, "w", self._state)
        w.totals[absent] += loss
        standalone(reweigh)(w)


@kernel
def reweigh(w: Weights) -> None:
    """p(i) is proportional to exp(-eta L(i))."""
    column_minima(w.totals, w.floor)
    exponentiate(w)


@kernel
def slow_down(t: int, first_eta: float, w: Weights) -> None:
    fill(w.eta, first_eta / math.sqrt(t + 2))  # t counts from 0, and this is for the next round
    reweigh(w)


@kernel
def explore_uniformly(t: int, gamma: float, w: Weights) -> None:
    mix(w.unmixed, gamma, w.p)


@kernel
def exponentiate(w: Weights) -> None:
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            w.unmixed.weights[arm, run] = exp(w.eta[run] * (w.floor[run] - w.totals[arm, run]))
    add_up(w.unmixed)


@kernel
def reweigh_pulled(w: Weights, view: PlayerView) -> None:
    """`reweigh` when only the pulled arm's total has changed, for one exp in place of K."""
    changed = w.unmixed.scratch[0]
    for run in range(n_runs(view)):
        changed[run] = w.totals[pulled(view, run), run]
    for run in range(n_runs(view)):
        changed[run] = exp(w.eta[run] * (w.floor[run] - changed[run]))
    for run in range(n_runs(view)):
        w.unmixed.weights[pulled(view, run), run] = changed[run]
    add_up(w.unmixed)

    faded = False
    for run in range(n_runs(view)):
        faded |= w.unmixed.total[run] < TINY
    if faded:  # raise the floor of those runs alone, so that no run depends on its batch
        column_minima(w.totals, changed)
        for run in range(n_runs(view)):
            if w.unmixed.total[run] < TINY:
                w.floor[run] = changed[run]
        exponentiate(w)

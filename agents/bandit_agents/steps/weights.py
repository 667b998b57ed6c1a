"""Exponential weights: p(i) is proportional to exp(-eta L(i)), where L is a total of losses.

The totals are the state and the weights only a cache of them, so an arm whose weight has
underflowed to 0 comes back when it takes the lead.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.steps.drawing import Distribution, add_up
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core.projections import column_minima, fill
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.maths import exp

TINY = 1e-30


class Weights(NamedTuple):
    totals: Floats  # (arms, runs)
    floor: Floats  # (runs,): taken off every total, which leaves p alone and keeps exp in range
    eta: Floats  # (runs,)
    p: Distribution

    @classmethod
    def fresh(cls, view: PlayerView, eta: float) -> "Weights":
        n_arms, runs = view.probabilities.shape
        return cls(zeros(n_arms, runs), zeros(runs), filled(eta, runs), Distribution.uniform(view))

    def reweighed(self, anytime: bool = False) -> list[Stage]:
        """The stages that turn new totals into p. If `anytime`, round t's rate is eta / sqrt(t)."""
        slow_down = [Stage(decay, float(self.eta[0]), self)] if anytime else []
        return [*slow_down, Stage(softmin, self)]


@kernel
def add_revealed(t: int, view: PlayerView, low: float, w: Weights) -> None:
    """L += the loss vector, less `low`. Pickled agents hold this call, so its arguments stay."""
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            w.totals[arm, run] += view.revealed[arm, run] - low


@kernel
def decay(t: int, first_eta: float, w: Weights) -> None:
    fill(w.eta, first_eta / math.sqrt(t + 2))  # t counts from 0, and this is for the next round


@kernel
def softmin(t: int, w: Weights) -> None:
    column_minima(w.totals, w.floor)
    exponentiate(w)


@kernel
def exponentiate(w: Weights) -> None:
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            w.p.weights[arm, run] = exp(w.eta[run] * (w.floor[run] - w.totals[arm, run]))
    add_up(w.p)


@kernel
def softmin_after_pull(t: int, view: PlayerView, w: Weights) -> None:
    """`softmin` when only the pulled arm's total has changed, for one exp in place of K."""
    runs, changed = len(view.arm), w.p.scratch[0]
    for run in range(runs):
        changed[run] = w.totals[np.uint64(view.arm[run]), run]
    for run in range(runs):
        changed[run] = exp(w.eta[run] * (w.floor[run] - changed[run]))
    for run in range(runs):
        w.p.weights[np.uint64(view.arm[run]), run] = changed[run]
    add_up(w.p)

    faded = False
    for run in range(runs):
        faded |= w.p.total[run] < TINY
    if faded:  # raise the floor of those runs alone, so that no run depends on its batch
        column_minima(w.totals, changed)
        for run in range(runs):
            if w.p.total[run] < TINY:
                w.floor[run] = changed[run]
        exponentiate(w)

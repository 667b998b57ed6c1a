"""AdaHedge: EG whose rate follows the losses seen."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    Rated,
    Weights,
    add_revealed,
    draw_arm,
    has_width,
    mixing_bound,
    n_runs,
    reweigh,
    without_level,
)
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import inner_products, kernel, log
from bandit_envs.rules import Rules

INFINITE = 1e300  # the rate while Delta is 0: uniform on the leaders, with no infinity times 0


class State(NamedTuple):
    w: Weights
    delta: Floats  # what hedging has cost so far
    gap: Floats
    eta_scale: float


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.w.p, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    w, delta, gap, eta_scale = state
    inner_products(w.p.weights, view.revealed, gap)
    for run in range(n_runs(view)):
        gap[run] = gap[run] / w.p.total[run] + potential(w, run)  # p . l + Phi(L)
    add_revealed(view, w.totals)
    reweigh(w)
    for run in range(n_runs(view)):
        delta[run] += max(0.0, gap[run] - potential(w, run))
        w.eta[run] = min(INFINITE, eta_scale * log(max(len(w.totals), 2.0)) / delta[run])
    reweigh(w)


@kernel
def potential(w: Weights, run: int) -> float:
    """Phi(L) = min L - ln(sum of exp(-eta (L - min L))) / eta."""
    return float(w.floor[run] - log(w.p.total[run]) / w.eta[run])


@reference
class AdaHedge(Mixer, Rated):
    """AdaHedge: EG with eta_t = ln K / Delta, where Delta sums what hedging has cost so far.

    It needs no horizon, and on easy losses it follows the leader. For losses in [0, 1], mixture
    regret is at most sqrt(T ln K) + (16/3) ln K + 2 in every run (de Rooij, van Erven, Grunwald and
    Koolen 2014, Corollary 17).

    On the simplex it plays the weights as its point, and gradients take the place of losses. The
    bound is then on realised regret, times the most by which two coordinates of a gradient differ.

    Examples:
        The first round costs Delta = 1/2, so eta = 2 ln 2 and the loser's weight is quartered.

        >>> agent = AdaHedge()
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(2)
        array([0.2, 0.8])
    """

    shows = ("w.totals", "w.eta", "delta")

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        state = State(
            Weights.fresh(view, INFINITE), zeros(view.runs), zeros(view.runs), self.eta_scale
        )
        kernels = self.mixing(rules, state.w.p, choose, learn, state, view)
        return without_level(rules, kernels, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if not has_width(rules):
            return None
        value = math.sqrt(horizon * math.log(rules.size)) + 16 / 3 * math.log(rules.size) + 2
        return mixing_bound(rules, value)

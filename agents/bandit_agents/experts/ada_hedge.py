"""AdaHedge: EG whose rate follows the losses seen."""

import math

from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps.weights import Weights, add_revealed, softmin
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.projections import inner_products
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.maths import log
from bandit_envs.rules import Rules

INFINITE = 1e300  # the rate while Delta is 0: uniform on the leaders, with no infinity times 0


@kernel
def potential(w: Weights, run: int) -> float:
    """Phi(L) = min L - ln(sum of exp(-eta (L - min L))) / eta."""
    return float(w.floor[run] - log(w.p.total[run]) / w.eta[run])


@kernel
def learn(t: int, view: PlayerView, w: Weights, delta: Floats, gap: Floats) -> None:
    n_arms, runs = w.totals.shape
    inner_products(w.p.weights, view.revealed, gap)
    for run in range(runs):
        mixture_loss = gap[run] / w.p.total[run]
        gap[run] = mixture_loss + potential(w, run)
    add_revealed(t, view, 0.0, w)
    softmin(t, w)
    for run in range(runs):
        delta[run] += max(0.0, gap[run] - potential(w, run))
        w.eta[run] = min(INFINITE, log(max(n_arms, 2.0)) / delta[run])
    softmin(t, w)


@reference
class AdaHedge(CompiledAgent):
    """AdaHedge: EG with eta_t = ln K / Delta, where Delta sums what hedging has cost so far.

    It needs no horizon, and on easy losses it follows the leader. For losses in [0, 1], mixture
    regret is at most sqrt(T ln K) + (16/3) ln K + 2 in every run (de Rooij, van Erven, Grunwald and
    Koolen 2014, Corollary 17).

    Example:
        The first round costs Delta = 1/2, so eta = 2 ln 2 and the loser's weight is quartered.

        >>> agent = AdaHedge()
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(2)
        array([0.2, 0.8])
    """

    needs = "full"

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w, runs = Weights.fresh(view, INFINITE), len(view.arm)
        return w.p.sampled(view, [Stage(learn, view, w, zeros(runs), zeros(runs))])

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = math.sqrt(horizon * math.log(rules.size)) + 16 / 3 * math.log(rules.size) + 2
        return Bound(rules.span * value, "mixture", confidence=1)

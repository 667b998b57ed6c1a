"""EXP3.P: optimistic estimates of gains, for a bound that holds in single runs."""

import math

from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, Kernels, reference, scaled_loss
from bandit_agents.steps.drawing import Distribution, mix, probability
from bandit_agents.steps.weights import Weights
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


@kernel
def add_optimistic_gains(
    t: int, view: PlayerView, p: Distribution, beta: float, w: Weights
) -> None:
    """Every arm gains beta / p, and the pulled one (1 - y) / p too. A gain is a negative loss."""
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            gain = (1 - scaled_loss(view, run)) * (arm == view.arm[run])
            w.totals[arm, run] -= (gain + beta) / probability(p, arm, run)


@reference
class EXP3P(CompiledAgent):
    """EXP3.P: exponential weights on upward-biased gain estimates, mixed with uniform exploration.

    With z = 1 - confidence it uses beta = sqrt(ln(K/z) / (K T)), eta = 0.95 sqrt(ln K / (K T)) and
    gamma = 1.05 sqrt(K ln K / T). For losses in [0, 1], realised regret is at most
    5.15 sqrt(T K ln(K/z)) with probability 1 - z, against any adversary (Bubeck and Cesa-Bianchi
    2012, Theorem 3.2).

    Example:
        With 10 arms and 10 rounds gamma is capped at 1, so play stays uniform.

        >>> agent = EXP3P()
        >>> agent.reset(Rules(n_arms=10, horizon=10))
        >>> agent.update(action=0, reward=0.0)
        >>> print(agent.probabilities.max().round(6))
        0.1
    """

    confidence: float = 0.95

    def __post_init__(self) -> None:
        checks.real("confidence", self.confidence, 0, 1 - 1e-12)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        k, horizon = rules.size, rules.known("horizon", "EXP3IX and TsallisINF play without one.")
        beta = math.sqrt(math.log(k / (1 - self.confidence)) / (k * horizon))
        gamma = min(1.0, 1.05 * math.sqrt(k * math.log(k) / horizon))
        w = Weights.fresh(view, eta=0.95 * math.sqrt(math.log(k) / (k * horizon)))
        p = Distribution.uniform(view)
        estimate = Stage(add_optimistic_gains, view, p, beta, w)
        return p.sampled(view, [estimate, *w.reweighed(), Stage(mix, w.p, gamma, p)])

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        doubt = math.log(rules.size / (1 - self.confidence))
        value = 5.15 * math.sqrt(horizon * rules.size * doubt)
        return Bound(rules.span * value, "realised", confidence=self.confidence)

"""EXP3: Exponentiated Gradient fed with an estimate of the losses."""

import math

import numpy as np

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import Kernels, reference, scaled_loss
from bandit_agents.steps.drawing import NEVER, Distribution, ImportanceWeighted, mix
from bandit_agents.steps.tuning import RateTuned
from bandit_agents.steps.weights import Weights, softmin_after_pull
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


@kernel
def add_estimate(t: int, view: PlayerView, p: Distribution, bias: float, w: Weights) -> None:
    """L(I_t) += y / (p(I_t) + bias). With no bias, that has the true loss vector as its mean."""
    for run in range(len(view.arm)):
        arm, total = np.uint64(view.arm[run]), p.total[run]
        estimate = scaled_loss(view, run) * total / (p.weights[arm, run] + (bias + NEVER) * total)
        w.totals[arm, run] += estimate


@reference
class EXP3(RateTuned, ImportanceWeighted):
    """EXP3: exponential weights on importance-weighted loss estimates.

    For losses in [0, 1], pseudo-regret is at most ln K / eta + eta K T / 2 + gamma T. The default
    eta = sqrt(2 ln K / (K T)) makes that sqrt(2 T K ln K) (Bubeck and Cesa-Bianchi 2012, Theorem
    3.1). Single runs have a heavy upper tail; `EXP3IX` tames it. Unlike the original of Auer et al.
    (2002), it estimates losses rather than gains, and so needs no uniform exploration.

    Args:
        eta: The learning rate, in the user's units.
        anytime: Use eta_t = sqrt(ln K / (K t)), for pseudo-regret 2 sqrt(T K ln K) at every T.
        gamma: The share of uniform exploration to mix in.

    Example:
        A loss of 1 seen with probability 1/2 counts as 2, so that weight is quartered.

        >>> agent = EXP3(eta=math.log(2))
        >>> agent.reset(Rules(n_arms=2), seed=0)
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(2)
        array([0.2, 0.8])
    """

    gamma: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.gamma = checks.real("gamma", self.gamma, 0, 1)

    def scaled_rate(self, rules: Rules) -> float:
        """eta for losses in [0, 1]."""
        if self.eta is not None:
            return self.eta * rules.span
        if self.is_anytime(rules):
            return math.sqrt(math.log(rules.size) / rules.size)
        return best_eta(math.log(rules.size), rules.size * rules.known("horizon") / 2)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.scaled_rate(rules))
        p = Distribution.uniform(view) if self.gamma else w.p
        learn = [Stage(add_estimate, view, p, 0.0, w)]
        learn += (
            w.reweighed(True) if self.is_anytime(rules) else [Stage(softmin_after_pull, view, w)]
        )
        if self.gamma:
            learn.append(Stage(mix, w.p, self.gamma, p))
        return p.sampled(view, learn)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        k = rules.size
        if self.is_anytime(rules):
            value = 2 * math.sqrt(horizon * k * math.log(k))
        else:
            value = trade_off(math.log(k), self.scaled_rate(rules), k * horizon / 2)
        return Bound(rules.span * (value + self.gamma * horizon), "pseudo")

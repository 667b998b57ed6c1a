"""EXP3: Exponentiated Gradient fed with an estimate of the losses."""

import math

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Estimating,
    ImportanceWeighted,
    RateTuned,
    Weights,
    draw_arm,
    drawing_from,
    explore_uniformly,
    n_runs,
    over_probability,
    pulled,
    reweigh_pulled,
    scaled,
    scaled_loss,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.feedback.delay import total_delay
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Weights, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Weights, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        i = pulled(view, run)
        w.totals[i, run] += over_probability(scaled_loss(view, run), w.p, view, run)  # l / p
    reweigh_pulled(w, view)  # EG's step


@reference
class EXP3(RateTuned, ImportanceWeighted, Estimating):
    """EXP3: exponential weights on importance-weighted loss estimates.

    For losses in [0, 1], pseudo-regret is at most ln K / eta + eta K T / 2 + gamma T. The default
    eta = sqrt(2 ln K / (K T)) makes that sqrt(2 T K ln K) (Bubeck and Cesa-Bianchi 2012, Theorem
    3.1). Single runs have a heavy upper tail; `EXP3IX` tames it. Unlike the original of Auer et al.
    (2002), it estimates losses rather than gains, and so needs no uniform exploration.

    Under a delay, a loss is divided by the probability that its arm had at the draw. With D the
    sum over the rounds of how many earlier losses are still missing, the bound for oblivious losses
    is ln K / eta + eta (K T + D), and the default eta = sqrt(ln K / (K T + D)) minimises it.

    Args:
        eta: The learning rate, in the user's units.
        anytime: Use eta_t = sqrt(ln K / (K t)), for pseudo-regret 2 sqrt(T K ln K) at every T.
        gamma: The share of uniform exploration to mix in.

    Examples:
        A loss of 1 seen with probability 1/2 counts as 2, so that weight is quartered.

        >>> agent = EXP3(eta=math.log(2))
        >>> agent.reset(Rules(n_arms=2), seed=0)
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(2)
        array([0.2, 0.8])
    """

    shows = ("totals", "eta")
    gamma: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.gamma = checks.real("gamma", self.gamma, 0, 1)

    def tuned_rate(self, rules: Rules) -> float:
        if self.is_anytime(rules):
            return math.sqrt(math.log(rules.size) / rules.size)
        return best_eta(math.log(rules.size), variance(rules))

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        eta = scaled(self.eta, rules) or self.tuned_rate(rules)
        w = Weights.fresh(view, self.eta_scale * eta, self.gamma > 0)
        kernels = drawing_from(w.p, choose, learn, w, view)
        if self.is_anytime(rules):
            kernels = kernels.then(w.anytime())
        return kernels.then(Stage(explore_uniformly, self.gamma, w)) if self.gamma else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        k = rules.size
        if self.is_anytime(rules) and rules.delay:
            return None
        if self.is_anytime(rules):
            value = 2 * math.sqrt(horizon * k * math.log(k))
        else:
            eta = scaled(self.eta, rules) or self.tuned_rate(rules)
            value = trade_off(math.log(k), eta, variance(rules))
        value = rules.span * (value + self.gamma * horizon)
        adversaries = "oblivious" if rules.delay else "adaptive"
        return Bound(value, "pseudo", adversaries, delayed=bool(rules.delay))


def variance(rules: Rules) -> float:
    """What eta multiplies in the bound."""
    horizon: int = rules.known("horizon")
    missing = total_delay(rules.delay, horizon)
    return rules.size * horizon + missing if rules.delay else rules.size * horizon / 2

"""EXP3 with implicit exploration."""

import math

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Estimating,
    RateTuned,
    Weights,
    draw_arm,
    drawing_from,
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
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Weights, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Weights, view: PlayerView, fixed_gamma: float) -> None:
    gamma = w.eta[0] / 2 if fixed_gamma < 0 else fixed_gamma
    for run in range(n_runs(view)):
        i = pulled(view, run)
        w.totals[i, run] += over_probability(scaled_loss(view, run), w.p, view, run, gamma)
    reweigh_pulled(w, view)


@reference
class EXP3IX(RateTuned, Estimating):
    """EXP3-IX: EXP3 with the estimate y / (p + gamma), whose small bias removes the heavy tail.

    With the default eta = sqrt(2 ln(K+1) / (K T)) and losses in [0, 1], realised regret is at most
    sqrt(8 T K ln(K+1)) + sqrt(T K / (2 ln(K+1))) ln(1/z) + ln((K+1)/z) with probability 1 - z,
    against an oblivious adversary (Lattimore and Szepesvari 2020, Theorem 12.1). No bound is
    reported for other rates.

    Args:
        eta: The learning rate, in the user's units.
        anytime: Use eta_t = sqrt(ln K / (K t)).
        confidence: 1 - z. It changes the bound reported, and not the play.
        gamma: The implicit exploration. By default, half of the rate in each round.

    Examples:
        The loss counts as 1 / (1/2 + 1/2), so the weights become 1/e and 1.

        >>> agent = EXP3IX(eta=1.0)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(4)
        array([0.2689, 0.7311])
    """

    shows = ("totals", "eta")
    confidence: float = 0.95
    gamma: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real("confidence", self.confidence, 0, 1 - 1e-12)
        self.gamma = checks.fraction("gamma", self.gamma)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        k = rules.size
        anytime = self.is_anytime(rules)
        eta = scaled(self.eta, rules) or math.sqrt(
            math.log(k) / k if anytime else 2 * math.log(k + 1) / (k * rules.known("horizon"))
        )
        w = Weights.fresh(view, self.eta_scale * eta)
        learning = Stage(learn, w, view, -1.0 if self.gamma is None else self.gamma)
        kernels = drawing_from(w.p, choose, learn, w, view)._replace(learn=[learning])
        return kernels.then(w.anytime()) if anytime else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if self.eta is not None or self.gamma is not None or self.anytime:
            return None
        size = rules.size * horizon
        spread = math.log(rules.size + 1)
        doubt = -math.log(1 - self.confidence)
        value = (
            math.sqrt(8 * size * spread) + math.sqrt(size / (2 * spread)) * doubt + spread + doubt
        )
        return Bound(rules.span * value, "realised", "oblivious", self.confidence)

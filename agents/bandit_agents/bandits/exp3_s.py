"""EXP3.S, which tracks a best arm that changes."""

import math  # noqa: F401 (the example uses it)

from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Estimating,
    ImportanceWeighted,
    Sharing,
    Weights,
    draw_arm,
    drawing_from,
    n_runs,
    over_probability,
    pulled,
    reweigh,
    scaled_loss,
)
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Weights, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Weights, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        i = pulled(view, run)
        w.totals[i, run] += over_probability(scaled_loss(view, run), w.p, view, run)
    reweigh(w)  # and then `share`


@reference
class EXP3S(Sharing, ImportanceWeighted, Estimating):
    """EXP3.S: Fixed-Share fed with EXP3's estimate. Its arguments and M are those of `FixedShare`.

    For losses in [0, 1] and eta = sqrt(2 M / (K T)), pseudo-regret against any fixed sequence with
    at most S switches is at most sqrt(2 K T M). Unlike the original of Auer et al. (2002), it
    estimates losses rather than gains.

    Examples:
        >>> agent = EXP3S(eta=math.log(2), alpha=0.5)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(2)
        array([0.35, 0.65])
    """

    kind = "pseudo"

    def variance(self, rules: Rules) -> float:
        return float(rules.size * rules.known("horizon") / 2)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.eta_scale * self.scaled_rate(rules))
        return self.sharing(rules, drawing_from(w.p, choose, learn, w, view))

"""Fixed-Share, which tracks a best expert that changes."""

import math  # noqa: F401 (the example uses it)

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    Sharing,
    Weights,
    add_revealed,
    draw_arm,
    has_width,
    mixing_bound,
    reweigh,
    width,
    without_level,
)
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Weights, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Weights, view: PlayerView) -> None:
    add_revealed(view, w.totals)
    reweigh(w)  # and then `share`


@reference
class FixedShare(Mixer, Sharing):
    """Fixed-Share: EG, after which each expert gets back a share alpha / K of the weight.

    With S switches, alpha = S / (T - 1) and M = (S + 1) ln K + (T - 1) H(alpha), where H is the
    binary entropy. For losses in [0, 1] and eta = sqrt(8 M / T), mixture regret against every
    sequence with at most S switches is at most sqrt(T M / 2), in every run.

    On the simplex it plays the weights as its point, and gradients take the place of losses. The
    bound is then on realised regret, times the most by which two coordinates of a gradient differ.

    Args:
        switches: S. With 0 this is EG.
        eta: The learning rate, in the user's units.
        alpha: The share.

    Examples:
        EG's step gives (0.2, 0.8), and half of the weight is then spread evenly.

        >>> agent = FixedShare(eta=math.log(4), alpha=0.5)
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(2)
        array([0.35, 0.65])
    """

    def span(self, rules: Rules) -> float:
        return width(rules)

    def variance(self, rules: Rules) -> float:
        return float(rules.known("horizon") / 8)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        if self.eta is not None and not has_width(rules):
            eta = self.eta
        else:
            eta = self.scaled_rate(rules) / width(rules)
        w = Weights.fresh(view, self.eta_scale * eta)
        kernels = self.mixing(rules, w.p, choose, learn, w, view)
        return self.sharing(rules, without_level(rules, kernels, view))

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = self.scaled_bound(rules) if has_width(rules) else None
        return None if value is None else mixing_bound(rules, value, self.switches)

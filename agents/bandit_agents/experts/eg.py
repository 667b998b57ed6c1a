"""Exponentiated Gradient, also called Hedge."""

import math

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    RateTuned,
    Weights,
    add_revealed,
    draw_arm,
    has_width,
    mixing_bound,
    reweigh,
    width,
)
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Weights, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Weights, view: PlayerView) -> None:
    add_revealed(view, w.totals)  # L_t = L_(t-1) + l_t
    reweigh(w)  # p_(t+1) is proportional to exp(-eta L_t)


@reference
class EG(Mixer, RateTuned):
    """Exponentiated Gradient: weigh each expert by exp(-eta times its total loss so far).

    On experts it draws one by those weights. On the simplex it plays the weights as its point,
    and gradients take the place of losses.

    For losses (or gradients) in [0, 1], mixture regret is at most ln K / eta + eta T / 8 in every
    run, against any adversary. The default eta = sqrt(8 ln K / T) makes that sqrt(T ln K / 2).

    Args:
        eta: The learning rate, in the user's units.
        anytime: Use eta_t = 2 sqrt(ln K / t), for regret sqrt(T ln K) at every T.

    Examples:
        >>> agent = EG(eta=1.0)
        >>> agent.reset(Rules(n_arms=3, feedback="full", loss_bounds=(0, 3)))
        >>> agent.update(action=0, reward=0.0, losses=[0, 1, 3])
        >>> agent.probabilities.round(4)
        array([0.7054, 0.2595, 0.0351])
    """

    shows = ("totals", "eta")

    def learning_rate(self, rules: Rules) -> float:
        if self.eta is not None:
            return self.eta
        if self.is_anytime(rules):
            return 2 * math.sqrt(math.log(rules.size)) / width(rules)
        return best_eta(math.log(rules.size), rules.known("horizon") / 8) / width(rules)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.eta_scale * self.learning_rate(rules))
        kernels = self.mixing(rules, w.p, choose, learn, w, view)
        return kernels.then(w.anytime()) if self.is_anytime(rules) else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if not has_width(rules):
            return None
        if self.is_anytime(rules):
            value = math.sqrt(horizon * math.log(rules.size))
        else:
            eta = self.learning_rate(rules) * width(rules)
            value = trade_off(math.log(rules.size), eta, horizon / 8)
        return mixing_bound(rules, value)

"""ML-Poly: polynomial weights, with a learning rate for each expert."""

import math

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    Polynomial,
    add_regrets,
    draw_arm,
    measure_regrets,
    mixing_bound,
    weigh_regrets,
    width,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Polynomial, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Polynomial, view: PlayerView) -> None:
    measure_regrets(t, w, view.revealed)  # r(k) = p . l - l(k)
    add_regrets(w, 1.0)  # R += r, V += r^2, B = max(B, r^2)
    weigh_regrets(w)  # p(k) is proportional to max(R(k), 0) / (B + V(k))


@reference
class MLPoly(Mixer):
    """ML-Poly: weigh each expert by the regret against it so far, at a rate of its own.

    A round's regret against expert k is r(k) = p . l - l(k). With R(k) the sum of those and V(k)
    the sum of their squares, p(k) is proportional to eta(k) max(R(k), 0), where
    1 / eta(k) = B + V(k). It is uniform until some R is positive. On experts the agent draws one
    by p. On the simplex it plays p, and gradients take the place of losses.

    By default B is the largest r^2 so far over all the experts, as in the R package opera. That
    needs no horizon and no bounds, ignores the level and the units of the losses, and has no
    proved bound. The paper has B = 1 for losses (or gradients) in [0, 1], and proves in every run
    that R(k) <= sqrt(K (1 + ln(1 + T)) (1 + V(k))) (Gaillard, Stoltz and van Erven 2014,
    Theorem 5). The bound shown for it takes V(k) = T.

    Args:
        tuning: "range-free" for opera's B, or "paper" for the square of the declared range.

    Examples:
        The regrets are (3, 1, -4) and B = 16, so the weights are as 3/25 to 1/17 to 0.

        >>> agent = MLPoly()
        >>> agent.reset(Rules(n_arms=3, feedback="full", loss_bounds=(0, 7)))
        >>> agent.update(action=0, reward=0.0, losses=[0, 2, 7])
        >>> (76 * agent.probabilities).round(6)
        array([51., 25.,  0.])
    """

    shows = ("regrets", "squares", "largest", "eta")
    tuning: str = "range-free"

    def __post_init__(self) -> None:
        checks.one_of("tuning", self.tuning, ("range-free", "paper"))

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        largest = 0.0
        if self.tuning == "paper":  # no r^2 can exceed this, so B never moves
            largest = width(rules, "Leave tuning out: the default needs no range.") ** 2
        w = Polynomial.fresh(rules.size, view.runs, largest, rules.awake)
        return self.mixing(rules, w.p, choose, learn, w, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if self.tuning != "paper":
            return None
        value = math.sqrt(rules.size * (1 + math.log(1 + horizon)) * (1 + horizon))
        return mixing_bound(rules, value)

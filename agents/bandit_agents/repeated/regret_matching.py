"""Regret matching."""

import math

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    Polynomial,
    draw_arm,
    has_width,
    measure_regrets,
    mixing_bound,
    n_runs,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, w: Polynomial, view: PlayerView) -> None:
    draw_arm(t, w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, w: Polynomial, view: PlayerView) -> None:
    measure_regrets(t, w, view.revealed)  # r(k) = p . l - l(k)
    for k in range(len(w.r)):
        for run in range(n_runs(view)):
            w.regrets[k, run] += w.r[k, run]  # Q += r
    match(w)  # p(k) is proportional to max(Q(k), 0)


@kernel
def forget_negative_regrets(t: int, w: Polynomial) -> None:
    for k in range(w.r.shape[0]):
        for run in range(w.r.shape[1]):
            w.regrets[k, run] = max(w.regrets[k, run], 0.0)


@kernel
def match(w: Polynomial) -> None:
    """Until some regret is positive, p stays uniform."""
    experts, runs = w.r.shape
    total = w.scratch[0]
    fill(total, 0.0)
    for k in range(experts):
        for run in range(runs):
            total[run] += max(w.regrets[k, run], 0.0)
    for k in range(experts):
        for run in range(runs):
            if total[run] > 0:
                w.p.weights[k, run] = max(w.regrets[k, run], 0.0) / total[run]


@reference
class RegretMatching(Mixer):
    """Regret matching+: play each action in proportion to the regret Q for not having played it.

    After each round, Q = max(Q + p . l - l, 0). It has no rate, and needs no horizon and no bounds.
    For losses in [0, 1], mixture regret is at most sqrt(K T) in every run. On the simplex it plays
    p, and gradients take the place of losses.

    Args:
        plus: If False, Q keeps its negative entries, as in Hart and Mas-Colell's original rule.
            The bound is the same.

    Examples:
        The mixture loses 4, so the regrets are (3, 1, -4).

        >>> agent = RegretMatching()
        >>> agent.reset(Rules(n_arms=3, feedback="full", loss_bounds=(0, 8)))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 3, 8])
        >>> agent.probabilities.round(2)
        array([0.75, 0.25, 0.  ])
    """

    shows = ("regrets",)
    plus: bool = True

    def __post_init__(self) -> None:
        checks.flag("plus", self.plus)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Polynomial.fresh(rules.size, view.runs, awake=rules.awake)
        kernels = self.mixing(rules, w.p, choose, learn, w, view)
        return kernels.then(Stage(forget_negative_regrets, w)) if self.plus else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        return mixing_bound(rules, math.sqrt(rules.size * horizon)) if has_width(rules) else None

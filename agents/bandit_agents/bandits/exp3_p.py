"""EXP3.P: optimistic estimates of gains, for a bound that holds in single runs."""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    NEVER,
    Estimating,
    Rated,
    Weights,
    draw_arm,
    drawing_from,
    mix,
    n_runs,
    probability_at_draw,
    reweigh,
    scaled,
    scaled_loss,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    w: Weights
    beta: float
    gamma: float


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.w.p, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    """Every arm gains beta / p, and the pulled one (1 - y) / p too. A gain is a negative loss."""
    w = state.w
    for arm in range(len(w.totals)):
        for run in range(n_runs(view)):
            gain = (1 - scaled_loss(view, run)) * (arm == view.action.arm[run])
            p = probability_at_draw(w.p, view, arm, run)  # 0 for an arm that was not available
            w.totals[arm, run] -= (gain + state.beta) / max(p, NEVER) if p > 0 else 0.0
    reweigh(w)
    mix(w.unmixed, state.gamma, w.p)


@reference
class EXP3P(Rated, Estimating):
    """EXP3.P: exponential weights on upward-biased gain estimates, mixed with uniform exploration.

    With z = 1 - confidence it uses beta = sqrt(ln(K/z) / (K T)), eta = 0.95 sqrt(ln K / (K T)) and
    gamma = 1.05 sqrt(K ln K / T). For losses in [0, 1], realised regret is at most
    5.15 sqrt(T K ln(K/z)) with probability 1 - z, against any adversary (Bubeck and Cesa-Bianchi
    2012, Theorem 3.2). No bound is reported for other values.

    Args:
        confidence: 1 - z.
        eta: The learning rate, in the user's units.
        gamma: The share of uniform exploration.
        beta: The upward bias of the estimates.

    Examples:
        With 10 arms and 10 rounds gamma is capped at 1, so play stays uniform.

        >>> agent = EXP3P()
        >>> agent.reset(Rules(n_arms=10, horizon=10))
        >>> agent.update(action=0, reward=0.0)
        >>> print(agent.probabilities.max().round(6))
        0.1
    """

    shows = ("w.totals", "w.eta", "beta", "gamma")
    confidence: float = 0.95
    eta: float | None = None
    gamma: float | None = None
    beta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real("confidence", self.confidence, 0, 1 - 1e-12)
        self.eta = checks.positive("eta", self.eta)
        self.gamma = checks.fraction("gamma", self.gamma)
        self.beta = checks.fraction("beta", self.beta)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        k = rules.size
        horizon = rules.known("horizon", "EXP3IX and TsallisINF play without one.")
        beta = math.sqrt(math.log(k / (1 - self.confidence)) / (k * horizon))
        gamma = min(1.0, 1.05 * math.sqrt(k * math.log(k) / horizon))
        eta = scaled(self.eta, rules) or 0.95 * math.sqrt(math.log(k) / (k * horizon))
        state = State(
            w=Weights.fresh(view, self.eta_scale * eta, mixed=True),
            beta=beta if self.beta is None else self.beta,
            gamma=gamma if self.gamma is None else self.gamma,
        )
        return drawing_from(state.w.p, choose, learn, state, view)

    def _credit_absent(self, absent: np.ndarray, loss: float) -> None:
        super()._credit_absent(absent, loss - 1)  # its totals are minus the gains

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if (self.eta, self.gamma, self.beta) != (None, None, None):
            return None
        doubt = math.log(rules.size / (1 - self.confidence))
        value = 5.15 * math.sqrt(horizon * rules.size * doubt)
        return Bound(rules.span * value, "realised", confidence=self.confidence)

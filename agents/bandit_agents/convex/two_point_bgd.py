"""Gradient descent on a two-point estimate of the gradient."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, plain_rule, reference
from bandit_agents.steps import (
    Iterate,
    Rated,
    check_reach,
    descend,
    draw_direction,
    n_runs,
    offset,
    shape_of,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    iterate: Iterate
    d: int
    eta: float
    delta: float
    alpha: float


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    draw_direction(t, s.iterate, view)
    offset(s.iterate, s.delta, view.action.points[0])
    offset(s.iterate, -s.delta, view.action.points[1])


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    """Step against g = (d / (2 delta)) (y+ - y-) u."""
    for run in range(n_runs(view)):
        difference = view.revealed[0, run] - view.revealed[1, run]
        s.iterate.step[run] = s.eta * s.d / (2 * s.delta) * difference
    descend(s.iterate, s.iterate.u, s.alpha)


@reference
class TwoPointBGD(Rated):
    """Two-point BGD: play v + delta u and v - delta u, and take their difference as the slope.

    The difference shrinks with delta, so the estimate stays small: its mean square is at most G^2,
    with G = L d / sqrt(max(d - 1, 1)). With eta = R / (G sqrt(T)) and
    delta = r R / ((r + R) sqrt(T)), pseudo-regret is at most R (G + L) sqrt(T). Both values must
    come from the same function: independent noise on them would be amplified by 1 / delta.

    Args:
        eta: The step size, in the user's units.
        delta: The radius of exploration.

    Examples:
        On f(w) = 1/2 + w/2 the estimate is the slope itself, so v moves to -eta / 2.

        >>> from bandit_envs import Ball
        >>> agent = TwoPointBGD(eta=0.2, delta=0.1)
        >>> agent.reset(Rules(domain=Ball(1), feedback="two-point"))
        >>> points = agent.act()
        >>> agent.update(points, reward=-0.5, values=0.5 + points / 2)
        >>> print(agent.act().mean().round(6))
        -0.1
    """

    needs = "two-point"
    convex = True
    shows = ("iterate.v", "iterate.u", "eta", "delta", "alpha")
    eta: float | None = None
    delta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)
        self.delta = checks.positive("delta", self.delta)

    def variance(self, rules: Rules) -> float:
        """G^2 T / 2."""
        d = rules.known("domain").degrees
        lipschitz = rules.known("lipschitz", "Pass eta.")
        return float(
            (lipschitz * d) ** 2 / max(d - 1, 1) * rules.known("horizon", NEEDS_HORIZON) / 2
        )

    def steps(self, rules: Rules) -> tuple[float, float, float]:
        """(eta, delta, alpha)."""
        _, r, big_r = shape_of(rules.known("domain"))
        delta = self.delta or r * big_r / (r + big_r) / math.sqrt(
            rules.known("horizon", NEEDS_HORIZON)
        )
        check_reach(delta, delta / r, rules.known("domain"))
        return self.eta or best_eta(big_r**2 / 2, self.variance(rules)), delta, delta / r

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        eta, delta, alpha = self.steps(rules)
        iterate = Iterate.at_centre(domain, view)
        state = State(iterate, domain.degrees, self.eta_scale * eta, delta, alpha)
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if rules.lipschitz is None:
            return None
        eta, delta, alpha = self.steps(rules)
        big_r = rules.known("domain").outer_radius
        blur = rules.lipschitz * (delta + alpha * big_r) * horizon
        return Bound(trade_off(big_r**2 / 2, eta, self.variance(rules)) + blur, "pseudo")

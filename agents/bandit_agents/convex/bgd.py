"""Bandit Gradient Descent: gradient descent on a one-point estimate of the gradient."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, plain_rule, reference
from bandit_agents.steps import (
    Iterate,
    Rated,
    check_reach,
    descend,
    draw_direction,
    memory_rate,
    n_runs,
    offset,
    scaled,
    scaled_loss,
    shape_of,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, filled
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    iterate: Iterate
    d: int
    eta: float  # for losses in [0, 1]
    delta: float
    alpha: float
    baseline: Floats  # b: 0 in the lecture


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    draw_direction(t, s.iterate, view)  # u_t
    offset(s.iterate, s.delta, view.action.points[0])  # play v_t + delta u_t


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        y = scaled_loss(view, run) - s.baseline[run]
        s.iterate.step[run] = s.eta * (s.d / s.delta) * y  # the estimate is g = (d / delta) y u
    descend(s.iterate, s.iterate.u, s.alpha)  # project v_t - eta g onto the shrunken set


@kernel
def follow_losses(t: int, s: State, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        s.baseline[run] += memory_rate(t) * (scaled_loss(view, run) - s.baseline[run])


@reference
class BGD(Rated):
    """Bandit Gradient Descent: play v + delta u for a random unit u; step against (d/delta) y u.

    v stays in the domain shrunk by 1 - alpha, so every point played is feasible. Let losses lie in
    [0, 1] and be L-Lipschitz, C bound |y - baseline|, and r and R be the domain's inner and outer
    radius. Every tuning takes eta = R delta / (d C sqrt(T)), and bounds pseudo-regret:

        "direct"  2 T^(3/4) sqrt(R d C L (1 + R/r))
        "fkm1"    3 C T^(5/6) (12 d R / r)^(1/3), with no need of L
        "fkm2"    2 T^(3/4) sqrt(3 R d C (L + C/r))

    The last two are Theorems 1 and 2 of Flaxman, Kalai and McMahan (2005), for an oblivious
    adversary and a long enough game; the first theorem as printed lacks the 12 that its proof
    yields. At d = 20 and T <= 10^4, BGD can lose to standing still: see `AdaptiveBGD`.

    Args:
        eta: The step size, in the user's units.
        delta: The radius of exploration.
        alpha: How much to shrink the domain; at least delta / r.
        tuning: By default "direct", or "fkm1" if the Rules give no Lipschitz constant.
        baseline: A number in [0, 1] to take off each scaled loss, or "running" for a recent mean.

    Examples:
        In one dimension u is -1 or 1, and a loss of 1 moves v by eta / delta the other way.

        >>> from bandit_envs import Ball
        >>> agent = BGD(eta=0.01, delta=0.1)
        >>> agent.reset(Rules(domain=Ball(1)), seed=0)
        >>> first = agent.act()
        >>> agent.update(first, reward=-1.0)
        >>> print(abs(agent.act() + first).round(6))  # v = -first, and the point is delta from it
        [0.1]
    """

    convex = True
    shows = ("iterate.v", "iterate.u", "eta", "delta", "alpha", "baseline")
    eta: float | None = None
    delta: float | None = None
    alpha: float | None = None
    tuning: str | None = None
    baseline: float | str = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)
        self.delta = checks.positive("delta", self.delta)
        self.alpha = checks.fraction("alpha", checks.positive("alpha", self.alpha))
        if self.tuning is not None:
            checks.one_of("tuning", self.tuning, ("direct", "fkm1", "fkm2"))
        if self.baseline != "running":
            checks.real("A baseline other than 'running'", self.baseline, 0, 1)

    @property
    def largest_residual(self) -> float:
        """C."""
        return 1.0 if isinstance(self.baseline, str) else max(self.baseline, 1.0 - self.baseline)

    def tuning_for(self, rules: Rules) -> str:
        return self.tuning or ("fkm1" if rules.lipschitz is None else "direct")

    def tuned_radii(self, rules: Rules) -> tuple[float, float]:
        """The theorem's (delta, alpha). In a game too short for it, alpha exceeds 1."""
        d, r, big_r = shape_of(rules.known("domain"))
        c = self.largest_residual
        d = max(d, 1)
        horizon = rules.known("horizon", NEEDS_HORIZON)
        if self.tuning_for(rules) == "fkm1":
            delta = (r * big_r**2 * d**2 / (12 * horizon)) ** (1 / 3)
            return delta, (3 * big_r * d / (2 * r * math.sqrt(horizon))) ** (1 / 3)
        lipschitz = rules.known("lipschitz", "Use tuning='fkm1', which needs none.") / rules.span
        cost = 3 * (lipschitz + c / r) if self.tuning == "fkm2" else lipschitz * (1 + big_r / r)
        delta = horizon**-0.25 * math.sqrt(big_r * d * c / cost) if cost else r
        return delta, delta / r

    def steps(self, rules: Rules) -> tuple[float, float, float]:
        """(eta, delta, alpha), for losses in [0, 1]."""
        d, r, big_r = shape_of(rules.known("domain"))
        if self.delta is None:
            delta, alpha = self.tuned_radii(rules)
            alpha = self.alpha or min(alpha, 1.0)
            delta = min(delta, alpha * r)
        else:
            delta = self.delta
            alpha = self.alpha or self.delta / r
        check_reach(delta, alpha, rules.known("domain"))
        if eta := scaled(self.eta, rules):
            return eta, delta, alpha
        root = math.sqrt(rules.known("horizon", NEEDS_HORIZON))
        return big_r * delta / (max(d, 1) * self.largest_residual * root), delta, alpha

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        running = self.baseline == "running"
        baseline = filled(0.5 if running else self.baseline, view.runs)
        eta, delta, alpha = self.steps(rules)
        iterate = Iterate.at_centre(domain, view)
        state = State(iterate, domain.degrees, self.eta_scale * eta, delta, alpha, baseline)
        kernels = plain_rule(choose, learn, state, view)
        return kernels.then(Stage(follow_losses, state, view)) if running else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        d, r, big_r = shape_of(rules.known("domain"))
        c = self.largest_residual
        tuned = (self.eta, self.delta, self.alpha) == (None, None, None)
        if tuned and self.tuning_for(rules) != "direct":
            if self.tuned_radii(rules)[1] > 1:
                return None
            if self.tuning == "fkm2":
                lipschitz = rules.known("lipschitz") / rules.span
                value = 2 * horizon**0.75 * math.sqrt(3 * big_r * d * c * (lipschitz + c / r))
            else:
                value = 3 * c * horizon ** (5 / 6) * (12 * d * big_r / r) ** (1 / 3)
            return Bound(rules.span * value, "pseudo", "oblivious")
        if rules.lipschitz is None:
            return None
        eta, delta, alpha = self.steps(rules)
        descent = (
            trade_off(big_r**2 / 2, eta, (d * c / delta) ** 2 * horizon / 2) if alpha < 1 else 0
        )
        return Bound(
            rules.span * descent + rules.lipschitz * (delta + alpha * big_r) * horizon, "pseudo"
        )

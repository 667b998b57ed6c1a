"""A Bandit Gradient Descent that tunes itself."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, plain_rule, reference
from bandit_agents.steps import (
    Iterate,
    Rated,
    descend,
    draw_direction,
    memory_rate,
    n_runs,
    scaled_loss,
    shape_of,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    iterate: Iterate  # its v roams the whole domain, and is shrunk only to play
    baseline: Floats  # b
    residuals: Floats  # V: 1 + the sum of squared residuals
    gradients: Floats  # Q: the sum of squared estimates
    delta: Floats
    d: int
    r: float
    big_r: float
    blur: float  # Lambda = L (1 + R/r): what exploring costs for each unit of delta
    kappa: float


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    iterate = s.iterate
    dim, runs = s.iterate.v.shape
    draw_direction(t, iterate, view)
    for run in range(runs):
        balanced = s.big_r * s.d * math.sqrt(s.residuals[run]) / (2 * s.blur * (t + 1))
        s.delta[run] = min(s.r, math.sqrt(balanced))
    for i in range(dim):
        centre = iterate.domain.centre[i]
        for run in range(runs):
            shrunk = centre + (1 - s.delta[run] * (1 / s.r)) * (iterate.v[i, run] - centre)
            view.action.points[0, i, run] = shrunk + s.delta[run] * iterate.u[i, run]


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        residual = scaled_loss(view, run) - s.baseline[run]
        slope = (1 - s.delta[run] / s.r) * s.d / s.delta[run] * residual  # g = slope u
        s.gradients[run] += slope**2
        s.residuals[run] += residual**2
        s.baseline[run] += memory_rate(t) * residual
        s.iterate.step[run] = s.kappa * s.big_r * slope / (math.sqrt(s.gradients[run]) + 1e-300)
    descend(s.iterate, s.iterate.u, 0.0)


@reference
class AdaptiveBGD(Rated):
    """BGD with a running baseline, whose step and radius follow the residuals. Needs no horizon.

    This project's own variant, and not refereed. With e = y - baseline, V = 1 + the sum of e^2 and
    Lambda = L (1 + R/r), round t explores at delta = min(r, sqrt(R d sqrt(V) / (2 Lambda t)))
    and steps by kappa R g / sqrt(the sum of |g|^2). For losses in [0, 1], pseudo-regret is at most
    (4/kappa + 2 kappa + sqrt(2)) sqrt(R d Lambda T) (E V)^(1/4), and V <= T + 1.

    Args:
        kappa: The step's scale. 1/4 is a little better where the losses never change, but is slow
            to turn round when they do.

    Examples:
        On the unit ball with L = 1 and d = 1, the first radius is sqrt(1 / 4).

        >>> from bandit_envs import Ball
        >>> agent = AdaptiveBGD()
        >>> agent.reset(Rules(domain=Ball(1), lipschitz=1))
        >>> abs(agent.act())
        array([0.5])
    """

    convex = True
    shows = ("iterate.v", "iterate.u", "delta", "baseline")
    kappa: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.kappa = checks.real("kappa", self.kappa, 1e-6, 1e6)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        runs = len(view.loss)
        d, r, big_r = shape_of(domain)
        sums = filled(0.5, runs), filled(1, runs), zeros(runs), zeros(runs)
        iterate = Iterate.at_centre(domain, view)
        state = State(iterate, *sums, max(d, 1), r, big_r, blur(rules), self.eta_scale * self.kappa)
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if rules.lipschitz is None:
            return None
        d, _, big_r = shape_of(rules.known("domain"))
        growth = math.sqrt(big_r * d * blur(rules) * horizon) * (horizon + 1) ** 0.25
        return Bound(
            rules.span * (4 / self.kappa + 2 * self.kappa + math.sqrt(2)) * growth, "pseudo"
        )


def blur(rules: Rules) -> float:
    _, r, big_r = shape_of(rules.known("domain"))
    lipschitz = rules.known("lipschitz", "BGD(tuning='fkm1') needs none.") / rules.span
    return float(lipschitz * (1 + big_r / r))

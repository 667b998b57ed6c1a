"""Barrier methods, which explore along the ellipsoid of a barrier and so never project.

They work on the unit ball with the barrier -ln(1 - |x|^2), or on the cube with one such barrier for
each coordinate. So the coordinates fall into groups: one for the ball, and dim for the cube.
"""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, plain_rule, reference
from bandit_agents.steps import Rated, scaled_loss
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import SCRATCH_ROWS, Geometry, PlayerView, draw_directions
from bandit_envs.engine import fill, kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    domain: Geometry
    x: Floats  # (dim, runs), in the unit ball or cube
    theta: Floats  # (dim, runs)
    probe: Floats  # (dim, runs): H^(1/2) u
    work: Floats  # (4, groups, runs)
    scratch: Floats
    eta: float
    sigma: float


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    """Play x + H^(-1/2) u. H has one eigenvalue along x and another across it."""
    domain = state.domain
    x = state.x
    u = state.probe
    dim, runs = state.x.shape
    squares = state.work[0]
    overlap = state.work[1]
    along = state.work[2]
    across = state.work[3]
    curvature = state.eta * state.sigma * (t + 1)
    draw_directions(domain, view.keys, t, u, state.scratch)
    group_products(x, x, squares)
    group_products(x, u, overlap)
    for g in range(len(squares)):
        for run in range(runs):
            s = squares[g, run]
            overlap[g, run] /= s + (s == 0)
            along[g, run] = math.sqrt(2 * (1 + s) / (1 - s) ** 2 + curvature)
            across[g, run] = math.sqrt(2 / (1 - s) + curvature)
    for i in range(dim):
        g = i % len(squares)
        centre = domain.centre[i]
        half = domain.half[i]
        w = view.action.points[0, i]
        for run in range(runs):
            radial = overlap[g, run] * x[i, run]
            rest = u[i, run] - radial
            w[run] = centre + half * (x[i, run] + radial / along[g, run] + rest / across[g, run])
            u[i, run] = radial * along[g, run] + rest * across[g, run]


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    """theta += eta (sigma x - g); the next x solves barrier'(x) + eta sigma t x = theta."""
    x = state.x
    theta = state.theta
    dim, runs = state.x.shape
    squares = state.work[0]
    shrink = state.work[1]
    slope = state.scratch[0]
    for run in range(runs):
        slope[run] = dim * (scaled_loss(view, run) - 0.5)
    for i in range(dim):
        for run in range(runs):
            theta[i, run] += state.eta * (
                state.sigma * x[i, run] - slope[run] * state.probe[i, run]
            )
    group_products(theta, theta, squares)
    for g in range(len(squares)):
        solve_for_shrink(squares[g], state.eta * state.sigma * (t + 1), shrink[g])
    for i in range(dim):
        factor = shrink[i % len(shrink)]
        for run in range(runs):
            x[i, run] = factor[run] * theta[i, run]


@kernel
def group_products(x: Floats, y: Floats, out: Floats) -> None:
    for group in range(len(out)):
        fill(out[group], 0.0)
    for i in range(x.shape[0]):
        sums = out[i % len(out)]
        for run in range(x.shape[1]):
            sums[run] += x[i, run] * y[i, run]


@kernel
def solve_for_shrink(squares: Floats, curvature: float, k: Floats) -> None:
    """x = k theta, where 2 k / (1 - k^2 |theta|^2) + curvature k = 1."""
    for run in range(len(k)):
        k[run] = min(1 / (1 + math.sqrt(1 + squares[run])), 1 / (2 + curvature))
    falling = curvature > 0  # without curvature that is exact; with it, Newton descends from above
    while falling:
        falling = False
        for run in range(len(k)):
            s = k[run] ** 2 * squares[run]
            room = 1 / (1 - s)
            step = (k[run] * (2 * room + curvature) - 1) / (2 * (1 + s) * room * room + curvature)
            step *= step > 1e-14 * k[run]
            falling |= step > 0
            k[run] -= step


class Barrier(Rated):
    convex = True
    shows = ("x", "theta", "eta", "sigma")

    def curvatures(self, rules: Rules) -> tuple[float, float]:
        """(sigma, beta) on the unit ball or cube, for losses in [0, 1]."""
        return 0.0, 0.0

    def complexity(self, rules: Rules) -> float:
        """k: the barrier's parameter, plus 2 beta / sigma."""
        domain = rules.known("domain")
        sigma, beta = self.curvatures(rules)
        if domain.name == "simplex":
            raise ValueError(
                f"{self} plays a ball or a box. On the simplex, use BGD or AdaptiveBGD."
            )
        return (1 if domain.name == "ball" else rules.size) + (2 * beta / sigma if sigma else 0.0)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        horizon = rules.known("horizon", "AdaptiveBGD needs none.")
        dim = rules.size
        runs = len(view.loss)
        eta = min(math.sqrt(2 * self.complexity(rules) * math.log(horizon) / horizon), 0.5) / dim
        work = zeros(4, 1 if domain.name == "ball" else dim, runs), zeros(SCRATCH_ROWS, runs)
        vectors = zeros(dim, runs), zeros(dim, runs), zeros(dim, runs)
        state = State(
            domain.geometry, *vectors, *work, self.eta_scale * eta, self.curvatures(rules)[0]
        )
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        k = self.complexity(rules)
        if horizon < 3 or horizon / math.log(horizon) < 8 * k:
            return None
        value = rules.size * math.sqrt(2 * k * horizon * math.log(horizon)) + 1
        return Bound(rules.span * value, "pseudo", "oblivious")


@reference
class SCRiBLe(Barrier):
    """SCRiBLe: follow the regularised leader with a barrier, for linear losses on a ball or a box.

    With k = 1 on the ball and d on the box, and linear losses in [0, 1], pseudo-regret is at most
    d sqrt(2 k T ln T) + 1 against an oblivious adversary, once T / ln T >= 8 k. It plays other
    losses too, with no bound.

    Examples:
        At the centre H = 2 I, so the first point is 1 / sqrt(2) away.

        >>> from bandit_envs import Ball
        >>> agent = SCRiBLe()
        >>> agent.reset(Rules(domain=Ball(3), horizon=100))
        >>> print(sum(agent.act() ** 2).round(6))
        0.5
    """

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        return super().theorem(rules, horizon) if rules.smoothness == 0 else None


@reference
class HazanLevy(Barrier):
    """Hazan and Levy's method: SCRiBLe with an ellipsoid that shrinks, for curved losses.

    For sigma-strongly convex and beta-smooth losses in [0, 1], SCRiBLe's bound holds with k larger
    by 2 beta / sigma. The Rules must give both.

    Examples:
        Here eta = 1/2, so H = 2 + eta sigma = 4 and the first point is 1/2 away.

        >>> from bandit_envs import Ball
        >>> agent = HazanLevy()
        >>> agent.reset(Rules(domain=Ball(1), horizon=10, strong_convexity=4, smoothness=4))
        >>> abs(agent.act())
        array([0.5])
    """

    def curvatures(self, rules: Rules) -> tuple[float, float]:
        if not rules.strong_convexity or rules.smoothness is None:
            raise ValueError(
                "HazanLevy needs strongly convex, smooth losses, such as adversary='quadratic'. "
                "Otherwise use BGD, or SCRiBLe for linear losses."
            )
        squares = rules.known("domain").geometry.half ** 2 / rules.span
        return rules.strong_convexity * float(squares.min()), rules.smoothness * float(
            squares.max()
        )

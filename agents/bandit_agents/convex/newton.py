"""Online Newton Step, whose regret is logarithmic on exp-concave losses."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, plain_rule, reference
from bandit_agents.steps import Rated, along_domain
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.core.norms.matrix_norm import (
    MatrixNorm,
    add_to_matrix,
    apply_inverse,
    project_in_norm,
)
from bandit_envs.engine import copy_into, kernel
from bandit_envs.rules import Rules

MAX_DIM = 2000  # a run's matrix then takes 32 MB
PORTFOLIO_BETA = 1.0
PORTFOLIO_DELTA = 1 / 8


class State(NamedTuple):
    norm: MatrixNorm  # A, and the point w
    beta: float
    b: Floats  # (dim, runs), for the portfolio tuning
    g: Floats
    z: Floats
    scratch: Floats  # (runs,)

    @property
    def w(self) -> Floats:
        return self.norm.nearest

    @property
    def A(self) -> Floats:
        return self.norm.matrices()


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    copy_into(s.norm.nearest, view.action.points[0])


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    w = s.norm.nearest
    along_domain(s.norm.domain, view.revealed, s.g, s.scratch)
    add_to_matrix(s.norm, s.g)  # A += g g'
    apply_inverse(s.norm, s.g, s.z)
    for i in range(w.shape[0]):
        for run in range(w.shape[1]):
            s.z[i, run] = w[i, run] - s.z[i, run] / s.beta  # z = w - A^-1 g / beta
    project_in_norm(s.norm, s.z)  # w = the nearest point to z, in the norm of A


@kernel
def learn_portfolio(t: int, s: State, view: PlayerView) -> None:
    g = view.revealed
    add_to_matrix(s.norm, g)  # A += g g'
    for i in range(g.shape[0]):
        for run in range(g.shape[1]):
            s.b[i, run] -= (1 + 1 / s.beta) * g[i, run]
            s.z[i, run] = PORTFOLIO_DELTA * s.b[i, run]
    apply_inverse(s.norm, s.z, s.z)  # z = delta A^-1 b
    project_in_norm(s.norm, s.z)


@reference
class OnlineNewtonStep(Rated):
    """Online Newton Step: gradient descent in the norm of the gradients' outer products.

    Let the losses be a-exp-concave with gradients of norm at most G, on a domain of diameter D in n
    coordinates. Set beta = min(1 / (4 G D), a) / 2, and start at the centre with
    A = I / (beta D)^2. Each round adds g g' to A, and moves w to the point of the domain that is
    nearest to w - A^-1 g / beta in the norm of A. Once n ln T >= 4, regret is at most
    5 (1 / a + G D) n ln T in every run (Hazan, Agarwal and Kale 2007, Theorem 2). On the simplex, g
    is the gradient less its mean, which changes no regret and keeps a series' level out of G.

    Those steps are cautious. Papers on portfolios use another form, which has no bound: with
    A = I + the sum of g g' and b = -(1 + 1 / beta) times the sum of g, play the point nearest to
    delta A^-1 b in the norm of A, for beta = 1 and delta = 1/8 (as in the OLPS toolbox). It takes
    the gradients as they are, and its constants suit the loss -ln(w . x) alone.

    A round costs O(n^2), and as much again for each coordinate that reaches or leaves a bound. The
    limit on n is 2,000.

    Args:
        tuning: "theorem", or "portfolio" on the simplex.
        exp_concavity: a. By default it is the one in the Rules, or else their strong_convexity
            over G^2. A value that the Rules do not vouch for is used, but shows no bound.

    Examples:
        With G = 1 and D = 2, beta = 1/16 and A starts at 64. So the step is 16/65.

        >>> from bandit_envs import Ball
        >>> agent = OnlineNewtonStep()
        >>> agent.reset(Rules(domain=Ball(1), feedback="gradient", lipschitz=1, exp_concavity=1))
        >>> agent.update(agent.act(), reward=0.0, gradient=[1])
        >>> (65 * agent.act()).round(6)
        array([-16.])
    """

    needs = "gradient"
    convex = True
    randomised = False
    tuning: str = "theorem"
    exp_concavity: float | None = None

    @property
    def shows(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("w", "A", "beta", "b") if self.tuning == "portfolio" else ("w", "A", "beta")

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("tuning", self.tuning, ("theorem", "portfolio"))
        self.exp_concavity = checks.positive("exp_concavity", self.exp_concavity)
        if self.tuning == "portfolio" and self.exp_concavity is not None:
            raise ValueError("tuning='portfolio' sets its own steps. Leave exp_concavity out.")

    def curvature(self, rules: Rules) -> float:
        a = self.exp_concavity or declared_curvature(rules)
        if not a:
            raise ValueError(
                "OnlineNewtonStep needs exp-concave losses, but the Rules declare no exp_concavity "
                "and no strong_convexity. Linear, absolute and hinge losses have none: use AdaGrad "
                "or OGD. If yours have some, pass exp_concavity."
            )
        return a

    def cells(self, rules: Rules) -> int:
        return rules.size**2

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        if domain.dim > MAX_DIM:
            raise ValueError(
                "OnlineNewtonStep keeps a matrix of dim x dim numbers for each run. Its limit is "
                f"dim={MAX_DIM:,}, but the domain has {domain.dim:,}. Use AdaGrad or OGD."
            )
        if self.tuning == "portfolio":
            if domain.name != "simplex":
                raise ValueError(
                    "tuning='portfolio' plays the simplex. Pass domain='simplex', or leave it out."
                )
            rule = learn_portfolio
            beta = PORTFOLIO_BETA
            root = 1.0
        else:
            rule = learn
            beta = self.beta(rules)
            root = 1 / (beta * (domain.diameter or 1.0))  # a lone point has no diameter
        beta /= self.eta_scale  # the step is 1 / beta
        b, g, z = (zeros(domain.dim, view.runs) for _ in range(3))
        state = State(MatrixNorm.fresh(domain, root, view.runs), beta, b, g, z, zeros(view.runs))
        return plain_rule(choose, rule, state, view)

    def beta(self, rules: Rules) -> float:
        diameter = rules.known("domain").diameter or 1.0
        lipschitz = rules.known("lipschitz", "Declare it, or use AdaGrad, which needs none.")
        a = self.curvature(rules)
        beta: float = min(1 / (4 * lipschitz * diameter), a) / 2 if lipschitz else a / 2
        if beta * diameter < 1e-150:
            raise ValueError(
                f"With an exp-concavity of {a:g}, OnlineNewtonStep's steps would be too small to "
                "represent. Shrink the features or the domain, or use AdaGrad."
            )
        return beta

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        growth = rules.size * math.log(horizon)
        if self.tuning == "portfolio" or growth < 4:
            return None
        a = self.curvature(rules)
        if a > declared_curvature(rules):
            return None
        steepness = rules.known("lipschitz") * rules.known("domain").diameter
        return Bound(5 * (1 / a + steepness) * growth, "realised", confidence=1)


def declared_curvature(rules: Rules) -> float:
    """The exp-concavity that the Rules vouch for, or 0."""
    if rules.exp_concavity:
        return rules.exp_concavity
    if rules.lipschitz == 0:  # the losses are constant, so any value holds
        return 1.0
    if rules.strong_convexity and rules.lipschitz:
        return min(rules.strong_convexity / rules.lipschitz / rules.lipschitz, checks.LARGEST)
    return 0.0

"""AdaGrad: gradient descent with a step size for each coordinate."""

import math
from typing import NamedTuple

import numpy as np

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, plain_rule, reference
from bandit_agents.steps import Rated, along_domain
from bandit_envs import checks
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import Domain, Geometry, PlayerView
from bandit_envs.core.norms.diagonal_norm import project_diagonally
from bandit_envs.engine import copy_into, fill, kernel
from bandit_envs.rules import Rules

FLOOR = 1e-8  # no s(i) counts as less than this share of the largest, unless the domain is a box


class State(NamedTuple):
    domain: Geometry
    w: Floats  # (dim, runs), starting at the centre
    squares: Floats  # (dim, runs): s^2, the sum of g^2
    eta: Floats  # (dim, 1)
    floor: float
    g: Floats
    rates: Floats
    scratch: Floats  # (runs,)


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    copy_into(s.w, view.action.points[0])


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    dim, runs = s.w.shape
    along_domain(s.domain, view.revealed, s.g, s.scratch)
    largest = s.scratch
    fill(largest, 0.0)
    for i in range(dim):
        for run in range(runs):
            s.squares[i, run] += s.g[i, run] * s.g[i, run]
            largest[run] = max(largest[run], s.squares[i, run])
    for i in range(dim):
        for run in range(runs):
            size = max(math.sqrt(s.squares[i, run]), s.floor * math.sqrt(largest[run]))
            rate = s.eta[i, 0] / size if size > 0 else 1.0  # with g = 0, any will do
            s.rates[i, run] = rate
            s.w[i, run] -= rate * s.g[i, run]
    project_diagonally(s.domain, s.rates, s.w)


@reference
class AdaGrad(Rated):
    """Diagonal AdaGrad: coordinate i steps by eta(i) g(i) / s(i), where s(i)^2 sums g(i)^2 so far.

    It starts at the centre, and projects in the norm that weighs coordinate i by s(i) / eta(i)
    (Duchi, Hazan and Singer 2011). It needs no horizon and no Lipschitz constant, and ignores the
    units of the losses. On the simplex, g is the gradient less its mean.

    Let D(i) be the domain's width in coordinate i. In every run, regret is at most the sum of
    s(i) (D(i)^2 / (2 eta(i)) + eta(i)). The proof is OGD's, in a norm that only grows: the
    distances telescope to the first term, and the second holds because the sum over rounds of
    g(i)^2 / s(i) is at most 2 s(i). The default eta(i) = D(i) / sqrt(2) makes it sqrt(2) D . s. For
    gradients of norm at most G, that is at most |D| G sqrt(2 T), which is the bound shown.

    No fixed epsilon is added to s. On the ball and the simplex, where coordinates compete, an s(i)
    counts as at least 1e-8 of the largest. That leaves the bound shown intact.

    Args:
        eta: One eta for every coordinate. It is the length of a coordinate's first step.

    Examples:
        A first step has length eta, whatever the gradient. Then s = 5, so the next is 4/5 of that.

        >>> from bandit_envs import Box
        >>> agent = AdaGrad(eta=0.5)
        >>> agent.reset(Rules(domain=Box(dim=2), feedback="gradient"))
        >>> agent.update(agent.act(), reward=0.0, gradient=[3, -100])
        >>> agent.update(agent.act(), reward=0.0, gradient=[4, 0])
        >>> agent.act()
        array([-0.9,  0.5])
    """

    needs = "gradient"
    convex = True
    randomised = False
    shows = ("w", "squares", "eta")
    eta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)

    def etas(self, domain: Domain) -> Floats:
        if self.eta is not None:
            return np.full(domain.dim, self.eta)
        return widths(domain) / math.sqrt(2)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        domain = rules.known("domain")
        state = State(
            domain=domain.geometry,
            w=filled(domain.centre[:, None], domain.dim, view.runs),
            squares=zeros(domain.dim, view.runs),
            eta=self.eta_scale * self.etas(domain)[:, None],
            floor=0.0 if domain.name == "box" else FLOOR,
            g=zeros(domain.dim, view.runs),
            rates=zeros(domain.dim, view.runs),
            scratch=zeros(view.runs),
        )
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if rules.lipschitz is None:
            return None
        domain = rules.known("domain")
        etas = self.etas(domain)
        prices = widths(domain) ** 2 / (2 * etas) + etas
        value = math.hypot(*prices) * rules.lipschitz * math.sqrt(horizon)
        return Bound(value, "realised", confidence=1)


def widths(domain: Domain) -> Floats:
    """D(i): the most by which two points of the domain differ in coordinate i."""
    return np.ones(domain.dim) if domain.name == "simplex" else 2 * domain.geometry.half

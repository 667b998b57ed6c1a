"""Tsallis-INF, which is optimal against adversaries and on stochastic games at once."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    NEVER,
    Estimating,
    ImportanceWeighted,
    Rated,
    Weights,
    add_up,
    draw_arm,
    drawing_from,
    n_runs,
    over_probability,
    probability_at_draw,
    pulled,
    scaled,
    scaled_loss,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import column_minima, fill, kernel
from bandit_envs.rules import Rules

NEWTON_STEPS = 50


class State(NamedTuple):
    w: Weights
    first_eta: float
    centred: bool
    x: Floats
    cubes: Floats


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.w.p, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    w = state.w
    if state.centred:
        add_centred_estimate(w, view)
    else:
        for run in range(n_runs(view)):
            i = pulled(view, run)
            w.totals[i, run] += over_probability(scaled_loss(view, run), w.p, view, run)
    fill(w.eta, state.first_eta / math.sqrt(t + 2))
    solve(w, state.x, state.cubes)


@kernel
def add_centred_estimate(w: Weights, view: PlayerView) -> None:
    """Estimate y - B rather than y, with B = 1/2 for every arm that is likely enough."""
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            p = probability_at_draw(w.p, view, arm, run)
            centre = 0.5 if p >= w.eta[run] ** 2 else 0.0
            seen = arm == view.action.arm[run]
            w.totals[arm, run] += centre + seen * (scaled_loss(view, run) - centre) / (p + NEVER)


@kernel
def solve(w: Weights, x: Floats, cubes: Floats) -> None:
    """p(i) = 4 / (eta (L(i) - x))^2, with x found by Newton's method so that p sums to 1."""
    n_arms, runs = w.totals.shape
    eta = w.eta[0]
    column_minima(w.totals, w.floor)
    fill(x, -2 / eta)  # from here x only falls, so it cannot cross the pole at the least total
    for _ in range(NEWTON_STEPS):
        fill(cubes, 0.0)
        for arm in range(n_arms):
            for run in range(runs):
                root = 2 / (eta * (w.totals[arm, run] - w.floor[run] - x[run]))
                w.p.weights[arm, run] = root * root
                cubes[run] += root * root * root
        add_up(w.p)
        moving = False
        for run in range(runs):
            excess = w.p.total[run] - 1
            moving |= excess >= 1e-12
            x[run] -= (excess >= 1e-12) * excess / (eta * cubes[run])
        if not moving:
            break


@reference
class TsallisINF(Rated, ImportanceWeighted, Estimating):
    """Tsallis-INF: follow the regularised leader with the 1/2-Tsallis entropy. Needs no horizon.

    For losses in [0, 1], pseudo-regret is at most 2 sqrt(K T) + 14 K ln T + 16, and grows only
    like ln T on stochastic games (Zimmert and Seldin 2021, Theorem 1, which prints 10 K; its proof
    is reported to give 14 K).

    Args:
        reduced_variance: Use the centred estimate with eta_t = 4 / sqrt(t). If False, use EXP3's
            estimate with eta_t = 2 / sqrt(t), for pseudo-regret 4 sqrt(K T) + 1.
        eta: The rate in round 1, in the user's units, in place of that 4 or 2. It shows no bound.

    Examples:
        L = (2, 0) and eta = sqrt(2) give p = (2 / (2 - x)^2, 2 / x^2), at x = -1.542.

        >>> agent = TsallisINF(reduced_variance=False)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(3)
        array([0.159, 0.841])
    """

    shows = ("w.totals", "w.eta")
    reduced_variance: bool = True
    eta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.flag("reduced_variance", self.reduced_variance)
        self.eta = checks.positive("eta", self.eta)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        tuned = 4.0 if self.reduced_variance else 2.0
        eta = self.eta_scale * (scaled(self.eta, rules) or tuned)
        w = Weights.fresh(view, eta)
        state = State(w, eta, bool(self.reduced_variance), zeros(view.runs), zeros(view.runs))
        return drawing_from(w.p, choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if self.eta is not None:
            return None
        root = math.sqrt(rules.size * horizon)
        centred = 2 * root + 14 * rules.size * math.log(horizon) + 16
        return Bound(rules.span * (centred if self.reduced_variance else 4 * root + 1), "pseudo")

"""ML-Poly with memories of several lengths, for experts whose merits change."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Distribution,
    Mixer,
    Polynomial,
    add_regrets,
    add_up,
    draw_arm,
    measure_regrets,
    n_runs,
    weigh_regrets,
    without_level,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import column_sums, fill, inner_products, kernel
from bandit_envs.rules import Rules

MAX_COPIES = 32
HEAD_START = 0.5
ROUNDING = 1e-8  # copies whose losses differ by less than this share of the experts' range are tied


class State(NamedTuple):
    gammas: Floats  # (copies,)
    prior: Floats  # (copies,)
    copies: tuple[Polynomial, ...]  # each weighs the experts
    master: Polynomial  # weighs the copies
    losses: Floats  # (copies, runs): what each copy's weights would have lost
    p: Distribution
    squared: int  # whether each loss is a square, c (z . w - y)^2
    mixed: Floats  # (runs,): p . l

    @property
    def q(self) -> Floats:
        return self.master.p.weights

    @property
    def points(self) -> Floats:
        return np.array([copy.p.weights for copy in self.copies])


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    draw_arm(t, s.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    if s.squared:
        inner_products(view.action.points[0], view.revealed, s.mixed)
    for j in range(len(s.copies)):
        copy = s.copies[j]
        inner_products(copy.p.weights, view.revealed, s.losses[j])  # p_j . l
        measure_regrets(t, copy, view.revealed)
        if s.squared:
            use_own_gradient(copy, s.losses[j], s.mixed, view)
        add_regrets(copy, s.gammas[j])
        weigh_regrets(copy)
    settle_ties(s.losses, view)
    measure_regrets(t, s.master, s.losses)
    add_regrets(s.master, 1.0)
    weigh_copies(s.master, s.prior)
    blend(s)  # p = the sum of q(j) p_j


@kernel
def use_own_gradient(copy: Polynomial, own: Floats, mixed: Floats, view: PlayerView) -> None:
    """If a square f has the gradient g at p, it has (1 + g . (p_j - p) / (2 f)) g at p_j."""
    for k in range(len(copy.r)):
        for run in range(n_runs(view)):
            if view.loss[run] > 0:
                copy.r[k, run] *= 1 + (own[run] - mixed[run]) / (2 * view.loss[run])


@kernel
def weigh_copies(w: Polynomial, prior: Floats) -> None:
    """q(j) is proportional to prior(j) max(R(j) + sqrt(B) / 2, 0) / (B + V(j)), once B > 0."""
    copies, runs = w.r.shape
    q = w.p.weights
    for j in range(copies):
        for run in range(runs):
            largest = w.largest[run]
            lead = max(w.regrets[j, run] + HEAD_START * math.sqrt(largest), 0.0)
            q[j, run] = prior[j] * (lead / (largest + w.squares[j, run]) if largest > 0 else 1.0)
    total = w.scratch[0]
    column_sums(q, total)
    for j in range(copies):
        for run in range(runs):
            q[j, run] /= total[run]


@kernel
def settle_ties(losses: Floats, view: PlayerView) -> None:
    """Copies that agree on paper differ by rounding, on which the master would stake everything."""
    for run in range(n_runs(view)):
        if spread(losses, run) <= ROUNDING * spread(view.revealed, run):
            fill(losses[:, run], 0.0)


@kernel
def spread(losses: Floats, run: int) -> float:
    least = losses[0, run]
    most = losses[0, run]
    for k in range(len(losses)):
        least = min(least, losses[k, run])
        most = max(most, losses[k, run])
    return float(most - least)


@kernel
def blend(s: State) -> None:
    experts, runs = s.p.weights.shape
    for k in range(experts):
        fill(s.p.weights[k], 0.0)
    for j in range(len(s.copies)):
        point = s.copies[j].p.weights
        for k in range(experts):
            for run in range(runs):
                s.p.weights[k, run] += s.master.p.weights[j, run] * point[k, run]
    add_up(s.p)


@reference
class TrackingMLPoly(Mixer):
    """Copies of ML-Poly that forget at different speeds, mixed by one more ML-Poly.

    Copy j multiplies its sums R and V by gamma_j before it adds a round, so it remembers about
    1 / (1 - gamma_j) rounds. A master takes the copies for its experts, with the losses p_j . l,
    and gives them the weights q. The agent's own weights are the sum of q(j) p_j. On experts it
    draws one by those. On the simplex it plays them, and l is the gradient at that one point. For
    square loss that gives each copy the gradient at its own point as well, which it then uses.

    A short memory makes a jumpy point, whose cost a gradient does not show. So the master is more
    cautious than `MLPoly`: q(j) is proportional to 2^-j max(R(j) + sqrt(B) / 2, 0) / (B + V(j)).

    This is the project's own variant, and it has no proved bound. Like `MLPoly`, it needs no
    horizon and no bounds, and ignores the level and the units of the losses.

    Args:
        gammas: A factor in (0, 1] for each copy, most trusted first. With (1,) this is `MLPoly`.

    Examples:
        After two rounds the first copy has R = (1, 0). The second has R = (1/2, 1/2) and
        B + V = (3/2, 5/2), so it plays (5/8, 3/8). They have lost alike, so q = (2/3, 1/3).

        >>> agent = TrackingMLPoly(gammas=(1, 0.5))
        >>> agent.reset(Rules(n_arms=2, feedback="full", loss_bounds=(0, 2)))
        >>> agent.update(action=0, reward=0.0, losses=[0, 2])
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(6)
        array([0.875, 0.125])
    """

    shows = ("gammas", "q", "points")
    gammas: Sequence[float] = (1.0, 0.99, 0.95, 0.8, 0.5)

    def __post_init__(self) -> None:
        gammas = checks.finite("gammas", self.gammas)
        listed = gammas.ndim == 1 and 1 <= len(gammas) <= MAX_COPIES
        if not listed or gammas.min() <= 0 or gammas.max() > 1:
            raise ValueError(
                f"gammas must list 1 to {MAX_COPIES} numbers, each above 0 and at most 1, such as "
                f"(1, 0.9). Got {self.gammas!r}."
            )
        self.gammas = tuple(gammas.tolist())

    def cells(self, rules: Rules) -> int:
        return rules.size * len(self.gammas)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        count = len(self.gammas)
        prior = np.array([0.5**j for j in range(count)])
        master = Polynomial.fresh(count, view.runs)
        master.p.weights[:] = prior[:, None] / prior.sum()
        awake = None if rules.awake is None else rules.awake.astype(float)  # once for all copies
        state = State(
            gammas=np.array(self.gammas),
            prior=prior,
            copies=tuple(
                Polynomial.fresh(rules.size, view.runs, awake=awake) for _ in range(count)
            ),
            master=master,
            losses=zeros(count, view.runs),
            p=Distribution.uniform(view),
            squared=int(rules.square_loss),
            mixed=zeros(view.runs),
        )
        return without_level(rules, self.mixing(rules, state.p, choose, learn, state, view), view)

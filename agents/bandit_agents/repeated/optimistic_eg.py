"""Optimistic EG, which bets that the next losses will be like the last."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, trade_off
from bandit_agents.compiled import Kernels, reference
from bandit_agents.steps import (
    Mixer,
    Rated,
    Weights,
    add_revealed,
    draw_arm,
    has_width,
    mixing_bound,
    n_runs,
    reweigh,
    width,
    without_level,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, copy_into, fill, kernel
from bandit_envs.rules import Rules

BOLDEST = 0.5  # the rate at which self-play converges as 1/T, for losses in [0, 1]


class State(NamedTuple):
    w: Weights  # whose totals are L_t + l_t
    totals: Floats  # L_t
    last: Floats  # l_t
    variation: Floats  # (runs,): V_t
    scratch: Floats  # (2, runs)


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.w.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    add_revealed(view, state.totals)  # L_t = L_(t-1) + l_t
    copy_into(view.revealed, state.last)
    copy_into(state.totals, state.w.totals)
    add_revealed(view, state.w.totals)  # the guess at L_(t+1): L_t + l_t
    reweigh(state.w)  # p_(t+1) is proportional to exp(-eta (L_t + l_t))


@kernel
def adapt_rate(
    t: int, log_k: float, span: float, scale: float, state: State, view: PlayerView
) -> None:
    """V += v_t, the square of half the range of l_t - l_(t-1). Then eta follows V."""
    least = state.scratch[0]
    most = state.scratch[1]
    fill(least, math.inf)
    fill(most, -math.inf)
    for arm in range(len(state.last)):
        for run in range(n_runs(view)):
            surprise = view.revealed[arm, run] - state.last[arm, run]
            least[run] = min(least[run], surprise)
            most[run] = max(most[run], surprise)
    for run in range(n_runs(view)):
        state.variation[run] += ((most[run] - least[run]) / (2 * span)) ** 2
        eta = min(BOLDEST, math.sqrt(log_k / (1 + state.variation[run])))
        state.w.eta[run] = scale * eta / span


@reference
class OptimisticEG(Mixer, Rated):
    """Optimistic EG: weigh each expert by exp(-eta (L + l)), counting its last loss l twice.

    Where losses change slowly, as between two such players, regret stays bounded. In a zero-sum
    game with losses in [0, 1], eta = 1/2 gives a gap of at most (2 ln(m n) + 1) / T (from
    Syrgkanis, Agarwal, Luo and Schapire 2015, Proposition 7). But that rate has linear regret
    against losses that alternate.

    So the default starts at 1/2, and slows down as its guesses fail:
    eta = min(1/2, sqrt(ln K / (1 + V))), where V sums the square of half the range of
    l_t - l_(t-1). Mixture regret is then at most ln K / eta_T + sqrt(V ln K) in every run, which
    is at most sqrt(T ln K) + max(sqrt(T ln K), 2 ln K). It needs no horizon. With a fixed eta, the
    bound is ln K / eta + eta T / 2. On the simplex, gradients take the place of losses.

    Args:
        eta: A fixed learning rate, in the user's units.

    Examples:
        A loss of 1 counts twice, so that weight is quartered.

        >>> agent = OptimisticEG(eta=math.log(2))
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(2)
        array([0.2, 0.8])
    """

    shows = ("totals", "last", "w.eta", "variation")
    eta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.eta_scale * (self.eta or BOLDEST / width(rules)))
        shape = w.totals.shape
        state = State(w, zeros(*shape), zeros(*shape), zeros(view.runs), zeros(2, view.runs))
        kernels = self.mixing(rules, w.p, choose, learn, state, view)
        if self.eta is None:
            adapt = Stage(
                adapt_rate, math.log(rules.size), width(rules), self.eta_scale, state, view
            )
            kernels = kernels._replace(learn=[adapt, *kernels.learn])
        return without_level(rules, kernels, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if not has_width(rules):
            return None
        log_k = math.log(rules.size)
        if self.eta is not None:
            return mixing_bound(rules, trade_off(log_k, self.eta * width(rules), horizon / 2))
        root = math.sqrt(horizon * log_k)
        return mixing_bound(rules, root + max(root, log_k / BOLDEST))

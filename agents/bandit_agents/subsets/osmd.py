"""Online stochastic mirror descent, for m arms a round."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, plain_rule, reference
from bandit_agents.steps import NEVER, Rated, is_late, scaled
from bandit_envs import checks
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, column_sums, copy_into, exp, fill, kernel, log, uniform
from bandit_envs.rules import Rules


class State(NamedTuple):
    x: Floats  # (arms, runs): each arm's chance of being played. They sum to m
    logs: Floats  # ln x, from which an arm whose x has underflowed can come back
    m: int
    eta: float
    capped: Floats  # (arms, runs): 1 where x is held at 1
    scratch: Floats  # (3, runs)


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    """Lay the x end to end, and take the arms that lie under u, u + 1, ..., u + m - 1."""
    n_arms, runs = s.x.shape
    start = s.scratch[0]
    end = s.scratch[1]
    taken = s.scratch[2]
    for run in range(runs):
        start[run] = uniform(view.keys[run], t)
        end[run] = taken[run] = 0.0
    for arm in range(n_arms):
        for run in range(runs):
            end[run] += s.x[arm, run]
            is_needed = n_arms - arm <= s.m - taken[run]  # only rounding can make it so
            is_hit = (end[run] > start[run] + taken[run]) & (taken[run] < s.m)
            view.action.points[0, arm, run] = is_hit | is_needed
            taken[run] += is_hit | is_needed


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    x = view.at_draw if is_late(view) else s.x
    for arm in range(x.shape[0]):
        for run in range(x.shape[1]):
            loss = max(view.revealed[arm, run] - view.low, 0.0) * view.scale
            estimate = view.action.points[0, arm, run] * loss / (x[arm, run] + NEVER)  # l / x
            s.logs[arm, run] -= s.eta * estimate
    project(s)


@kernel
def project(s: State) -> None:
    """x = min(1, c x), with the c >= 1 at which that sums to m. Each pass caps more arms."""
    n_arms, runs = s.x.shape
    left = s.scratch[0]  # what the arms that are not capped must sum to; at least 1
    top = s.scratch[1]
    c = s.scratch[2]
    fill(left, s.m)
    for arm in range(n_arms):
        for run in range(runs):
            s.capped[arm, run] = (s.logs[arm, run] >= 0) & (left[run] > 1)
            left[run] -= s.capped[arm, run]
    capping = True
    while capping:
        share_out(s, left, top, c)
        capping = False
        for arm in range(n_arms):
            for run in range(runs):
                is_over = (c[run] * s.x[arm, run] > 1) & (left[run] > 1)
                s.capped[arm, run] += is_over
                left[run] -= is_over
                capping |= is_over
    for run in range(runs):
        top[run] -= log(c[run])
    for arm in range(n_arms):
        for run in range(runs):
            is_free = s.capped[arm, run] == 0
            s.x[arm, run] = min(c[run] * s.x[arm, run], 1.0) if is_free else 1.0
            s.logs[arm, run] = min(s.logs[arm, run] - top[run], 0.0) if is_free else 0.0


@kernel
def share_out(s: State, left: Floats, top: Floats, c: Floats) -> None:
    """For the arms that are not capped, x = exp(logs - top), and c x sums to `left`."""
    n_arms, runs = s.x.shape
    fill(top, -math.inf)
    for arm in range(n_arms):
        for run in range(runs):
            top[run] = top[run] if s.capped[arm, run] else max(top[run], s.logs[arm, run])
    for arm in range(n_arms):
        for run in range(runs):
            below = min(s.logs[arm, run] - top[run], 0.0)
            s.x[arm, run] = (1 - s.capped[arm, run]) * exp(below)
    column_sums(s.x, c)
    for run in range(runs):
        c[run] = left[run] / c[run]


@kernel
def publish(t: int, s: State, view: PlayerView) -> None:
    copy_into(s.x, view.probabilities)


@reference
class OSMD(Rated):
    """Online stochastic mirror descent: EXP3 for m arms a round.

    It keeps each arm's chance x of being played, from m / K, and draws a set with those chances.
    A chosen arm's loss is estimated by l / x. Then x becomes min(1, c x exp(-eta estimate)), with c
    such that the sum is m. For oblivious losses in [0, 1], pseudo-regret is at most
    m (1 + ln(K / m)) / eta + eta K T / 2. The default eta makes that
    sqrt(2 T m K (1 + ln(K / m))) (Lattimore and Szepesvari 2020, Theorem 30.2). With m = 1 it is
    EXP3 at the same eta. Its `probabilities` are x.

    Args:
        eta: The learning rate, in the user's units.

    Examples:
        The loss counts as 3/2, so the chances are as exp(-3/2) to 1 to 1.

        >>> agent = OSMD(eta=1.0)
        >>> agent.reset(Rules(n_arms=3, n_chosen=2, feedback="semi-bandit"))
        >>> agent.update(action=[1, 1, 0], reward=-1.0, chosen_losses=[1, 0, 0])
        >>> agent.probabilities.round(6)
        array([0.200735, 0.899632, 0.899632])
    """

    needs = "semi-bandit"
    plays_subsets = True
    shows = ("x", "eta")
    eta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)

    def complexity(self, rules: Rules) -> float:
        m = rules.known("n_chosen")
        return float(m * (1 + math.log(rules.size / m)))

    def rate(self, rules: Rules) -> float:
        if eta := scaled(self.eta, rules):
            return eta
        variance = rules.size * rules.known("horizon", NEEDS_HORIZON) / 2
        return best_eta(self.complexity(rules), variance)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        m = rules.known("n_chosen")
        shape = view.probabilities.shape
        x = filled(m / rules.size, *shape)
        logs = filled(math.log(m / rules.size), *shape)
        s = State(x, logs, m, self.eta_scale * self.rate(rules), zeros(*shape), zeros(3, view.runs))
        return plain_rule(choose, learn, s, view)._replace(publish=[Stage(publish, s, view)])

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = trade_off(self.complexity(rules), self.rate(rules), rules.size * horizon / 2)
        return Bound(rules.span * value, "pseudo", "oblivious")

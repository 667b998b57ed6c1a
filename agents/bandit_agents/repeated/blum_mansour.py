"""Blum and Mansour's reduction from swap regret to EG."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import Kernels, reference
from bandit_agents.repeated.stationary import find_stationary
from bandit_agents.steps import (
    Distribution,
    RateTuned,
    Weights,
    draw_arm,
    drawing_from,
    probability_at_draw,
    reweigh,
)
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules

MAX_ACTIONS = 1000  # a round takes K^3 steps


class State(NamedTuple):
    copies: Weights  # copy i of run r is the column i * runs + r
    p: Distribution
    work: Floats  # (K, K, runs)


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    draw_arm(t, state.p, view)  # I_t ~ p_t


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    n_arms, runs = state.p.weights.shape
    for i in range(n_arms):
        for j in range(n_arms):
            totals = state.copies.totals[j, i * runs :]
            for run in range(runs):  # copy i is fed p(i) l
                totals[run] += probability_at_draw(state.p, view, i, run) * view.revealed[j, run]
    reweigh(state.copies)  # EG's step gives q_i, row i of Q


@kernel
def settle(t: int, state: State) -> None:
    find_stationary(state.copies.p, state.work, state.p)  # p = p Q


@reference
class BlumMansour(RateTuned):
    """Blum and Mansour's agent for swap regret: one copy of EG for each action.

    Copy i says where the weight of action i should go, and its advice is row i of a matrix Q. The
    agent plays the p that this advice leaves unchanged, p = p Q, and feeds copy i the losses
    p(i) l. For losses in [0, 1], swap regret is at most K ln K / eta + eta T in every run. The
    default eta = sqrt(K ln K / T) makes that 2 sqrt(T K ln K). The joint play of two such agents
    approaches the correlated equilibria. A round takes K^3 steps, and K is limited to 1,000.

    Args:
        eta: The copies' learning rate, in the user's units.
        anytime: Use eta_t = sqrt(K ln K / t), which has the same bound at every T.

    Examples:
        Each copy is fed (1/2, 0), which halves its first weight. So p is their common advice.

        >>> agent = BlumMansour(eta=math.log(4))
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> (3 * agent.probabilities).round(6)
        array([1., 2.])
    """

    needs = "full"

    def cells(self, rules: Rules) -> int:
        return rules.size**2 * max(1, rules.size // 10)

    def learning_rate(self, rules: Rules) -> float:
        if self.eta is not None:
            return self.eta
        rounds = 1 if self.is_anytime(rules) else rules.known("horizon")
        return best_eta(complexity(rules), rounds) / rules.span

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        k = checks.whole("BlumMansour's number of actions", rules.size, 1, MAX_ACTIONS)
        copies = Weights.fresh(view, self.eta_scale * self.learning_rate(rules), runs=k * view.runs)
        state = State(copies, Distribution.uniform(view), zeros(k, k, view.runs))
        kernels = drawing_from(state.p, choose, learn, state, view)
        if self.is_anytime(rules):
            kernels = kernels.then(copies.anytime())
        return kernels.then(Stage(settle, state))

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        eta = self.learning_rate(rules) * rules.span
        if self.is_anytime(rules):
            eta /= math.sqrt(horizon)
        return Bound(rules.span * trade_off(complexity(rules), eta, horizon), "swap", confidence=1)


def complexity(rules: Rules) -> float:
    return rules.size * math.log(rules.size)

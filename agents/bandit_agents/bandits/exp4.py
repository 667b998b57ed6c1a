"""EXP4: exponential weights over experts who advise on the arms."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, reference
from bandit_agents.steps import (
    Distribution,
    ImportanceWeighted,
    RateTuned,
    Weights,
    add_up,
    draw_arm,
    n_runs,
    over_probability,
    publish,
    pulled,
    reweigh,
    scaled,
    scaled_loss,
)
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    q: Weights  # over the experts
    p: Distribution  # over the arms
    estimate: Floats  # (runs,)

    @property
    def Q(self) -> Floats:
        return self.q.p.weights / self.q.p.total


@kernel
def mix_advice(t: int, s: State, view: PlayerView) -> None:
    """P_t = Q_t . E_t"""
    n_experts, n_arms, runs = view.advice.shape
    for arm in range(n_arms):
        fill(s.p.weights[arm], 0.0)
        for expert in range(n_experts):
            for run in range(runs):
                s.p.weights[arm, run] += s.q.p.weights[expert, run] * view.advice[expert, arm, run]
    add_up(s.p)


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    for run in range(n_runs(view)):
        s.estimate[run] = over_probability(scaled_loss(view, run), s.p, view, run)  # l / P
    for expert in range(len(s.q.totals)):
        for run in range(n_runs(view)):
            s.q.totals[expert, run] += view.advice[expert, pulled(view, run), run] * s.estimate[run]
    reweigh(s.q)


@reference
class EXP4(RateTuned, ImportanceWeighted):
    """EXP4: draw an arm from the experts' advice, mixed by exponential weights Q.

    With E the advice, the arm is drawn from P = Q . E. Each expert is then charged its advice times
    EXP3's estimate of the losses. For M oblivious experts and losses in [0, 1], pseudo-regret
    against the best expert is at most ln M / eta + eta K T / 2. The default
    eta = sqrt(2 ln M / (K T)) makes that sqrt(2 T K ln M) (Lattimore and Szepesvari 2020, Theorem
    18.1). If expert i always advises arm i, it is EXP3.

    Args:
        eta: The learning rate, in the user's units.
        anytime: Use eta_t = sqrt(ln M / (K t)). No bound is reported for it.

    Examples:
        P = (1/2, 1/2), so the loss counts as 2, and the experts are charged 2, 0 and 1.

        >>> agent = EXP4(eta=1.0)
        >>> agent.reset(Rules(n_arms=2, n_experts=3, feedback="advice"))
        >>> agent.update(action=0, reward=-1.0, advice=[[1, 0], [0, 1], [0.5, 0.5]])
        >>> agent.state.Q.round(6)
        array([0.090031, 0.665241, 0.244728])
    """

    needs = "advice"
    shows = ("Q", "q.totals", "q.eta")

    def cells(self, rules: Rules) -> int:
        return int(rules.size * rules.known("n_experts"))

    def rate(self, rules: Rules) -> float:
        complexity = math.log(rules.known("n_experts"))
        if self.is_anytime(rules):
            return math.sqrt(complexity / rules.size)
        if self.eta is None:
            return best_eta(complexity, rules.size * rules.known("horizon", NEEDS_HORIZON) / 2)
        return scaled(self.eta, rules) or 0.0

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        q = Weights.fresh(view, self.eta_scale * self.rate(rules), size=rules.n_experts)
        s = State(q, Distribution.uniform(view), zeros(view.runs))
        mix = Stage(mix_advice, s, view)
        choose = [mix, Stage(draw_arm, s.p, view)]
        kernels = Kernels(choose, [Stage(learn, s, view)], [mix, Stage(publish, s.p, view)], s)
        return kernels.then(q.anytime()) if self.is_anytime(rules) else kernels

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if self.is_anytime(rules):
            return None
        complexity = math.log(rules.known("n_experts"))
        value = trade_off(complexity, self.rate(rules), rules.size * horizon / 2)
        return Bound(rules.span * value, "pseudo", "oblivious")

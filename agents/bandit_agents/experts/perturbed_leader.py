"""Following the leader, with noise."""

from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, plain_rule, reference
from bandit_agents.steps import Rated, Scores, add_revealed, n_runs, pick_least
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import exponential, kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    totals: Floats
    perturbed: Scores
    eta: float


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    n_arms = len(state.totals)
    for arm in range(n_arms):
        for run in range(n_runs(view)):
            bonus = exponential(view.keys[run], t * n_arms + arm) * (1 / state.eta)
            state.perturbed.values[arm, run] = state.totals[arm, run] - bonus
    pick_least(state.perturbed, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    add_revealed(view, state.totals)


@reference
class FollowThePerturbedLeader(Rated):
    """Follow-the-perturbed-leader: take a fresh Exp(1) / eta off each total; play the least.

    With h = 1 + 1/2 + ... + 1/K and losses in [0, 1], expected regret is at most h / eta + eta T
    against any adversary. The default eta = sqrt(h / T) makes that 2 sqrt(T h). Its distribution
    has no simple form, so `probabilities` is None.

    Args:
        eta: The learning rate, in the user's units.

    Examples:
        With a large eta the noise is too small to matter.

        >>> agent = FollowThePerturbedLeader(eta=1000)
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.act()
        1
    """

    needs = "full"
    ranks_by = "perturbed.values"
    shows = ("totals", "eta")
    eta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)

    def learning_rate(self, rules: Rules) -> float:
        return (
            self.eta
            or best_eta(harmonic(rules.size), rules.known("horizon", NEEDS_HORIZON)) / rules.span
        )

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        eta = self.eta_scale * self.learning_rate(rules)
        state = State(zeros(rules.size, view.runs), Scores.empty(view), eta)
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = trade_off(harmonic(rules.size), self.learning_rate(rules) * rules.span, horizon)
        return Bound(rules.span * value, "realised")


def harmonic(n: int) -> float:
    return sum(1 / i for i in range(1, n + 1))

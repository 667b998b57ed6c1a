"""Following the leader, with and without noise."""

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, CompiledAgent, Kernels, reference
from bandit_agents.steps.drawing import Scores, deterministic, pick_least
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.randomness import exponential
from bandit_envs.rules import Rules


@kernel
def add_losses(t: int, view: PlayerView, totals: Scores) -> None:
    for arm in range(totals.values.shape[0]):
        for run in range(totals.values.shape[1]):
            totals.values[arm, run] += view.revealed[arm, run]


@reference
class FollowTheLeader(CompiledAgent):
    """Follow-the-leader: play the expert with the least total loss, the lowest among ties.

    Its regret is at most the number of changes of leader, which `ftl-killer` makes T. So it has
    no bound.

    Example:
        >>> agent = FollowTheLeader()
        >>> agent.reset(Rules(n_arms=3, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0.5, 0.5])
        >>> agent.act()
        1
    """

    needs = "full"
    randomised = False

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        totals = Scores.empty(view)
        return deterministic(
            view, [Stage(pick_least, totals, view)], [Stage(add_losses, view, totals)]
        )


@kernel
def perturb(t: int, totals: Scores, eta: float, view: PlayerView, perturbed: Scores) -> None:
    n_arms, runs = totals.values.shape
    for arm in range(n_arms):
        for run in range(runs):
            bonus = exponential(view.keys[run], t * n_arms + arm) * (1 / eta)
            perturbed.values[arm, run] = totals.values[arm, run] - bonus


@reference
class FollowThePerturbedLeader(CompiledAgent):
    """Follow-the-perturbed-leader: take a fresh Exp(1) / eta off each total; play the least.

    With h = 1 + 1/2 + ... + 1/K and losses in [0, 1], expected regret is at most h / eta + eta T
    against any adversary. The default eta = sqrt(h / T) makes that 2 sqrt(T h). Its distribution
    has no simple form, so `probabilities` is None.

    Args:
        eta: The learning rate, in the user's units.

    Example:
        With a large eta the noise is too small to matter.

        >>> agent = FollowThePerturbedLeader(eta=1000)
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.act()
        1
    """

    needs = "full"
    eta: float | None = None

    def __post_init__(self) -> None:
        self.eta = checks.positive("eta", self.eta)

    def learning_rate(self, rules: Rules) -> float:
        return (
            self.eta
            or best_eta(harmonic(rules.size), rules.known("horizon", NEEDS_HORIZON)) / rules.span
        )

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        totals, perturbed = Scores.empty(view), Scores.empty(view)
        shake = Stage(perturb, totals, self.learning_rate(rules), view, perturbed)
        return Kernels(
            [shake, Stage(pick_least, perturbed, view)], [Stage(add_losses, view, totals)]
        )

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = trade_off(harmonic(rules.size), self.learning_rate(rules) * rules.span, horizon)
        return Bound(rules.span * value, "realised")


def harmonic(n: int) -> float:
    return sum(1 / i for i in range(1, n + 1))

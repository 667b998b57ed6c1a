"""Thompson sampling with Beta posteriors."""

from typing import Any, NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, plain_rule, reference
from bandit_agents.steps import Scores, n_runs, pick_least, pulled, scaled_loss
from bandit_envs.arrays import Floats, filled
from bandit_envs.core import PlayerView
from bandit_envs.engine import derive, exponential, kernel, normals, try_gamma, uniform
from bandit_envs.rules import Rules


class Posterior(NamedTuple):
    """Arm i's mean loss is believed to be Beta(ones[i], noughts[i])."""

    ones: Floats
    noughts: Floats
    draws: Scores


@kernel
def choose(t: int, belief: Posterior, view: PlayerView) -> None:
    draws = belief.draws
    n_arms, runs = draws.values.shape
    for arm in range(n_arms):
        a = belief.ones[arm]
        b = belief.noughts[arm]
        counter = t * (n_arms + 1) + arm + 1
        for run in range(runs):
            draws.values[arm, run] = try_beta(derive(view.keys[run], counter), a[run], b[run])
        for run in range(runs):  # a few are rejected; this loop cannot vectorise, so it is apart
            if draws.values[arm, run] < 0:
                key = derive(view.keys[run], counter)
                while draws.values[arm, run] < 0:
                    key = derive(key, 4)
                    draws.values[arm, run] = try_beta(key, a[run], b[run])
    pick_least(draws, view)


@kernel
def learn(t: int, belief: Posterior, view: PlayerView) -> None:
    """A loss y counts as a 1 with probability y."""
    for run in range(n_runs(view)):
        arm = pulled(view, run)
        one = uniform(view.keys[run], t * (len(belief.ones) + 1)) < scaled_loss(view, run)
        belief.ones[arm, run] += one
        belief.noughts[arm, run] += 1 - one


@kernel
def try_beta(key: Any, a: float, b: float) -> float:
    """One try at a Beta(a, b) draw, as a ratio of gammas; negative if rejected."""
    first, second = normals(key, 0)
    x = try_gamma(a, first, exponential(key, 2))
    y = try_gamma(b, second, exponential(key, 3))
    return x / (x + y) if min(x, y) > 0 else -1.0


@reference
class ThompsonSampling(CompiledAgent):
    """Thompson sampling: draw each arm's mean loss from its Beta posterior, and pull the least.

    It assumes i.i.d. losses, and reports no bound. Its distribution has no simple form, so
    `probabilities` is None.

    Examples:
        >>> agent = ThompsonSampling()
        >>> agent.reset(Rules(n_arms=2), seed=0)
        >>> for _ in range(50):
        ...     agent.update(action=0, reward=-1.0)
        ...     agent.update(action=1, reward=0.0)
        >>> agent.act()
        1
    """

    ranks_by = "draws.values"
    shows = ("ones", "noughts")

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        shape = view.probabilities.shape
        belief = Posterior(filled(1, *shape), filled(1, *shape), Scores.empty(view))
        return plain_rule(choose, learn, belief, view)

"""Thompson sampling with Beta posteriors."""

from typing import NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, plain_rule, reference
from bandit_agents.steps import Scores, n_runs, pick_least, pulled, scaled_loss
from bandit_envs.arrays import Floats, filled
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel, uniform
from bandit_envs.engine.beta import Scratch, draw_betas
from bandit_envs.rules import Rules


class Posterior(NamedTuple):
    """Arm i's mean loss is believed to be Beta(ones[i], noughts[i])."""

    ones: Floats
    noughts: Floats
    draws: Scores


@kernel
def choose(t: int, belief: Posterior, view: PlayerView, scratch: Scratch) -> None:
    n_arms = len(belief.ones)
    for arm in range(n_arms):
        counter = t * (n_arms + 1) + arm + 1
        draw = belief.draws.values[arm]
        draw_betas(view.keys, counter, belief.ones[arm], belief.noughts[arm], draw, scratch)
    pick_least(belief.draws, view)


@kernel
def learn(t: int, belief: Posterior, view: PlayerView) -> None:
    """A loss y counts as a 1 with probability y."""
    for run in range(n_runs(view)):
        arm = pulled(view, run)
        one = uniform(view.keys[run], t * (len(belief.ones) + 1)) < scaled_loss(view, run)
        belief.ones[arm, run] += one
        belief.noughts[arm, run] += 1 - one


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
        choosing = Stage(choose, belief, view, Scratch.empty(view.runs))
        return plain_rule(choose, learn, belief, view)._replace(choose=[choosing])

"""The agent that learns nothing."""

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps import Distribution, draw_arm, publish
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import BALL, BOX, SCRATCH_ROWS, Geometry, PlayerView, draw_directions
from bandit_envs.engine import Stage, column_sums, derive, exp, exponential, fill, kernel, uniform
from bandit_envs.rules import Rules


@kernel
def choose_point(t: int, domain: Geometry, view: PlayerView, scratch: Floats) -> None:
    w = view.action.points[0]
    keys = view.keys
    scale = scratch[1]
    dim, runs = w.shape
    if domain.kind == BALL:
        draw_directions(domain, keys, t, w, scratch)
        for run in range(runs):  # the radius is U^(1/dim), from a stream of its own
            scale[run] = exp(-exponential(derive(keys[run], 1 << 62), t) / dim)
        for i in range(dim):
            for run in range(runs):
                w[i, run] = domain.centre[i] + domain.half[i] * scale[run] * w[i, run]
    elif domain.kind == BOX:
        for i in range(dim):
            for run in range(runs):
                w[i, run] = domain.centre[i] + domain.half[i] * (
                    2 * uniform(keys[run], t * dim + i) - 1
                )
    else:
        for i in range(dim):
            for run in range(runs):
                w[i, run] = exponential(keys[run], t * dim + i) + 1e-300
        column_sums(w, scale)
        for i in range(dim):
            for run in range(runs):
                w[i, run] /= scale[run]


@kernel
def draw_scores(t: int, view: PlayerView) -> None:
    _, n_arms, runs = view.action.points.shape
    for arm in range(n_arms):
        for run in range(runs):
            view.action.points[0, arm, run] = uniform(view.keys[run], t * n_arms + arm)


@kernel
def publish_chances(t: int, chance: float, view: PlayerView) -> None:
    for arm in range(len(view.probabilities)):
        fill(view.probabilities[arm], chance)


@reference
class Uniform(CompiledAgent):
    """Play an arm, a set or a point uniformly at random: the yardstick for learning at all.

    Examples:
        >>> agent = Uniform()
        >>> agent.reset(Rules(n_arms=4))
        >>> agent.probabilities
        array([0.25, 0.25, 0.25, 0.25])
    """

    convex = None
    plays_subsets = True

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        if rules.n_chosen:
            admit, _ = rules.actions.admitting(view.action)
            chances = Stage(publish_chances, rules.n_chosen / rules.size, view)
            return Kernels([Stage(draw_scores, view), *admit], [], [chances])
        if rules.domain is None:
            p = Distribution.uniform(view)
            return Kernels([Stage(draw_arm, p, view)], [], [Stage(publish, p, view)])
        scratch = zeros(SCRATCH_ROWS, len(view.loss))
        return Kernels([Stage(choose_point, rules.domain.geometry, view, scratch)], learn=[])

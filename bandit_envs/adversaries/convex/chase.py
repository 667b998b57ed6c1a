"""The adaptive convex adversary."""

from bandit_envs.adversaries.base import AdversaryStages, named
from bandit_envs.adversaries.convex.targets import Targets, copy_targets, first_axis
from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core import LINEAR, Action, Losses
from bandit_envs.engine import Stage, kernel, normalise
from bandit_envs.rules import Rules


@named("chase")
class Chase(Targets):
    """An adaptive linear loss that rises most steeply towards the point played last.

    Hurts whoever lingers away from the centre, such as gradient descent with steps that are too
    small to get back, or one fixed point.
    """

    loss_shape = LINEAR
    noise: float = 0.0

    @property
    def adaptive(self) -> bool:
        return True

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        domain = rules.known("domain")
        plan = Losses.empty(rules.size, len(keys))
        plan.values[:] = first_axis(domain)[:, None]
        look = Stage(aim_away, domain.centre, domain.outer_radius, action, plan, zeros(len(keys)))
        return AdversaryStages([Stage(copy_targets, plan, dealt)], watch=[look])


@kernel
def aim_away(
    t: int, centre: Floats, radius: float, action: Action, plan: Losses, scratch: Floats
) -> None:
    n_points, dim, runs = action.points.shape
    for i in range(dim):
        for run in range(runs):
            middle = (action.points[0, i, run] + action.points[n_points - 1, i, run]) / 2
            plan.values[i, run] = centre[i] - middle
    normalise(plan.values, scratch)
    for i in range(dim):
        for run in range(runs):
            plan.values[i, run] *= radius

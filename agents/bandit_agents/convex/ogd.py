"""Projected online gradient descent."""

import math
from typing import NamedTuple

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import Kernels, plain_rule, reference
from bandit_agents.steps import Iterate, RateTuned, descend
from bandit_envs.core import PlayerView
from bandit_envs.engine import copy_into, fill, kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    iterate: Iterate
    eta: float
    anytime: bool


@kernel
def choose(t: int, s: State, view: PlayerView) -> None:
    copy_into(s.iterate.v, view.action.points[0])


@kernel
def learn(t: int, s: State, view: PlayerView) -> None:
    fill(s.iterate.step, s.eta / math.sqrt(t + 1) if s.anytime else s.eta)
    descend(s.iterate, view.revealed, 0.0)


@reference
class OGD(RateTuned):
    """Online gradient descent: start at the centre, step against the gradient and project.

    With gradients of norm at most G and outer radius R, regret is at most
    R^2 / (2 eta) + eta G^2 T / 2 in every run. The default eta = R / (G sqrt(T)) makes that
    R G sqrt(T).

    Args:
        eta: The step size, in the user's units.
        anytime: Use eta_t = D / (G sqrt(2 t)), with D the diameter, for regret D G sqrt(2 T).

    Examples:
        >>> from bandit_envs import Ball
        >>> agent = OGD(eta=0.5)
        >>> agent.reset(Rules(domain=Ball(2), feedback="gradient"))
        >>> agent.update(agent.act(), reward=0.0, gradient=[6, -8])
        >>> agent.act()
        array([-0.6,  0.8])
    """

    needs = "gradient"
    convex = True
    randomised = False
    shows = ("iterate.v", "eta")

    def learning_rate(self, rules: Rules) -> float:
        if self.eta is not None:
            return self.eta
        domain = rules.known("domain")
        g = rules.known("lipschitz", "Pass eta.")
        if self.is_anytime(rules):
            return best_eta(domain.diameter**2 / 2, g**2)
        return best_eta(domain.outer_radius**2 / 2, g**2 * rules.known("horizon") / 2)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        iterate = Iterate.at_centre(rules.known("domain"), view)
        state = State(iterate, self.eta_scale * self.learning_rate(rules), self.is_anytime(rules))
        return plain_rule(choose, learn, state, view)

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if rules.lipschitz is None:
            return None
        domain = rules.known("domain")
        g = rules.lipschitz
        if self.is_anytime(rules):
            value = domain.diameter * g * math.sqrt(2 * horizon)
        else:
            variance = g**2 * horizon / 2
            value = trade_off(domain.outer_radius**2 / 2, self.learning_rate(rules), variance)
        return Bound(value, "realised", confidence=1)

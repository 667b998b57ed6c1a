"""One rule for two games: weights that draw an expert, or that are played on the simplex."""

from typing import Any

from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, Kernels, take_off_least
from bandit_agents.steps.drawing import Distribution, drawing_from, publish
from bandit_envs.arrays import zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.rules import Rules


@kernel
def choose_point(t: int, p: Distribution, view: PlayerView) -> None:
    """On the simplex, play p_t itself."""
    publish(t, p, view)
    copy_into(view.probabilities, view.action.points[0])


class Mixer(CompiledAgent):
    """An agent for experts that also plays the simplex, where gradients take the place of losses.

    For a convex f with gradient g at p, f(p) - f(u) <= g . (p - u). So a bound on mixture regret
    for the gradients is a bound on realised regret against every point u.
    """

    needs = "full"
    convex = None

    def feedback_needed(self, rules: Rules) -> str:
        return "gradient" if rules.convex else "full"

    def is_randomised(self, rules: Rules) -> bool:
        return not rules.convex

    def mixing(
        self, rules: Rules, p: Distribution, choose: Any, learn: Any, state: Any, view: PlayerView
    ) -> Kernels:
        """The kernels of a rule whose `learn` updates p, and whose `choose` draws an expert."""
        kernels = drawing_from(p, choose, learn, state, view)
        if rules.domain is None:
            return kernels
        if rules.domain.name != "simplex":
            name = type(self).__name__
            raise ValueError(f"{name} plays the simplex. Pass domain='simplex', or use OGD.")
        return kernels._replace(choose=[Stage(choose_point, p, view)])


def without_level(rules: Rules, kernels: Kernels, view: PlayerView) -> Kernels:
    """Take the least coordinate off each gradient, whose level the loss bounds do not limit."""
    if not rules.convex:
        return kernels
    return kernels._replace(learn=[Stage(take_off_least, view, zeros(view.runs)), *kernels.learn])


def has_width(rules: Rules) -> bool:
    return not rules.convex or bool(rules.gradient_spread or rules.gradient_bounds)


def width(rules: Rules, cure: str = "Pass eta.") -> float:
    """The most by which two experts' losses, or two coordinates of a gradient, differ."""
    if rules.convex and rules.gradient_spread:
        return rules.gradient_spread
    low, high = rules.known("gradient_bounds" if rules.convex else "loss_bounds", cure)
    return float(high - low)


def mixing_bound(rules: Rules, value: float, switches: int = 0) -> Bound:
    """A bound that holds in every run for losses in [0, 1], in the units of this game."""
    kind = "realised" if rules.convex else "mixture"
    return Bound(width(rules) * value, kind, confidence=1, switches=switches)

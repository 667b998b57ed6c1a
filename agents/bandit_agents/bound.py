"""What a theorem promises, and about what."""

import math
from dataclasses import dataclass

from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.rules import Rules


@dataclass(frozen=True)
class Bound:
    """A bound on regret at the horizon, in the user's units.

    Attributes:
        value: The bound.
        kind: The kind of regret in the theorem: "realised", "mixture", "pseudo" or "swap".
        adversaries: "oblivious", or "adaptive", which includes oblivious ones.
        confidence: The chance that one run meets it: 1 if all do, None if it bounds the mean.
        switches: How often the comparator may change arms.
        delayed: Whether it allows for the delay in the Rules.
    """

    value: float
    kind: str
    adversaries: str = "adaptive"
    confidence: float | None = None
    switches: int = 0
    delayed: bool = False

    def suits(self, rules: Rules, needs: type[FeedbackModel]) -> bool:
        """A theorem that knows of no delay, or of no experts, says nothing where there are some."""
        return (self.delayed or not rules.delay) and (needs.shows_advice or not rules.n_experts)

    def covers(self, kind: RegretKind, adaptive: bool) -> bool:
        """Whether the bound may stand beside this kind of regret against such an adversary."""
        if kind.name == "swap":  # which is never less than mixture regret
            return self.kind == "swap" and (not adaptive or self.adversaries == "adaptive")
        if kind.name == "dynamic" or (kind.switches or 0) > self.switches:
            return False
        if adaptive and (self.adversaries == "oblivious" or kind.name == "policy"):
            return False
        if self.confidence is not None and self.confidence < 1:
            return kind.name not in ("mixture", "pseudo")
        # Mixture and realised regret have one mean, and pseudo-regret is below it. A worst-case
        # bound on pseudo-regret holds for each fixed table, so for their mean too.
        return self.kind != "pseudo" or kind.name == "pseudo" or not adaptive


def trade_off(complexity: float, eta: float, variance: float) -> float:
    """complexity / eta + eta variance, the shape of nearly every bound here."""
    return (complexity / eta if complexity else 0.0) + eta * variance


def best_eta(complexity: float, variance: float) -> float:
    """The eta that minimises `trade_off`. If the variance is 0, any will do."""
    return math.sqrt(complexity / variance) if variance else 1.0

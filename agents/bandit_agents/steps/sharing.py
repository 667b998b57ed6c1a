"""What Fixed-Share and EXP3.S have in common: the share, its tuning and its bound."""

import math
from typing import ClassVar

from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, Kernels, reference
from bandit_agents.steps.drawing import mix
from bandit_agents.steps.tuning import Rated
from bandit_agents.steps.weights import Weights
from bandit_envs import checks
from bandit_envs.engine import Stage, kernel, log
from bandit_envs.rules import Rules


@kernel
def share(t: int, alpha: float, w: Weights) -> None:
    """p = (1 - alpha) p + alpha / K, and the totals become those that would have given this p."""
    mix(w.p, alpha, w.p)
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            w.totals[arm, run] = -log(w.p.weights[arm, run]) / w.eta[run]


@reference
class Sharing(Rated):
    """Exponential weights in which each round gives every arm a share alpha / K of the weight."""

    shows = ("totals", "eta")
    kind: ClassVar[str]
    switches: int = 3
    eta: float | None = None
    alpha: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.switches = checks.whole("switches", self.switches)
        self.eta = checks.positive("eta", self.eta)
        self.alpha = checks.fraction("alpha", self.alpha)

    def span(self, rules: Rules) -> float:
        """The range of the numbers that it weighs."""
        return rules.span

    def variance(self, rules: Rules) -> float:
        raise NotImplementedError

    def shared(self, rules: Rules) -> float:
        if self.alpha is not None:
            return self.alpha
        return min(1.0, self.switches / max(rules.known("horizon", NEEDS_HORIZON) - 1, 1))

    def complexity(self, rules: Rules) -> float:
        """M = (S + 1) ln K + S ln(1/alpha) + (T - 1 - S) ln(1/(1 - alpha))."""
        alpha = self.shared(rules)
        gaps = rules.known("horizon", NEEDS_HORIZON) - 1
        switches = min(self.switches, gaps)
        events = ((switches, alpha), (gaps - switches, 1 - alpha))
        surprise = sum(-n * math.log(p) if p else math.inf for n, p in events if n)
        return float((switches + 1) * math.log(rules.size) + surprise)

    def scaled_rate(self, rules: Rules) -> float:
        """eta for losses in [0, 1]."""
        if self.eta is not None:
            return self.eta * self.span(rules)
        if math.isinf(self.complexity(rules)):
            raise ValueError(
                f"alpha={self.alpha} cannot follow {self.switches} switches. Leave it out."
            )
        return best_eta(self.complexity(rules), self.variance(rules)) or 1.0

    def sharing(self, rules: Rules, kernels: Kernels) -> Kernels:
        alpha = self.shared(rules)
        return kernels.then(Stage(share, alpha, kernels.state)) if alpha > 1e-200 else kernels

    def scaled_bound(self, rules: Rules) -> float | None:
        """The bound for losses in [0, 1], or None if alpha cannot follow the switches."""
        if math.isinf(self.complexity(rules)):
            return None
        return trade_off(self.complexity(rules), self.scaled_rate(rules), self.variance(rules))

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        value = self.scaled_bound(rules)
        if value is None:
            return None
        return Bound(rules.span * value, self.kind, switches=self.switches)

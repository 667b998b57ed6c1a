"""Fixed-Share and EXP3.S, which track a best arm that changes."""

import math
from typing import ClassVar

from bandit_agents.bandits.exp3 import add_estimate
from bandit_agents.bound import Bound, best_eta, trade_off
from bandit_agents.compiled import NEEDS_HORIZON, CompiledAgent, Kernels, reference
from bandit_agents.steps.drawing import ImportanceWeighted, mix
from bandit_agents.steps.weights import Weights, add_revealed
from bandit_envs import checks
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.engine.maths import log
from bandit_envs.rules import Rules


@kernel
def share(t: int, alpha: float, w: Weights) -> None:
    """p = (1 - alpha) p + alpha / K, and the totals become those that would have given this p."""
    mix(t, w.p, alpha, w.p)
    for arm in range(w.totals.shape[0]):
        for run in range(w.totals.shape[1]):
            w.totals[arm, run] = -log(w.p.weights[arm, run]) / w.eta[run]


@reference
class Sharing(CompiledAgent):
    """Exponential weights in which each round gives every arm a share alpha / K of the weight."""

    kind: ClassVar[str]
    switches: int = 3
    eta: float | None = None
    alpha: float | None = None

    def __post_init__(self) -> None:
        self.switches = checks.whole("switches", self.switches)
        self.eta, self.alpha = (
            checks.positive("eta", self.eta),
            checks.fraction("alpha", self.alpha),
        )

    def variance(self, rules: Rules) -> float:
        raise NotImplementedError

    def shared(self, rules: Rules) -> float:
        if self.alpha is not None:
            return self.alpha
        return min(1.0, self.switches / max(rules.known("horizon", NEEDS_HORIZON) - 1, 1))

    def complexity(self, rules: Rules) -> float:
        """M = (S + 1) ln K + S ln(1/alpha) + (T - 1 - S) ln(1/(1 - alpha))."""
        alpha, gaps = self.shared(rules), rules.known("horizon", NEEDS_HORIZON) - 1
        switches = min(self.switches, gaps)
        events = ((switches, alpha), (gaps - switches, 1 - alpha))
        surprise = sum(-n * math.log(p) if p else math.inf for n, p in events if n)
        return float((switches + 1) * math.log(rules.size) + surprise)

    def scaled_rate(self, rules: Rules) -> float:
        """eta for losses in [0, 1]."""
        if self.eta is not None:
            return self.eta * rules.span
        if math.isinf(self.complexity(rules)):
            raise ValueError(
                f"alpha={self.alpha} cannot follow {self.switches} switches. Leave it out."
            )
        return best_eta(self.complexity(rules), self.variance(rules)) or 1.0

    def sharing(self, rules: Rules, w: Weights) -> list[Stage]:
        alpha = self.shared(rules)
        return w.reweighed() + ([Stage(share, alpha, w)] if alpha > 1e-200 else [])

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        if math.isinf(self.complexity(rules)):
            return None
        value = trade_off(self.complexity(rules), self.scaled_rate(rules), self.variance(rules))
        confidence = 1 if self.kind == "mixture" else None
        return Bound(rules.span * value, self.kind, "adaptive", confidence, self.switches)


@reference
class FixedShare(Sharing):
    """Fixed-Share: EG, after which each expert gets back a share alpha / K of the weight.

    With S switches, alpha = S / (T - 1) and M = (S + 1) ln K + (T - 1) H(alpha), where H is the
    binary entropy. For losses in [0, 1] and eta = sqrt(8 M / T), mixture regret against every
    sequence with at most S switches is at most sqrt(T M / 2), in every run.

    Args:
        switches: S. With 0 this is EG.
        eta: The learning rate, in the user's units.
        alpha: The share.

    Example:
        EG's step gives (0.2, 0.8), and half of the weight is then spread evenly.

        >>> agent = FixedShare(eta=math.log(4), alpha=0.5)
        >>> agent.reset(Rules(n_arms=2, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0])
        >>> agent.probabilities.round(2)
        array([0.35, 0.65])
    """

    needs, kind = "full", "mixture"

    def variance(self, rules: Rules) -> float:
        return float(rules.known("horizon") / 8)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.scaled_rate(rules) / rules.span)
        return w.p.sampled(view, [Stage(add_revealed, view, 0.0, w), *self.sharing(rules, w)])


@reference
class EXP3S(Sharing, ImportanceWeighted):
    """EXP3.S: Fixed-Share fed with EXP3's estimate. Its arguments and M are those of `FixedShare`.

    For losses in [0, 1] and eta = sqrt(2 M / (K T)), pseudo-regret against any fixed sequence with
    at most S switches is at most sqrt(2 K T M). Unlike the original of Auer et al. (2002), it
    estimates losses rather than gains.

    Example:
        >>> agent = EXP3S(eta=math.log(2), alpha=0.5)
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.probabilities.round(2)
        array([0.35, 0.65])
    """

    kind = "pseudo"

    def variance(self, rules: Rules) -> float:
        return float(rules.size * rules.known("horizon") / 2)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        w = Weights.fresh(view, self.scaled_rate(rules))
        return w.p.sampled(view, [Stage(add_estimate, view, w.p, 0.0, w), *self.sharing(rules, w)])

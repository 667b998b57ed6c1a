"""Learning rates that either know the horizon or shrink as the game goes on."""

import dataclasses

from bandit_agents.compiled import CompiledAgent, reference
from bandit_envs import checks
from bandit_envs.rules import Rules


def scaled(eta: float | None, rules: Rules) -> float | None:
    """A rate that was given in the user's units, for losses in [0, 1]."""
    return None if eta is None else eta * rules.span


@reference
class Rated(CompiledAgent):
    """An agent with a learning rate, which `eta_scale` multiplies, be it given or tuned."""

    eta_scale: float = dataclasses.field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        self.eta_scale = checks.real("eta_scale", self.eta_scale, 1e-12, 1e12)

    @property
    def is_retuned(self) -> bool:
        return self.eta_scale != 1


@reference
class RateTuned(Rated):
    eta: float | None = None
    anytime: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.eta = checks.positive("eta", self.eta)
        checks.flag("anytime", self.anytime)
        if self.anytime and self.eta is not None:
            raise ValueError("anytime=True sets its own shrinking rate. Leave eta out.")

    def is_anytime(self, rules: Rules) -> bool:
        """Whether round t's rate is eta / sqrt(t): if asked for, or if there is no horizon."""
        return self.anytime or (self.eta is None and rules.horizon is None)

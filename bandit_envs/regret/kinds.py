"""The kinds of regret, and the games in which each has a meaning."""

from dataclasses import dataclass

from bandit_envs import checks

KINDS = {
    "realised": "realised regret",
    "mixture": "mixture regret",
    "pseudo": "pseudo-regret",
    "switching": "switching regret",
    "dynamic": "dynamic regret",
    "policy": "policy regret",
    "swap": "swap regret",
}
ARMS_ONLY = ("mixture", "switching", "policy", "swap")
MAX_SWITCHES = 10**6


@dataclass(frozen=True)
class RegretKind:
    """A kind of regret. `switches` is the comparator's allowance S in switching regret."""

    name: str = "realised"
    switches: int | None = None

    def __post_init__(self) -> None:
        checks.one_of("kind of regret", self.name, KINDS)
        if self.name != "switching" and self.switches is not None:
            raise ValueError(f"switches goes with kind='switching', but kind is {self.name!r}.")
        if self.name == "switching":
            if self.switches is None:
                raise ValueError("Switching regret needs switches=S, the comparator's allowance.")
            switches = checks.whole("switches", self.switches, 0, MAX_SWITCHES)
            object.__setattr__(self, "switches", switches)

    @property
    def needs_distribution(self) -> bool:
        """Whether the player is charged the mean loss of its distribution."""
        return self.name in ("mixture", "swap")

    def lacking(self, what: str) -> ValueError:
        """The error for a player that offers no distribution."""
        return ValueError(f"{str(self).capitalize()} needs {what}. Use kind='realised'.")

    def __str__(self) -> str:
        return KINDS[self.name] if self.switches is None else f"{self.switches}-switch regret"

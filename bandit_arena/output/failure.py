"""Why an agent has no results."""

import dataclasses

from bandit_envs.text import inert


@dataclasses.dataclass(frozen=True)
class Failure:
    """Where and why it failed. `round` counts from 0.

    Attributes:
        culprit: The adversary or the wrapper whose code failed, unless it was the agent's own.
    """

    agent: str
    seed: int
    round: int
    message: str
    traceback: str = ""
    culprit: str = ""

    @property
    def place(self) -> str:
        where = f"on seed {self.seed} in round {self.round}"
        if self.culprit:
            return inert(f"{self.culprit} failed {where}, against {self.agent}")
        return inert(f"{self.agent} failed {where}")

    def __str__(self) -> str:
        return f"{self.place}: {inert(self.message)}"

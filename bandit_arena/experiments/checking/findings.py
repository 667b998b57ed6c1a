"""What a check finds, and how that is shown."""

import dataclasses
from typing import NamedTuple

import pandas as pd

from bandit_arena.output.shown import as_html
from bandit_envs.text import inert


class Finding(NamedTuple):
    name: str
    passed: bool
    seen: str
    cause: str = ""  # the likely cause of a failure

    def __str__(self) -> str:
        verdict = f"{'ok' if self.passed else 'FAILED':6}  {self.name}: {inert(self.seen)}"
        return verdict if self.passed else f"{verdict}\n        Likely cause: {self.cause}"


@dataclasses.dataclass(frozen=True)
class Report:
    """What `check_agent` found. It is true if every check passed."""

    title: str
    findings: list[Finding]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.passed]

    def __bool__(self) -> bool:
        return not self.failures

    def __repr__(self) -> str:
        return "\n".join([self.title, *map(str, self.findings)])

    def _repr_html_(self) -> str:
        rows = [(one.name, "ok" if one.passed else "FAILED", one.seen) for one in self.findings]
        table = pd.DataFrame(rows, columns=["check", "verdict", "seen"])
        causes = dict.fromkeys(f"Likely cause: {one.cause}" for one in self.failures)
        return as_html([self.title, table, *causes])


class AgentCheckError(AssertionError):
    """An agent failed a check. `report` holds every finding."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Fault(Exception):
    """Raised inside a check with (what was seen, the likely cause)."""


OVERFLOW = (
    "weights that overflow or underflow. Keep the total losses, and subtract their minimum before "
    "taking exp."
)

"""What `grade` returns."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from bandit_arena.experiments.grading.marking import Mark
from bandit_arena.output.results import Results
from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.statistics import is_lower, mean_interval
from bandit_arena.output.tables import estimate
from bandit_envs.text import inert

FIGURES = ["regret", "low", "high", "difference", "difference_low", "difference_high"]
COLUMNS = ["file", "status", "checks", *FIGURES, "verdict", "reference", "checks_failed", "note"]


@dataclasses.dataclass(eq=False, repr=False)
class Marks(Shown):
    """The marks of a folder of submissions.

    Attributes:
        marks: By each file's path within the folder.
        reference: The reference agent's runs, on the same game and seeds.
        passed_over: The files that are no submissions.
        reused: How many of the marks an earlier call had made.
    """

    marks: dict[str, Mark]
    reference: Results
    passed_over: list[str]
    reused: int = 0

    def to_frame(self) -> pd.DataFrame:
        """A row for each file, as in marks.csv."""
        rows = [self.row(*pair) for pair in self.marks.items()]
        return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(FIGURES, float))

    def row(self, file: str, mark: Mark) -> dict[str, Any]:
        (reference,) = self.reference.regret.values()
        row = {"file": file, "status": mark["status"], "note": mark["note"]}
        row |= {"reference": reference.mean(), "checks": "", "verdict": "", "checks_failed": ""}
        if "regrets" in mark:
            regrets = np.array(mark["regrets"])
            figures = *mean_interval(regrets), *mean_interval(regrets - reference)
            row |= dict(zip(FIGURES, figures, strict=True))
            is_worse = is_lower(reference, regrets)
            row["verdict"] = (
                "better" if is_lower(regrets, reference) else "worse" if is_worse else "tie"
            )
        if checks := mark.get("checks"):
            row["checks"] = f"{sum(checks.values())} of {len(checks)}"  # a spreadsheet dates "8/9"
            row["checks_failed"] = "; ".join(name for name in checks if not checks[name])
        return row

    def _parts(self) -> Parts:
        ((label, regrets),) = self.reference.regret.items()
        parts: list[str | pd.DataFrame] = [
            self.reference.title,
            self.reference.evidence,
            f"The difference is from {label}, seed by seed, which has "
            f"{estimate(*mean_interval(regrets))}.",
            "",
            self.to_frame().drop(columns=["reference", "checks_failed"]),
        ]
        if self.passed_over:
            parts.append(inert(f"Passed over, as no Python files: {', '.join(self.passed_over)}"))
        if self.reused:
            parts.append(f"Reused {self.reused:,} of {len(self.marks):,} marks.")
        return parts

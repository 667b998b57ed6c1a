"""What `compare` returns."""

import dataclasses
import functools
import importlib.metadata
import itertools
import os
import platform
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_agents.bound import Bound
from bandit_arena.files import load_arrays, save_arrays
from bandit_arena.match import Failure
from bandit_arena.statistics import mean_interval
from bandit_envs.arrays import Floats, Ints
from bandit_envs.regret.kinds import Kind

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT = 1
ARRAYS = ("curves", "total_loss", "gap", "probabilities")


@functools.cache
def installed_versions() -> dict[str, str]:
    names = ("bandit-envs", "gymnasium", "numpy", "numba", "scipy")
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in names
    }


@dataclasses.dataclass(frozen=True, eq=False)
class Runs:
    """One agent's runs, in the order of the seeds."""

    curves: Floats  # (seeds, checkpoints): regret
    total_loss: Floats  # (seeds,): what the agent paid
    gap: Floats  # (seeds,): how far the comparator's loss can be above the true minimum
    probabilities: Floats  # (checkpoints, arms) in the run of `shown_seed`; no rows if not kept
    shown_seed: int
    comparator: str  # the best arm or point in the run of `shown_seed`
    certified: bool
    bound: Bound | None  # only if its theorem covers this kind of regret and this adversary


@dataclasses.dataclass(eq=False, repr=False)
class Results:
    """Agents' regret on one game.

    Attributes:
        title: The game, in a line.
        kind: The kind of regret.
        seeds: The seeds, in the order of every array.
        rounds: The checkpoints at which the curves were kept.
        runs: The `Runs` of each agent that finished, by label.
        failures: The `Failure` of each agent that raised, by label.
        game: The id, its keywords, and the names of the arms or coordinates.
        versions: The software that made the results.
        command: The command line that made them, if one did.
    """

    title: str
    kind: Kind
    seeds: list[int]
    rounds: Ints
    runs: dict[str, Runs]
    failures: dict[str, Failure]
    game: dict[str, Any]
    versions: dict[str, str] = dataclasses.field(default_factory=lambda: dict(installed_versions()))
    command: str = ""

    @property
    def regret(self) -> dict[str, Floats]:
        """Each agent's final regret, one for each seed."""
        return {label: runs.curves[:, -1] for label, runs in self.runs.items()}

    def summary(self) -> pd.DataFrame:
        """A row for each agent: mean regret, its 95% interval, and the bound where one applies."""
        rows: dict[str, dict[str, Any]] = {}
        for label, runs in self.runs.items():
            mean, low, high = mean_interval(runs.curves[:, -1])
            notes = []
            if runs.bound and runs.bound.confidence not in (None, 1):
                notes.append(f"bound holds with probability {runs.bound.confidence:g}")
            if not runs.certified:
                notes.append("comparator uncertified: true regret may be higher")
            rows[label] = {
                "mean": mean,
                "low": low,
                "high": high,
                "bound": runs.bound.value if runs.bound else np.nan,
                "total_loss": runs.total_loss.mean(),
                "comparator_gap": runs.gap.max(),
                "note": "; ".join(notes),
            }
        rows |= {label: {"note": str(failure)} for label, failure in self.failures.items()}
        columns = ["mean", "low", "high", "bound", "total_loss", "comparator_gap", "note"]
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="agent"), columns)
        table.insert(0, "kind", str(self.kind))
        table.insert(1, "seeds", len(self.seeds))
        return table

    def differences(self) -> pd.DataFrame:
        """Each pair of agents, compared seed by seed. It is a tie if the 95% interval holds 0.

        The intervals are not widened for the number of pairs.
        """
        rows = []
        for (first, a), (second, b) in itertools.combinations(self.regret.items(), 2):
            mean, low, high = mean_interval(a - b)
            rounding = 1e-9 * max(np.abs(a).max(), np.abs(b).max())
            better = first if high < -rounding else second if low > rounding else "tie"
            rows.append((first, second, mean, low, high, better if len(a) > 1 else "too few seeds"))
        return pd.DataFrame(
            rows, columns=["first", "second", "difference", "low", "high", "better"]
        )

    def to_frame(self) -> pd.DataFrame:
        """The curves in tidy form: a row for each agent, seed and checkpoint."""
        index = pd.MultiIndex.from_product(
            [list(self.runs), self.seeds, self.rounds.tolist()], names=["agent", "seed", "round"]
        )
        regret = np.ravel([runs.curves for runs in self.runs.values()])
        return pd.DataFrame({"kind": str(self.kind), "regret": regret}, index).reset_index()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each agent's mean regret against the round, with its 95% band and its bound."""
        from bandit_arena.plots import axes_or_new, plot_regret

        return plot_regret(self, axes_or_new(ax))

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, the figures, the tables and results.npz. Returns the page's path."""
        from bandit_arena.report import write_report

        return write_report(Path(folder), self.title, {"": self}, self.summary().reset_index())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NumPy .npz archive, with the facts inside it as JSON. Nothing is pickled."""
        facts = {
            "format": FORMAT,
            **{
                name: getattr(self, name)
                for name in ("title", "seeds", "game", "versions", "command")
            },
            "kind": dataclasses.asdict(self.kind),
            "failures": [dataclasses.asdict(failure) for failure in self.failures.values()],
            "agents": [
                {
                    "label": label,
                    **{name: value for name, value in vars(runs).items() if name not in ARRAYS},
                }
                | {"bound": runs.bound and dataclasses.asdict(runs.bound)}
                for label, runs in self.runs.items()
            ],
        }
        arrays = {
            f"{name}_{i}": getattr(runs, name)
            for i, runs in enumerate(self.runs.values())
            for name in ARRAYS
        }
        save_arrays(Path(path), facts, arrays | {"rounds": self.rounds})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Results":
        facts, arrays = load_arrays(Path(path))
        version = facts.pop("format", None)
        if version != FORMAT:
            raise ValueError(
                f"{path} has format {version}, not {FORMAT}. Upgrade bandit-envs to read it."
            )
        runs = {}
        for i, agent in enumerate(facts.pop("agents")):
            label, bound = agent.pop("label"), agent.pop("bound")
            own = {name: arrays[f"{name}_{i}"] for name in ARRAYS}
            runs[label] = Runs(**own, **agent, bound=bound and Bound(**bound))
        failures = {failure["agent"]: Failure(**failure) for failure in facts.pop("failures")}
        return cls(
            kind=Kind(**facts.pop("kind")),
            rounds=arrays["rounds"],
            runs=runs,
            failures=failures,
            **facts,
        )

    def __repr__(self) -> str:
        table = self.summary()[["mean", "low", "high", "bound", "note"]]
        return f"{self.title}\n{self.kind}, {len(self.seeds)} seeds, 95% interval\n{table}"

"""The numbers of an experiment, their tables, and their file."""

import dataclasses
import functools
import importlib.metadata
import itertools
import os
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from bandit_agents.bound import Bound
from bandit_arena.output.failure import Failure
from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.statistics import is_lower, mean_interval
from bandit_arena.output.tables import paper
from bandit_envs.arrays import Floats, Ints
from bandit_envs.data.archives import load_arrays, save_arrays
from bandit_envs.regret.kinds import RegretKind

FORMAT = 2  # format 1 lacks the fields that have defaults in `Runs` and `Failure`
ARRAYS = ("curves", "total_loss", "gap", "probabilities", "projected", "total_reward")


@functools.cache
def installed_versions() -> dict[str, str]:
    names = ("bandit-envs", "gymnasium", "numpy", "numba", "scipy")
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in names
    }


@dataclasses.dataclass(frozen=True, eq=False)
class Runs:
    """One agent's runs, in the order of the seeds.

    Attributes:
        curves: Regret, of shape (seeds, checkpoints).
        total_loss: What the agent paid on each seed.
        gap: On each seed, how far the comparator's loss can be above the true minimum.
        probabilities: Its distribution in one run, (checkpoints, arms). No rows if not kept.
        shown_seed: The seed of that run.
        comparator: The best arm or point in that run.
        certified: Whether every gap is small enough to ignore.
        bound: Its theorem's, if that covers this kind of regret and this adversary.
        projected: On each seed, the rounds played outside the domain. None if not counted.
        total_reward: On each seed, what the env's wrappers paid, if it has any.
        rewards_changed: Whether those rewards differed from the game's own.
    """

    curves: Floats
    total_loss: Floats
    gap: Floats
    probabilities: Floats
    shown_seed: int
    comparator: str
    certified: bool
    bound: Bound | None
    projected: Ints | None = None
    total_reward: Floats | None = None
    rewards_changed: bool = False

    def notes(self) -> list[str]:
        notes = []
        if self.bound and self.bound.confidence not in (None, 1):
            notes.append(f"bound holds with probability {self.bound.confidence:g}")
        if not self.certified:
            by = f", by up to {self.gap.max():.2g}" if np.isfinite(self.gap).all() else ""
            notes.append(f"comparator uncertified: true regret may be higher{by}")
        if self.mean_projected > 0:
            notes.append(f"left the domain, and was projected, in {self.mean_projected:.4g} rounds")
        return notes

    @property
    def mean_projected(self) -> float:
        return np.nan if self.projected is None else float(self.projected.mean())


@dataclasses.dataclass(eq=False, repr=False)
class Record(Shown):
    """Agents' regret on one game.

    Attributes:
        title: The game, in a line.
        kind: The kind of regret.
        seeds: The seeds, in the order of every array.
        rounds: The checkpoints at which the curves were kept.
        runs: The `Runs` of each agent that finished, by label.
        failures: The `Failure` of each agent that has no results, by label.
        game: The id, its keywords, and the names of the arms or coordinates.
        versions: The software that made the results.
        data: What was read, if the game is played on data.
        command: The command line that made them, if one did.
        reused: How many runs were taken from the folder `out`, rather than played again.
        played_in: That folder.
    """

    title: str
    kind: RegretKind
    seeds: list[int]
    rounds: Ints
    runs: dict[str, Runs]
    failures: dict[str, Failure]
    game: dict[str, Any]
    versions: dict[str, str] = dataclasses.field(default_factory=lambda: dict(installed_versions()))
    data: str = ""
    command: str = ""
    reused: int = 0
    played_in: Path | None = None

    @property
    def rewards_changed(self) -> bool:
        return any(runs.rewards_changed for runs in self.runs.values())

    @property
    def measure(self) -> str:
        """The kind of regret, in words. It takes no notice of what wrappers do to rewards."""
        return f"{self.kind} on the game's own losses" if self.rewards_changed else str(self.kind)

    @property
    def regret(self) -> dict[str, Floats]:
        """Each agent's final regret, one for each seed."""
        return {label: runs.curves[:, -1] for label, runs in self.runs.items()}

    def summary(self) -> pd.DataFrame:
        """A row for each agent: mean regret, its 95% interval, and the bound where one applies.

        `low` and `high` are the interval's ends. `total_loss` and `projected` are means over the
        seeds, and `comparator_gap` is the largest of `Runs.gap`.
        """
        rows: dict[str, dict[str, Any]] = {}
        for label, runs in self.runs.items():
            mean, low, high = mean_interval(runs.curves[:, -1])
            rows[label] = {
                "mean": mean,
                "low": low,
                "high": high,
                "bound": runs.bound.value if runs.bound else np.nan,
                "total_loss": runs.total_loss.mean(),
                "total_reward": np.nan if runs.total_reward is None else runs.total_reward.mean(),
                "projected": runs.mean_projected,
                "comparator_gap": runs.gap.max(),
                "note": "; ".join(runs.notes()),
            }
        rows |= {label: {"note": str(failure)} for label, failure in self.failures.items()}
        columns = ["mean", "low", "high", "bound", "total_loss"]
        if self.rewards_changed:
            columns.append("total_reward")
        if "domain" in self.game["keywords"]:
            columns.append("projected")
        columns += ["comparator_gap", "note"]
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="agent"), columns)
        table.insert(0, "kind", self.measure)
        table.insert(1, "seeds", len(self.seeds))
        return table

    def differences(self) -> pd.DataFrame:
        """Each pair of agents, compared seed by seed. It is a tie if the 95% interval holds 0.

        The intervals are not widened for the number of pairs.
        """
        rows = []
        for (first, a), (second, b) in itertools.combinations(self.regret.items(), 2):
            mean, low, high = mean_interval(a - b)
            better = first if is_lower(a, b) else second if is_lower(b, a) else "tie"
            rows.append((first, second, mean, low, high, better if len(a) > 1 else "too few seeds"))
        columns = ["first", "second", "difference", "low", "high", "better"]
        table = pd.DataFrame(rows, columns=columns)
        projected = {label: runs.mean_projected for label, runs in self.runs.items()}
        if any(count > 0 for count in projected.values()):
            for side in ("first", "second"):
                table[f"{side}_projected"] = table[side].map(projected)
        return table

    def leaders(self) -> list[str]:
        """The agent with the least mean regret, and those whose difference from it is a tie.

        One seed cannot tell agents apart, so it has no leaders.
        """
        if len(self.seeds) == 1 or not self.runs:
            return []
        best = min(self.regret.values(), key=np.mean)
        return [label for label, one in self.regret.items() if not is_lower(best, one)]

    def to_latex(self) -> str:
        """A table for a paper: mean ± half-width, with `leaders` in bold. It needs booktabs."""
        return paper.agents_table(self)

    def to_frame(self) -> pd.DataFrame:
        """The curves in tidy form: a row for each agent, seed and checkpoint."""
        index = pd.MultiIndex.from_product(
            [list(self.runs), self.seeds, self.rounds.tolist()], names=["agent", "seed", "round"]
        )
        regret = np.ravel([runs.curves for runs in self.runs.values()])
        return pd.DataFrame({"kind": self.measure, "regret": regret}, index).reset_index()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NumPy .npz archive, with the facts inside it as JSON. Nothing is pickled."""
        facts = {
            "format": FORMAT,
            **{
                name: getattr(self, name)
                for name in ("title", "seeds", "game", "versions", "data", "command")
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
            if getattr(runs, name) is not None
        }
        save_arrays(Path(path), facts, arrays | {"rounds": self.rounds}, compressed=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        facts, arrays = load_arrays(Path(path))
        version = facts.pop("format", None)
        if version not in range(1, FORMAT + 1):
            raise ValueError(
                f"{path} has format {version}, and this release reads 1 to {FORMAT}. "
                "Upgrade bandit-envs to read it."
            )
        runs = {}
        for i, agent in enumerate(facts.pop("agents")):
            label = agent.pop("label")
            bound = agent.pop("bound")
            own = {name: arrays[f"{name}_{i}"] for name in ARRAYS if f"{name}_{i}" in arrays}
            runs[label] = Runs(**own, **agent, bound=bound and Bound(**bound))
        failures = {failure["agent"]: Failure(**failure) for failure in facts.pop("failures")}
        return cls(
            kind=RegretKind(**facts.pop("kind")),
            rounds=arrays["rounds"],
            runs=runs,
            failures=failures,
            **facts,
        )

    @property
    def evidence(self) -> str:
        """A line for a caption: the kind of regret, and the number of seeds."""
        if len(self.seeds) == 1:
            return f"{self.measure} on one seed"
        return f"{self.measure}: mean of {len(self.seeds)} seeds ± half its 95% interval"

    def _parts(self) -> Parts:
        table = self.summary().drop(columns=["kind", "seeds", "total_loss", "comparator_gap"])
        return [self.title, self.evidence, table.reset_index(), *reuse_of([self])]


def reuse_of(played: Iterable[Record]) -> list[str]:
    """A line that says how many runs were not played again, if there were any."""
    listed = list(played)
    reused = sum(results.reused for results in listed)
    total = sum(len(results.seeds) * len(results.runs) for results in listed)
    return [f"Reused {reused:,} of {total:,} runs, from {listed[0].played_in}."] if reused else []

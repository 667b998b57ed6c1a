"""The results of a sweep over one parameter."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_arena.experiments.sweeps.grid import BEST
from bandit_arena.output.record import reuse_of
from bandit_arena.output.results import Results
from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.statistics import mean_interval
from bandit_arena.output.tables import paper, spelt_apart
from bandit_envs.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(eq=False, repr=False)
class Sweep(Shown):
    """The `Results` at each value of the parameter `over`.

    Attributes:
        unaffected: The agents that lack the hyper-parameter, and are there for reference.
        is_tuning: Whether the parameter is the agents', and not the game's.
    """

    title: str
    over: str
    results: dict[float, Results]
    unaffected: tuple[str, ...] = ()
    is_tuning: bool = False

    def summary(self) -> pd.DataFrame:
        """A row for each value and agent."""
        summaries = {value: results.summary() for value, results in self.results.items()}
        for table in summaries.values():
            for label in self.unaffected:
                notes = [f"for reference: it has no {self.over}", str(table.at[label, "note"])]
                table.at[label, "note"] = "; ".join(filter(None, notes))
        return pd.concat(summaries, names=[self.over]).reset_index()

    def best(self) -> pd.DataFrame:
        """For each agent that takes the parameter, the value with the least mean.

        The least of many means flatters its setting, so a paper should play that on new seeds.
        """
        played = self.summary().dropna(subset="mean")
        played = played[~played["agent"].isin(self.unaffected)]
        best = played.loc[played.groupby("agent", sort=False)["mean"].idxmin()]
        return best[["agent", self.over, "mean", "low", "high", "note"]].reset_index(drop=True)

    def exponents(self) -> pd.DataFrame:
        """Each agent's least-squares slope of log mean regret against log value.

        The 95% interval measures the noise of the seeds, and not how well a power law fits.
        The slope is NaN unless every value and every mean is positive.
        """
        fits = {}
        summary = self.summary()
        for label in dict.fromkeys(summary["agent"]):
            regrets = [results.regret.get(label) for results in self.results.values()]
            complete = all(regret is not None for regret in regrets)
            fits[label] = (
                growth(np.array(list(self.results)), np.array(regrets).T)
                if complete and label not in self.unaffected
                else (np.nan,) * 3
            )
        agents = pd.Index(list(fits), name="agent")
        table = pd.DataFrame(list(fits.values()), agents, ["exponent", "low", "high"])
        if "projected" in summary and summary["projected"].max() > 0:
            table["projected"] = summary.groupby("agent")["projected"].max()
        return table

    def to_latex(self) -> str:
        """Values by agents: mean ± half-width, with each row's best and its ties in bold."""
        rows = {(text,): self.results[value] for value, text in spelt_apart(self.results).items()}
        return paper.games_table(self.title, [self.over], rows)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        logx: bool = True,
        logy: bool = True,
        band: str | Sequence[float] | None = "interval",
        colours: Mapping[str, Any] | Sequence[Any] | None = None,
        legend: bool = True,
        bounds: bool = True,
    ) -> Axes:
        """Draw final regret against the parameter. The options are those of `Results.plot`.

        On log-log axes, the legend gives the slope of each curve that only rises or only falls.
        """
        from bandit_arena.output.figures.style import axes_or_new
        from bandit_arena.output.figures.sweeps import plot_sweep

        return plot_sweep(self, axes_or_new(ax), logx, logy, band, colours, legend, bounds)

    def report(self, folder: str | os.PathLike[str], formats: Iterable[str] = ()) -> Path:
        """Write the page, the figure, the tables and the results, as `Results.report` does."""
        from bandit_arena.output.figures.style import new_figure
        from bandit_arena.output.report import Report

        sections = {f"{self.over} = {value}": results for value, results in self.results.items()}
        exponents = self.exponents().reset_index()
        exports = {"summary": self.summary(), "exponents": exponents}
        report = Report(self.title, sections, exports, self.to_latex(), figures=())
        report.overview = dict([self._conclusion()])
        report.drawings["sweep"] = lambda: self.plot(new_figure().subplots()).figure
        return report.write(folder, formats)

    def _conclusion(self) -> tuple[str, pd.DataFrame]:
        if self.is_tuning:
            return BEST, self.best()
        return f"Growth with {self.over}", self.exponents().reset_index()

    def _parts(self) -> Parts:
        return [
            self.title,
            next(iter(self.results.values())).evidence,
            self.summary().drop(columns=["kind", "seeds", "total_loss"]),
            "",
            *self._conclusion(),
            *reuse_of(self.results.values()),
        ]


def growth(values: Floats, regrets: Floats) -> tuple[float, float, float]:
    """(slope, low, high), from regrets of shape (seeds, values)."""
    if values.min() <= 0 or regrets.mean(0).min() <= 0:
        return np.nan, np.nan, np.nan
    x = np.log(values) - np.log(values).mean()
    weights = x / (x @ x)
    means = regrets.mean(0)
    slope = float(np.log(means) @ weights)
    # To first order, the slope's error is the mean of these terms: one for each seed.
    _, low, high = mean_interval((regrets / means - 1) @ weights)
    return slope, slope + low, slope + high

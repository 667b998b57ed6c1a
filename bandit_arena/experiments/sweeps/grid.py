"""The results of a sweep over several parameters at once."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_arena.output.record import reuse_of
from bandit_arena.output.results import Results
from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.tables import paper, spelt_apart
from bandit_envs import checks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BEST = "Each agent's best setting, which these seeds chose: play it again on new ones"


@dataclasses.dataclass(eq=False, repr=False)
class Grid(Shown):
    """The `Results` at each combination of values.

    Attributes:
        over: The parameters.
        results: By a tuple with the value of each parameter.
        of_the_game: Those of the parameters that are the game's, and no agent's to tune.
        lacking: For each agent, the hyper-parameters that it lacks, and so ignores.
    """

    title: str
    over: tuple[str, ...]
    results: dict[tuple[float, ...], Results]
    of_the_game: tuple[str, ...]
    lacking: dict[str, list[str]]

    def summary(self) -> pd.DataFrame:
        """A row for each combination and agent."""
        summaries = {values: results.summary() for values, results in self.results.items()}
        return pd.concat(summaries, names=list(self.over)).reset_index()

    def best(self) -> pd.DataFrame:
        """For each agent and game, the row of `summary` with the least mean.

        The least of many means flatters its setting, so a paper should play that on new seeds.
        """
        played = self.summary().dropna(subset="mean")
        groups = played.groupby([*self.of_the_game, "agent"], sort=False)
        best = played.loc[groups["mean"].idxmin()].reset_index(drop=True)
        for name in self.over:
            is_ignored = np.array([name in self.lacking[one] for one in best["agent"]], bool)
            best[name] = best[name].mask(is_ignored)
        return best[["agent", *self.over, "mean", "low", "high", "note"]]

    def _spelt(self) -> dict[tuple[str, ...], Results]:
        """The results, by their values as people read them."""
        texts = spelt_apart(value for values in self.results for value in values)
        return {
            tuple(texts[one] for one in values): self.results[values] for values in self.results
        }

    def to_latex(self) -> str:
        """Settings by agents: mean ± half-width, with each row's best and its ties in bold."""
        return paper.games_table(self.title, self.over, self._spelt())

    def plot(
        self,
        ax: Any = None,
        *,
        x: str | None = None,
        y: str | None = None,
        agent: str | None = None,
    ) -> Axes:
        """Draw a heat map of mean regret for each agent, on one scale. Return the first axes.

        Each cell shows the best value of any further hyper-parameter, and the worst of any
        further parameter of the game. The best setting in each game is framed. The colours follow
        a square root, so that a few disasters do not wash out the rest.

        Args:
            ax: Where to draw: one axes for each agent. By default, a new figure.
            x: The parameter along the bottom. By default, the first.
            y: The parameter up the side. By default, the next.
            agent: The one agent to draw. By default, all that take x or y.
        """
        from bandit_arena.output.figures.heat import panels, plot_grid
        from bandit_arena.output.figures.regret import regret_label

        x = checks.one_of("x", x or next(name for name in self.over if name != y), self.over)
        others = [name for name in self.over if name != x]
        y = checks.one_of("y, other than x,", y or others[0], others)
        tables = self._heat_maps(x, y)
        if agent is not None:
            tables = {checks.one_of(f"agent that takes {x} or {y}", agent, tables): tables[agent]}
        axes = panels(len(tables), self.title) if ax is None else list(np.ravel(ax))
        if len(axes) < len(tables):
            raise ValueError(
                f"There are {len(tables)} agents to draw. Pass as many axes, or pick one, as in "
                f"agent={next(iter(tables))!r}."
            )
        label = regret_label(next(iter(self.results.values())), band=None)
        for name in others:
            if name != y:
                label += f"\nat the {'worst' if name in self.of_the_game else 'best'} {name}"
        titled = {self._heading(name, x, y): table for name, table in tables.items()}
        plot_grid(titled, axes, label, self.of_the_game)
        return axes[0]

    def _heading(self, agent: str, x: str, y: str) -> str:
        ignored = [name for name in (x, y) if name in self.lacking[agent]]
        return f"{agent} (it has no {ignored[0]})" if ignored else agent

    def _heat_maps(self, x: str, y: str) -> dict[str, pd.DataFrame]:
        """For each agent that takes x or y, its mean regret with a row for each y."""
        games = [name for name in self.of_the_game if name not in (x, y)]
        tables = {}
        for agent, rows in self.summary().groupby("agent", sort=False):
            if rows["mean"].notna().any() and not {x, y} <= set(self.lacking[str(agent)]):
                tuned = rows.groupby([y, x, *games])["mean"].min()
                tables[str(agent)] = tuned.groupby([y, x]).max().unstack(x)
        return tables

    def report(self, folder: str | os.PathLike[str], formats: Iterable[str] = ()) -> Path:
        """Write the page, the heat map, the tables and the results, as `Results.report` does."""
        from bandit_arena.output.figures.heat import panels
        from bandit_arena.output.figures.style import new_figure
        from bandit_arena.output.report import Report

        def draw() -> Any:
            count = len(self._heat_maps(*self.over[:2]))
            return self.plot(panels(count, self.title, new_figure())).figure

        exports = {"summary": self.summary(), "best": self.best()}
        sections = {
            ", ".join(map("{} = {}".format, self.over, values, strict=True)): results
            for values, results in self._spelt().items()
        }
        report = Report(self.title, sections, exports, self.to_latex(), figures=())
        report.overview = {BEST: exports["best"]}
        report.drawings["sweep"] = draw
        return report.write(folder, formats)

    def _parts(self) -> Parts:
        evidence = next(iter(self.results.values())).evidence
        failures = [failure for one in self.results.values() for failure in one.failures.values()]
        notes = [f"{len(failures)} failed, such as: {failures[0]}"] if failures else []
        return [self.title, evidence, BEST, self.best(), *notes, *reuse_of(self.results.values())]

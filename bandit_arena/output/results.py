"""What `compare` returns."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bandit_arena.output.record import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Results(Record):
    """Agents' regret on one game, with its tables, its figure and its file.

    `runs` has each agent's `Runs` by label, `rounds` the checkpoints, `seeds` the seeds, and
    `failures` the agents that have no results.
    """

    def plot(
        self,
        ax: Axes | None = None,
        *,
        logx: bool = False,
        logy: bool = False,
        band: str | Sequence[float] | None = "interval",
        colours: Mapping[str, Any] | Sequence[Any] | None = None,
        legend: bool = True,
        bounds: bool = True,
    ) -> Axes:
        """Draw each agent's mean regret against the round, and return the axes.

        Args:
            ax: Where to draw, such as a cell of a grid. By default, a new figure.
            logx: Whether rounds are on a log scale. Early ones need `checkpoints="log"`.
            logy: Whether regret is. If some mean is 0 or less, the scale is linear near 0.
            band: "interval" for the mean's 95% interval, two quantiles of the runs such as
                (0.1, 0.9), or None.
            colours: Matplotlib colours, by agent or in order. Other agents keep their own.
            legend: Whether to draw the legend.
            bounds: Whether to draw the theorems' bounds.
        """
        from bandit_arena.output.figures.regret import plot_regret
        from bandit_arena.output.figures.style import axes_or_new

        return plot_regret(self, axes_or_new(ax), logx, logy, band, colours, legend, bounds)

    def report(self, folder: str | os.PathLike[str], formats: Iterable[str] = ()) -> Path:
        """Write report.html, the figures, the tables and results.npz, and return the page's path.

        Args:
            folder: A new folder, or one that holds an earlier report of the same runs.
            formats: Further formats for the figures besides PNG: "pdf" or "svg".
        """
        from bandit_arena.output.report import Report

        exports = {"summary": self.summary().reset_index()}
        return Report(self.title, {"": self}, exports, self.to_latex()).write(folder, formats)

"""What `compare` returns."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from bandit_arena.output.record import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Results(Record):
    """Agents' regret on one game: a `Record` that can also be drawn."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each agent's mean regret against the round, with its 95% band and its bound."""
        from bandit_arena.output.plots import axes_or_new, plot_regret

        return plot_regret(self, axes_or_new(ax))

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, the figures, the tables and results.npz. Returns the page's path."""
        from bandit_arena.output.report import write_report

        summary = self.summary().reset_index()
        return write_report(Path(folder), self.title, {"": self}, {"summary": summary})

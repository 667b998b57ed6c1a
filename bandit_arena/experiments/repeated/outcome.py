"""What `self_play` returns."""

import dataclasses
import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.statistics import mean_interval
from bandit_envs.arrays import Floats, Ints
from bandit_envs.repeated.matrices import SEATS, MatrixGame
from bandit_envs.text import inert

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN_ACTIONS = 20  # in all, above which printing leaves the strategies out


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SelfPlay(Shown):
    """Two agents' runs. Arrays have the seeds on their first axis, and dicts go by seat.

    A round's strategies x_t and y_t are the players' distributions. For an agent that offers none,
    it is the action played. Whatever the feedback, regret is on the expected losses: for the row
    player, the sum of x_t . A y_t less the least that one action would have lost against the y_t.

    Attributes:
        rounds: The checkpoints of the curves, 20 to each power of ten.
        gap_curves: The gap of the mean strategies: what both would gain by a best reply.
        last_gap_curves: The gap of the strategies of that round itself.
        joint: The mean of x_t y_t^T: how often each pair of actions met.
        paths, mean_paths: The first seed's strategy, and its mean so far, at each of `path_rounds`.
            They have no rows for a player of over 100 actions.
    """

    game: MatrixGame
    agents: dict[str, str]
    feedback: str
    seeds: list[int]
    rounds: Ints
    gap_curves: Floats
    last_gap_curves: Floats
    regret_curves: dict[str, Floats]
    joint: Floats
    last_strategies: dict[str, Floats]
    path_rounds: Ints
    paths: dict[str, Floats]
    mean_paths: dict[str, Floats]

    @property
    def horizon(self) -> int:
        return int(self.rounds[-1])

    @property
    def gap(self) -> Floats:
        """It is 0 just at a Nash equilibrium. In a zero-sum game it is the regrets' sum over T."""
        return self.gap_curves[:, -1]

    @property
    def last_gap(self) -> Floats:
        return self.last_gap_curves[:, -1]

    @property
    def regret(self) -> dict[str, Floats]:
        return {seat: curves[:, -1] for seat, curves in self.regret_curves.items()}

    @functools.cached_property
    def swap_regret(self) -> dict[str, Floats]:
        """Over T, it is how far the joint play is from a correlated equilibrium."""
        found = {}
        for seat, joint in zip(SEATS, (self.joint, self.joint.swapaxes(1, 2)), strict=True):
            losses = self.game.faced_by(seat)
            losses -= losses.min()
            paid = (joint * losses).sum((1, 2))
            found[seat] = self.horizon * (paid - least_after_swaps(joint, losses))
        return found

    @property
    def mean_loss(self) -> dict[str, Floats]:
        """What each player lost in a round."""
        return {seat: (self.joint * self.game.losses[seat]).sum((1, 2)) for seat in SEATS}

    @property
    def strategies(self) -> dict[str, Floats]:
        """The mean of each player's strategies over the rounds."""
        return {"row": self.joint.sum(2), "column": self.joint.sum(1)}

    @property
    def value(self) -> float | None:
        """The row player's loss at equilibrium, by a linear programme. None unless zero-sum."""
        return self.game.value

    @property
    def title(self) -> str:
        players = f"{self.agents['row']} against {self.agents['column']}"
        return inert(f"{self.game}: {players}, {self.feedback} feedback, T={self.horizon:,}")

    @property
    def about_value(self) -> str:
        if self.value is None:
            return "The game is not zero-sum, so it has no value. A loss is minus a payoff."
        text = f"The game's value is {self.shown(self.value):.7g}, as the row player's loss."
        total = self.shown(sum(matrix[0, 0] for matrix in self.game.losses.values()))
        return f"{text} The two players' losses sum to {total:.7g} in every round."

    def by_seed(self) -> pd.DataFrame:
        """The final figures, with a row for each seed."""
        figures = {"gap": self.gap, "last gap": self.last_gap}
        for name in ("regret", "swap_regret", "mean_loss"):
            for seat, values in getattr(self, name).items():
                figures[f"{seat}'s {name.replace('_', ' ')}"] = values
        return pd.DataFrame(figures, pd.Index(self.seeds, name="seed"))

    def summary(self) -> pd.DataFrame:
        """Each final figure's mean over the seeds, with its 95% interval."""
        figures = self.by_seed()
        mean, low, high = mean_interval(figures.to_numpy())
        index = pd.Index(figures.columns, name="figure")
        return pd.DataFrame({"mean": mean, "low": low, "high": high}, index)

    def to_frame(self) -> pd.DataFrame:
        """The curves in tidy form, with a row for each seed and checkpoint."""
        curves = {"gap": self.gap_curves, "last gap": self.last_gap_curves}
        curves |= {f"{seat}'s regret": one for seat, one in self.regret_curves.items()}
        index = pd.MultiIndex.from_product([self.seeds, self.rounds], names=["seed", "round"])
        return pd.DataFrame(
            {name: one.ravel() for name, one in curves.items()}, index
        ).reset_index()

    def strategy_table(self) -> pd.DataFrame:
        """A row for each action: its weight, averaged over the seeds, and in an equilibrium."""
        parts = []
        for seat in SEATS:
            part: dict[str, Any] = {"player": seat, "action": self.game.labels[seat]}
            part["mean"] = self.strategies[seat].mean(0)
            part["last"] = self.last_strategies[seat].mean(0)
            if self.game.equilibrium is not None:
                part["equilibrium"] = self.game.equilibrium[seat]
            parts.append(pd.DataFrame(part))
        return pd.concat(parts, ignore_index=True)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the gap against the round, and return its axes.

        With no `ax`, the figure also has the path on the simplex of each player of three actions.
        """
        from bandit_arena.experiments.repeated import figure

        return figure.plot_all(self) if ax is None else figure.plot_gap(self, ax)

    def plot_path(self, seat: str = "row", ax: Axes | None = None) -> Axes:
        """Draw the first seed's strategies on the simplex, for a player of three actions."""
        from bandit_arena.experiments.repeated import figure

        return figure.plot_path(self, seat, ax)

    def report(
        self, folder: str | os.PathLike[str], formats: Iterable[str] = (), command: str = ""
    ) -> Path:
        """Write report.html, the figure and the tables into a new or empty folder."""
        from bandit_arena.experiments.repeated.report import write_report

        return write_report(self, Path(folder), command, formats)

    def shown(self, figures: Any) -> Any:
        """For people to read: 0 in place of what is only rounding."""
        return figures * (abs(figures) > self.game.rounding) + 0.0

    def _parts(self) -> Parts:
        count = len(self.seeds)
        evidence = f"Mean of {count:,} seeds ± half its 95% interval" if count > 1 else "One seed"
        summary = self.shown(self.summary()).reset_index()
        parts = [self.title, self.about_value, evidence, "", summary]
        if sum(self.game.shape) <= SHOWN_ACTIONS:
            parts += ["", self.strategy_table().round(4)]
        return parts


def least_after_swaps(joint: Floats, losses: Floats) -> Floats:
    """For each run, the loss if each action were replaced by the best against its own rounds."""
    return np.array([(run @ losses.T).min(1).sum() for run in joint])

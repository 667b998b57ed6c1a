"""`sweep`: how regret grows with the horizon, the size of the game or a hyper-parameter."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_agents.agent import Agent
from bandit_agents.options import label_of, with_options
from bandit_arena.experiments.compare import Agents, labelled, own_label
from bandit_arena.output import tables
from bandit_arena.output.record import reuse_of
from bandit_arena.output.results import Results
from bandit_arena.output.statistics import mean_interval
from bandit_arena.runner.gathering import Folder, Seeds, play_all
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.inspection.options import constructor_defaults
from bandit_envs.regret.kinds import RegretKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZES = ("horizon", "n_arms", "n_chosen", "delay", "dim")


@dataclasses.dataclass(eq=False, repr=False)
class Sweep:
    """The `Results` at each value of the parameter `over`.

    Attributes:
        unaffected: The agents that lack the hyper-parameter, and are there for reference.
    """

    title: str
    over: str
    results: dict[float, Results]
    unaffected: tuple[str, ...] = ()

    def summary(self) -> pd.DataFrame:
        """A row for each value and agent."""
        summaries = {value: results.summary() for value, results in self.results.items()}
        for table in summaries.values():
            for label in self.unaffected:
                notes = [f"for reference: it has no {self.over}", str(table.at[label, "note"])]
                table.at[label, "note"] = "; ".join(filter(None, notes))
        return pd.concat(summaries, names=[self.over]).reset_index()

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

    def __repr__(self) -> str:
        first = next(iter(self.results.values()))
        summary = self.summary().drop(columns=["kind", "seeds", "total_loss"])
        return "\n".join(
            [
                self.title,
                f"{first.measure}, {len(first.seeds)} seeds, 95% interval",
                tables.to_text(summary),
                f"\nGrowth with {self.over}, and its 95% interval",
                tables.to_text(self.exponents().reset_index()),
                *reuse_of(self.results.values()),
            ]
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The log-log plot, with the fitted slopes in its legend."""
        from bandit_arena.output.plots import axes_or_new, plot_sweep

        return plot_sweep(self, axes_or_new(ax))

    def report(self, folder: str | os.PathLike[str]) -> Path:
        from bandit_arena.output.report import write_report

        sections = {f"{self.over} = {value}": results for value, results in self.results.items()}
        exponents = self.exponents().reset_index()
        overview = {f"Growth of regret with {self.over}": exponents}
        exports = {"summary": self.summary(), "exponents": exponents}
        return write_report(Path(folder), self.title, sections, exports, overview, self.plot)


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


def sweep(
    agents: Agents,
    env: Any,
    over: str,
    values: Iterable[float],
    *,
    seeds: Seeds,
    kind: str = "realised",
    switches: int | None = None,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> Sweep:
    """Run `compare` at each of `values`. The other arguments are those of `compare`.

    Args:
        over: "horizon", "n_arms", "n_chosen", "delay" or "dim"; an adversary's option, such as
            "adversary.gap"; or a hyper-parameter, such as "eta", which goes to every agent that
            takes it.
        values: At least two numbers.
    """
    by_label = labelled(agents)
    regret = RegretKind(kind, switches)
    numbers = (checks.real("A value to sweep", value) for value in values)
    listed = sorted(int(number) if number.is_integer() else number for number in numbers)
    if len(set(listed)) < max(len(listed), 2):
        raise ValueError(f"A sweep needs at least two values, all different, but got {listed}.")
    base = ScoredGame(env, regret)
    base.refuse_watching(by_label.values())
    check_parameter(over, base, by_label)
    of_the_game = over in SIZES or over.startswith("adversary.")
    if not of_the_game:  # a label must not show a value that the sweep replaces
        names = [
            label_of(one, over) if isinstance(one, Agent) and label == own_label(one) else label
            for label, one in by_label.items()
        ]
        if len(set(names)) < len(names):
            raise ValueError(
                f"Some agents differ only in {over}, which the sweep sets. Give just one."
            )
        by_label = dict(zip(names, by_label.values(), strict=True))
    players = []
    scored_games = {}
    for value in listed:
        changes = game_changes(over, value, base)
        scored_games[value] = scored = ScoredGame(
            remade(env, **changes), regret, variant=f"{over}={value}"
        )
        if over == "horizon" and scored.rounds < value:
            raise ValueError(
                f"A TimeLimit ends each episode after {scored.rounds:,} rounds, so a horizon of "
                f"{value:,} would not be played out. Make the env without max_episode_steps."
            )
        for label, agent in by_label.items():
            retuned = not changes and over in hyper_parameters(agent)
            players.append(
                player_for(
                    label, with_options(agent, **{over: value}) if retuned else agent, scored
                )
            )
    played = play_all(players, seeds, workers, out, scheduler)
    results = {value: played[scored] for value, scored in scored_games.items()}
    unaffected = [label for label, one in by_label.items() if over not in hyper_parameters(one)]
    return Sweep(base.title(without=over), over, results, () if of_the_game else tuple(unaffected))


def game_changes(over: str, value: float, base: ScoredGame) -> dict[str, Any]:
    """The env's keywords that set the parameter, if it is the game's rather than an agent's."""
    if over.startswith("adversary."):
        return {"adversary": base.spec.adversary.with_options(**{over.partition(".")[2]: value})}
    return {over: value} if over in SIZES else {}


def check_parameter(over: str, base: ScoredGame, by_label: dict[str, Any]) -> None:
    known = [name for name in base.spec.game_type.defaults if name in SIZES]
    known += [f"adversary.{name}" for name in base.spec.adversary.options()]
    known += [name for agent in by_label.values() for name in hyper_parameters(agent)]
    checks.one_of("parameter to sweep", over, dict.fromkeys(known))
    if over in SIZES:
        base.spec.adversary.check_sweep(over)


def hyper_parameters(agent: Any) -> list[str]:
    return list(constructor_defaults(type(agent))) if isinstance(agent, Agent) else []

"""`bench`: a fixed suite of games for each kind of feedback."""

import dataclasses
import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_agents import AGENTS
from bandit_agents.compiled import is_reference
from bandit_agents.steps import Mixer
from bandit_agents.uniform import Uniform
from bandit_arena.experiments.compare import Agents, labelled
from bandit_arena.experiments.homes import home_id, model_size
from bandit_arena.experiments.suite.games import VERSION, games_of
from bandit_arena.output.record import reuse_of
from bandit_arena.output.results import Results
from bandit_arena.output.shown import Parts, Shown
from bandit_arena.output.statistics import mean_interval
from bandit_arena.output.tables import paper
from bandit_arena.runner.gathering import Folder, Seeds, play_all
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs import checks
from bandit_envs.registry import GAMES
from bandit_envs.regret.kinds import RegretKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HORIZON = 10_000
SIZES = {"arms": 10, "subsets": 10, "points": 5}
RANKING = "Leaderboard: by the worst game against a fixed comparator, best first"


@dataclasses.dataclass(eq=False, repr=False)
class Bench(Shown):
    """The `Results` of each game of the suite, and why some agents sat some games out."""

    title: str
    results: dict[str, Results]
    refusals: dict[str, dict[str, str]]

    def summary(self) -> pd.DataFrame:
        """A row for each game and agent. Shares are of the agent's bound, and of Uniform's regret.

        There is no share of Uniform's regret where that is not clearly positive.
        """
        summaries = {}
        for game, results in self.results.items():
            table = results.summary().drop(columns=["total_loss", "comparator_gap"])
            uniform, low, _ = mean_interval(results.regret["Uniform"])
            table.insert(
                6, "share_of_bound", table["mean"] / table["bound"].where(table["bound"] > 0)
            )
            table.insert(7, "share_of_uniform", table["mean"] / uniform if low > 0 else np.nan)
            for label, why in self.refusals[game].items():
                table.loc[label, ["kind", "note"]] = [str(results.kind), f"not played: {why}"]
            summaries[game] = table
        return pd.concat(summaries, names=["game"]).reset_index()

    def differences(self) -> pd.DataFrame:
        """`Results.differences` for every game."""
        pairs = {game: results.differences() for game, results in self.results.items()}
        return pd.concat(pairs, names=["game"]).reset_index(level=0).reset_index(drop=True)

    def standings(self) -> pd.DataFrame:
        """For each id, the agents from best to worst by their worst game.

        That is the largest mean regret against a fixed comparator. An agent that sat a game out
        comes after those that played them all, and one that failed comes last. Wins, ties and
        losses count the paired differences against the other agents, in every game.
        """
        summary = self.summary()
        pairs = self.differences()
        summary["id"] = summary["game"].str.split().str[0]
        rows = [
            self.standing(str(id), str(agent), games, pairs)
            for (id, agent), games in summary.groupby(["id", "agent"], sort=False)
        ]
        order = ["id", "failed", "sat_out", "worst_regret"]
        table = pd.DataFrame(rows).sort_values(order, kind="stable", ignore_index=True)
        return table.drop(columns="sat_out")

    def standing(
        self, id: str, agent: str, games: pd.DataFrame, pairs: pd.DataFrame
    ) -> dict[str, Any]:
        row: dict[str, Any] = {"id": id, "agent": agent, "worst_game": ""}
        row |= dict.fromkeys(["worst_regret", "low", "high"], np.nan)
        ranked = games[games["kind"] == str(RegretKind())].dropna(subset="mean")
        if len(ranked):
            worst = ranked.iloc[ranked["mean"].to_numpy().argmax()]
            row["worst_game"] = worst["game"].split()[1]
            row |= {"worst_regret": worst["mean"], "low": worst["low"], "high": worst["high"]}

        takes_part = (pairs["first"] == agent) | (pairs["second"] == agent)
        own = pairs[pairs["game"].isin(games["game"]) & takes_part]
        decided = (own["better"] == own["first"]) | (own["better"] == own["second"])
        row["wins"] = int((decided & (own["better"] == agent)).sum())
        row["ties"] = int((~decided).sum())
        row["losses"] = int(decided.sum()) - row["wins"]
        if "projected" in games:
            row["projected"] = games["projected"].max()

        failures = [self.results[game].failures.get(agent) for game in games["game"]]
        failed = [failure for failure in failures if failure]
        sat_out = [game.split()[1] for game in games["game"] if agent in self.refusals[game]]
        notes = [f"failed in {len(failed)} of {len(games)} games. {failed[0]}"] if failed else []
        if sat_out:
            notes.append(f"did not play {', '.join(sat_out)}")
        return row | {"failed": len(failed), "sat_out": bool(sat_out), "note": "; ".join(notes)}

    def by_id(self) -> dict[str, dict[str, Results]]:
        """Each id's results, by the name of the game."""
        grouped: dict[str, dict[str, Results]] = {}
        for name, results in self.results.items():
            id, game = name.split()
            grouped.setdefault(id, {})[game] = results
        return grouped

    def to_latex(self) -> str:
        """For each id, games by agents: mean ± half-width, with the best and its ties in bold."""
        tables = []
        for id, games in self.by_id().items():
            rows = {(name,): results for name, results in games.items()}
            tables.append(paper.games_table(f"{self.title}: {id}", ["game"], rows))
        return "\n".join(tables)

    def plot(self) -> Figure:
        """A heat map of mean regret, agents by games, with the agents in their standings' order."""
        from bandit_arena.output.figures.suite import plot_suite

        order = self.standings().groupby("id")["agent"]
        means = {
            id: pd.DataFrame({game: one.summary()["mean"] for game, one in games.items()})
            for id, games in self.by_id().items()
        }
        ranked = {id: table.reindex(order.get_group(id)) for id, table in means.items()}
        first = next(iter(self.results.values()))
        played = f"{len(first.seeds)} seeds of {first.rounds[-1]:,} rounds"
        return plot_suite(ranked, f"Mean regret on {played}. Darker is worse.")

    def report(self, folder: str | os.PathLike[str], formats: Iterable[str] = ()) -> Path:
        """Write the page, the heat map, each game's curves, the tables and the results."""
        from bandit_arena.output.figures.suite import plot_games
        from bandit_arena.output.report import Report

        standings = self.standings()
        exports = {
            "summary": self.summary(),
            "standings": standings,
            "differences": self.differences(),
        }
        report = Report(self.title, self.results, exports, self.to_latex())
        for id, rows in standings.groupby("id", sort=False):
            report.overview[f"{id}. {RANKING}"] = rows.drop(columns="id")
        report.drawings["suite"] = self.plot
        for id, games in self.by_id().items():
            report.drawings[f"{id}-regret"] = functools.partial(plot_games, id, games)
        report.figures = ()
        return report.write(folder, formats)

    def _parts(self) -> Parts:
        return [self.title, RANKING, self.standings(), *reuse_of(self.results.values())]


def bench(
    agents: Agents | None = None,
    id: str | None = None,
    *,
    seeds: Seeds = 100,
    size: int | None = None,
    horizon: int = HORIZON,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> Bench:
    """Play the suite, with `Uniform` beside the agents. Other arguments are as in `compare`.

    Args:
        agents: By default, every reference agent.
        id: Play only this id's games. By default each agent plays the id that it was made for.
        size: The number of arms or dimensions. By default the suite's, or an SB3 model's own.
        horizon: The number of rounds. With another size or horizon, the title says so.
    """
    by_label = labelled([kind() for kind in AGENTS.values()] if agents is None else agents)
    if not isinstance(by_label.setdefault("Uniform", Uniform()), Uniform):
        raise ValueError("The label 'Uniform' is kept for the yardstick. Give your agent another.")
    fields = fields_of(by_label, id)
    sizes = {one: size or natural_size(field, one) for one, field in fields.items()}
    scored_games = {
        (one, name): scored
        for one in fields
        for name, scored in suite(one, sizes[one], horizon).items()
    }
    players = []
    refusals: dict[ScoredGame, dict[str, str]] = {scored: {} for scored in scored_games.values()}
    for (one, _), scored in scored_games.items():
        for label, agent in fields[one].items():
            try:
                players.append(player_for(label, agent, scored))
            except ValueError as error:
                refusals[scored][label] = str(error)
    playing = {player.label for player in players}
    for refused in refusals.values() if agents is not None else ():
        for label in refused.keys() - playing:  # it was asked for, and can play nothing
            raise ValueError(refused[label])

    played = play_all(players, seeds, workers, out, scheduler)
    standard = horizon == HORIZON and all(n == natural_size({}, one) for one, n in sizes.items())
    title = f"The bandit-envs suite, version {VERSION}"
    return Bench(
        title if standard else f"{title} (at a size of your own)",
        {" ".join(name): played[scored] for name, scored in scored_games.items()},
        {
            " ".join(name): {
                label: why for label, why in refusals[scored].items() if label in playing
            }
            for name, scored in scored_games.items()
        },
    )


def suite(id: str, size: int, horizon: int) -> dict[str, ScoredGame]:
    scored_games = {}
    for name, game in games_of(GAMES[id], size).items():
        keywords = {GAMES[id].size_keyword: size, "adversary": game.adversary, **game.keywords}
        scored_games[name] = ScoredGame(remade(id, horizon=horizon, **keywords), game.kind)
    return scored_games


def fields_of(by_label: dict[str, Any], id: str | None) -> dict[str, dict[str, Any]]:
    """The agents that play each id."""
    if id is not None:
        return {checks.one_of("id", id, GAMES): by_label}
    fields: dict[str, dict[str, Any]] = {one: {} for one in GAMES}
    for label, agent in by_label.items():
        if label != "Uniform" or len(by_label) == 1:
            fields[home_id(agent)][label] = agent
        if isinstance(agent, Mixer) and is_reference(agent):  # it plays the simplex too
            fields["OnlineConvex-v0"][label] = agent
    return {one: field | {"Uniform": by_label["Uniform"]} for one, field in fields.items() if field}


def natural_size(field: dict[str, Any], id: str) -> int:
    """The suite's size, unless an SB3 model was built for another."""
    own = (model_size(agent, id) for agent in field.values())
    return next(filter(None, own), SIZES[GAMES[id].actions])

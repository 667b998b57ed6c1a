"""`bench`: a fixed suite of games for each kind of feedback."""

import dataclasses
import os
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pandas as pd

from bandit_agents import AGENTS, Uniform
from bandit_arena.comparing import Agents, Folder, Seeds, enter, labelled, play_entries
from bandit_arena.homes import home_id, model_size
from bandit_arena.match import Match
from bandit_arena.results import Results
from bandit_arena.statistics import mean_interval
from bandit_envs import checks
from bandit_envs.regret.kinds import Kind
from bandit_envs.rules import IDS

VERSION = 1  # any change to the games below makes a new version
HORIZON, N_ARMS, DIM = 10_000, 10, 5


class Game(NamedTuple):
    adversary: Any
    kind: Kind = Kind()
    domain: str = "ball"


ARM_GAMES = {
    "stochastic": Game({"name": "gap", "gap": 0.1}),
    "lower-bound": Game("lower-bound"),
    "alternating": Game({"name": "alternating", "gap": 0.125}),
    "switching": Game({"name": "switching", "gap": 0.4, "switches": 3}, Kind("switching", 3)),
    "adaptive": Game("punish-last"),
    "ftl-trap": Game("ftl-killer"),
    "ucb-trap": Game("ucb-killer"),
    "corruption-trap": Game({"name": "corrupted", "gap": 0.3, "budget": 500}),
}


def convex_games(dim: int) -> dict[str, Game]:
    return {
        "stochastic": Game("quadratic"),
        "lower-bound": Game({"name": "linear", "optimum": [0.0] * dim}),
        "alternating": Game("flip"),
        "switching": Game(
            {"name": "quadratic", "optimum": "switching", "switches": 3}, Kind("dynamic")
        ),
        "adaptive": Game("chase"),
        "kink-trap": Game("noisy"),
        "boundary-trap": Game("rlin"),
        "simplex": Game("linear", domain="simplex"),
    }


@dataclasses.dataclass(eq=False)
class Bench:
    """The `Results` of each game of the suite, and why some agents sat some games out."""

    title: str
    results: dict[str, Results]
    refusals: dict[str, dict[str, str]]

    def summary(self) -> pd.DataFrame:
        """A row for each game and agent. Shares are of the agent's bound, and of Uniform's regret.

        There is no share of Uniform's regret where that is not clearly positive.
        """
        tables = {}
        for game, results in self.results.items():
            table = results.summary().drop(columns=["total_loss", "comparator_gap"])
            uniform, low, _ = mean_interval(results.regret["Uniform"])
            table.insert(
                6, "share_of_bound", table["mean"] / table["bound"].where(table["bound"] > 0)
            )
            table.insert(7, "share_of_uniform", table["mean"] / uniform if low > 0 else np.nan)
            for label, why in self.refusals[game].items():
                table.loc[label, ["kind", "note"]] = [str(results.kind), f"not played: {why}"]
            tables[game] = table
        return pd.concat(tables, names=["game"]).reset_index()

    def differences(self) -> pd.DataFrame:
        """`Results.differences` for every game."""
        tables = {game: results.differences() for game, results in self.results.items()}
        return pd.concat(tables, names=["game"]).reset_index(level=0).reset_index(drop=True)

    def standings(self) -> pd.DataFrame:
        """Each agent's wins, ties and losses against the others, over the paired differences."""
        rows = []
        for pair in self.differences().itertuples():
            for agent in (pair.first, pair.second):
                decided = pair.better in (pair.first, pair.second)
                rows.append(
                    (
                        str(pair.game).split()[0],
                        agent,
                        pair.better == agent,
                        not decided,
                        decided and pair.better != agent,
                    )
                )
        table = pd.DataFrame(rows, columns=["id", "agent", "wins", "ties", "losses"])
        table = table.groupby(["id", "agent"], as_index=False).sum()
        table["margin"] = table["wins"] - table["losses"]
        return table.sort_values(["id", "margin"], ascending=[True, False]).drop(columns="margin")

    def report(self, folder: str | os.PathLike[str]) -> Path:
        from bandit_arena.report import write_report, write_table

        write_table(Path(folder) / "differences", self.differences())
        overview = {"Leaderboard: paired comparisons over all the games": self.standings()}
        return write_report(Path(folder), self.title, self.results, self.summary(), overview)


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
    players = labelled([kind() for kind in AGENTS.values()] if agents is None else agents)
    if not isinstance(players.setdefault("Uniform", Uniform()), Uniform):
        raise ValueError("The label 'Uniform' is kept for the yardstick. Give your agent another.")
    homes = {
        label: checks.one_of("id", id, IDS) if id else home_id(agent)
        for label, agent in players.items()
    }
    ids = [
        one
        for one in IDS
        if any(home == one for label, home in homes.items() if label != "Uniform")
    ]
    entries, matches, refusals, altered = [], {}, {}, horizon != HORIZON
    for game_id in ids or [homes["Uniform"]]:
        convex = IDS[game_id][0]
        field = {
            label: agent
            for label, agent in players.items()
            if homes[label] == game_id
            or label == "Uniform"
            or (id is None and game_id == "OnlineConvex-v0" and type(agent) is AGENTS["EG"])
        }
        usual = DIM if convex else N_ARMS
        n = size or next(
            filter(None, (model_size(agent, game_id) for agent in field.values())), usual
        )
        altered |= n != usual
        for name, game in (convex_games(n) if convex else ARM_GAMES).items():
            keywords: dict[str, Any] = (
                {"dim": n, "domain": game.domain} if convex else {"n_arms": n}
            )
            env = gymnasium.make(game_id, horizon=horizon, adversary=game.adversary, **keywords)
            title = f"{game_id} {name}"
            matches[title], refusals[title] = Match(env, game.kind), {}
            for label, agent in field.items():
                try:
                    entries.append(enter(label, agent, matches[title]))
                except ValueError as error:
                    refusals[title][label] = str(error)
    playing = {entry.label for entry in entries}
    for refused in refusals.values():
        for label in list(refused):
            if label not in playing and agents is not None:
                raise ValueError(refused[label])
            if label not in playing:
                del refused[label]
    played = play_entries(entries, seeds, workers, out, scheduler)
    title = (
        f"The bandit-envs suite, version {VERSION}"
        + " (at a size or horizon of your own)" * altered
    )
    return Bench(title, {name: played[match] for name, match in matches.items()}, refusals)

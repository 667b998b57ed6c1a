"""`bench`: a fixed suite of games for each kind of feedback."""

import dataclasses
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandit_agents import AGENTS, EG, Uniform
from bandit_arena.comparing import Agents, Folder, Seeds, enter, labelled, play_entries
from bandit_arena.homes import home_id, model_size
from bandit_arena.match import Match, remade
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

        overview = {"Leaderboard: paired comparisons over all the games": self.standings()}
        page = write_report(Path(folder), self.title, self.results, self.summary(), overview)
        write_table(Path(folder) / "differences", self.differences())
        return page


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
    fields = fields_of(players, id)
    sizes = {one: size or natural_size(field, one) for one, field in fields.items()}
    matches = {
        (one, name): match
        for one in fields
        for name, match in suite(one, sizes[one], horizon).items()
    }
    entries = []
    refusals: dict[Match, dict[str, str]] = {match: {} for match in matches.values()}
    for (one, _), match in matches.items():
        for label, agent in fields[one].items():
            try:
                entries.append(enter(label, agent, match))
            except ValueError as error:
                refusals[match][label] = str(error)
    playing = {entry.label for entry in entries}
    for refused in refusals.values() if agents is not None else ():
        for label in refused.keys() - playing:  # it was asked for, and can play nothing
            raise ValueError(refused[label])

    played = play_entries(entries, seeds, workers, out, scheduler)
    standard = horizon == HORIZON and all(n == natural_size({}, one) for one, n in sizes.items())
    return Bench(
        f"The bandit-envs suite, version {VERSION}" + " (at a size of your own)" * (not standard),
        {" ".join(name): played[match] for name, match in matches.items()},
        {
            " ".join(name): {
                label: why for label, why in refusals[match].items() if label in playing
            }
            for name, match in matches.items()
        },
    )


def suite(id: str, size: int, horizon: int) -> dict[str, Match]:
    convex, matches = IDS[id][0], {}
    for name, game in (convex_games(size) if convex else ARM_GAMES).items():
        shape = {"dim": size, "domain": game.domain} if convex else {"n_arms": size}
        matches[name] = Match(
            remade(id, horizon=horizon, adversary=game.adversary, **shape), game.kind
        )
    return matches


def fields_of(players: dict[str, Any], id: str | None) -> dict[str, dict[str, Any]]:
    """The agents that play each id."""
    if id is not None:
        return {checks.one_of("id", id, IDS): players}
    fields: dict[str, dict[str, Any]] = {one: {} for one in IDS}
    for label, agent in players.items():
        if label != "Uniform" or len(players) == 1:
            fields[home_id(agent)][label] = agent
        if type(agent) is EG:  # it has a second home, on the simplex
            fields["OnlineConvex-v0"][label] = agent
    return {one: field | {"Uniform": players["Uniform"]} for one, field in fields.items() if field}


def natural_size(field: dict[str, Any], id: str) -> int:
    """The suite's size, unless an SB3 model was built for another."""
    own = (model_size(agent, id) for agent in field.values())
    return next(filter(None, own), DIM if IDS[id][0] else N_ARMS)

"""The demo: the three algorithms of the course, each on its own game."""

from pathlib import Path

import pandas as pd

from bandit_agents.bandits.exp3 import EXP3
from bandit_agents.convex.bgd import BGD
from bandit_agents.experts.eg import EG
from bandit_agents.uniform import Uniform
from bandit_arena.cli import output
from bandit_arena.output import report
from bandit_arena.output.figures.saving import write_figure
from bandit_arena.output.figures.style import new_figure
from bandit_arena.output.writing import checked_formats
from bandit_arena.runner.gathering import play_all
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.regret.kinds import RegretKind

SEEDS = 100


def run_demo(folder: Path, formats: str) -> None:
    games = {"ExpertAdvice-v0": EG(), "AdversarialBandit-v0": EXP3(), "ConvexBandit-v0": BGD()}
    scored_games = {id: ScoredGame(id, RegretKind()) for id in games}
    players = [
        player_for(str(one), one, scored_games[id])
        for id, agent in games.items()
        for one in (agent, Uniform())
    ]
    played = play_all(players, SEEDS, out=folder)
    table = pd.concat(
        {id: played[scored].summary() for id, scored in scored_games.items()}, names=["game"]
    ).reset_index()
    shown = table[["game", "agent", "mean", "low", "high", "bound"]]

    figure = new_figure(13, 4)
    for ax, results in zip(figure.subplots(1, 3), played.values(), strict=True):
        results.plot(ax).set_title(results.title.replace(": ", "\n"), fontsize="medium")
    write_figure(folder / "demo", figure, checked_formats(formats))
    report.write_table(folder / "demo", table)
    title = f"Realised regret after 1,000 rounds: mean of {SEEDS} seeds ± half its 95% interval"
    output.say(output.table_text(shown, title))
    output.say(f"\nThe figure is {folder / 'demo.png'}")

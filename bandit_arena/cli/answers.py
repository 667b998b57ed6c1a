"""What `run` adds on a user's data: the field's own measure, the weights and the forecasts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from bandit_arena.cli.game import Game
from bandit_arena.experiments.replay import replay
from bandit_arena.experiments.yardsticks import standings
from bandit_arena.output import tables
from bandit_arena.output.report import Report
from bandit_arena.output.results import Results
from bandit_arena.output.tables import shown
from bandit_envs.adversaries.recorded import account

SHOWN_FORECASTS = 5


def answers_for(results: Results, game: Game) -> tuple[Callable[[Path, str], Path], str]:
    """What writes the report, and the text to print."""
    spec = game.env.unwrapped.game_spec
    labels = [label for label in results.runs if label != "Uniform"] or list(results.runs)
    replays = {
        label: replay(game.players[label], game.env, seed=results.seeds[0]) for label in labels
    }
    table = standings(results, spec, spec.adversary, replays)
    exports = {"summary": results.summary().reset_index(), "standings": table}

    overview = {"Beside the usual rivals": table}
    report = Report(results.title, {"": results}, exports, results.to_latex(), overview)
    report.replays = replays
    return report.write, "\n\n" + "\n\n".join(
        [tables.to_text(table), "\n".join(outlook(replays))]
    ).strip()


def outlook(replays: dict[str, pd.DataFrame]) -> list[str]:
    """What each agent would do next."""
    lines = []
    for label, table in replays.items():
        if "next" in table.attrs:
            weights = pd.Series(table.attrs["next"])
            largest = weights[weights.abs().nlargest(6).index]
            parts = [f"{name} {weight:.4g}" for name, weight in largest[largest != 0].items()]
            more = ", ..." if np.count_nonzero(weights) > len(parts) else ""
            lines.append(f"{label}, next weights: {', '.join(parts)}{more}")
        if "forecast" in table:
            coming = table["forecast"][table["outcome"].isna() & table["forecast"].notna()]
            for when, forecast in coming.iloc[:SHOWN_FORECASTS].items():
                place = f"round {when}" if isinstance(when, int) else account.shown(when)
                lines.append(f"{label}, forecast for {place}: {shown(forecast, 7)}")
    return lines

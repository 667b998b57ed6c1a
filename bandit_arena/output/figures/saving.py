"""Writes the figures of a report."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from bandit_arena.output.figures import regret, weights
from bandit_arena.output.figures.style import new_figure
from bandit_arena.output.record import Record
from bandit_arena.output.writing import FORMATS
from bandit_envs.data.archives import write_atomically

WIDTH = 6.0  # inches, at which the text can still be read on a phone
Drawing = tuple[str, Figure] | None  # a caption and its figure, if there is anything to draw


class Picture(NamedTuple):
    caption: str
    address: str  # the PNG itself, for the page


def draw_regret(results: Record) -> Drawing:
    entries = len(results.runs) + len(results.failures) + 1
    figure = new_figure(WIDTH, 3.9 + (0.1 * entries if entries > 4 else 0))
    regret.plot_regret(results, figure.subplots(), logx=is_uneven(results), logy=is_uneven(results))
    return f"{results.measure} against the round", figure


def is_uneven(results: Record) -> bool:
    """Whether the checkpoints crowd into the early rounds, which only a log scale would show."""
    rounds = results.rounds
    return bool(10 * rounds[len(rounds) // 2] < rounds[-1])


def draw_spread(results: Record) -> Drawing:
    figure = new_figure(WIDTH, 1.6 + 0.35 * len(results.runs))
    regret.plot_spread(results, figure.subplots())
    return f"The spread of final {results.measure} over the seeds", figure


def draw_probabilities(results: Record) -> Drawing:
    followed = [label for label, runs in results.runs.items() if len(runs.probabilities)]
    followed = [label for label in followed if label != "Uniform"]
    if not followed:
        return None
    figure = new_figure(WIDTH, 0.8 + 1.9 * math.ceil(len(followed) / 2))
    regret.plot_probabilities(results, followed, figure)
    return "Action probabilities over time, in one run", figure


DRAWINGS: dict[str, Callable[[Record], Drawing]] = {
    "regret": draw_regret,
    "spread": draw_spread,
    "probabilities": draw_probabilities,
}


def write_figures(
    results: Record, names: Sequence[str], prefix: str, formats: Sequence[str]
) -> list[Picture]:
    pictures = []
    for name in names if results.runs else ():
        if drawing := DRAWINGS[name](results):
            caption, figure = drawing
            pictures.append(Picture(caption, write_figure(Path(prefix + name), figure, formats)))
    return pictures


def write_replays(
    folder: Path, results: Record, replays: Mapping[str, pd.DataFrame], formats: Sequence[str]
) -> list[Picture]:
    write_atomically(folder / "rounds.csv", weights.rounds_csv(replays))
    weighted = {label: table for label, table in replays.items() if table.attrs["weights"]}
    if not weighted:
        return []
    figure = new_figure(height=max(1 + 1.7 * len(weighted), 3.2))
    domain = results.game["keywords"].get("domain", {"name": "simplex"})
    stacked = domain["name"] == "simplex" and not results.game["id"].startswith(
        ("TwoPoint", "Semi")
    )
    weights.plot_weights(weighted, stacked, figure)
    caption = f"The weights over time, on seed {results.seeds[0]}. rounds.csv has the numbers"
    return [Picture(caption, write_figure(folder / "weights", figure, formats))]


def write_figure(stem: Path, figure: Figure, formats: Sequence[str]) -> str:
    """Save a figure in each format, and return the PNG as a data address for the page."""
    earlier = [format for format in FORMATS if Path(f"{stem}.{format}").exists()]
    saved = {}
    for format in dict.fromkeys([*formats, *earlier]):  # an earlier figure must not go stale
        buffer = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            figure.savefig(buffer, format=format)
        figure.set_layout_engine("none")  # laid out once, for them all
        saved[format] = buffer.getvalue()
        write_atomically(Path(f"{stem}.{format}"), saved[format])
    return "data:image/png;base64," + base64.b64encode(saved["png"]).decode()

"""The suite's figures, narrow enough to read on a phone."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bandit_arena.output.figures import style
from bandit_arena.output.figures.heat import brief, draw_cells, scale_for
from bandit_arena.output.figures.regret import draw_curves
from bandit_arena.output.figures.style import new_figure, plain
from bandit_arena.output.record import Record
from bandit_envs.rendering.fonts import choose_fonts

WIDTH = 4.8  # inches
DPI = 150
LONGEST_NAME = 16  # letters on one line beside the heat map
PANEL = 1.55  # the inches of height that a row of curves takes


def plot_suite(tables: Mapping[str, pd.DataFrame], caption: str) -> Figure:
    """A panel of agents by games for each id."""
    heights = [len(table) for table in tables.values()]
    figure = new_figure(WIDTH, 0.5 + sum(1.15 + 0.25 * rows for rows in heights))
    figure.set_dpi(DPI)
    axes = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    scale = scale_for({id: table.clip(lower=0) for id, table in tables.items()})
    for ax, (id, table) in zip(axes, tables.items(), strict=True):
        draw_cells(ax, table, scale, numbered=True)
        slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(ax.get_xticks(), table.columns, **slanted)
        ax.set_yticks(np.arange(len(table)) + 0.5, map(folded, table.index), linespacing=0.9)
        ax.set_title(id, fontsize="medium", loc="left")
    figure.suptitle(plain(caption, 60), fontsize="medium")
    choose_fonts(figure)
    return figure


def folded(name: str) -> str:
    """A long name on two lines, broken before a capital or a bracket if it has one."""
    breaks = [found.start() for found in re.finditer(r"[A-Z( ]", name[1:])]
    if len(name) <= LONGEST_NAME or not breaks:
        return plain(name, LONGEST_NAME + 4)
    cut = 1 + min(breaks, key=lambda at: abs(at - len(name) / 2))
    return f"{plain(name[:cut], 30)}\n{plain(name[cut:], 30)}"


def plot_games(id: str, games: Mapping[str, Record]) -> Figure:
    """A small panel of regret against the round for each game, under one legend.

    The margins are fixed, since a layout engine would take longer than playing the games.
    """
    palette = style.palette_for(dict.fromkeys(one for game in games.values() for one in game.runs))
    rows = math.ceil(len(games) / 2)
    head = 0.85 + 0.17 * math.ceil(len(palette) / 2)
    height = head + PANEL * rows
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)
    grid = figure.add_gridspec(
        rows, 2, left=0.1, right=0.96, top=1 - head / height, bottom=0.3 / height
    )
    grid.update(wspace=0.3, hspace=0.5)
    lines: dict[str, Line2D] = {}
    for cell, (name, results) in enumerate(games.items()):
        ax = figure.add_subplot(grid[cell])
        lines |= draw_curves(results, ax, palette, "interval")
        kind = "" if results.kind.name == "realised" else f": {results.kind.name} regret"
        ax.set_title(name + kind, fontsize="small", y=1)
        ax.set_xlim(0, results.rounds[-1])
        ax.set_xticks([0, results.rounds[-1]])
        ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: brief(value)))
        ax.tick_params(labelsize="small")
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(axis="y", alpha=0.25)
    figure.legend(
        lines.values(),
        [plain(label, 30) for label in lines],
        title=f"{id}\nMean realised regret against the round, with its 95% band",
        title_fontsize="small",
        loc="upper center",
        ncols=2,
        fontsize="small",
        frameon=False,
    )
    choose_fonts(figure)
    return figure

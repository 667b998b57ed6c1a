"""Heat maps of mean regret. Darker is worse."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bandit_arena.output.figures.style import inches_of, plain
from bandit_arena.output.tables import shown
from bandit_envs.rendering.fonts import choose_fonts

NARROWEST_CELL = 0.26  # inches, in which a number can still be read
MOST_TICKS = 25
PANELS_A_ROW = 3


def scale_for(tables: Mapping[str, pd.DataFrame]) -> Normalize:
    """One scale for them all. The root keeps a few disasters from washing out the rest."""
    values = np.concatenate([table.to_numpy(float).ravel() for table in tables.values()])
    low = np.nanmin(values)
    return PowerNorm(0.5, low, max(np.nanmax(values), np.nextafter(low, np.inf)))


def draw_cells(ax: Axes, table: pd.DataFrame, scale: Normalize, numbered: bool) -> QuadMesh:
    """The first row is at the top. A cell with no result is left blank."""
    values = table.to_numpy(float)
    mesh = ax.pcolormesh(values, cmap="YlOrRd", norm=scale, edgecolors="white", lw=0.5 * numbered)
    for axis, names in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        step = -(-len(names) // MOST_TICKS)
        labels = [plain(shown(name, 3), 24) for name in names[::step]]
        axis.set_ticks(np.arange(0, len(names), step) + 0.5, labels)
    ax.set_ylim(len(values), 0)
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if numbered else ():
        ink = "white" if np.isfinite(value) and scale(value) > 0.65 else "black"
        place = {"ha": "center", "va": "center", "in_layout": False}
        ax.text(column + 0.5, row + 0.5, brief(value), place, color=ink, fontsize=8)
    return mesh


def brief(value: float) -> str:
    """A number in about four characters."""
    if np.isnan(value):
        return "-"
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{shown(value / size, 2)}{suffix}"
    return shown(value, 2)


def best_cells(table: pd.DataFrame, of_the_game: Collection[str]) -> Any:
    """Where the mean is least, for each game by itself. If both axes are the game's, nowhere."""
    values = table.to_numpy(float)
    names = table.index.name, table.columns.name
    tuned = tuple(axis for axis, name in enumerate(names) if name not in of_the_game)
    least = np.nan_to_num(values, nan=np.inf).min(tuned, keepdims=True)
    return np.argwhere(values == least) if tuned else []


def plot_grid(
    tables: Mapping[str, pd.DataFrame], axes: list[Axes], label: str, of_the_game: Collection[str]
) -> None:
    """A panel for each agent, with a frame round its best setting."""
    scale = scale_for(tables)
    for ax, (agent, table) in zip(axes, tables.items(), strict=False):
        numbered = inches_of(ax) / table.shape[1] > NARROWEST_CELL * 1.3 and len(table) <= 12
        mesh = draw_cells(ax, table, scale, numbered)
        ax.invert_yaxis()
        for row, column in (framed := best_cells(table, of_the_game)):
            ax.add_patch(Rectangle((column, row), 1, 1, fill=False, lw=1.5, clip_on=False))
        ax.tick_params("x", labelrotation=45 if table.shape[1] > 5 else 0)
        ax.set(xlabel=plain(str(table.columns.name)), ylabel=plain(str(table.index.name)))
        ax.set_title(plain(agent, 36), fontsize="medium")
    key = "\nframed: the best setting" if len(framed) else ""
    axes[0].figure.colorbar(mesh, ax=axes, label=label + key)
    choose_fonts(axes[0].figure)


def panels(count: int, title: str, figure: Figure | None = None) -> list[Axes]:
    """Side by side in a new figure. In a report's, they are stacked to fit a phone."""
    columns = min(count, PANELS_A_ROW) if figure is None else 1
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(layout="constrained")
    rows = math.ceil(count / columns)
    figure.set_size_inches(1.8 + 4.2 * columns, 0.4 + 3.8 * rows)
    figure.suptitle(plain(title), fontsize="medium")
    return [figure.add_subplot(rows, columns, i + 1) for i in range(count)]

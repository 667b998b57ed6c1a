"""The rounds of single runs, as a table and as a figure of the weights over time."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bandit_arena.output import tables
from bandit_arena.output.figures import style
from bandit_envs.adversaries.recorded.account import shown
from bandit_envs.rendering.fonts import choose_fonts

NAMED = 9  # columns that get a colour of their own
POINTS = 600  # along the axis of time, which is about its width in pixels


def rounds_csv(replays: Mapping[str, pd.DataFrame]) -> bytes:
    """Every agent's rounds in one table. Arrow writes millions of numbers in a second."""
    parts = []
    for label, table in replays.items():
        first = {"agent": label, table.index.name or "row": list(map(shown, table.index))}
        first = {f"({name})" if name in table else name: one for name, one in first.items()}
        parts.append(pd.concat([pd.DataFrame(first), table.reset_index(drop=True)], axis=1))
    joined = tables.with_text_kept(pd.concat(parts, ignore_index=True))
    buffer = io.BytesIO()
    buffer.write("\N{BYTE ORDER MARK}".encode())  # it lets Excel read names with accents
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(joined, preserve_index=False), buffer)
    return buffer.getvalue()


def plot_weights(replays: Mapping[str, pd.DataFrame], stacked: bool, figure: Figure) -> None:
    """A panel for each agent. Weights that sum to 1 are stacked, and others are lines."""
    weights = {label: table[table.attrs["weights"]] for label, table in replays.items()}
    sizes = pd.concat([one.abs().mean() for one in weights.values()], axis=1).max(axis=1)
    named = [name for name in sizes.index if name in sizes.nlargest(NAMED).index]
    axes = figure.subplots(len(weights), 1, sharex=True, squeeze=False)[:, 0]
    for ax, (label, table) in zip(axes, weights.items(), strict=True):
        handles = draw(ax, table, named, stacked)
        ax.set_title(style.plain(label), fontsize="medium")
    labels = [style.plain(name, 24) for name in named] + [f"{len(sizes) - len(named)} others"]
    figure.legend(
        handles[::-1], labels[: len(handles)][::-1], loc="outside right center", frameon=False
    )
    dates = table.index
    axes[-1].set_xlabel(style.plain(str(dates.name or "round")))
    axes[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[-1].xaxis.set_major_formatter(
        FuncFormatter(
            lambda t, _: style.plain(shown(dates[int(t)])[:16]) if 0 <= t < len(dates) else ""
        )
    )
    choose_fonts(figure)


def draw(ax: Axes, table: pd.DataFrame, named: list[str], stacked: bool) -> list[Any]:
    stride = -(-len(table) // POINTS)
    means = table.groupby(np.arange(len(table)) // stride).mean()
    starts = np.append(stride * np.arange(len(means)), len(table)) - 0.5
    means = pd.concat([means, means.iloc[-1:]])  # so that the last step has a width
    ax.set(xlim=(starts[0], starts[-1]), ylabel="weight")
    ax.spines[["top", "right"]].set_visible(False)
    if not stacked:
        ax.set_prop_cycle(color=style.COLOURS)
        return list(ax.step(starts, means[named].to_numpy(), where="post", lw=1))
    layers = [means[name] for name in named]
    if len(named) < table.shape[1]:
        layers.append(means.drop(columns=named).sum(axis=1))
    ax.set_ylim(0, 1)
    colours = [*style.COLOURS[: len(named)], "#CCCCCC"]
    return list(ax.stackplot(starts, layers, colors=colours, step="post", lw=0))

"""Final regret against one parameter."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bandit_arena.output.figures import style
from bandit_arena.output.figures.regret import Band, band_of, regret_label
from bandit_arena.output.figures.style import Colours, finish, palette_for, plain
from bandit_arena.output.tables import estimate, shown

FINEST_SLOPE = 0.001  # a narrower interval would only clutter the legend


class Swept(Protocol):
    title: str
    over: str
    results: Any
    unaffected: tuple[str, ...]

    def exponents(self) -> pd.DataFrame: ...


def plot_sweep(
    sweep: Swept,
    ax: Axes,
    logx: bool,
    logy: bool,
    band: Band,
    colours: Colours,
    legend: bool,
    bounds: bool,
) -> Axes:
    fits = sweep.exponents()
    palette = palette_for(fits.index, colours)
    handles = []
    labels = []
    means: list[float] = []
    has_bounds = False
    for label in fits.index:
        played = {x: one.runs[label] for x, one in sweep.results.items() if label in one.runs}
        if not played:
            continue
        x = list(played)
        mean, low, high = band_of(np.array([one.curves[:, -1] for one in played.values()]).T, band)
        means += mean.tolist()
        if label in sweep.unaffected:
            handles += ax.plot(x, mean, ":", color=palette[label])
            labels.append(f"{label}: for reference (it has no {sweep.over})")
            continue
        handles += ax.plot(x, mean, "o-", color=palette[label], ms=4)
        ax.fill_between(x, low, high, color=palette[label], alpha=0.2, lw=0)
        slope = fits.loc[label, ["exponent", "low", "high"]].tolist()
        is_power_law = logx and logy and np.isfinite(slope[0]) and is_monotonic(mean)
        spelt = estimate(*slope) if slope[2] - slope[1] > FINEST_SLOPE else f"{slope[0]:.3f}"
        labels.append(f"{label}: slope {spelt}" if is_power_law else label)
        promised = [one.bound.value if one.bound else np.nan for one in played.values()]
        if bounds and np.isfinite(promised).sum() > 1:
            ax.plot(x, promised, "--", color=palette[label], lw=1)
            has_bounds = True
    if has_bounds:
        handles.append(Line2D([], [], color="black", ls="--", lw=1))
        labels.append("the theorem's bound")
    set_x_axis(ax, list(sweep.results), logx)
    if logy:
        style.make_logarithmic(ax, np.array(means))
    style.mark_zero(ax, np.array(means))
    ax.set_xlabel(plain(sweep.over))
    first = next(iter(sweep.results.values()))
    ax.set_ylabel(regret_label(first, band), fontsize=style.label_size(ax))
    return finish(ax, sweep.title, handles if legend else [], labels)


def is_monotonic(values: Any) -> bool:
    return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())


def set_x_axis(ax: Axes, values: list[float], logx: bool) -> None:
    if logx and min(values) == 0 and max(values) > 20 * sorted(values)[1]:
        ax.set_xscale("symlog", linthresh=sorted(values)[1])
    else:
        ax.set_xscale("log" if logx and min(values) > 0 else "linear")
    if max(values) < 100 * min(values):
        ax.set_xticks([], minor=True)  # over a short range their labels run together
        ticks = values[:: -(-len(values) // 8)]
        ax.set_xticks(ticks, [shown(tick) for tick in ticks])

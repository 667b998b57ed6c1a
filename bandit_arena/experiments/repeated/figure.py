"""The pictures of self-play: the gap against the round, and paths on the simplex."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_arena.output.figures.style import COLOURS, GREY, finish, plain
from bandit_arena.output.statistics import mean_interval
from bandit_envs import checks
from bandit_envs.rendering.fonts import choose_fonts
from bandit_envs.repeated.matrices import SEATS

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
MEAN, LAST = COLOURS[:2]


def plot_all(played: Any, figure: Figure | None = None) -> Axes:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(layout="constrained")
    seats = [seat for seat in SEATS if len(played.game.labels[seat]) == 3]
    figure.set_size_inches(6.5 + 3.2 * len(seats), 4.4)
    ((gap, *paths),) = figure.subplots(
        1, 1 + len(seats), squeeze=False, width_ratios=[1.7] + [1] * len(seats)
    )
    for seat, ax in zip(seats, paths, strict=True):
        plot_path(played, seat, ax)
    return plot_gap(played, gap)


def plot_gap(played: Any, ax: Axes) -> Axes:
    curves = {"mean strategies": played.gap_curves, "last strategies": played.last_gap_curves}
    floor = played.game.rounding
    means = np.concatenate([curve.mean(0) for curve in curves.values()])
    handles = []
    for (label, curve), colour in zip(curves.items(), (MEAN, LAST), strict=True):
        mean, low, high = mean_interval(np.where(curve > floor, curve, 0))
        marker = "o" if len(played.rounds) == 1 else ""
        handles += ax.plot(played.rounds, mean, color=colour, marker=marker, label=label)
        ax.fill_between(
            played.rounds, np.maximum(low, mean / 10), high, color=colour, alpha=0.2, lw=0
        )
    ax.set_xscale("log")
    if (means > floor).all():
        ax.set_yscale("log")
    elif (means > floor).any():  # so that a gap of 0 has a place
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(means[means > floor].min())))
        ax.set_ylim(bottom=-0.2 * means[means > floor].min())
    n = len(played.seeds)
    evidence = f"mean of {n} seeds, 95% band" if n > 1 else "one seed"
    ax.set(xlabel="round", ylabel=f"gap to equilibrium\n({evidence})")
    return finish(ax, played.title, handles, list(curves))


def plot_path(played: Any, seat: str, ax: Axes | None) -> Axes:
    names = played.game.labels[checks.one_of("seat", seat, SEATS)]
    if len(names) != 3:
        raise ValueError(
            f"A triangle shows three actions, and the {seat} player has {len(names)}. "
            f"Plot paths[{seat!r}] against path_rounds instead."
        )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(4.5, 4.5), layout="constrained")[1]
    ax.fill(*CORNERS.T, fill=False, color=GREY, lw=1)
    for name, corner, lift in zip(names, CORNERS, (-12, -12, 5), strict=True):
        ax.annotate(plain(name[:14]), corner, (0, lift), textcoords="offset points", ha="center")
    path = played.paths[seat] @ CORNERS
    # A line between rounds that are far apart would show moves that were never made.
    style: dict[str, Any] = (
        {"lw": 0.6} if len(path) == played.horizon else {"ls": "", "marker": "."}
    )
    ax.plot(*path.T, color=LAST, ms=1.5, alpha=0.8, label="each round", **style)
    ax.plot(*(played.mean_paths[seat] @ CORNERS).T, color=MEAN, label="mean so far")
    ax.plot(*path[0], "o", color="black", mfc="white", ms=5, label="start")
    if played.game.equilibrium is not None:
        target = played.game.equilibrium[seat] @ CORNERS
        ax.plot(*target, "+", color="black", ms=10, label="equilibrium")
    ax.set(aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.1, 0.97))
    ax.set_axis_off()
    ax.set_title(
        plain(f"{seat}: {played.agents[seat]}, seed {played.seeds[0]}", 34), fontsize="medium"
    )
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, fontsize="small")
    choose_fonts(ax)
    return ax

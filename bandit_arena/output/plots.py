"""The figures. Each says which kind of regret it shows, over how many seeds."""

import textwrap
import zlib
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bandit_arena.output.record import Record, Runs
from bandit_arena.output.statistics import mean_interval
from bandit_arena.output.tables import shown
from bandit_envs.rendering.fonts import choose_fonts, drawable

# The colour-blind safe palettes of Okabe and Ito, and of Paul Tol.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#332288", "#56B4E9"),
    *("#882255", "#999933", "#44AA99", "#661100", "#AA4499", "#000000"),
)
GREY = "#777777"
# Each agent's place in COLOURS. Agents that are often plotted together have different ones.
FAVOURITES = {
    **{"EG": 2, "AdaHedge": 10, "FixedShare": 5, "MLPoly": 3, "TrackingMLPoly": 1},
    **{"FollowThePerturbedLeader": 3, "FollowTheLeader": 4},
    **{"OptimisticEG": 0, "RegretMatching": 7, "BlumMansour": 9},
    **{"EXP3": 0, "EXP3IX": 6, "EXP3P": 7, "EXP3S": 8, "TsallisINF": 9},
    **{"UCB1": 1, "ThompsonSampling": 11, "EpsilonGreedy": 12, "EXP4": 5, "OSMD": 2},
    **{"OGD": 0, "AdaGrad": 7, "OnlineNewtonStep": 8},
    **{"BGD": 1, "AdaptiveBGD": 2, "TwoPointBGD": 3, "SCRiBLe": 4, "HazanLevy": 5, "Uniform": 6},
}
NAMED_ARMS = 10


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")[1]


def plain(text: str, width: int = 72) -> str:
    """A user's text as Matplotlib should show it: wrapped, and never read as maths."""
    return textwrap.fill(drawable(" ".join(text.split())), width, max_lines=3).replace("$", r"\$")


def colours(labels: Iterable[str]) -> dict[str, str]:
    """An agent's own colour, or the next free one if another in the figure has taken it."""
    chosen: dict[str, str] = {}
    for label in sorted(labels, key=lambda label: (label not in FAVOURITES, label)):
        start = FAVOURITES.get(label.partition("(")[0], zlib.crc32(label.encode(errors="replace")))
        ring = [COLOURS[(start + i) % len(COLOURS)] for i in range(len(COLOURS))]
        free = [colour for colour in ring if colour not in chosen.values()]
        chosen[label] = GREY if label == "Uniform" else (free or ring)[0]
    return chosen


def finish(ax: Axes, title: str, handles: list[Any], labels: list[str]) -> Axes:
    ax.set_title(plain(title), fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if handles:
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        ax.legend(
            handles,
            [plain(label, 44) for label in labels],
            fontsize="small",
            **(beside if len(handles) > 4 else {}),
        )
    choose_fonts(ax)
    return ax


def regret_label(results: Record) -> str:
    n = len(results.seeds)
    evidence = f"mean of {n} seeds, 95% band" if n > 1 else "one seed"
    doubt = "" if all(runs.certified for runs in results.runs.values()) else ", uncertified"
    return f"{textwrap.fill(results.measure, 36)}\n({evidence}{doubt})"


def legend_entry(label: str, runs: Runs) -> str:
    parts = [label]
    if runs.bound:
        parts.append(f"bound {shown(runs.bound.value)}")
    if runs.mean_projected > 0:
        parts.append(f"projected in {shown(runs.mean_projected)} rounds")
    return ", ".join(parts)


def plot_regret(results: Record, ax: Axes) -> Axes:
    """No limit is fixed and no line starts at 0, so that the axes can be made logarithmic."""
    palette = colours(results.runs)
    rounds = results.rounds
    handles = []
    labels = []
    for label, runs in results.runs.items():
        mean, low, high = mean_interval(runs.curves)
        marker = "o" if len(rounds) == 1 else ""
        handles += ax.plot(rounds, mean, color=palette[label], marker=marker, label=plain(label))
        ax.fill_between(rounds, low, high, color=palette[label], alpha=0.2, lw=0)
        labels.append(legend_entry(label, runs))
    _, top = ax.get_ylim()
    bounds = {label: runs.bound.value for label, runs in results.runs.items() if runs.bound}
    room = top * (4 if len(results.runs) <= 3 else 1.5)  # a higher bound would flatten the curves
    near = [value for value in bounds.values() if value <= room]
    for label, value in bounds.items():
        line = Line2D([0, 1], [value, value], color=palette[label], ls="--", lw=1)
        line.set(label=plain(f"{label}: bound"), transform=ax.get_yaxis_transform())
        ax.add_artist(line)  # unlike axhline, this leaves the limits alone
    ax.update_datalim([(0, 0), *((rounds[-1], value) for value in near)])
    ax.margins(x=0)
    ax.autoscale_view()
    if bounds:
        handles.append(Line2D([], [], color="black", ls="--", lw=1))
        labels.append("bound at T" + (", if in range" if len(near) < len(bounds) else ""))
    handles += [Line2D([], [], ls="")] * len(results.failures)
    labels += [f"{label}: failed" for label in results.failures]
    ax.set(xlabel="round", ylabel=regret_label(results))
    if ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return finish(ax, results.title, handles, labels)


def plot_spread(results: Record, ax: Axes) -> Axes:
    """Final regret, seed by seed."""
    palette = colours(results.runs)
    jitter = np.random.default_rng(0)
    for row, (label, regret) in enumerate(results.regret.items()):
        shown = regret[:300]
        ax.plot(
            shown,
            row + jitter.uniform(-0.25, 0.25, len(shown)),
            ".",
            color=palette[label],
            alpha=0.5,
            ms=4,
        )
        ax.plot(np.quantile(regret, [0, 1]), [row, row], color="black", lw=0.6)
        ax.plot(
            np.quantile(regret, [0.25, 0.75]),
            [row, row],
            color="black",
            lw=3,
            solid_capstyle="butt",
        )
        ax.plot(np.median(regret), row, "o", color="white", mec="black", ms=5)
    ax.set_yticks(range(len(results.runs)), [plain(label, 26) for label in results.runs])
    ax.set_ylim(len(results.runs) - 0.4, -0.6)
    ax.set_xlabel(
        f"final {results.measure}\n({len(results.seeds)} seeds: median, quartiles and range)"
    )
    return finish(ax, results.title, [], [])


def plot_probabilities(results: Record, agents: list[str], figure: Figure) -> None:
    """For each agent, one run's distribution over the arms as a heat map against the round."""
    names = results.game["labels"]
    columns = min(len(agents), 2)
    top = max(results.runs[label].probabilities.max() for label in agents)
    # With many arms most probabilities are tiny, and a linear scale would show a blank.
    norm = Normalize(0, 1) if len(names) <= NAMED_ARMS else PowerNorm(0.5, 0, top)
    ticks = range(0, len(names), -(-len(names) // NAMED_ARMS))
    for i, label in enumerate(agents):
        ax = figure.add_subplot(-(-len(agents) // columns), columns, i + 1)
        runs = results.runs[label]
        extent = (0, results.rounds[len(runs.probabilities) - 1], len(names) - 0.5, -0.5)
        image = ax.imshow(
            runs.probabilities.T, "Blues", norm, aspect="auto", interpolation="none", extent=extent
        )
        ax.set_yticks(
            [] if i % columns else ticks,
            [] if i % columns else [plain(names[j][:14]) for j in ticks],
            fontsize="small",
        )
        at_bottom = i + columns >= len(agents)
        ax.set(xlabel="round" if at_bottom else "", ylabel="" if i % columns else "arm")
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        ax.set_title(plain(f"{label}, seed {runs.shown_seed}", 34), fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label="probability", aspect=10 + 5 * len(agents))
    choose_fonts(figure)


class Swept(Protocol):
    title: str
    over: str
    results: Any
    unaffected: tuple[str, ...]

    def summary(self) -> pd.DataFrame: ...
    def exponents(self) -> pd.DataFrame: ...


def plot_sweep(sweep: Swept, ax: Axes) -> Axes:
    table = sweep.summary().dropna(subset="mean")
    fits = sweep.exponents()
    palette = colours(fits.index)
    handles = []
    labels = []
    for label, rows in table.groupby("agent", sort=False):
        x = rows[sweep.over]
        fit = fits.loc[str(label)]
        if label in sweep.unaffected:
            handles += ax.plot(x, rows["mean"], ":", color=palette[str(label)])
            labels.append(f"{label!s}: for reference (it has no {sweep.over})")
            continue
        handles += ax.plot(x, rows["mean"], "o-", color=palette[str(label)], ms=4)
        ax.fill_between(x, rows["low"], rows["high"], color=palette[str(label)], alpha=0.2, lw=0)
        ax.plot(x, rows["bound"], "--", color=palette[str(label)], lw=1)
        interval = f" ({fit['low']:.2f} to {fit['high']:.2f})" if np.isfinite(fit["low"]) else ""
        labels.append(
            f"{label}: slope {fit['exponent']:.2f}{interval}"
            if np.isfinite(fit["exponent"])
            else str(label)
        )
    if table["bound"][~table["agent"].isin(sweep.unaffected)].notna().any():
        handles.append(Line2D([], [], color="black", ls="--", lw=1))
        labels.append("the theorem's bound")
    ax.set_xscale("log" if min(sweep.results) > 0 else "linear")
    if max(sweep.results) < 100 * min(sweep.results):
        ax.set_xticks([], minor=True)  # over a short range their labels run together
        ticks = list(sweep.results)[:: -(-len(sweep.results) // 8)]
        ax.set_xticks(ticks, [shown(tick) for tick in ticks])
    ax.set_yscale("log" if table["mean"].min() > 0 else "symlog")
    ax.set(xlabel=plain(sweep.over), ylabel=regret_label(next(iter(sweep.results.values()))))
    return finish(ax, sweep.title, handles, labels)

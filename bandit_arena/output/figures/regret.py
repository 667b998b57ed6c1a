"""The figures of one game: regret against the round, its spread, and the agents' distributions."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bandit_arena.output.figures import style
from bandit_arena.output.figures.style import Colours, finish, palette_for, plain
from bandit_arena.output.record import Record, Runs
from bandit_arena.output.statistics import mean_interval
from bandit_arena.output.tables import shown
from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.rendering.fonts import choose_fonts

NAMED_ARMS = 10
Band = str | Sequence[float] | None


def band_of(regrets: Floats, band: Band) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis, and the lower and upper edge of its band."""
    mean, low, high = mean_interval(regrets)
    if band is None:
        return mean, mean, mean
    if isinstance(band, str) and band == "interval":
        return mean, low, high
    if np.shape(band) != (2,) or not checks.within(checks.finite("band", band), 0, 1):
        raise ValueError(
            f"band is 'interval', None or two quantiles like (0.1, 0.9), not {band!r}."
        )
    low, high = np.quantile(regrets, np.array(band, float), axis=0)
    return mean, low, high


def regret_label(results: Record, band: Band = "interval") -> str:
    n = len(results.seeds)
    evidence = f"mean of {n} seeds" if n > 1 else "one seed"
    if n > 1 and isinstance(band, str):
        evidence += ", 95% band"
    elif n > 1 and band is not None:
        evidence += f";\n{100 * float(band[0]):g}% to {100 * float(band[1]):g}% of runs"
    doubt = "" if all(runs.certified for runs in results.runs.values()) else ", uncertified"
    return f"{textwrap.fill(results.measure, 36)}\n({evidence}{doubt})"


def legend_entry(label: str, runs: Runs, bounds: bool) -> str:
    parts = [label]
    if runs.bound and bounds:
        parts.append(f"bound {shown(runs.bound.value)}")
    if runs.mean_projected > 0:
        parts.append(f"projected in {shown(runs.mean_projected)} rounds")
    return ", ".join(parts)


def plot_regret(
    results: Record,
    ax: Axes,
    logx: bool = False,
    logy: bool = False,
    band: Band = "interval",
    colours: Colours = None,
    legend: bool = True,
    bounds: bool = True,
) -> Axes:
    palette = palette_for(results.runs, colours)
    handles = list(draw_curves(results, ax, palette, band).values())
    labels = [legend_entry(label, runs, bounds) for label, runs in results.runs.items()]
    if bounds and (meaning := draw_bounds(results, ax, palette, logy)):
        handles.append(Line2D([], [], color="black", ls="--", lw=1))
        labels.append(meaning)
    handles += [Line2D([], [], ls="")] * len(results.failures)
    labels += [f"{label}: failed" for label in results.failures]

    means = np.ravel([runs.curves.mean(0) for runs in results.runs.values()])
    ax.update_datalim([(0, 0)], updatex=not logx, updatey=not logy)
    ax.margins(x=0)
    if logx:
        ax.set_xscale("log")
    elif ax.get_xscale() == "linear":
        room = int(style.inches_of(ax)) + 1
        ax.xaxis.set_major_locator(MaxNLocator(room, integer=True, steps=[1, 2, 5, 10]))
    ax.autoscale_view()
    if logy:
        style.make_logarithmic(ax, means)
    style.mark_zero(ax, means)
    ax.set_xlabel("round")
    ax.set_ylabel(regret_label(results, band), fontsize=style.label_size(ax))
    return finish(ax, results.title, handles if legend else [], labels)


def draw_curves(
    results: Record, ax: Axes, palette: dict[str, Any], band: Band
) -> dict[str, Line2D]:
    """Draw each agent's mean and band, and return its line."""
    rounds = results.rounds
    marker = "o" if len(rounds) == 1 else ""
    lines = {}
    for label, runs in results.runs.items():
        colour = palette[label]
        mean, low, high = band_of(runs.curves, band)
        (lines[label],) = ax.plot(rounds, mean, color=colour, marker=marker, label=plain(label))
        ax.fill_between(rounds, low, high, color=colour, alpha=0.2, lw=0)
    return lines


def draw_bounds(results: Record, ax: Axes, palette: dict[str, Any], logy: bool) -> str:
    """Draw a line for each bound, and return what the legend should say of them."""
    bounds = {label: runs.bound.value for label, runs in results.runs.items() if runs.bound}
    reach = max(map(abs, ax.get_ylim())) * (4 if len(results.runs) <= 3 else 1.5)
    # A bound further off would flatten every curve.
    near = [value for value in bounds.values() if logy or value <= reach]
    for label, value in bounds.items():
        line = Line2D([0, 1], [value, value], color=palette[label], ls="--", lw=1)
        line.set(label=plain(f"{label}: bound"), transform=ax.get_yaxis_transform())
        ax.add_artist(line)  # unlike axhline, this leaves the limits alone
    ax.update_datalim([(results.rounds[-1], value) for value in near])
    if not bounds:
        return ""
    return "bound at T" + (" (some off the scale)" if len(near) < len(bounds) else "")


def plot_spread(results: Record, ax: Axes) -> Axes:
    """Final regret, seed by seed."""
    palette = palette_for(results.runs)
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
    return finish(ax, results.title)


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
        edges = (
            np.append(0, results.rounds[: len(runs.probabilities)]),
            np.arange(len(names) + 1) - 0.5,
        )
        image = ax.pcolormesh(
            *edges, runs.probabilities.T, cmap="Blues", norm=norm, rasterized=True
        )
        ax.invert_yaxis()
        ax.set_yticks(
            [] if i % columns else ticks,
            [] if i % columns else [plain(names[j][:14]) for j in ticks],
            fontsize="small",
        )
        at_bottom = i + columns >= len(agents)
        ax.set(xlabel="round" if at_bottom else "", ylabel="" if i % columns else "arm")
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]))
        ax.set_title(plain(f"{label}, seed {runs.shown_seed}", 34), fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label="probability", aspect=10 + 5 * len(agents))
    choose_fonts(figure)

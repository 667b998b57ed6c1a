"""What the figures share: colours, text that is safe to draw, legends and scales."""

import re
import textwrap
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from bandit_envs import checks
from bandit_envs.arrays import Floats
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
    **{"EXP3": 0, "EXP3IX": 4, "EXP3P": 7, "EXP3S": 8, "TsallisINF": 9},
    **{"UCB1": 1, "ThompsonSampling": 11, "EpsilonGreedy": 12, "EXP4": 5, "OSMD": 2},
    **{"OGD": 0, "AdaGrad": 7, "OnlineNewtonStep": 8},
    **{"BGD": 1, "AdaptiveBGD": 2, "TwoPointBGD": 3, "SCRiBLe": 4, "HazanLevy": 5, "Uniform": 6},
}
ROOMY = 5.0  # inches of axes, from which a long legend can stand beside them
LETTERS_AN_INCH = 12.5

Colours = Mapping[str, Any] | Sequence[Any] | None


def new_figure(width: float = 7.5, height: float = 4.2) -> Figure:
    """One that is only to be saved, which pyplot never hears of."""
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def axes_or_new(ax: Axes | None) -> Axes:
    if isinstance(ax, np.ndarray):
        raise TypeError("This draws in one axes. Pass one cell of the grid, such as axes[0].")
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")[1]


def plain(text: str, width: int = 72) -> str:
    """A user's text as Matplotlib should show it: wrapped, and never read as maths."""
    return textwrap.fill(drawable(" ".join(text.split())), width, max_lines=3).replace("$", r"\$")


def palette_for(labels: Iterable[str], given: Colours = None) -> dict[str, Any]:
    """The colour given for each agent; or else its own, or the next that is free in the figure."""
    labels = list(labels)
    if isinstance(given, str):
        given = [given]
    if isinstance(given, Mapping):
        chosen = {checks.one_of("agent", label, labels): given[label] for label in given}
    else:
        chosen = dict(zip(labels, () if given is None else given, strict=False))
    for label in sorted(labels, key=lambda label: (label not in FAVOURITES, label)):
        name = re.sub(r"\W", "", label.partition("(")[0])  # "EXP3-IX" is EXP3IX
        start = FAVOURITES.get(name, zlib.crc32(label.encode(errors="replace")))
        ring = [COLOURS[(start + i) % len(COLOURS)] for i in range(len(COLOURS))]
        free = [colour for colour in ring if colour not in map(str, chosen.values())]
        chosen.setdefault(label, GREY if label == "Uniform" else (free or ring)[0])
    return chosen


def inches_of(ax: Axes) -> float:
    return float(ax.bbox.width / ax.figure.dpi)


def label_size(ax: Axes) -> str:
    return "medium" if ax.bbox.height / ax.figure.dpi > 2.8 else "small"


def finish(ax: Axes, title: str, handles: Sequence[Any] = (), labels: Sequence[str] = ()) -> Axes:
    """Add the title and the legend, at a size that suits the axes."""
    is_roomy = inches_of(ax) >= ROOMY
    letters = round(inches_of(ax) * LETTERS_AN_INCH * (1 if is_roomy else 1.2))
    ax.set_title(plain(title, max(letters, 20)), fontsize="medium" if is_roomy else "small")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    place: dict[str, Any] = {}
    if len(handles) > 4 and is_roomy:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    elif len(handles) > 4:  # underneath, clear of the ticks and the label
        under = ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under}
        place |= {"frameon": False, "ncols": 2 if inches_of(ax) > 3.5 else 1}
    if handles:
        size = "small" if inches_of(ax) > 3.5 else "x-small"
        ax.legend(
            handles,
            [plain(label, 44 if is_roomy else 32) for label in labels],
            fontsize=size,
            **place,
        )
    choose_fonts(ax)
    return ax


def make_logarithmic(ax: Axes, means: Floats) -> None:
    """A log scale for y. If some mean is 0 or less, it turns linear near 0 and goes on below."""
    is_signed = ax.get_yscale() == "symlog"  # for a panel that shares this axis
    if means.size and means.min() > 0 and not is_signed:
        ax.set_yscale("log")
        # A band may reach down to 0. Fixed limits would cut off a panel that shares the axis.
        ax.dataLim.y0 = max(ax.dataLim.y0, means.min() / 3)
    elif means.size and not is_signed:
        size = np.abs(means).max() or 1
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(size) - 2))
    ax.autoscale_view()


def mark_zero(ax: Axes, means: Floats) -> None:
    """Negative regret is read against a line at 0."""
    if (means < 0).any():
        ax.axhline(0, color="black", lw=0.7, zorder=1)

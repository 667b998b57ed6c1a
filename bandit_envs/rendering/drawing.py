"""Draws a scene as an RGB frame."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from bandit_envs.arrays import Floats
from bandit_envs.core import Domain
from bandit_envs.rendering.fonts import choose_fonts, drawable
from bandit_envs.rendering.recorder import WINDOW, Moment

PLAYER = "#D55E00"
BEST = "#009E73"
STAR: dict[str, Any] = {
    "marker": "*",
    "ms": 16,
    "color": BEST,
    "mec": "black",
    "ls": "",
    "clip_on": False,
}
# Lays the simplex of three coordinates flat, as an equilateral triangle.
TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def draw(moment: Moment) -> NDArray[np.uint8]:
    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_axes((0.13, 0.18, 0.8, 0.74))
    domain = moment.game.spec.rules.domain
    if domain is None:
        draw_arms(axes, moment)
    elif domain.degrees == 2:
        draw_plane(axes, moment, domain)
    elif domain.degrees == 1:
        draw_line(axes, moment, domain)
    else:
        draw_coordinates(axes, moment, domain)
    figure.suptitle(moment.title())
    if moment.rounds:
        figure.legend(loc="lower center", ncols=3, frameon=False)
    choose_fonts(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]


def draw_heat_map(axes: Axes, moment: Moment, limits: tuple[float, float], name: str) -> Floats:
    """Draw `moment.rows` against time, and return the numbers of the rounds shown."""
    spec = moment.game.spec
    kept, n_rows = moment.rows.shape
    width = min(WINDOW, spec.rules.known("horizon"))
    first = moment.rounds - kept + 1
    cells = np.full((n_rows, width), np.nan)
    cells[:, :kept] = moment.rows.T
    extent = (first - 0.5, first + width - 0.5, n_rows - 0.5, -0.5)
    image = axes.imshow(
        cells, "Blues", aspect="auto", vmin=limits[0], vmax=limits[1], extent=extent
    )
    axes.figure.colorbar(image, label=name)
    ticks = range(0, n_rows, -(-n_rows // 20))
    axes.set_yticks(ticks, [drawable(spec.labels[i])[:9] for i in ticks], parse_math=False, size=9)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="round", xlim=extent[:2], ylim=extent[2:])
    if n_rows < spec.rules.size:
        axes.set_title(f"the first {n_rows} of {spec.rules.size} rows", size=8, pad=2)
    return np.arange(first, first + kept, dtype=float)


def draw_arms(axes: Axes, moment: Moment) -> None:
    rounds = draw_heat_map(axes, moment, moment.game.spec.rules.loss_bounds, "loss")
    axes.set_ylabel("arm")
    times, arms = np.nonzero(moment.pulled)
    axes.plot(rounds[times], arms, "o", ms=4, color=PLAYER, mec="white", mew=0.4, label="pulled")
    if not moment.rounds:
        return
    rules = moment.game.spec.rules
    if rules.n_experts:  # an expert has no row
        best = drawable(moment.comparator.label)[:30].replace("$", r"\$")
        axes.plot([], [], label=f"best in hindsight: {best}", ls="")
        return
    action = moment.comparator.action
    rows = np.flatnonzero(action) if rules.n_chosen else np.array([action])
    rows = rows[rows < moment.rows.shape[1]]
    if len(rows):
        axes.plot(np.full(len(rows), axes.get_xlim()[1]), rows, label="best in hindsight", **STAR)


def draw_coordinates(axes: Axes, moment: Moment, domain: Domain) -> None:
    """The points played as a heat map, with the comparator's coordinates in the same colours."""
    limits: tuple[float, float] = (domain.low.min(), domain.high.max())
    if domain.name == "simplex" and moment.rounds:
        limits = (0.0, max(moment.rows.max(), moment.comparator.action.max()))
    draw_heat_map(axes, moment, limits, "coordinate of the point played")
    if moment.rounds:
        best = moment.comparator.action[: moment.rows.shape[1]]
        edge = np.full(len(best), axes.get_xlim()[1])
        rows = np.arange(len(best))
        style: dict[str, Any] = {"cmap": "Blues", "vmin": limits[0], "vmax": limits[1]}
        size = min(120, 4e4 / len(best) ** 2)
        label = "best point in hindsight"
        axes.scatter(
            edge,
            rows,
            size,
            best,
            marker="s",
            ec=BEST,
            clip_on=False,
            label=label,
            zorder=3,
            **style,
        )


def draw_line(axes: Axes, moment: Moment, domain: Domain) -> None:
    """The graph of the latest loss along the first coordinate."""
    pull = 1.0 * (np.arange(domain.dim) == 0)
    line = np.linspace(domain.linear_min(pull), domain.linear_min(-pull), 101)
    axes.set(xlim=(line[0, 0], line[-1, 0]), xlabel="w[0]", ylabel="loss")
    axes.set_ylim(moment.game.spec.rules.loss_bounds)
    if moment.rounds:
        best = moment.comparator.action
        axes.plot(line[:, 0], moment.losses_at(line), label="latest loss")
        axes.plot(
            moment.rows[:, 0],
            moment.losses_at(moment.rows),
            "o",
            ms=4,
            color=PLAYER,
            label="played",
        )
        axes.plot(best[0], moment.losses_at(best[None]), label="best in hindsight", **STAR)


def draw_plane(axes: Axes, moment: Moment, domain: Domain) -> None:
    """The domain, the contours of the latest loss, the path and the comparator."""
    flatten = TRIANGLE if domain.name == "simplex" else np.eye(2)
    outline, mesh = outline_and_mesh(domain)
    axes.add_patch(Polygon(outline @ flatten, fill=False, lw=1.5, zorder=2))
    axes.set_aspect("equal" if domain.outer_radius < 5 * domain.inner_radius else "auto")
    axes.use_sticky_edges = False
    axes.autoscale()
    names = moment.game.spec.adversary.labels or [f"w[{i}]" for i in range(domain.dim)]
    labels = [drawable(name)[:60] for name in names]
    if domain.name == "simplex":
        axes.set_axis_off()
        for (x, y), name in zip(TRIANGLE, labels, strict=True):
            axes.text(x, y + (0.03 if y else -0.06), name[:20], ha="center", parse_math=False)
    else:
        axes.set_xlabel(labels[0], parse_math=False)
        axes.set_ylabel(labels[1], parse_math=False)
    if moment.rounds:
        x, y = np.moveaxis(mesh @ flatten, -1, 0)
        losses = moment.losses_at(mesh.reshape(-1, domain.dim)).reshape(x.shape)
        contours = axes.contourf(x, y, losses, 12, cmap="Blues")
        axes.figure.colorbar(contours, label="latest loss")
        path = moment.rows @ flatten
        axes.plot(*path.T, ".-", lw=0.5, ms=3, alpha=0.5, color=PLAYER, label="path")
        axes.plot(*path[-1], "o", color=PLAYER, mec="black", label="latest point")
        axes.plot(*moment.comparator.action @ flatten, label="best in hindsight", **STAR)


def outline_and_mesh(domain: Domain) -> tuple[Floats, Floats]:
    """A two-dimensional domain's boundary, and a square grid bent to cover it."""
    a, b = np.meshgrid(*2 * [np.linspace(0, 1, 41)])
    if domain.name == "simplex":
        mesh = np.stack([(1 - a) * (1 - b), a * (1 - b), b], -1)
    else:
        x = 2 * a - 1
        y = 2 * b - 1
        if domain.name == "ball":
            x, y = x * np.sqrt(1 - y**2 / 2), y * np.sqrt(1 - x**2 / 2)
        mesh = domain.centre + domain.geometry.half * np.stack([x, y], -1)
    return np.concatenate([mesh[0], mesh[:, -1], mesh[-1, ::-1], mesh[::-1, 0]]), mesh

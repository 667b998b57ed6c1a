"""Writes a folder of results: one HTML page that opens offline, and its figures and tables."""

import base64
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
import joblib
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_arena.output import plots, tables, weights
from bandit_arena.output.record import Record
from bandit_envs.data.archives import write_atomically
from bandit_envs.text import inert

FIGURES = ("regret", "spread", "probabilities")
REPLAYED = ("rounds", "weights")
SUFFIXES = (".html", ".csv", ".md", ".tex", ".png", ".pdf", ".svg")
SERIAL_SECTIONS = 4  # with more, drawing repays starting other processes


def write_report(
    folder: Path,
    title: str,
    sections: Mapping[str, Record],
    exports: dict[str, pd.DataFrame],
    overview: dict[str, pd.DataFrame] | None = None,
    headline: Callable[[Axes], Any] | None = None,
    replays: Mapping[str, pd.DataFrame] | None = None,
) -> Path:
    """Write everything about `sections`, which are named by their game, and return the page.

    Args:
        exports: The tables to write, by file name. One is the "summary".
        overview: Tables for the top of the page, by heading.
        headline: Draws a figure for the top of the page. The sections then go without figures.
        replays: Single runs by agent, to write round by round and to draw.
    """
    stems = {
        name: re.sub(r"[^\w.]+", "-", name).strip("-") + "-" if name else "" for name in sections
    }
    refuse_to_lose(folder, {f"{stems[name]}results.npz": one for name, one in sections.items()})
    drawings = [stem + name for stem in stems.values() for name in FIGURES]
    refuse_to_overwrite(
        folder, {"report", "sweep", *exports, *drawings, *(REPLAYED if replays else ())}
    )
    for name, results in sections.items():  # first, so that no fault in drawing can lose them
        results.save(folder / f"{stems[name]}results.npz")
    for name, table in exports.items():
        write_table(folder / name, table)
    jobs = [
        joblib.delayed(write_figures)(results, f"{folder.absolute()}/{stems[name]}")
        for name, results in sections.items()
    ]
    parallel = joblib.Parallel(-1 if len(jobs) > SERIAL_SECTIONS else 1, backend="loky")
    drawn = [[]] * len(jobs) if headline else parallel(jobs)
    parts = [
        {
            "name": name,
            "results": results,
            "leaderboard": leaderboard(results, exports["summary"], name),
            "differences": results.differences(),
            "figures": images,
        }
        for (name, results), images in zip(sections.items(), drawn, strict=True)
    ]
    top = None
    if headline:
        figure = new_figure()
        headline(figure.subplots())
        top = write_figure(folder / "sweep", figure)
    first = next(iter(sections.values()))
    if replays:
        parts[0]["figures"] = [*write_replays(folder, first, replays), *drawn[0]]
    return write_page(
        folder,
        "report.html.jinja",
        title=title,
        overview=overview or {},
        headline=top,
        sections=parts,
        first=first,
        seeds=spelt_seeds(first.seeds),
    )


def write_page(folder: Path, template: str, **contents: Any) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bandit_arena", "output"), autoescape=True
    )
    environment.globals.update(
        cells=tables.cells, numeric=tables.numeric, tidy=tables.without_blanks
    )
    page = environment.get_template(template).render(contents)
    write_atomically(folder / "report.html", inert(page, keep="\n").encode())
    return folder / "report.html"


def refuse_to_lose(folder: Path, new: Mapping[str, Record]) -> None:
    """A report may replace another only if it holds all of that one's runs."""
    for path in folder.glob("*results.npz"):
        now = new.get(path.name)
        if now is None or not holds(now, Record.load(path), now.played_in == folder.resolve()):
            raise FileExistsError(
                f"{folder} holds the report of another experiment, or of other data or code. "
                "Choose another folder, or delete that one."
            )


def holds(new: Record, old: Record, resumed: bool) -> bool:
    """If `new` was `resumed` in this folder, an agent's old runs were deleted to replace them."""
    if (old.title, old.game, old.kind) != (new.title, new.game, new.kind):
        return False
    rows = {seed: row for row, seed in enumerate(new.seeds)}
    if not set(old.seeds) <= rows.keys():
        return False
    if resumed:
        return old.runs.keys() <= new.runs.keys() | new.failures.keys()
    if not old.runs.keys() <= new.runs.keys():
        return False
    same_seeds = [rows[seed] for seed in old.seeds]
    for label, before in old.runs.items():
        for name in ("curves", "total_loss"):
            then = getattr(before, name)
            now = getattr(new.runs[label], name)[same_seeds]
            if np.abs(now - then).max() > 1e-7 * np.abs(then).max():  # more than a solver's gap
                return False
    return True


def refuse_to_overwrite(folder: Path, stems: set[str]) -> None:
    """Files with the names of a report's are the user's own, unless its results lie beside them."""
    if not folder.is_dir() or any(folder.glob("*results.npz")):
        return
    for path in sorted(folder.iterdir()):
        if path.stem in stems and path.suffix in SUFFIXES:
            raise FileExistsError(f"The report would overwrite {path}. Choose another folder.")


def leaderboard(results: Record, summary: pd.DataFrame, name: str) -> pd.DataFrame:
    own = (
        summary[summary["game"] == name].drop(columns="game")
        if "game" in summary
        else results.summary().reset_index()
    )
    return own.drop(columns=["kind", "seeds"]).sort_values("mean", kind="stable")


def spelt_seeds(seeds: list[int]) -> str:
    counted = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if counted else ", ".join(map(str, seeds))


def new_figure(width: float = 7.5, height: float = 4.2) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def figures(results: Record) -> Iterator[tuple[str, str, Figure]]:
    """(file name, caption, figure) for each figure of one game."""
    if not results.runs:
        return
    figure = new_figure()
    plots.plot_regret(results, figure.subplots())
    yield "regret", f"{results.measure} against the round", figure
    figure = new_figure(height=1.6 + 0.35 * len(results.runs))
    plots.plot_spread(results, figure.subplots())
    yield "spread", f"The spread of final {results.measure} over the seeds", figure
    followed = [
        label
        for label, runs in results.runs.items()
        if len(runs.probabilities) and label != "Uniform"
    ]
    if followed:
        figure = new_figure(height=0.8 + 1.9 * math.ceil(len(followed) / 2))
        plots.plot_probabilities(results, followed, figure)
        yield "probabilities", "Action probabilities over time, in one run", figure


def write_figures(results: Record, prefix: str) -> list[tuple[str, str]]:
    return [
        (caption, write_figure(Path(prefix + stem), figure))
        for stem, caption, figure in figures(results)
    ]


def write_replays(
    folder: Path, results: Record, replays: Mapping[str, pd.DataFrame]
) -> list[tuple[str, str]]:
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
    return [(caption, write_figure(folder / "weights", figure))]


def write_figure(stem: Path, figure: Figure) -> str:
    """Save a figure as PNG, PDF and SVG, and return the PNG as a data address for the page."""
    saved = {}
    for format in ("png", "pdf", "svg"):
        buffer = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            figure.savefig(buffer, format=format)
        figure.set_layout_engine("none")  # laid out once, for all three
        saved[format] = buffer.getvalue()
        write_atomically(Path(f"{stem}.{format}"), saved[format])
    return "data:image/png;base64," + base64.b64encode(saved["png"]).decode()


def write_table(stem: Path, table: pd.DataFrame) -> None:
    # The byte-order mark lets Excel read names with accents.
    write_atomically(Path(f"{stem}.csv"), tables.to_csv(table).encode("utf-8-sig"))
    write_atomically(Path(f"{stem}.md"), tables.to_markdown(tables.without_blanks(table)).encode())
    write_atomically(Path(f"{stem}.tex"), tables.to_latex(tables.without_blanks(table)).encode())

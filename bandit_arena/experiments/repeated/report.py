"""Writes a folder with the page, the figure and the tables of a self-play."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bandit_arena.experiments.repeated.figure import plot_all
from bandit_arena.output import report, tables
from bandit_arena.output.figures.saving import write_figure
from bandit_arena.output.figures.style import new_figure
from bandit_arena.output.record import installed_versions
from bandit_arena.output.writing import check_empty, check_writable, checked_formats
from bandit_envs.data.archives import write_atomically


def write_report(played: Any, folder: Path, command: str, formats: Iterable[str]) -> Path:
    formats = checked_formats(formats)
    check_empty(folder)
    check_writable(folder)
    in_full = {"seeds": played.by_seed().reset_index(), "curves": played.to_frame()}
    for name, table in in_full.items():  # first, so that no fault in drawing can lose them
        write_atomically(folder / f"{name}.csv", tables.to_csv(table).encode())
    strategies = played.strategy_table()
    summary = played.shown(played.summary()).reset_index()
    report.write_table(folder / "summary", summary)
    report.write_table(folder / "strategies", strategies)
    figure = new_figure()
    plot_all(played, figure)
    return report.write_page(
        folder,
        "self_play.html.jinja",
        title=played.title,
        played=played,
        figure=write_figure(folder / "self-play", figure, formats),
        frames={"After the last round": summary, "Strategies": strategies.round(4)},
        command=command,
        seeds=report.spelt_seeds(played.seeds),
        versions=installed_versions(),
    )

"""Writes a folder of results: one HTML page that opens offline, and its figures and tables."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from bandit_arena.output import tables
from bandit_arena.output.figures import saving
from bandit_arena.output.record import Record
from bandit_arena.output.writing import checked_formats, refuse_to_lose, refuse_to_overwrite
from bandit_envs.data.archives import write_atomically
from bandit_envs.text import inert

REPLAYED = ("rounds", "weights")


@dataclasses.dataclass(eq=False)
class Report:
    """What goes into the folder.

    Attributes:
        sections: The results, by the name of their game.
        exports: The tables to write, by file name. One is the "summary".
        latex: The summary as a paper would print it.
        overview: Tables for the top of the page, by heading.
        drawings: What draws each figure of the whole, by file name. The first opens the page, and
            the others follow the overview.
        figures: Which of `saving.DRAWINGS` each section gets.
        replays: Single runs by agent, to write round by round and to draw.
    """

    title: str
    sections: Mapping[str, Record]
    exports: dict[str, pd.DataFrame]
    latex: str
    overview: dict[str, pd.DataFrame] = dataclasses.field(default_factory=dict)
    drawings: dict[str, Callable[[], Any]] = dataclasses.field(default_factory=dict)
    figures: Sequence[str] = tuple(saving.DRAWINGS)
    replays: Mapping[str, pd.DataFrame] | None = None

    def write(self, place: str | os.PathLike[str], formats: Iterable[str]) -> Path:
        """Write everything, and return the page."""
        folder = Path(place)
        formats = checked_formats(formats)
        self.write_numbers(folder)  # first, so that no fault in drawing can lose them
        pictures = {
            name: saving.write_figure(folder / name, draw(), formats)
            for name, draw in self.drawings.items()
        }
        drawn = self.write_figures(folder, formats)
        sections = [
            {
                "name": name,
                "results": results,
                "leaderboard": self.leaderboard(name),
                "differences": results.differences(),
                "figures": figures,
            }
            for (name, results), figures in zip(self.sections.items(), drawn, strict=True)
        ]
        first = next(iter(self.sections.values()))
        return write_page(
            folder,
            "report.html.jinja",
            title=self.title,
            overview=self.overview,
            pictures=list(pictures.items()),
            sections=sections,
            first=first,
            seeds=spelt_seeds(first.seeds),
        )

    def write_numbers(self, folder: Path) -> None:
        files = {f"{prefix_of(name)}results.npz": one for name, one in self.sections.items()}
        refuse_to_lose(folder, files)
        stems = {"report", *self.exports, *(REPLAYED if self.replays else ())}
        stems |= {prefix_of(name) + figure for name in self.sections for figure in self.figures}
        refuse_to_overwrite(folder, stems | set(self.drawings))
        for file, results in files.items():
            results.save(folder / file)
        for name, table in self.exports.items():
            write_table(folder / name, table, self.latex if name == "summary" else None)

    def write_figures(self, folder: Path, formats: list[str]) -> list[list[saving.Picture]]:
        drawn = [
            saving.write_figures(results, self.figures, f"{folder}/{prefix_of(name)}", formats)
            for name, results in self.sections.items()
        ]
        if self.replays:
            first = next(iter(self.sections.values()))
            drawn[0] = saving.write_replays(folder, first, self.replays, formats) + drawn[0]
        return drawn

    def leaderboard(self, name: str) -> pd.DataFrame:
        summary = self.exports["summary"]
        if "game" in summary:
            own = summary[summary["game"] == name].drop(columns="game")
        else:
            own = self.sections[name].summary().reset_index()
        return own.drop(columns=["kind", "seeds"]).sort_values("mean", kind="stable")


def prefix_of(section: str) -> str:
    """How the names of its files begin."""
    return (
        re.sub(r"[^\w.+-]+", "-", section.replace(" = ", "-")).strip("-") + "-" if section else ""
    )


def write_page(folder: Path, template: str, **contents: Any) -> Path:
    loader = jinja2.PackageLoader("bandit_arena.output")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.globals["table"] = tables.to_html
    page = environment.get_template(template).render(contents)
    write_atomically(folder / "report.html", inert(page, keep="\n").encode())
    return folder / "report.html"


def spelt_seeds(seeds: list[int]) -> str:
    counted = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if counted else ", ".join(map(str, seeds))


def write_table(stem: Path, table: pd.DataFrame, latex: str | None = None) -> None:
    # The byte-order mark lets Excel read names with accents.
    write_atomically(Path(f"{stem}.csv"), tables.to_csv(table).encode("utf-8-sig"))
    write_atomically(Path(f"{stem}.md"), tables.to_markdown(table).encode())
    write_atomically(Path(f"{stem}.tex"), (latex or tables.to_latex(table)).encode())

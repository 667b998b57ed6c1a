"""What the commands print, and where they write."""

import itertools
import shlex
import sys
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from bandit_arena import tables
from bandit_arena.results import Results
from bandit_envs.adversaries import Adversary
from bandit_envs.data.portfolio import Portfolio
from bandit_envs.data.recorded import Recorded

HOME = Path("bandit-results")


def new_folder(name: str) -> Path:
    """A folder that holds nothing yet, so that no earlier result is overwritten."""
    HOME.mkdir(exist_ok=True)
    for number in itertools.count(1):
        try:
            (HOME / f"{name}-{number}").mkdir()
        except FileExistsError:
            continue
        break
    return HOME / f"{name}-{number}"


def say(text: str) -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


def print_table(table: pd.DataFrame, title: str) -> None:
    """Print every digit, however narrow the terminal. Notes go underneath."""
    notes = (
        [(row.agent, row.note) for row in table.itertuples() if row.note] if "note" in table else []
    )
    table = tables.without_blanks(table).drop(columns="note", errors="ignore")
    say(f"{title}\n")
    header, *rows = tables.cells(table, digits=7 if len(table.columns) <= 7 else 4)
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, number in zip(header, tables.numeric(table), strict=True):
        grid.add_column(name.replace("_", " "), justify="right" if number else "left")
    for row in rows:
        grid.add_row(*row)
    Console(markup=False, highlight=False, emoji=False, width=1000).print(grid)
    for agent, note in dict.fromkeys(notes):
        say(f"{agent!s}: {note!s}")


def print_results(results: Results, adversary: Adversary) -> None:
    table = results.summary().drop(columns=["kind", "seeds", "comparator_gap"])
    wealth = isinstance(adversary, Portfolio)
    if wealth:  # the geometric mean over the seeds
        table.insert(5, "wealth", np.exp(-table["total_loss"]))
    print_table(
        table.reset_index(),
        f"{results.title}\n{results.kind}: mean of {len(results.seeds)} seeds, and 95% interval",
    )
    runs = next(iter(results.runs.values()))
    if isinstance(adversary, Recorded) and runs.comparator:  # then every seed has the same one
        best, gap = runs.total_loss[0] - runs.curves[0, -1], runs.gap[0]
        money = f" (wealth {np.exp(-best):.6g})" * wealth
        proof = f", with a proved gap of {gap:.1e}" * bool(gap)
        say(f"\nBest in hindsight: {runs.comparator}\nIts total loss is {best:.9g}{money}{proof}.")


def conclude(
    report: Callable[[Path], Path], played: Collection[Results], out: Path | None, name: str
) -> None:
    """Write the report, with the command line that remakes it. Exit with 1 if an agent failed."""
    for results in played:
        results.command = shlex.join(["bandit-arena", *sys.argv[1:]])
    page = report(out or new_folder(name))
    say(f"\nOpen {page}. The figures, the tables (CSV too) and the results are beside it.")
    if any(results.failures for results in played):
        sys.exit(1)

"""Reads a game's matrices from arrays, DataFrames or files."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.data.doubts import OVERRIDE, doubt_columns
from bandit_envs.data.files.opening import open_file
from bandit_envs.data.loading import is_path, load
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Request

SEATS = ("row", "column")
MAX_ENTRIES = 10**6
NUMBER = r"[-+\N{MINUS SIGN}]?\d+(\.\d+)?"
PAIR = re.compile(rf"[(\[] *{NUMBER} *[,;] *{NUMBER} *[)\]]|^{NUMBER}(, +|,(?=\D)){NUMBER}$")
MAYBE_PAIR = re.compile(rf"{NUMBER},{NUMBER}$")
TOTAL = re.compile(r"(grand )?total|sum", re.IGNORECASE)
FRACTION = re.compile(r"[-+]?\d+/\d+")
LAYOUT = (
    "A game's file has one decimal number in each cell, and may name its rows and columns. If the "
    "game is not zero-sum, give each player's matrix in a file of its own."
)


def parts_of(losses: Any) -> list[Any]:
    """One matrix or two. A list of two rows is one."""
    if isinstance(losses, list | tuple):
        is_several = len(losses) > 0 and (is_path(losses[0]) or np.ndim(losses[0]) == 2)
    else:
        is_several = getattr(losses, "ndim", 2) == 3
    if not is_several:
        return [losses]
    first = losses[0]
    if len(losses) != 2 or (isinstance(first, list) and isinstance(first[0], tuple)):
        raise ValueError(
            "losses must be one matrix, or a pair of them with lists or arrays for rows. If each "
            "cell holds both players' losses, pass np.moveaxis(cells, -1, 0)."
        )
    return list(losses)


def read_matrix(source: Any, request: Request) -> Numbers:
    if not is_path(source) and not hasattr(source, "columns"):
        source = checks.finite("The matrix", source)
        if source.ndim != 2 or source.size == 0:
            raise ValueError(
                "The matrix needs a row for each action of the row player and a column for each "
                f"of the other's, but has shape {source.shape}."
            )
    lenient = dataclasses.replace(request, check=False)  # those doubts are about rounds
    table = read_file(source, lenient) if is_path(source) else load(source, lenient)
    if request.check:
        refuse_margins(table, request)
    checks.whole("The number of entries in the matrix", table.values.size, 1, MAX_ENTRIES)
    table.refuse(np.isnan(table.values), "but every pair of actions needs a loss.")
    return table


def read_file(path: Any, request: Request) -> Numbers:
    """The ways in which textbooks print a game must not pass for other numbers."""
    try:
        refuse_pairs(Path(path).expanduser(), request)
        table = load(path, request)
        steps = np.diff(np.asarray(table.row_names)[table.ordinals])
        if len(set(steps)) > 1 and steps.dtype.kind == "i":
            last = table.row(int(steps.argmax()))
            raise table.error(f"a blank line parts the matrix after {last}.")
    except ValueError as error:
        error.add_note(LAYOUT)
        raise
    return table


def refuse_pairs(path: Path, request: Request) -> None:
    """A cell such as (3,5) or 1/2 would be read as -3.5, or blamed on its column."""
    try:
        grid = open_file(path, request)
    except ValueError:
        return  # loading says why, with the file's name
    if not hasattr(grid, "header"):
        return
    ignored = grid.find_all(request.ignore)
    columns = [one for i, one in enumerate(grid.columns) if i not in ignored]
    cells = [str(cell) for one in columns if one.dtype.kind not in "biuf" for cell in one]
    cells += grid.names if request.header is None else []
    for cell in cells:
        if FRACTION.fullmatch(cell):
            raise ValueError(f"{path.name}: write {cell} as a decimal number.")
        if request.decimal is None and PAIR.search(cell):
            raise ValueError(f"{path.name}: the cell {cell[:40]!r} holds two numbers.")
    numeric = [cell for cell in cells if any(map(str.isdigit, cell)) and not cell[0].isalpha()]
    is_all_text = all(one.dtype.kind not in "biuf" for one in columns)
    if request.decimal is None and is_all_text and numeric and all(map(MAYBE_PAIR.match, numeric)):
        raise ValueError(
            f"{path.name}: each cell may be one number or two, as in {numeric[0]}. If it is one, "
            "pass decimal=','."
        )


def refuse_margins(table: Numbers, request: Request) -> None:
    """Numbers that name the rows, and a pivot table's totals, would pass for actions."""
    if not table.names or table.picked:
        return
    if TOTAL.fullmatch(table.names[-1]):
        ignore = request.ignoring([table.column(-1)])
        raise table.error(
            f"column {table.column(-1)} may hold totals. Leave it out with {ignore}, and a row of "
            f"totals with rows=slice(0, -1). {OVERRIDE}"
        )
    if table.index is not None and TOTAL.fullmatch(str(table.index[-1])):
        raise table.error(
            f"the last row may hold totals. Leave it out with rows=slice(0, -1). {OVERRIDE}"
        )
    first = table.values[:, 0]
    repeats_header = [f"{value:g}" for value in first] == list(table.names[1:])
    counts = len(first) > 2 and (np.diff(first) == 1).all() and first[0] in (0, 1)
    if table.positions[0] == 0 and table.index is None and (repeats_header or counts):
        raise doubt_columns(table, [0], f"column {table.column(0)} may name the rows.", request)


def account_of(table: Numbers, values: str) -> str:
    rows, columns = table.values.shape
    aside = f" Left out: {'; '.join(table.aside)}." if table.aside else ""
    return f"Read {rows} rows and {columns} columns of {values} from {table.source}.{aside}\n"


def agreed_labels(tables: list[Numbers]) -> dict[str, tuple[str, ...]]:
    first = tables[0]
    second = tables[-1]
    if first.values.shape != second.values.shape:
        raise ValueError(
            f"The two matrices have the shapes {first.values.shape} and {second.values.shape}. "
            "Both need a row for each action of the row player."
        )
    labels = {}
    for seat, size in zip(SEATS, first.values.shape, strict=True):
        given = {names for table in tables if (names := labels_of(table, seat))}
        if len(given) > 1:
            raise ValueError(
                f"The two matrices name their {seat}s differently. Both need a row for each action "
                "of the row player and a column for each of the other's, in one order."
            )
        labels[seat] = given.pop() if given else tuple(map(str, range(size)))
    return labels


def labels_of(table: Numbers, seat: str) -> tuple[str, ...]:
    names = table.names if seat == "column" else table.index
    return () if names is None else tuple(map(str, names))

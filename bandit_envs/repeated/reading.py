"""Reads a game's matrices from arrays, DataFrames or files."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.data.files.opening import open_file
from bandit_envs.data.loading import is_path, load
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Request

SEATS = ("row", "column")
MAX_ENTRIES = 10**6
PAIR = re.compile(r"[-+]?\d+,\d+")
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
    table = read_file(source, request) if is_path(source) else load(source, request)
    checks.whole("The number of entries in the matrix", table.values.size, 1, MAX_ENTRIES)
    table.refuse(np.isnan(table.values), "but every pair of actions needs a loss.")
    return table


def read_file(path: Any, request: Request) -> Numbers:
    """The ways in which textbooks print a game must not pass for other numbers."""
    try:
        table = load(path, request)
        steps = np.diff(np.asarray(table.row_names)[table.ordinals])
        if len(set(steps)) > 1 and steps.dtype.kind == "i":
            last = table.row(int(steps.argmax()))
            raise table.error(f"a blank line parts the matrix after {last}.")
        if request.header is None and any(map(FRACTION.fullmatch, table.names)):
            raise table.error("the first row has a fraction. If it is a name, pass header=True.")
        if request.decimal is None and holds_pairs(path, table, request):
            raise table.error(
                "each cell may be one number or two, as in 3,5. If it is one, pass decimal=','."
            )
    except ValueError as error:
        error.add_note(LAYOUT)
        raise
    return table


def holds_pairs(path: Any, table: Numbers, request: Request) -> bool:
    grid = open_file(Path(path).expanduser(), request)
    if isinstance(grid, np.ndarray) or not hasattr(grid, "header"):
        return False
    columns = [grid.columns[i].iloc[table.ordinals] for i in table.positions]
    return all(PAIR.fullmatch(str(cell)) for column in columns for cell in column)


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

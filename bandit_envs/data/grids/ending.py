"""Finds where a table ends, and what the rows below it are: remarks, totals or another table."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.data import doubts
from bandit_envs.data.cells import (
    NO_VALUE,
    has_digit,
    is_date,
    is_number,
    is_typed,
    is_word,
    to_numbers,
)
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.grids.index import (
    first_cells,
)
from bandit_envs.data.numbers import Numbers, listed
from bandit_envs.data.reading import Request

FOOTER_ROWS = 200


def split_at_end(grid: Grid, request: Request) -> tuple[Grid, Grid | None]:
    """The table, and the rows from the first that opens with a word where the others do not."""
    lead = grid.columns[0]
    first = first_cells(lead, 2)
    if is_typed(lead) or lead.dtype.kind == "M" or not first:
        return grid, None
    if all(map(is_word, first)):  # the rows have labels, so only the lack of numbers shows the end
        rows = rows_without_numbers(grid)
        ends = [row for row in rows if row >= len(grid) - FOOTER_ROWS and row > 0]
        ends = [row for row in ends if set(range(row, len(grid))) <= set(ends)]
        ends = first_unnumbered(lead) if request.check and not ends else ends
    else:
        odd = np.flatnonzero(~lead.str.match(r"[-+.]?\d").to_numpy(bool))
        ends = [row for row in odd[odd > 0][:FOOTER_ROWS] if opens_anew(grid, row, request)]
    if not ends:
        return grid, None
    return grid.take(slice(ends[0])), grid.take(slice(ends[0], None))


def first_unnumbered(labels: pd.Series[Any]) -> list[int]:
    """Where labels such as "Week 3" give way to a last few that have no number."""
    numbered = labels.str.contains(r"\d").to_numpy(bool)
    count = int(numbered.sum())
    return (
        [count] if max(3, len(labels) - 5) <= count < len(labels) and numbered[:count].all() else []
    )


def opens_anew(grid: Grid, row: int, request: Request) -> bool:
    cells = [str(column.iloc[row]) for column in grid.columns[: min(grid.width, 50)]]
    opening = next((cell for cell in cells if cell), "")
    is_code = opening.lower() in request.code_words or opening.startswith("=")
    if not is_word(opening) or is_code:
        return False
    # Beside numbers, a word with a digit may be a date in another language.
    return not any(map(is_number, cells)) or (opening == cells[0] and not has_digit(opening))


def rows_without_numbers(grid: Grid) -> list[int]:
    rows = np.arange(len(grid))
    for column in grid.columns[: grid.width]:
        if column.dtype.kind != "M" and len(rows):
            cells = column.iloc[rows]
            rows = rows[np.isnan(to_numbers(cells, ".")) & np.isnan(to_numbers(cells, ","))]
    return list(rows)


def with_footer_noted(
    grid: Grid, below: Grid | None, table: Numbers | None, request: Request
) -> Grid:
    """Raise unless each row below the table is a remark, or sums up the rows of `table`."""
    if below is None:
        return grid
    ordinals = below.columns[0].index
    kinds: dict[str, list[Any]] = {}
    for row, ordinal in enumerate(ordinals):
        cells = [str(column.iloc[row]) for column in below.columns[: below.width]]
        if row < FOOTER_ROWS and is_remark(grid, cells, ordinals[0]):
            kind: str | None = "footer"
        else:
            kind = summary_in(cells, table, request) if table and row < FOOTER_ROWS else None
        if kind is None:
            first = next(i for i, column in enumerate(below.columns) if str(column.iloc[0]))
            raise ValueError(
                f"{below.cell(ordinals[0], first)}, unlike the rows above it. If the table ends "
                f"there, pass rows=slice({grid.columns[0].index[0]}, {ordinals[0]}). If it starts "
                "below, pass skip_rows=... Otherwise mend the cell."
            )
        kinds.setdefault(kind, []).append(grid.row_names[ordinal])
    notes = [f"{listed('row', rows)} ({kind})" for kind, rows in kinds.items()]
    return dataclasses.replace(grid, aside=(*grid.aside, *notes))


def is_remark(grid: Grid, cells: list[str], first_ordinal: Any) -> bool:
    """Words alone. Right under the table, they must be too few to be a row of bad cells."""
    filled = [cell for cell in cells if cell.lower() not in NO_VALUE]
    if filled and (is_date(filled[0]) or is_number(filled[0])):
        return False
    gap = grid.row_names[first_ordinal] - grid.row_names[grid.columns[0].index[-1]]
    is_narrow = len(filled) < grid.width
    has_numbers = any(is_number(cell) or cell.startswith("=") for cell in filled)
    return not has_numbers and bool(gap > 1 or is_narrow)


def summary_in(cells: list[str], table: Numbers, request: Request) -> str | None:
    texts = pd.Series([cells[i] for i in table.positions], dtype=object)
    for decimal in request.decimal or ".,":
        row = to_numbers(texts, decimal, request.in_percent)
        if kind := doubts.summary_kind(table.values, row):
            return f"the {kind} of the others"
    return None

"""Refuses a grid that is not laid out with a row for each round and a column for each name."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.data import doubts
from bandit_envs.data.cells import (
    is_date,
    is_time,
)
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.grids.index import (
    clock_of,
)
from bandit_envs.data.grids.long import refuse_long
from bandit_envs.data.numbers import Numbers, likely_price, listed
from bandit_envs.data.reading import Request


def refuse_transposed(grid: Grid, played: list[int]) -> None:
    names = [grid.names[i] for i in played[-12:]]
    years = all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    if len(names) >= 3 and (years or all(is_date(name) and not is_time(name) for name in names)):
        raise ValueError(
            f"the header has dates, such as {names[-1]!r}, so the rounds may run across. Turn the "
            f"table, as pandas.read_csv(path, index_col=0).T does. {doubts.OVERRIDE}"
        )


def refuse_repeats(grid: Grid, played: list[int], dated: list[int], request: Request) -> None:
    if grid.is_pivoted:
        return
    clock = clock_of(grid, dated) if dated else None
    if clock is None:
        if request.columns is None:
            refuse_long(grid, played, dated, request)
    elif not is_rising(clock) and (again := clock.duplicated()).any():
        others = [i for i in range(len(grid.columns)) if i not in dated]
        refuse_long(grid, others, dated, request)
        raise ValueError(
            f"{grid.cell(again.idxmax(), dated[0])} for the second time, so the rows may not be "
            "one round each. Remove the repeat, or if each row is a round, pass check=False."
        )


def is_rising(clock: pd.Series[Any]) -> bool:
    """A quick proof that nothing repeats."""
    return bool((clock.array[1:] > clock.array[:-1]).all())


def refuse_crossed_header(grid: Grid, played: list[int]) -> None:
    """Several quantities for each of several names, as in a download of prices and volumes."""
    levels = list(zip(*(grid.header[i] for i in played), strict=False))
    varying = [list(dict.fromkeys(level)) for level in levels if len(set(level)) > 1]
    if len(varying) > 1 and all(len(level) < len(played) for level in varying):
        names = [name for level in varying for name in level]
        raise ValueError(
            f"the header crosses {listed('name', varying[0])} with {listed('name', varying[1])}, "
            f"so the columns are not all one quantity. Choose one, as in "
            f"columns=[{names[likely_price(names, 0)]!r}], or pass check=False to play them all."
        )


def refuse_bad_names(table: Numbers) -> None:
    for name, count in Counter(table.names).items():
        if name and count == 1:
            continue
        sharing = [table.positions[i] for i, one in enumerate(table.names) if one == name]
        if not name:
            row = int(np.isnan(table.values[:, table.names.index(name)]).argmin())
            raise ValueError(
                f"{table.row(row)} has a number in column {sharing[0]}, which has no name. "
                f"Name the column, or mend the row; or leave the column out with ignore={sharing}."
            )
        raise ValueError(
            f"{count} columns have the name {name!r}. Give each its own, or leave the later ones "
            f"out with ignore={sharing[1:]}."
        )

"""Takes the table out of a grid of cells: the columns that are played, in order of time."""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.data import doubts
from bandit_envs.data.cells import NO_VALUE, is_date, is_number, is_typed, is_word, to_numbers
from bandit_envs.data.grids.ending import split_at_end, with_footer_noted
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.grids.index import (
    DATES,
    clock_of,
    first_cells,
    in_time,
    is_index_name,
    role_of,
    usual_days,
)
from bandit_envs.data.grids.long import pivot, refuse_long
from bandit_envs.data.numbers import Numbers, chosen_rows, likely_price, listed
from bandit_envs.data.reading import Request


def from_grid(grid: Grid, request: Request) -> Numbers:
    rows, notes = chosen_rows(len(grid), request)
    grid, below = split_at_end(grid.take(rows, *notes) if request.rows else grid, request)
    if request.long is not None:
        grid = pivot(with_footer_noted(grid, below, None, request), request)
        below = None
    ignored = set(grid.find_all(request.ignore))
    asked = range(grid.width) if request.columns is None else grid.find_all(request.columns)
    picked = request.columns is not None and len(asked) == len(request.columns)
    exempt = ignored | set(() if request.columns is None else asked)
    first_key = grid.width if grid.is_pivoted else 0
    roles = {i: role_of(grid, i) for i in range(first_key, len(grid.columns)) if i not in exempt}
    played = [i for i in asked if i not in ignored and not roles.get(i)]
    dated = [i for i, role in roles.items() if role == DATES]
    if not played:
        raise ValueError("no column of numbers is left to play.")
    if request.check and not request.examples:
        refuse_repeats(grid, played, dated, ignored, request)
    if request.check and not picked:
        refuse_crossed_header(grid, played)

    table = grid.numbers(played, request)
    refuse_bad_names(table)
    notes = with_footer_noted(grid, below, table, request).aside
    keys = dated or [i for i, role in roles.items() if role and role != "remarks"]
    labels = clock_of(grid, keys) if keys else None
    table = dataclasses.replace(
        table,
        picked=picked,
        aside=(*notes, *columns_aside(grid, played, roles)),
        index=None if labels is None else pd.Index(labels, name=grid.names[keys[0]] or None),
    )
    if request.check and request.columns is None and not grid.is_pivoted:
        doubts.refuse_counters(table, list(map(is_index_name, table.names)), request)
    if not dated or labels is None or request.sort_dates is False:
        return table
    order, dates = in_time(grid, dated[0], labels, request)
    table = dataclasses.replace(table, days=usual_days(dates), is_dated=True)
    return table if (np.diff(order) > 0).all() else table.take(order)


def columns_aside(grid: Grid, played: list[int], roles: dict[int, str | None]) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for i in sorted(set(range(grid.width)) - set(played)):
        reasons.setdefault(roles.get(i) or "not asked for", []).append(grid.column(i))
    return [f"{listed('column', names)} ({why})" for why, names in reasons.items()]


def refuse_repeats(
    grid: Grid, played: list[int], dated: list[int], ignored: set[int], request: Request
) -> None:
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


def is_rising(clock: "pd.Series[Any]") -> bool:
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

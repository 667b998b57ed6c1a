"""Takes the table out of a grid of cells: the columns that are played, in order of time."""

import dataclasses

import numpy as np
import pandas as pd

from bandit_envs.arrays import Ints
from bandit_envs.data import doubts
from bandit_envs.data.grids.ending import split_at_end, with_footer_noted
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.grids.index import (
    DATES,
    ROUNDS,
    clock_of,
    countdown_in,
    in_time,
    is_index_name,
    role_of,
    usual_days,
)
from bandit_envs.data.grids.long import pivot
from bandit_envs.data.grids.shapes import (
    refuse_bad_names,
    refuse_crossed_header,
    refuse_repeats,
    refuse_transposed,
)
from bandit_envs.data.numbers import Numbers, chosen_rows, listed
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
    dated = [i for i, role in roles.items() if role in (DATES, ROUNDS)]
    if not played:
        raise ValueError("no column of numbers is left to play.")
    if request.check and not request.examples:
        refuse_repeats(grid, played, dated, request)
    if request.check and not picked:
        refuse_crossed_header(grid, played)
        if not dated:
            refuse_transposed(grid, played)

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
    if request.sort_dates is False:
        return table
    if dated and labels is not None:
        order, dates = in_time(grid, dated[0], labels, request)
        table = dataclasses.replace(table, days=usual_days(dates), is_dated=True)
    else:
        order = order_without_dates(grid, played, request)
    return table if (np.diff(order) > 0).all() else table.take(order)


def order_without_dates(grid: Grid, played: list[int], request: Request) -> Ints:
    """A first column or an index that is not played may still show that the newest row is first."""
    for i in [0, *range(grid.width, len(grid.columns))]:
        if i in played or (is_index_name(grid.names[i]) and role_of(grid, i) == "the index"):
            continue
        column = grid.columns[i]
        if (moments := countdown_in(column, grid.names[i])) is not None:
            return in_time(grid, i, column, request, [moments])[0]
    if request.sort_dates:
        for i in sorted(set(range(len(grid.columns))) - set(played)):
            if role_of(grid, i) in (DATES, ROUNDS):
                return in_time(grid, i, grid.columns[i], request)[0]
    return np.arange(len(grid))


def columns_aside(grid: Grid, played: list[int], roles: dict[int, str | None]) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for i in sorted(set(range(grid.width)) - set(played)):
        reasons.setdefault(roles.get(i) or "not asked for", []).append(grid.column(i))
    return [f"{listed('column', names)} ({why})" for why, names in reasons.items()]

"""Long tables, which have a row for each value: (round, name, value)."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bandit_envs.data.cells import NO_VALUE, is_date, is_number
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.grids.index import first_cells, in_time
from bandit_envs.data.numbers import likely_price, listed
from bandit_envs.data.reading import Request, check_size

KEY_COLUMNS = 5  # how many are tried as the round and the name


def pivot(grid: Grid, request: Request) -> Grid:
    """A row for each round, in order of time, and a column for each name."""
    assert request.long is not None
    when, who, what = (grid.find(column)[0] for column in request.long)
    if len({when, who, what}) < 3:
        raise ValueError(f"long takes three different columns, not {request.long}.")
    keys = pd.DataFrame({i: grid.columns[i] for i in (when, who)})
    for i in (when, who):
        if (blank := grid.columns[i].astype(str).isin(["", "nan", "NaT"]) | keys[i].isna()).any():
            raise ValueError(f"{grid.cell(blank.idxmax(), i)}, so its value has no place. Mend it.")
    if (again := keys.duplicated()).any():
        raise ValueError(
            f"{grid.cell(again.idxmax(), who)} for the second time in one round. A long table has "
            "one row for each round and name: remove the repeat, or cut it off with rows=."
        )
    rounds, _ = keys[when].factorize()
    places, names = keys[who].factorize()
    clock = keys[when].drop_duplicates()
    check_size(len(clock), len(names))
    values = np.full((len(clock), len(names)), np.nan)
    values[rounds, places] = grid.numbers([what], request).values[:, 0]
    columns = [*values.T]
    header = [(str(name),) for name in names]
    used = [when, who, what]
    if isinstance(request.outcome, int) or request.outcome in grid.names:
        used += grid.find(request.outcome)
        columns.append(outcome_of_each_round(grid, used[-1], rounds, request))
        header.append((grid.names[used[-1]],))
    if request.sort_dates is False:
        order = np.arange(len(clock))
    elif is_time_like(first_cells(clock)):
        order, _ = in_time(grid, when, clock, dataclasses.replace(request, sort_dates=True))
    else:
        order = np.arange(len(clock))
        refuse_unclear_order(grid, when, rounds, places)
    clock = clock.iloc[order].reset_index(drop=True)
    unused = [grid.column(i) for i in range(grid.width) if i not in used]
    return Grid(
        columns=[*(pd.Series(column[order]) for column in columns), clock],
        header=[*header, (grid.names[when],)],
        width=len(columns),
        row_names=clock.astype(str).to_numpy(),
        aside=(*grid.aside, *([f"{listed('column', unused)} (long=)"] if unused else [])),
        is_pivoted=True,
    )


def refuse_unclear_order(grid: Grid, when: int, rounds: np.ndarray, places: np.ndarray) -> None:
    """Rounds that are words keep the order in which they first come, if every name agrees."""
    falls = pd.Series(rounds, grid.columns[when].index).groupby(places).diff() < 0
    if falls.any():
        raise ValueError(
            f"{grid.cell(falls.idxmax(), when)}, and the order of such rounds is not clear. "
            "Write them as dates or numbers, or put the rows in order of time."
        )


def is_time_like(cells: list[str]) -> bool:
    return bool(cells) and all(is_date(cell) or is_number(cell) for cell in cells)


def outcome_of_each_round(grid: Grid, i: int, rounds: np.ndarray, request: Request) -> np.ndarray:
    outcomes = pd.Series(grid.numbers([i], request).values[:, 0], grid.columns[i].index)
    groups = outcomes.groupby(rounds)
    if (differs := outcomes.notna() & (outcomes != groups.transform("first"))).any():
        raise ValueError(
            f"{grid.cell(differs.idxmax(), i)}, but an earlier row of that round has another "
            "outcome. Mend it, or if these are several series, play one at a time."
        )
    return groups.first().to_numpy()


def refuse_long(grid: Grid, used: Sequence[int], dated: Sequence[int], request: Request) -> None:
    """Two columns that repeat, but never together, say where each value belongs."""
    tried = dict.fromkeys([*dated[:1], *used[:20], *used[-2:]])
    keys = list(itertools.islice((i for i in tried if could_be_key(grid, i)), KEY_COLUMNS))
    counts = {i: grid.columns[i].nunique() for i in keys}
    pairs = itertools.combinations(keys, 2)
    for when, who in sorted(pairs, key=lambda pair: counts[pair[0]] * counts[pair[1]]):
        cells = counts[when] * counts[who]
        full = len(grid) >= 6 and cells <= 1.25 * len(grid)
        if max(counts[when], counts[who]) == len(grid) or cells < len(grid):
            continue
        if not (full or when in dated[:1]) or who in dated:
            continue
        if pd.DataFrame({i: grid.columns[i] for i in (when, who)}).duplicated().any():
            continue
        if not is_time_like(first_cells(grid.columns[when])):
            when, who = who, when
        taken = [when, who, *dated, *(i for i in used if grid.names[i] == request.outcome)]
        values = [i for i in used if i not in taken and holds_numbers(grid, i)]
        if values:
            raise ValueError(long_advice(grid, when, who, values, dated))


def could_be_key(grid: Grid, i: int) -> bool:
    cells = list(map(str, grid.columns[i].array[:10]))
    if any(cell.lower() in NO_VALUE for cell in cells):
        return False
    return not any(is_number(cell) and not re.fullmatch(r"\d+(\.0)?", cell) for cell in cells)


def holds_numbers(grid: Grid, i: int) -> bool:
    return any(map(is_number, first_cells(grid.columns[i])))


def long_advice(grid: Grid, when: int, who: int, values: list[int], dated: Sequence[int]) -> str:
    what = values[likely_price([grid.names[i] for i in values])]
    pair = f"{grid.column(when)}, {grid.column(who)}"
    advice = (
        f"columns {pair} each repeat, but never together, so this looks like a long table with a "
        f"row for each value. Pass long=({pair}, {grid.column(what)}) to name its round, name and "
        "value."
    )
    if len(values) > 1 or holds_numbers(grid, who):
        undated = ", ".join(grid.column(i) for i in (when, who) if i not in dated)
        advice += (
            " If instead the two only say when, as a date and an hour do, and each row is a round, "
            f"pass ignore=[{undated}]{' and check=False' if when in dated else ''}."
        )
    return advice

"""Tells the columns that say which round it is from those that say what happened in it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.arrays import Ints
from bandit_envs.data.cells import (
    NO_VALUE,
    TEXT,
    has_digit,
    is_date,
    is_number,
    is_time,
    is_typed,
    readings_of_dates,
)
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.reading import Reading

CLOCK_NAME = re.compile(r"round|step|date|datetime|timestamp", re.I)
INDEX_NAME = re.compile(rf"|#|unnamed: \d+|index|idx|id|row|{CLOCK_NAME.pattern}", re.I)
REMARKS = re.compile(r"(remark|note|comment)s?", re.I)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
AMOUNT = r"\d[.,]\d|^[A-Z]{0,3}[$€£¥] ?\d|^[A-Z]{3} ?\d"
DATES = "dates"
ROUNDS = "the count of time"


def first_cells(column: pd.Series[Any], count: int = 3) -> list[str]:
    cells = map(str, column.iloc[: 10 * count])
    return [cell for cell in cells if cell.lower() not in NO_VALUE][:count]


def is_index_name(name: str | None) -> bool:
    return bool(name and INDEX_NAME.fullmatch(name))


def is_compact_date(cell: Any) -> bool:
    return COMPACT_DATE.fullmatch(str(cell).removesuffix(".0")) is not None


def role_of(grid: Grid, i: int) -> str | None:
    """Why column i is no data, if it names or annotates the rows. In doubt, it does not."""
    column = grid.columns[i]
    name = grid.header[i][-1] if grid.header[i] else None
    if name and REMARKS.fullmatch(name):
        is_data = column.notna().any() if is_typed(column) else all(map(is_number, column))
        return None if is_data else "remarks"
    middle = column.iloc[len(column) // 2]
    if is_compact_date(middle) and all(map(is_compact_date, first_cells(column, 30))):
        return DATES
    if is_typed(column) and 0 < i < grid.width and not is_index_name(name):
        return None
    first = first_cells(column)
    if any(map(is_time, first)):
        return DATES if tells_time(grid, i) else None
    if any(map(is_date, first)):
        return DATES
    if i >= grid.width:
        is_clock = name is not None and CLOCK_NAME.fullmatch(name)
        return (is_clock and counting_role(column, str(name))) or "the index"
    named_so = is_index_name(name) or (i == 0 and name == "")
    if not first or not (named_so or i == 0):
        return None
    if not is_number(first[0]):
        return "labels" if are_labels(column) else None
    return counting_role(column, name or "") if named_so else None


def tells_time(grid: Grid, i: int) -> bool:
    """A column such as 12:30 may hold durations. A time of day leads, or parts one date's rows."""
    if i == 0 or i >= grid.width:
        return True
    dates = grid.columns[i - 1]
    follows_dates = any(is_date(cell) and not is_time(cell) for cell in first_cells(dates))
    return follows_dates and (not dates.is_unique or grid.columns[i].nunique() == 1)


def are_labels(column: pd.Series[Any]) -> bool:
    if len(column) < 2 or not column.is_unique or column.str.contains(AMOUNT).all():
        return False
    return all(cell[:1].isalpha() or is_date(cell) for cell in column)


def counting_role(column: pd.Series[Any], name: str) -> str | None:
    for numbers in readings_of_dates(column):
        ordered = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
        if CLOCK_NAME.fullmatch(name):
            return ROUNDS if ordered else None
        bare = not name or name.lower().startswith("unnamed")  # pandas' own, which may be shuffled
        if (numbers % 1 == 0).all() and numbers.is_unique and (ordered or bare):
            return "the index"
    return None


def clock_of(grid: Grid, dated: list[int]) -> pd.Series[Any]:
    """The first column of dates, with the time of day if that has a column of its own."""
    i = dated[0]
    column = grid.columns[i]
    if i + 1 in dated and any(map(is_time, first_cells(grid.columns[i + 1]))):
        return column.astype(str).astype(TEXT) + " " + grid.columns[i + 1]
    return column


def in_time(
    grid: Grid, i: int, clock: pd.Series[Any], reading: Reading, readings: Any = None
) -> tuple[Ints, Any]:
    """The order of the rows in time, and their dates in it. Rows move only if the user asked."""
    readings = readings_of_dates(clock) if readings is None else readings
    if not readings:
        raise unreadable_date(grid, i)
    for dates in readings:
        if dates.is_monotonic_increasing:
            return np.arange(len(clock)), dates
    if not reading.sort_dates:
        falls = [(one.diff() < one.diff().iloc[1] * 0).to_numpy() for one in readings]
        ordinal = clock.index[max(int(one.argmax()) for one in falls)]
        raise ValueError(
            f"{grid.cell(ordinal, i)}, so time runs backwards. Pass sort_dates=True to play the "
            "oldest first, or sort_dates=False to keep this order."
        )
    for dates in readings:
        if dates.is_monotonic_decreasing:
            return np.arange(len(clock))[::-1], dates[::-1]
    order, *rivals = (np.asarray(one.argsort(kind="stable")) for one in readings)
    if rivals and not np.array_equal(order, rivals[0]):
        raise ValueError(
            f"column {grid.column(i)} could be day-first or month-first. Write dates as 2024-01-31."
        )
    return order, readings[0].iloc[order]


def countdown_in(column: pd.Series[Any], name: str) -> pd.Series[Any] | None:
    """The numbers in a column that is not played, if they look like time and it runs backwards."""
    first = first_cells(column, 1)
    if not first or len(column) < 3:
        return None
    if is_number(first[0]) or is_date(first[0]):
        readings = readings_of_dates(column)
    else:  # such as "Week 12", or a month in another language and its year
        digits = r"(?P<n>(?:19|20)\d\d|\d+$)"
        readings = readings_of_dates(column.str.extract(digits)["n"].fillna(""))
    for moments in readings:
        is_position = is_typed(moments) and not name and moments.iloc[-1] < 1900
        if moments.is_monotonic_decreasing and moments.nunique() > 1 and not is_position:
            return moments
    return None


def unreadable_date(grid: Grid, i: int) -> ValueError:
    column = grid.columns[i]
    for ordinal, cell in column.items():
        if has_digit(str(cell)):
            continue
        if ordinal == column.index[0]:
            cure = f"starts below it, pass rows=slice({ordinal + 1}, {column.index[-1] + 1})"  # type: ignore[operator]
        else:
            cure = f"ends above it, pass rows=slice({column.index[0]}, {ordinal})"
        return ValueError(
            f"{grid.cell(ordinal, i)}, so it has no date. Mend it, or if the table {cure}."
        )
    return ValueError(
        f"the dates in column {grid.column(i)} cannot all be read. Write them as 2024-01-31, or if "
        "the oldest is first, pass sort_dates=False."
    )


def usual_days(dates: pd.Series[Any]) -> float | None:
    if dates.dtype.kind != "M" and is_compact_date(dates.iloc[0]):
        dates = pd.to_datetime(
            dates.iloc[:100].map("{:.0f}".format), format="%Y%m%d", errors="coerce"
        )
    if dates.dtype.kind != "M" or len(dates) < 2:
        return None
    return float(dates.diff().median() / pd.Timedelta(days=1))

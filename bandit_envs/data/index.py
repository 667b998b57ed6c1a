"""Tells the columns that say which round it is from those that say what happened in it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.arrays import Ints
from bandit_envs.data.cells import is_date, is_number, readings_of_dates
from bandit_envs.data.sources import Numbers, Reading

CLOCK_NAME = re.compile(r"round|step|date|datetime|timestamp", re.I)
INDEX_NAME = re.compile(rf"|#|unnamed: \d+|index|idx|id|row|{CLOCK_NAME.pattern}", re.I)
REMARKS = re.compile(r"(remark|note|comment)s?", re.I)
TOTAL = re.compile(r"(grand )?totals?\b|sum\b|mean\b|average\b", re.I)


def holds_dates(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind not in "biuf" and any(is_date(str(cell)) for cell in column.iloc[:3])


def is_index(column: "pd.Series[Any]", table: Numbers, i: int) -> bool:
    """Whether column number i names or annotates the rows. In doubt, it does not."""
    name = table.names[i] if table.names else None
    if holds_dates(column):
        return True
    if name and REMARKS.fullmatch(name):
        return not all(is_number(str(cell)) for cell in column)
    named_so = name is not None and bool(INDEX_NAME.fullmatch(name)) and (i == 0 or name != "")
    if not named_so and i > 0:
        return False
    texts = column.astype(str).fillna("")
    if not is_number(texts.iloc[0]):
        amounts = texts.str.contains(r"\d[.,]\d|^[A-Z]{0,3}[$€£¥] ?\d|^[A-Z]{3} ?\d").all()
        labels = texts.str.match(r"[^\W\d]").all() and texts.is_unique and len(texts) > 1
        return bool(labels and not amounts and not texts.str.match(TOTAL).any())
    if not named_so or not all(map(is_number, texts)):
        return False
    (numbers,) = readings_of_dates(texts)
    ordered = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    if name and CLOCK_NAME.fullmatch(name):
        return ordered
    bare = not name or name.lower().startswith("unnamed")  # pandas' own, which may be shuffled
    return bool((numbers % 1 == 0).all()) and numbers.is_unique and (ordered or bare)


def find_clock(
    frame: pd.DataFrame, table: Numbers, aside: list[int]
) -> "tuple[str, pd.Series[Any]] | None":
    """The place and the cells of whatever gives the order of time. Row labels and ids need not."""
    if is_date(str(frame.index[0])):
        return "the index", frame.index.astype(str).to_series()
    for i in aside:
        column = frame.iloc[:, i]
        name = table.names[i] if table.names else ""
        if (
            holds_dates(column)
            or CLOCK_NAME.fullmatch(name)
            or re.fullmatch(r"(19|20)\d{6}", str(column.iloc[0]))
        ):
            if i + 1 in aside and re.match(r"\d\d?:\d\d", str(frame.iloc[0, i + 1])):
                column = column.astype(str) + " " + frame.iloc[:, i + 1].astype(str)
            return f"column {table.column(i)}", column
    return None


def refuse_counters(table: Numbers) -> None:
    """A column of day numbers would pass for an arm, and a row of totals for a round."""
    values = table.values
    n = len(table.values)
    steps = np.diff(values, axis=0)
    whole = (values == np.round(values)).all(0)
    leading = np.asarray(table.positions) == table.positions[0]
    by_one = (steps == 1).all(0) | (steps == -1).all(0)
    steady = (steps > 0).all(0) | (steps < 0).all(0)
    from_start = np.isin(values.min(0), (0, 1)) | ~whole.all()
    counts = (by_one & (n >= 8)) | (
        leading & ((by_one & from_start & (n >= 3)) | (steady & (n >= 8)))
    )
    even = leading & steady & (n >= 8) & np.isclose(steps, steps[:1], 1e-6, 0).all(0)
    named = np.array([bool(name and INDEX_NAME.fullmatch(name)) for name in table.names] or False)
    for i in np.flatnonzero((whole & (counts | named)) | even)[:1]:
        table.refuse(
            (np.arange(len(whole)) == i)[None],
            f"and the column could be an index or data. Drop it with "
            f"ignore=[{table.column(i)}], or list the columns to play with columns=[...].",
        )
    if n > 3 and not whole.all() and values[-1].all() and values.shape[1] > 1:
        others = values[:-1]
        for name, summary in {"sum": others.sum(0), "mean": others.mean(0)}.items():
            distance = np.abs(values[-1] - summary)
            if not (distance <= 1e-6 * np.abs(summary)).all():
                continue
            spread = np.ptp(others, axis=0)  # at a high level, every row is close to the mean
            if (distance <= 1e-4 * spread).all() and spread.all():
                raise ValueError(
                    f"{table.source}row {table.row_numbers[-1]} is the {name} of the others. "
                    "Remove it, or if it is a round, list the columns to play with columns=[...]."
                )


def order_of(where: str, clock: "pd.Series[Any]", table: Numbers, reading: Reading) -> Ints:
    """The rows in order of time: as they stand, unless the user asked for sorting."""
    readings = readings_of_dates(clock)
    if not readings:
        row = next((i for i, cell in enumerate(clock) if not is_date(str(cell))), 0)
        raise ValueError(
            f"{table.source}row {table.row_numbers[row]}, {where} has {clock.iloc[row]!r}, and the "
            "dates cannot all be read. Mend it, or pass sort_dates=False to keep this order."
        )
    orders: Sequence[Ints] = [np.argsort(one.to_numpy(), kind="stable") for one in readings]
    if any(one.is_monotonic_increasing for one in readings):
        return np.arange(len(clock))
    if reading.sort_dates:
        backwards = [
            order
            for one, order in zip(readings, orders, strict=True)
            if one.is_monotonic_decreasing
        ]
        if backwards or np.array_equal(orders[0], orders[-1]):
            return (backwards or orders)[0]
        raise ValueError(
            f"{table.source}{where} could be day-first or month-first. Write dates as 2024-01-31."
        )
    row = max(int((one.to_numpy()[1:] < one.to_numpy()[:-1]).argmax()) + 1 for one in readings)
    raise ValueError(
        f"{table.source}row {table.row_numbers[row]}, {where} has {clock.iloc[row]}, so time runs "
        "backwards. Pass sort_dates=True to play the oldest first, or False to keep this order."
    )

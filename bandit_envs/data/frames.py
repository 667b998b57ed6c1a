"""Finds the columns of numbers in a table, and sets its dates and its index aside."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.arrays import Floats, Ints
from bandit_envs.data.cells import TEXT, is_date, is_number, readings_of_dates, reads_as, to_numbers
from bandit_envs.data.sources import Numbers, Reading

INDEX_NAME = re.compile(
    r"|#|unnamed: \d+|index|idx|id|row|round|step|date|datetime|timestamp", re.I
)
REMARKS = re.compile(r"(remark|note|comment)s?", re.I)
TOTAL = re.compile(r"(grand )?totals?\b|sum\b|mean\b|average\b", re.I)


def from_frame(frame: Any, reading: Reading, source: str = "", row_numbers: Any = None) -> Numbers:
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    if frame.size == 0:
        raise ValueError(f"{source}the table has no rows of data.")
    names = tuple(map(str, frame.columns))
    unnamed = list(frame.columns) == list(range(len(names)))
    rows = range(len(frame)) if row_numbers is None else row_numbers
    table = Numbers(
        np.empty(frame.shape), () if unnamed else names, rows, range(len(names)), source
    )

    chosen = reading.chosen(names)
    wanted = set() if reading.columns is None else set(chosen)
    ignored = set(replace(reading, columns=reading.ignore, ignore=()).chosen(names))
    others = [i for i in range(len(names)) if i not in wanted | ignored]
    aside = [i for i in others if is_index(frame.iloc[:, i], table, i)]
    columns = [i for i in chosen if i not in aside]

    clocks = {
        f"column {table.column(i)}": frame.iloc[:, i]
        for i in aside
        if is_clock(frame.iloc[:, i], names[i])
    }
    if row_numbers is None and is_date(str(frame.index[0])):
        clocks = {"the index": frame.index.astype(str).to_series()} | clocks
    table = table.keep(columns)
    table = replace(table, values=read_values(frame.iloc[:, columns], table, reading))
    if reading.columns is None:
        refuse_counters(table)
    refuse_bad_names(table)
    if not clocks or reading.sort_dates is False:
        return table
    order = order_of(*next(iter(clocks.items())), table, reading)
    return replace(table, values=table.values[order], row_numbers=np.asarray(rows)[order].tolist())


def is_index(column: "pd.Series[Any]", table: Numbers, i: int) -> bool:
    """Whether the column names or annotates the rows, rather than saying what happened in them."""
    if column.dtype.kind not in "biuf" and any(is_date(str(cell)) for cell in column.iloc[:3]):
        return True
    if table.names and REMARKS.fullmatch(table.names[i]):
        return not all(is_number(str(cell)) for cell in column)
    named_so = bool(table.names and INDEX_NAME.fullmatch(table.names[i]))
    if not named_so and i > 0:
        return False
    texts = column.astype(str).fillna("")
    if is_number(texts.iloc[0]):
        return (
            named_so
            and (i == 0 or bool(table.names[i]))
            and bool(texts.str.fullmatch(r"\d+(\.0)?").all())
        )
    labels = texts.str.match(r"[^\W\d]").all() and texts.is_unique and len(texts) > 1
    return (
        bool(labels)
        and not texts.str.match(TOTAL).any()
        and not texts.str.match(r"[A-Z]{3} ?\d").all()
    )


def is_clock(column: "pd.Series[Any]", name: str) -> bool:
    """Whether an index gives the order of time. Row labels and ids need not."""
    if is_number(str(column.iloc[0])):
        return name.lower() in ("round", "step", "date", "datetime", "timestamp")
    return any(is_date(str(cell)) for cell in column.iloc[:3])


def read_values(frame: pd.DataFrame, table: Numbers, reading: Reading) -> Floats:
    typed = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    values = np.empty(frame.shape)
    values[:, typed] = frame.iloc[:, typed].to_numpy(float, na_value=np.nan)
    if typed.all():
        return values
    texts = np.flatnonzero(~typed).tolist()
    cells = pd.concat([frame.iloc[:, i].astype(TEXT).fillna("") for i in texts], ignore_index=True)

    def complain(marks: Any, why: str) -> ValueError:
        row, i = np.argwhere(marks.reshape(len(texts), -1).T)[0]
        cell = cells.iloc[i * len(frame) + row]
        place = f"{table.source}row {table.row_numbers[row]}, column {table.column(texts[i])}"
        return ValueError(f"{place} {f'has {cell!r}' if cell else 'is empty'}, {why}")

    commas = cells.str.contains(",").any() or frame.attrs.get("delimiter") == ";"
    marks = [reading.decimal] if reading.decimal else [".", ","] if commas else ["."]
    if len(marks) == 2:  # a cell that only one mark can read settles it, and spares a slow pass
        fitting = [mark for mark in marks if all(reads_as(cell, mark) for cell in cells.iloc[:100])]
        marks = fitting or marks
    best, *rival = sorted(
        (to_numbers(cells, mark) for mark in marks), key=lambda one: np.isnan(one).sum()
    )
    if np.isnan(best).any():
        raise complain(
            np.isnan(best),
            "where a number should be. Mend the cell, or drop the column with ignore=[...]. "
            "If the row is a header or a title, pass header=True or skip_rows=...",
        )
    if rival and not np.isnan(rival[0]).any() and (best != rival[0]).any():
        raise complain(
            best != rival[0], "which can be read two ways. Pass decimal='.' or decimal=','."
        )
    values[:, texts] = best.reshape(len(texts), -1).T
    return values


def refuse_counters(table: Numbers) -> None:
    """A column of day numbers would pass for an arm, and a row of totals for a round."""
    values, n = table.values, len(table.values)
    steps, whole = np.diff(values, axis=0), (values == np.round(values)).all(0)
    leading = np.asarray(table.positions) == table.positions[0]
    by_one = (steps == 1).all(0) | (steps == -1).all(0)
    steady = (steps > 0).all(0) | (steps < 0).all(0)
    from_start = np.isin(values.min(0), (0, 1)) | ~whole.all()
    counts = (by_one & (n >= 8)) | (
        leading & ((by_one & from_start & (n >= 3)) | (steady & (n >= 8)))
    )
    for i in np.flatnonzero(whole & counts)[:1]:
        table.refuse(
            (np.arange(len(whole)) == i)[None],
            f"and the column goes on counting, so it could be an index or data. Drop it with "
            f"ignore=[{table.column(i)}], or list the columns to play with columns=[...].",
        )
    if (
        n > 3
        and not whole.all()
        and values[-1].all()
        and np.allclose(values[-1], values[:-1].sum(0), 1e-6, 0)
    ):
        raise ValueError(
            f"{table.source}row {table.row_numbers[-1]} is the sum of the others. Remove it."
        )


def refuse_bad_names(table: Numbers) -> None:
    for name, count in Counter(table.names).items():
        if count > 1 or not name:
            raise ValueError(
                f"{table.source}{count} column(s) of numbers have the name {name!r}. Give each its "
                "own name, or drop them by number with ignore=[...]."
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

"""Reads the columns of numbers in a DataFrame, whether they are typed or still text."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.arrays import Floats
from bandit_envs.data.cells import TEXT, reads_as, to_numbers
from bandit_envs.data.index import find_clock, is_index, order_of, refuse_counters
from bandit_envs.data.sources import Numbers, Reading


def from_frame(frame: Any, reading: Reading, source: str = "", row_numbers: Any = None) -> Numbers:
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    if frame.size == 0:
        raise ValueError(f"{source}the table has no rows of data.")
    names = tuple(map(str, frame.columns))
    unnamed = list(frame.columns) == list(range(len(names)))
    rows = range(len(frame)) if row_numbers is None else row_numbers
    table = Numbers(
        np.empty(frame.shape), () if unnamed else names, rows, range(len(names)), len(names), source
    )

    chosen = reading.chosen(names)
    wanted = set() if reading.columns is None else set(chosen)
    ignored = set(replace(reading, columns=reading.ignore, ignore=()).chosen(names))
    others = [i for i in range(len(names)) if i not in wanted | ignored]
    aside = [i for i in others if is_index(frame.iloc[:, i], table, i)]
    columns = [i for i in chosen if i not in aside]

    clock = find_clock(frame, table, aside)
    table = table.keep(columns)
    table = replace(table, values=read_values(frame.iloc[:, columns], table, reading))
    if reading.columns is None:
        refuse_counters(table)
    refuse_bad_names(table)
    if clock is None or reading.sort_dates is False:
        return table
    order = order_of(*clock, table, reading)
    return replace(table, values=table.values[order], row_numbers=np.asarray(rows)[order].tolist())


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

    commas = cells.str.contains(",", regex=False).any() or frame.attrs.get("delimiter") == ";"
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


def refuse_bad_names(table: Numbers) -> None:
    for name, count in Counter(table.names).items():
        if count > 1 or not name:
            raise ValueError(
                f"{table.source}{count} column(s) of numbers have the name {name!r}. Give each its "
                "own name, or drop them by number with ignore=[...]."
            )

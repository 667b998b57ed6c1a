"""Finds where the table starts in a grid of text, and whether its first row holds names."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.data.cells import TEXT, is_date, is_number
from bandit_envs.data.index import INDEX_NAME
from bandit_envs.data.sources import Reading


def find_table(grid: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The table as text, indexed by line. Without a header, its columns are numbered."""
    stripped = pd.DataFrame({i: grid[i].astype(TEXT).fillna("").str.strip() for i in grid})
    cells: Any = stripped.set_axis(range(1, len(grid) + 1)).iloc[reading.skip_rows :]
    filled = (cells != "").to_numpy(bool)
    cells = cells[filled.any(1)]
    filled = filled[filled.any(1)]
    if cells.empty:
        raise ValueError("there is no table in it.")
    # The table starts at the first row as wide as the usual one; an index may have no name.
    usual = filled[len(filled) // 2 :].mean(0) > 0.5
    needed = np.flatnonzero(usual)[int(usual.sum() > 1) :]
    first = int(filled[:, needed].all(1).argmax())
    while starts_anew(cells, first, usual):
        first += 1
    titles = cells.iloc[:first]
    cells = cells.iloc[first:, np.flatnonzero(filled[first:].any(0))]
    header = reading.header if reading.header is not None else has_header(cells)
    numbered = all(is_number(cell) for cell in cells.iloc[0].iloc[1:]) and cells.shape[1] > 1
    for line, *row in titles.itertuples():
        opening = next(cell for cell in row if cell)
        wide = 2 * sum(map(bool, row)) > usual.sum()
        if (
            is_number(opening)
            or (is_date(opening) and wide)
            or (numbered and (wide or reading.header is None))
        ):
            problem = (
                f"row {line} has fewer cells than the rows below it. Fill it in, or if it is a "
                f"title, pass skip_rows={cells.index[0] - 1}."
            )
            if cells.shape[1] == 2:
                problem += " If the commas are decimal marks, pass decimal=','."
            raise ValueError(problem)
    names = [" ".join(name.split()) for name in cells.iloc[0]] if header else range(cells.shape[1])
    return pd.DataFrame(cells.iloc[int(header) :].set_axis(names, axis=1))


def starts_anew(cells: pd.DataFrame, row: int, usual: Any) -> bool:
    """Whether `row` is still the title: text above a header, and unlike a header itself."""
    if row + 2 >= len(cells) or is_number(cells.iloc[row].iloc[0]):
        return False
    wordy = [
        not any(map(is_number, cells.iloc[i])) for i in range(row + 1, min(row + 9, len(cells)))
    ]
    headers = [row + 1 + i for i, text in enumerate(wordy) if text]
    if not headers or is_date(cells.iloc[row].iloc[0]) or is_date(cells.iloc[headers[-1]].iloc[0]):
        return False
    set_apart = cells.index[headers[-1]] - cells.index[row] > headers[-1] - row
    all_titles = not any(is_number(cells.iloc[i].iloc[0]) for i in range(row, headers[-1]))
    own = cells.iloc[row]
    misfit = any(map(is_number, own)) or (own != "").to_numpy(bool)[~usual].any()
    return all_titles and bool(set_apart or misfit or str(cells.iloc[row].iloc[0]).startswith("#"))


def has_header(cells: pd.DataFrame) -> bool:
    first = cells.iloc[0].tolist()
    line = cells.index[0]
    below = cells.iloc[1:20].to_numpy()
    numeric = [i for i in range(len(first)) if any(map(is_number, below[:, i]))] or range(
        len(first)
    )
    numbers = [first[i] for i in numeric if is_number(first[i])]
    if not numbers:
        return True
    whole = [int(cell) for cell in numbers if re.fullmatch(r"\d+", cell)]
    distinct = len(set(whole)) == len(numbers)
    dated = len(below) > 0 and all(map(is_date, below[:, 0]))
    if (distinct and INDEX_NAME.fullmatch(first[0])) or (
        dated and first[0] and not is_date(first[0])
    ):
        return True
    labelled = len(below) > 0 and not dated and 0 not in numeric
    counting = whole in (list(range(len(whole))), list(range(1, len(whole) + 1)))
    unlike = (
        not any(re.fullmatch(r"\d+", cell) for cell in below[:, numeric].flat) and len(below) > 2
    )
    if labelled or (distinct and len(numbers) > 1 and (counting or unlike)):
        raise ValueError(
            f"row {line} ({', '.join(first[:6])}) may be names. Pass header=True or False."
        )
    return False

"""Opens a file and finds the table in it, below any title."""

import csv
import gzip
import io
import re
import statistics
import zipfile
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from bandit_envs import checks
from bandit_envs.data.cells import TEXT, is_date, is_number
from bandit_envs.data.frames import INDEX_NAME, from_frame
from bandit_envs.data.sources import Numbers, Reading, from_array

MAX_BYTES = 2**30


def read_file(path: Path, reading: Reading) -> Numbers:
    source, suffix = f"{path.name}: ", path.suffix.lower()
    checks.whole(f"The size of {path.name} in bytes", path.stat().st_size, 0, MAX_BYTES)
    try:
        if suffix == ".npy":
            return from_array(np.load(path, allow_pickle=False), reading)
        if suffix in (".parquet", ".pq"):
            return from_frame(pd.read_parquet(path), reading, source)
        is_workbook = suffix in (".xlsx", ".xlsm")
        rows, delimiter = (
            (sheet_rows(path, reading), "") if is_workbook else text_rows(path, reading)
        )
        frame = find_table(rows, reading)
    except (
        ValueError,
        EOFError,
        csv.Error,
        gzip.BadGzipFile,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(source + str(error).removeprefix(source)) from error
    frame.attrs["delimiter"] = delimiter  # between semicolons, 1.234 may be a thousand and more
    return from_frame(frame, reading, source, row_numbers=frame.index)


def sheet_rows(path: Path, reading: Reading) -> pd.DataFrame:
    book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    sheets = {str(name): sheet.fillna("#ERROR") for name, sheet in book.items()}
    names = list(sheets)
    numeric = [name for name, cells in sheets.items() if any(map(is_number, cells.to_numpy().flat))]
    if reading.sheet is None and len(numeric) > 1:
        raise ValueError(f"the sheets {numeric} all hold numbers. Choose one with sheet=...")
    chosen = (numeric or names)[0] if reading.sheet is None else reading.sheet
    if isinstance(chosen, int):
        chosen = names[checks.whole("sheet", chosen, 0, len(names) - 1)]
    return sheets[checks.one_of("sheet", chosen, names)]


def text_rows(path: Path, reading: Reading) -> tuple[pd.DataFrame, str]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    checks.whole("the unpacked size in bytes", len(data), 0, MAX_BYTES)
    codecs = ["utf_8", "utf_16", "cp1252"]  # in order of trust: any UTF-8 also reads as cp1252
    matches = charset_normalizer.from_bytes(data, cp_isolation=codecs, threshold=1)
    decoded = min(matches, key=lambda match: codecs.index(match.encoding), default=None)
    if decoded is None:
        raise ValueError(
            "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or xlsx."
        )
    lines = io.StringIO(str(decoded), newline=None).readlines()
    sample = [line for line in lines[-50:] if line.strip()][-5:] or [""]
    delimiter = next((mark for mark in "\t;|," if typical_width(sample, mark) > 1), " ")
    if delimiter == "," and reading.decimal == "," and '"' not in sample[-1]:
        delimiter = " "  # every comma is a decimal mark
    if delimiter == " " and typical_width(sample, " ") == 1:
        delimiter = "\t"  # one column, whose name may hold spaces
    cells = pd.read_csv(
        io.StringIO("".join(lines)),
        sep=r"\s+" if delimiter == " " else delimiter,
        names=range(1 + max((line.count(delimiter) for line in lines), default=0)),
        dtype=TEXT,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return cells, delimiter


def typical_width(lines: list[str], delimiter: str) -> float:
    rows = csv.reader(
        [line.strip(" \n") for line in lines], delimiter=delimiter, skipinitialspace=True
    )
    return statistics.median_high(map(len, rows))


def find_table(grid: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The table as text, indexed by line. Without a header, its columns are numbered."""
    stripped = pd.DataFrame({i: grid[i].astype(TEXT).fillna("").str.strip() for i in grid})
    cells: Any = stripped.set_axis(range(1, len(grid) + 1)).iloc[reading.skip_rows :]
    filled = (cells != "").to_numpy(bool)
    cells, filled = cells[filled.any(1)], filled[filled.any(1)]
    if cells.empty:
        raise ValueError("there is no table in it.")
    # The table starts at the first row as wide as the usual one; an index may have no name.
    usual = filled[len(filled) // 2 :].mean(0) > 0.5
    needed = np.flatnonzero(usual)[int(usual.sum() > 1) :]
    first = int(filled[:, needed].all(1).argmax())
    while reading.header is None and starts_anew(cells, first):
        first += 1
    titles = cells.iloc[:first]
    cells = cells.iloc[first:, np.flatnonzero(filled[first:].any(0))]
    header = reading.header if reading.header is not None else has_header(cells)
    for line, *row in titles.itertuples():
        opening = next(cell for cell in row if cell)
        if is_number(opening) or (reading.header is None and not header):
            raise ValueError(
                f"row {line} has fewer cells than the rows below it. Fill it in, or if it is a "
                f"title, pass skip_rows={cells.index[0] - 1}."
            )
    names = [" ".join(name.split()) for name in cells.iloc[0]] if header else range(cells.shape[1])
    return pd.DataFrame(cells.iloc[int(header) :].set_axis(names, axis=1))


def starts_anew(cells: pd.DataFrame, row: int) -> bool:
    """Whether `row` is still the title: a comment, or text set apart from a later header."""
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
    return all_titles and bool(set_apart or str(cells.iloc[row].iloc[0]).startswith("#"))


def has_header(cells: pd.DataFrame) -> bool:
    first, line = cells.iloc[0].tolist(), cells.index[0]
    below = cells.iloc[1:20].to_numpy()
    numeric = [i for i in range(len(first)) if any(map(is_number, below[:, i]))] or range(
        len(first)
    )
    numbers = [first[i] for i in numeric if is_number(first[i])]
    if not numbers:
        return True
    whole = [int(cell) for cell in numbers if re.fullmatch(r"\d+", cell)]
    distinct = len(set(whole)) == len(numbers)
    if distinct and INDEX_NAME.fullmatch(first[0]):
        return True
    counting = whole in (list(range(len(whole))), list(range(1, len(whole) + 1)))
    unlike = (
        not any(re.fullmatch(r"\d+", cell) for cell in below[:, numeric].flat) and len(below) > 2
    )
    if distinct and len(numbers) > 1 and (counting or unlike):
        raise ValueError(
            f"row {line} ({', '.join(first[:6])}) may be names. Pass header=True or False."
        )
    return False

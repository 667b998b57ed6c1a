"""Opens a file as a grid of cells."""

import csv
import gzip
import io
import re
import statistics
import zipfile
import zlib
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from bandit_envs import checks
from bandit_envs.data.cells import TEXT, is_number
from bandit_envs.data.frames import from_frame
from bandit_envs.data.layout import find_table
from bandit_envs.data.sources import Numbers, Reading, from_array

MAX_BYTES = 2**30


def read_file(path: Path, reading: Reading) -> Numbers:
    source = f"{path.name}: "
    suffix = path.suffix.lower()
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
    opening = next((i for i, line in enumerate(lines) if not line.startswith("#")), 0)
    if opening and re.match(r"[-+.]?\d", lines[opening]):  # np.savetxt's header is a comment
        lines[opening - 1] = re.sub("^# ", "", lines[opening - 1])
    sample = [line for line in lines[-50:] if line.strip()][-5:] or [""]
    delimiter = next((mark for mark in "\t;|," if typical_width(sample, mark) > 1), " ")
    if delimiter == "," and reading.decimal == "," and '"' not in sample[-1]:
        delimiter = " "  # every comma is a decimal mark
    if delimiter == " " and typical_width(sample, " ") == 1:
        delimiter = "\t"  # one column, whose name may hold spaces
    pairs = delimiter == "," and all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in lines)
    if pairs and reading.decimal is None and any(re.search(r",\d\d", line) for line in lines):
        raise ValueError(
            f"row 1 ({lines[0].strip()}) is one number or two. Pass decimal=',' or decimal='.'."
        )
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

"""Numbers and dates as people type them."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from bandit_envs.arrays import Floats

TEXT = pd.StringDtype("pyarrow")
TRUTH = {"true": 1.0, "false": 0.0}
# Currency signs and digit-group marks go; a typographic minus becomes a plain one.
TIDY = str.maketrans(
    {"\N{MINUS SIGN}": "-"} | dict.fromkeys("$€£¥'\N{RIGHT SINGLE QUOTATION MARK}")
)
SPACE = "[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"
NUMBER = {
    decimal: re.compile(
        rf"[+-]?{SPACE}?(?=[{decimal}]?\d)([1-9]\d{{0,2}}((?:[{group}]|{SPACE})\d{{3}})+|\d*)"
        rf"([{decimal}]\d*)?([eE][+-]?\d+)?{SPACE}?%?"
    )
    for decimal, group in (".,", ",.")
}
DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[-/]\d\d$|\d\d?:\d\d"
    r"|(\w+,? )?(\d\d?\.?[ -][^\W\d]{3,}\.?|[^\W\d]{3,}\.? \d\d?),?[ -]\d{2,4}"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]\d\d(\d\d)?$"
    r"|\d\d?/\d{4}$|\d{4}-?Q[1-4]$"
)


def reads_as(cell: str, decimal: str) -> bool:
    return NUMBER[decimal].fullmatch(cell.translate(TIDY).strip()) is not None


def is_number(cell: str) -> bool:
    return reads_as(cell, ".") or reads_as(cell, ",") or cell.lower() in TRUTH


def is_date(cell: str) -> bool:
    return DATE.match(cell) is not None and not is_number(cell)


def to_number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN if it is not a number with that decimal mark."""
    if cell.lower() in TRUTH:
        return TRUTH[cell.lower()]
    if not reads_as(cell, decimal):
        return np.nan
    digits = re.sub(rf"[^\d{decimal}eE+-]", "", cell.translate(TIDY)).replace(",", ".")
    return float(digits) / (100 if "%" in cell else 1)


def to_numbers(cells: "pd.Series[str]", decimal: str) -> Floats:
    """`to_number` for many cells. Plain numbers, which is nearly all of them, need no patterns."""
    with suppress(ValueError):
        if decimal == "." or not cells.str.contains(".", regex=False).any():
            plain = cells if decimal == "." else cells.str.replace(",", ".")
            return np.asarray(pyarrow.array(plain).cast("float64"))
    return np.array([to_number(cell, decimal) for cell in cells.tolist()])


def readings_of_dates(column: "pd.Series[Any]") -> list["pd.Series[Any]"]:
    """Every way to read the whole column as dates: 01/02/2024 has two."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return [column]
    texts = column.astype(str).str.replace(r"-?Q(\d)$", r"-0\1", regex=True)  # quarters sort alike
    if all(map(is_number, texts)):
        return [texts.map(lambda cell: to_number(cell, "." if reads_as(cell, ".") else ","))]
    orders = [False] if re.match(r"\d{4}", texts.iloc[0]) else [False, True]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for format in ("%b-%y", None, "mixed"):
            readings = [
                pd.to_datetime(texts, errors="coerce", dayfirst=order, utc=True, format=format)
                for order in orders
            ]
            if whole := [reading for reading in readings if reading.notna().all()]:
                return whole
    return []

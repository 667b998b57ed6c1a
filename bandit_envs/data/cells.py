"""Numbers and dates as people type them."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from bandit_envs.arrays import Floats

TEXT = pd.ArrowDtype(pyarrow.string())
WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
NO_VALUE = {"", ".", "..", "...", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?"}
NO_VALUE |= {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "nd", "null", "none"}
# Currency signs and digit-group marks go; a typographic minus becomes a plain one.
TIDY = str.maketrans(
    {"\N{MINUS SIGN}": "-"} | dict.fromkeys("$€£¥₹'\N{RIGHT SINGLE QUOTATION MARK}")
)
SPACE = "[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"
SCIENTIFIC = r"(\d+[.,]?\d*|[.,]\d+)[eE][+-]?\d{1,4}"  # never grouped, so its mark is the decimal
PLAIN = r"^-?\d+\.?\d*([eE][+-]?\d{1,2})?$"
TIME = re.compile(r"(\d+ days? )?\d+:\d\d")
PERIOD = r"\d{4}[- ]?[QMW]\d\d?|Q[1-4][- ]\d{4}"
SPACED_DATE = r"\d{4} ?[年년.] ?\d\d? ?[月월.]"
DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[-/]\d\d$"
    r"|(\w+,? )?(\d\d?\.?[ -][^\W\d]{3,}\.?|[^\W\d]{3,}\.? \d\d?),?[ -]\d{2,4}"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]\d\d(\d\d)?$"
    rf"|\d\d?/\d{{4}}$|({PERIOD})$|{SPACED_DATE}"
    r"|(19|20)\d\d[ -]?[^\W\d]{3,}$|\d\d?[^\W\d]{3}(19|20)\d\d$"
)
VOTES = 200  # cells that show the decimal mark, after which the rest must agree


def number_pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(([{group}]|{SPACE})\d{{3}})+"
    amount = rf"({SCIENTIFIC}|(?=[{decimal}]?\d)({grouped}|\d*)([{decimal}]\d*)?){SPACE}?%?"
    return re.compile(rf"[+-]?{SPACE}?{amount}|\({amount}\)")  # accountants bracket a loss


NUMBER = {".": number_pattern(".", ","), ",": number_pattern(",", ".")}


def reads_as(cell: str, decimal: str) -> bool:
    return NUMBER[decimal].fullmatch(cell.translate(TIDY).strip()) is not None


def is_number(cell: str) -> bool:
    return reads_as(cell, ".") or reads_as(cell, ",") or cell.lower() in WORDS


def is_time(cell: str) -> bool:
    """Whether it is a time of day or a duration, with no date."""
    return TIME.match(cell) is not None


def is_date(cell: str) -> bool:
    return is_time(cell) or (DATE.match(cell) is not None and not is_number(cell))


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in NO_VALUE and not is_number(cell) and not is_date(cell)


def spelt(value: Any) -> str:
    """A typed cell as text. An exponent keeps its number clear of any guess at the decimal mark."""
    if isinstance(value, float | np.floating | Decimal) and np.isfinite(float(value)):
        text = repr(float(value)).removesuffix(".0")
        return text if "e" in text or "." not in text else text + "e0"
    return "" if value is None else str(value).strip()


def as_shown(cell: str) -> str:
    """Without the exponent that `spelt` adds."""
    return re.sub(r"(?<=\d)e0\b", "", cell) if "." in cell else cell


def to_number(cell: str, decimal: str, in_percent: bool = False) -> float:
    """The cell's value, or NaN if it is none with that mark. 5% is 0.05, or 5 if `in_percent`."""
    if not reads_as(cell, decimal):
        return WORDS.get(cell.lower(), np.nan)
    marks = ".," if "e" in cell.lower() else decimal
    digits = re.sub(rf"[^\d{marks}eE+(-]", "", cell.translate(TIDY))
    digits = digits.replace(",", ".").replace("(", "-")
    return float(Decimal(digits).scaleb(-2) if "%" in cell and not in_percent else digits)


def to_numbers(column: pd.Series[Any], decimal: str = ".", in_percent: bool = False) -> Floats:
    """`to_number` for a column. Plain numbers, which is nearly all of them, go by the library."""
    if is_typed(column):
        return column.to_numpy(float, na_value=np.nan)
    cells = plain = pyarrow.array(column.astype(TEXT))
    if decimal == ",":
        plain = compute.replace_substring(compute.replace_substring(cells, ".", "_"), ",", ".")
    with suppress(ValueError):
        return np.asarray(plain.cast("float64"))
    is_plain = compute.match_substring_regex(plain, PLAIN)
    values = np.array(compute.if_else(is_plain, plain, None).cast("float64"))
    others = cells.filter(compute.invert(is_plain))
    distinct = others.unique()
    read = np.array([to_number(cell, decimal, in_percent) for cell in distinct.to_pylist()])
    values[~np.asarray(is_plain)] = read[np.asarray(compute.index_in(others, distinct))]
    return values


def is_typed(column: pd.Series[Any]) -> bool:
    return column.dtype.kind in "biuf"


def holding(column: pd.Series[Any], mark: str) -> pd.Series[Any]:
    """The cells of a column of text that hold `mark`."""
    return column[column.str.contains(mark, regex=False).to_numpy(bool)]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of `cells` can only be read with, if any can."""
    votes: Counter[str] = Counter()
    for cell in cells:
        fitting = [mark for mark in ".," if reads_as(cell, mark)]
        if len(fitting) == 1:
            votes.update(fitting)
        if votes.total() == VOTES:
            break
    return max(votes, key=votes.__getitem__, default=None)


def readings_of_dates(column: pd.Series[Any]) -> list[pd.Series[Any]]:
    """Every way to read the whole column as dates: 01/02/2024 has two."""
    if is_typed(column) or column.dtype.kind == "M":
        moments = pd.Series(to_numbers(column)) if is_typed(column) else column
        return [moments] if moments.notna().all() else []
    if is_number(column.iloc[0]):
        numbers = pd.Series(to_numbers(column, decimal_mark(column.iloc[:VOTES]) or "."))
        return [numbers] if numbers.notna().all() else []
    if re.fullmatch(PERIOD, column.iloc[0]):
        year = column.str.extract(r"(?P<year>\d{4})")["year"].fillna("")
        part = column.str.extract(r"[QMW](?P<part>\d\d?)")["part"].fillna("")
        return readings_of_dates(pd.Series(100 * to_numbers(year) + to_numbers(part)))
    with suppress(ValueError):  # ISO dates, at the library's speed
        return [pd.Series(np.asarray(pyarrow.array(column).cast("timestamp[us]")))]
    if re.match(SPACED_DATE, column.iloc[0]):
        column = column.str.replace(r" ?[年년月월日일.] ?", "-", regex=True).str.rstrip("-")
    texts = column.astype(object)
    orders = [False] if re.match(r"\d{4}", texts.iloc[0]) else [False, True]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for format in ("%b-%y", None, "mixed"):
            options: dict[str, Any] = {"errors": "coerce", "utc": True, "format": format}
            if pd.isna(pd.to_datetime(texts.iloc[0], **options)):
                continue
            readings = [pd.to_datetime(texts, dayfirst=o, **options) for o in orders]
            if whole := [reading for reading in readings if reading.notna().all()]:
                return whole
    return []

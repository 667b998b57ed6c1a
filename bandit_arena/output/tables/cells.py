"""How a table's cells are spelt. Every format for people takes its digits from here."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from bandit_envs.text import inert

PLUS_MINUS = " \N{PLUS-MINUS SIGN} "
EXACT_DIGITS = 7  # for a figure that has no noise to judge it by
ROUNDING = 1e-11  # a half-width below this share of its mean is only rounding
SILENT: dict[Any, Any] = {"note": "", "comparator_gap": 0, "projected": 0, "failed": 0}


class Cells(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]


def shown(value: Any, digits: int = 4) -> str:
    """A cell for people to read. What is missing shows as a dash."""
    if isinstance(value, str):
        return inert(" ".join(value.split()))
    if pd.isna(value):
        return "-"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def spelt_apart(values: Iterable[float]) -> dict[float, str]:
    """A parameter's values, to four digits or as many more as tell them apart."""
    distinct = list(dict.fromkeys(values))
    for digits in range(4, 18):
        spelt = {value: shown(value, digits) for value in distinct}
        if len(set(spelt.values())) == len(distinct):
            break
    return spelt


def estimate(mean: float, low: float, high: float) -> str:
    """Mean and half-width. The half-width has two digits, and the mean stops where they do.

    Examples:
        >>> estimate(448.754, 436.41, 461.098), estimate(0.51234, 0.50234, 0.52234)
        ('449 ± 12', '0.512 ± 0.010')
    """
    half = (high - low) / 2
    if not math.isfinite(half):
        return shown(mean, EXACT_DIGITS)
    if half <= ROUNDING * abs(mean):
        return shown(mean, EXACT_DIGITS) + PLUS_MINUS + "0"
    places = 1 - exponent_of(half)
    if -6 <= places <= 6:
        return rounded(mean, half, places)
    power = exponent_of(max(abs(mean), half))
    return f"({rounded(mean / 10**power, half / 10**power, places + power)})e{power}"


def exponent_of(value: float) -> int:
    """That of `value` once it has been rounded to two digits."""
    return int(f"{value:.1e}".partition("e")[2])


def rounded(mean: float, half: float, places: int) -> str:
    return PLUS_MINUS.join(f"{round(one, places):z.{max(places, 0)}f}" for one in (mean, half))


def cells(table: pd.DataFrame) -> Cells:
    """The columns that say something. One that is followed by its interval takes that in."""
    names = [str(name) for name in table if not is_silent(table[name])]
    means = [names[i - 1] for i, name in enumerate(names) if name.rpartition("_")[2] == "low"]
    ends = {mean: names[names.index(mean) + 1 : names.index(mean) + 3] for mean in means}
    names = [name for name in names if not any(name in pair for pair in ends.values())]
    is_noisy = any((table[high] > table[low]).any() for low, high in ends.values())
    digits = 4 if is_noisy else EXACT_DIGITS
    columns = []
    for name in names:
        if name in ends:
            triples = table[[name, *ends[name]]].to_numpy(float).tolist()
            columns.append([estimate(*triple) for triple in triples])
        else:
            columns.append([shown(value, digits) for value in table[name]])
    return Cells(
        header=[name.replace("_", " ") for name in names],
        rows=[list(row) for row in zip(*columns, strict=True)],
        numeric=[table[name].dtype.kind in "iuf" for name in names],
    )


def notes_of(table: pd.DataFrame) -> list[str]:
    """The column of notes as lines, each with the name of its row."""
    if "note" not in table:
        return []
    owners = table["agent"] if "agent" in table else table.iloc[:, 0]
    noted = zip(owners, table["note"].fillna(""), strict=True)
    return list(dict.fromkeys(f"{shown(owner)}: {shown(note)}" for owner, note in noted if note))


def is_silent(column: pd.Series[Any]) -> bool:
    return column.name in SILENT and bool((column.dropna() == SILENT[column.name]).all())

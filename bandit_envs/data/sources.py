"""The options for reading a table, and the numbers that come of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_envs import checks
from bandit_envs.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Options that settle what a table leaves open. Columns go by name, or by number from 0.

    Attributes:
        columns: Use only these columns, in this order, and take none of them for an index.
        ignore: Leave these columns out.
        names: New names for the columns that are kept.
        header: Whether the first row of the table holds names. By default, the cells decide.
        skip_rows: The number of lines to pass over at the top of the file.
        decimal: "." or ",".
        sheet: A workbook's sheet, by name or number.
        sort_dates: True puts the rows in order of date; False keeps the file's order. By default,
            dates that run backwards are an error.
    """

    columns: Sequence[str | int] | None = None
    ignore: Sequence[str | int] = ()
    names: Sequence[str] | None = None
    header: bool | None = None
    skip_rows: int = 0
    decimal: str | None = None
    sheet: str | int | None = None
    sort_dates: bool | None = None

    def __post_init__(self) -> None:
        checks.whole("skip_rows", self.skip_rows)
        for name in ("header", "sort_dates"):
            checks.flag(name, getattr(self, name) or False)
        if self.decimal is not None:
            checks.one_of("decimal mark", self.decimal, (".", ","))
        for name in ("columns", "ignore"):
            if isinstance(getattr(self, name), str | int):
                object.__setattr__(self, name, [getattr(self, name)])

    def chosen(self, names: Sequence[str]) -> list[int]:
        """The positions of the columns to use."""
        ignored = {position(one, names) for one in self.ignore}
        wanted = range(len(names)) if self.columns is None else self.columns
        return [i for one in wanted if (i := position(one, names)) not in ignored]


def position(column: str | int, names: Sequence[str]) -> int:
    if isinstance(column, str):
        return list(names).index(checks.one_of("column", column, names))
    return checks.whole("A column's number", column, -len(names), len(names) - 1) % len(names)


@dataclass(frozen=True)
class Numbers:
    """A table, and enough about its source to say where a bad cell is."""

    values: Floats
    names: tuple[str, ...]  # empty if the source gave none
    row_numbers: Sequence[Any]  # lines from 1 in a file, positions from 0 otherwise
    positions: Sequence[int]  # each column's number in the source
    width: int  # how many columns the source has
    source: str = ""

    def column(self, i: int) -> str:
        return repr(self.names[i]) if self.names else str(self.positions[i])

    def refuse(self, bad: NDArray[np.bool_], why: str) -> None:
        """Raise for the first cell that `bad` marks."""
        if bad.any():
            row, i = np.argwhere(bad)[0]
            place = f"{self.source}row {self.row_numbers[row]}, column {self.column(i)}"
            raise ValueError(f"{place} has {self.values[row, i]:g}, {why}")

    def keep(self, columns: Sequence[int]) -> "Numbers":
        if not columns:
            raise ValueError(f"{self.source}no column of numbers is left to play.")
        names = tuple(self.names[i] for i in columns) if self.names else ()
        positions = [self.positions[i] for i in columns]
        return replace(self, values=self.values[:, columns], names=names, positions=positions)

    def split(self, column: str | int) -> tuple["Numbers", "Numbers"]:
        """The other columns, and this one. A number counts the source's columns."""
        if isinstance(column, str):
            i = position(column, self.names)
        elif (number := position(column, [""] * self.width)) in self.positions:
            i = self.positions.index(number)
        else:
            raise ValueError(f"{self.source}column {column} is ignored, or holds no numbers.")
        return self.keep([j for j in range(len(self.positions)) if j != i]), self.keep([i])


def from_array(source: Any, reading: Reading, name: str = "") -> Numbers:
    try:
        given: Any = np.ma.asarray(source)
        values = given.astype(
            np.float64, casting="unsafe" if given.dtype == object else "same_kind"
        ).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name}the table must hold only numbers, in rows of equal length."
        ) from error
    if values.ndim != 2 or values.size == 0:
        raise ValueError(
            f"{name}the table needs a row for each round and a column for each arm or coordinate, "
            f"but has shape {values.shape}."
        )
    table = Numbers(values, (), range(len(values)), range(values.shape[1]), values.shape[1], name)
    if reading.columns is None and not reading.ignore:
        return table
    return table.keep(reading.chosen([str(i) for i in table.positions]))

"""A table of numbers, and enough about its source to say where each came from."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_envs.arrays import Floats, Ints
from bandit_envs.data.reading import Reading, position

Marks = NDArray[np.bool_] | np.bool_  # as NumPy types the result of `any`
LISTED = 8  # names or rows that a message spells out


@dataclasses.dataclass(frozen=True, kw_only=True)
class Numbers:
    """A cell with no value is NaN.

    Attributes:
        names: The columns' names, or none if the source gave none.
        positions: Each column's number in the source, which has `width` of them.
        ordinals: Each row's number among the source's rows of data, as `rows=` counts them.
        row_names: By ordinal, what a message calls a row: its line in a file, or else its position.
        index: The rows' dates or labels as a pandas Index, if they have any.
        days: The usual number of days from one row to the next, if they are dated.
        aside: What was left out, and why.
        gap_texts: By position, the cells of each column of text that has a gap.
        bare: Whether it was an array, which a program made and no export can have padded.
        picked: Whether the user named every column.
        has_percent_signs: Whether some cell was written in percent.
        is_pivoted: Whether it was a long table, in whose source a round is no one row.
        is_dated: Whether every row has a date or a count, and they are in order.
    """

    values: Floats
    names: tuple[str, ...] = ()
    positions: Sequence[int]
    width: int
    ordinals: Ints
    row_names: Any
    index: Any = None
    days: float | None = None
    aside: tuple[str, ...] = ()
    gap_texts: Mapping[int, Any] = dataclasses.field(default_factory=dict)
    source: str = ""
    bare: bool = False
    picked: bool = False
    has_percent_signs: bool = False
    is_pivoted: bool = False
    is_dated: bool = False

    @functools.cached_property
    def extremes(self) -> list[tuple[int, int]]:
        """The first cell with the least value, and the first with the greatest."""
        values = self.values
        if self.has_gaps:  # nanargmin would copy the table
            cells = [(values == pick.reduce(values, None)).argmax() for pick in (np.fmin, np.fmax)]
        else:
            cells = [values.argmin(), values.argmax()]
        return [divmod(int(cell), values.shape[1]) for cell in cells]

    @property
    def range(self) -> list[float]:
        return [float(self.values[cell]) for cell in self.extremes]

    @functools.cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values.max()))

    def column(self, i: int) -> str:
        return repr(self.names[i]) if self.names else str(self.positions[i])

    def columns(self, chosen: Any) -> str:
        """Some columns, as an option would list them."""
        return f"[{', '.join(map(self.column, chosen))}]"

    def row(self, row: int) -> str:
        return f"row {self.row_names[self.ordinals[row]]}"

    def place(self, row: int, i: int) -> str:
        return f"{self.row(row)}, column {self.column(i)}"

    def content(self, row: int, i: int) -> str:
        if self.bare or not np.isnan(self.values[row, i]):
            return f"has {self.values[row, i]:g}"
        text = self.gap_texts.get(self.positions[i], {}).get(self.ordinals[row])
        return "has no value" if text is None else f"has {text!r}" if text else "is empty"

    def error(self, message: str) -> ValueError:
        return ValueError(f"{self.source}: {message}" if self.source else message)

    def refuse(self, bad: NDArray[np.bool_], why: str) -> None:
        """Raise for the first cell that `bad` marks."""
        if bad.any():
            row, i = divmod(int(bad.argmax()), bad.shape[1])
            raise self.error(f"{self.place(row, i)} {self.content(row, i)}, {why}")

    def keep(self, columns: Sequence[int]) -> Numbers:
        if not columns:
            raise self.error("no column of numbers is left to play.")
        return dataclasses.replace(
            self,
            values=self.values.take(columns, axis=1),
            names=tuple(self.names[i] for i in columns) if self.names else (),
            positions=[self.positions[i] for i in columns],
        )

    def take(self, rows: Any) -> Numbers:
        index = None if self.index is None else self.index[rows]
        return dataclasses.replace(
            self, values=self.values[rows], ordinals=self.ordinals[rows], index=index
        )

    def without(self, rows: Marks, why: str) -> Numbers:
        """Set aside the rows that are marked."""
        if not rows.any():
            return self
        if rows.all():
            raise self.error(f"no row is left to play, as they all have {why}.")
        note = f"{listed('row', self.row_names[self.ordinals[rows]])} ({why})"
        return dataclasses.replace(self.take(~rows), aside=(*self.aside, note))

    def split(self, column: str | int) -> tuple[Numbers, Numbers]:
        """The other columns, and this one. A number counts the source's columns."""
        if isinstance(column, str) or (column >= self.width and str(column) in self.names):
            i = position(str(column), self.names)
        elif self.is_pivoted:
            i = len(self.positions) - 1
        elif (number := position(column, [""] * self.width)) in self.positions:
            i = self.positions.index(number)
        else:
            raise self.error(f"column {column} is ignored, or holds no numbers.")
        return self.keep([j for j in range(len(self.positions)) if j != i]), self.keep([i])


def marked(marks: Marks) -> list[int]:
    return np.flatnonzero(marks).tolist()


def listed(noun: str, items: Sequence[Any]) -> str:
    """Such as "row 4", or "rows 4, 9, ... (30 in all)"."""
    more = f", ... ({len(items):,} in all)" if len(items) > LISTED else ""
    return f"{noun}{'s' if len(items) > 1 else ''} {', '.join(map(str, items[:LISTED]))}{more}"


def likely_price(names: Sequence[str], otherwise: int = -1) -> int:
    """Which column a message gives as its example. Nothing is ever decided by this."""
    for word in ("adj", "clos", "price", "value"):
        for i, name in enumerate(names):
            if word in name.lower():
                return i
    return otherwise


def chosen_rows(count: int, reading: Reading) -> tuple[slice, tuple[str, ...]]:
    """Which of `count` rows to use, and a note on the others."""
    rows = reading.rows or slice(None)
    kept = len(range(count)[rows])
    if kept == 0:
        asked = f" in rows={rows}, out of {count:,}" if count else ""
        raise ValueError(f"the table has no rows of data{asked}.")
    return rows, (f"{count - kept:,} of {count:,} rows (rows=)",) if kept < count else ()


def from_array(source: Any, reading: Reading) -> Numbers:
    try:
        given: Any = np.ma.asarray(source)
        casting = "unsafe" if given.dtype == object else "same_kind"
        values = given.astype(np.float64, order="C", casting=casting).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError("the table must hold only numbers, in rows of equal length.") from error
    if values.ndim != 2 or values.size == 0:
        raise ValueError(
            "the table needs a row for each round and a column for each arm or coordinate, "
            f"but has shape {values.shape}."
        )
    count, width = values.shape
    row_names = np.arange(count)[reading.skip_rows :]
    rows, aside = chosen_rows(len(row_names), reading)
    table = Numbers(
        values=values[reading.skip_rows :][rows],
        positions=range(width),
        width=width,
        ordinals=np.arange(len(row_names))[rows],
        row_names=row_names,
        aside=aside,
        bare=True,
        picked=reading.columns is not None,
    )
    if reading.columns is None and not reading.ignore:
        return table
    names = list(map(str, range(width)))
    ignored = {position(one, names) for one in reading.ignore}
    wanted = range(width) if reading.columns is None else reading.columns
    return table.keep([i for one in wanted if (i := position(one, names)) not in ignored])

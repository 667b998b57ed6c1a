"""The options for reading a table."""

import dataclasses
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

from bandit_envs import checks

MAX_CELLS = 10**8
MAX_BYTES = 2**30
GAP_POLICIES = ("refuse", "drop", "hold", "asleep")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reading:
    """Options that settle what a table leaves open. Columns go by name, or by number from 0.

    Attributes:
        columns: Use only these columns, in this order, and doubt none of them.
        ignore: Leave these columns out.
        names: New names for the columns that are kept.
        rows: A slice of the rows under the header, counted from 0 without the empty ones.
        long: (round, name, value): the columns of a table that has a row for each value.
        missing: For a cell with no value, "refuse", "drop" its row, "hold" the value before it, or
            let its expert be "asleep".
        missing_codes: More numbers or words that stand for no value.
        header: Whether the first row of the table holds names. By default, the cells decide.
        skip_rows: The number of lines to pass over at the top.
        decimal: "." or ",".
        sheet: A workbook's sheet, by name or number.
        sort_dates: True puts the rows in order of date; False keeps the file's order. By default,
            dates that run backwards are an error.
        check: Whether to refuse numbers that look like something else.
    """

    columns: Sequence[str | int] | None = None
    ignore: Sequence[str | int] = ()
    names: Sequence[str] | None = None
    rows: slice | None = None
    long: Sequence[str | int] | None = None
    missing: str = "refuse"
    missing_codes: Sequence[float | str] = ()
    header: bool | None = None
    skip_rows: int = 0
    decimal: str | None = None
    sheet: str | int | None = None
    sort_dates: bool | None = None
    check: bool = True

    def __post_init__(self) -> None:
        checks.whole("skip_rows", self.skip_rows)
        checks.one_of("value of missing", self.missing, GAP_POLICIES)
        for name in ("header", "sort_dates", "check"):
            checks.flag(name, getattr(self, name) or False)
        if self.decimal is not None:
            checks.one_of("decimal mark", self.decimal, (".", ","))
        for name in ("columns", "ignore", "long", "missing_codes"):
            given = getattr(self, name)
            if given is not None:
                several = isinstance(given, Iterable) and not isinstance(given, str)
                object.__setattr__(self, name, list(given) if several else [given])
        if self.long is not None and len(self.long) != 3:
            raise ValueError(f"long takes three columns, (round, name, value), not {self.long}.")
        if self.rows is not None:
            object.__setattr__(self, "rows", as_slice(self.rows))

    def ignoring(self, columns: Iterable[str]) -> str:
        """The option that leaves these columns out as well, spelt for a message."""
        return f"ignore=[{', '.join([*map(repr, self.ignore), *columns])}]"

    @property
    def code_words(self) -> list[str]:
        return [code.strip().lower() for code in self.missing_codes if isinstance(code, str)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Request(Reading):
    """A user's options, with what the kind of data adds to them.

    Attributes:
        in_percent: Whether a number is in percent even without the sign.
        outcome: The column of outcomes, which a long table has beside its values.
        examples: Whether rows are examples, of which one date may have many.
    """

    in_percent: bool = False
    outcome: str | int | None = None
    examples: bool = False

    @classmethod
    def of(cls, options: dict[str, Any], **more: Any) -> Request:
        return cls(**vars(checks.construct(Reading, options)), **more)


def as_slice(rows: Any) -> slice:
    given = slice(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows
    if isinstance(given, slice):
        parts = [part for part in (given.start, given.stop, given.step) if part is not None]
        if all(isinstance(part, numbers.Integral) for part in parts) and given.step != 0:
            return given
    raise ValueError(f"rows must be a slice of whole numbers, as in slice(0, 100), not {rows!r}.")


def position(column: str | int, names: Sequence[str]) -> int:
    if isinstance(column, str):
        return list(names).index(checks.one_of("column", column, names))
    return checks.whole("A column's number", column, -len(names), len(names) - 1) % len(names)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{rows:,} rows of {columns:,} cells are more than the limit of {MAX_CELLS:,} cells. "
            "Save a part of the table."
        )

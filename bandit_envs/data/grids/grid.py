"""A table's cells before they are numbers, whether they came from a file or a DataFrame."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.arrays import Floats
from bandit_envs.data.cells import (
    NO_VALUE,
    TEXT,
    as_shown,
    decimal_mark,
    holding,
    is_typed,
    spelt,
    to_number,
    to_numbers,
)
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Reading, Request, position


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grid:
    """Each column is typed, or is stripped text. Its index has the ordinals of `Numbers`.

    Attributes:
        header: For each column, its name in each row of the header, which may have none.
        width: How many of the columns are the table's own. A DataFrame's index follows them.
        may_group: Whether 1.234 may be over a thousand, as between semicolons.
    """

    columns: list[pd.Series[Any]]
    header: list[tuple[str, ...]]
    width: int
    row_names: Any
    aside: tuple[str, ...] = ()
    may_group: bool = False
    is_pivoted: bool = False

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @functools.cached_property
    def names(self) -> list[str]:
        return [" ".join(dict.fromkeys(filter(None, levels))) for levels in self.header]

    @property
    def is_named(self) -> bool:
        return any(self.header[: self.width])

    def column(self, i: int) -> str:
        return repr(self.names[i]) if self.names[i] else str(i) if i < self.width else "index"

    def row(self, ordinal: Any) -> str:
        return f"row {self.row_names[ordinal]}"

    def cell(self, ordinal: Any, i: int) -> str:
        text = as_shown(str(self.columns[i][ordinal]))
        content = f"has {text[:60]!r}" if text else "is empty"
        return f"{self.row(ordinal)}, column {self.column(i)} {content}"

    def take(self, rows: Any, *notes: str) -> Grid:
        columns = [column.iloc[rows] for column in self.columns]
        return dataclasses.replace(self, columns=columns, aside=(*self.aside, *notes))

    def find(self, column: str | int) -> list[int]:
        """The columns with this number or name. Any row of the header may have the name."""
        if not isinstance(column, str) and column >= self.width and str(column) in self.names:
            column = str(column)  # such as a ticker in Tokyo, which is no position
        if not isinstance(column, str):
            return [position(column, self.names[: self.width])]
        sharing = [
            i for i, levels in enumerate(self.header) if len(levels) > 1 and column in levels
        ]
        if sharing and column not in self.names:
            return sharing
        return [position(column, [name or str(i) for i, name in enumerate(self.names)])]

    def find_all(self, columns: Sequence[Any]) -> list[int]:
        joined = [" ".join(map(str, one)) if isinstance(one, tuple) else one for one in columns]
        return [i for one in joined for i in self.find(one)]

    def short_names(self, chosen: Sequence[int]) -> tuple[str, ...]:
        """The names without the rows of the header that these columns all share."""
        if not self.is_named:
            return ()
        levels = list(zip(*(self.header[i] for i in chosen), strict=False))
        telling = [level for level in levels if len(set(level)) > 1] or levels
        return tuple(" ".join(filter(None, names)) for names in zip(*telling, strict=True))

    def numbers(self, chosen: Sequence[int], request: Request) -> Numbers:
        """The chosen columns, in which every cell must be a number or stand for no value."""
        texts = [i for i in chosen if not is_typed(self.columns[i])]
        decimal = request.decimal or self.decimal_mark(texts)
        values = np.empty((len(self), len(chosen)))
        gap_texts = {}
        for place, i in enumerate(chosen):
            column = self.columns[i]
            values[:, place] = read = to_numbers(column, decimal, request.in_percent)
            if not is_typed(column) and (unread := np.isnan(read)).any():
                gap_texts[i] = column[unread]
                self.refuse_text(i, gap_texts[i], chosen, request)
        signed = [i for i in texts[:100] if len(holding(self.columns[i].iloc[:100], "%"))]
        for i in () if request.in_percent else signed:
            self.refuse_lost_percent_sign(i, values[:, chosen.index(i)])
        return Numbers(
            values=values,
            names=self.short_names(chosen),
            positions=list(chosen),
            width=self.width,
            ordinals=self.columns[0].index.to_numpy(),
            row_names=self.row_names,
            aside=self.aside,
            gap_texts=gap_texts,
            has_percent_signs=bool(signed),
            is_pivoted=self.is_pivoted,
        )

    def refuse_lost_percent_sign(self, i: int, values: Floats) -> None:
        column = self.columns[i]
        has_sign = column.str.contains("%", regex=False).to_numpy(bool)
        lost = ~has_sign & (np.abs(values) > 1)
        if has_sign.mean() > 0.5 and lost.any():
            cell = self.cell(column.index[int(lost.argmax())], i)
            raise ValueError(f"{cell}, among cells in percent. Write it in percent too.")

    def decimal_mark(self, texts: list[int]) -> str:
        if not self.may_group and not any(len(holding(self.columns[i], ",")) for i in texts):
            return "."
        marked = [(i, holding(self.columns[i], mark)) for i in texts for mark in ",."]
        if mark := decimal_mark(cell for _, cells in marked for cell in cells.unique()):
            return mark
        for i, cells in marked:
            for ordinal, cell in cells.drop_duplicates().items():
                if abs(to_number(cell, ".") - to_number(cell, ",")) > 0:
                    raise ValueError(
                        f"{self.cell(ordinal, i)}, which can be read two ways. Pass decimal='.' or "
                        "decimal=',' to say which is the decimal mark."
                    )
        return "."

    def refuse_text(
        self, i: int, unread: pd.Series[Any], chosen: Sequence[int], request: Request
    ) -> None:
        words = unread[~unread.str.lower().isin([*NO_VALUE, *request.code_words]).to_numpy(bool)]
        if words.empty:
            return
        cell = self.cell(words.index[0], i)
        ignore = request.ignoring([self.column(i)])
        if words.iloc[0].startswith("="):
            raise ValueError(
                f"{cell}, a formula with no stored result. Open the file in a spreadsheet program "
                f"and save it, or leave the column out with {ignore}."
            )
        if len(unread) == len(self):
            if request.outcome in (i, i - self.width, self.names[i]):
                raise ValueError(f"{cell}, but outcomes must be numbers. Code them as 0 and 1.")
            if 1 < unread.nunique() <= len(self) / 3 and len(chosen) <= 4 and not request.examples:
                raise ValueError(
                    f"{cell}, and the column repeats a few names, like the arms in a log of one "
                    "pull a round. A game needs every arm's loss in every round, which such a log "
                    f"does not have. If it is only a remark, leave it out with {ignore}."
                )
            raise ValueError(f"{cell}, and the column has no numbers. Leave it out with {ignore}.")
        codes = [*request.missing_codes, words.iloc[0]]
        raise ValueError(
            f"{cell}, where a number should be. Mend the cell, or leave the column out with "
            f"{ignore}. If it stands for no value, pass missing_codes={codes} and missing='drop'."
        )


def from_frame(frame: Any, reading: Reading) -> Grid:
    if not isinstance(frame, pd.DataFrame):  # such as one of Polars, or an Arrow table
        names = getattr(frame, "column_names", frame.columns)
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in names})
    row_names = np.arange(len(frame))[reading.skip_rows :]
    frame = frame.iloc[reading.skip_rows :]
    header = [
        tuple(map(str, name if isinstance(name, tuple) else [name])) for name in frame.columns
    ]
    if list(frame.columns) == list(range(len(header))):
        header = [()] * len(header)
        if reading.header and len(frame):
            header = [(str(name).strip(),) for name in frame.iloc[0]]
            frame = frame.iloc[1:]
            row_names = row_names[1:]
    elif reading.header is False:
        raise ValueError("a DataFrame's names are no row of it. Read its file with header=None.")
    columns = [column for _, column in frame.items()]
    if not frame.index.equals(pd.RangeIndex(len(row_names))) or frame.index.name is not None:
        for level, name in enumerate(frame.index.names):
            columns.append(frame.index.get_level_values(level).to_series())
            unnamed = f"level_{level}" if frame.index.nlevels > 1 else ""
            header.append((unnamed if name is None else str(name),))
    tidy = [as_cells(column.reset_index(drop=True)) for column in columns]
    return Grid(columns=tidy, header=header, width=frame.shape[1], row_names=row_names)


def as_cells(column: pd.Series[Any]) -> pd.Series[Any]:
    if is_typed(column) or column.dtype.kind == "M":
        return column
    return pd.Series(
        list(map(spelt, column.astype(object).where(column.notna(), None))), dtype=TEXT
    )

"""Reads a sheet of an Excel workbook."""

import contextlib
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from bandit_envs import checks
from bandit_envs.data.cells import as_shown, spelt
from bandit_envs.data.files.blocks import blocks_of, grid_of
from bandit_envs.data.files.layout import HEAD_ROWS, Row, find_layout
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.reading import MAX_BYTES, Reading


def read_workbook(path: Path, reading: Reading) -> Grid:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    checks.whole("its unpacked size in bytes", size, 0, MAX_BYTES)
    with opened(path, values=False) as written, opened(path, values=True) as computed:
        name = choose_sheet(written, reading)
        rows = (
            row for row in rows_in(written[name], computed[name]) if row.line > reading.skip_rows
        )
        head = list(itertools.islice(rows, HEAD_ROWS))
        layout = find_layout(
            [Row(row.line, list(map(as_shown, row.cells))) for row in head], reading
        )
        return grid_of(blocks_of(itertools.chain(head, rows), layout), layout)


@contextlib.contextmanager
def opened(path: Path, values: bool) -> Iterator[Any]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
        book = openpyxl.load_workbook(path, read_only=True, data_only=values)
        with contextlib.closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # a stray space in a far corner would pad every row
            yield book


def choose_sheet(book: Any, reading: Reading) -> str:
    names = [sheet.title for sheet in book.worksheets]
    if isinstance(reading.sheet, int):
        return str(names[checks.whole("sheet", reading.sheet, 0, len(names) - 1)])
    if reading.sheet is not None:
        return checks.one_of("sheet", reading.sheet, names)
    numeric = [name for name in names if len(names) == 1 or holds_numbers(book[name])]
    if len(numeric) > 1:
        raise ValueError(
            f"the sheets {numeric} all hold numbers. Choose one: sheet={numeric[0]!r}."
        )
    return str((numeric or names)[0])


def holds_numbers(sheet: Any) -> bool:
    return any(row.has_numbers for row in itertools.islice(rows_in(sheet, sheet), HEAD_ROWS))


def rows_in(written: Any, computed: Any) -> Iterator[Row]:
    """The rows that are not empty. Stored results are read only as far as there are formulas."""
    results = enumerate(computed.iter_rows(), 1)
    for line, cells in enumerate(written.iter_rows(), 1):
        texts = list(map(text_of, cells))
        if any(cell.data_type == "f" for cell in cells):
            stored = next(row for number, row in results if number == line)
            texts = list(map(result_of, texts, stored, strict=False))
        if any(texts):
            yield Row.of(line, texts)


def text_of(cell: Any) -> str:
    if cell.data_type == "f":
        return str(getattr(cell.value, "text", cell.value) or "=")  # an array formula is an object
    if cell.data_type == "n" and cell.value is not None and "%" in cell.number_format:
        return f"{Decimal(repr(cell.value)).scaleb(2):e}%"
    return spelt(cell.value)


def result_of(written: str, stored: Any) -> str:
    """A formula with no stored result stays as it is written, so that it cannot pass for a gap."""
    is_unsaved = stored.value is None and stored.data_type != "str"
    return written if is_unsaved else text_of(stored)

"""Reads delimited text."""

import contextlib
import csv
import gzip
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from bandit_envs import checks
from bandit_envs.data.cells import decimal_mark, is_number
from bandit_envs.data.files.blocks import blocks_of, grid_of
from bandit_envs.data.files.layout import (
    HEAD_CELLS,
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    with_remarks_whole,
)
from bandit_envs.data.files.quick import Dialect, Untidy, read_quickly, typings
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.reading import MAX_BYTES, MAX_CELLS, Reading, check_size

CODECS = ["utf_8", "utf_16", "cp1252"]  # in order of trust: any UTF-8 also reads as cp1252
PIECE_BYTES = 2**16
HEAD_CHARACTERS = 2**19
SPARSE_ROW = re.compile(r"[-+.\d]+(\s+(qid|\d+):[-+.\deE]+)+\s*(#.*)?")


def read_text(path: Path, reading: Reading) -> Grid:
    encoding = encoding_of(path)
    with io.TextIOWrapper(opened(path), encoding) as text:
        unmarked = (line.removeprefix("\N{BYTE ORDER MARK}") for line in text)
        lines = itertools.islice(unmarked, reading.skip_rows, None)
        head = first_lines(lines)
        delimiter = find_delimiter(head, reading)
        rows = [row for row in rows_in(head, delimiter, reading.skip_rows + 1) if row.cells]
        if delimiter == " ":
            rows = with_remarks_whole(rows)
        is_quoted = all(line.startswith('"') for line in head[-3:])
        has_spare = any(line.rstrip("\n").endswith(delimiter) for line in head)
        layout = find_layout(rows, reading, (is_quoted or delimiter == " ") and not has_spare)
        may_group = delimiter == ";" or (delimiter == "\t" and has_hundreds(rows[-30:]))
        more = list(itertools.islice(lines, 1))
        if more and encoding != "utf_16":
            first = head[layout.first_line - reading.skip_rows - 1]
            n_fields = max(layout.width, len(fields_of(first, delimiter)))
            decimal = reading.decimal or decimal_in(rows, layout, may_group)
            dialect = Dialect(delimiter, decimal, n_fields, len(first))
            refuse_too_many_lines(path, layout)
            for types in typings(rows, layout, decimal):
                with contextlib.suppress(Untidy):
                    block = read_quickly(path, dialect, layout, types)
                    return grid_of([block], layout, may_group)
        every = rows_in(itertools.chain(head, more, lines), delimiter, reading.skip_rows + 1)
        return grid_of(blocks_of(every, layout), layout, may_group)


def opened(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


def refuse_too_many_lines(path: Path, layout: Layout) -> None:
    """Only a file with more bytes than the limit on cells, or a packed one, needs counting."""
    if path.stat().st_size > MAX_CELLS or path.suffix.lower() == ".gz":
        with opened(path) as file:
            pieces = iter(lambda: file.read(PIECE_BYTES), b"")
            lines = sum(max(piece.count(b"\n"), piece.count(b"\r")) for piece in pieces)
        check_size(lines - layout.first_line, layout.width)


def encoding_of(path: Path) -> str:
    telling = []  # ASCII reads alike in all, and is most of a table
    with opened(path) as file:
        while piece := file.read(PIECE_BYTES):
            checks.whole("its unpacked size in bytes", file.tell(), 0, MAX_BYTES)
            telling.append(b"" if piece.isascii() else piece)
    # The library's own choice garbles a UTF-8 "Δt", and its threshold refuses a column of "£23".
    matches = charset_normalizer.from_bytes(
        b"".join(telling), cp_isolation=CODECS, threshold=math.inf
    )
    if not matches:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or xlsx.")
    return min((match.encoding for match in matches), key=CODECS.index)


def first_lines(lines: Iterator[str]) -> list[str]:
    """Enough lines to find the layout in, ending outside any quotes."""
    head = []
    filled = 0
    size = 0
    quotes = 0
    for line in lines:
        head.append(line)
        filled += bool(line.strip(",;\t \n"))
        size += len(line)
        quotes += line.count('"')
        is_enough = filled >= HEAD_ROWS or (filled >= 10 and size >= HEAD_CHARACTERS)
        if is_enough and (quotes % 2 == 0 or filled >= 50 * HEAD_ROWS):
            break
    return head


def has_hundreds(rows: list[Row]) -> bool:
    """Beside 995, a cell such as 1.003 may well be a thousand and three."""
    return any(re.fullmatch(r"[1-9]\d\d", cell) for row in rows for cell in row.cells[1:])


def decimal_in(head: list[Row], layout: Layout, may_group: bool) -> str | None:
    """The decimal mark, unless the first rows leave it in doubt."""
    cells = [cell for row in head if row.line >= layout.first_line for cell in row.cells]
    has_commas = any("," in cell and is_number(cell) for cell in cells)
    return decimal_mark(cells) if has_commas or may_group else "."


def find_delimiter(lines: list[str], reading: Reading) -> str:
    """The first mark that parts numbers from other cells in about as many lines as any does."""
    lines = [line.strip(" \n")[: 30 * HEAD_CELLS] for line in lines if line.strip()]
    if lines and SPARSE_ROW.match(lines[-1]) and not re.search(r"\d:\d\d:|,|;", lines[-1]):
        raise ValueError(
            "this is the sparse format of LIBSVM. Load it with scikit-learn's load_svmlight_file, "
            "and pass on Supervised(features.toarray(), labels)."
        )
    parted = {mark: sum(parts_numbers(line, mark) for line in lines) for mark in "\t;|, "}
    if reading.decimal == "," and not any('"' in line for line in lines[-5:]):
        parted[","] = 0  # every comma is a decimal mark
    if parted[" "] < sum(map(is_number, lines)):
        parted[" "] = 0  # one column, whose name may hold spaces
    delimiter = next(mark for mark, count in parted.items() if 2 * count >= max(parted.values()))
    pairs = delimiter == "," and all(re.fullmatch(r"-?\d+,\d+", line) for line in lines)
    if pairs and reading.decimal is None and any(re.search(r",\d\d", line) for line in lines):
        raise ValueError(
            f"row 1 ({lines[0]}) is one number or two. Pass decimal=',' if it is one, or "
            "decimal='.' if it is two."
        )
    return delimiter


def parts_numbers(line: str, delimiter: str) -> bool:
    cells = fields_of(line, delimiter) if delimiter in line else []
    return len(cells) > 1 and any(is_number(cell.strip()) for cell in cells)


def fields_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def rows_in(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[Row]:
    ended = itertools.chain(lines, ["\n"])  # an empty row comes last, unless a quote swallows it
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    for cells in reader:
        row = Row.of(line, cells)
        line = first_line + reader.line_num
        yield row
    if cells:
        raise ValueError(f'row {row.line} opens a quote (") that is never closed. Mend it.')

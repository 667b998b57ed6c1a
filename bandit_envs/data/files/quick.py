"""Reads the body of a tidy file at the library's speed. The first rows say how to type it."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv
from pyarrow import compute

from bandit_envs.data.cells import NO_VALUE
from bandit_envs.data.files.blocks import Block
from bandit_envs.data.files.layout import Layout, Row

GAPS = sorted({form for word in NO_VALUE for form in (word, word.upper(), word.title())} | {"NaN"})
SMALL = re.compile(r"-?\d\d?")
BLOCK_BYTES = 2**20


class Untidy(Exception):
    """Some row or cell is not as the first rows promised."""


class Dialect(NamedTuple):
    delimiter: str
    decimal: str | None  # None while 1.234 could be read two ways
    n_fields: int  # in a line, which may end with empty ones
    line_length: int


def typings(head: list[Row], layout: Layout, decimal: str | None) -> list[list[Any]]:
    """Ways to type the columns, from the leanest to plain text."""
    plain = re.compile(rf"-?\d+([{decimal or '_'}]\d*)?([eE][+-]?\d+)?")
    rows = [row for row in head if row.line >= layout.first_line]
    lean = []
    for cells in zip(*(row.at(range(layout.width)) for row in rows), strict=True):
        filled = set(cells).difference(GAPS)
        if all(map(SMALL.fullmatch, filled)) and filled:
            lean.append(pyarrow.int8())  # as floats, clicks would take four times their text
        else:
            lean.append(
                pyarrow.float64() if all(map(plain.fullmatch, filled)) else pyarrow.string()
            )
    if all(row.cells[0].isdigit() and len(row.cells[0]) > 2 for row in rows[-3:]):
        lean[0] = pyarrow.string()  # it may date the rows
    floats = [pyarrow.float64() if kind == pyarrow.int8() else kind for kind in lean]
    ways = [lean, floats, [pyarrow.string()] * layout.width]
    return [way for i, way in enumerate(ways) if way not in ways[:i]]


def read_quickly(path: Path, dialect: Dialect, layout: Layout, types: list[Any]) -> Block:
    spare = dialect.n_fields - layout.width
    names = list(map(str, range(dialect.n_fields)))
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=layout.first_line - 1,
        block_size=max(BLOCK_BYTES, min(1000 * dialect.line_length, 2**26)),
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False)
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict(zip(names, types + spare * [pyarrow.null()], strict=True)),
        null_values=[""] if spare else GAPS,
        decimal_point=dialect.decimal or "_",
    )
    try:
        table = pyarrow.csv.read_csv(path, reading, parsing, converting)
    except pyarrow.ArrowInvalid as error:
        raise Untidy from error
    finally:
        pyarrow.default_memory_pool().release_unused()
    return block_of(table.columns[: layout.width], layout.first_line)


def block_of(cells: list[Any], line: int) -> Block:
    columns = [trimmed(one) if one.type == pyarrow.string() else one for one in cells]
    lines = np.arange(line, line + len(columns[0]))
    empty = np.ones(len(lines), bool)
    for column in columns:
        is_text = column.type == pyarrow.string()
        empty &= np.asarray(compute.equal(column, "") if is_text else column.is_null())
        if not empty.any():
            return Block(lines, columns)
    if columns[0].type != pyarrow.string():
        raise Untidy  # only the text tells an empty row from a row of gaps
    return Block(lines[~empty], [column.filter(~empty) for column in columns])


def trimmed(cells: Any) -> Any:
    if compute.any(compute.match_substring_regex(cells, '[\r\n]|^ +"')).as_py():
        raise Untidy  # the library would miscount the lines, or keep the quotes
    return compute.utf8_trim_whitespace(cells)

"""Gathers a file's rows into a grid, a block at a time, so that no cell stays a Python object."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from bandit_envs.arrays import Ints
from bandit_envs.data.files.layout import Layout, Row
from bandit_envs.data.grids.grid import Grid
from bandit_envs.data.numbers import listed
from bandit_envs.data.reading import check_size

BLOCK_CELLS = 2**17


class Block(NamedTuple):
    """Rows that are not empty. One more column than the table has holds what overflows it."""

    lines: Ints
    columns: list[Any]  # Arrow's chunked arrays


def blocks_of(rows: Iterable[Row], layout: Layout) -> Iterator[Block]:
    width = layout.width
    remaining = (row for row in rows if row.cells and row.line >= layout.first_line)
    while some := list(itertools.islice(remaining, max(BLOCK_CELLS // width, 64))):
        padded = [fitted(row.cells, width) for row in some]
        columns = [
            pyarrow.chunked_array([cells], pyarrow.string()) for cells in zip(*padded, strict=True)
        ]
        yield Block(np.array([row.line for row in some]), columns)


def fitted(cells: list[str], width: int) -> list[str]:
    overflow = " ".join(filter(None, cells[width:]))
    return [*cells[:width], *[""] * (width - len(cells)), overflow]


def grid_of(blocks: Iterable[Block], layout: Layout, may_group: bool = False) -> Grid:
    gathered = []
    count = 0
    for block in blocks:
        count += len(block.lines)
        check_size(count, layout.width)
        gathered.append(block)
    levels = [fitted(names, layout.width) for names in layout.header]
    columns = []
    header = []
    for i in range(len(gathered[0].columns)):
        cells = pyarrow.chunked_array(
            [chunk for block in gathered for chunk in block.columns[i].chunks]
        )
        names = tuple(" ".join(level[i].split()) for level in levels)
        if any(names) or not is_empty(cells):
            columns.append(pd.Series(pd.arrays.ArrowExtensionArray(cells)))
            header.append(names)
    aside = (
        [f"{listed('row', [row.line for row in layout.titles])} (title)"] if layout.titles else []
    )
    if len(layout.header) > 1:
        aside.append(f"{len(layout.header)} rows of names")
    return Grid(
        columns=columns,
        header=header,
        width=len(columns),
        row_names=np.concatenate([block.lines for block in gathered]),
        aside=tuple(aside),
        may_group=may_group,
    )


def is_empty(cells: Any) -> bool:
    if cells.type == pyarrow.string():
        return not compute.max(compute.binary_length(cells)).as_py()
    return bool(cells.null_count == len(cells))

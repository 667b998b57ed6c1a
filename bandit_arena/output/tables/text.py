"""A table as plain text, CSV, Markdown or HTML."""

import html
import re
from typing import Any

import pandas as pd
from rich.cells import cell_len

from bandit_arena.output.tables.cells import PLUS_MINUS, cells, notes_of
from bandit_envs.text import inert


def to_text(table: pd.DataFrame) -> str:
    """Every row and column, however narrow the terminal. Notes go underneath."""
    header, rows, numeric = cells(table.drop(columns="note", errors="ignore"))
    columns = [
        aligned(name, [row[i] for row in rows], is_number)
        for i, (name, is_number) in enumerate(zip(header, numeric, strict=True))
    ]
    lines = ["   ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join([*lines, *notes_of(table)])


def aligned(name: str, column: list[str], is_number: bool) -> list[str]:
    """A column with its name on top, all of one width. Plus-minus signs stand in a line."""
    if is_number:
        tails = [len(cell) - len(cell.partition(PLUS_MINUS)[0]) for cell in column]
        column = [
            cell + " " * (max(tails) - tail) for cell, tail in zip(column, tails, strict=True)
        ]
    width = max(map(cell_len, [name, *column]))
    padded = []
    for cell in [name, *column]:
        padding = " " * (width - cell_len(cell))
        padded.append(padding + cell if is_number else cell + padding)
    return padded


def to_csv(table: pd.DataFrame) -> str:
    """In full precision."""
    return with_text_kept(table).to_csv(index=False, lineterminator="\n")


def with_text_kept(table: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe keeps a spreadsheet from running text as a formula."""

    def as_text(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return f"'{inert(value)}" if re.match(r"\s*[=+\-@]", value) else inert(value)

    kept = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "iuf":
            kept[name] = table[name].map(as_text)
    return kept.rename(columns=as_text)


def to_markdown(table: pd.DataFrame) -> str:
    header, rows, numeric = cells(table)
    escaped = [
        [re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", cell) for cell in row] for row in [header, *rows]
    ]
    escaped.insert(1, ["---:" if is_number else "---" for is_number in numeric])
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def to_html(table: pd.DataFrame) -> str:
    """It is styled in place, so that it looks right in a notebook too. Notes go underneath."""
    header, rows, numeric = cells(table.drop(columns="note", errors="ignore"))
    styles = ["right; white-space: nowrap" if is_number else "left" for is_number in numeric]

    def line(tag: str, row: list[str]) -> str:
        parts = [
            f'<{tag} style="text-align: {style}">{html.escape(cell)}</{tag}>'
            for cell, style in zip(row, styles, strict=True)
        ]
        return f"<tr>{''.join(parts)}</tr>\n"

    body = "".join(line("td", row) for row in rows)
    whole = f"<table><thead>{line('th', header)}</thead><tbody>\n{body}</tbody></table>"
    notes = [f"<div><small>{html.escape(note)}</small></div>" for note in notes_of(table)]
    return f'<div style="overflow-x: auto">{whole}</div>{"".join(notes)}'

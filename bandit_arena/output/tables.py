"""A table as plain text, CSV, Markdown or LaTeX, in which users' text stays text."""

import re
from typing import Any

import pandas as pd
from rich.cells import cell_len

from bandit_envs.text import inert

LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def shown(value: Any, digits: int = 4) -> str:
    """A cell for people to read. What is missing shows as a dash."""
    if isinstance(value, str):
        return inert(" ".join(value.split()))
    if pd.isna(value):
        return "-"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that say nothing here."""
    blank: dict[str, Any] = {"note": "", "comparator_gap": 0, "projected": 0, "failed": 0}
    present = [name for name in blank if name in table]
    return table.drop(
        columns=[name for name in present if (table[name].dropna() == blank[name]).all()]
    )


def cells(table: pd.DataFrame, digits: int = 4) -> list[list[str]]:
    """The header, then the rows."""
    rows = [[shown(value, digits) for value in row] for row in table.itertuples(index=False)]
    return [[str(name) for name in table.columns], *rows]


def numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def to_text(table: pd.DataFrame) -> str:
    """Every row and column, however narrow the terminal. Notes go underneath."""
    notes = []
    if "note" in table:
        noted = table[table["note"].fillna("") != ""]
        notes = [f"{shown(row.agent)}: {shown(row.note)}" for row in noted.itertuples()]
    table = without_blanks(table).drop(columns="note", errors="ignore")
    header, *rows = cells(table, digits=7 if len(table.columns) <= 7 else 4)
    header = [name.replace("_", " ") for name in header]
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    lines = []
    for row in [header, *rows]:
        padded = []
        for cell, width, number in zip(row, widths, numeric(table), strict=True):
            padding = " " * (width - cell_len(cell))
            padded.append(padding + cell if number else cell + padding)
        lines.append("   ".join(padded).rstrip())
    return "\n".join([*lines, *dict.fromkeys(notes)])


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
    for name, is_numeric in zip(table, numeric(table), strict=True):
        if not is_numeric:
            kept[name] = table[name].map(as_text)
    return kept.rename(columns=as_text)


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = (
        [re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", cell) for cell in row] for row in cells(table)
    )
    rule = ["---:" if number else "---" for number in numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def to_latex(table: pd.DataFrame) -> str:
    """A tabular that needs the booktabs package."""
    header, *rows = (
        " & ".join(cell.translate(str.maketrans(LATEX)) for cell in row) + r" \\"
        for row in cells(table)
    )
    columns = "".join("r" if number else "l" for number in numeric(table))
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"

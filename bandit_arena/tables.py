"""A table as CSV, Markdown or LaTeX, in which users' text stays text."""

import re
from typing import Any

import pandas as pd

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
        return " ".join(value.split())
    if pd.isna(value):
        return "-"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that say nothing here."""
    blank: dict[str, Any] = {"note": "", "comparator_gap": 0}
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


def to_csv(table: pd.DataFrame) -> str:
    """In full precision. An apostrophe keeps a spreadsheet from running text as a formula."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
        return f"'{value}" if risky else value

    return table.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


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

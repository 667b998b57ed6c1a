"""Tables to paste into a paper. They need the package booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from bandit_arena.output.tables.cells import PLUS_MINUS, cells, notes_of, shown

ESCAPES = {one: "\\" + one for one in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}

# pdfLaTeX takes Greek letters only as maths. It has no command for those that look Latin.
GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""


def greek_letter(command: str) -> str:
    case = "CAPITAL" if command.istitle() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {command.upper().replace('MBD', 'MD')}")


ESCAPES |= {greek_letter(command): f"$\\{command}$" for command in GREEK.split()}


def as_text(cell: str) -> str:
    return shown(cell).translate(str.maketrans(ESCAPES))


def as_maths(cell: str, bold: bool = False) -> str:
    """A number or an estimate, as `cells` spells them."""
    if cell == "-":
        return "--"
    maths = re.sub(r"e\+?(-?)0?(\d+)", r" \\times 10^{\1\2}", cell.replace(PLUS_MINUS, r" \pm "))
    return rf"{{\boldmath${maths}$}}" if bold else f"${maths}$"


def to_latex(table: pd.DataFrame) -> str:
    """Notes would not fit the page, so they are comments above it."""
    header, rows, numeric = cells(table.drop(columns="note", errors="ignore"))
    spellings = [as_maths if is_number else as_text for is_number in numeric]
    spelt = [[spell(cell) for spell, cell in zip(spellings, row, strict=True)] for row in rows]
    return "".join(f"% {note}\n" for note in notes_of(table)) + tabular(header, spelt, numeric)


def tabular(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool]) -> str:
    """The header is plain text, and the rows are LaTeX."""
    columns = "".join("r" if is_number else "l" for is_number in numeric)
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(as_text, header)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"

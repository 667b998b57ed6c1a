"""Finds where the table starts among the first rows of a file, and which rows hold its names."""

import re
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bandit_envs.data.cells import NO_VALUE, has_digit, is_date, is_number, is_word
from bandit_envs.data.grids.index import INDEX_NAME
from bandit_envs.data.reading import Reading

HEAD_ROWS = 200  # that are looked at, not counting the empty ones
USUAL_ROWS = 30  # the last of those, which show what a row of data is like
HEAD_CELLS = 60  # of each row


class Row(NamedTuple):
    line: int  # from 1, as in an editor
    cells: list[str]  # stripped, and with no empty ones at the end

    @classmethod
    def of(cls, line: int, cells: Iterable[str]) -> Row:
        stripped = [cell.strip() for cell in cells]
        while stripped and not stripped[-1]:
            stripped.pop()
        return cls(line, stripped)

    def at(self, columns: Iterable[int]) -> list[str]:
        return [self.cells[i] if i < len(self.cells) else "" for i in columns]

    @property
    def opening(self) -> str:
        return next(cell for cell in self.cells if cell)

    @property
    def has_numbers(self) -> bool:
        return any(map(holds_number, self.cells[:HEAD_CELLS]))


class Layout(NamedTuple):
    titles: list[Row]
    header: list[list[str]]  # a list of names for each of its rows
    first_line: int  # of the data
    width: int


def holds_number(cell: str) -> bool:
    return is_number(cell) or cell.startswith("=")  # a formula that was saved with no value


def find_layout(rows: list[Row], reading: Reading, like_r: bool = False) -> Layout:
    """`like_r` says that R's write.table may have written it, which names no first column."""
    if not rows:
        raise ValueError("there is no table in it.")
    numbered = [row for row in rows if row.has_numbers] or rows[-1:]
    usual = numbered[len(numbered) // 2 :][-USUAL_ROWS:]  # titles come first, and may hold numbers
    width = statistics.median_high(len(row.cells) for row in usual)
    numeric = numeric_columns(usual, width)
    labelled = 2 * sum(is_word(row.cells[0]) for row in usual) > len(usual)
    records = (i for i, row in enumerate(rows) if is_record(row, numeric, labelled))
    start = next(records, len(rows) - 1)
    while start > 0 and has_no_values(rows[start - 1]) and is_next(rows, start):
        start -= 1
    if like_r and start > 0 and lacks_corner(rows[start - 1], rows[start:], width):
        rows = [*rows]
        rows[start - 1] = Row(rows[start - 1].line, ["", *rows[start - 1].cells])
    start, header_at = find_header(rows, start, numeric, width, reading)
    if header_at is None:
        refuse_short_first_row(rows, start, width, reading)
        widest = max(len(row.cells) for row in rows[start:] if row.has_numbers or row in usual)
        return Layout(rows[:start], [], rows[start].line, widest)
    if start == len(rows):
        raise ValueError("the table has no rows of data.")
    top, header = header_rows(rows, header_at, numeric, width)
    if len(header) > 1 and start == header_at + 2 and len(rows[start - 1].cells) == 1:
        header = [[*rows[start - 1].cells, *names[1:]] for names in header]  # the index's own name
    return Layout(rows[:top], header, rows[start].line, max(width, *map(len, header)))


def numeric_columns(usual: list[Row], width: int) -> list[int]:
    """The columns, among the first few, that hold more numbers than words or dates."""
    found = []
    for i in range(min(width, HEAD_CELLS)):
        filled = [cell for row in usual if (cell := row.at([i])[0]).lower() not in NO_VALUE]
        if 2 * sum(map(holds_number, filled)) >= max(len(filled), 1):
            found.append(i)
    return found or list(range(min(width, HEAD_CELLS)))


def is_record(row: Row, numeric: list[int], labelled: bool) -> bool:
    """Whether it is data. A title or a header that holds a number still opens with a word."""
    cells = row.at(numeric)
    if not any(map(holds_number, cells)):
        return False
    if holds_number(row.opening) or is_date(row.opening):
        return True
    is_label = labelled or (0 not in numeric and has_digit(row.opening))
    return is_label and not any(is_word(cell) and cell[0] != "=" for cell in cells)


def has_no_values(row: Row) -> bool:
    """Whether it is a row of data although no number shows that."""
    return is_date(row.opening) or all(cell.lower() in NO_VALUE for cell in row.cells)


def is_next(rows: list[Row], i: int) -> bool:
    return rows[i].line == rows[i - 1].line + 1


def is_wide(row: Row, numeric: list[int]) -> bool:
    """Whether it could name the columns, where a title is too short to."""
    if numeric == [0, 1] and len(row.cells) == 2:  # pandas gives its index no name
        return True
    return 2 * sum(map(bool, row.at(numeric))) > len(numeric)


def find_header(
    rows: list[Row], start: int, numeric: list[int], width: int, reading: Reading
) -> tuple[int, int | None]:
    """Where the data starts, and where the last row of its header is, if it has one."""
    candidates = [i for i in range(start) if is_wide(rows[i], numeric)]
    for i in reversed(candidates):
        if is_comment(rows[i], width):
            continue
        if reading.header is not False and (reading.header or names_columns(rows, i, numeric)):
            return start, i
        start = i  # a row of data with a bad cell
    if reading.header or (reading.header is None and names_columns(rows, start, numeric)):
        return start + 1, start
    return start, None


def is_comment(row: Row, width: int) -> bool:
    """np.savetxt writes its header as a comment, which then has a name for each column."""
    return row.opening.startswith("#") and len(uncommented(row.cells, width)) != width


def with_remarks_whole(rows: list[Row]) -> list[Row]:
    """Between spaces, a lone # names a column only if that counts the rows.

    Otherwise it opens a comment, whose words may be as many as the columns by chance.
    """
    kept = []
    for i, row in enumerate(rows):
        below = rows[i + 1 : i + 6]
        firsts = [one.cells[0] for one in below]
        counts = [[str(start + n) for n in range(len(below))] for start in (0, 1)]
        fits = row.cells[0] == "#" and bool(below) and len(row.cells) == len(below[0].cells)
        is_remark = fits and all(map(is_number, firsts)) and firsts not in counts
        kept.append(Row(row.line, [" ".join(row.cells)]) if is_remark else row)
    return kept


def uncommented(cells: list[str], width: int) -> list[str]:
    if cells[0] == "#" and len(cells) > width:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def lacks_corner(row: Row, below: list[Row], width: int) -> bool:
    """Whether it has a name for each column but a first one that labels or counts the rows."""
    firsts = [one.cells[0] for one in below[:5]]
    counting = firsts == [str(i + 1) for i in range(len(firsts))]
    labelled = all(cell and not is_number(cell) for cell in firsts)
    return len(row.cells) == width - 1 and all(row.cells) and (counting or labelled)


def names_columns(rows: list[Row], i: int, numeric: list[int]) -> bool:
    """Whether row i is a header. If it holds numbers, it must be unlike the rows below."""
    row = rows[i]
    numbers = [cell for cell in row.at(numeric) if holds_number(cell)]
    if not numbers:
        return True
    below = [one for one in rows[i + 1 : i + 20] if one.has_numbers]
    whole = [int(cell) for cell in numbers if re.fullmatch(r"\d+", cell)]
    distinct = len(set(whole)) == len(numbers)
    corner = row.cells[0]
    dated = bool(below) and is_date(below[0].cells[0])
    counted = [one.cells[0] for one in below[:2]] in (["0", "1"], ["1", "2"])
    if INDEX_NAME.fullmatch(corner) and (distinct or corner or counted):
        return True
    if dated and corner and not has_digit(corner):
        return True
    labelled = bool(below) and is_word(below[0].cells[0] if 0 not in numeric else corner)
    counting = whole in (list(range(len(whole))), list(range(1, len(whole) + 1)))
    others = [cell for one in below for cell in one.at(numeric)]
    unlike = len(below) > 2 and not any(re.fullmatch(r"\d+", cell) for cell in others)
    if (labelled and not has_digit(corner)) or (
        distinct and len(numbers) > 1 and (counting or unlike)
    ):
        raise ValueError(
            f"row {row.line} ({', '.join(row.cells[:6])}) may be names. "
            "Say whether it is, with header=True or False."
        )
    return False


def header_rows(
    rows: list[Row], last: int, numeric: list[int], width: int
) -> tuple[int, list[list[str]]]:
    """Where the header begins, and its rows of names. pandas writes one for each level."""
    names = uncommented(rows[last].cells, width)
    header = [names]
    top = last
    while top > 0 and width > 1 and is_next(rows, top):
        above = rows[top - 1]
        if above.has_numbers or above.opening.startswith("#"):
            break
        if is_wide(above, numeric):
            header.insert(0, above.cells)
        elif len(header) == 1 and repeats(names) and len(above.cells) > 1:
            header.insert(0, spread(above.at(range(len(names)))))
        else:
            break
        top -= 1
    return top, header


def repeats(names: Sequence[str]) -> bool:
    return len(set(names)) < len(names)


def spread(merged: list[str]) -> list[str]:
    """A merged cell keeps its text in the first of its columns."""
    for i in range(1, len(merged)):
        merged[i] = merged[i] or merged[i - 1]
    return merged


def refuse_short_first_row(rows: list[Row], start: int, width: int, reading: Reading) -> None:
    """With no header to part them, a title cannot be told from a row that lost some cells."""
    titles = [row for row in rows[:start] if not row.opening.startswith("#")]
    if len(rows[start].cells) < width and reading.missing == "refuse":
        titles.append(rows[start])
    elif reading.header is not None:
        return
    if titles:
        commas = " If the commas are decimal marks, pass decimal=','." if width == 2 else ""
        raise ValueError(
            f"row {titles[-1].line} has fewer cells than the rows below it. If it is a title, pass "
            f"skip_rows={titles[-1].line}. If it has gaps, pass missing='drop'.{commas}"
        )

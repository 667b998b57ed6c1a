"""Says what was read, so that a misreading shows."""

from bandit_envs.data.numbers import Numbers, listed
from bandit_envs.text import inert


def account_of(table: Numbers, kind: str, rounds: slice, more: dict[str, str]) -> str:
    """The rounds, the columns, what was set aside, and the cells that set the range.

    Args:
        kind: What the cells were taken for.
        rounds: The rows of `table` that are rounds.
        more: Further lines, by their headings.
    """
    count = len(table.values[rounds])
    dates = None if table.index is None else table.index[rounds]
    span = "" if dates is None else f", {shown(dates[0])} to {shown(dates[-1])}"
    columns = [table.column(i) for i in range(len(table.positions))]
    lines = {
        "Read": f"{count:,} round{'s' if count > 1 else ''} of {kind}{span}",
        "Played": listed("column", columns),
        **more,
        "Set aside": "; ".join(table.aside) or "nothing",
        "Range": " to ".join(describe(table, *cell) for cell in table.extremes),
    }
    if table.source:
        lines["Read"] += f", from {table.source}"
    return "\n".join(f"{heading + ':':11}{inert(text)}" for heading, text in lines.items())


def shown(label: object) -> str:
    return str(label).removesuffix(" 00:00:00")


def describe(table: Numbers, row: int, i: int) -> str:
    return f"{table.values[row, i]:.10g} ({table.place(row, i)})"

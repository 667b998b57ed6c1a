"""Refuses a market whose numbers are not what the user took them for."""

import numpy as np

from bandit_envs.arrays import Floats
from bandit_envs.data.doubts import OVERRIDE, are_whole, doubt_columns, first_rows
from bandit_envs.data.numbers import Numbers, likely_price, marked
from bandit_envs.data.reading import Request


def refuse_impossible(table: Numbers, cells: Floats, kind: str, request: Request) -> None:
    """`cells` are prices or relatives, and the loss is infinite unless they are positive."""
    if not (cells <= 0).any():
        return
    typical = np.nanmedian(first_rows(table.values))
    value = table.values[cells <= 0][0]
    if kind == "relatives" and typical < 0.5:
        unit = "percent" if looks_like_percent(table) else "returns"
        advice = f"but a relative must be positive. For returns, pass values='{unit}'."
    elif kind == "returns" and looks_like_percent(table):
        advice = "but a return must be above -1. If these are in percent, pass values='percent'."
    else:
        ignore = request.ignoring(map(table.column, marked((cells <= 0).any(0))))
        advice = (
            f"but an asset's price must stay positive. Mend the cell, or leave the column out with "
            f"{ignore}. If it stands for no value, pass "
            f"missing_codes={[*request.missing_codes, float(value)]}."
        )
    table.refuse(cells <= 0, advice)


def looks_like_percent(table: Numbers) -> bool:
    """No market moves by a tenth in most weeks, or by a third in most rounds of any length."""
    if table.has_percent_signs:
        return False
    sizes = np.abs(first_rows(table.values))
    usual = np.median(sizes[sizes > 0]) if (sizes > 0).any() else 0
    is_frequent = table.days is not None and table.days <= 7
    is_marked = any("%" in name for name in table.names)
    return bool(is_marked or usual > (0.1 if is_frequent else 0.33))


def refuse_lookalikes(table: Numbers, cells: Floats, kind: str, stated: bool) -> None:
    """Prices wander at any level, while relatives scatter around 1 with no memory."""
    cells = first_rows(cells)
    levels = np.exp(np.log(cells).mean(0))
    moving = np.ptp(cells, axis=0) > 0
    long = len(cells) >= 30 and moving.any()
    memory = persistence(cells[:, moving]) if long else np.zeros(1)
    if kind == "returns":
        too_large = (cells.min(0) > 1.5) & (len(cells) > 2)
        if too_large.all() and not any("%" in name for name in table.names):
            other = "relatives" if levels.max() < 2.5 else "prices"
            hint = f"and the table is too large for returns. Pass values='{other}'."
            table.refuse(too_large[None], f"{hint} {OVERRIDE}")
        if not table.bare and len(cells) > 2 and looks_like_percent(table):
            hint = "and the table looks to be in percent. If so, pass values='percent'."
            table.refuse(table.values != 0, f"{hint} {OVERRIDE}")
        table.refuse(too_large[None], f"and the column is too large for returns. {OVERRIDE}")
    elif kind == "relatives":
        suspect = (levels > 2) | (levels < 0.5)
        is_rebased = 2 < len(cells) < 30 and (cells[0] == 1).all()
        if not stated and (is_rebased or (long and memory.min() > 0.8)):
            suspect |= moving
        hint = "and the column looks like prices, not price relatives. Pass values='prices'."
        table.refuse(suspect[None], f"{hint} {OVERRIDE}")
    elif (
        kind == "prices" and long and np.abs(levels - 1).max() < 0.05 and np.abs(memory).max() < 0.5
    ):
        hint = "and the table looks like price relatives, not prices. Pass values='relatives'."
        table.refuse(moving[None], f"{hint} {OVERRIDE}")


def are_relatives(cells: Floats) -> bool:
    """Whether a table that nobody described scatters closely around 1, as no losses would."""
    cells = first_rows(cells)
    if len(cells) < 30 or not cells.min() > 0:
        return False
    changes = np.log(cells)
    spread = changes.std(0)
    is_centred = np.abs(changes.mean(0)) <= np.maximum(0.5 * spread, 1e-3)
    moving = cells[:, spread > 0]
    return bool(
        is_centred.all() and 0 < np.median(spread) < 0.15 and persistence(moving).min() < 0.5
    )


def persistence(columns: Floats) -> Floats:
    """Each column's correlation with itself one row earlier."""
    return np.asarray(1 - np.mean(np.diff(columns, axis=0) ** 2, 0) / (2 * columns.var(0)))


def refuse_one_asset(table: Numbers, sample: Floats, are_prices: bool) -> None:
    """In an asset's export the day's high and low bracket its open and close in every row."""
    for start in range(sample.shape[1] - 3) if len(sample) >= 3 else ():
        four = sample[:, start : start + 4]
        low, first, second, high = four[:, np.argsort(four.mean(0))].T
        if low.min() <= 0 or not are_bracketed(low, first, second, high):
            continue
        # Separate assets drift apart. These stay together as they travel, or have had no time to.
        width = np.median(np.log(high / low))
        together = np.ptp(np.log(high)) > 2 * width or (width < 0.05 and low[0] < high[0])
        if together and (
            are_prices or opens_at_close(first, second) or opens_at_close(second, first)
        ):
            example = table.columns([likely_price(table.names, start + 3)])
            as_prices = "" if are_prices else ", and play it as a Portfolio of prices"
            raise table.error(
                f"columns {table.columns(range(start, start + 4))} bracket each other in every "
                "row, like one asset's open, high, low and close. Name one column for each asset, "
                f"as in columns={example}{as_prices}. {OVERRIDE}"
            )


def are_bracketed(low: Floats, first: Floats, second: Floats, high: Floats) -> bool:
    slack = 1e-4 * np.minimum(high, 100 * np.median(high - low))  # vendors round them apart
    above = low - slack <= np.minimum(first, second)
    below = np.maximum(first, second) <= high + slack
    crossing = (first < second).any() and (first > second).any()
    return bool(crossing and (above & below).mean() >= 0.98)


def opens_at_close(opening: Floats, closing: Floats) -> bool:
    overnight = np.median(np.abs(opening[1:] - closing[:-1]))
    return bool(overnight < 0.7 * np.median(np.abs(opening - closing)))


def refuse_jumpy(table: Numbers, changes: Floats, levels: Floats | None, request: Request) -> None:
    """A volume leaps and falls back, beside prices that drift. `changes` are in logarithms."""
    n = len(changes)
    moves = np.median(np.abs(changes), axis=0)
    calm = moves[(moves > 0) & (np.ptp(changes, axis=0) > 1e-9)]
    if n < 2 or len(calm) == 0:
        return
    suspect = np.zeros(len(moves), bool)
    if levels is not None:
        whole = are_whole(levels) & (levels.min(0) >= 100)
        suspect = (moves > 0.3) & (n < 30) | (whole & ~whole.all())
    if n >= 30:
        path = changes.cumsum(0)
        # For a random walk this ratio is 1, with a standard error of sqrt(4.8 / n).
        ratio = (path[5:] - path[:-5]).var(0) / np.maximum(5 * changes.var(0), 1e-300)
        suspect |= ratio < min(0.55, 1 - 2 * np.sqrt(4.8 / n))
    if jumpy := marked(suspect & (moves > max(0.05, 5 * calm.min()))):
        why = (
            f"column {table.column(jumpy[0])} jumps by about {np.expm1(moves[jumpy[0]]):.0%} "
            "a round while others drift, like a volume and not a price."
        )
        raise doubt_columns(table, jumpy, why, request)

"""What becomes of cells with no value."""

import dataclasses

import numpy as np

from bandit_envs.data.numbers import Numbers, marked
from bandit_envs.data.reading import Request


def settle_gaps(
    table: Numbers, request: Request, can_sleep: bool = False, unchanged: float | None = None
) -> Numbers:
    """Follow `missing=`. Only sleeping experts are left as NaN.

    Args:
        unchanged: For a table of changes, such as returns, the value that holds the level.
    """
    if request.missing == "asleep" and not can_sleep:
        raise ValueError(
            "missing='asleep' is for a Table of experts' losses and for Forecasts. "
            "Pass missing='drop' or missing='hold'."
        )
    if not table.has_gaps:
        return table
    gaps = np.isnan(table.values)
    if request.missing == "refuse":
        table.refuse(gaps, f"which is a gap. {cures(table, gaps, request, can_sleep, unchanged)}")
    for i in marked(gaps.all(0)):
        ignore = request.ignoring(map(table.column, marked(gaps.all(0))))
        raise table.error(f"column {table.column(i)} has no values. Leave it out with {ignore}.")
    if request.missing == "drop":
        return table.without(gaps.any(1), "a gap")
    if request.missing == "asleep":
        return table.without(gaps.all(1), "nobody awake")
    note = f"{np.count_nonzero(gaps):,} gap(s), filled by holding the value before"
    values = held(table, gaps) if unchanged is None else np.where(gaps, unchanged, table.values)
    return dataclasses.replace(table, values=values, aside=(*table.aside, note))


def held(table: Numbers, gaps: np.ndarray) -> np.ndarray:
    if gaps[0].any():
        kept = table.ordinals[gaps.argmin(0).max() :]
        later = f"Start later, with rows=slice({kept.min()}, {kept.max() + 1}), or pass"
        fits = not table.is_pivoted and not gaps[gaps.argmin(0).max()].any()
        table.refuse(
            gaps[:1],
            f"with no value before it to hold. {later if fits else 'Pass'} missing='drop'.",
        )
    latest = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps))[:, None]))
    return np.take_along_axis(table.values, latest, axis=0)


def cures(
    table: Numbers, gaps: np.ndarray, request: Request, can_sleep: bool, unchanged: float | None
) -> str:
    """Only those that would work here."""
    offers = []
    complete = np.count_nonzero(~gaps.any(1))
    has_empty_column = gaps.all(0).any()
    if complete:
        offers.append(f"missing='drop' keeps the {complete:,} of {len(gaps):,} rows with no gap")
    if not has_empty_column and (unchanged is not None or not gaps[0].any()):
        offers.append("missing='hold' repeats the value before a gap")
    if can_sleep and not has_empty_column:
        offers.append("missing='asleep' lets an expert sit out")
    gappy = marked(gaps.all(0) if has_empty_column else gaps.any(0))
    if len(gappy) < gaps.shape[1] and (has_empty_column or len(gappy) <= 3):
        offers.append(f"{request.ignoring(map(table.column, gappy))} drops those columns")
    return f"Fill it in, or choose: {'; '.join(offers)}." if offers else "Fill it in."

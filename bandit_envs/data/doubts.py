"""Refuses numbers that look like something other than rounds and arms, whatever their names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats
from bandit_envs.data.numbers import Numbers, marked
from bandit_envs.data.reading import Request

SAMPLE_CELLS = 2**15  # what shows in a column shows in its first rows
NINES = re.compile(r"-?9{2,}(\.9+)?")
OVERRIDE = "If the data really is as it stands, pass check=False."


def first_rows(values: Floats) -> Floats:
    return values[: max(SAMPLE_CELLS // values.shape[1], 100)]


def sample_of(table: Numbers) -> Floats:
    """The first rows that have no gap."""
    sample = first_rows(table.values)
    return sample[~np.isnan(sample).any(1)]


def are_whole(values: Floats) -> np.ndarray:
    return np.asarray((values == np.round(values)).all(0))


def doubt_columns(table: Numbers, columns: Sequence[int], why: str, request: Request) -> ValueError:
    ignore = request.ignoring(map(table.column, columns))
    return table.error(f"{why} Leave it out with {ignore}. {OVERRIDE}")


def refuse_counters(table: Numbers, named_so: Sequence[bool], request: Request) -> None:
    """A column of day numbers would pass for an arm."""
    values = first_rows(table.values)
    values = values[~np.isnan(values[:, 0])]  # a row of totals may have no number of its own
    n = len(values)
    if n == 0:
        return
    steps = np.diff(values, axis=0)
    whole = are_whole(values)
    leading = np.arange(len(whole)) == 0
    by_one = (steps == 1).all(0) | (steps == -1).all(0)
    steady = (steps > 0).all(0) | (steps < 0).all(0)
    from_start = np.isin(values.min(0), (0, 1)) | ~whole.all()
    alone = leading & steady & (steady.sum() == 1)  # amounts that all grow are no count
    long_count = (n >= 8) & (by_one | alone)
    is_timestamp = (n >= 3) & steady & leading & (values.min(0) > 1e9)
    short_count = (n >= 3) & leading & by_one & from_start
    even = (n >= 8) & leading & steady & np.isclose(steps, steps[:1], 1e-6, 0).all(0)
    counts = whole & (long_count | short_count | is_timestamp | np.array(named_so or False))
    if calendar := calendar_in(values):
        why = f"column {table.column(calendar[0])} holds years, which are no data."
        raise doubt_columns(table, calendar, why, request)
    for i in marked(counts | even):
        if request.outcome not in (table.positions[i], *table.names[i : i + 1]):
            why = f"{table.place(0, i)} {table.content(0, i)}, and could be an index or data."
            raise doubt_columns(table, [i], why, request)


def calendar_in(values: Floats) -> list[int]:
    """A first column of years, with any months, quarters or days that follow it."""
    steps = np.abs(np.diff(values[:, 0]))
    if len(values) < 3 or steps.max() > 1 or not np.isin(values[:, 0], range(1900, 2100)).all():
        return []
    small = are_whole(values) & (values.min(0) >= 0) & (values.max(0) <= 53)
    count = 1
    while count < len(small) and small[count]:
        if len(np.unique(values[:, :count], axis=0)) == len(values):  # they tell the rows apart
            break
        count += 1
    return list(range(count)) if count > 1 or steps.any() else []


class Sums(NamedTuple):
    """For each column, without its gaps."""

    total: Floats
    cells: Floats  # how many
    spread: Floats  # the standard deviation of a cell

    @classmethod
    def of(cls, values: Floats) -> Sums:
        total = values.sum(0)
        count = np.full(len(total), float(len(values)))
        if np.isnan(total).any():
            present = ~np.isnan(values)
            total = values.sum(0, where=present)
            count = np.maximum(present.sum(0), 1)
        return cls(total, count, np.ma.masked_invalid(first_rows(values)).std(0).filled(0))

    def plus(self, rows: Floats) -> Sums:
        return self._replace(
            total=self.total + np.nansum(rows, 0), cells=self.cells + (~np.isnan(rows)).sum(0)
        )

    def misfits(self, row: Floats) -> dict[str, Floats]:
        """How far `row` is from the sums and the means, where 1 is what chance would give."""
        sum_misfit = np.abs(row - self.total) - 1e-9 * np.abs(self.total)
        mean_misfit = np.abs(row - self.total / self.cells) - 1e-15 * np.abs(self.total)
        spread = np.maximum(self.spread, 1e-100)
        return {"sum": sum_misfit / (spread * np.sqrt(self.cells)), "mean": mean_misfit / spread}


def summary_kind(values: Floats, row: Floats) -> str | None:
    """Whether `row`, which has a word for its date, is the sum or the mean of `values`."""
    given = ~np.isnan(row)
    for kind, misfits in Sums.of(values).misfits(row).items():
        if given.any() and misfits[given].max() <= 0.05:
            return kind
    return None


def refuse_summary_row(table: Numbers) -> None:
    """With no date to tell it by, a row of totals must match by more than chance can explain."""
    values = table.values
    n = len(values)
    if table.is_dated or table.is_pivoted or n < 4:
        return
    last = max(n - 3, 3)  # from here on, a row may sum up those above it
    middle = Sums.of(values[1:last])
    candidates = [(row, slice(row), values[[0, *range(last, row)]]) for row in range(last, n)]
    for row, others, ends in [*candidates, (0, slice(1, n), values[last:])]:
        if kind := certain_summary(values[row], values[others], middle.plus(ends)):
            kept = table.ordinals[others]
            raise table.error(
                f"{table.row(row)} is the {kind} of the others, so it may be no round. Leave it "
                f"out with rows=slice({kept.min()}, {kept.max() + 1}). {OVERRIDE}"
            )


def certain_summary(row: Floats, others: Floats, sums: Sums) -> str | None:
    if np.isnan(row).any() or not row.any():
        return None
    misfits = sums.misfits(row)
    is_whole = bool(are_whole(row))
    if misfits["sum"].max() <= 0.05 and np.allclose(row, sums.total, 0.01, 0):
        stands_out = (np.abs(row) > np.fmax.reduce(np.abs(first_rows(others)))).any()
        return "sum" if stands_out or not is_whole else None
    chances = np.clip(misfits["mean"], 1e-3, 1)
    if is_whole or chances.max() > 0.02 or chances.prod() > 1e-5:
        return None
    return None if (others == row).any(0).all() else "mean"  # few values often meet their mean


def refuse_codes(table: Numbers, request: Request) -> None:
    """A value such as -99.99 stands far outside the others, and is the same each time."""
    sample = first_rows(table.values)
    for pick, extreme in zip((np.fmin, np.fmax), table.range, strict=True):
        rest = sample[(sample != extreme) & ~np.isnan(sample)]
        if extreme == 0 or len(rest) < 3 or np.ptp(rest) == 0:
            continue
        nines = NINES.fullmatch(f"{extreme:.15g}") is not None
        if not nines and abs(extreme - pick.reduce(rest)) <= 10 * np.ptp(rest):
            continue
        is_extreme = table.values == extreme
        nearest = pick.reduce(table.values, None, where=~is_extreme, initial=rest[0])
        gap = abs(extreme - nearest)
        span = np.abs(rest - nearest).max()
        repeats = np.count_nonzero(is_extreme) > 1
        varied = len(np.unique(rest)) >= 5
        if nines:
            usual = np.ptp(np.quantile(rest, [0.25, 0.75])) if repeats and extreme < 0 else span
            suspect = gap > usual and (varied or extreme < 0 <= nearest)
        else:
            suspect = repeats and varied and gap > 10 * span and not is_extreme.all(0).any()
        if suspect:
            table.refuse(
                is_extreme,
                f"far from the next value, {nearest:g}. If it stands for no value, pass "
                f"missing_codes={[*request.missing_codes, extreme]}. {OVERRIDE}",
            )


def refuse_total_column(table: Numbers, request: Request) -> None:
    sample = sample_of(table)
    # In a row with one number and its total, such as (1, 0, 1), a sum is no coincidence.
    if np.count_nonzero(np.count_nonzero(sample, axis=1) >= 3) < 3:
        return
    misfits = np.abs(2 * sample - sample.sum(1, keepdims=True)).max(0)
    rounding = np.minimum(0.05 * sample.std(0), 0.02 * np.abs(sample).mean(0))
    for i in marked(misfits <= rounding + 1e-9 * np.abs(sample).max(0)):
        if np.ptp(sample, axis=0).astype(bool).sum() > 1:
            why = f"column {table.column(i)} is the sum of the others."
            raise doubt_columns(table, [i], why, request)


def refuse_mean_column(table: Numbers, request: Request) -> None:
    sample = sample_of(table)
    if len(sample) < 4 or sample.shape[1] < 3:
        return
    others = sample[:, :-1]
    spread = (others - others.mean(0)).std(1)
    misfit = np.abs(sample[:, -1] - others.mean(1)).max()
    if misfit < 0.02 * np.median(spread) and np.ptp(sample[:, -1]) > 0:
        last = sample.shape[1] - 1
        why = f"column {table.column(last)} is the mean of the others."
        raise doubt_columns(table, [last], why, request)


def refuse_giant_columns(table: Numbers, request: Request) -> None:
    """Such as impressions beside rates. One that is far smaller may just be the best arm."""
    sample = np.abs(sample_of(table))
    if len(sample) < 4:
        return
    order = np.argsort(sample.max(0))
    below = sample.max(0)[order][:-1]
    above = np.minimum.accumulate(np.quantile(sample, 0.05, axis=0)[order][::-1])[::-1][1:]
    for split in marked((above > 100 * below) & (below > 0))[-1:]:
        giants = sorted(order[split + 1 :])
        if np.ptp(sample[:, giants], axis=0).all():
            why = (
                f"column {table.column(giants[0])} is on a scale of its own: near "
                f"{np.median(sample[:, giants[0]]):g}, where others stay within {below[split]:g}."
            )
            raise doubt_columns(table, giants, why, request)


def refuse_strangers(forecasts: Numbers, outcomes: Numbers, request: Request) -> None:
    """A forecast is of the outcome's size, where a week's number or a temperature is not."""
    sample = np.abs(first_rows(forecasts.values))
    truth = np.abs(first_rows(outcomes.values))
    signs = np.sign(outcomes.values[~np.isnan(outcomes.values)])
    if len(signs) < 4 or abs(signs.sum()) < len(signs):  # about 0, no size is out of place
        return
    low = np.fmin.reduce(sample)
    high = np.fmax.reduce(sample)
    apart = (high < np.fmin.reduce(truth, None) / 10) | (low > 10 * np.fmax.reduce(truth, None))
    if not apart.all() and (strangers := marked(apart & (low < high))):
        i = strangers[0]
        why = (
            f"column {forecasts.column(i)} is on a scale of its own: {low[i]:g} to {high[i]:g}, "
            f"where the outcome is near {np.nanmedian(truth):g}."
        )
        raise doubt_columns(forecasts, strangers, why, request)


def refuse_log_of_pulls(table: Numbers) -> None:
    """A log has the number of the arm that was pulled beside the one outcome that was seen."""
    sample = sample_of(table)
    for i in marked(are_whole(sample)) if sample.shape[1] > 1 else ():
        arms = np.unique(sample[:, i])
        others = np.delete(sample, i, axis=1)
        counts_arms = len(arms) > 1 and arms[0] in (0, 1) and arms[-1] - arms[0] == len(arms) - 1
        if not counts_arms or len(sample) <= len(arms):
            continue
        beside_clicks = np.mean(sample[:, i] > 1) > 0.2 and 0 <= others.min() <= others.max() <= 1
        is_amount = others.shape[1] == 1 and not are_whole(others).all()
        few = max(len(arms) + 1, min(len(sample) // 2, 20))
        if beside_clicks or (is_amount and len(np.unique(others)) > few):
            raise table.error(
                f"column {table.column(i)} holds only {arms[0]:g} to {arms[-1]:g}, like the arms "
                "in a log of one pull a round. A game needs every arm's loss in every round, which "
                f"such a log does not have. {OVERRIDE}"
            )

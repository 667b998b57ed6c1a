"""Online portfolio selection."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded import market
from bandit_envs.adversaries.recorded.account import account_of
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.adversaries.recorded.gaps import settle_gaps
from bandit_envs.arrays import Floats
from bandit_envs.core import LOG
from bandit_envs.data import doubts
from bandit_envs.data.loading import load
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Request

# What each kind of cell is when the price has not moved.
UNCHANGED = {"relatives": 1.0, "prices": None, "returns": 0.0, "percent": 0.0}
TAKEN_FOR = {"relatives": "price relatives", "percent": "returns in percent"}


class Portfolio(Recorded):
    """Split your wealth among assets each round, for a loss of -ln(w . x).

    Wealth is exp(-total loss). In a game of arms, all the wealth goes into one asset.

    Args:
        relatives: An array, a DataFrame or a file, with a row for each round, oldest first.
        values: What the cells hold: "relatives" x (today's price over yesterday's, the default),
            "returns" (x - 1), "percent" (100 times that) or "prices". n rows of prices make n - 1
            rounds.
        check: Whether to refuse data that looks like another of those, or like no prices at all.
        reading: `columns`, `missing` and other options for [reading a table](../data.md#options).
    """

    name = "portfolio"
    member = "asset"
    on_simplex = True
    loss_shape = LOG

    def __init__(
        self, relatives: Any, values: str | None = None, check: bool = True, **reading: Any
    ) -> None:
        kind = checks.one_of("values", values or "relatives", UNCHANGED)
        request = Request.of(reading | {"check": check}, in_percent=kind == "percent")
        table = load(relatives, request)
        if kind != "prices" and len(table.values) > 1 and np.isnan(table.values[0]).all():
            first = np.arange(len(table.values)) == 0  # as pandas' pct_change leaves it
            table = table.without(first, "no change yet")
        if check and not table.picked:
            refuse_other_columns(table, kind, request)
        table = settle_gaps(table, request, unchanged=UNCHANGED[kind])
        cells = as_ratios(table.values, kind)
        market.refuse_impossible(table, cells, kind, request)
        if kind == "prices" and len(cells) < 2:
            raise ValueError("n rows of prices make n - 1 rounds, so at least two rows are needed.")
        if check:
            market.refuse_lookalikes(table, cells, kind, stated=values is not None)
        rounds = slice(1 if kind == "prices" else 0, None)
        rows = cells[1:] / cells[:-1] if kind == "prices" else cells
        moves = {"Moves": extreme_moves(table, rows)} if kind == "prices" else {}
        account = account_of(table, TAKEN_FOR.get(kind, kind), rounds, moves)
        super().__init__(rows, table.take(rounds), account)

    def score(self, totals: Floats, rounds: Any) -> tuple[str, Floats]:
        with np.errstate(over="ignore"):  # it shows as inf
            return "wealth", np.exp(-totals)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"relatives": self.rows.tolist(), "check": False}


def as_ratios(values: Floats, kind: str) -> Floats:
    """Prices as they are, and the other kinds as relatives."""
    if kind == "percent":
        return 1 + values / 100
    return 1 + values if kind == "returns" else values


def refuse_other_columns(table: Numbers, kind: str, request: Request) -> None:
    """Raise if some columns are no assets."""
    sample = as_ratios(doubts.sample_of(table), kind)
    sample = np.where(sample > 0, sample, 1.0)  # those are refused in their own words
    if kind == "prices" or (kind == "relatives" and sample.size and np.median(sample) > 2):
        if not table.bare:
            market.refuse_one_asset(table, sample, are_prices=True)
            doubts.refuse_total_column(table, request)
        if len(sample) > 1:
            market.refuse_jumpy(table, np.diff(np.log(sample), axis=0), sample, request)
    elif (
        len(sample)
        and not table.bare
        and (kind != "returns" or np.median(np.abs(sample - 1)) < 0.1)
    ):
        market.refuse_jumpy(table, np.log(sample), None, request)


def extreme_moves(table: Numbers, relatives: Floats) -> str:
    """A split or a slip of the pen shows here, and not in the range of the prices."""
    moves = []
    for cell in (relatives.argmin(), relatives.argmax()):
        row, i = divmod(int(cell), relatives.shape[1])
        moves.append(f"{relatives[row, i] - 1:+.1%} ({table.place(row + 1, i)})")
    return " to ".join(moves)

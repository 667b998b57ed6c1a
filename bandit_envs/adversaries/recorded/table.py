"""A table of losses or rewards."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.account import account_of
from bandit_envs.adversaries.recorded.base import Recorded, json_plain
from bandit_envs.adversaries.recorded.gaps import settle_gaps
from bandit_envs.adversaries.recorded.market import refuse_one_asset
from bandit_envs.arrays import Floats
from bandit_envs.data import doubts
from bandit_envs.data.loading import load
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Request
from bandit_envs.rules import Rules


class Table(Recorded):
    """Your own losses: a row for each round and a column for each arm.

    In a convex game, a row is a linear loss on the simplex.

    Args:
        losses: An array, a DataFrame or a file.
        loss_bounds: (low, high), which agents tune to. By default, the table's own range.
        values: "losses", or "rewards", which are negated: rewards in [0, 1] are losses in [-1, 0].
        reading: `columns`, `missing` and other options for [reading a table](../data.md#options).
    """

    name = "table"
    member = "arm"
    on_simplex = True

    def __init__(
        self,
        losses: Any,
        loss_bounds: tuple[float, float] | None = None,
        values: str = "losses",
        **reading: Any,
    ) -> None:
        rewards = checks.one_of("values", values, ("losses", "rewards")) == "rewards"
        request = Request.of(reading)
        table = load(losses, request)
        if request.check and not (table.bare or table.picked):
            doubts.refuse_log_of_pulls(table)
            refuse_one_asset(table, doubts.sample_of(table), are_prices=False)
            doubts.refuse_total_column(table, request)
            doubts.refuse_mean_column(table, request)
            doubts.refuse_giant_columns(table, request)
        table = settle_gaps(table, request, can_sleep=True)
        self.loss_bounds = (
            None if loss_bounds is None else checks.interval("loss_bounds", loss_bounds)
        )
        if self.loss_bounds is not None:
            refuse_outside(table, self.loss_bounds, rewards)
        account = account_of(table, values, slice(None), {})
        self.of_rewards = rewards
        if rewards:
            np.subtract(0.0, table.values, out=table.values)
        super().__init__(table.values, table, account)

    def score(self, totals: Floats, rounds: Any) -> tuple[str, Floats]:
        return ("total reward", 0.0 - totals) if self.of_rewards else ("total loss", totals)

    def declare(self, rules: Rules) -> dict[str, Any]:
        declared = super().declare(rules)
        if self.loss_bounds is not None:
            declared |= {name: self.loss_bounds for name in declared if name.endswith("bounds")}
            declared.pop("gradient_spread", None)  # agents tune to the range that was asked for
        return declared

    def to_dict(self) -> dict[str, Any]:
        bounds = np.asarray(self.loss_bounds).tolist()
        return super().to_dict() | {"losses": json_plain(self.rows), "loss_bounds": bounds}


def refuse_outside(table: Numbers, loss_bounds: tuple[float, float], rewards: bool) -> None:
    low, high = loss_bounds
    least, most = (-high, -low) if rewards else loss_bounds
    negated = ", and a reward r is a loss of -r" if rewards else ""
    table.refuse(
        (table.values < least) | (table.values > most),
        f"but loss_bounds is ({low:g}, {high:g}){negated}. Widen loss_bounds, or leave it out to "
        "use the table's own range.",
    )

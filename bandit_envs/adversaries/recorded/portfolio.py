"""Online portfolio selection."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.arrays import Floats
from bandit_envs.core import LOG
from bandit_envs.data.loading import load
from bandit_envs.data.sources import Numbers

OVERRIDE = "If the data really is as you said, pass check=False."


class Portfolio(Recorded):
    """Split your wealth among assets each round, for a loss of -ln(w . x).

    Wealth is exp(-total loss). In a game of arms, all the wealth goes into one asset.

    Args:
        relatives: An array, a DataFrame or a file, with a row for each round, oldest first.
        values: What the cells hold: "relatives" x (today's price over yesterday's, the default),
            "returns" (x - 1) or "prices". n rows of prices make n - 1 rounds.
        check: Whether to refuse data that looks like another of those three.
        reading: `columns`, `ignore` and the other options of `bandit_envs.data.sources.Reading`.
    """

    name = "portfolio"
    on_simplex = True
    loss_shape = LOG

    def __init__(
        self, relatives: Any, values: str | None = None, check: bool = True, **reading: Any
    ) -> None:
        kind = checks.one_of("values", values or "relatives", ("relatives", "prices", "returns"))
        table = load(relatives, **reading)
        cells = table.values + (kind == "returns")
        advice = {
            "relatives": "but a relative must be positive. For returns, pass values='returns'.",
            "prices": "but a price must be positive. Mend it, or drop its column by ignore=[...].",
            "returns": "but a return must be above -1. Write 1.5% as 0.015.",
        }
        table.refuse(cells <= 0, advice[kind])
        if kind == "prices" and len(cells) < 2:
            raise ValueError("n rows of prices make n - 1 rounds, so at least two rows are needed.")
        if check:
            refuse_lookalikes(table, cells, kind, stated=values is not None)
        super().__init__(cells[1:] / cells[:-1] if kind == "prices" else cells, table.names)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"relatives": self.rows.tolist(), "check": False}


def refuse_lookalikes(table: Numbers, cells: Floats, kind: str, stated: bool) -> None:
    """Prices wander at any level, while relatives scatter around 1 with no memory."""
    levels = np.exp(np.log(cells).mean(0))
    moving = np.ptp(cells, axis=0) > 0
    long = len(cells) >= 30 and moving.any()
    memory = persistence(cells[:, moving]) if long else np.zeros(1)
    if kind == "returns":
        hint = "and the column is too large for returns. Try values='relatives' or 'prices'."
        table.refuse((cells.min(0, keepdims=True) > 1.5) & (len(cells) > 2), f"{hint} {OVERRIDE}")
    elif kind == "relatives":
        suspect = (levels > 2) | (levels < 0.5)
        if long and not stated and memory.min() > 0.8:
            suspect |= moving
        hint = "and the column looks like prices, not price relatives. Pass values='prices'."
        table.refuse(suspect[None], f"{hint} {OVERRIDE}")
    elif long and np.abs(levels - 1).max() < 0.05 and np.abs(memory).max() < 0.5:
        hint = "and the table looks like price relatives, not prices. Pass values='relatives'."
        table.refuse(moving[None], f"{hint} {OVERRIDE}")


def persistence(columns: Floats) -> Floats:
    """Each column's correlation with itself one row earlier."""
    return np.asarray(1 - np.mean(np.diff(columns, axis=0) ** 2, 0) / (2 * columns.var(0)))

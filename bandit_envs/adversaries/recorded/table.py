"""A table of losses or rewards."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.data.loading import load
from bandit_envs.rules import Rules


class Table(Recorded):
    """Your own losses: a row for each round and a column for each arm.

    In a convex game, a row is a linear loss on the simplex.

    Args:
        losses: An array, a DataFrame or a file.
        loss_bounds: (low, high), which agents tune to. By default, the table's own range.
        values: "losses", or "rewards", which are negated: rewards in [0, 1] are losses in [-1, 0].
        reading: `columns`, `ignore` and the other options of `bandit_envs.data.sources.Reading`.
    """

    name = "table"
    on_simplex = True

    def __init__(
        self,
        losses: Any,
        loss_bounds: tuple[float, float] | None = None,
        values: str = "losses",
        **reading: Any,
    ) -> None:
        rewards = checks.one_of("values", values, ("losses", "rewards")) == "rewards"
        table = load(losses, **reading)
        super().__init__(0.0 - table.values if rewards else table.values, table.names)
        self.loss_bounds = (
            None if loss_bounds is None else checks.interval("loss_bounds", loss_bounds)
        )
        if self.loss_bounds is not None:
            low, high = self.loss_bounds
            table.refuse(
                (self.rows < low) | (self.rows > high),
                f"but loss_bounds is ({low:g}, {high:g})"
                + (", and a reward r is a loss of -r" if rewards else "")
                + ". Widen loss_bounds, or leave it out to use the table's own range.",
            )

    def declare(self, rules: Rules) -> dict[str, Any]:
        declared = super().declare(rules)
        if self.loss_bounds is not None:
            declared |= {name: self.loss_bounds for name in declared if name.endswith("bounds")}
            declared.pop("gradient_spread", None)  # agents tune to the range that was asked for
        return declared

    def to_dict(self) -> dict[str, Any]:
        bounds = np.asarray(self.loss_bounds).tolist()
        return super().to_dict() | {"losses": self.rows.tolist(), "loss_bounds": bounds}

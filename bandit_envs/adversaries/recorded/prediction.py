"""Predicting an outcome: from experts' forecasts, or from features."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.core import ABSOLUTE, HINGE, LOGISTIC, SQUARE
from bandit_envs.data.loading import load
from bandit_envs.data.sources import Numbers

LOSSES = {"square": SQUARE, "absolute": ABSOLUTE, "logistic": LOGISTIC, "hinge": HINGE}


def load_with_outcome(
    source: Any, outcome: Any, reading: dict[str, Any]
) -> tuple[Numbers, Numbers]:
    """The inputs, and the outcome: a column of `source` by name or number, or a separate series."""
    if not isinstance(outcome, str | int | np.integer):
        if (
            hasattr(source, "iloc")
            and hasattr(outcome, "iloc")
            and not source.index.equals(outcome.index)
        ):
            raise ValueError("The outcomes have another index than the table. Align them first.")
        table = load(source, **reading)
        series = np.asarray(outcome)
        target = load(series.reshape(-1, 1) if series.ndim == 1 else series)
        if target.values.shape != (len(table.values), 1):
            raise ValueError(
                f"There are {len(table.values)} rows, but the outcomes have shape {series.shape}."
            )
        if "sort_dates" in reading:
            raise ValueError("sort_dates cannot reorder a separate outcome. Make it a column.")
        return table, target
    inputs = reading.get("columns")
    if inputs is not None:
        inputs = [inputs] if isinstance(inputs, str | int) else inputs
        reading = reading | {"columns": [*(one for one in inputs if one != outcome), outcome]}
    return load(source, **reading).split(outcome if isinstance(outcome, str) else int(outcome))


class Prediction(Recorded):
    """The loss scale * link(z . w, y) of predicting y by z . w."""

    losses: tuple[str, ...]

    def __init__(self, table: Numbers, target: Numbers, loss: str, scale: float) -> None:
        self.loss = checks.one_of(f"loss for {type(self).__name__}", loss, self.losses)
        self.loss_shape = LOSSES[loss]
        self.scale = checks.real("scale", scale, 1 / checks.LARGEST)
        outcomes = target.values[:, 0]
        if self.loss_shape in (LOGISTIC, HINGE):
            negative = 0 if (outcomes == 0).any() and not (outcomes == -1).any() else -1
            target.refuse(
                (target.values != 1) & (target.values != negative),
                f"but {loss} loss needs the labels 0 and 1, or -1 and 1. Recode them.",
            )
            outcomes = np.where(outcomes == 1, 1.0, -1.0)
        super().__init__(table.values, table.names, outcomes)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"loss": self.loss, "scale": self.scale}


class Forecasts(Prediction):
    """Experts forecast a number, and then it is revealed.

    In a game of arms the player follows one expert. In a convex game it plays a mixture w and
    predicts the weighted mean of the forecasts, which can beat every expert.

    Args:
        forecasts: An array, a DataFrame or a file, with a column for each expert.
        outcome: The name of the column that holds the truth, or a series of its own.
        loss: "square" or "absolute".
        scale: A factor on every loss.
        reading: `columns`, `ignore` and the other options of `bandit_envs.data.sources.Reading`.
    """

    name = "forecasts"
    on_simplex = True
    losses = ("square", "absolute")

    def __init__(
        self, forecasts: Any, outcome: Any, loss: str = "square", scale: float = 1.0, **reading: Any
    ) -> None:
        super().__init__(*load_with_outcome(forecasts, outcome, reading), loss, scale)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "forecasts": self.rows.tolist(),
            "outcome": self.outcomes.tolist(),
        }


class Supervised(Prediction):
    """Online linear regression or classification, one example a round.

    The env's `domain` holds the weights. No intercept is added and no feature is rescaled.

    Args:
        features: An array, a DataFrame or a file, with a column for each feature.
        labels: The name of the column that holds the labels, or a series of its own.
        loss: "square" or "logistic" on any domain; "absolute" or "hinge" on a box or the simplex.
        scale: A factor on every loss.
        reading: `columns`, `ignore` and the other options of `bandit_envs.data.sources.Reading`.
    """

    name = "supervised"
    arms = False
    losses = tuple(LOSSES)

    def __init__(
        self, features: Any, labels: Any, loss: str = "square", scale: float = 1.0, **reading: Any
    ) -> None:
        super().__init__(*load_with_outcome(features, labels, reading), loss, scale)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "features": self.rows.tolist(),
            "labels": self.outcomes.tolist(),
        }

"""Predicting an outcome: from experts' forecasts, or from features."""

import dataclasses
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.account import account_of
from bandit_envs.adversaries.recorded.base import Recorded, json_plain
from bandit_envs.adversaries.recorded.gaps import settle_gaps
from bandit_envs.arrays import Floats
from bandit_envs.core import ABSOLUTE, HINGE, LOGISTIC, SQUARE
from bandit_envs.data import doubts
from bandit_envs.data.loading import load
from bandit_envs.data.numbers import Numbers
from bandit_envs.data.reading import Request

LOSSES = {"square": SQUARE, "absolute": ABSOLUTE, "logistic": LOGISTIC, "hinge": HINGE}


def load_with_outcome(source: Any, outcome: Any, request: Request) -> tuple[Numbers, Numbers]:
    """The inputs, and the outcome: a column of `source` by name or number, or a separate series."""
    if not isinstance(outcome, str | int | np.integer):
        table = load(source, request)
        return table, beside(table, source, outcome, request)
    column = outcome if isinstance(outcome, str) else int(outcome)
    columns = request.columns and [*(one for one in request.columns if one != column), column]
    return load(source, dataclasses.replace(request, columns=columns, outcome=column)).split(column)


def beside(table: Numbers, source: Any, outcome: Any, request: Request) -> Numbers:
    """A series of outcomes, which has one for each row of `source` or for each row kept."""
    is_indexed = hasattr(source, "iloc") and hasattr(outcome, "iloc") and not table.is_pivoted
    if is_indexed and not source.index.equals(outcome.index):
        raise ValueError("The outcomes have another index than the table. Align them first.")
    series = np.asarray(outcome)
    codes = Request(missing_codes=request.missing_codes)
    target = load(series.reshape(-1, 1) if series.ndim == 1 else series, codes)
    if not (table.source or table.is_pivoted) and len(series) == len(source):
        target = target.take(table.row_names[table.ordinals])
    elif request.sort_dates:
        raise ValueError("sort_dates cannot reorder a separate outcome. Make it a column.")
    if target.values.shape != (len(table.values), 1):
        raise ValueError(
            f"There are {len(table.values)} rows, but the outcomes have shape {series.shape}."
        )
    return dataclasses.replace(table, values=target.values, names=("outcome",), gap_texts={})


def with_known_outcomes(
    table: Numbers, target: Numbers, request: Request, can_sleep: bool
) -> tuple[Numbers, Numbers]:
    """Settle the gaps. Only `table` keeps the last rows whose outcomes are still blank."""
    blank = np.isnan(target.values[:, 0])
    if blank.all():
        raise target.error(f"column {target.column(0)} has no outcomes.")
    waiting = np.logical_and.accumulate(blank[::-1])[::-1]
    lost = blank & ~waiting
    if request.missing == "refuse":
        target.refuse(lost[:, None], "so its round has no outcome. Pass missing='drop' to skip it.")
    unused = waiting & np.isnan(table.values).all(1)
    table = table.without(lost | unused, "no outcome")
    table = settle_gaps(table, request, can_sleep)
    target = target.take(np.isin(target.ordinals, table.ordinals) & ~blank)
    if len(target.values) == 0:
        raise table.error("no row has both an outcome and the other values.")
    return table, target


class Prediction(Recorded):
    """The loss scale * link(z . w, y) of predicting y by z . w."""

    losses: tuple[str, ...]

    def __init__(
        self, table: Numbers, target: Numbers, loss: str, scale: float, request: Request
    ) -> None:
        self.loss = checks.one_of(f"loss for {type(self).__name__}", loss, self.losses)
        self.loss_shape = LOSSES[loss]
        self.scale = checks.real("scale", scale, 1 / checks.LARGEST)
        table, target = with_known_outcomes(table, target, request, can_sleep=self.arms)
        outcomes = target.values[:, 0]
        waiting = len(table.values) - len(outcomes)
        about = f"column {target.column(0)}, from {outcomes.min():g} to {outcomes.max():g}"
        if waiting:
            about += f"; still blank in the last {waiting:,} row(s), which are only forecast"
        kind = "forecasts" if self.arms else "examples"
        account = account_of(table, kind, slice(len(outcomes)), {"Outcome": about})
        if self.loss_shape in (LOGISTIC, HINGE):
            negative = 0 if (outcomes == 0).any() and not (outcomes == -1).any() else -1
            target.refuse(
                (target.values != 1) & (target.values != negative),
                f"but {loss} loss needs the labels 0 and 1, or -1 and 1. Recode them.",
            )
            outcomes = np.where(outcomes == 1, 1.0, -1.0)
        super().__init__(table.values, table, account, outcomes)

    def score(self, totals: Floats, rounds: Any) -> tuple[str, Floats]:
        means = totals / (self.scale * rounds)
        if self.loss_shape == SQUARE:
            return "RMSE", np.sqrt(means)
        return "MAE" if self.loss_shape == ABSOLUTE else f"mean {self.loss} loss", means

    @property
    def all_outcomes(self) -> Floats:
        return np.append(self.outcomes, np.full(len(self.pending), np.nan))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"loss": self.loss, "scale": self.scale}


class Forecasts(Prediction):
    """Experts forecast a number, and then it is revealed.

    In a game of arms the player follows one expert. In a convex game it plays a mixture w and
    predicts the weighted mean of the forecasts, which can beat every expert.

    Args:
        forecasts: An array, a DataFrame or a file, with a column for each expert.
        outcome: The name of the column that holds the truth, or a series of its own. It may be
            blank in the last rows, which `replay` then forecasts.
        loss: "square" or "absolute".
        scale: A factor on every loss.
        reading: `columns`, `missing` and other options for [reading a table](../data.md#options).
    """

    name = "forecasts"
    on_simplex = True
    losses = ("square", "absolute")

    def __init__(
        self, forecasts: Any, outcome: Any, loss: str = "square", scale: float = 1.0, **reading: Any
    ) -> None:
        request = Request.of(reading)
        table, target = load_with_outcome(forecasts, outcome, request)
        if request.check and not (table.bare or table.picked):
            doubts.refuse_strangers(table, target, request)
            doubts.refuse_total_column(table, request)
        super().__init__(table, target, loss, scale, request)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "forecasts": json_plain(self.all_rows),
            "outcome": json_plain(self.all_outcomes),
        }


class Supervised(Prediction):
    """Online linear regression or classification, one example a round.

    The env's `domain` holds the weights. No intercept is added and no feature is rescaled.

    Args:
        features: An array, a DataFrame or a file, with a column for each feature.
        labels: The name of the column that holds the labels, or a series of its own.
        loss: "square" or "logistic" on any domain; "absolute" or "hinge" on a box or the simplex.
        scale: A factor on every loss.
        reading: `columns`, `missing` and other options for [reading a table](../data.md#options).
    """

    name = "supervised"
    arms = False
    losses = tuple(LOSSES)

    def __init__(
        self, features: Any, labels: Any, loss: str = "square", scale: float = 1.0, **reading: Any
    ) -> None:
        request = Request.of(reading, examples=True)
        super().__init__(*load_with_outcome(features, labels, request), loss, scale, request)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "features": json_plain(self.all_rows),
            "labels": json_plain(self.all_outcomes),
        }

"""What the adversaries made from data share: a row for each round, the same in every run."""

import math
import os
from typing import Any, ClassVar, Self

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import (
    ABSOLUTE,
    HINGE,
    LINEAR,
    LOG,
    LOGISTIC,
    SQUARE,
    Action,
    Losses,
    LossFamily,
    link,
    slope,
)
from bandit_envs.core.sleeping import Waking, echo_mixture
from bandit_envs.data.numbers import Numbers
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules


class Recorded(Adversary):
    """Round t's convex loss is scale * link(rows[t] . w, outcomes[t]); arm i is w = e_i.

    Attributes:
        account: What was read, which is also the repr.
        index: The rounds' dates or labels, and those of the `pending` rows; or None.
    """

    convex = True
    in_any_units = True
    name: ClassVar[str]
    member: ClassVar[str] = "expert"  # what a column is
    loss_shape = LINEAR
    scale = 1.0

    def __init__(
        self, rows: Floats, table: Numbers, account: str, outcomes: Floats | None = None
    ) -> None:
        """Take `rows` as our own. Any beyond the `outcomes` are still waiting for theirs."""
        self._positions = list(table.positions)
        self.names = table.names
        self.index = table.index
        self.account = account
        self._outcomes = np.zeros(len(rows)) if outcomes is None else outcomes
        self._rows = np.ascontiguousarray(rows[: len(self._outcomes)])
        self._pending = rows[len(self._outcomes) :]
        self.has_sleepers = table.has_gaps

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or name in ("rows", "outcomes"):
            raise AttributeError(
                f"Games take their bounds from the data, so its {name} cannot change. "
                f"Make a new {type(self).__name__}."
            )
        super().__setattr__(name, value)

    @property
    def rows(self) -> Floats:
        """The numbers, read-only, with NaN where an expert is asleep."""
        return read_only(self._rows)

    @property
    def outcomes(self) -> Floats:
        return read_only(self._outcomes)

    @property
    def pending(self) -> Floats:
        """The last rows of forecasts or features, whose outcome is still blank."""
        return read_only(self._pending)

    @property
    def all_rows(self) -> Floats:
        return np.vstack([self.rows, self.pending]) if len(self.pending) else self.rows

    def score(self, totals: Floats, rounds: Any) -> tuple[str, Floats]:
        """The measure that is usual for such data, and its values for these total losses."""
        return "total loss", totals

    def played(self, rules: Rules) -> tuple[Floats, Floats]:
        """The rows and outcomes within the horizon. Later ones have no bearing on the game."""
        return self.filled_in(self._rows[: rules.horizon]), self._outcomes[: rules.horizon]

    def awake(self, rules: Rules) -> Any:
        """Who is awake in each row, pending ones too, or None if nobody sleeps in those played."""
        if not self.has_sleepers or not np.isnan(self._rows[: rules.horizon]).any():
            return None
        return ~np.isnan(self.all_rows[: None if rules.horizon == self.rounds else rules.horizon])

    def filled_in(self, values: Floats, by: Any = np.nanmean) -> Floats:
        """A sleeper stands for the mean of those awake, until a player's weights say otherwise."""
        if not self.has_sleepers:
            return values
        return np.where(np.isnan(values), by(values, axis=1, keepdims=True), values)

    @classmethod
    def read(cls, path: str | os.PathLike[str], *arguments: Any, **options: Any) -> Self:
        """Read a CSV, TSV, gzip, Parquet, xlsx or npy file. The options are the constructor's."""
        return cls(path, *arguments, **options)  # type: ignore[arg-type]

    @property
    def size(self) -> int:
        return len(self.rows.T)

    @property
    def rounds(self) -> int:
        return len(self.rows)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names

    def arm_losses(self, rules: Rules) -> Floats:
        rows, outcomes = self.played(rules)
        if self.loss_shape == LINEAR and self.scale == 1:
            return rows
        rows = self._rows[: rules.horizon]
        return self.filled_in(self.scale * link(self.loss_shape, rows, outcomes[:, None]))

    def measure_ranges(self, rules: Rules) -> tuple[Floats, Floats]:
        """The least and the greatest rows[t] . w over the domain, for each round."""
        rows, _ = self.played(rules)
        if rules.domain is None or rules.domain.name == "simplex":
            return rows.min(1), rows.max(1)
        middle = rows @ rules.domain.centre
        least = (rows * rules.domain.linear_min(rows)).sum(1)
        return least, 2 * middle - least

    def loss_ranges(self, rules: Rules) -> tuple[Floats, Floats]:
        """The least and the greatest loss over the domain, for each round."""
        _, outcomes = self.played(rules)
        candidates = list(self.measure_ranges(rules))
        if self.loss_shape in (SQUARE, ABSOLUTE):
            candidates.append(np.clip(outcomes, *candidates))
        losses = self.scale * link(self.loss_shape, np.array(candidates), outcomes)
        return losses.min(0), losses.max(0)

    def declare(self, rules: Rules) -> dict[str, Any]:
        if rules.domain is None:
            return {"loss_bounds": own_range(self.arm_losses(rules)), "awake": self.awake(rules)}
        if self.loss_shape in (ABSOLUTE, HINGE) and rules.domain.name == "ball":
            raise ValueError(
                "Absolute and hinge loss need domain='box' or 'simplex', where the best point is a "
                "linear programme. On the ball, use square or logistic loss."
            )
        # A convex link's slope is monotone, so its extremes are at the ends of the range. The ends
        # move out a hair because a slope jumps at a kink, and rounding may put a point past it.
        rows, outcomes = self.played(rules)
        least, most = self.measure_ranges(rules)
        kinked = self.loss_shape in (ABSOLUTE, HINGE)
        hair = 1e-9 * np.maximum(np.abs(least), np.abs(most)) if kinked else 0.0
        slopes = self.scale * slope(
            self.loss_shape, np.array([least - hair, most + hair]), outcomes
        )
        lengths = np.zeros(len(rows))
        for by in (np.nanmin, np.nanmax) if self.has_sleepers else (None,):  # a sleeper's extremes
            filled = self.filled_in(self._rows[: rules.horizon], by)
            lengths = np.maximum(lengths, np.linalg.norm(rules.domain.along(filled), axis=1))
        extremes = np.array([rows.min(1), rows.max(1)])
        return {
            "loss_bounds": own_range(np.array(self.loss_ranges(rules))),
            "lipschitz": float((np.abs(slopes) * lengths).max()),
            "gradient_bounds": own_range(slopes[:, None] * extremes),
            "gradient_spread": float((np.abs(slopes) * np.ptp(rows, axis=1)).max()) or None,
            "awake": self.awake(rules),
            "square_loss": self.loss_shape == SQUARE,
            "smoothness": 0.0 if self.loss_shape == LINEAR else None,
            "exp_concavity": self.exp_concavity(np.array([least, most]), outcomes),
        }

    def exp_concavity(self, ends: Floats, outcomes: Floats) -> float | None:
        """The least f'' / f'^2 as rows[t] . w goes between its `ends`, if that is above 0."""
        if self.loss_shape == LOG:
            ratio = 1.0
        elif self.loss_shape == SQUARE:
            ratio = 0.5 / max(float(link(SQUARE, ends, outcomes).max()), 1 / checks.LARGEST)
        elif self.loss_shape == LOGISTIC:
            ratio = math.exp(min((ends * outcomes).min(), 0))
        else:
            return None
        return min(ratio / self.scale, checks.LARGEST) or None

    def family(self, rules: Rules) -> LossFamily:
        return LossFamily(self.loss_shape, float(self.scale), np.zeros(self.size))

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        rows, outcomes = self.played(rules)
        if not rules.convex:
            rows = self.arm_losses(rules)
        writable = (np.require(one, requirements="W") for one in (rows, outcomes))
        deal = [Stage(replay, *writable, dealt)]
        if rules.convex and rules.awake is not None:
            waking = Waking.of(rules.awake, len(keys))
            deal.append(Stage(echo_mixture, waking, action, dealt))
        return AdversaryStages(deal, dealt)

    def to_dict(self) -> dict[str, Any]:
        asleep = {"missing": "asleep"} if self.has_sleepers else {}
        return {"name": self.name, "names": list(self.names) or None, **asleep}

    def __str__(self) -> str:
        asleep = ", some asleep" if self.has_sleepers else ""
        return f"{self.name} ({self.rounds} x {self.size}{asleep})"

    def __repr__(self) -> str:
        return f"{type(self).__name__}\n{self.account}"


@kernel
def replay(t: int, rows: Floats, outcomes: Floats, dealt: Losses) -> None:
    for i in range(len(dealt.values)):
        fill(dealt.values[i], rows[t, i])
    fill(dealt.label, outcomes[t])


def read_only(array: Floats) -> Floats:
    view = array.view()
    view.flags.writeable = False
    return view


def json_plain(values: Floats) -> Any:
    """As lists, with None for a gap, since JSON has no NaN."""
    gaps = np.isnan(values)
    return (np.where(gaps, np.array(None), values) if gaps.any() else values).tolist()


def own_range(values: Floats) -> tuple[float, float]:
    """The range of `values`, widened if they are all the same."""
    low = float(values.min())
    high = float(values.max())
    return checks.interval(
        "The data's range", (low, high if high > low else low + max(1, abs(low)))
    )

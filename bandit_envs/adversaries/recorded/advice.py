"""A table of losses, with experts' advice for each round."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.adversaries.recorded.table import Table
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import PlayerView
from bandit_envs.data.advice import read_advice
from bandit_envs.data.loading import is_path
from bandit_envs.data.numbers import listed
from bandit_envs.data.reading import Request
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules
from bandit_envs.text import inert

MOVES_ROWS = ("rows", "long", "sort_dates", "missing", "skip_rows")


class Advice(Table):
    """Your own losses, and what each expert advised before each round: for ContextualBandit-v0.

    Args:
        losses: As for a `Table`: a row for each round and a column for each arm.
        advice: Probabilities of shape (rounds, experts, arms); or one arm for each expert, of
            shape (rounds, experts), which may be a DataFrame or a file. An arm goes by its name, or
            else by its place among the columns played, from 0.
        experts: The experts' names. By default, those of the columns of `advice`.
        loss_bounds: As for a `Table`.
        values: As for a `Table`.
        reading: The options for reading `losses`. Those of a file's form hold for `advice` too.
    """

    name = "advice"
    convex = False

    def __init__(
        self,
        losses: Any,
        advice: Any,
        experts: Sequence[str] | None = None,
        loss_bounds: tuple[float, float] | None = None,
        values: str = "losses",
        **reading: Any,
    ) -> None:
        for name in MOVES_ROWS:
            if reading.get(name) and not (name == "skip_rows" and is_path(losses)):
                raise ValueError(
                    f"{name}= would part the losses from their advice. Cut both first."
                )
        are_frames = hasattr(losses, "iloc") and hasattr(advice, "iloc")
        if are_frames and not losses.index.equals(advice.index):
            raise ValueError("The advice has another index than the losses. Align them first.")
        super().__init__(losses, loss_bounds, values, **reading)
        if self._positions != sorted(self._positions):
            raise ValueError("columns= would put the arms in another order than the advice has.")
        read = read_advice(advice, self.rows.shape, self.names, self.index, Request.of(reading))
        self._advice = read.values
        self.experts = read.experts if experts is None else tuple(map(str, experts))
        if len(self.experts) not in (0, self._advice.shape[1]):
            raise ValueError(
                f"There are {self._advice.shape[1]} experts but {len(self.experts)} names."
            )
        advisers = listed(
            "expert", [repr(name) for name in self.experts] or range(len(read.values[0]))
        )
        vars(self)["account"] += f"\n{'Advice:':11}{inert(advisers)}, {read.form}"

    @property
    def expert_labels(self) -> tuple[str, ...]:
        return self.experts or tuple(f"expert {i}" for i in range(self._advice.shape[1]))

    def count_experts(self, rules: Rules) -> int:
        return int(self._advice.shape[1])

    def advising(self, rules: Rules, keys: Keys, view: PlayerView) -> list[Stage]:
        show = show_arms if self._advice.ndim == 2 else show_probabilities
        return [Stage(show, np.require(self._advice, requirements="W"), view)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"advice": self._advice.tolist(), "experts": list(self.experts)}


@kernel
def show_arms(t: int, advice: Floats, view: PlayerView) -> None:
    for expert in range(view.advice.shape[0]):
        for arm in range(view.advice.shape[1]):
            fill(view.advice[expert, arm], 1.0 * (arm == advice[t, expert]))


@kernel
def show_probabilities(t: int, advice: Floats, view: PlayerView) -> None:
    for expert in range(view.advice.shape[0]):
        for arm in range(view.advice.shape[1]):
            fill(view.advice[expert, arm], advice[t, expert, arm])

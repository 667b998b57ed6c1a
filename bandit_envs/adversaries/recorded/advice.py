"""A table of losses, with experts' advice for each round."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.recorded.table import Table
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import PlayerView
from bandit_envs.data.loading import load
from bandit_envs.data.reading import Request
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules

MOVES_ROWS = ("rows", "long", "sort_dates", "missing", "skip_rows")


class Advice(Table):
    """Your own losses, and what each expert advised before each round: for ContextualBandit-v0.

    Args:
        losses: As for a `Table`: a row for each round and a column for each arm.
        advice: Probabilities of shape (rounds, experts, arms); or the number of one arm for each
            expert, of shape (rounds, experts), which may be a DataFrame or a file.
        experts: The experts' names. By default, those of the columns of `advice`.
        options: `loss_bounds`, `values` and the options for reading `losses`, as in `Table`.
    """

    name = "advice"
    convex = False

    def __init__(
        self, losses: Any, advice: Any, experts: Sequence[str] | None = None, **options: Any
    ) -> None:
        for name in MOVES_ROWS:
            if options.get(name) and not (name == "skip_rows" and is_path(losses)):
                raise ValueError(
                    f"{name}= would part the losses from their advice. Cut both first."
                )
        are_frames = hasattr(losses, "iloc") and hasattr(advice, "iloc")
        if are_frames and not losses.index.equals(advice.index):
            raise ValueError("The advice has another index than the losses. Align them first.")
        super().__init__(losses, **options)
        self._advice, columns = checked_advice(advice, self.rounds, self.size)
        self.experts = columns if experts is None else tuple(map(str, experts))
        if len(self.experts) not in (0, self._advice.shape[1]):
            raise ValueError(
                f"There are {self._advice.shape[1]} experts but {len(self.experts)} names."
            )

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


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def checked_advice(advice: Any, rounds: int, n_arms: int) -> tuple[Floats, tuple[str, ...]]:
    names: tuple[str, ...] = ()
    if is_path(advice) and os.fspath(advice).endswith(".npy"):
        advice = np.load(advice, allow_pickle=False)
    elif is_path(advice) or hasattr(advice, "columns"):
        table = load(advice, Request(check=False))
        advice = table.values
        names = table.names
    given = np.array(checks.finite("advice", advice), order="C")
    is_shaped = given.ndim >= 2 and given.size and given.shape[2:] in ((), (n_arms,))
    if not is_shaped or len(given) != rounds:
        raise ValueError(
            f"advice must have shape ({rounds}, experts, {n_arms}) for probabilities, or "
            f"({rounds}, experts) for arms, but has shape {given.shape}."
        )
    if given.ndim == 2:
        wrong = ~np.isin(given, range(n_arms))
        should = f"an arm from 0 to {n_arms - 1}"
    else:
        wrong = (given.min(2) < 0) | (np.abs(given.sum(2) - 1) > 1e-5)
        should = "probabilities that sum to 1"
    for t, expert in np.argwhere(wrong)[:1]:
        shown = given[t, expert].round(6).tolist()
        raise ValueError(f"In round {t}, expert {expert} advises {shown}, not {should}.")
    return given if given.ndim == 2 else given / given.sum(2, keepdims=True), names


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

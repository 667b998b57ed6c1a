"""Convex losses that are a user's Python functions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.core import Action, Losses, PlayerView
from bandit_envs.engine import PythonStage, Stage
from bandit_envs.rules import Rules, padded


def outside(name: str, rules: Rules, seen: str) -> ValueError:
    return ValueError(
        f"{name} is {getattr(rules, name)}, but {seen}. Declare the true value with "
        f"Custom(your_function, {name}=...)."
    )


def value_and_gradient(function: Callable[[Floats], Any], w: Floats) -> tuple[float, Floats | None]:
    """Call a user's loss on a copy of w, whichever of the two forms it returns."""
    result = function(w.copy())
    value, gradient = result if isinstance(result, tuple) else (result, None)
    if not (isinstance(value, float) and math.isfinite(value)):
        value = checks.finite("The adversary's loss", np.squeeze(value), ()).item()
    return value, None if gradient is None else checks.finite("The gradient", gradient, w.shape)


class LossFunctions:
    """Every convex loss dealt so far, for each run. The comparator needs them all."""

    def __init__(self, rules: Rules, runs: int) -> None:
        self.rules = rules
        self.runs = runs
        self.history: list[list[Callable[[Floats], Any]]] = [[] for _ in range(runs)]
        # Where each function was played and what it gave, to notice if it changes afterwards.
        self.seen: list[list[tuple[Floats, float]]] = [[] for _ in range(runs)]
        self.gradients: list[Any] = [None] * runs  # at the points played last
        # About the least that each function could give, which the ledger takes off.
        self.floors: list[list[float]] = [[] for _ in range(runs)]

    def at(self, run: int, rounds: range, w: Floats) -> tuple[Sequence[float], Floats | None]:
        """Some rounds' losses at w, and the sum of their gradients if they all give one."""
        history = self.history[run]
        values, gradients = zip(*(value_and_gradient(history[t], w) for t in rounds), strict=True)
        if any(gradient is None for gradient in gradients):
            return values, None
        return values, gradients[0] if len(rounds) == 1 else np.sum(gradients, 0)

    def one_at(self, run: int, t: int, w: Floats) -> tuple[float, Floats | None]:
        values, gradient = self.at(run, range(t, t + 1), w)
        return float(values[0]), gradient

    def paying(self, dealt: Losses, view: PlayerView) -> Stage:
        return PythonStage(self.pay, dealt, view)

    def differentiating(self, dealt: Losses, view: PlayerView) -> Stage:
        return PythonStage(self.reveal_gradients, view)

    def reveal_gradients(self, t: int, view: PlayerView) -> None:
        if any(gradient is None for gradient in self.gradients):
            raise ValueError(
                f"{self.rules.id} reveals a gradient, so the adversary's loss must return the pair "
                "(loss, gradient). With values alone, use ConvexBandit-v0."
            )
        view.revealed[: self.rules.size] = np.transpose(self.gradients)

    def pay(self, t: int, dealt: Losses, view: PlayerView) -> None:
        self.evaluate(t, dealt, view.action)
        view.loss[:] = (dealt.at_points[0] + dealt.at_points[len(view.action.points) - 1]) / 2

    def evaluate(self, t: int, dealt: Losses, action: Action) -> None:
        """Fill in the values at the points played, and the floor as the offset."""
        low, high = self.rules.allowed_losses
        diameter = self.rules.known("domain").diameter
        for run in range(self.runs):
            answers = [self.one_at(run, t, w) for w in action.points[..., run]]
            values = [value for value, _ in answers]
            for value in values:
                if not low <= value <= high:
                    raise outside("loss_bounds", self.rules, f"round {t} has a loss of {value:g}")
            self.seen[run][t:] = [(action.points[0, :, run].copy(), values[0])]
            steepest = self.check_slopes(t, action.points[..., run], answers)
            dealt.offset[run] = max(values[0] - steepest * diameter, self.rules.loss_bounds[0])
            self.floors[run][t:] = [dealt.offset[run]]
            dealt.at_points[: len(values), run] = values
            self.gradients[run] = answers[0][1]

    def check_slopes(self, t: int, points: Floats, answers: list[tuple[float, Any]]) -> float:
        """Hold the declared bounds against the slope that this round shows, and return it."""
        rules = self.rules
        value, gradient = answers[0]
        steepest = 0.0
        if gradient is not None:
            low, high = (
                padded(rules.gradient_bounds) if rules.gradient_bounds else (-np.inf, np.inf)
            )
            if gradient.min() < low or gradient.max() > high:
                raise outside("gradient_bounds", rules, f"round {t} has the gradient {gradient}")
            steepest = float(np.linalg.norm(rules.known("domain").along(gradient)))
        elif len(points) == 2 and (distance := math.dist(*points)):
            steepest = (abs(answers[1][0] - value) - 1e-12 * abs(value)) / distance
        if rules.lipschitz is not None and steepest > rules.lipschitz * (1 + 1e-7) + 1e-12:
            raise outside("lipschitz", rules, f"round {t} has a slope of {steepest:g}")
        return max(steepest, 0.0)

    def check_unchanged(self, run: int, rounds: int) -> None:
        """Each of the first `rounds` losses of a run must give its first answer again."""
        for t, (w, value) in enumerate(self.seen[run][:rounds]):
            again, _ = self.one_at(run, t, w)
            if abs(again - value) > 1e-9 * self.rules.span:
                raise ValueError(
                    f"The loss of round {t} gave {value:g} when played and gives {again:g} now, so "
                    "no best point exists. Draw random numbers and copy changing state before "
                    "returning the function, not inside it."
                )

"""A user's own adversary, in plain Python."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, Dealer
from bandit_envs.arrays import Floats, Keys
from bandit_envs.board import Row, Seat
from bandit_envs.engine import PythonStage
from bandit_envs.engine.randomness import Stream, stream
from bandit_envs.rules import Rules, padded

BOUNDS = ("loss_bounds", "lipschitz", "gradient_bounds", "strong_convexity", "smoothness")


class Custom(Adversary):
    """Losses from a function: `deal(t, rng)` if oblivious, `deal(t, actions, rng)` if adaptive.

    `t` counts from 0, `actions` holds those played before round t, and `rng` is the run's own NumPy
    generator. On arms, return every arm's loss. In a convex game, return a function of the point w
    that gives the loss, or the pair (loss, gradient). Pass a bare function as `adversary` if its
    losses lie in [0, 1]; use this class to declare other bounds.

    Args:
        deal: The function. An object with state is copied for every run.
        bounds: Any of the `Rules` fields `loss_bounds`, `lipschitz`, `gradient_bounds`,
            `strong_convexity` and `smoothness`.
    """

    convex = True

    def __init__(self, deal: Callable[..., Any], **bounds: Any) -> None:
        for name in bounds:
            checks.one_of("option of Custom", name, BOUNDS)
        self.deal, self.bounds = deal, bounds
        parameters = inspect.signature(deal).parameters.values()
        self.arity = sum(
            one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in parameters
        )
        if self.arity not in (2, 3):
            raise ValueError(
                f"The adversary {self} takes {self.arity} argument(s). "
                "Write it as f(t, rng), or as f(t, actions, rng) if it reacts to the player."
            )

    @property
    def adaptive(self) -> bool:
        return self.arity == 3

    def declare(self, rules: Rules) -> dict[str, Any]:
        return self.bounds

    def dealer(self, rules: Rules, keys: Keys, dealt: Row, seat: Seat) -> Dealer:
        runs = Runs(self, rules, keys)
        watch = [PythonStage(runs.watch, seat)] if self.adaptive else []
        if not rules.convex:
            return Dealer([PythonStage(runs.deal_losses, dealt)], watch=watch)
        functions = LossFunctions(rules, len(keys))
        return Dealer([PythonStage(runs.deal_functions, functions)], None, watch, functions)

    def to_dict(self) -> dict[str, Any]:
        raise ValueError(f"The adversary {self} is Python code, which has no JSON form.")

    def __str__(self) -> str:
        return getattr(self.deal, "__name__", type(self.deal).__name__)


class Runs:
    """Each run's own copy of the user's function, with its generator and past actions."""

    def __init__(self, adversary: Custom, rules: Rules, keys: Keys) -> None:
        self.rules, self.adaptive = rules, adversary.adaptive
        self.deals = [copy.deepcopy(adversary.deal) for _ in keys]
        self.rngs = [np.random.default_rng(key) for key in stream(keys, Stream.LOSSES).tolist()]
        action = (rules.n_points * rules.size,) if rules.convex else ()
        self.actions = np.zeros((len(keys), 16, *action), float if rules.convex else int)

    def call(self, t: int, run: int) -> Any:
        if not self.adaptive:
            return self.deals[run](t, self.rngs[run])
        past = self.actions[run, :t]
        past.flags.writeable = False
        return self.deals[run](t, past, self.rngs[run])

    def watch(self, t: int, seat: Seat) -> None:
        if t == self.actions.shape[1]:
            self.actions = np.concatenate([self.actions, np.zeros_like(self.actions)], axis=1)
        self.actions[:, t] = (
            seat.points.reshape(-1, len(seat.arm)).T if self.rules.convex else seat.arm
        )

    def deal_losses(self, t: int, dealt: Row) -> None:
        low, high = self.rules.allowed_losses
        for run in range(len(self.deals)):
            losses = checks.finite("The adversary's losses", self.call(t, run), (self.rules.size,))
            if losses.min() < low or losses.max() > high:
                arm = np.flatnonzero((losses < low) | (losses > high))[0]
                raise outside(
                    "loss_bounds", self.rules, f"round {t}, arm {arm} has {losses[arm]:g}"
                )
            dealt.values[:, run] = losses

    def deal_functions(self, t: int, functions: "LossFunctions") -> None:
        for run, history in enumerate(functions.history):
            function = self.call(t, run)
            if not callable(function):
                raise ValueError(
                    "In a convex game the adversary must return a function of the point, such as "
                    f"`lambda w: w @ w`, but it returned {function!r}."
                )
            history[t:] = [function]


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
        self.history: list[list[Callable[[Floats], Any]]] = [[] for _ in range(runs)]
        # Where each function was played and what it gave, to notice if it changes afterwards.
        self.seen: list[list[tuple[Floats, float]]] = [[] for _ in range(runs)]

    def reveal(self, t: int, seat: Seat) -> None:
        low, high = self.rules.allowed_losses
        for run, history in enumerate(self.history):
            answers = [value_and_gradient(history[t], w) for w in seat.points[..., run]]
            values = [value for value, _ in answers]
            for value in values:
                if not low <= value <= high:
                    raise outside("loss_bounds", self.rules, f"round {t} has a loss of {value:g}")
            self.seen[run][t:] = [(seat.points[0, :, run].copy(), values[0])]
            seat.loss[run] = sum(values) / len(values)
            if self.rules.feedback == "two-point":
                seat.revealed[:, run] = values
            elif self.rules.feedback == "gradient":
                seat.revealed[:, run] = self.checked_gradient(t, answers[0][1])

    def checked_gradient(self, t: int, gradient: Floats | None) -> Floats:
        rules = self.rules
        if gradient is None:
            raise ValueError(
                "OnlineConvex-v0 reveals a gradient, so the adversary's loss must return the pair "
                "(loss, gradient). With values alone, use ConvexBandit-v0."
            )
        low, high = padded(rules.gradient_bounds) if rules.gradient_bounds else (-np.inf, np.inf)
        if gradient.min() < low or gradient.max() > high:
            raise outside("gradient_bounds", rules, f"round {t} has the gradient {gradient}")
        if rules.lipschitz is not None:
            norm = np.linalg.norm(rules.known("domain").along(gradient))
            if norm > rules.lipschitz * (1 + 1e-7) + 1e-12:
                raise outside("lipschitz", rules, f"round {t} has a gradient of norm {norm:g}")
        return gradient

    def unchanged(self, run: int, rounds: int) -> list[Callable[[Floats], Any]]:
        """The first `rounds` losses of a run, once each has given its first answer again."""
        functions = self.history[run][:rounds]
        for t, (function, (w, value)) in enumerate(zip(functions, self.seen[run], strict=False)):
            again = value_and_gradient(function, w)[0]
            if abs(again - value) > 1e-9 * self.rules.span:
                raise ValueError(
                    f"The loss of round {t} gave {value:g} when played and gives {again:g} now, so "
                    "no best point exists. Draw random numbers and copy changing state before "
                    "returning the function, not inside it."
                )
        return functions

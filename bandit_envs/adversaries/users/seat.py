"""What is done to a compiled adversary in a round. `jit` translates this with the user's code."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints
from bandit_envs.core import Action, Losses
from bandit_envs.translation.building import Steps
from bandit_envs.translation.library import dialect
from bandit_envs.translation.library.dialect import (
    mapped,
    numbers_from,
    present,
    read_only,
    refuse,
    restored,
    stashed,
)

dialect.MODULES.add(__name__)

NOT_A_ROW = "The adversary must give one number for each arm."
OUTSIDE = "A number left its bounds. The arrays show which."


class Bound(NamedTuple):
    """A `Call` with nothing but tuples in it. `fixed` are a partial's first arguments."""

    function: Any
    fixed: Any
    positional: Any
    named: Any
    options: Any


class Seat:
    """All that one run of the adversary holds."""

    def __init__(self, deal: Bound, means: Bound | None, rng: Any, rules: Any, past: Any) -> None:
        self.deal = deal
        self.means = means
        self.rng = rng
        self.rules = rules
        self.past = past  # the actions, with room to spare
        self.losses: list[Any] = []  # in a convex game, each round's function
        self.mean_losses: list[Any] = []


class Question(NamedTuple):
    """Asks one run for some rounds' convex losses at a point."""

    asked: Ints  # the run's column, the first round, and how many
    point: Floats
    values: Floats
    gradient: Floats  # their sum
    has_gradient: Ints


class Shared(NamedTuple):
    dealt: Losses
    expected: Losses
    action: Action
    low: float
    high: float
    question: Question


def itself(value: Any) -> Any:
    return value


def called(call: Bound, seat: Seat, t: int) -> Any:
    def supply(name: str) -> Any:
        if name == "actions":
            return read_only(seat.past[:t])
        return t if name == "t" else seat.rng if name == "rng" else seat.rules

    supplied = mapped(supply, call.positional)
    return present(
        call.function(*call.fixed, *supplied, **mapped(supply, call.named), **call.options)
    )


def put_row(given: Any, row: Losses, column: int, shared: Shared) -> None:
    if np.ndim(given) != 1:
        refuse("The adversary must give one number for each arm, in an array or a list.")
    if len(given) != len(row.values):
        raise ValueError(NOT_A_ROW)
    inside = True
    for arm, value in enumerate(given):
        row.values[arm, column] = value
        inside = inside and shared.low <= value <= shared.high
    if not inside:
        raise ValueError(OUTSIDE)


def keep(name: str, function: Any, kept: list[Any], t: int) -> None:
    if not callable(function):
        refuse(
            "In a convex game this must return a function of the point, such as `lambda w: w @ w`."
        )
    while len(kept) > t:  # a step that was refused is dealt again
        kept.pop()
    kept.append(stashed(name, function))


def deal(seat: Seat, t: int, column: int, shared: Shared) -> None:
    if seat.rules.domain is None:
        put_row(numbers_from(called, seat.deal, seat, t), shared.dealt, column, shared)
    else:
        keep("losses", called(seat.deal, seat, t), seat.losses, t)


def expect(seat: Any, t: int, column: int, shared: Shared) -> None:
    if seat.means is not None and seat.rules.domain is None:
        put_row(numbers_from(called, seat.means, seat, t), shared.expected, column, shared)
    elif seat.means is not None:
        keep("means", called(seat.means, seat, t), seat.mean_losses, t)


def watch(seat: Seat, t: int, column: int, shared: Shared) -> None:
    if t == len(seat.past):
        seat.past = np.concatenate((seat.past, seat.past))
    if seat.rules.domain is None and seat.rules.n_chosen is None:
        seat.past[t] = shared.action.arm[column]
    else:
        seat.past[t] = shared.action.points[:, :, column].ravel()


def answer(name: str, kept: list[Any], column: int, question: Question) -> None:
    asked, first, count = question.asked
    if column != asked:
        return
    question.gradient.fill(0.0)
    for i in range(count):
        result = restored(name, kept[first + i])(question.point.copy())
        if isinstance(result, tuple):
            result, gradient = result
            if len(gradient) != len(question.gradient):
                raise ValueError("The gradient must have the shape of the point.")
            question.gradient[:] += np.asarray(gradient)
            question.has_gradient[0] = 1
        question.values[i] = result.item() if isinstance(result, np.ndarray) else result


def answer_for_losses(seat: Seat, t: int, column: int, shared: Shared) -> None:
    if seat.rules.domain is not None:
        answer("losses", seat.losses, column, shared.question)


def answer_for_means(seat: Seat, t: int, column: int, shared: Shared) -> None:
    if seat.rules.domain is not None and seat.means is not None:
        answer("means", seat.mean_losses, column, shared.question)


OBLIVIOUS = Steps(required=(deal, answer_for_losses, expect, answer_for_means))
ADAPTIVE = Steps(required=(deal, answer_for_losses, watch))

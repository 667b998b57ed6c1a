"""Regret in convex games: what the player is charged, and the comparators with a closed form.

Those are for linear losses, quadratics and the fixed cone. A sum of t such losses is t times the
loss of their mean row, plus a constant.
"""

from typing import Any, NamedTuple

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import (
    LINEAR,
    QUADRATIC,
    SCRATCH_ROWS,
    Geometry,
    Losses,
    LossFamily,
    PlayerView,
    evaluate,
    linear_min,
    project,
)
from bandit_envs.engine import Stage, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.books import Books, Floor, charge_loss
from bandit_envs.regret.hindsight import ClosedForm, Hindsight, RunningTotal
from bandit_envs.regret.kinds import ARMS_ONLY


def account_for_points(books: Books, row: Losses) -> tuple[list[Stage], Hindsight]:
    game = books.game
    family = game.spec.family
    dynamic = books.kind.name == "dynamic"
    if books.kind.name in ARMS_ONLY:
        raise ValueError(
            f"{books.kind} is defined for arms only. Use 'realised', 'pseudo' or 'dynamic'."
        )
    if family is not None and family.shape <= LINEAR:
        charge, row = books.lowered(row)
        if row is game.dealt:
            charge.append(Stage(charge_loss, game.view, books.paid))
        else:
            values = zeros(game.runs)
            charge.append(Stage(charge_mean_at_points, family, row, game.view, books.paid, values))
        return charge, (best_point_each_round if dynamic else BestPoint)(game, row, books.least)

    from bandit_envs.regret.solved.comparators import (  # SciPy is slow to import
        BestOnData,
        BestOnFunctions,
    )

    totals = game.view, books.floor, books.paid
    functions = game.adversary.functions if row is game.dealt else game.adversary.mean_functions
    if functions:
        return [Stage(charge_above_offset, row, *totals)], BestOnFunctions(functions, dynamic)
    charge = [Stage(charge_within_range, *game.spec.ranges, *totals)]
    return charge, BestOnData(game.spec, game.runs, dynamic)


@kernel
def charge_mean_at_points(
    t: int, family: LossFamily, means: Losses, view: PlayerView, paid: RunningTotal, values: Floats
) -> None:
    for which in range(len(view.action.points)):
        evaluate(family, means, view.action.points[which], values)
        for run in range(len(paid.now)):
            paid.now[run] += values[run] / len(view.action.points)


@kernel
def charge_within_range(
    t: int, least: Floats, most: Floats, view: PlayerView, floor: Floor, paid: RunningTotal
) -> None:
    """For convex losses made from data, whose range is known. Only rounding can leave it."""
    for run in range(len(paid.now)):
        paid.now[run] += min(max(view.loss[run], least[t]), most[t]) - least[t]
        floor.total[run] += least[t]


@kernel
def charge_above_offset(
    t: int, row: Losses, view: PlayerView, floor: Floor, paid: RunningTotal
) -> None:
    """For a user's functions, whose floor is estimated when they are played."""
    last = len(view.action.points) - 1
    for run in range(len(paid.now)):
        loss = (row.at_points[0, run] + row.at_points[last, run]) / 2
        paid.now[run] += loss - row.offset[run]
        floor.total[run] += row.offset[run]


class Minimum(NamedTuple):
    """The minimum of one loss over the domain, and room to work it out."""

    point: Floats
    value: Floats
    gradient: Floats
    scratch: Floats

    @classmethod
    def empty(cls, dim: int, runs: int) -> Minimum:
        return cls(zeros(dim, runs), zeros(runs), zeros(dim, runs), zeros(SCRATCH_ROWS, runs))


def minimising(game: GameBatch, row: Losses, out: Minimum) -> list[Stage]:
    """The stages that minimise the loss of `row`. A game compiles only the rule that it needs."""
    family: Any = game.spec.family
    domain = game.spec.rules.known("domain").geometry
    find = go_downhill if family.shape == LINEAR else go_to_target
    return [Stage(find, family, domain, row, out), Stage(evaluate_minimum, family, row, out)]


@kernel
def go_downhill(t: int, family: LossFamily, domain: Geometry, row: Losses, out: Minimum) -> None:
    dim, runs = row.values.shape
    for i in range(dim):
        for run in range(runs):
            out.gradient[i, run] = family.scale * row.values[i, run]
    linear_min(domain, out.gradient, out.point, out.scratch)


@kernel
def go_to_target(t: int, family: LossFamily, domain: Geometry, row: Losses, out: Minimum) -> None:
    dim, runs = row.values.shape
    for i in range(dim):
        for run in range(runs):
            out.point[i, run] = family.origin[i] + row.values[i, run]
    project(domain, 0.0, out.point, out.scratch)


@kernel
def evaluate_minimum(t: int, family: LossFamily, row: Losses, out: Minimum) -> None:
    evaluate(family, row, out.point, out.value)


class Summary(NamedTuple):
    mean: Losses  # only its values are used: the mean of the rows' vectors
    spread: Floats  # the sum of their squared distances from that mean
    offsets: Floats  # the sum of the rows' offsets


@kernel
def summarise(t: int, row: Losses, summary: Summary) -> None:
    """Welford's rule, which keeps the spread free of cancellation."""
    dim, runs = row.values.shape
    mean = summary.mean.values
    share = 1 / (t + 1)
    for i in range(dim):
        for run in range(runs):
            surprise = row.values[i, run] - mean[i, run]
            mean[i, run] += share * surprise
            summary.spread[run] += (1 - share) * surprise * surprise
    for run in range(runs):
        summary.offsets[run] += row.offset[run]


@kernel
def scale_minimum(
    t: int, family: LossFamily, summary: Summary, minimum: Minimum, least: RunningTotal
) -> None:
    """From the minimum of the mean row's loss to that of the sum."""
    curvature = family.scale if family.shape == QUADRATIC else 0.0
    for run in range(len(least.now)):
        constant = curvature * summary.spread[run] + summary.offsets[run]
        least.now[run] = (t + 1) * minimum.value[run] + constant


class BestPoint(ClosedForm):
    def __init__(self, game: GameBatch, row: Losses, least: RunningTotal) -> None:
        dim, runs = row.values.shape
        summary = Summary(Losses.empty(dim, runs), zeros(runs), zeros(runs))
        self.minimum = Minimum.empty(dim, runs)
        settle = minimising(game, summary.mean, self.minimum)
        settle.append(Stage(scale_minimum, game.spec.family, summary, self.minimum, least))
        super().__init__(least, [Stage(summarise, row, summary)], settle)

    def actions(self) -> Any:
        return self.minimum.point.T.copy()


def best_point_each_round(game: GameBatch, row: Losses, least: RunningTotal) -> ClosedForm:
    minimum = Minimum.empty(*row.values.shape)
    tally = [*minimising(game, row, minimum), Stage(add_minimum, minimum, least)]
    return ClosedForm(least, tally, [])


@kernel
def add_minimum(t: int, minimum: Minimum, least: RunningTotal) -> None:
    for run in range(len(least.now)):
        least.now[run] += minimum.value[run]

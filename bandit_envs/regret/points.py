"""Closed-form comparators in convex games: linear losses, quadratics and the fixed cone.

A sum of t such losses is t times the loss of their mean row, plus a constant.
"""

from typing import Any, NamedTuple

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.families import LINEAR, QUADRATIC, LossFamily, evaluate
from bandit_envs.core.projections import SCRATCH_ROWS, Geometry, linear_min, project
from bandit_envs.core.view import Losses
from bandit_envs.engine import Stage, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.hindsight import ClosedForm, RunningTotal


class Minimum(NamedTuple):
    """The minimum of one loss over the domain, and room to work it out."""

    point: Floats
    value: Floats
    gradient: Floats
    scratch: Floats

    @classmethod
    def empty(cls, dim: int, runs: int) -> "Minimum":
        return cls(zeros(dim, runs), zeros(runs), zeros(dim, runs), zeros(SCRATCH_ROWS, runs))


@kernel
def minimise(form: LossFamily, domain: Geometry, row: Losses, out: Minimum) -> None:
    dim, runs = row.values.shape
    if form.family == LINEAR:
        for i in range(dim):
            for run in range(runs):
                out.gradient[i, run] = form.scale * row.values[i, run]
        linear_min(domain, out.gradient, out.point, out.scratch)
    else:
        for i in range(dim):
            for run in range(runs):
                out.point[i, run] = form.origin[i] + row.values[i, run]
        project(domain, 0.0, out.point, out.scratch)
    evaluate(form, row, out.point, out.value)


class Summary(NamedTuple):
    mean: Losses  # only its values are used: the mean of the rows' vectors
    spread: Floats  # the sum of their squared distances from that mean
    offsets: Floats  # the sum of the rows' offsets


@kernel
def summarise(t: int, row: Losses, summary: Summary) -> None:
    """Welford's rule, which keeps the spread free of cancellation."""
    dim, runs = row.values.shape
    mean, share = summary.mean.values, 1 / (t + 1)
    for i in range(dim):
        for run in range(runs):
            surprise = row.values[i, run] - mean[i, run]
            mean[i, run] += share * surprise
            summary.spread[run] += (1 - share) * surprise * surprise
    for run in range(runs):
        summary.offsets[run] += row.offset[run]


@kernel
def minimise_sum(
    t: int,
    form: LossFamily,
    domain: Geometry,
    summary: Summary,
    minimum: Minimum,
    least: RunningTotal,
) -> None:
    minimise(form, domain, summary.mean, minimum)
    curvature = form.scale if form.family == QUADRATIC else 0.0
    for run in range(len(least.now)):
        constant = curvature * summary.spread[run] + summary.offsets[run]
        least.now[run] = (t + 1) * minimum.value[run] + constant


class BestPoint(ClosedForm):
    def __init__(self, game: GameBatch, row: Losses, least: RunningTotal) -> None:
        dim, runs = row.values.shape
        summary = Summary(Losses.empty(dim, runs), zeros(runs), zeros(runs))
        self.minimum = Minimum.empty(dim, runs)
        problem = game.setup.form, game.setup.rules.known("domain").geometry
        settle = Stage(minimise_sum, *problem, summary, self.minimum, least)
        super().__init__(least, [Stage(summarise, row, summary)], [settle])

    def actions(self) -> Any:
        return self.minimum.point.T.copy()


def best_point_each_round(game: GameBatch, row: Losses, least: RunningTotal) -> ClosedForm:
    problem = game.setup.form, game.setup.rules.known("domain").geometry
    minimum = Minimum.empty(*row.values.shape)
    return ClosedForm(least, [Stage(add_minimum, *problem, row, minimum, least)], [])


@kernel
def add_minimum(
    t: int, form: LossFamily, domain: Geometry, row: Losses, minimum: Minimum, least: RunningTotal
) -> None:
    minimise(form, domain, row, minimum)
    for run in range(len(least.now)):
        least.now[run] += minimum.value[run]

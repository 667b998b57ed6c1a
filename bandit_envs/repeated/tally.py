"""Scores repeated play. Every figure follows from the joint play, the sum of x_t y_t^T."""

from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.engine import (
    Stage,
    add_outer_products,
    column_minima,
    column_sums,
    fill,
    inner_products,
    kernel,
)
from bandit_envs.repeated.dealing import Strategy, multiply
from bandit_envs.repeated.matrices import MatrixGame


class Side(NamedTuple):
    """One player's part of the tally."""

    losses: Floats  # with its own action first, and less the least, which no figure depends on
    now: Strategy
    mean: Floats  # (actions, runs): its mean strategy
    paid: Floats  # (runs,): its mean loss
    regrets: Floats  # (checkpoints, runs)
    scratch: Floats  # (actions, runs)

    @classmethod
    def of(cls, losses: Floats, now: Strategy, n_checkpoints: int) -> Side:
        size, runs = now.p.shape
        sums = zeros(size, runs), zeros(runs), zeros(n_checkpoints, runs), zeros(size, runs)
        return cls(losses - losses.min(), now, *sums)


class Tally(NamedTuple):
    joint: Floats  # (m, n, runs)
    row: Side
    column: Side
    passed: Ints  # one number: how many checkpoints
    gaps: Floats  # (checkpoints, runs): of the mean strategies
    last_gaps: Floats  # and of that round's own
    scratch: Floats  # (2, runs)

    @classmethod
    def of(cls, game: MatrixGame, x: Strategy, y: Strategy, rounds: Ints) -> Tally:
        runs = x.p.shape[1]
        return cls(
            joint=zeros(*game.shape, runs),
            row=Side.of(game.faced_by("row"), x, len(rounds)),
            column=Side.of(game.faced_by("column"), y, len(rounds)),
            passed=zeros(1, dtype=np.int64),
            gaps=zeros(len(rounds), runs),
            last_gaps=zeros(len(rounds), runs),
            scratch=zeros(2, runs),
        )

    def stages(self, rounds: Ints) -> list[Stage]:
        return [Stage(add_round, self), Stage(take_stock, self, at=rounds)]


@kernel
def add_round(t: int, tally: Tally) -> None:
    add_outer_products(tally.row.now.p, tally.column.now.p, tally.joint)


@kernel
def take_stock(t: int, tally: Tally) -> None:
    k = tally.passed[0]
    tally.passed[0] += 1
    average(tally)
    score(t + 1, k, tally.row, tally.column, tally)
    score(t + 1, k, tally.column, tally.row, tally)


@kernel
def average(tally: Tally) -> None:
    """The mean strategies and losses. The divisor is the sum, which rounding keeps off T."""
    row = tally.row
    column = tally.column
    m, n, runs = tally.joint.shape
    total = tally.scratch[0]
    for i in range(m):
        column_sums(tally.joint[i], row.scratch[i])
    column_sums(row.scratch, total)
    for side in (row, column):
        fill(side.paid, 0.0)
        for action in range(len(side.mean)):
            fill(side.mean[action], 0.0)
    for i in range(m):
        for j in range(n):
            for run in range(runs):
                share = tally.joint[i, j, run] / total[run]
                row.mean[i, run] += share
                column.mean[j, run] += share
                row.paid[run] += share * row.losses[i, j]
                column.paid[run] += share * column.losses[j, i]


@kernel
def score(rounds: int, k: int, own: Side, other: Side, tally: Tally) -> None:
    """One player's regret, and what it adds to the two gaps."""
    best = tally.scratch[0]
    add_gain_of_best_reply(own, own.now.p, other.now.p, tally.scratch, tally.last_gaps[k])
    add_gain_of_best_reply(own, own.mean, other.mean, tally.scratch, tally.gaps[k])
    for run in range(len(best)):
        own.regrets[k, run] = rounds * (own.paid[run] - best[run])


@kernel
def add_gain_of_best_reply(own: Side, x: Floats, y: Floats, scratch: Floats, gap: Floats) -> None:
    """gap += x . A y - min(A y), and that minimum is left in the first row of `scratch`."""
    best = scratch[0]
    paid = scratch[1]
    multiply(own.losses, y, own.scratch)
    column_minima(own.scratch, best)
    inner_products(x, own.scratch, paid)
    for run in range(len(gap)):
        gap[run] += paid[run] - best[run]

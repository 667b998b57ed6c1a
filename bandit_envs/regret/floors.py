"""Takes each round's least loss off all its losses, before anything is summed.

That leaves regret as it is. Without it, an offset of 1e12 or one huge row would use up the digits
in which the totals differ.
"""

from typing import NamedTuple

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.projections import column_minima
from bandit_envs.core.view import Losses, PlayerView
from bandit_envs.engine import kernel
from bandit_envs.regret.hindsight import RunningTotal


class Floor(NamedTuple):
    now: Floats  # (runs,): what was taken off in this round
    total: Floats  # (runs,): and in all the rounds so far

    @classmethod
    def empty(cls, runs: int) -> "Floor":
        return cls(zeros(runs), zeros(runs))


@kernel
def lower_row(t: int, row: Losses, floor: Floor, lowered: Losses) -> None:
    """For the losses of arms, and for a linear loss on the simplex."""
    n_arms, runs = row.values.shape
    column_minima(row.values, floor.now)
    for arm in range(n_arms):
        for run in range(runs):
            lowered.values[arm, run] = row.values[arm, run] - floor.now[run]
    for run in range(runs):
        floor.total[run] += floor.now[run]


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
    for run in range(len(paid.now)):
        paid.now[run] += view.loss[run] - row.offset[run]
        floor.total[run] += row.offset[run]

"""What a ledger keeps for a batch of runs, whatever the action set."""

from typing import NamedTuple

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, column_minima, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.hindsight import RunningTotal
from bandit_envs.regret.kinds import RegretKind


class Mixture(NamedTuple):
    probabilities: Floats  # (arms, runs): the distribution from which each run's arm was drawn


class Floor(NamedTuple):
    """Each round's least loss, which is taken off all its losses before anything is summed.

    That leaves regret as it is. Otherwise an offset of 1e12, or one huge row, would use up the
    digits in which the totals differ.
    """

    now: Floats  # (runs,): what was taken off in this round
    total: Floats  # (runs,): and in all the rounds so far

    @classmethod
    def empty(cls, runs: int) -> Floor:
        return cls(zeros(runs), zeros(runs))


class Books(NamedTuple):
    game: GameBatch
    kind: RegretKind
    mixture: Mixture
    floor: Floor
    paid: RunningTotal  # by the player, above the floor
    least: RunningTotal  # by the comparator, where that has a closed form

    def lowered(self, row: Losses) -> tuple[list[Stage], Losses]:
        """The stages that take the floor off `row`, if it needs them, and the row that results."""
        spec = self.game.spec
        if not spec.adversary.in_any_units or spec.rules.loss_bounds == (0, 1):
            return [], row
        lowered = Losses.empty(*row.values.shape)
        return [Stage(lower_row, row, self.floor, lowered)], lowered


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
def charge_loss(t: int, view: PlayerView, paid: RunningTotal) -> None:
    for run in range(len(paid.now)):
        paid.now[run] += view.loss[run]

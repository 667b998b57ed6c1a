"""Regret against the best fixed set of arms."""

from typing import Any

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Action, Losses, PlayerView
from bandit_envs.core.subsets import keep_highest
from bandit_envs.engine import Stage, inner_products, kernel
from bandit_envs.regret.arms import Totals, add_losses, charge_mixture
from bandit_envs.regret.books import Books, Floor
from bandit_envs.regret.hindsight import ClosedForm, Hindsight, RunningTotal


def account_for_subsets(books: Books, row: Losses) -> tuple[list[Stage], Hindsight]:
    game = books.game
    n_chosen = game.spec.rules.known("n_chosen")
    kind = books.kind
    replays = kind.name == "policy" and game.spec.adversary.adaptive
    if replays or kind.name in ("switching", "swap"):
        raise ValueError(f"{kind} is not defined for sets of arms. Use 'realised' or 'dynamic'.")
    charge, row = books.lowered(row)
    if charge:
        charge.append(Stage(add_other_floors, n_chosen, books.floor))
    if kind.name == "mixture":
        charge.append(Stage(charge_mixture, row, books.mixture, books.paid, zeros(game.runs)))
    else:
        charge.append(Stage(charge_chosen, row, game.view, books.paid, zeros(game.runs)))
    return charge, BestSet(row, n_chosen, books.least, each_round=kind.name == "dynamic")


class BestSet(ClosedForm):
    def __init__(self, row: Losses, n_chosen: int, least: RunningTotal, each_round: bool) -> None:
        n_arms, runs = row.values.shape
        self.chosen = Action(zeros(runs, dtype=np.int64), zeros(1, n_arms, runs))
        self.each_round = each_round
        work = n_chosen, self.chosen, zeros(2, runs), least
        totals = Totals(zeros(n_arms, runs))
        if each_round:
            super().__init__(least, [Stage(add_best_set, row, *work)], [])
        else:
            super().__init__(
                least, [Stage(add_losses, row, totals)], [Stage(settle, totals, *work)]
            )

    def actions(self) -> Any:
        return None if self.each_round else self.chosen.points[0].T.copy()


@kernel
def add_other_floors(t: int, n_chosen: int, floor: Floor) -> None:
    """The floor was taken off each chosen arm, and counted for one."""
    for run in range(len(floor.now)):
        floor.total[run] += (n_chosen - 1) * floor.now[run]


@kernel
def charge_chosen(t: int, row: Losses, view: PlayerView, paid: RunningTotal, sums: Floats) -> None:
    inner_products(view.action.points[0], row.values, sums)
    for run in range(len(sums)):
        paid.now[run] += sums[run]


@kernel
def least_sum(losses: Floats, n_chosen: int, chosen: Action, scratch: Floats, out: Floats) -> None:
    for arm in range(losses.shape[0]):
        for run in range(losses.shape[1]):
            chosen.points[0, arm, run] = -losses[arm, run]
    keep_highest(0, n_chosen, chosen, scratch)
    inner_products(chosen.points[0], losses, out)


@kernel
def settle(
    t: int, totals: Totals, n_chosen: int, chosen: Action, scratch: Floats, least: RunningTotal
) -> None:
    least_sum(totals.losses, n_chosen, chosen, scratch, least.now)


@kernel
def add_best_set(
    t: int, row: Losses, n_chosen: int, chosen: Action, scratch: Floats, least: RunningTotal
) -> None:
    sums = scratch[0]
    least_sum(row.values, n_chosen, chosen, scratch, sums)
    for run in range(len(sums)):
        least.now[run] += sums[run]

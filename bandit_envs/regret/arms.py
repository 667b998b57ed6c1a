"""Regret in games of arms: what the player is charged, and the comparators."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import (
    Stage,
    add_outer_products,
    column_minima,
    fill,
    inner_products,
    kernel,
)
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.books import Books, Floor, Mixture, charge_loss
from bandit_envs.regret.hindsight import ClosedForm, Hindsight, RunningTotal

MAX_REPLAYED_LOSSES = 2**26  # 512 MiB, in each of the replays' several arrays


def account_for_arms(books: Books, row: Losses) -> tuple[list[Stage], Hindsight]:
    game = books.game
    charge, row = books.lowered(row)
    if books.kind.needs_distribution:
        charge.append(Stage(charge_mixture, row, books.mixture, books.paid, zeros(game.runs)))
    elif row is game.dealt:
        charge.append(Stage(charge_loss, game.view, books.paid))
    else:
        charge.append(Stage(charge_mean_of_arm, row, game.view, books.paid))

    if game.spec.rules.n_experts:
        if books.kind.name == "policy" and game.spec.adversary.adaptive:
            raise ValueError("Policy regret is not defined against experts. Use kind='realised'.")
        if books.kind.name == "swap":
            raise ValueError("Swap regret is not defined against experts. Use kind='mixture'.")
        experts = Losses.empty(game.spec.rules.n_experts, game.runs)
        charge.append(Stage(follow_advice, row, game.view, experts))
        row = experts
    if books.kind.switches is not None:
        switches = min(books.kind.switches, game.spec.rules.known("horizon") - 1)
        return charge, best_switching_sequence(row, books.least, switches)
    if books.kind.name == "policy" and game.spec.adversary.adaptive:
        return charge, best_constant_policy(game, books.floor, books.least)
    if books.kind.name == "dynamic":
        return charge, best_arm_each_round(row, books.least)
    if books.kind.name == "swap":
        return charge, best_swaps(row, books.mixture, books.least)
    return charge, best_fixed_arm(row, books.least)


@kernel
def charge_mixture(
    t: int, row: Losses, mixture: Mixture, paid: RunningTotal, mixed: Floats
) -> None:
    inner_products(mixture.probabilities, row.values, mixed)
    for run in range(len(paid.now)):
        paid.now[run] += mixed[run]


@kernel
def charge_mean_of_arm(t: int, means: Losses, view: PlayerView, paid: RunningTotal) -> None:
    for run in range(len(paid.now)):
        paid.now[run] += means.values[view.action.arm[run], run]


@kernel
def follow_advice(t: int, row: Losses, view: PlayerView, experts: Losses) -> None:
    """An expert loses the mean, under its advice, of the arms' losses."""
    for expert in range(len(view.advice)):
        inner_products(view.advice[expert], row.values, experts.values[expert])


class Totals(NamedTuple):
    losses: Floats  # (arms, runs): the total loss of each rival


@kernel
def add_losses(t: int, row: Losses, totals: Totals) -> None:
    for arm in range(row.values.shape[0]):
        for run in range(row.values.shape[1]):
            totals.losses[arm, run] += row.values[arm, run]


@kernel
def find_least(t: int, totals: Totals, least: RunningTotal) -> None:
    column_minima(totals.losses, least.now)


class BestArm(ClosedForm):
    """The arm with the least total in `totals`, which the stages of `tally` keep."""

    def __init__(self, least: RunningTotal, totals: Totals, tally: list[Stage]) -> None:
        super().__init__(least, tally, [Stage(find_least, totals, least)])
        self.totals = totals

    def actions(self) -> Any:
        return self.totals.losses.argmin(0).tolist()


def best_fixed_arm(row: Losses, least: RunningTotal) -> BestArm:
    totals = Totals(zeros(*row.values.shape))
    return BestArm(least, totals, [Stage(add_losses, row, totals)])


def best_constant_policy(game: GameBatch, floor: Floor, least: RunningTotal) -> BestArm:
    """Replay the adversary once for each arm, on the same random numbers, against that arm."""
    n_arms = game.spec.rules.size
    if n_arms * n_arms * game.runs > MAX_REPLAYED_LOSSES:
        raise ValueError(
            f"Policy regret replays the game for each of {n_arms:,} arms. That makes "
            f"{n_arms * n_arms * game.runs:,} losses a round, and the limit is "
            f"{MAX_REPLAYED_LOSSES:,}. Use fewer arms or copies, or kind='realised'."
        )
    replay = GameBatch(game.spec, np.tile(game.keys, n_arms))
    replay.view.action.arm[:] = np.repeat(np.arange(n_arms), game.runs)
    totals = Totals(zeros(n_arms, game.runs))
    add = Stage(add_replayed, replay.view, floor, totals)
    return BestArm(least, totals, [*replay.stages, add])


@kernel
def add_replayed(t: int, replay: PlayerView, floor: Floor, totals: Totals) -> None:
    n_arms, runs = totals.losses.shape
    for arm in range(n_arms):
        paid = replay.loss[arm * runs :]
        for run in range(runs):
            totals.losses[arm, run] += paid[run] - floor.now[run]


def best_arm_each_round(row: Losses, least: RunningTotal) -> ClosedForm:
    return ClosedForm(least, [Stage(add_least_loss, row, least, zeros(len(least.now)))], [])


@kernel
def add_least_loss(t: int, row: Losses, least: RunningTotal, smallest: Floats) -> None:
    column_minima(row.values, smallest)
    for run in range(len(smallest)):
        least.now[run] += smallest[run]


def best_switching_sequence(row: Losses, least: RunningTotal, switches: int) -> ClosedForm:
    value = zeros(switches + 1, *row.values.shape)
    return ClosedForm(least, [Stage(extend_sequences, row, value, least)], [])


@kernel
def extend_sequences(t: int, row: Losses, value: Floats, least: RunningTotal) -> None:
    """value[s, i] is the least loss of a sequence that ends on arm i after at most s switches."""
    allowances, n_arms, runs = value.shape
    for s in range(allowances - 1, -1, -1):
        switched = least.now
        column_minima(value[max(s - 1, 0)], switched)
        for arm in range(n_arms):
            for run in range(runs):
                stayed = value[s, arm, run]
                before = min(stayed, switched[run]) if s > 0 else stayed
                value[s, arm, run] = before + row.values[arm, run]
    column_minima(value[allowances - 1], least.now)


class Swaps(NamedTuple):
    losses: Floats  # (arms, arms, runs): at [i, j], what the weight on arm i would have lost on j
    least: Floats  # (runs,)


def best_swaps(row: Losses, mixture: Mixture, least: RunningTotal) -> ClosedForm:
    """The comparator moves all the weight of each arm to the arm that is best for it."""
    n_arms, runs = row.values.shape
    swaps = Swaps(zeros(n_arms, n_arms, runs), zeros(runs))
    tally = [Stage(add_swapped_losses, row, mixture, swaps)]
    return ClosedForm(least, tally, [Stage(sum_best_swaps, swaps, least)])


@kernel
def add_swapped_losses(t: int, row: Losses, mixture: Mixture, swaps: Swaps) -> None:
    add_outer_products(mixture.probabilities, row.values, swaps.losses)


@kernel
def sum_best_swaps(t: int, swaps: Swaps, least: RunningTotal) -> None:
    fill(least.now, 0.0)
    for arm in range(len(swaps.losses)):
        column_minima(swaps.losses[arm], swaps.least)
        for run in range(len(least.now)):
            least.now[run] += swaps.least[run]

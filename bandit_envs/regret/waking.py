"""Regret against each expert on the rounds in which it was awake."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Losses, PlayerView
from bandit_envs.core.sleeping import Waking, confine
from bandit_envs.engine import Check, Stage, fill, kernel
from bandit_envs.regret.arms import BestArm, Totals
from bandit_envs.regret.books import Books, Floor, Mixture
from bandit_envs.regret.hindsight import Hindsight, RunningTotal


class Rounds(NamedTuple):
    floors: Floats  # (rounds,): the least of the experts' losses
    above: Floats  # (rounds, experts): their losses, less that
    cost: Floats  # (runs,): what the player paid in this round, less that


class BestCorner(BestArm):
    """On the simplex an expert is a corner."""

    def actions(self) -> Any:
        return (np.arange(len(self.totals.losses)) == np.c_[super().actions()]).astype(float)


def account_for_sleepers(books: Books, row: Losses) -> tuple[list[Stage], Hindsight]:
    """While an expert sleeps it is charged what the player pays, so that those rounds cancel."""
    game = books.game
    rules = game.spec.rules
    if books.kind.name in ("switching", "swap") or (rules.convex and books.kind.name == "mixture"):
        raise ValueError(
            f"{books.kind} is not defined for these sleeping experts. Use kind='realised'."
        )
    losses = game.spec.adversary.arm_losses(rules)  # type: ignore[attr-defined]
    floors = losses.min(1)
    rounds = Rounds(floors, losses - floors[:, None], zeros(game.runs))
    waking = Waking.of(rules.known("awake"), game.runs)
    charge = [Stage(cost_of_action, rounds, game.view)]
    if books.kind.name == "mixture":
        charge = [
            Check(test_awake, played_a_sleeper, waking, game.view),
            Stage(cost_of_mixture, rounds, waking, books.mixture),
        ]
    charge.append(Stage(pay, rounds, books.floor, books.paid))
    totals = Totals(zeros(rules.size, game.runs))
    tally = [Stage(add_waking_losses, rounds, waking, totals)]
    return charge, (BestCorner if rules.convex else BestArm)(books.least, totals, tally)


@kernel
def cost_of_action(t: int, rounds: Rounds, view: PlayerView) -> None:
    for run in range(len(rounds.cost)):
        rounds.cost[run] = view.loss[run] - rounds.floors[t]


@kernel
def cost_of_mixture(t: int, rounds: Rounds, waking: Waking, mixture: Mixture) -> None:
    confine(t, waking, mixture.probabilities)
    fill(rounds.cost, 0.0)
    for k in range(len(waking.p)):
        for run in range(len(rounds.cost)):
            rounds.cost[run] += waking.p[k, run] * rounds.above[t, k]


@kernel
def pay(t: int, rounds: Rounds, floor: Floor, paid: RunningTotal) -> None:
    for run in range(len(rounds.cost)):
        paid.now[run] += rounds.cost[run]
        floor.total[run] += rounds.floors[t]


@kernel
def add_waking_losses(t: int, rounds: Rounds, waking: Waking, totals: Totals) -> None:
    for k in range(len(waking.p)):
        for run in range(len(rounds.cost)):
            totals.losses[k, run] += rounds.above[t, k] if waking.awake[t, k] else rounds.cost[run]


@kernel
def test_awake(t: int, waking: Waking, view: PlayerView) -> None:
    for run in range(len(view.loss)):
        if not waking.awake[t, view.action.arm[run]]:
            raise ValueError


def played_a_sleeper(t: int, *_: Any) -> ValueError:
    return ValueError(
        f"Mixture regret takes the player to draw among the experts who are awake, but in round "
        f"{t} it chose one who is asleep. Draw from rules.awake[t], or use kind='realised'."
    )

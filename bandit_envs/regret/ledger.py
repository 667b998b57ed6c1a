"""Keeps the regret of a batch of runs. The wrappers and `compare` all use this one ledger."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.core import Arms, Points, Subsets
from bandit_envs.core.checkpoints import rounds_for
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.spec import GameSpec
from bandit_envs.regret.arms import account_for_arms
from bandit_envs.regret.books import Books, Floor, Mixture
from bandit_envs.regret.hindsight import Best, Comparator, RunningTotal, allowed_gap
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.regret.points import account_for_points
from bandit_envs.regret.subsets import account_for_subsets
from bandit_envs.regret.waking import account_for_sleepers

CURVE_POINTS = 100
SLOW_CURVE_POINTS = 10  # where each point of each run's curve needs its own solve in Python
# For each action set: the stages that charge the player, and what finds the best in hindsight.
ACCOUNTS = {Arms: account_for_arms, Subsets: account_for_subsets, Points: account_for_points}


class Curve(NamedTuple):
    """Regret after each of `rounds`: the checkpoints so far, and last the present round."""

    rounds: Ints
    regret: Floats


class Ledger:
    """Run `stages` after each round of `game`; then ask about the rounds played so far.

    Attributes:
        marks: The rounds at which the curve is kept.
        mixture: Where the player's distribution goes before each round, if the kind needs it.
        paid: What each run has paid above the floor. `Best.loss` is above the floor too.
    """

    def __init__(
        self,
        game: GameBatch,
        kind: RegretKind,
        mixture: Mixture | None = None,
        checkpoints: Any = None,
    ) -> None:
        rules = game.spec.rules
        row = game.adversary.expected if kind.name == "pseudo" else game.dealt
        if row is None:
            cure = "" if game.spec.adversary.adaptive else ", or declare Custom(f, means=...)"
            raise ValueError(
                f"Pseudo-regret needs mean losses that are fixed in advance, and the adversary "
                f"{game.spec.adversary} has none that are known. Use kind='realised'{cure}."
            )
        self.game = game
        self.marks = marks_for(game.spec, checkpoints)
        self.mixture = mixture or Mixture(zeros(rules.size, game.runs))
        self.paid = RunningTotal.empty(game.runs, self.marks)
        self.floor = Floor.empty(game.runs)
        least = RunningTotal.empty(game.runs, self.marks)
        books = Books(game, kind, self.mixture, self.floor, self.paid, least)
        account = ACCOUNTS[type(rules.actions)]
        if rules.awake is not None and kind.name != "dynamic":  # which has no one rival to sleep
            account = account_for_sleepers
        charge, self.hindsight = account(books, row)
        expect = game.adversary.expect if kind.name == "pseudo" else ()
        marking = [self.paid.stage(self.marks), *self.hindsight.marking(self.marks)]
        self.stages = [*expect, *charge, *self.hindsight.stages, *marking]

    def best(self, rounds: int) -> Best:
        if rounds == 0:
            return Best(np.zeros(self.game.runs), np.zeros(self.game.runs))
        return self.hindsight.best(rounds)

    def regret(self, rounds: int) -> Floats:
        return self.paid.now - self.best(rounds).loss

    @property
    def total_loss(self) -> Floats:
        return self.floor.total + self.paid.now

    def figures(self, rounds: int) -> dict[str, Floats]:
        """What goes into `info` on the last step."""
        best = self.best(rounds)
        return {
            "regret": self.paid.now - best.loss,
            "total_loss": self.total_loss,
            "comparator_loss": self.floor.total + best.loss,
            "comparator_gap": best.gap,
        }

    def checkpoints(self, rounds: int) -> Ints:
        return np.append(self.marks[self.marks < rounds], rounds)

    def curve(self, rounds: int) -> Curve:
        """The regret curves, of shape (checkpoints, runs)."""
        at = self.checkpoints(rounds)
        return Curve(at, self.paid.at(at) - (self.hindsight.curve(at) if rounds else 0))

    def certified(self, best: Best) -> Any:
        """For each run, whether its comparator's gap is small enough to ignore."""
        return best.gap <= allowed_gap(best.loss, self.game.spec.rules.span)

    def comparators(self, rounds: int, runs: Iterable[int]) -> list[Comparator]:
        spec = self.game.spec
        best = self.best(rounds)
        losses = self.floor.total + best.loss
        certified = self.certified(best)
        found = []
        for run in runs:
            action = None if best.actions is None else best.actions[run]
            label = "" if action is None else spec.actions.label(action, spec.rival_labels)
            loss = float(losses[run])
            gap = float(best.gap[run])
            found.append(Comparator(action, loss, gap, bool(certified[run]), label))
        return found


def marks_for(spec: GameSpec, checkpoints: Any) -> Ints:
    horizon = spec.rules.known("horizon")
    if checkpoints is not None:
        return rounds_for(checkpoints, horizon)
    stride = -(-horizon // (SLOW_CURVE_POINTS if spec.has_functions else CURVE_POINTS))
    return np.arange(stride, horizon + 1, stride)


def check_kind(spec: GameSpec, kind: RegretKind, checkpoints: Any = None) -> RegretKind:
    """Return `kind` if the game has that kind of regret. A ledger that cannot open says why."""
    for member in spec.members:
        Ledger(GameBatch(member, np.zeros(1, np.uint64)), kind, checkpoints=checkpoints)
    return kind

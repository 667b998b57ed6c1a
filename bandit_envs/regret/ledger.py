"""Keeps the regret of a batch of runs. The wrappers and `compare` all use this one ledger."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.core.families import LINEAR, LossFamily, evaluate
from bandit_envs.core.projections import inner_products
from bandit_envs.core.view import Losses, PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.spec import GameSpec
from bandit_envs.regret import arms, floors, points
from bandit_envs.regret.hindsight import (
    CURVE_POINTS,
    Best,
    Comparator,
    Hindsight,
    RunningTotal,
    allowed_gap,
)
from bandit_envs.regret.kinds import ARMS_ONLY, RegretKind

SLOW_CURVE_POINTS = 10  # where each point of each run's curve needs its own solve in Python


class Curve(NamedTuple):
    """Regret after each of `rounds`: evenly spaced checkpoints, and last the present round."""

    rounds: Ints
    regret: Floats


class Mixture(NamedTuple):
    probabilities: Floats  # (arms, runs): the distribution from which each run's arm was drawn


class Ledger:
    """Run `stages` after each round of `game`; then ask about the rounds played so far.

    Attributes:
        mixture: For mixture regret, where the player's distribution goes before each round.
        paid: What each run has paid above the floor. `Best.loss` is above the floor too.
    """

    def __init__(self, game: GameBatch, kind: RegretKind, mixture: Mixture | None = None) -> None:
        self.game, self.kind, rules = game, kind, game.setup.rules
        if rules.convex and kind.name in ARMS_ONLY:
            raise ValueError(
                f"{kind} is defined for arms only. Use 'realised', 'pseudo' or 'dynamic'."
            )
        row = game.dealer.expected if kind.name == "pseudo" else game.dealt
        if row is None:
            raise ValueError(
                f"Pseudo-regret needs mean losses that are fixed in advance, and the adversary "
                f"{game.setup.adversary} has none that are known. Use kind='realised'."
            )
        n_points = CURVE_POINTS if game.dealer.functions is None else SLOW_CURVE_POINTS
        self.stride = -(-rules.known("horizon") // n_points)
        self.mixture = mixture or Mixture(zeros(rules.size, game.runs))
        self.paid = RunningTotal.empty(game.runs, self.stride)
        self.floor = floors.Floor.empty(game.runs)
        self.stages = []
        if self._lowers_rows():
            lowered = Losses.empty(rules.size, game.runs)
            self.stages.append(Stage(floors.lower_row, row, self.floor, lowered))
            row = lowered
        self.hindsight = self._hindsight(row)
        self.stages += [self._charge(row), self.paid.stage(), *self.hindsight.stages]

    def _lowers_rows(self) -> bool:
        setup = self.game.setup
        if not setup.adversary.in_any_units or setup.rules.loss_bounds == (0, 1):
            return False
        return not setup.rules.convex or (setup.form is not None and setup.form.family == LINEAR)

    def _charge(self, row: Losses) -> Stage:
        game, view, setup = self.game, self.game.view, self.game.setup
        if self.kind.name == "mixture":
            return Stage(charge_mixture, row, self.mixture, self.paid, zeros(game.runs))
        if game.dealer.functions is not None:
            return Stage(floors.charge_above_offset, row, view, self.floor, self.paid)
        if setup.form is not None and setup.form.family > LINEAR:
            return Stage(floors.charge_within_range, *setup.ranges, view, self.floor, self.paid)
        if row is game.dealt:
            return Stage(charge_loss, view, self.paid)
        if setup.form is None:
            return Stage(charge_mean_of_arm, row, view, self.paid)
        return Stage(charge_mean_at_points, setup.form, row, view, self.paid, zeros(game.runs))

    def _hindsight(self, row: Losses) -> Hindsight:
        game, setup, kind = self.game, self.game.setup, self.kind
        least, dynamic = RunningTotal.empty(game.runs, self.stride), kind.name == "dynamic"
        if not setup.rules.convex:
            if kind.switches is not None:
                switches = min(kind.switches, setup.rules.known("horizon") - 1)
                return arms.best_switching_sequence(row, least, switches)
            if kind.name == "policy" and setup.adversary.adaptive:
                return arms.best_constant_policy(game, self.floor, least)
            return (arms.best_arm_each_round if dynamic else arms.best_fixed_arm)(row, least)
        if setup.form is not None and setup.form.family <= LINEAR:
            return (points.best_point_each_round if dynamic else points.BestPoint)(game, row, least)

        from bandit_envs.regret import solved  # SciPy is slow to import

        if game.dealer.functions is not None:
            return solved.BestOnFunctions(game.dealer.functions, dynamic)
        return solved.BestOnData(setup, setup.adversary, game.runs, dynamic)  # type: ignore[arg-type]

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
        return np.append(np.arange(self.stride, rounds, self.stride), rounds)

    def curve(self, rounds: int) -> Curve:
        """The regret curves, of shape (checkpoints, runs)."""
        at = self.checkpoints(rounds)
        return Curve(at, self.paid.at(at) - (self.hindsight.curve(at) if rounds else 0))

    def certified(self, best: Best) -> Any:
        """For each run, whether its comparator's gap is small enough to ignore."""
        return best.gap <= allowed_gap(best.loss, self.game.setup.rules.span)

    def comparators(self, rounds: int, runs: Iterable[int]) -> list[Comparator]:
        setup, best = self.game.setup, self.best(rounds)
        losses, certified = self.floor.total + best.loss, self.certified(best)
        found = []
        for run in runs:
            action = None if best.actions is None else best.actions[run]
            if action is not None and not setup.rules.convex:
                action = int(action)
            loss, gap = float(losses[run]), float(best.gap[run])
            found.append(Comparator(action, loss, gap, bool(certified[run]), label(setup, action)))
        return found


def check_kind(setup: GameSpec, kind: RegretKind) -> RegretKind:
    """Return `kind` if the game has that kind of regret. A ledger that cannot open says why."""
    Ledger(GameBatch(setup, np.zeros(1, np.uint64)), kind)
    return kind


def label(setup: GameSpec, action: int | Floats | None) -> str:
    if action is None:
        return ""
    names = setup.adversary.labels
    if isinstance(action, int):
        return names[action] if names else str(action)
    sizes = np.abs(action)
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= 1e-6 * sizes.max())]
    shown = [f"{names[i] if names else f'w[{i}]'} {action[i]:.4g}" for i in largest[:6]]
    return ", ".join(shown + ["..."] * (len(largest) > 6))


@kernel
def charge_loss(t: int, view: PlayerView, paid: RunningTotal) -> None:
    for run in range(len(paid.now)):
        paid.now[run] += view.loss[run]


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
        paid.now[run] += means.values[view.arm[run], run]


@kernel
def charge_mean_at_points(
    t: int, form: LossFamily, means: Losses, view: PlayerView, paid: RunningTotal, values: Floats
) -> None:
    for which in range(len(view.points)):
        evaluate(form, means, view.points[which], values)
        for run in range(len(paid.now)):
            paid.now[run] += values[run] / len(view.points)

"""A batch of runs of one game: the stages that deal the losses and reveal the feedback."""

import numpy as np

from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core.families import Form, differentiate, evaluate
from bandit_envs.core.projections import column_sums, copy
from bandit_envs.core.view import Row, Seat
from bandit_envs.engine import PythonStage, Stage, kernel
from bandit_envs.game.spec import Setup


class Game:
    """One run for each key. With the actions in `seat`, `stages` play a round."""

    def __init__(self, setup: Setup, keys: Keys) -> None:
        self.setup, self.keys, self.runs = setup, keys, len(keys)
        self.seat = Seat.empty(setup.rules, self.runs)
        self.dealt = Row.empty(setup.rules.size, self.runs)
        self.dealer = setup.adversary.dealer(setup.rules, keys, self.dealt, self.seat)
        self.stages = [*self.dealer.deal, *self._reveal(), *self.dealer.watch]

    def _reveal(self) -> list[Stage]:
        rules, form, dealt, seat = self.setup.rules, self.setup.form, self.dealt, self.seat
        if self.dealer.functions is not None:
            return [PythonStage(self.dealer.functions.reveal, dealt, seat)]
        if not rules.convex:
            everything = [Stage(reveal_all_losses, dealt, seat)] if rules.feedback == "full" else []
            return [Stage(reveal_arm, dealt, seat), *everything]
        if rules.feedback == "two-point":
            return [Stage(reveal_two_values, form, dealt, seat)]
        stages = [Stage(reveal_value, form, dealt, seat)]
        if rules.feedback == "gradient":
            stages.append(Stage(reveal_gradient, form, dealt, seat, zeros(self.runs)))
        return stages


@kernel
def reveal_arm(t: int, dealt: Row, seat: Seat) -> None:
    for run in range(len(seat.loss)):
        seat.loss[run] = dealt.values[
            np.uint64(seat.arm[run]), run
        ]  # unsigned: no wrap-around test


@kernel
def reveal_all_losses(t: int, dealt: Row, seat: Seat) -> None:
    copy(dealt.values, seat.revealed)


@kernel
def reveal_value(t: int, form: Form, dealt: Row, seat: Seat) -> None:
    evaluate(form, dealt, seat.points[0], seat.loss)


@kernel
def reveal_two_values(t: int, form: Form, dealt: Row, seat: Seat) -> None:
    for which in range(2):
        evaluate(form, dealt, seat.points[which], seat.revealed[which])
    column_sums(seat.revealed, seat.loss)
    for run in range(len(seat.loss)):
        seat.loss[run] /= 2


@kernel
def reveal_gradient(t: int, form: Form, dealt: Row, seat: Seat, scratch: Floats) -> None:
    differentiate(form, dealt, seat.points[0], seat.revealed, scratch)

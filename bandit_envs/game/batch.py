"""A batch of runs of one game: the stages that deal the losses and reveal the feedback."""

import numpy as np

from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core.families import LossFamily, differentiate, evaluate
from bandit_envs.core.projections import column_sums, copy
from bandit_envs.core.view import Losses, PlayerView
from bandit_envs.engine import PythonStage, Stage, kernel
from bandit_envs.game.spec import GameSpec


class GameBatch:
    """One run for each key. With the actions in `view`, `stages` play a round."""

    def __init__(self, setup: GameSpec, keys: Keys) -> None:
        self.setup, self.keys, self.runs = setup, keys, len(keys)
        self.view = PlayerView.empty(setup.rules, self.runs)
        self.dealt = Losses.empty(setup.rules.size, self.runs)
        self.dealer = setup.adversary.dealer(setup.rules, keys, self.dealt, self.view)
        self.stages = [*self.dealer.deal, *self._reveal(), *self.dealer.watch]

    def _reveal(self) -> list[Stage]:
        rules, form, dealt, view = self.setup.rules, self.setup.form, self.dealt, self.view
        if self.dealer.functions is not None:
            return [PythonStage(self.dealer.functions.reveal, dealt, view)]
        if not rules.convex:
            everything = [Stage(reveal_all_losses, dealt, view)] if rules.feedback == "full" else []
            return [Stage(reveal_arm, dealt, view), *everything]
        if rules.feedback == "two-point":
            return [Stage(reveal_two_values, form, dealt, view)]
        stages = [Stage(reveal_value, form, dealt, view)]
        if rules.feedback == "gradient":
            stages.append(Stage(reveal_gradient, form, dealt, view, zeros(self.runs)))
        return stages


@kernel
def reveal_arm(t: int, dealt: Losses, view: PlayerView) -> None:
    for run in range(len(view.loss)):
        view.loss[run] = dealt.values[
            np.uint64(view.arm[run]), run
        ]  # unsigned: no wrap-around test


@kernel
def reveal_all_losses(t: int, dealt: Losses, view: PlayerView) -> None:
    copy(dealt.values, view.revealed)


@kernel
def reveal_value(t: int, form: LossFamily, dealt: Losses, view: PlayerView) -> None:
    evaluate(form, dealt, view.points[0], view.loss)


@kernel
def reveal_two_values(t: int, form: LossFamily, dealt: Losses, view: PlayerView) -> None:
    for which in range(2):
        evaluate(form, dealt, view.points[which], view.revealed[which])
    column_sums(view.revealed, view.loss)
    for run in range(len(view.loss)):
        view.loss[run] /= 2


@kernel
def reveal_gradient(
    t: int, form: LossFamily, dealt: Losses, view: PlayerView, scratch: Floats
) -> None:
    differentiate(form, dealt, view.points[0], view.revealed, scratch)

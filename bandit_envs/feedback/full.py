"""Full information on arms."""

from typing import Any

from bandit_envs.arrays import Floats
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.feedback.base import FeedbackModel, Field


class Full(FeedbackModel):
    """Every expert's loss."""

    name = "full"
    fields = (Field("losses"),)

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        return [Stage(reveal_losses, dealt, view)]

    def loss_shown(self, action: Any, shown: dict[str, Floats]) -> float:
        return float(shown["losses"][action])


@kernel
def reveal_losses(t: int, dealt: Losses, view: PlayerView) -> None:
    copy_into(dealt.values, view.revealed)

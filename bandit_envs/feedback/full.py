"""Full information on arms."""

from typing import Any

from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import LOSSES


class Full(FeedbackModel):
    """Every expert's loss."""

    name = "full"
    fields = (LOSSES,)

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        return [Stage(reveal_losses, dealt, view)]


@kernel
def reveal_losses(t: int, dealt: Losses, view: PlayerView) -> None:
    copy_into(dealt.values, view.revealed)

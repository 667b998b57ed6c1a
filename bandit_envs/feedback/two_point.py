"""Two-point feedback in a convex game."""

from typing import Any

from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import VALUES


class TwoPoint(FeedbackModel):
    """The values of the same loss at two points. Their mean is paid."""

    name = "two-point"
    fields = (VALUES,)
    n_points = 2

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        return [Stage(reveal_values, dealt, view)]


@kernel
def reveal_values(t: int, dealt: Losses, view: PlayerView) -> None:
    copy_into(dealt.at_points, view.revealed)

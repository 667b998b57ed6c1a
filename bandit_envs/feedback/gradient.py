"""First-order feedback in a convex game."""

from typing import Any

from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import GRADIENT, LOSS


class Gradient(FeedbackModel):
    """The loss at the point played, and then a subgradient there."""

    name = "gradient"
    fields = (LOSS, GRADIENT)

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        return [evaluator.differentiating(dealt, view)]

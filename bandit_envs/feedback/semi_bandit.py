"""Semi-bandit feedback."""

from typing import Any

from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import CHOSEN_LOSSES, LOSS


class SemiBandit(FeedbackModel):
    """The sum that was paid; then the loss of each chosen arm, with 0 for the others."""

    name = "semi-bandit"
    fields = (LOSS, CHOSEN_LOSSES)

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        return [Stage(reveal_chosen, dealt, view)]


@kernel
def reveal_chosen(t: int, dealt: Losses, view: PlayerView) -> None:
    chosen = view.action.points[0]
    for arm in range(chosen.shape[0]):
        for run in range(chosen.shape[1]):
            view.revealed[arm, run] = dealt.values[arm, run] if chosen[arm, run] else 0.0

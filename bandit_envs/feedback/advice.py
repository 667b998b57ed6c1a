"""Bandit feedback, with experts' advice before each round."""

from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import LOSS


class Advised(FeedbackModel):
    """The loss of the arm played; then, for the coming round, each expert's distribution over the
    arms. With an adversary that gives no advice, expert i always advises arm i.
    """

    name = "advice"
    fields = (LOSS,)
    shows_advice = True

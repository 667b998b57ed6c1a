"""Bandit feedback."""

from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.feedback.fields import LOSS


class Bandit(FeedbackModel):
    """The loss of the action played, and nothing else."""

    name = "bandit"
    fields = (LOSS,)

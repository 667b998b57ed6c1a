"""Bandit feedback."""

from bandit_envs.feedback.base import LOSS, FeedbackModel


class Bandit(FeedbackModel):
    """The loss of the action played, and nothing else."""

    name = "bandit"
    fields = (LOSS,)

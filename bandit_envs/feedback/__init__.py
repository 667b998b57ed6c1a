"""What a round reveals. Each model is one file, and importing it makes it known."""

from bandit_envs.feedback import advice, bandit, full, gradient, semi_bandit, two_point
from bandit_envs.feedback.base import MODELS, FeedbackModel
from bandit_envs.feedback.fields import CHOSEN_LOSSES, GRADIENT, LOSS, LOSSES, VALUES, Field

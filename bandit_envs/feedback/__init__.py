"""What a round reveals. Each model is one file, and importing it makes it known."""

from bandit_envs.feedback import bandit, full, gradient, two_point
from bandit_envs.feedback.base import MODELS, FeedbackModel
from bandit_envs.feedback.fields import GRADIENT, LOSS, LOSSES, VALUES, Field

"""Gives each run its own copy of everything that a user's code can remember or draw from."""

from bandit_envs.isolation.isolated import Isolated
from bandit_envs.isolation.snapshot import Snapshot

__all__ = ["Isolated", "Snapshot"]

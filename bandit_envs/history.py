"""The entry points that saved specs name for these wrappers."""

from bandit_envs.wrappers.statistics import ArmStatistics, PointStatistics

__all__ = ["ArmStatistics", "PointStatistics"]

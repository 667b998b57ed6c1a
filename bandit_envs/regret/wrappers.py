"""The entry point that saved specs name for this wrapper."""

from bandit_envs.wrappers.regret import RegretWrapper

__all__ = ["RegretWrapper"]

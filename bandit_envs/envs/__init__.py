"""The Gymnasium envs. This module also has an entry point for each id, which specs name."""

from typing import Any

from bandit_envs.envs.single import GameEnv, entry_point


def __getattr__(name: str) -> Any:
    return entry_point(GameEnv, name)

"""The entry points of the vector envs, which specs name."""

from typing import Any

from bandit_envs.envs.single import entry_point
from bandit_envs.envs.vector import VectorGameEnv


def __getattr__(name: str) -> Any:
    return entry_point(VectorGameEnv, name.removeprefix("Vector"))

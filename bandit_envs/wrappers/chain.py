"""The wrappers around an env, and which of them might change the game."""

import sys
from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit

from bandit_envs.wrappers.regret import RegretWrapper

Wrapper = gymnasium.Wrapper[Any, Any, Any, Any]
# These leave losses, feedback and actions exactly as they are. Their subclasses might not.
TRANSPARENT = (OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit, RegretWrapper)


def wrappers_of(env: Any) -> list[Wrapper]:
    """The wrappers of `env`, outermost first."""
    return [env, *wrappers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def unknown_wrappers(env: Any) -> list[Wrapper]:
    known: list[type] = list(TRANSPARENT)
    if sys.modules.get("stable_baselines3"):  # otherwise no env has one, and it is slow to import
        from stable_baselines3.common.monitor import Monitor

        known.append(Monitor)
    return [wrapper for wrapper in wrappers_of(env) if type(wrapper) not in known]

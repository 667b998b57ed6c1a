"""Shows one run of a driven episode through a user's wrappers."""

from typing import Any

import gymnasium
import numpy as np

from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.wrappers.chain import wrappers_of


class Screen(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Takes the place of the game inside a run's own copy of `env`.

    It plays nothing: a step reports the round that the episode has just played.

    Attributes:
        observation: The latest, as it came out of the wrappers.
    """

    def __init__(self, env: Any, episode: Episode, run: int, seed: int) -> None:
        super().__init__(game_of(env))
        if env.action_space != self.action_space:
            raise changes_actions()
        self.episode = episode
        self.run = run
        holder = gymnasium.Wrapper[Any, Any, Any, Any](env)
        wrappers_of(holder)[-1].env = self
        self.outermost = holder.env
        self.observation, _ = self.outermost.reset(seed=seed)

    def show(self, action: Any) -> Any:
        """Pass the round of this action through the wrappers, and return its reward."""
        self.played = action
        self.observation, reward, *_ = self.outermost.step(action)
        return reward

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.np_random = np.random.default_rng(seed)
        return self.episode.observed.values[self.run].copy(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action is not self.played and not np.array_equal(action, self.played):
            raise changes_actions()
        observation = self.episode.observed.values[self.run].copy()
        return observation, 0.0 - self.episode.losses.item(self.run), self.episode.over, False, {}


def changes_actions() -> ValueError:
    return ValueError(
        "A wrapper changes the player's actions, and against a live opponent only observations and "
        "rewards can be wrapped. Move that change into the agent or the policy. A model that was "
        "trained under ProbabilityActions needs no wrapper for that."
    )

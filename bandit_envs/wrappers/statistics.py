"""Observation wrappers that sum up the episode, so that a policy with no memory can learn."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from bandit_envs.arrays import Floats
from bandit_envs.envs.single import game_of
from bandit_envs.envs.vector import VectorStep, vector_game_of
from bandit_envs.wrappers.sums import ArmSums, PointSums, Sums


class Statistics(gymnasium.ObservationWrapper[Floats, Any, Floats], RecordConstructorArgs):
    sums_type: ClassVar[type[Sums]]

    def __init__(self, env: gymnasium.Env[Floats, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.sums = self.sums_type(game_of(env).rules, 1, env.observation_space)
        self.observation_space = self.sums.space

    def observation(self, observation: Floats) -> Floats:
        return self.sums.see(observation[None]).ravel()


class VectorStatistics(VectorWrapper):
    sums_type: ClassVar[type[Sums]]

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        rules = vector_game_of(env).rules
        super().__init__(env)
        self.sums = self.sums_type(rules, env.num_envs, env.single_observation_space)
        self.single_observation_space = self.sums.space
        self.observation_space = batch_space(self.sums.space, env.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self.sums.see(observations, new=False), info

    def step(self, actions: Any) -> VectorStep:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            ended = np.flatnonzero(info["_final_obs"])
            last = self.sums.see(np.stack(info["final_obs"][ended]), ended)
            info["final_obs"][ended] = np.fromiter(last, object)
        return self.sums.see(observations), rewards, terminated, truncated, info


class ArmStatistics(Statistics):
    """Observe each arm's pulls/T, each arm's mean loss (smoothed towards 1/2), any advice, t/T."""

    sums_type = ArmSums


class PointStatistics(Statistics):
    """Observe the mean point played, the way uphill, the best point so far, then three numbers.

    Those are the mean loss, the least loss and t/T. Points are scaled so that the bounding box is
    [-1, 1]. Uphill is each coordinate's correlation with the loss, or the direction of the mean
    gradient where gradients are revealed.
    """

    sums_type = PointSums


class VectorArmStatistics(VectorStatistics):
    """`ArmStatistics` for a native vector env, in any autoreset mode."""

    sums_type = ArmSums


class VectorPointStatistics(VectorStatistics):
    """`PointStatistics` for a native vector env, in any autoreset mode."""

    sums_type = PointSums


VECTOR_TWINS: dict[Any, type[VectorStatistics]] = {
    ArmStatistics: VectorArmStatistics,
    PointStatistics: VectorPointStatistics,
}

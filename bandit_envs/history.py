"""Observation wrappers that sum up the episode, so that a policy with no memory can learn.

They read nothing but the game's own observations, and scale losses to [0, 1] by the Rules.
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from bandit_envs.arrays import Floats
from bandit_envs.envs import game_of
from bandit_envs.observation import Layout, observation_space
from bandit_envs.rules import Rules
from bandit_envs.vector import VectorStep, vector_game_of


class Memory:
    """Running sums for some copies of a game, one row of `sums` each."""

    convex: ClassVar[bool]
    n_sums: ClassVar[int]

    def __init__(self, rules: Rules, copies: int, space: spaces.Space[Any]) -> None:
        if rules.convex != self.convex:
            fitting = "PointStatistics" if rules.convex else "ArmStatistics"
            raise ValueError(f"This wrapper does not fit {rules.id}. Use {fitting}.")
        if space != observation_space(rules):
            raise ValueError("This wrapper reads the game's own observation, so apply it first.")
        self.rules, self.layout = rules, Layout.of(rules)
        self.sums = np.zeros((copies, self.n_sums, rules.size))
        size = self.describe(self.sums).shape[1] + 1
        self.space = spaces.Box(-1.0 if self.convex else 0.0, 1.0, (size,), np.float64)

    def see(self, observations: Floats, copies: Any = slice(None), new: bool = True) -> Floats:
        """Add a round to the sums if it is `new`, and describe them. A clock at 0 clears them."""
        sums, clock = self.sums[copies], observations[:, -1:]
        if new:
            self.add(sums, observations)
        sums[clock[:, 0] == 0] = 0
        self.sums[copies] = sums
        return np.clip(np.hstack([self.describe(sums), clock]), self.space.low, self.space.high)

    def scaled(self, losses: Floats) -> Floats:
        return (losses - self.rules.loss_bounds[0]) / self.rules.span

    def add(self, sums: Floats, observations: Floats) -> None:
        raise NotImplementedError

    def describe(self, sums: Floats) -> Floats:
        raise NotImplementedError


class ArmMemory(Memory):
    convex, n_sums = False, 3

    def add(self, sums: Floats, observations: Floats) -> None:
        pulls, sightings, totals = sums.swapaxes(0, 1)
        played = observations[:, : self.layout.feedback]
        seen = 1.0 if self.rules.feedback == "full" else played
        pulls += played
        sightings += seen
        totals += seen * self.scaled(observations[:, self.layout.feedback : -1])

    def describe(self, sums: Floats) -> Floats:
        pulls, sightings, totals = sums.swapaxes(0, 1)
        return np.hstack([pulls / self.rules.known("horizon"), (totals + 0.5) / (sightings + 1)])


class PointMemory(Memory):
    convex, n_sums = True, 9

    def add(self, sums: Floats, observations: Floats) -> None:
        count, w_sum, y_sum, ww, yy, wy, gradient, best, best_gain = sums.swapaxes(0, 1)
        rules, domain = self.rules, self.rules.known("domain")
        for which in range(rules.n_points):
            point = observations[:, which * rules.size : (which + 1) * rules.size]
            w = 2 * (point - domain.low) / (domain.high - domain.low) - 1
            y = self.scaled(observations[:, self.layout.feedback + which, None])
            best[:] = np.where((1 - y > best_gain) | (count == 0), w, best)
            best_gain[:] = np.maximum(best_gain, 1 - y)
            for total, term in (
                (count, 1),
                (w_sum, w),
                (y_sum, y),
                (ww, w * w),
                (yy, y * y),
                (wy, w * y),
            ):
                total += term
        if rules.feedback == "gradient":
            gradient += domain.along(observations[:, self.layout.revealed : -1])

    def describe(self, sums: Floats) -> Floats:
        means = sums[:, 1:7] / np.maximum(sums[:, :1], 1)
        w, y, ww, yy, wy, gradient = means.swapaxes(0, 1)
        if self.rules.feedback == "gradient":
            uphill = gradient / (np.linalg.norm(gradient, axis=1, keepdims=True) + 1e-300)
        else:
            uphill = (wy - w * y) / np.sqrt(np.abs((ww - w * w) * (yy - y * y)) + 1e-8)
        return np.hstack([w, uphill, sums[:, 7], y[:, :1], 1 - sums[:, 8, :1]])


class History(gymnasium.ObservationWrapper[Floats, Any, Floats], RecordConstructorArgs):
    memory_type: ClassVar[type[Memory]]

    def __init__(self, env: gymnasium.Env[Floats, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.memory = self.memory_type(game_of(env).rules, 1, env.observation_space)
        self.observation_space = self.memory.space

    def observation(self, observation: Floats) -> Floats:
        return self.memory.see(observation[None]).ravel()


class VectorHistory(VectorWrapper):
    memory_type: ClassVar[type[Memory]]

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        rules = vector_game_of(env).rules
        super().__init__(env)
        self.memory = self.memory_type(rules, env.num_envs, env.single_observation_space)
        self.single_observation_space = self.memory.space
        self.observation_space = batch_space(self.memory.space, env.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self.memory.see(observations, new=False), info

    def step(self, actions: Any) -> VectorStep:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            ended = np.flatnonzero(info["_final_obs"])
            last = self.memory.see(np.stack(info["final_obs"][ended]), ended)
            info["final_obs"][ended] = np.fromiter(last, object)
        return self.memory.see(observations), rewards, terminated, truncated, info


class ArmStatistics(History):
    """Observe each arm's pulls/T, then each arm's mean loss (smoothed towards 1/2), then t/T."""

    memory_type = ArmMemory


class PointStatistics(History):
    """Observe the mean point played, the way uphill, the best point so far, then three numbers.

    Those are the mean loss, the least loss and t/T. Points are scaled so that the bounding box is
    [-1, 1]. Uphill is each coordinate's correlation with the loss, or the direction of the mean
    gradient where gradients are revealed.
    """

    memory_type = PointMemory


class VectorArmStatistics(VectorHistory):
    """`ArmStatistics` for a native vector env, in any autoreset mode."""

    memory_type = ArmMemory


class VectorPointStatistics(VectorHistory):
    """`PointStatistics` for a native vector env, in any autoreset mode."""

    memory_type = PointMemory


VECTOR_TWINS: dict[Any, type[VectorHistory]] = {
    ArmStatistics: VectorArmStatistics,
    PointStatistics: VectorPointStatistics,
}

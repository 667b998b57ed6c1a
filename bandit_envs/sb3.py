"""Stable-Baselines3's kind of vector env over the native one, and a callback that logs regret."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.lazy import extra
from bandit_envs.wrappers.probabilities import ProbabilityActions, VectorProbabilityActions
from bandit_envs.wrappers.regret import VectorRegretWrapper
from bandit_envs.wrappers.statistics import VECTOR_TWINS

with extra("sb3"):
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env.base_vec_env import (
        VecEnv,
        VecEnvIndices,
        VecEnvStepReturn,
    )

Wrap = Callable[[Any], Any]
SHARED = "The copies share one env, so treat all alike. For separate ones, use SB3's make_vec_env."
OF_EACH_COPY = {  # a single env's attribute, and the vector wrapper's that lists it
    "regret": "regret",
    "total_loss": "total_loss",
    "comparator": "comparators",
    "curve": "curves",
}


class SameStepVecEnv(VecEnv):
    """SB3's interface to a Gymnasium vector env that resets within the last step.

    Args:
        env: The vector env, with its wrappers.
        seed: Copy i starts from seed + i.
    """

    def __init__(self, env: Any, seed: int | None) -> None:
        self.env = env
        self.game = env.unwrapped
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = self.game.metadata
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        options = self._options[0]
        if any(
            fingerprint(other) != fingerprint(options)
            for other in self._options
            if other is not options
        ):
            raise ValueError(SHARED)
        self._reset_options()  # first, so that refused options are not tried again
        observations, _ = self.env.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        return np.asarray(observations)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        final = info.get("final_info", {})
        scatter({name: one for name, one in info.items() if "final_" not in name}, infos)
        scatter(final, infos)
        done = terminated | truncated
        for copy in np.flatnonzero(done).tolist():
            infos[copy]["terminal_observation"] = info["final_obs"][copy]
            infos[copy]["TimeLimit.truncated"] = not terminated[copy]
        return observations, rewards, done, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.game.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        holder = self if attr_name in ("action_space", "observation_space") else self.game
        return [getattr(holder, attr_name) for _ in self._get_indices(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self.game, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._all_copies(indices)
        setattr(self.game, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name == "render":
            frames = self.get_images()
            return [frames[copy] for copy in self._get_indices(indices)]
        if method_name == "get_wrapper_attr":
            return self.get_attr(arguments[0], indices)
        self._all_copies(indices)
        if method_name == "set_wrapper_attr":
            self.set_attr(arguments[0], arguments[1])
            return [True] * self.num_envs
        return [getattr(self.game, method_name)(*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _all_copies(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(SHARED)


class BanditVecEnv(SameStepVecEnv):
    """`n_envs` copies of a game, stepped in one call. An episode's last info holds its "regret".

    Args:
        id: The game's id.
        n_envs: The number of copies.
        wrapper: `ArmStatistics`, `PointStatistics`, `ProbabilityActions`, a Gymnasium vector
            wrapper that allows same-step autoreset, or a list of those. To normalise, put SB3's
            `VecNormalize` on top instead.
        seed: Copy i starts from seed + i.
        kind: The kind of regret, as in `RegretWrapper`.
        switches: For switching regret: how often the comparator may change arms.
        keywords: The game's keywords.
    """

    def __init__(
        self,
        id: str,
        n_envs: int = 1,
        *,
        wrapper: Wrap | Sequence[Wrap] | None = None,
        seed: int | None = None,
        kind: str = "realised",
        switches: int | None = None,
        **keywords: Any,
    ) -> None:
        native = gymnasium.make_vec(id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
        wrappers = list(wrapper) if isinstance(wrapper, Sequence) else [wrapper] if wrapper else []
        if ProbabilityActions in wrappers:  # it goes first, so that regret sees its distributions
            wrappers.remove(ProbabilityActions)
            native = VectorProbabilityActions(native)
        self.tracked = VectorRegretWrapper(native, kind, switches=switches)
        env: Any = self.tracked
        for one in wrappers:
            env = VECTOR_TWINS.get(one, one)(env)
        super().__init__(env, seed)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """What a single env under a `RegretWrapper` would give, for each copy."""
        copies = self._get_indices(indices)
        if attr_name in OF_EACH_COPY:
            values = getattr(self.tracked, OF_EACH_COPY[attr_name])
            listed = values.tolist() if isinstance(values, np.ndarray) else values
            return [listed[copy] for copy in copies]
        if attr_name == "kind":
            return [self.tracked.kind for _ in copies]
        return super().get_attr(attr_name, indices)

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in (*OF_EACH_COPY, "kind") or super().has_attr(attr_name)


def scatter(info: dict[str, Any], infos: list[dict[str, Any]]) -> None:
    """Deal Gymnasium's dict of arrays and masks out into one dict for each copy."""
    for name, values in info.items():
        for copy in np.flatnonzero(info.get(f"_{name}", False)).tolist():
            nested = isinstance(values, dict)
            infos[copy][name] = (
                {key: one.item(copy) for key, one in values.items()}
                if nested
                else values.item(copy)
            )


class RegretCallback(BaseCallback):
    """Logs the mean regret of the last `window` episodes as "rollout/ep_regret_mean".

    Attributes:
        regrets: The regret of every episode so far.
    """

    def __init__(self, window: int = 100) -> None:
        super().__init__()
        self.window = window
        self.regrets: list[float] = []

    def _on_step(self) -> bool:
        ended = np.flatnonzero(self.locals["dones"])
        for copy in ended:
            info = self.locals["infos"][copy]
            if "regret" not in info:
                raise ValueError(
                    "An episode ended with no regret. Use BanditVecEnv or RegretWrapper."
                )
            self.regrets.append(info["regret"])
        if self.regrets and (
            len(ended) or "rollout/ep_regret_mean" not in self.logger.name_to_value
        ):
            self.logger.record("rollout/ep_regret_mean", np.mean(self.regrets[-self.window :]))
        return True

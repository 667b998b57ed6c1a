"""The adversary's seat as Stable-Baselines3's kind of vector env."""

from typing import Any

from gymnasium.vector import AutoresetMode

from bandit_arena.experiments.opposing.envs import VectorAdversaryEnv
from bandit_envs.sb3 import SameStepVecEnv


class AdversaryVecEnv(SameStepVecEnv):
    """`n_envs` copies of `AdversaryEnv(learner, env)`, stepped in one call.

    An episode's last info holds its "regret", for `RegretCallback`. Copy i starts from seed + i.
    """

    def __init__(self, learner: Any, env: Any, n_envs: int = 1, *, seed: int | None = None) -> None:
        super().__init__(VectorAdversaryEnv(learner, env, n_envs, AutoresetMode.SAME_STEP), seed)

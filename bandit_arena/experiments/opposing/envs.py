"""The adversary's seat as a Gymnasium env, single and vectorised."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bandit_arena.experiments.opposing import outlook
from bandit_arena.experiments.opposing.bout import Bout, learner_in
from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.engine import Lock
from bandit_envs.envs.episode import game_over
from bandit_envs.envs.vector import MAX_COPIES, VectorStep, add_info, mode_named, seeds_for


class AdversaryEnv(gymnasium.Env[Floats, Any]):
    """Choose the losses that a learner meets. The return of an episode is its realised regret.

    Action:      on arms, each arm's loss: 1 is the highest allowed, and 0 or less the lowest. In a
                 convex game, the gradient of a linear loss, which is cut to a length of 1.
    Observation: a summary of the rounds that are over, and t/T. It never shows the coming draw.
    Reward:      what the round adds to the learner's regret.
    Episode end: the game's last round. Its info holds the "regret".

    Args:
        learner: Any agent or trained model. Each episode plays a copy of it as it stands now.
        env: An id or an env. Its size, horizon, feedback, loss bounds and wrappers are kept.

    Examples:
        Follow-the-leader opens with arm 0, and then moves to arm 1.

        >>> from bandit_agents import FollowTheLeader
        >>> env = AdversaryEnv(FollowTheLeader(), gymnasium.make("ExpertAdvice-v0", n_arms=2))
        >>> _ = env.reset(seed=0)
        >>> env.step([0.5, 0])[1], env.step([0, 1])[1]
        (0.5, 0.5)
    """

    metadata = {"render_modes": []}  # noqa: RUF012

    def __init__(self, learner: Any, env: Any) -> None:
        self._player = learner_in(learner, env)
        self._bout: Bout | None = None
        self._lock = Lock()
        self.rules = self._player.scored.rules
        self.observation_space = outlook.observation_space(self.rules)
        self.action_space = outlook.action_space(self.rules)
        # A spec's keywords get copied, which a trained model refuses.
        self.spec = EnvSpec("Adversary-v0", lambda: AdversaryEnv(learner, env))  # type: ignore[arg-type]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        refuse_options(options)
        seed = None if seed is None else checks.whole("seed", seed)
        super().reset(seed=seed)
        self._bout = next_bout(self, [seed])
        return self._bout.observations()[0], {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        with self._lock:
            bout = open_bout(self._bout)
            actions = outlook.checked_actions(action, (self.rules.size,))[None]
            reward = bout.advance(actions).item()
            info = {"regret": bout.regret.item()} if bout.over else {}
            return bout.observations()[0], reward, *bout.endings, info


class VectorAdversaryEnv(VectorEnv[Floats, Any, Any]):
    """Copies of an `AdversaryEnv`, which start and end together.

    After `reset(seed=s)`, copy i equals a single env seeded s + i.
    """

    def __init__(
        self,
        learner: Any,
        env: Any,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_COPIES)
        self.autoreset_mode = mode_named(autoreset_mode)
        self.metadata = AdversaryEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self._player = learner_in(learner, env)
        self._bout: Bout | None = None
        self._lock = Lock()
        self.rules = self._player.scored.rules
        checks.whole("num_envs times the game's size", num_envs * self.rules.size, 1, 10**7)
        self.single_observation_space = outlook.observation_space(self.rules)
        self.single_action_space = outlook.action_space(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        options = dict(options or {})
        if not np.all(options.pop("reset_mask", True)):
            raise ValueError("These copies start and end together. Reset them all.")
        refuse_options(options)
        seeds = seeds_for(seed, self.num_envs)
        super().reset(seed=seeds[0])
        self._bout = next_bout(self, seeds)
        return self._bout.observations(), {}

    def step(self, actions: Any) -> VectorStep:
        with self._lock:
            n = self.num_envs
            if self._bout and self._bout.over and self.autoreset_mode is AutoresetMode.NEXT_STEP:
                return self.reset()[0], np.zeros(n), np.zeros(n, bool), np.zeros(n, bool), {}
            bout = open_bout(self._bout)
            rewards = bout.advance(outlook.checked_actions(actions, (n, self.rules.size)))
            terminated, truncated = (np.full(n, flag) for flag in bout.endings)
            observations = bout.observations()
            info: dict[str, Any] = {}
            if bout.over:
                add_info(info, "regret", bout.regret, slice(None), n)
            if bout.over and self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = {"final_info": info, "_final_info": np.ones(n, bool)}
                add_info(info, "final_obs", np.fromiter(observations, object), slice(None), n)
                observations, _ = self.reset()
            return observations, rewards, terminated, truncated, info

    def render(self) -> None:
        """There is nothing to draw."""


def refuse_options(options: dict[str, Any] | None) -> None:
    for name in options or ():
        checks.one_of("option of reset", name, [])


def next_bout(env: AdversaryEnv | VectorAdversaryEnv, seeds: Sequence[int | None]) -> Bout:
    """A copy with no seed moves on from its last one."""
    if env._bout is None:
        following = env.np_random.integers(2**63, size=len(seeds)).tolist()
    else:
        following = env._bout.next_seeds()
    pairs = zip(seeds, following, strict=True)
    return Bout(env._player, [later if seed is None else seed for seed, later in pairs])


def open_bout(bout: Bout | None) -> Bout:
    if bout is None:
        raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
    if bout.over:
        raise game_over(bout.round)
    return bout

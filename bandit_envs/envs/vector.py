"""Native vector envs: all the copies step in one call to the batched kernels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from bandit_envs import checks
from bandit_envs.arrays import Floats, Ints, Keys
from bandit_envs.engine import Lock, Stream, derive, seed_keys, stream
from bandit_envs.envs.changing import Changeable
from bandit_envs.envs.episode import Episode, game_over
from bandit_envs.envs.single import GameEnv
from bandit_envs.registry import GameType

Flags = NDArray[np.bool_]
VectorStep = tuple[Floats, Floats, Flags, Flags, dict[str, Any]]
MAX_COPIES = 10**6


class Cohort(NamedTuple):
    """Copies that began together, against one adversary. Copy `copies[i]` is run `runs[i]`."""

    episode: Episode
    copies: Ints
    runs: Ints


class VectorGameEnv(Changeable, VectorEnv[Floats, Any, Any]):
    """Copies of a game. After `reset(seed=s)`, copy i equals a single env seeded s + i.

    It takes the single env's keywords, and `autoreset_mode` and `max_episode_steps`.
    """

    def __init__(
        self,
        game: GameType,
        /,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # make_vec passes it on; there is none to disable
        **keywords: Any,
    ) -> None:
        single = GameEnv(game, **keywords)
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_COPIES)
        self.game_spec = single.game_spec
        self.render_mode = single.render_mode
        self._lock = Lock()
        self.autoreset_mode = mode_named(autoreset_mode)
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        unlimited = max_episode_steps is None or max_episode_steps == -1
        self.limit = None if unlimited else checks.whole("max_episode_steps", max_episode_steps, 1)
        self.single_action_space = single.action_space
        self.single_observation_space = single.observation_space
        checks.whole("num_envs times the game's size", num_envs * self.rules.size, 1, 10**8)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.cohorts: list[Cohort] = []
        self._keys: Keys = derive(seed_keys([None]), np.arange(self.num_envs))

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        seeds = seeds_for(seed, self.num_envs)
        mask = self._mask((options or {}).get("reset_mask"))
        if "adversary" in (options or {}) and not mask.all():
            raise ValueError("The copies share one adversary. To change it, reset them all.")
        self.take_options(options, ["reset_mask"])
        if seeds[0] is not None:
            super().reset(seed=seeds[0])
        with self._lock:
            self._restart(np.flatnonzero(mask), seeds)
            return self._observations(), {}

    def _mask(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        flags = np.asarray(mask)
        if flags.dtype != bool or flags.shape != (self.num_envs,) or not flags.any():
            raise ValueError(f"reset_mask must be {self.num_envs} bools, some True. Got {mask!r}.")
        if not self.cohorts and not flags.all():
            raise gymnasium.error.ResetNeeded("Reset all the copies before using reset_mask.")
        return flags

    def _restart(self, copies: Ints, seeds: Sequence[int | None] = ()) -> None:
        keys = stream(self._keys[copies], Stream.NEXT_EPISODE)
        seeded = [i for i, copy in enumerate(copies) if seeds[copy] is not None] if seeds else []
        if seeded:
            keys[seeded] = seed_keys(seeds[copy] for copy in copies[seeded])
        cohorts = []
        for group in self.game_spec.groups(keys):
            episode = Episode(self.game_spec, keys[group], self.limit, bool(self.render_mode))
            cohorts.append(Cohort(episode, copies[group], np.arange(len(group))))
        self._keys[copies] = keys
        for old in self.cohorts:
            stay = ~np.isin(old.copies, copies)
            if stay.any():
                cohorts.append(Cohort(old.episode, old.copies[stay], old.runs[stay]))
        self.cohorts = cohorts

    def step(self, actions: Any) -> VectorStep:
        with self._lock:
            return self._step(actions)

    def _step(self, actions: Any) -> VectorStep:
        if not self.cohorts:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
        ended = [cohort for cohort in self.cohorts if cohort.episode.over]
        playing = [cohort for cohort in self.cohorts if not cohort.episode.over]
        if ended and self.autoreset_mode is AutoresetMode.DISABLED:
            raise game_over(ended[0].episode.round)
        actions = np.asarray(actions)
        if actions.shape != self.action_space.shape:
            raise ValueError(
                f"The actions must have shape {self.action_space.shape}, not {actions.shape}."
            )
        # The action of a copy that is about to be reset is ignored.
        check = self.game_spec.actions.checked_batch
        submitted = [check(actions[self._indices(cohort)[0]]) for cohort in playing]

        n = self.num_envs
        rewards = np.zeros(n)
        terminated = np.zeros(n, bool)
        truncated = np.zeros(n, bool)
        info: dict[str, Any] = {}
        for cohort, values in zip(playing, submitted, strict=True):
            episode = cohort.episode
            copies, runs = self._indices(cohort)
            episode.actions[runs] = values
            episode.advance()
            rewards[copies] -= episode.losses[runs]
            told = info
            if episode.over:
                terminated[copies] = episode.round == self.rules.horizon
                truncated[copies] = episode.round == self.limit
                if self.autoreset_mode is AutoresetMode.SAME_STEP:
                    told = self._report_end(cohort, info)
                    ended.append(cohort)
            for name, count in episode.counts.items():
                add_info(told, name, count.rounds[runs], copies, n)
        if ended:
            self._restart(np.sort(np.concatenate([cohort.copies for cohort in ended])))
        return self._observations(), rewards, terminated, truncated, info

    def _indices(self, cohort: Cohort) -> tuple[Any, Any]:
        """A cohort's copies and runs, as slices in the usual case that it has them all."""
        return (slice(None), slice(None)) if len(cohort.copies) == self.num_envs else cohort[1:]

    def _report_end(self, cohort: Cohort, info: dict[str, Any]) -> dict[str, Any]:
        """Save the last observations before a same-step reset, and return the last step's info."""
        last = np.fromiter(cohort.episode.observed.values[cohort.runs], object)
        add_info(info, "final_obs", last, cohort.copies, self.num_envs)
        info["_final_info"] = info["_final_obs"].copy()
        final: dict[str, Any] = info.setdefault("final_info", {})
        return final

    def _observations(self) -> Floats:
        observations = np.empty(self.observation_space.shape or ())
        for cohort in self.cohorts:
            copies, runs = self._indices(cohort)
            observations[copies] = cohort.episode.observed.values[runs]
        return observations

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        frames = {
            copy: episode.render(self.render_mode, run)
            for episode, copies, runs in self.cohorts
            for copy, run in zip(copies, runs, strict=True)
        }
        return tuple(frames[copy] for copy in sorted(frames))


def mode_named(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {one.value: one for one in AutoresetMode}
    return modes[checks.one_of("autoreset_mode", getattr(mode, "value", mode), modes)]


def seeds_for(seed: Any, copies: int) -> list[int | None]:
    if seed is None:
        return [None] * copies
    if np.ndim(seed) == 0:
        first = checks.whole("seed", seed)
        return list(range(first, first + copies))
    if len(seed) != copies:
        raise ValueError(f"Give one seed for each of {copies} copies, not {len(seed)}.")
    return [None if one is None else checks.whole("seed", one) for one in seed]


def add_info(info: dict[str, Any], name: str, values: NDArray[Any], copies: Any, n: int) -> None:
    """Report `values` for some copies in Gymnasium's way: an array, and a mask under "_name"."""
    if name not in info:
        info[name] = np.full(n, None if values.dtype == object else 0, values.dtype)
        info[f"_{name}"] = np.zeros(n, bool)
    info[name][copies] = values
    info[f"_{name}"][copies] = True


def vector_game_of(env: Any) -> VectorGameEnv:
    """The native vector game inside `env`, whatever wraps it."""
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, VectorGameEnv):
        raise TypeError(
            f"Expected a native vector env of bandit_envs from gym.make_vec, but got {env!r}. "
            "In the sync and async modes, pass the single env's wrapper in wrappers=[...] instead."
        )
    return game

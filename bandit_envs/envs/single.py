"""The Gymnasium env of every id."""

import functools
from typing import Any

import gymnasium

from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine import Lock, Stream, seed_keys, stream
from bandit_envs.envs.changing import Changeable
from bandit_envs.envs.episode import Episode, game_over
from bandit_envs.game.observations import observation_space
from bandit_envs.game.spec import make_spec
from bandit_envs.registry import GAMES, GameType

RENDER_MODES = ("rgb_array", "ansi")


class GameEnv(Changeable, gymnasium.Env[Floats, Any]):
    """A game, one round to a step. `gym.make` builds it for any of the ids.

    Reward:      minus the loss.
    Observation: float64; the action played, the feedback, then t/T. All zeros after a reset.
    Episode end: round `horizon` sets `terminated`.
    Options:     `reset(options={"adversary": ...})` changes the adversary from that episode on.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 20}  # noqa: RUF012

    def __init__(self, game: GameType, /, render_mode: str | None = None, **keywords: Any) -> None:
        self.game_spec = make_spec(game, **keywords)
        self._lock = Lock()
        self.action_space = self.rules.actions.space()
        self.observation_space = observation_space(self.rules)
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, RENDER_MODES)
        self.episode: Episode | None = None
        self._keyed_from: Any = None  # the generator that stood when the last key was made

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        checked_seed = None if seed is None else checks.whole("seed", seed)
        self.take_options(options)
        super().reset(seed=checked_seed)
        self.episode = Episode(
            self.game_spec, self._next_key(seed), recorded=bool(self.render_mode)
        )
        return self.episode.first_observation.copy(), {}

    def _next_key(self, seed: int | None) -> Keys:
        generator = self.np_random
        previous = self._keyed_from
        self._keyed_from = generator
        if seed is not None:
            return seed_keys([seed])
        if self.episode is None or generator is not previous:
            return seed_keys([int(generator.integers(2**63))])
        return stream(self.episode.game.keys, Stream.NEXT_EPISODE)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        self._lock.acquire()  # which takes half the time of `with`
        try:
            episode = self.episode
            if episode is None:
                raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
            if episode.over:
                raise game_over(episode.round)
            episode.actions[0] = self.game_spec.actions.checked(action)
            episode.advance()
            info = {}
            for name in episode.counts:
                info[name] = episode.counts[name].rounds.item()
            observation = episode.first_observation.copy()
            return observation, 0.0 - episode.losses.item(), episode.over, False, info
        finally:
            self._lock.release()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self.episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        return self.episode.render(self.render_mode, 0)


def entry_point(kind: Any, name: str) -> Any:
    """What makes an env of this kind for the id that has this name."""
    for game in GAMES.values():
        if game.name == name:
            maker: Any = functools.partial(kind, game)
            maker.metadata = GameEnv.metadata  # Gymnasium reads the render modes before making it
            return maker
    raise AttributeError(f"No id of bandit_envs is called {name}.")


def game_of(env: Any) -> GameEnv:
    """The game inside `env`, whatever wraps it."""
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, GameEnv):
        raise TypeError(
            "Expected a single env of bandit_envs, such as gym.make('AdversarialBandit-v0'), "
            f"but got {env!r}."
        )
    return game

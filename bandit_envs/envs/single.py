"""The five Gymnasium environments."""

from typing import Any, ClassVar

import gymnasium

from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine.locks import Lock
from bandit_envs.engine.randomness import Stream, seed_keys, stream
from bandit_envs.envs.changing import Changeable
from bandit_envs.envs.episode import Episode, game_over, refuse_outside
from bandit_envs.game.observations import action_space, observation_space
from bandit_envs.game.spec import make_spec

RENDER_MODES = ("rgb_array", "ansi")


class GameEnv(Changeable, gymnasium.Env[Floats, Any]):
    """What the five games share.

    Reward:      minus the loss.
    Observation: float64; the action played, the feedback, then t/T. All zeros after a reset.
    Episode end: round `horizon` sets `terminated`.
    Options:     `reset(options={"adversary": ...})` changes the adversary from that episode on.
    """

    id: ClassVar[str]
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 20}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self.setup = make_spec(self.id, **keywords)
        self._lock = Lock()
        self.action_space = action_space(self.rules)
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
        self.episode = Episode(self.setup, self._next_key(seed), recorded=bool(self.render_mode))
        return self.episode.screen.observations[0].copy(), {}

    def _next_key(self, seed: int | None) -> Keys:
        generator, previous = self.np_random, self._keyed_from
        self._keyed_from = generator
        if seed is not None:
            return seed_keys([seed])
        if self.episode is None or generator is not previous:
            return seed_keys([int(generator.integers(2**63))])
        return stream(self.episode.game.keys, Stream.NEXT_EPISODE)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        with self._lock:
            episode = self.episode
            if episode is None:
                raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
            if episode.over:
                raise game_over(episode)
            view, n_arms, info = episode.game.view, self.setup.rules.n_arms, {}
            if n_arms:
                view.arm[0] = checks.arm(action, n_arms)
                episode.advance()
            else:
                flat = checks.finite("The action", action, (episode.screen.layout.feedback,))
                if self.setup.strict:
                    refuse_outside(self.setup, flat)
                view.points.flat[:] = flat
                episode.advance()
                info["n_projected"] = episode.projected.rounds.item()
            observation = episode.screen.observations[0].copy()
            return observation, 0.0 - view.loss.item(), episode.over, False, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self.episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        return self.episode.render(self.render_mode, 0)


class AdversarialBandit(GameEnv):
    """Pull one of K arms and learn that arm's loss alone.

    Action:    an arm, from 0 to K - 1.
    Feedback:  the arm's loss.
    Keywords:  `n_arms=10`, `horizon=1000`, `adversary="alternating"`.
    Expect:    regret O(sqrt(T K ln K)) from EXP3.
    """

    id = "AdversarialBandit-v0"


class ExpertAdvice(GameEnv):
    """Follow one of K experts, then see how all of them did.

    Action:    an expert, from 0 to K - 1.
    Feedback:  all K losses.
    Keywords:  `n_arms=10`, `horizon=1000`, `adversary="alternating"`.
    Expect:    regret O(sqrt(T ln K)) from EG.
    """

    id = "ExpertAdvice-v0"


class ConvexBandit(GameEnv):
    """Play a point w of a convex set and learn f_t(w) alone.

    Action:    a point. One outside the domain is projected, and counted in `info["n_projected"]`.
    Feedback:  f_t(w).
    Keywords:  `dim=2`, `domain="ball"`, `horizon=1000`, `adversary="quadratic"`,
               `on_infeasible="project"`.
    Expect:    regret O(T^(3/4)) from BGD.
    """

    id = "ConvexBandit-v0"


class TwoPointConvexBandit(GameEnv):
    """Play two points against the same convex loss, see both values and pay their mean.

    Action:    two points, one after the other in a flat array.
    Feedback:  the two values.
    Keywords:  those of ConvexBandit-v0.
    Expect:    regret O(sqrt(T)) from TwoPointBGD.
    """

    id = "TwoPointConvexBandit-v0"


class OnlineConvex(GameEnv):
    """Play a point w of a convex set, then see f_t(w) and a subgradient there.

    Action:    a point.
    Feedback:  f_t(w), then the subgradient.
    Keywords:  those of ConvexBandit-v0.
    Expect:    regret O(sqrt(T)) from OGD, and from EG on the simplex.
    """

    id = "OnlineConvex-v0"


def game_of(env: Any) -> GameEnv:
    """The game inside `env`, whatever wraps it."""
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, GameEnv):
        raise TypeError(
            f"Expected a single env of bandit_envs, such as gym.make('{AdversarialBandit.id}'), "
            f"but got {env!r}."
        )
    return game


def wrappers_of(env: Any) -> list[gymnasium.Wrapper[Any, Any, Any, Any]]:
    """The wrappers of `env`, outermost first."""
    return [env, *wrappers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else []


# Wrappers that leave losses, feedback and actions exactly as they are.
TRANSPARENT = {
    "gymnasium.wrappers.common.OrderEnforcing",
    "gymnasium.wrappers.common.PassiveEnvChecker",
    "gymnasium.wrappers.common.RecordEpisodeStatistics",
    "gymnasium.wrappers.common.TimeLimit",
    "bandit_envs.wrappers.regret.RegretWrapper",
    "stable_baselines3.common.monitor.Monitor",
}


def unknown_wrappers(env: Any) -> list[gymnasium.Wrapper[Any, Any, Any, Any]]:
    """The wrappers of `env` that might change the game."""
    return [
        wrapper
        for wrapper in wrappers_of(env)
        if f"{type(wrapper).__module__}.{type(wrapper).__name__}" not in TRANSPARENT
    ]

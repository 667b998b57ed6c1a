"""The base class of every agent."""

import copy
from typing import Any, Self

import numpy as np

from bandit_agents.bound import Bound
from bandit_agents.feedback import Feedback, Translator
from bandit_agents.options import label_of, options_given
from bandit_agents.sleeping import Waker
from bandit_envs import checks
from bandit_envs.arrays import Keys, as_numpy
from bandit_envs.engine import Stream, seed_keys, stream
from bandit_envs.envs.single import game_of
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GAMES
from bandit_envs.rules import Rules
from bandit_envs.wrappers.chain import unknown_wrappers


class Agent:
    """Subclass this and write `start`, `choose` and `learn`; the checks and seeding come with it.

    Attributes:
        needs: The least feedback that the agent can learn from: "bandit", "full", "gradient" or
            "two-point".
        rules: The game's `Rules`, from `reset` on.
        rng: The agent's own NumPy generator, from `reset` on.

    Example:
        >>> class Greedy(Agent):
        ...     def start(self):
        ...         self.totals = np.zeros(self.rules.n_arms)
        ...     def choose(self):
        ...         return self.totals.argmin()
        ...     def learn(self, feedback):
        ...         self.totals[feedback.action] += feedback.loss
        >>> agent = Greedy()
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(agent.act(), reward=-1.0)
        >>> agent.act()
        1
    """

    needs = "bandit"
    rules: Rules
    rng: np.random.Generator
    _episode_keys: Keys | None = None
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _waker: Waker | None = None  # where experts are sometimes asleep
    _awaited: Any = None  # the latest action, until its update comes
    _passed_over = 0  # how many actions were followed by another, with no update between

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if keywords:
            checks.keywords_of(cls, cls.__init__, keywords)
        agent = super().__new__(cls)
        agent._arguments = arguments, keywords  # for its label
        return agent

    def __init__(self) -> None:
        """Take hyper-parameters here, if there are any. There is no need to call this one."""

    def start(self) -> None:
        """Set up for a new episode."""

    def choose(self) -> Any:
        """Return an arm or a point. A two-point agent returns both points."""
        raise NotImplementedError(f"{type(self).__name__} must define choose(self).")

    def learn(self, feedback: Feedback) -> None:
        """Take in one round's feedback."""

    def regret_bound(self, rules: Rules) -> Bound | None:
        """The agent's guarantee under these rules, or None if it has none."""
        return None

    def feedback_needed(self, rules: Rules) -> str:
        return checks.one_of("value of needs", self.needs, MODELS)

    def check_game(self, env: Any) -> Rules:
        """Return the Rules of `env` (an env or a Rules), or raise if the agent cannot play it."""
        rules = env if isinstance(env, Rules) else game_of(env).rules
        needed = self.feedback_needed(rules)
        if not rules.model.covers(MODELS[needed]):
            ids = [id for id, game in GAMES.items() if game.feedback == needed]
            id = ids[0] if ids else "an id that is registered with that feedback"
            raise ValueError(
                f"{self} needs {needed} feedback, but {rules.id} gives {rules.feedback} feedback. "
                f"Use {id}, or an agent that needs less."
            )
        return rules

    def reset(self, env: Any, seed: int | None = None) -> None:
        """Begin an episode of an env or a `Rules`. With no seed, the random stream moves on."""
        rules = self.check_game(env)
        if seed is None and self._episode_keys is not None:
            self._episode_keys = stream(self._episode_keys, Stream.NEXT_EPISODE)
        else:
            self._episode_keys = seed_keys([seed])
        self._begin(rules, self._episode_keys)
        self._waker = None
        if rules.awake is not None and not rules.convex:  # on the simplex the game sees to it
            self._waker = Waker(rules, stream(self._episode_keys, Stream.AGENT))
        self._awaited = None
        self._passed_over = 0
        self._note_wrappers(env)
        self.start()

    def _begin(self, rules: Rules, keys: Keys) -> None:
        self.rules = rules
        self._translator = Translator(rules, MODELS[self.feedback_needed(rules)])
        self._seed(stream(keys, Stream.AGENT))

    def _seed(self, keys: Keys) -> None:
        self.rng = np.random.default_rng(keys.item())

    def _check_wrappers(self, env: Any) -> None:
        """Raise if a wrapper of `env` would mislead the agent."""

    def _note_wrappers(self, env: Any) -> None:
        """Note how far the observations of `env` can be trusted. The env itself is not kept."""
        self._translator.trusted = not isinstance(env, Rules) and not unknown_wrappers(env)

    def act(self, observation: Any = None) -> Any:
        """The next action. The observation is not needed: `update` has read it already."""
        if self._episode_keys is None:
            raise self._not_reset()
        translator = self._translator
        if translator.actions.n_points:
            return self._await(translator.points_from(self.choose()))
        return self._await(translator.actions.checked(self.choose()))

    def _await(self, action: Any) -> Any:
        if self._waker is not None:
            action = self._waker.awake_arm(action, probabilities_of(self))
        if self._awaited is not None:
            self._passed_over += 1
        self._awaited = action
        return action

    def update(self, action: Any, reward: float, observation: Any = None, **revealed: Any) -> None:
        """Learn from a round. With no env, pass each field by name, such as `losses=`."""
        self.learn(self._checked_feedback(action, reward, observation, revealed))
        self._awaited = None

    def _checked_feedback(
        self, action: Any, reward: float, observation: Any, revealed: dict[str, Any]
    ) -> Feedback:
        if self._episode_keys is None:
            raise self._not_reset()
        feedback = self._translator.feedback_from(action, reward, observation, revealed)
        if self._passed_over:
            self._refuse_late_update(action)
        if self._waker is None:
            return feedback
        if self._waker.played is None:  # an update with no act
            self._waker.awake_arm(feedback.action, probabilities_of(self))
        return self._waker.as_seen(feedback)

    def _refuse_late_update(self, action: Any) -> None:
        if self._awaited is None or not np.allclose(action, self._awaited, rtol=1e-6, atol=0):
            raise ValueError(
                f"This update is not for the latest action of {self}, and {self._passed_over} "
                "earlier act() calls have had none. It would be weighed by the wrong probability. "
                "Call update() after each act(), before the agent has to decide again."
            )

    def _not_reset(self) -> RuntimeError:
        return RuntimeError(f"Call {type(self).__name__}.reset(env) before the first round.")

    def _options(self) -> dict[str, Any]:
        """The constructor's arguments that differ from its defaults."""
        return options_given(type(self).__init__, *self._arguments)

    def __repr__(self) -> str:
        return label_of(self)


def probabilities_of(agent: Agent) -> Any:
    """The distribution that an agent offers, or None. For a batch, with a row for each run."""
    offered = getattr(agent, "probabilities", None)
    offered = offered() if callable(offered) else offered
    return None if offered is None else as_numpy(offered)


def reset_apart(agent: Agent, env: Any, seed: int) -> None:
    """`agent.reset(env, seed)`, except that the agent's own code is handed only the Rules."""
    agent._check_wrappers(env)
    agent.reset(copy.deepcopy(game_of(env).rules), seed=seed)
    agent._note_wrappers(env)

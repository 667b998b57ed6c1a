"""The base class of every agent."""

import copy
import inspect
from typing import Any, NamedTuple, Self

import numpy as np

from bandit_agents.bound import Bound
from bandit_agents.labels import spelt
from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine.randomness import Stream, seed_keys, stream
from bandit_envs.envs.single import game_of, unknown_wrappers
from bandit_envs.game.observations import ObservationLayout
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.rules import FEEDBACKS, IDS, Rules
from bandit_envs.text import safe_repr

REVEALED = {"full": "losses", "gradient": "gradient", "two-point": "values"}


class Feedback(NamedTuple):
    """What a round revealed, in the user's units. What the game hides is None."""

    action: Any  # the arm, or the point as it was played; both points for a two-point agent
    loss: float
    losses: Any = None  # every expert's loss
    gradient: Any = None
    values: Any = None  # the loss at each of the two points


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
        return checks.one_of("value of needs", self.needs, FEEDBACKS)

    def check_game(self, env: Any) -> Rules:
        """Return the Rules of `env` (an env or a Rules), or raise if the agent cannot play it."""
        rules = env if isinstance(env, Rules) else game_of(env).rules
        needed = self.feedback_needed(rules)
        if needed not in ("bandit", rules.feedback):
            id = next(id for id, (_, feedback) in IDS.items() if feedback == needed)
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
        self.rules, self._layout, self._allowed = (
            rules,
            ObservationLayout.of(rules),
            rules.allowed_losses,
        )
        self._both_points = self.feedback_needed(rules) == "two-point"
        self._awaited = None
        self._passed_over = 0
        self._note_wrappers(env)
        self.rng = np.random.default_rng(stream(self._episode_keys, Stream.AGENT).item())
        self.start()

    def _check_wrappers(self, env: Any) -> None:
        """Raise if a wrapper of `env` would mislead the agent."""

    def _note_wrappers(self, env: Any) -> None:
        """Note how far the observations of `env` can be trusted. The env itself is not kept."""
        self._own_observations = not isinstance(env, Rules) and not unknown_wrappers(env)

    def act(self, observation: Any = None) -> Any:
        """The next action. The observation is not needed: `update` has read it already."""
        if self._episode_keys is None:
            raise self._not_reset()
        n_arms, choice = self.rules.n_arms, self.choose()
        action = checks.arm(choice, n_arms) if n_arms else self._checked_points(choice)
        if self._awaited is not None:
            self._passed_over += 1
        self._awaited = action
        return action

    def _checked_points(self, choice: Any) -> Floats:
        rules = self.rules
        if self._both_points:
            return checks.finite(
                "The two points chosen", np.ravel(choice), (2 * rules.size,)
            ).copy()
        point = checks.finite("The point chosen", choice, (rules.size,))
        return np.concatenate([point, point]) if rules.feedback == "two-point" else point.copy()

    def update(self, action: Any, reward: float, observation: Any = None, **revealed: Any) -> None:
        """Learn from a round. With no env, pass `losses=`, `gradient=` or `values=` by name."""
        if self._episode_keys is None:
            raise self._not_reset()
        rules, (low, high) = self.rules, self._allowed
        loss = 0.0 - (
            reward if type(reward) is float else checks.finite("reward", reward, ()).item()
        )
        if not low <= loss <= high:
            raise ValueError(
                f"A reward of {reward} is a loss of {loss:g}, but loss_bounds is "
                f"{rules.loss_bounds}. Reward is minus the loss: for rewards in [0, 1], declare "
                "loss_bounds=(-1, 0). A wrapper that changes rewards must keep within them too."
            )
        played = (
            checks.arm(action, rules.n_arms) if rules.n_arms else self._played(action, observation)
        )
        if self._passed_over:
            self._refuse_late_update(action)
        if rules.feedback == "bandit" and not revealed:
            self.learn(Feedback(played, loss))
        else:
            self.learn(Feedback(played, loss, **self._revealed(observation, revealed)))
        self._awaited = None

    def _refuse_late_update(self, action: Any) -> None:
        if self._awaited is None or not np.allclose(action, self._awaited, rtol=1e-6, atol=0):
            raise ValueError(
                f"This update is not for the latest action of {self}, and {self._passed_over} "
                "earlier act() calls have had none. It would be weighed by the wrong probability. "
                "Call update() after each act(), before the agent has to decide again."
            )

    def _played(self, action: Any, observation: Any) -> Floats:
        points = checks.finite("The action", action, (self._layout.feedback,))
        if self._own_observations and np.shape(observation) == (self._layout.clock + 1,):
            points = np.asarray(observation)  # it shows a projected point as it was played
        return points[: self.rules.size * (1 + self._both_points)].copy()

    def _revealed(self, observation: Any, given: dict[str, Any]) -> dict[str, Floats]:
        rules, layout, name = self.rules, self._layout, REVEALED.get(self.rules.feedback)
        if given.keys() - {name}:
            raise ValueError(
                f"With {rules.feedback} feedback, update() does not take {set(given)}."
            )
        if given:
            values = checks.finite(f"{name}", given[f"{name}"], (layout.clock - layout.revealed,))
        elif np.shape(observation) == (layout.clock + 1,):
            values = checks.finite("The observation", observation)[layout.revealed : -1]
        elif self.needs == "bandit":
            return {}
        else:
            raise ValueError(
                f"{self} needs the round's {name}. Pass the game's own observation, which has "
                f"{layout.clock + 1} numbers, or {name}=... by name."
            )
        low, high = self._allowed
        if name != "gradient" and not (low <= values.min() and values.max() <= high):
            raise ValueError(f"The {name} are {values}, but loss_bounds is {rules.loss_bounds}.")
        return {f"{name}": values.copy()}

    def _not_reset(self) -> RuntimeError:
        return RuntimeError(f"Call {type(self).__name__}.reset(env) before the first round.")

    def _options(self) -> dict[str, Any]:
        """The constructor's arguments that differ from its defaults."""
        signature = inspect.signature(type(self).__init__)
        arguments, keywords = self._arguments
        given = list(signature.bind_partial(self, *arguments, **keywords).arguments.items())[1:]
        options: dict[str, Any] = {}
        for name, value in given:
            if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                options |= value
            elif safe_repr(value) != safe_repr(signature.parameters[name].default):
                options[name] = value
        return options

    def __repr__(self) -> str:
        return label_of(self)


def reset_apart(agent: Agent, env: Any, seed: int) -> None:
    """`agent.reset(env, seed)`, except that the agent's own code is handed only the Rules."""
    agent._check_wrappers(env)
    agent.reset(copy.deepcopy(game_of(env).rules), seed=seed)
    agent._note_wrappers(env)


def label_of(agent: Agent, without: str = "") -> str:
    options = [
        f"{name}={spelt(value)}" for name, value in agent._options().items() if name != without
    ]
    return type(agent).__name__ + (f"({', '.join(options)})" if options else "")


def settings(agent: Agent) -> dict[str, Any]:
    """The agent's own attributes, without those that this base class keeps."""
    kept = {
        "rules",
        "rng",
        "_arguments",
        "_episode_keys",
        "_layout",
        "_allowed",
        "_both_points",
        "_own_observations",
        "_awaited",
        "_passed_over",
    }
    return {name: value for name, value in vars(agent).items() if name not in kept}


def with_options(agent: Agent, **changes: Any) -> Agent:
    """A new agent with some of its constructor's arguments changed, and later settings kept."""
    kind, options = type(agent), agent._options()
    as_built, changed = settings(kind(**options)), checks.construct(kind, options | changes)
    for name, value in settings(agent).items():
        if name not in changes and (
            name not in as_built or fingerprint([value]) != fingerprint([as_built[name]])
        ):
            setattr(changed, name, copy.deepcopy(value))
    return changed

"""The base class of every agent."""

import copy
import os
from typing import Any, Self

import numpy as np

from bandit_agents.bound import Bound
from bandit_agents.feedback import Feedback, Translator
from bandit_agents.late.decisions import (
    Decision,
    Draw,
    is_decision,
    mask_of,
    reads_probability,
    redrawn,
)
from bandit_agents.late.docket import Docket
from bandit_agents.options import label_of, options_given
from bandit_agents.sleeping import Waker
from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys, as_numpy
from bandit_envs.engine import Stream, seed_keys, stream
from bandit_envs.envs.single import game_of
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GAMES
from bandit_envs.rules import Rules
from bandit_envs.wrappers.chain import unknown_wrappers


class Agent:
    """Subclass this and write `start`, `choose` and `learn`; the checks and seeding come with it.

    Attributes:
        needs: The least feedback that the agent can learn from: "bandit", "full", "advice",
            "semi-bandit", "gradient" or "two-point".
        rules: The game's `Rules`, from `reset` on.
        rng: The agent's own NumPy generator, from `reset` on.
        advice: If the game has experts, the round's advice, of shape (experts, arms).

    Examples:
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
    advice: Floats
    _docket: Docket
    _episode_keys: Any = None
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
        """Return an arm, a score for each arm, or a point. A two-point agent returns both."""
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
            by_hand = f" (in Rules, feedback={needed!r})" if isinstance(env, Rules) else ""
            raise ValueError(
                f"{self} needs {needed} feedback, but {rules.id} gives {rules.feedback} feedback. "
                f"Use {id}{by_hand}, or an agent that needs less."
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
        if rules.wakes_experts:
            self._waker = Waker(rules, stream(self._episode_keys, Stream.AGENT))
        self._awaited = None
        self._passed_over = 0
        self._note_wrappers(env)
        if rules.n_experts:  # a stand-in, so that `start` can read its shape
            self._see_advice(np.full((rules.n_experts, rules.size), 1 / rules.size))
        self.start()

    def _begin(self, rules: Rules, keys: Keys) -> None:
        self.rules = rules
        self._translator = Translator(rules, MODELS[self.feedback_needed(rules)])
        self._docket = Docket(self._translator, reads_probability(type(self)))
        self._seed(stream(keys, Stream.AGENT))

    def _seed(self, keys: Keys) -> None:
        self.rng = np.random.default_rng(keys.item())

    def _check_wrappers(self, env: Any) -> None:
        """Raise if a wrapper of `env` would mislead the agent."""

    def _note_wrappers(self, env: Any) -> None:
        """Note how far the observations of `env` can be trusted. The env itself is not kept."""
        self._translator.trusted = not isinstance(env, Rules) and not unknown_wrappers(env)

    def act(self, observation: Any = None, *, advice: Any = None) -> Any:
        """The next action. The observation is read only for advice; with no env, pass that."""
        if self._episode_keys is None:
            raise self._not_reset()
        if self._translator.rules.n_experts or advice is not None:
            self._read_advice(observation, advice)
        action = self._chosen_action()
        docket = self._docket
        if docket.follows:
            docket.latest = docket.draw(action, probabilities_of(self))
        if self._waker is not None:
            action = self._waker.awake_arm(action, probabilities_of(self))
        if self._awaited is not None:
            self._passed_over += 1
        self._awaited = action
        return action

    def _chosen_action(self) -> Any:
        translator = self._translator
        if translator.actions.n_points:
            return translator.points_from(self.choose())
        return translator.actions.checked(self.choose())

    def _read_advice(self, observation: Any, given: Any) -> None:
        translator = self._translator
        advice = (
            translator.advice_in(observation) if given is None else translator.checked_advice(given)
        )
        if advice is not None:
            self._docket.advice = advice
            self._see_advice(advice)
        elif MODELS[self.feedback_needed(translator.rules)].shows_advice:
            raise ValueError(
                f"{self} needs the round's advice. Pass act() the game's own observation, or "
                "advice=... by name."
            )

    def _see_advice(self, advice: Floats) -> None:
        self.advice = advice.copy()

    def decide(self, available: Any = None, *, advice: Any = None) -> Decision:
        """With no env: choose now, and pass the decision to `update` whenever its reward comes.

        Args:
            available: The arms that may be played, by number or as a boolean for each.
            advice: The experts' advice, if the Rules have any.
        """
        if self._episode_keys is None:
            raise self._not_reset()
        rules = self._translator.rules
        if rules.convex or rules.awake is not None:
            raise ValueError("decide() is for arms that are all awake. Use act() and update().")
        if available is not None and (rules.n_chosen or rules.n_experts):
            raise ValueError(f"available= is for one arm a round with no advice, not {rules.id}.")
        mask = None if available is None else mask_of(available, rules.size)
        if rules.n_experts or advice is not None:
            self._read_advice(None, advice)
        if mask is None or mask.all():
            draw = self._docket.draw(self._chosen_action(), probabilities_of(self))
        else:
            draw = self._draw_among(mask)
        self._docket.hold(draw)
        self._move_on()
        return draw.as_decision()

    @property
    def open_decisions(self) -> list[Decision]:
        """Those that have had no update yet, oldest first."""
        if self._episode_keys is None:
            raise self._not_reset()
        return [draw.as_decision() for draw in self._docket.open.values()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a reference agent, with its open decisions, for `load_agent`."""
        raise ValueError(
            f"save() is for the reference agents, and {self} has code of its own. Pickle it, or "
            "store its attributes."
        )

    def _draw_among(self, available: np.ndarray) -> Draw:
        action = self._chosen_action()
        draw = self._docket.draw(action, self._weights_among(available), available)
        return redrawn(draw, self._episode_keys)

    def _weights_among(self, available: np.ndarray) -> Any:
        return probabilities_of(self)

    def _move_on(self) -> None:
        """A round has been played, and its feedback will come later."""

    def update(self, action: Any, reward: float, observation: Any = None, **revealed: Any) -> None:
        """Learn from a round, or from a decision. With no env, pass each field by name."""
        if self._episode_keys is None:
            raise self._not_reset()
        if type(action) is not int and is_decision(action):
            self._update_decision(dict(action), reward, revealed)
        elif self._docket.is_delayed:
            self._update_late(reward, observation)
        else:
            self._learn_from(self._checked_feedback(action, reward, observation, revealed))
            self._awaited = None

    def _learn_from(self, feedback: Feedback) -> None:
        self.learn(feedback)

    def _update_decision(self, decision: dict[str, Any], reward: float, revealed: Any) -> None:
        if self._awaited is not None:
            raise ValueError(
                "The last act() has had no update, and this one would change its probability. "
                "Use decide() for every choice."
            )
        self._learn_from(self._docket.answered(decision, reward, revealed))

    def _update_late(self, reward: float, observation: Any) -> None:
        docket = self._docket
        slots = docket.slots_of(observation)
        if docket.latest is None:
            raise ValueError("Under a delay, each update() must follow an act().")
        if not self._translator.trusted:
            docket.check_reward(reward, slots)
        docket.hold(docket.latest)
        self._awaited = None
        self._move_on()
        for slot in slots:
            self._learn_from(docket.arrived(slot))

    def _checked_feedback(
        self, action: Any, reward: float, observation: Any, revealed: dict[str, Any]
    ) -> Feedback:
        if self._docket.open and self._awaited is None:
            raise ValueError(
                "Decisions are open, so pass update() the decision itself, as a dict with its "
                f"round and action. Got {action!r}."
            )
        advice = revealed.pop("advice", None)
        feedback = self._translator.feedback_from(action, reward, observation, revealed)
        if self._passed_over:
            self._refuse_late_update(action)
        docket = self._docket
        if self._awaited is None:  # an update with no act
            if self._translator.rules.n_experts or advice is not None:
                self._read_advice(None, advice)
            if docket.follows:
                docket.latest = docket.draw(feedback.action, probabilities_of(self))
            if self._waker is not None:
                self._waker.awake_arm(feedback.action, probabilities_of(self))
        return docket.on_time(feedback if self._waker is None else self._waker.as_seen(feedback))

    def _refuse_late_update(self, action: Any) -> None:
        if self._awaited is None or not np.allclose(action, self._awaited, rtol=1e-6, atol=0):
            raise ValueError(
                f"This update is not for the latest action of {self}, and {self._passed_over} "
                "earlier act() calls have had none. It would be weighed by the wrong probability. "
                "Call update() after each act(), or use decide(), whose updates may come later."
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

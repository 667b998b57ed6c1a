"""The base class of the reference agents, whose rules are kernels over a batch of runs."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

import gymnasium
import numpy as np

from bandit_agents.agent import Agent, Feedback
from bandit_agents.bound import Bound
from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.projections import column_minima, copy
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Program, Stage, kernel
from bandit_envs.engine.locks import Lock
from bandit_envs.engine.randomness import Stream, stream
from bandit_envs.envs.single import unknown_wrappers
from bandit_envs.rules import Rules

NEEDS_HORIZON = "Give the Rules a horizon, or set the agent's step sizes yourself."
BY_HAND = Lock()  # an agent that serves requests may be called from several threads
ALTERING = (
    gymnasium.ObservationWrapper,
    gymnasium.RewardWrapper,
    gymnasium.wrappers.NormalizeReward,
)


class Kernels(NamedTuple):
    """An agent's rule, as stages on one view."""

    choose: Sequence[Stage]  # put the action in the view, and change nothing that was learnt
    learn: Sequence[Stage]
    publish: Sequence[Stage] = ()  # fill seat.probabilities, if the agent has a distribution


class CompiledAgent(Agent):
    """By hand it plays a batch of one; `compare` runs the same kernels on many seeds at once."""

    convex: ClassVar[bool | None] = False  # None for both kinds of game
    randomised: ClassVar[bool] = True
    _acted = False
    _suspects = ""  # wrappers that may or may not alter the feedback

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        raise NotImplementedError

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        """The bound in a game that the agent can play."""
        return None

    def regret_bound(self, rules: Rules) -> Bound | None:
        try:
            rules = self.check_game(rules)
        except ValueError:
            return None
        return None if rules.horizon is None else self.theorem(rules, rules.horizon)

    def __post_init__(self) -> None:
        """Check the hyper-parameters."""

    def ready(self, rules: Rules, view: PlayerView, keys: Any) -> Kernels:
        """The kernels, ready to play the runs whose seeds gave `keys`."""
        view.keys[:] = stream(keys, Stream.AGENT)
        kernels = self.kernels(rules, view)
        if rules.n_points == 2 and self.needs != "two-point":
            return kernels._replace(choose=[*kernels.choose, Stage(repeat_point, view)])
        if self.needs == "full" and rules.loss_bounds != (0, 1):
            lower = Stage(take_off_least, view, zeros(len(view.arm)))
            return kernels._replace(learn=[lower, *kernels.learn])
        return kernels

    def check_game(self, env: Any) -> Rules:
        rules = (
            env
            if isinstance(env, Rules)
            else getattr(getattr(env, "unwrapped", None), "rules", None)
        )
        if isinstance(rules, Rules) and self.convex not in (None, rules.convex):
            games, id = (
                ("convex games", "ConvexBandit") if self.convex else ("arms", "AdversarialBandit")
            )
            raise ValueError(f"{self} plays {games}, not {rules.id}. Use an id such as {id}-v0.")
        rules = super().check_game(env)
        self.__post_init__()  # they may have been changed since
        self._check_wrappers(env)
        self.kernels(rules, PlayerView.empty(rules, 1))  # an agent that cannot be tuned says why
        return rules

    def _misled(self, culprit: str) -> ValueError:
        return ValueError(
            f"{culprit} alters the feedback, and {self} relies on the game's own. Remove it."
        )

    def _check_wrappers(self, env: Any) -> None:
        for wrapper in unknown_wrappers(env):
            if isinstance(wrapper, ALTERING):
                raise self._misled(type(wrapper).__name__)

    def _note_wrappers(self, env: Any) -> None:
        super()._note_wrappers(env)
        self._suspects = " or ".join(type(wrapper).__name__ for wrapper in unknown_wrappers(env))

    def update(self, action: Any, reward: float, observation: Any = None, **revealed: Any) -> None:
        if self._suspects and observation is not None:
            if np.shape(observation) != (self._layout.clock + 1,):
                raise self._misled(self._suspects)
            played, loss = self._layout.read(self.rules, np.asarray(observation))
            if not np.allclose(
                np.append(played, loss), np.append(action, -reward), 1e-6, 1e-6 * self.rules.span
            ):
                raise self._misled(self._suspects)
        Agent.update(self, action, reward, observation, **revealed)

    def start(self) -> None:
        self._seat = PlayerView.empty(self.rules, 1)
        kernels = self.ready(self.rules, self._seat, self._episode_keys)
        self._choose, self._learn, self._publish = map(Program, kernels)
        self._t, self._chosen = 0, False

    def choose(self) -> Any:
        view, t = self._seat, self._t
        if self._chosen:  # asked twice in one round: draw afresh
            view.keys[:] = stream(view.keys, Stream.AGENT)
        with BY_HAND:
            self._choose.run(t, t + 1)
        self._chosen = self._acted = True
        return (
            view.arm.item() if self.rules.n_arms else view.points[: 1 + self._both_points].flatten()
        )

    def learn(self, feedback: Feedback) -> None:
        view, t = self._seat, self._t
        if not self.rules.n_arms:
            self._check_point(feedback.action)
        elif not self._chosen or feedback.action != view.arm.item():
            self._check_arm(checks.arm(feedback.action, self.rules.n_arms))
            view.arm[0] = feedback.action
        view.loss[0] = feedback.loss
        if self.needs != "bandit":
            view.revealed[:, 0] = next(part for part in feedback[2:] if part is not None)
        with BY_HAND:
            self._learn.run(t, t + 1)
        self._t, self._chosen = t + 1, False

    def has_drawn(self) -> bool:
        """Whether it has chosen an action at random in this episode."""
        return self.randomised and self._episode_keys is not None and self._acted

    def _check_arm(self, arm: int) -> None:
        """Raise if the agent cannot learn from an arm that it did not choose itself."""

    def _check_point(self, played: Floats) -> None:
        if not self._chosen:
            self._choose.run(self._t, self._t + 1)
        chosen = self._seat.points.ravel()[: len(played)]
        if chosen.tobytes() != played.tobytes():
            tolerance = self.rules.known("domain").tolerance
            if np.abs(chosen - played).max() > tolerance:
                raise ValueError(
                    f"{self} chose {chosen} and can learn only from that, but the action was "
                    f"{played}. Pass update() what act() returned."
                )

    @property
    def probabilities(self) -> Floats | None:
        """The distribution from which the next arm is drawn, or None if there is none to give."""
        if self._episode_keys is None:
            raise self._not_reset()
        if not self._publish.stages:
            return None
        self._publish.run(self._t, self._t + 1)
        return self._seat.probabilities[:, 0].copy()

    def _options(self) -> dict[str, Any]:
        if not is_reference(self):
            return super()._options()
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {
            one.name: getattr(self, one.name)
            for one in fields
            if getattr(self, one.name) != one.default
        }


@kernel
def repeat_point(t: int, view: PlayerView) -> None:
    copy(view.points[0], view.points[1])


@kernel
def take_off_least(t: int, view: PlayerView, least: Floats) -> None:
    """Only differences between experts matter, and a large offset would swamp them in a total."""
    column_minima(view.revealed, least)
    for arm in range(view.revealed.shape[0]):
        for run in range(view.revealed.shape[1]):
            view.revealed[arm, run] -= least[run]


@kernel
def scaled_loss(view: PlayerView, run: int) -> float:
    """The loss y, moved into [0, 1] as the bandit theorems assume."""
    return float(max(view.loss[run] - view.low, 0.0) * view.scale)


REFERENCE: set[type] = set()
Reference = TypeVar("Reference", bound=type[CompiledAgent])


@dataclass_transform(eq_default=False)
def reference(kind: Reference) -> Reference:
    """Make an agent a dataclass of its hyper-parameters, and let `compare` batch it."""
    REFERENCE.add(dataclasses.dataclass(eq=False, repr=False)(kind))
    return kind


def is_reference(agent: Any) -> bool:
    """Whether the kernels are all there is to `agent`: no subclass, and no method replaced."""
    return type(agent) in REFERENCE and not any(map(callable, vars(agent).values()))

"""The base class of the reference agents, whose rules are kernels over a batch of runs."""

import dataclasses
import operator
import os
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import gymnasium
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.bound import Bound
from bandit_agents.feedback import Feedback
from bandit_agents.late.decisions import Draw
from bandit_agents.saving.archive import save_agent
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import Action, PlayerView
from bandit_envs.engine import Program, Stage, Stream, column_minima, copy_into, kernel, stream
from bandit_envs.envs.single import game_of
from bandit_envs.feedback.base import MODELS
from bandit_envs.feedback.full import Full
from bandit_envs.game.batch import empty_view
from bandit_envs.game.observations import read_observation
from bandit_envs.registry import id_for
from bandit_envs.rules import Rules
from bandit_envs.wrappers.chain import unknown_wrappers

UNDERFLOWN = 1e-290
NEEDS_HORIZON = "Give the Rules a horizon, or set the agent's step sizes yourself."
NOT_LATE = -1.0  # in `view.at_draw`
ALTERING = (
    gymnasium.ObservationWrapper,
    gymnasium.RewardWrapper,
    gymnasium.wrappers.NormalizeReward,
)


class Kernels(NamedTuple):
    """An agent's rule, as stages on one view."""

    choose: Sequence[Stage]  # put the action in the view, and change nothing that was learnt
    learn: Sequence[Stage]
    publish: Sequence[Stage] = ()  # fill view.probabilities, if the agent has a distribution
    state: Any = None  # the record that they work on

    def then(self, stage: Stage) -> Kernels:
        """The same rule, with one more stage after it has learnt."""
        return self._replace(learn=[*self.learn, stage])


def plain_rule(choose: Any, learn: Any, state: Any, view: PlayerView) -> Kernels:
    return Kernels([Stage(choose, state, view)], [Stage(learn, state, view)], (), state)


class ShownState:
    """`agent.state`. It is no property, so that a subclass may use the name for its own ends."""

    def __get__(self, agent: Any, kind: type) -> Any:
        if agent is None:
            return self
        shown = {} if agent.probabilities is None else {"p": agent.probabilities}
        for path in agent.shows:
            value = operator.attrgetter(path)(agent._state)
            shown[path.rpartition(".")[2]] = value[..., 0].copy()[()] if np.ndim(value) else value
        return SimpleNamespace(**shown)


class CompiledAgent(Agent):
    """By hand it plays a batch of one; `compare` runs the same kernels on many seeds at once.

    Attributes:
        state: A copy of what the agent holds now, under the names that its maths uses. A bandit
            agent's totals and rate are for losses rescaled to [0, 1].
    """

    state = ShownState()
    shows: ClassVar[tuple[str, ...]] = ()  # the parts of its kernels' record that `state` has
    convex: ClassVar[bool | None] = False  # None for both kinds of game
    plays_subsets: ClassVar[bool] = False
    ranks_by: ClassVar[str] = ""  # where in its record are the scores whose least it plays
    randomised: ClassVar[bool] = True
    _suspects = ""  # wrappers that may or may not alter the feedback

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        raise NotImplementedError

    def theorem(self, rules: Rules, horizon: int) -> Bound | None:
        """The bound in a game that the agent can play."""
        return None

    @property
    def is_retuned(self) -> bool:
        """Whether its settings have left the ground that `theorem` covers."""
        return False

    def cells(self, rules: Rules) -> int:
        """Roughly how many numbers a run works on in each round."""
        return rules.size

    def is_randomised(self, rules: Rules) -> bool:
        return self.randomised

    def regret_bound(self, rules: Rules) -> Bound | None:
        try:
            rules = self.check_game(rules)
        except ValueError:
            return None
        if rules.horizon is None or self.is_retuned:
            return None
        bound = self.theorem(rules, rules.horizon)
        return bound if bound and bound.suits(rules, MODELS[self.feedback_needed(rules)]) else None

    def __post_init__(self) -> None:
        """Check the hyper-parameters."""

    def ready(self, rules: Rules, view: PlayerView, keys: Any) -> Kernels:
        """The kernels, ready to play the runs whose seeds gave `keys`."""
        view.keys[:] = stream(keys, Stream.AGENT)
        kernels = self.kernels(rules, view)
        if rules.n_points > MODELS[self.needs].n_points:
            return kernels._replace(choose=[*kernels.choose, Stage(repeat_point, view.action)])
        if self.needs == Full.name and rules.loss_bounds != (0, 1):
            lower = Stage(take_off_least, view, zeros(view.runs))
            return kernels._replace(learn=[lower, *kernels.learn])
        return kernels

    def lone_view(self, rules: Rules) -> PlayerView:
        view = empty_view(rules, MODELS[self.feedback_needed(rules)], runs=1)
        return view._replace(at_draw=filled(NOT_LATE, rules.size, 1))

    def check_game(self, env: Any) -> Rules:
        rules = env if isinstance(env, Rules) else game_of(env).rules
        if self.convex is not None and self.convex != rules.convex:
            games = "convex games" if self.convex else "arms"
            raise ValueError(
                f"{self} plays {games}, not {rules.id}. Use an id such as {id_for(self.convex)}."
            )
        if rules.n_chosen and not self.plays_subsets:
            raise ValueError(f"{self} plays one arm a round, not {rules.id}. Use OSMD.")
        rules = super().check_game(env)
        self.__post_init__()  # they may have been changed since
        self._check_wrappers(env)
        self.kernels(rules, self.lone_view(rules))  # an agent that cannot be tuned says why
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
        if self._suspects and observation is not None and not self._docket.is_delayed:
            if np.shape(observation) != (self._translator.length,):
                raise self._misled(self._suspects)
            shown = np.append(*read_observation(self.rules, np.asarray(observation)))
            action = self._translator.actions.checked(action)
            if not np.allclose(shown, np.append(action, -reward), 1e-6, 1e-6 * self.rules.span):
                raise self._misled(self._suspects)
        Agent.update(self, action, reward, observation, **revealed)

    def start(self) -> None:
        self._view = self.lone_view(self.rules)
        if self.rules.n_experts:
            self._see_advice(self.advice)
        kernels = self.ready(self.rules, self._view, self._episode_keys)
        self._choose = Program(kernels.choose)
        self._learn = Program(kernels.learn)
        self._publish = Program(kernels.publish)
        self._state = kernels.state
        self._t = 0  # how many rounds it has played
        self._learnt = 0
        self._chosen = False

    def choose(self) -> Any:
        view = self._view
        if self._chosen:  # asked twice in one round: draw afresh
            view.keys[:] = stream(view.keys, Stream.AGENT)
        self._choose.run(self._t, self._t + 1)
        self._chosen = True
        if not len(view.action.points):
            return view.action.arm.item()
        return view.action.points.ravel()[: self._translator.chosen_width].copy()

    def learn(self, feedback: Feedback) -> None:
        view = self._view
        if self.rules.convex:
            self._check_point(feedback.action)
        elif self.rules.n_chosen:
            view.action.points[0, :, 0] = self._translator.actions.checked(feedback.action)
        elif feedback._is_late:
            view.action.arm[0] = self._translator.actions.checked(feedback.action)
        elif not self._chosen or feedback.action != view.action.arm.item():
            self._check_arm(self._translator.actions.checked(feedback.action))
            view.action.arm[0] = feedback.action
        view.loss[0] = feedback.loss
        for name in self._translator.needed:  # a reference agent needs one field at most
            view.revealed[:, 0] = getattr(feedback, name)
        if feedback._is_late:
            self._learn_late(feedback)
        else:
            self._learn.run(self._learnt, self._learnt + 1)
            self._t += 1
            self._chosen = False
        self._learnt += 1

    def _learn_late(self, feedback: Feedback) -> None:
        view = self._view
        if feedback._at_draw is not None:
            view.at_draw[:, 0] = feedback._at_draw
        if feedback.advice is not None:
            view.advice[:, :, 0] = feedback.advice
        if feedback.available is not None:
            self._credit_absent(~feedback.available, (feedback.loss - view.low) * view.scale)
        self._learn.run(self._learnt, self._learnt + 1)
        view.at_draw[0, 0] = NOT_LATE
        if self.rules.n_experts:
            self._see_advice(self.advice)

    def _credit_absent(self, absent: np.ndarray, loss: float) -> None:
        """Keep arms that could not be played from looking free. `loss` is in [0, 1]."""

    def _move_on(self) -> None:
        self._t += 1
        self._chosen = False

    def _see_advice(self, advice: Floats) -> None:
        super()._see_advice(advice)
        if hasattr(self, "_view") and self._view.advice.shape[:2] == advice.shape:
            self._view.advice[:, :, 0] = advice

    def _draw_among(self, available: np.ndarray) -> Draw:
        if not (self.ranks_by and is_reference(self)):
            return super()._draw_among(available)
        self.choose()
        arm = self._best_among(available)
        sure = None if self.randomised else np.arange(len(available)) == arm
        return self._docket.draw(arm, sure, available)

    def _weights_among(self, available: np.ndarray) -> Floats | None:
        """Its probabilities. Behind an absent leader they may underflow, but the totals do not."""
        p: Floats | None = super()._weights_among(available)
        if (
            p is None
            or p[available].sum() > UNDERFLOWN
            or not {"totals", "eta"} <= vars(self.state).keys()
        ):
            return p
        behind = self.state.totals[available] - self.state.totals[available].min()
        p = zeros(len(p))
        with np.errstate(over="ignore"):
            p[available] = np.exp(-self.state.eta * behind)
        return p / p.sum()

    def _best_among(self, available: np.ndarray) -> int:
        scores = operator.attrgetter(self.ranks_by)(self._state)[:, 0]
        return int(np.flatnonzero(available)[scores[available].argmin()])

    def save(self, path: str | os.PathLike[str]) -> None:
        if not is_reference(self):
            super().save(path)
        save_agent(self, path)

    def has_drawn(self) -> bool:
        """Whether it has played at random in this episode."""
        has_played = self._episode_keys is not None and bool(self._chosen or self._t)
        return has_played and self.is_randomised(self.rules)

    def _check_arm(self, arm: int) -> None:
        """Raise if the agent cannot learn from an arm that it did not choose itself."""

    def _check_point(self, played: Floats) -> None:
        if not self._chosen:
            self._choose.run(self._t, self._t + 1)
        chosen = self._view.action.points.ravel()[: len(played)]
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
        return self._view.probabilities[:, 0].copy()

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
def repeat_point(t: int, action: Action) -> None:
    copy_into(action.points[0], action.points[1])


@kernel
def take_off_least(t: int, view: PlayerView, least: Floats) -> None:
    """Only differences between experts matter, and a large offset would swamp them in a total."""
    column_minima(view.revealed, least)
    for arm in range(view.revealed.shape[0]):
        for run in range(view.revealed.shape[1]):
            view.revealed[arm, run] -= least[run]


REFERENCE: set[type] = set()


@dataclass_transform(eq_default=False)
def reference[Reference: type[CompiledAgent]](kind: Reference) -> Reference:
    """Make an agent a dataclass of its hyper-parameters, and let `compare` batch it."""
    REFERENCE.add(dataclasses.dataclass(eq=False, repr=False)(kind))
    return kind


def is_reference(agent: Any) -> bool:
    """Whether the kernels are all there is to `agent`: no subclass, and no method replaced."""
    return type(agent) in REFERENCE and not any(map(callable, vars(agent).values()))

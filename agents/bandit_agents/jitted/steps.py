"""What is done to a compiled agent in a round. `jit` translates this along with the user's code."""

from typing import Any, NamedTuple

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.feedback import Feedback
from bandit_envs.arrays import Floats, Ints, filled, zeros
from bandit_envs.core import Arms, PlayerView
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.rules import Rules
from bandit_envs.translation.building import Steps
from bandit_envs.translation.library import dialect
from bandit_envs.translation.library.dialect import fill, mapped, present, refuse
from bandit_envs.translation.state.objects import named_tuple

dialect.MODULES.add(__name__)
for method in (Agent.start, Agent.choose, Agent.learn):
    dialect.replaces(method)(method)

NO_ARM = "The action is no arm. The view shows what it is."
NO_POINT = "The point chosen must be finite, with a number for each of the domain's coordinates."
NO_DISTRIBUTION = (
    "probabilities must be non-negative, one for each arm, and sum to 1, or to n_chosen."
)


class Shared(NamedTuple):
    """The arrays through which a batch of runs meets the game.

    Attributes:
        fields: By name, each revealed field's number, and its first row and its end in the view.
        given: Whether each is there. In a loop with no env, only those that are needed must be.
        available: For a decision, 1 for each arm that it could choose. All 0 if it had them all.
        round: One number: the round whose feedback is in the view.
        n_points: How many the agent chooses.
        followed: The first run's probabilities at each checkpoint, and in `n_followed` their count.
    """

    view: PlayerView
    fields: Any
    given: Ints
    available: Floats
    round: Ints
    n_points: int
    followed: Floats
    n_followed: Ints

    @classmethod
    def of(
        cls, rules: Rules, needs: type[FeedbackModel], view: PlayerView, rows: int = 0
    ) -> Shared:
        fields = {}
        start = 0
        for number, field in enumerate(rules.model.revealed()):
            fields[field.name] = number, start, start + (field.length or rules.size)
            start = fields[field.name][2]
        given = filled(1, len(fields) + 1, dtype=np.int64)
        following = zeros(rows, rules.size), zeros(1, dtype=np.int64)
        round = zeros(1, dtype=np.int64)
        return cls(view, named_tuple(fields), given, zeros(0), round, needs.n_points, *following)


def choose(agent: Any, t: int, column: int, shared: Shared) -> None:
    if agent.rules.n_experts is not None:
        agent.advice = shared.view.advice[:, :, column].copy()
    chosen = agent.choose()
    if chosen is None:
        raise ValueError("choose() must return an action, but gave None.")
    choice = present(chosen)
    action = shared.view.action
    if agent.rules.domain is not None or agent.rules.n_chosen is not None:
        place_points(choice, action.points, column, shared.n_points)
        return
    if not isinstance(choice, int | np.integer):
        refuse("The action must be an arm: one integer. If this is one, wrap it in int().")
    action.arm[column] = choice
    if not 0 <= choice < len(shared.view.probabilities):
        raise ValueError(NO_ARM)


def place_points(choice: Any, points: Floats, column: int, n_chosen: int) -> None:
    """An agent that needs one point plays it twice in a game of two."""
    n_points, dim, _ = points.shape
    numbers = np.ravel(choice)
    if len(numbers) != n_chosen * dim or (n_chosen == 1 and np.ndim(choice) != 1):
        raise ValueError(NO_POINT)
    for which in range(n_points):
        first = min(which, n_chosen - 1) * dim
        for i in range(dim):
            if not abs(numbers[first + i]) <= 1e100:
                raise ValueError(NO_POINT)
            points[which, i, column] = numbers[first + i]


def learn(agent: Any, t: int, column: int, shared: Shared) -> None:
    view = shared.view

    def revealed(field: Any) -> Any:
        number, start, end = field
        return view.revealed[start:end, column].copy() if shared.given[number] else None

    action: Any
    probability: Any = None
    advice: Any = None
    has_chances = len(view.at_draw) > 0
    if agent.rules.n_experts is not None:
        advice = view.advice[:, :, column].copy()
    if agent.rules.n_chosen is not None:
        action = view.action.points[0, :, column].copy()
        if has_chances and view.at_draw[:, column].max() > 0:
            probability = view.at_draw[:, column].copy()
    elif agent.rules.domain is None:
        action = int(view.action.arm[column])
        if has_chances and view.at_draw[action, column] > 0:
            probability = float(view.at_draw[action, column])
    else:
        dim = view.action.points.shape[1]
        action = np.zeros(shared.n_points * dim)
        for which in range(shared.n_points):
            fill(action[which * dim :][:dim], view.action.points[which, :, column])
    available: Any = None
    if len(shared.available) > 0 and shared.available.max() > 0:
        available = shared.available > 0
    loss = float(view.loss[column])
    round = int(shared.round[0]) if has_chances else t
    fields = mapped(revealed, shared.fields)
    agent.learn(
        Feedback(
            action=action,
            loss=loss,
            round=round,
            probability=probability,
            advice=advice,
            available=available,
            **fields,
        )
    )


def offered_by(agent: Any) -> Any:
    offered = agent.probabilities
    return np.asarray(offered() if callable(offered) else offered)


def publish(agent: Any, t: int, column: int, shared: Shared) -> None:
    """For mixture regret."""
    p = offered_by(agent)
    published = shared.view.probabilities
    total = 1 if agent.rules.n_chosen is None else agent.rules.n_chosen
    if p.ndim != 1 or len(p) != len(published):
        raise ValueError(NO_DISTRIBUTION)
    if not (p.min() >= 0 and abs(p.sum() - total) <= 1e-6 * total):
        raise ValueError(NO_DISTRIBUTION)
    for arm in range(len(p)):
        published[arm, column] = p[arm]


def follow(agent: Any, t: int, column: int, shared: Shared) -> None:
    if column == 0 and getattr(agent, "probabilities", None) is not None:
        p = present(agent.probabilities)
        if np.ndim(p) == 1 and len(p) == shared.followed.shape[1]:
            for arm in range(len(p)):
                shared.followed[shared.n_followed[0], arm] = p[arm]
            shared.n_followed[0] += 1


def explain(error: Exception, t: int, column: int, shared: Shared) -> None:
    """Runs as Python."""
    if str(error) == NO_ARM:
        Arms(len(shared.view.probabilities)).checked(shared.view.action.arm[column].item())


STEPS = Steps((choose, learn), (follow,), explain)
MIXTURE_STEPS = Steps((choose, learn), (follow, publish), explain)

"""Decisions that wait for their feedback."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core.sleeping import confined
from bandit_envs.engine import Stream, stream, uniform
from bandit_envs.inspection.names import names_in
from bandit_envs.inspection.origins import OUR_PACKAGES, package_of


class Decision(dict[str, Any]):
    """What `decide` returns. It is a dict of plain values, so JSON can carry it to `update`.

    Attributes:
        round: Its number, from 0.
        action: The arm; or, where several are played, a 0 or 1 for each arm.
        probability: The chance that the arm had; or each arm's. None if the agent cannot say.
    """

    @property
    def round(self) -> int:
        return int(self["round"])

    @property
    def action(self) -> Any:
        return self["action"]

    @property
    def probability(self) -> Any:
        return self["probability"]


class Draw(NamedTuple):
    """How an action came about, which is kept until its loss is known."""

    round: int
    action: Any
    probabilities: Floats | None  # of every arm
    advice: Floats | None
    available: np.ndarray | None = None
    learnt: int = -1  # how many rounds the agent had learnt, for a decision

    @property
    def probability(self) -> Any:
        """The chance of the arm; or where several are played, of each."""
        if self.probabilities is None or isinstance(self.action, np.ndarray):
            return self.probabilities
        return self.probabilities.item(self.action)

    def matches(self, decision: Mapping[str, Any]) -> bool:
        """A log may have left the probability out, or rounded it to two places."""
        logged: Any = decision.get("probability")
        is_known = logged is not None and self.probabilities is not None
        if is_known and np.any(np.abs(np.subtract(logged, self.probability)) > 0.0051):
            return False
        return np.array_equal(self.action, decision["action"])

    def as_decision(self) -> Decision:
        action = np.asarray(self.action, int).tolist()
        return Decision(
            round=self.round, action=action, probability=np.array(self.probability).tolist()
        )


def is_decision(action: Any) -> bool:
    """Also a row of a table. A Series that has no round is a point."""
    return hasattr(action, "keys") and (isinstance(action, dict) or "round" in list(action.keys()))


def open_draw(draws: Mapping[int, Draw], decision: Mapping[str, Any], made: int) -> Draw:
    if not {"round", "action"} <= decision.keys():
        raise ValueError(f"Pass update() a decision as decide() returned it, not {dict(decision)}.")
    for name in ("round", "action", "probability"):
        if isinstance(decision.get(name), str):
            raise ValueError(f"The decision's {name} is text, {decision[name]!r}. Parse it first.")
    number = decision["round"]  # a row of a table makes it a float
    round = checks.whole("A decision's round", int(number) if number % 1 == 0 else number)
    if round not in draws and round < made:
        raise ValueError(f"Decision {round} has had its update already. Each takes just one.")
    if round not in draws or not draws[round].matches(decision):
        raise ValueError(
            f"This agent did not make the decision {dict(decision)}. It may be from another agent, "
            "from before a reset, or from after the save that this one was loaded from."
        )
    return draws[round]


def redrawn(draw: Draw, keys: Keys) -> Draw:
    """The draw as one from the agent's distribution among the available arms alone."""
    available = np.asarray(draw.available)
    w = np.zeros(len(available)) if draw.probabilities is None else draw.probabilities
    (p,) = confined(w[None], available[None])
    draw = draw._replace(probabilities=None if draw.probabilities is None else p)
    if available[draw.action]:
        return draw
    return draw._replace(action=drawn_from(p, keys, draw.round))


def drawn_from(p: Floats, keys: Keys, round: int) -> int:
    target = uniform(stream(keys, Stream.REDRAWS), np.array([round])).item()
    arms = np.flatnonzero(p)
    return int(arms[np.searchsorted(p[arms].cumsum()[:-1], target, side="right")])


def mask_of(available: Any, n_arms: int) -> np.ndarray:
    """Arms by number, or a boolean for each arm."""
    given = np.array(sorted(available) if isinstance(available, set | frozenset) else available)
    if given.dtype == object:  # as from a column of pandas
        given = np.array(given.tolist())
    if given.dtype == bool and given.shape == (n_arms,):
        mask = given
    elif given.ndim == 1 and given.dtype != bool and np.isin(given, range(n_arms)).all():
        if len(np.unique(given)) < len(given):
            raise ValueError(
                f"available lists an arm twice: {given}. For a mask, pass True and False."
            )
        mask = np.isin(range(n_arms), given)
    else:
        raise ValueError(
            f"available must list arms from 0 to {n_arms - 1}, or have {n_arms} booleans. "
            f"Got {available!r}."
        )
    if not mask.any():
        raise ValueError("No arm is available, so there is nothing to decide.")
    return mask


def reads_probability(kind: type) -> bool:
    """Whether a user's class, or a function that it calls, names `.probability`.

    Without a delay, only then is the agent asked for its `probabilities` in each round, which may
    be dear or even draw random numbers.
    """
    own = [base for base in kind.__mro__ if package_of(base.__module__) not in OUR_PACKAGES]
    functions = [member for base in own for member in vars(base).values()]
    seen = set()
    while functions:
        function = functions.pop()
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function) or function in seen:
            continue
        seen.add(function)
        names = names_in(function.__code__)
        if "probability" in names.read:
            return True
        called = map(function.__globals__.get, names.globals)
        functions += [
            one for one in called if getattr(one, "__module__", "") == function.__module__
        ]
        functions += [getattr(function, "__wrapped__", None)]
    return False

"""An observation is [the action played, the feedback's fields, t/T]."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bandit_envs.arrays import Floats
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.feedback.fields import LOSS, Field
from bandit_envs.rules import Rules, padded

UNBOUNDED = (-float(np.finfo(np.float32).max), float(np.finfo(np.float32).max))


def slices_of(rules: Rules) -> dict[str, slice]:
    """Where each field of the feedback lies."""
    slices = {}
    start = rules.actions.width
    for field in rules.model.fields:
        slices[field.name] = slice(start, start + (field.length or rules.size))
        start = slices[field.name].stop
    return slices


def limits_of(rules: Rules, field: Field) -> tuple[float, float]:
    bounds = getattr(rules, field.bounds) if isinstance(field.bounds, str) else field.bounds
    return padded(bounds) if bounds else UNBOUNDED


class ObservationLayout(NamedTuple):
    """Where an observation's parts start. The action starts at 0, one-hot for arms."""

    feedback: int
    revealed: int  # the fields after the loss paid, or all of them if that is not one
    clock: int  # t/T, the last slot

    @classmethod
    def of(cls, rules: Rules) -> "ObservationLayout":
        start = rules.actions.width
        length = sum(field.length or rules.size for field in rules.model.fields)
        return cls(start, start + (LOSS in rules.model.fields), start + length)


def read_observation(rules: Rules, observation: Floats) -> tuple[Any, float]:
    """The action that was played, and the loss that was paid."""
    action = rules.actions.read(observation[: rules.actions.width])
    shown = {name: observation[where] for name, where in slices_of(rules).items()}
    return action, rules.model.loss_shown(action, shown)


def observation_space(rules: Rules) -> spaces.Space[Any]:
    layout = ObservationLayout.of(rules)
    low = np.zeros(layout.clock + 1)
    high = np.ones(layout.clock + 1)
    low[: layout.feedback], high[: layout.feedback] = rules.actions.shown_bounds()
    for field, where in zip(rules.model.fields, slices_of(rules).values(), strict=True):
        low[where], high[where] = limits_of(rules, field)
    # Before the first round the observation is all zeros.
    return spaces.Box(np.minimum(low, 0), np.maximum(high, 0), dtype=np.float64)


class Observations(NamedTuple):
    """The observations of a batch, with the runs on the first axis as Gymnasium wants them."""

    values: Floats
    layout: ObservationLayout
    horizon: int


@kernel
def observe(t: int, view: PlayerView, observed: Observations) -> None:
    layout = observed.layout
    n_points, dim, runs = view.action.points.shape
    for run in range(runs):
        out = observed.values[run]
        if n_points == 0:
            for i in range(dim):
                out[i] = i == view.action.arm[run]
        for which in range(n_points):
            for i in range(dim):
                out[which * dim + i] = view.action.points[which, i, run]
        out[layout.feedback] = view.loss[run]
        for i in range(len(view.revealed)):
            out[layout.revealed + i] = view.revealed[i, run]
        out[layout.clock] = (t + 1) / observed.horizon

"""An observation is [the action played, the feedback's fields, any advice for the next round, t/T].

Under a delay, the fields give way to a slot for each round that can arrive at once. A slot holds
that round's own report, [its action, its fields, its t/T], or zeros if it is empty.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.feedback.delay import Schedule, arrival, delay_of
from bandit_envs.feedback.fields import LOSS, Field
from bandit_envs.rules import Rules, padded

UNBOUNDED = (-float(np.finfo(np.float32).max), float(np.finfo(np.float32).max))


def slices_of(rules: Rules) -> dict[str, slice]:
    """Where each field of the feedback lies: in the observation, or under a delay in a slot."""
    slices = {}
    start = rules.actions.width
    for field in rules.model.fields:
        slices[field.name] = slice(start, start + (field.length or rules.size))
        start = slices[field.name].stop
    return slices


def limits_of(rules: Rules, field: Field) -> tuple[float, float]:
    if field == LOSS:
        return rules.allowed_payments
    bounds = getattr(rules, field.bounds) if isinstance(field.bounds, str) else field.bounds
    return padded(bounds) if bounds else UNBOUNDED


class ObservationLayout(NamedTuple):
    """Where an observation's parts start. The action starts at 0, one-hot for arms."""

    feedback: int
    revealed: int  # the fields after the loss paid, or all of them if that is not one
    advice: int
    clock: int  # t/T, the last number
    slots: int  # none without a delay
    slot_length: int

    @classmethod
    def of(cls, rules: Rules) -> ObservationLayout:
        start = rules.actions.width
        length = sum(field.length or rules.size for field in rules.model.fields)
        slots = 0 if rules.delay is None else schedule_of(rules).most_at_once
        slot_length = start + length + 1
        advice = start + (slots * slot_length or length)
        clock = advice + (rules.n_experts or 0) * rules.size
        return cls(start, start + (LOSS in rules.model.fields), advice, clock, slots, slot_length)

    @property
    def shows_loss_paid(self) -> bool:
        """Whether that is a field of its own, at `feedback`."""
        return self.revealed > self.feedback

    def slots_in(self, observations: Floats) -> Floats:
        """A view with one more axis, for the slots."""
        shape = *observations.shape[:-1], self.slots, self.slot_length
        return observations[..., self.feedback : self.advice].reshape(shape)


def schedule_of(rules: Rules) -> Schedule:
    return Schedule.of(rules.known("delay"), rules.horizon or rules.known("delay"))


def read_observation(rules: Rules, observation: Floats) -> tuple[Any, float]:
    """The action that was played, and the loss that was paid. Under a delay, read a slot."""
    action = rules.actions.read(observation[: rules.actions.width])
    shown = {name: observation[where] for name, where in slices_of(rules).items()}
    return action, rules.model.loss_shown(action, shown)


def observation_space(rules: Rules) -> spaces.Space[Any]:
    layout = ObservationLayout.of(rules)
    bounds = zeros(2, layout.clock + 1)
    bounds[1] = 1
    reports = layout.slots_in(bounds) if layout.slots else bounds[:, None]
    for side, report in enumerate(reports):
        report[:, : layout.feedback] = rules.actions.shown_bounds()[side]
        for field, where in zip(rules.model.fields, slices_of(rules).values(), strict=True):
            report[:, where] = limits_of(rules, field)[side]
    # Before the first round the action and the feedback are zeros.
    return spaces.Box(np.minimum(bounds[0], 0), np.maximum(bounds[1], 0), dtype=np.float64)


class Observations(NamedTuple):
    """The observations of a batch, with the runs on the first axis as Gymnasium wants them."""

    values: Floats
    losses: Floats  # (runs,): minus the rewards
    layout: ObservationLayout
    horizon: int


def observing(rules: Rules, view: PlayerView) -> tuple[Observations, Stage]:
    """The observations, and the stage that fills them in after a round."""
    layout = ObservationLayout.of(rules)
    values = zeros(view.runs, layout.clock + 1)
    observed = Observations(values, zeros(view.runs), layout, rules.known("horizon"))
    if rules.delay is None:
        return observed, Stage(observe, view, observed)
    schedule = schedule_of(rules)
    kept = zeros(schedule.longest + 1, view.runs, layout.slot_length + 1)
    return observed, Stage(observe_late, view, observed, schedule, kept)


@kernel
def report(view: PlayerView, run: int, layout: ObservationLayout, out: Floats) -> None:
    n_points, dim, _ = view.action.points.shape
    if n_points == 0:
        for i in range(dim):
            out[i] = i == view.action.arm[run]
    for which in range(n_points):
        for i in range(dim):
            out[which * dim + i] = view.action.points[which, i, run]
    out[layout.feedback] = view.loss[run]
    for i in range(len(view.revealed)):
        out[layout.revealed + i] = view.revealed[i, run]


@kernel
def observe(t: int, view: PlayerView, observed: Observations) -> None:
    for run in range(len(view.loss)):
        report(view, run, observed.layout, observed.values[run])
        observed.values[run, observed.layout.clock] = (t + 1) / observed.horizon
        observed.losses[run] = view.loss[run]


@kernel
def observe_late(
    t: int, view: PlayerView, observed: Observations, schedule: Schedule, kept: Floats
) -> None:
    """`kept` is a ring with the slot of each recent round, and after it the loss paid."""
    layout = observed.layout
    length = layout.slot_length
    for run in range(len(view.loss)):
        latest = kept[t % len(kept), run]
        report(view, run, layout, latest)
        latest[length - 1] = (t + 1) / observed.horizon
        latest[length] = view.loss[run]
        out = observed.values[run]
        for i in range(layout.feedback):
            out[i] = latest[i]
        out[layout.clock] = latest[length - 1]
        due = 0.0
        for place in range(layout.slots):
            round = arrival(schedule, t, place)
            for i in range(length):
                value = kept[round % len(kept), run, i] if round >= 0 else 0.0
                out[layout.feedback + place * length + i] = value
            due += kept[round % len(kept), run, length] if round >= 0 else 0.0
        if t + 1 == observed.horizon:  # the last step pays the rest
            for round in range(max(0, t - schedule.longest), t + 1):
                if round + delay_of(schedule, round) > t:
                    due += kept[round % len(kept), run, length]
        observed.losses[run] = due


@kernel
def observe_advice(t: int, view: PlayerView, observed: Observations) -> None:
    n_experts, n_arms, runs = view.advice.shape
    for run in range(runs):
        out = observed.values[run, observed.layout.advice :]
        for expert in range(n_experts):
            for arm in range(n_arms):
                out[expert * n_arms + arm] = view.advice[expert, arm, run]

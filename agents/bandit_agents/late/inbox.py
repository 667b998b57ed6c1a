"""In the compiled loop, holds each round back until it is due, and then replays it to the agent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.feedback.delay import Schedule, arrival

LEARNT, PLACE = range(2)


def late_view(view: PlayerView) -> PlayerView:
    """The same arrays, and room for the probabilities at the draw."""
    return view._replace(at_draw=zeros(*view.probabilities.shape))


class Inbox(NamedTuple):
    """Each array of rounds is a ring, with the view's own shape after its first axis."""

    schedule: Schedule
    arms: Ints
    points: Floats
    probabilities: Floats
    losses: Floats
    revealed: Floats
    advice: Floats
    counts: Ints  # how many rounds have been learnt, and the place of the next arrival
    clock: Ints  # one number: the t with which to learn, or -1 when nothing more is due
    round: Ints  # one number: the round that is in the view

    @classmethod
    def of(cls, schedule: Schedule, view: PlayerView, round: Ints | None = None) -> Inbox:
        def ring(part: np.ndarray) -> np.ndarray:
            return zeros(schedule.longest + 1, *part.shape, dtype=part.dtype.type)

        parts = *view.action, view.probabilities, view.loss, view.revealed, view.advice
        counters = zeros(2, dtype=np.int64), zeros(1, dtype=np.int64)
        round = zeros(1, dtype=np.int64) if round is None else round
        return cls(schedule, *map(ring, parts), *counters, round)  # type: ignore[call-arg]

    def around(self, learn: Sequence[Stage], view: PlayerView) -> list[Stage]:
        """`learn`, once for each round that arrives. Its t counts the rounds learnt."""
        for stage in learn:
            stage.clock = self.clock
        one_arrival = [Stage(deliver, self, view), *learn]
        return [Stage(post, self, view), *self.schedule.most_at_once * one_arrival]


@kernel
def post(t: int, inbox: Inbox, view: PlayerView) -> None:
    slot = t % len(inbox.losses)
    for run in range(len(view.loss)):
        inbox.arms[slot, run] = view.action.arm[run]
        inbox.losses[slot, run] = view.loss[run]
    copy_layers(view.action.points, inbox.points[slot])
    copy_into(view.probabilities, inbox.probabilities[slot])
    copy_into(view.revealed, inbox.revealed[slot])
    copy_layers(view.advice, inbox.advice[slot])
    inbox.counts[PLACE] = 0


@kernel
def deliver(t: int, inbox: Inbox, view: PlayerView) -> None:
    round = arrival(inbox.schedule, t, inbox.counts[PLACE])
    inbox.clock[0] = inbox.counts[LEARNT] if round >= 0 else -1
    if round < 0:
        return
    inbox.round[0] = round
    inbox.counts[LEARNT] += 1
    inbox.counts[PLACE] += 1
    slot = round % len(inbox.losses)
    for run in range(len(view.loss)):
        view.action.arm[run] = inbox.arms[slot, run]
        view.loss[run] = inbox.losses[slot, run]
    copy_layers(inbox.points[slot], view.action.points)
    copy_into(inbox.probabilities[slot], view.at_draw)
    copy_into(inbox.revealed[slot], view.revealed)
    copy_layers(inbox.advice[slot], view.advice)


@kernel
def copy_layers(source: Floats, out: Floats) -> None:
    for layer in range(len(out)):
        copy_into(source[layer], out[layer])

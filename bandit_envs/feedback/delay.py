"""Feedback that comes late. Round t's arrives at the end of round t + delay[t], under any model."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Ints
from bandit_envs.engine import kernel

MAX_DELAY = 10**10


def checked_delay(delay: Any, horizon: int | None) -> int | tuple[int, ...] | None:
    """One number, or one for each round played; or None if nothing is ever late."""
    if np.ndim(delay) == 0:
        return checks.whole("delay", delay, 0, MAX_DELAY) or None
    delays = checks.finite("delay", delay)
    if delays.ndim != 1 or (delays % 1).any() or not ((delays >= 0) & (delays <= MAX_DELAY)).all():
        raise ValueError(
            "delay must be a whole number of rounds, from 0 up, or one for each round."
        )
    if horizon is None or len(delays) < horizon:
        raise ValueError(f"delay has {len(delays):,} numbers, but the horizon is {horizon}.")
    played = tuple(delays[:horizon].astype(int).tolist())
    return played if len(set(played)) > 1 else played[0] or None


def total_delay(delay: int | tuple[int, ...] | None, horizon: int) -> int:
    """D: the sum, over the rounds, of how many earlier ones are still missing."""
    if isinstance(delay, tuple):
        return int(np.minimum(delay, np.arange(horizon)[::-1]).sum())
    d = min(delay or 0, horizon)
    return d * (horizon - 1) - d * (d - 1) // 2


class Schedule(NamedTuple):
    """Which rounds' feedback arrives when. For a fixed delay its arrays are empty."""

    longest: int  # a round's feedback is kept for this many more rounds, at most
    most_at_once: int
    delays: Ints
    order: Ints  # the rounds, by their arrival
    starts: Ints  # for each round, where its arrivals start in `order`

    @classmethod
    def of(cls, delay: int | tuple[int, ...], horizon: int) -> Schedule:
        if not isinstance(delay, tuple):
            none = np.zeros(0, np.int64)
            return cls(min(delay, horizon), 1, none, none, none)
        delays = np.minimum(delay, horizon, dtype=np.int64)
        arrivals = np.arange(horizon) + delays
        order = np.argsort(arrivals, kind="stable")
        starts = np.searchsorted(arrivals[order], np.arange(horizon + 1))
        return cls(int(delays.max()), max(int(np.diff(starts).max()), 1), delays, order, starts)


@kernel
def delay_of(schedule: Schedule, t: int) -> int:
    return int(schedule.delays[t]) if len(schedule.delays) else schedule.longest


@kernel
def arrival(schedule: Schedule, t: int, place: int) -> int:
    """The round in that place among those that arrive at the end of round t, or -1 if none is."""
    if len(schedule.delays) == 0:
        return max(t - schedule.longest, -1) if place == 0 else -1
    index = schedule.starts[t] + place
    return int(schedule.order[index]) if index < schedule.starts[t + 1] else -1

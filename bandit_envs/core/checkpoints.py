"""The rounds at which a curve is kept."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Ints

Checkpoints = int | str | Iterable[float] | None
MAX_CHECKPOINTS = 10**6
IN_A_DECADE = 20


def checked_checkpoints(wanted: Checkpoints) -> Any:
    """None, a count, "log", or a sorted list of rounds."""
    if wanted is None or isinstance(wanted, str):
        if wanted not in (None, "log"):
            raise ValueError(f"checkpoints is a count, 'log' or a list of rounds, not {wanted!r}.")
        return wanted
    if isinstance(wanted, numbers.Number) or not isinstance(wanted, Iterable):
        return checks.whole("The number of checkpoints", wanted, 1, MAX_CHECKPOINTS)
    listed = wanted if isinstance(wanted, range) else list(wanted)
    checks.whole("The number of checkpoints", len(listed), 1, MAX_CHECKPOINTS)
    rounds = checks.finite("checkpoints", listed, (len(listed),))
    if (odd := (rounds < 1) | (rounds % 1 != 0)).any():
        raise ValueError(
            "A checkpoint is a whole number of rounds played, from 1, but got "
            f"{rounds[odd][0]:g}. For rounds on a log scale, pass checkpoints='log'."
        )
    return list(map(int, np.unique(rounds)))


def rounds_for(wanted: Any, horizon: int) -> Ints:
    """The rounds that checked checkpoints stand for. The last is always the horizon."""
    if wanted == "log":
        return log_spaced(horizon)
    if isinstance(wanted, int):
        count = min(wanted, horizon)
        return np.array([-(-i * horizon // count) for i in range(1, count + 1)])
    if wanted[-1] > horizon:
        raise ValueError(f"There is a checkpoint at {wanted[-1]:,}, past the horizon {horizon:,}.")
    return np.union1d(wanted, [horizon])


def log_spaced(horizon: int) -> Ints:
    """Rounds that are evenly spaced on a log scale, with each power of ten and the last."""
    steps = np.arange(IN_A_DECADE * np.log10(horizon))
    rounds = np.rint(10 ** (steps / IN_A_DECADE)).astype(np.int64)
    return np.union1d(rounds, [horizon])

"""What a kernel reads of the round just played."""

from typing import Any

import numpy as np

from bandit_envs.arrays import Floats
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel


@kernel
def n_runs(view: PlayerView) -> int:
    return len(view.loss)


@kernel
def is_late(view: PlayerView) -> bool:
    """Whether the agent's probabilities may have changed since this round was played."""
    return bool(len(view.at_draw) > 0 and view.at_draw[0, 0] >= 0)


@kernel
def pulled(view: PlayerView, run: int) -> Any:
    """I_t. It is unsigned, which spares every index a test for wrap-around."""
    return np.uint64(view.action.arm[run])


@kernel
def scaled_loss(view: PlayerView, run: int) -> float:
    """The loss y, moved into [0, 1] as the bandit theorems assume."""
    return float(max(view.loss[run] - view.low, 0.0) * view.scale)


@kernel
def add_revealed(view: PlayerView, totals: Floats) -> None:
    """L += the losses of all the experts, or the gradient."""
    for arm in range(len(totals)):
        for run in range(n_runs(view)):
            totals[arm, run] += view.revealed[arm, run]

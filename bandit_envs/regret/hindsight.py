"""What every comparator offers to the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.engine import Program, Stage, kernel


def allowed_gap(loss: Any, span: float) -> Any:
    """The largest gap that certifies a total loss: 1e-6, adjusted for very small or large units."""
    return np.maximum(1e-6 * min(1.0, span), 1e-11 * abs(loss))


@dataclass(frozen=True)
class Comparator:
    """The best choice in hindsight.

    Attributes:
        action: The best arm or point; None for a comparator that moves.
        loss: Its total loss.
        gap: A proved bound on how much lower the true minimum can be: 0 for a closed form, and
            infinite where nothing can be proved. True regret is at most the reported one plus this.
        certified: Whether the gap is within `allowed_gap`, which is 1e-6 in ordinary units.
        label: The best arm's name, or the point's largest coordinates by name.
    """

    action: Any
    loss: float
    gap: float
    certified: bool
    label: str


class Best(NamedTuple):
    """The comparators of a batch."""

    loss: Floats  # (runs,)
    gap: Floats  # (runs,)
    actions: Any = None  # (runs,) arms or (runs, dim) points


class RunningTotal(NamedTuple):
    """A running figure for each run, and its value at each checkpoint so far."""

    now: Floats
    past: Floats  # (checkpoints, runs)
    passed: Ints  # one number: how many checkpoints

    @classmethod
    def empty(cls, runs: int, marks: Ints) -> RunningTotal:
        return cls(zeros(runs), zeros(len(marks), runs), zeros(1, dtype=np.int64))

    def stage(self, marks: Ints) -> Stage:
        return Stage(mark, self, at=marks)

    def at(self, rounds: Ints) -> Floats:
        """The figure at `rounds`: the first checkpoints, and then the present."""
        return np.vstack([self.past[: len(rounds) - 1], self.now])


@kernel
def mark(t: int, running: RunningTotal) -> None:
    for run in range(len(running.now)):
        running.past[running.passed[0], run] = running.now[run]
    running.passed[0] += 1


class Hindsight:
    """Finds the comparator of every run in a batch. Its `stages` follow each round."""

    stages: Sequence[Stage] = ()

    def marking(self, marks: Ints) -> list[Stage]:
        """The stages that keep the comparators' losses at the checkpoints `marks`."""
        return []

    def best(self, rounds: int) -> Best:
        """The comparators now, when `rounds` rounds have been played."""
        raise NotImplementedError

    def curve(self, rounds: Ints) -> Floats:
        """The comparators' losses at the checkpoints `rounds`, of shape (checkpoints, runs)."""
        return np.array([self.best(t).loss for t in rounds.tolist()])


class ClosedForm(Hindsight):
    """A comparator that streams: `tally` keeps sums, from which `settle` fills `least.now`."""

    def __init__(self, least: RunningTotal, tally: list[Stage], settle: list[Stage]) -> None:
        self.least = least
        self.settle = Program(settle)
        self.stages = tally

    def marking(self, marks: Ints) -> list[Stage]:
        return [*(stage.only_at(marks) for stage in self.settle.stages), self.least.stage(marks)]

    def actions(self) -> Any:
        return None

    def best(self, rounds: int) -> Best:
        self.settle.run(rounds - 1, rounds)
        return Best(self.least.now.copy(), np.zeros_like(self.least.now), self.actions())

    def curve(self, rounds: Ints) -> Floats:
        self.best(int(rounds[-1]))
        return self.least.at(rounds)

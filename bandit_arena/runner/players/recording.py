"""What is kept of a batch of runs."""

import dataclasses
from typing import Any

import numpy as np

from bandit_envs.arrays import Floats, Ints
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, derive, kernel, uniform
from bandit_envs.envs.episode import Episode
from bandit_envs.regret.hindsight import Comparator, RunningTotal
from bandit_envs.regret.ledger import Ledger


@dataclasses.dataclass(frozen=True, eq=False)
class Piece:
    """One agent's runs on some seeds."""

    seeds: list[int]
    curves: Floats  # (seeds, checkpoints)
    total_loss: Floats
    total_reward: Floats  # what the wrappers handed out; no entries if there are none
    rewards_changed: bool
    projected: Ints  # rounds in which the point chosen lay outside the domain
    gap: Floats
    certified: bool
    # The rest describe the first run.
    comparator: Comparator
    probabilities: Floats  # (checkpoints, arms), or with no rows if none were kept
    trace: Floats  # see `Recording.trace`
    drawn_from: list[list[str]]  # for each run that was followed, where its generators started

    def repeated(self, seeds: list[int]) -> Piece:
        """A piece of one run, as the run of each of `seeds`."""
        names = "curves", "total_loss", "projected", "gap"
        runs: Any = {name: np.repeat(getattr(self, name), len(seeds), axis=0) for name in names}
        return dataclasses.replace(self, seeds=seeds, **runs)


class Recording:
    """Follows the runs of a ledger. Its `stages` go after the ledger's."""

    def __init__(self, seeds: list[int], ledger: Ledger, traced: bool = True) -> None:
        self.seeds = seeds
        self.ledger = ledger
        self.running = RunningTotal.empty(len(seeds), ledger.marks)
        self.stages = []
        if traced:
            self.stages = [
                Stage(add_to_trace, ledger.game.view, self.running),
                self.running.stage(ledger.marks),
            ]
        self.total_reward = np.zeros(0)
        self.rewards_changed = False
        self.is_replay = False  # which must add nothing to a user's log
        self.projected = np.zeros(len(seeds), np.int64)
        self.probabilities: Any = []
        self.drawn_from: list[list[str]] = []
        self.digits = 0  # a checksum of the first run's probabilities, where a player keeps one

    @classmethod
    def attached(cls, seeds: list[int], episode: Episode, ledger: Ledger) -> Recording:
        recording = cls(seeds, ledger)
        episode.attach(recording.stages)
        if "n_projected" in episode.counts:
            recording.projected = episode.counts["n_projected"].rounds
        return recording

    def note_reward(self, reward: float, loss: float) -> None:
        """Count what a wrapped env has just handed to a batch of one, for the game's own `loss`."""
        if len(self.total_reward) == 0:
            self.total_reward = np.zeros(1)
        self.total_reward[0] += reward
        self.rewards_changed |= bool(abs(reward + loss) > 1e-6 * abs(loss))  # more than float32

    def trace(self, rounds: int) -> Floats:
        """A number at each checkpoint, which sums up all that the first run has played and paid."""
        return self.running.at(self.ledger.checkpoints(rounds))[:, 0].copy()

    def result(self, rounds: int, replay: bool) -> Piece | Floats:
        return self.trace(rounds) if replay else self.piece(rounds)

    def piece(self, rounds: int) -> Piece:
        ledger = self.ledger
        best = ledger.best(rounds)
        (comparator,) = ledger.comparators(rounds, [0])
        curves = ledger.curve(rounds).regret.T
        if not np.isfinite(curves).all():
            raise FloatingPointError(
                "The regret is not finite. A step size is probably far too large."
            )
        rules = ledger.game.spec.rules
        is_telling = rules.awake is None and not rules.n_experts  # else each round's are its own
        return Piece(
            seeds=self.seeds,
            curves=curves,
            total_loss=ledger.total_loss,
            total_reward=self.total_reward,
            rewards_changed=self.rewards_changed,
            projected=self.projected,
            gap=best.gap,
            certified=bool(ledger.certified(best).all()),
            comparator=dataclasses.replace(comparator, action=None),
            probabilities=np.array(self.probabilities if is_telling else [], float),
            trace=self.trace(rounds),
            drawn_from=self.drawn_from,
        )


@kernel
def add_to_trace(t: int, view: PlayerView, trace: RunningTotal) -> None:
    """Random weights keep two differences from cancelling. A hash would trip over rounding."""
    n_points, dim, runs = view.action.points.shape
    key = derive(np.uint64(0), t)
    for run in range(runs):
        loss = (view.loss[run] - view.low) * view.scale
        trace.now[run] += view.action.arm[run] * uniform(key, 0) + loss * uniform(key, 1)
        for i in range(n_points * dim):
            x = view.action.points[i // dim, i % dim, run]
            trace.now[run] += abs(x) + x * uniform(key, 2 + i)  # no term is negative

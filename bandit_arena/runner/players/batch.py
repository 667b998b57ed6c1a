"""Plays a `BatchAgent` or a `BatchAdversary`, and checks that no row depends on another."""

import zlib
from typing import Any

import numpy as np

from bandit_agents.agent import probabilities_of
from bandit_agents.batched.agent import BatchAgent
from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.kernels import KernelPlayer
from bandit_arena.runner.players.player import Progress, Stopped
from bandit_arena.runner.players.python import MAX_FOLLOWED_ARMS, PythonPlayer, no_mixture
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.rows import Rows
from bandit_arena.runner.players.seats.seat import Seat
from bandit_envs.engine import seed_keys
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.rows import foreign_generator, rows_for
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.wrappers.regret import open_ledger

PROBED_ROUNDS = 512  # for which a run is played both alone and beside others
PROBED_SEEDS = 16
BESIDE_PYTHON = 32  # runs at a time against a plain adversary, each of which has its own copy


class RowsPlayer(PythonPlayer):
    """A player for whom a user's code holds several runs in the rows of its arrays."""

    shares_rows = True

    def replayed_rounds(self, n_seeds: int) -> int:
        batches = n_seeds // self.batch_width(n_seeds, 1)  # one seed costs as much as a batch
        return max(2**11, self.scored.rounds * batches // 10)

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        if not replay:
            return [self.record_copy(seeds, rounds, progress, logging=True).piece(rounds)]
        trace = self.record_copy(seeds, rounds, progress).trace(rounds)
        if self.minds_its_neighbours(seeds[0], min(rounds, PROBED_ROUNDS), progress):
            trace[-1] = np.nan  # which agrees with no run
        return [trace]

    def record_copy(
        self, seeds: list[int], rounds: int, progress: Progress, logging: bool = False
    ) -> Recording:
        # Seeding any other generator by the whole batch makes its use show in the replay.
        with isolated(self.snapshot, sum(seeds), logging) as own:
            agent, env, *_ = own.roots
            self.scored.pad_adversary(env)
            return self.record(agent, env, seeds, rounds, progress)

    def minds_its_neighbours(self, seed: int, rounds: int, progress: Progress) -> bool:
        """Whether other seeds in the batch change a run, if only in a probability's last digit.

        The batches have one shape and the run has one row, so rounding gives no honest difference.
        """

        def first_run(n_seeds: int) -> tuple[bytes, int]:
            nearby = range(seed, seed + n_seeds * len(self.scored.spec.members))
            recording = self.record_copy(
                self.scored.groups([*nearby])[0][:n_seeds], rounds, progress
            )
            return recording.trace(rounds).tobytes(), recording.digits

        alone = first_run(1)
        try:
            beside = first_run(self.batch_width(PROBED_SEEDS, 1))
        except Stopped:
            raise
        except Exception:  # on a seed that nobody asked for
            return False
        return beside != alone and first_run(1) == alone  # else its digits vary by themselves


class KernelsOnRows(RowsPlayer, KernelPlayer):
    """A reference agent against a `BatchAdversary`."""

    def batch_width(self, runs: int, shares: int) -> int:
        return min(runs, self.scored.adversarys_rows)


class BatchPlayer(RowsPlayer):
    """A `BatchAgent` on a plain game."""

    def batch_width(self, runs: int, shares: int) -> int:
        scored = self.scored
        limit = scored.adversarys_rows or (runs if scored.compiled else BESIDE_PYTHON)
        return min(runs, limit, rows_for(self.agent, scored.cells))

    def record(
        self, agent: Any, env: Any, seeds: list[int], rounds: int, progress: Progress
    ) -> Recording:
        episode = Episode(game_of(env).game_spec, seed_keys(seeds))
        kind = self.scored.kind
        ledger = open_ledger(episode, kind, self.scored.wanted_checkpoints, reads_view=True)
        recording = Recording.attached(seeds, episode, ledger)
        held = Snapshot([agent]).generators  # those from before start() serve the whole batch
        rows = Rows(agent, episode, rows_for(agent, self.scored.cells), self.label)
        untouched = None
        marks = set(ledger.marks.tolist())
        for t in range(rounds):
            progress.reach(t)
            rows.choose()
            if kind.needs_distribution and not rows.publish():
                raise no_mixture(agent, kind)
            episode.advance()
            rows.learn()
            if rounds <= PROBED_ROUNDS or episode.round in marks:
                follow_first_run(agent, recording, episode.round in marks)
            rows.docket.show_advice()
            untouched = untouched or states_of(held)  # libraries have loaded by now
        if states_of(held) != untouched:
            raise foreign_generator(self.label)
        return recording

    def seat(self, episode: Episode, recording: Recording, publishes: bool) -> Seat:
        with isolated(self.snapshot, sum(recording.seeds), not recording.is_replay) as own:
            agent = own.roots[0]
            rows = Rows(agent, episode, rows_for(agent, self.scored.cells), self.label)
        return rows.seat(own, recording.seeds, publishes)


def follow_first_run(agent: BatchAgent, recording: Recording, at_checkpoint: bool) -> None:
    offered = probabilities_of(agent)
    if np.shape(offered) != (agent.runs, agent.rules.size):
        return
    recording.digits = zlib.crc32(offered[0].tobytes(), recording.digits)
    if at_checkpoint and agent.rules.size <= MAX_FOLLOWED_ARMS:
        recording.probabilities.append(offered[0].copy())


def plays_in_rows(agent: Any) -> bool:
    """Whether it is a `BatchAgent` whose `start`, `choose` and `learn` are all there is to it."""
    return isinstance(agent, BatchAgent) and all(
        getattr(getattr(agent, name), "__func__", None) is getattr(BatchAgent, name)
        for name in ("reset", "act", "update")
    )

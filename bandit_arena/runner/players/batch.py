"""Plays a `BatchAgent` or a `BatchAdversary`, and checks that no row depends on another."""

import copy
import zlib
from typing import Any

import numpy as np

from bandit_agents.agent import probabilities_of
from bandit_agents.batched.agent import BatchAgent
from bandit_agents.batched.rounds import RowsDocket
from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.kernels import KernelPlayer
from bandit_arena.runner.players.player import Progress, Stopped
from bandit_arena.runner.players.python import MAX_FOLLOWED_ARMS, PythonPlayer, no_mixture
from bandit_arena.runner.players.recording import Recording
from bandit_envs.engine import seed_keys
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.rows import Padding, foreign_generator, rows_for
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
            recording = self.record_copy([*range(seed, seed + n_seeds)], rounds, progress)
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
        rules = self.scored.rules
        keys = seed_keys(seeds)
        episode = Episode(game_of(env).game_spec, keys)
        ledger = open_ledger(episode, self.scored.kind)
        recording = Recording.attached(seeds, episode, ledger)
        padding = Padding(len(seeds), rows_for(agent, self.scored.cells))
        held = Snapshot([agent]).generators  # those from before start() serve the whole batch
        agent._begin(agent.check_game(copy.deepcopy(rules)), padding.filled(keys))
        rounds_played = RowsDocket(episode, agent, padding)
        rounds_played.show_advice()
        agent.start()
        untouched = None
        for t in range(rounds):
            progress.reach(t)
            chosen = padding.real(agent._choose_rows(), self.label)
            episode.actions[:] = episode.game.spec.actions.checked_batch(chosen)
            if self.scored.kind.name == "mixture":
                ledger.mixture.probabilities[:] = mixtures_of(agent)[: len(seeds)].T
            rounds_played.note_draw()
            episode.advance()
            for feedback in rounds_played.arrivals():
                agent._learn_rows(feedback)
            if rounds <= PROBED_ROUNDS or episode.round % ledger.stride == 0:
                follow_first_run(agent, recording, episode.round % ledger.stride == 0)
            rounds_played.show_advice()
            untouched = untouched or states_of(held)  # libraries have loaded by now
        if states_of(held) != untouched:
            raise foreign_generator(self.label)
        return recording


def mixtures_of(agent: BatchAgent) -> Any:
    offered = probabilities_of(agent)
    if offered is None:
        raise no_mixture(agent)
    return agent.rules.actions.checked_chances("Each row of probabilities", offered, agent.runs)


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

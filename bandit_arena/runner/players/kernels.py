"""A reference agent on a plain game, which plays many seeds at once on its kernels."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.late.inbox import Inbox, late_view
from bandit_agents.sleeping import Reduction, as_if_all_awake, redraw
from bandit_agents.steps.scores import publish_choice
from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.player import Progress
from bandit_arena.runner.players.python import MAX_FOLLOWED_ARMS, PythonPlayer
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.seat import Seat
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.arrays import Floats, Ints, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Program, Stage, kernel, seed_keys
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.observations import schedule_of
from bandit_envs.regret.books import Mixture
from bandit_envs.regret.ledger import Ledger

BLOCK_CELLS = 2**23  # some milliseconds of our kernels' work, after which a thread looks up
BLOCK_SECONDS = 0.02  # the same for a user's compiled code, whose pace must be measured
VECTOR_RUNS = 32  # the kernels' inner loops take this many runs in a stride
CACHED_CELLS = 2**14  # runs times cells that keep a batch in a core's own cache
KEPT_CELLS = 2**23  # that a batch holds back under a delay
ALONE_CELLS = 2**12  # from here on no batch fits that cache


class Moves(NamedTuple):
    """The agent's stages before the game's, and after the ledger's."""

    choose: Sequence[Stage]
    learn: Sequence[Stage]
    finish: Callable[[], None] = lambda: None  # completes the recording


class KernelPlayer(PythonPlayer):
    @property
    def threaded(self) -> bool:
        return self.scored.compiled

    @property
    def cells(self) -> int:
        own = 0 if self.is_users else self.agent.cells(self.scored.rules)
        return max(self.scored.cells, own)

    @property
    def has_one_run(self) -> bool:
        """Whether every seed gives the same run, as when a rule with no draws plays data."""
        scored = self.scored
        is_fixed = isinstance(scored.spec.adversary, Recorded) and not scored.rules.wakes_experts
        return is_fixed and not self.runs_users_code and not self.agent.is_randomised(scored.rules)

    def batch_width(self, runs: int, shares: int) -> int:
        if not self.threaded:
            return 1
        if self.has_one_run:
            return runs
        cells = self.cells
        rounds = self.scored.rounds
        if cells >= ALONE_CELLS or (cells >= 24 and runs < 8 * shares):
            return 1  # a batch of one vectorises along the arms instead
        kept = cells * self.scored.longest_delay
        if kept * VECTOR_RUNS > KEPT_CELLS:
            return max(1, min(runs, KEPT_CELLS // kept))
        widest = min(max(CACHED_CELLS // cells, VECTOR_RUNS), 128 if rounds >= 1000 else 1024)
        widest = VECTOR_RUNS if kept > CACHED_CELLS // 8 else widest
        count = math.ceil(runs / widest)
        if runs * rounds * cells > 10**6:
            count = shares * math.ceil(count / shares)
        width = math.ceil(runs / count)
        return VECTOR_RUNS * math.ceil(width / VECTOR_RUNS) if width > VECTOR_RUNS else width

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        if not self.threaded:
            return super().play(seeds, rounds, progress, replay)
        if self.has_one_run and len(seeds) > 1 and not replay:
            (piece,) = self.play(seeds[:1], rounds, progress, replay)
            return [piece.repeated(seeds)]
        if self.scored.has_users_adversary:  # which takes its state in when the batch is made
            with isolated(self.snapshot, seeds[0]) as own:
                game = GameBatch(game_of(own.roots[1]).game_spec, seed_keys(seeds))
        else:
            game = GameBatch(self.scored.spec, seed_keys(seeds))
        return [
            self.record_game(self.agent, game, seeds, rounds, progress, replay).result(
                rounds, replay
            )
        ]

    def record(
        self, agent: Any, env: Any, seeds: list[int], rounds: int, progress: Progress
    ) -> Recording:
        game = GameBatch(game_of(env).game_spec, seed_keys(seeds))
        return self.record_game(agent, game, seeds, rounds, progress)

    def record_game(
        self,
        agent: Any,
        game: GameBatch,
        seeds: list[int],
        rounds: int,
        progress: Progress,
        replay: bool = False,
    ) -> Recording:
        mixture = Mixture(game.view.probabilities)
        ledger = Ledger(game, self.scored.kind, mixture, self.scored.wanted_checkpoints)
        recording = Recording(seeds, ledger, traced=self.runs_users_code)
        recording.is_replay = replay
        passed = int((ledger.marks <= rounds).sum())
        followed = passed if self.scored.rules.size <= MAX_FOLLOWED_ARMS else 0
        moves = self.moves(agent, game, recording, followed)
        stages = [
            *game.showing,
            *moves.choose,
            *game.stages,
            *ledger.stages,
            *recording.stages,
            *moves.learn,
        ]
        self.run(Program(stages, self.threaded), len(seeds), rounds, progress)
        moves.finish()
        return recording

    def seat(self, episode: Episode, recording: Recording, publishes: bool) -> Seat:
        game = episode.game
        moves = self.moves(self.agent, game, recording, 0, publishes)
        return Seat([*game.showing, *moves.choose], game.stages, moves.learn, moves.finish)

    def moves(
        self, agent: Any, game: GameBatch, recording: Recording, rows: int, publishes: bool = False
    ) -> Moves:
        """`rows` is the number of checkpoints at which to keep the first run's probabilities."""
        rules = self.scored.rules
        view = late_view(game.view) if rules.delay else game.view
        kernels = agent.ready(rules, view, game.keys)
        publishes |= self.scored.kind.needs_distribution or rules.wakes_experts or bool(rules.delay)
        choose = [*(kernels.publish if publishes else ()), *kernels.choose]
        learn = list(kernels.learn)
        if self.scored.rules.wakes_experts:
            reduction = Reduction.of(rules, game.runs)
            choose += [] if kernels.publish else [Stage(publish_choice, game.view)]
            choose.append(Stage(redraw, reduction, game.view))
            learn.insert(0, Stage(as_if_all_awake, reduction, game.view))
        if rules.delay:
            learn = Inbox.of(schedule_of(rules), view).around(learn, view)
        if kernels.publish and rows:
            recording.probabilities = zeros(rows, rules.size)
            passed = zeros(1, dtype=np.int64)
            keep = Stage(keep_probabilities, game.view, passed, recording.probabilities)
            learn += [stage.only_at(recording.ledger.marks) for stage in [*kernels.publish, keep]]
        return Moves(choose, learn)

    def run(self, program: Program, runs: int, rounds: int, progress: Progress) -> None:
        longest = max(1, BLOCK_CELLS // ((self.cells + 10) * max(runs, 8)))
        block = 1 if self.runs_users_code else longest
        start = 0
        while start < rounds:
            progress.reach(start)
            stop = min(start + block, rounds)
            began = time.perf_counter()
            try:
                program.run(start, stop)
            finally:
                progress.round = program.failed_round or start
            start = stop
            if program.compiled and self.runs_users_code:
                quick = time.perf_counter() - began < BLOCK_SECONDS
                block = min(4 * block, longest) if quick else max(block // 2, 1)


@kernel
def keep_probabilities(t: int, view: PlayerView, passed: Ints, followed: Floats) -> None:
    for arm in range(followed.shape[1]):
        followed[passed[0], arm] = view.probabilities[arm, 0]
    passed[0] += 1

"""A reference agent on a plain game, which plays many seeds at once on its kernels."""

import math
from typing import Any

from bandit_arena.runner.players.player import Progress
from bandit_arena.runner.players.python import MAX_FOLLOWED_ARMS, PythonPlayer
from bandit_arena.runner.players.recording import Recording
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Program, Stage, kernel, seed_keys
from bandit_envs.envs.single import game_of
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.books import Mixture
from bandit_envs.regret.ledger import Ledger

BLOCK_CELLS = 2**23  # some milliseconds of work, after which a thread looks up
VECTOR_RUNS = 32  # the kernels' inner loops take this many runs in a stride
CACHED_CELLS = 2**14  # runs times cells that keep a batch in a core's own cache
ALONE_CELLS = 2**12  # from here on no batch fits that cache


class KernelPlayer(PythonPlayer):
    @property
    def threaded(self) -> bool:
        return self.scored.compiled

    def batch_width(self, runs: int, shares: int) -> int:
        if not self.threaded:
            return 1
        cells = self.scored.cells
        rounds = self.scored.rounds
        if cells >= ALONE_CELLS or (cells >= 24 and runs < 8 * shares):
            return 1  # a batch of one vectorises along the arms instead
        widest = min(max(CACHED_CELLS // cells, VECTOR_RUNS), 128 if rounds >= 1000 else 1024)
        count = math.ceil(runs / widest)
        if runs * rounds * cells > 10**6:
            count = shares * math.ceil(count / shares)
        width = math.ceil(runs / count)
        return VECTOR_RUNS * math.ceil(width / VECTOR_RUNS) if width > VECTOR_RUNS else width

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        if not self.threaded:
            return super().play(seeds, rounds, progress, replay)
        return [self.record(self.agent, self.scored.env, seeds, rounds, progress).piece(rounds)]

    def record(
        self, agent: Any, env: Any, seeds: list[int], rounds: int, progress: Progress
    ) -> Recording:
        keys = seed_keys(seeds)
        rules = self.scored.rules
        game = GameBatch(game_of(env).game_spec, keys)
        ledger = Ledger(game, self.scored.kind, Mixture(game.view.probabilities))
        recording = Recording(seeds, ledger, traced=not self.scored.compiled)
        kernels = agent.ready(rules, game.view, keys)
        publish = kernels.publish if self.scored.kind.name == "mixture" else ()
        stages = [*publish, *kernels.choose, *game.stages, *ledger.stages, *recording.stages]
        stages += kernels.learn
        if kernels.publish and rules.size <= MAX_FOLLOWED_ARMS and rounds >= ledger.stride:
            recording.probabilities = zeros(rounds // ledger.stride, rules.size)
            keep = Stage(keep_probabilities, game.view, ledger.stride, recording.probabilities)
            stages += [stage.at_intervals(ledger.stride) for stage in [*kernels.publish, keep]]
        program = Program(stages, self.threaded)
        cells = (self.scored.cells + 10) * max(len(seeds), 8)
        block = max(1, BLOCK_CELLS // cells) if program.compiled else 1
        for start in range(0, rounds, block):
            progress.reach(start)
            program.run(start, min(start + block, rounds))
        return recording


@kernel
def keep_probabilities(t: int, view: PlayerView, stride: int, followed: Floats) -> None:
    for arm in range(followed.shape[1]):
        followed[t // stride, arm] = view.probabilities[arm, 0]

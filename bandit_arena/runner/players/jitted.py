"""A user's agent under `@jit`, which plays many seeds at once in the compiled loop."""

import dataclasses
import math
from typing import Any

from bandit_agents.agent import reset_apart
from bandit_agents.jitted import steps
from bandit_agents.jitted.hand import compiler_for
from bandit_agents.late.decisions import reads_probability
from bandit_agents.late.inbox import Inbox, late_view
from bandit_arena.runner.guarding import generators_guarded, own_copy
from bandit_arena.runner.players.draws import Draws
from bandit_arena.runner.players.kernels import KernelPlayer, Moves
from bandit_arena.runner.players.python import no_mixture
from bandit_arena.runner.players.recording import Recording
from bandit_envs.engine import Stream, stream
from bandit_envs.feedback.base import MODELS
from bandit_envs.feedback.delay import Schedule
from bandit_envs.game.batch import GameBatch
from bandit_envs.translation.errors import JitError
from bandit_envs.translation.runs import stages_for

WIDEST = 32  # runs at a time. The game's kernels gain little from more, and the agent's nothing.


@dataclasses.dataclass(eq=False)
class JitPlayer(KernelPlayer):
    def batch_width(self, runs: int, shares: int) -> int:
        width = min(super().batch_width(runs, shares), WIDEST)
        return min(width, math.ceil(runs / shares))

    def moves(
        self, agent: Any, game: GameBatch, recording: Recording, rows: int, publishes: bool = False
    ) -> Moves:
        rules = self.scored.rules
        mixture = self.scored.kind.needs_distribution
        reads = reads_probability(type(agent)) and not rules.convex
        view = late_view(game.view) if reads or rules.delay else game.view
        shared = steps.Shared.of(rules, MODELS[agent.feedback_needed(rules)], view, rows)
        publishes = publishes or mixture or reads
        wanted = steps.MIXTURE_STEPS if publishes else steps.STEPS
        compiler = compiler_for(agent, shared, wanted)
        runs = []
        draws = {}
        keys = stream(game.keys, Stream.PLAYERS_GENERATORS).tolist()
        with generators_guarded():
            for seed, key in zip(recording.seeds, keys, strict=True):
                with own_copy(self.snapshot, key, not recording.is_replay) as own:
                    copied = own.roots[0]
                    reset_apart(copied, self.scored.env, seed)
                    if seed in self.audited_seeds:
                        draws[seed] = Draws(copied)
                    runs.append(compiler.compile(copied))
        admit, counts = game.spec.actions.admitting(game.view.action)
        choose = [*stages_for(runs, steps.choose, shared), *admit]
        if publishes:
            try:
                choose += stages_for(runs, steps.publish, shared)
            except JitError as error:
                if mixture or getattr(copied, "probabilities", None) is not None:
                    raise (
                        error
                        if hasattr(copied, "probabilities")
                        else no_mixture(agent, self.scored.kind)
                    ) from None
        learn = stages_for(runs, steps.learn, shared)
        if reads or rules.delay:
            schedule = Schedule.of(rules.delay or 0, rules.known("horizon"))
            learn = Inbox.of(schedule, view, shared.round).around(learn, view)
        if rows and runs[0].offers(steps.follow):
            learn += stages_for(runs[:1], steps.follow, shared, at=recording.ledger.marks)

        def finish() -> None:
            recording.probabilities = shared.followed[: shared.n_followed[0]]
            recording.drawn_from = [one.first_states() for one in draws.values()]
            if "n_projected" in counts:
                recording.projected = counts["n_projected"].rounds

        return Moves(choose, learn, finish)

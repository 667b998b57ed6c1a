"""Which kind of player an agent makes."""

from typing import Any

from bandit_agents.compiled import is_reference
from bandit_agents.jitted.agent import Jitted
from bandit_arena.runner.players.batch import BatchPlayer, KernelsOnRows, plays_in_rows
from bandit_arena.runner.players.kernels import KernelPlayer
from bandit_arena.runner.players.models.model import ModelPlayer
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.python import PythonPlayer
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.feedback.base import MODELS


def player_for(label: str, agent: Any, scored: ScoredGame) -> Player:
    if isinstance(agent, Trained):
        if scored.rules.wakes_experts:
            raise ValueError(
                f"{label} sees only observations, which do not say who is awake. Play it on "
                "OnlineConvex-v0, or write it as an Agent."
            )
        return ModelPlayer(label, agent.fitted(scored), scored)
    if scored.rules.wakes_experts and not is_reference(agent):
        return PythonPlayer(label, agent, scored)  # whose `act` and `update` hold the reduction
    if scored.plain and plays_in_rows(agent):
        return BatchPlayer(label, agent, scored)
    if (
        isinstance(agent, Jitted)
        and scored.plain
        and scored.compiled
        and not getattr(scored.spec.actions, "strict", False)
    ):
        from bandit_arena.runner.players.jitted import JitPlayer  # the translator is slow to import

        return JitPlayer(label, agent, scored)
    if not is_reference(agent):
        return PythonPlayer(label, agent, scored)
    rules = agent.check_game(scored.rules)
    if scored.kind.needs_distribution and not agent.kernels(rules, agent.lone_view(rules)).publish:
        raise scored.kind.lacking(f"a distribution, and {label} has none")
    # Kernels read the game's own arrays, in which they expect just their own fields.
    fields = MODELS[agent.feedback_needed(rules)].revealed()
    batched = scored.plain and fields in ([], rules.model.revealed())
    if batched and scored.adversarys_rows:
        return KernelsOnRows(label, agent, scored)
    return (KernelPlayer if batched else PythonPlayer)(label, agent, scored)

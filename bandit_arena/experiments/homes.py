"""Which game an agent was made for."""

import contextlib
from typing import Any

import gymnasium

from bandit_agents.agent import reset_apart
from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs.feedback.base import MODELS
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.registry import GAMES, id_for
from bandit_envs.regret.kinds import RegretKind


def home_id(agent: Any) -> str:
    """The id that gives just the feedback that `agent` needs, and whose actions it can play."""
    if isinstance(agent, Trained):
        return next((id for id in GAMES if model_size(agent, id)), "AdversarialBandit-v0")
    ids = [id for id, game in GAMES.items() if game.feedback == agent.needs] or [id_for(False)]
    return max(ids, key=lambda id: progress(agent, gymnasium.make(id)))


def progress(agent: Any, env: Any) -> int:
    """How many of reset and the first act succeed. An agent for other games can fail in any way."""
    done = 0
    with contextlib.suppress(Exception), isolated(Snapshot([agent]), seed=0) as own:
        (player,) = own.roots
        reset_apart(player, env, seed=0)
        done = 1
        player.act(env.reset(seed=0)[0])
        done = 2
    return done


def can_play(agent: Any, env: Any) -> bool:
    if not isinstance(agent, Trained):
        return progress(agent, env) == 2
    try:
        agent.fitted(ScoredGame(env, RegretKind()))
    except ValueError:
        return False
    return True


def model_size(agent: Any, id: str) -> int | None:
    """The number of arms or dimensions at which an SB3 model fits `id`, if it does."""
    space = getattr(agent.model, "action_space", None) if isinstance(agent, Trained) else None
    game = GAMES[id]
    if space is None:
        return None
    size = int(space.n) if hasattr(space, "n") else space.shape[0] // MODELS[game.feedback].n_points
    try:
        agent.fit_to(ScoredGame(remade(id, **{game.size_keyword: size}), RegretKind()))
    except ValueError:
        return None
    return int(size)


def accepts(agent: Any, env: Any) -> bool:
    """Whether the agent is willing to play `env`. It declines by raising ValueError in `start`."""
    try:
        with isolated(Snapshot([agent]), seed=0) as own:
            reset_apart(own.roots[0], env, seed=0)
    except Exception as error:  # any other is a bug, which playing will report in its place
        return not isinstance(error, ValueError)
    return True

"""The check for weights that overflow, vanish or stick in a long run."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.batched.agent import lone_probabilities
from bandit_agents.compiled import is_reference
from bandit_agents.jitted.agent import Jitted
from bandit_arena.experiments.checking.episodes import (
    SHORT,
    twin,
)
from bandit_arena.experiments.checking.findings import (
    OVERFLOW,
    Fault,
)
from bandit_arena.experiments.compare import compare
from bandit_envs.adversaries import Table
from bandit_envs.envs.single import game_of
from bandit_envs.rules import Rules

LONG = 1_000_000  # its horizon
PROBE = 100  # rounds at the end of a long run, which show whether it still learns


def check_long_runs(agent: Agent, env: Any) -> str:
    """Weights drift fastest when every loss is 0, or every loss is 1."""
    rules = game_of(env).rules
    if rules.n_points or rules.n_experts or rules.delay or is_reference(agent):
        horizon = LONG if is_reference(agent) or isinstance(agent, Jitted) else 20 * SHORT
        compare([agent], gymnasium.make(env.spec, horizon=horizon), seeds=1)
        return f"survived {horizon:,} rounds"
    for loss in (1.0, 0.0):
        # A short game's large rate, kept up for long, drifts as far as a million rounds would.
        # That is no fair game, so it only decides whether to play one.
        hurried = dataclasses.replace(rules, n_arms=2, horizon=125)
        try:
            endure(agent, hurried, 20 * SHORT, loss)
        except Exception:
            endure(agent, dataclasses.replace(hurried, horizon=LONG), LONG, loss)
    return "no overflow or underflow"


def endure(agent: Agent, rules: Rules, n_rounds: int, loss: float) -> None:
    """Play equal losses, and fail if floating-point trouble begins after a clean start."""
    player = started(agent, rules)
    trouble = list[str]()
    with np.errstate(over="call", invalid="call", call=lambda what, _: trouble.append(what)):
        for t in steady_rounds(player, [loss, loss], n_rounds - PROBE):
            if t < 100:
                harmless = set(trouble)  # such as 0/0 for an arm not yet tried
            elif new := set(trouble) - harmless:
                raise Fault(f"{new.pop()} in round {t:,}, with every loss at {loss:g}", OVERFLOW)
            else:
                trouble.clear()
    # A product of factors near 1 never reaches 0, but sticks at the smallest floats.
    if is_stuck(player) and not is_stuck(started(agent, rules)):
        raise Fault(f"it no longer learns after {t:,} rounds with every loss at {loss:g}", OVERFLOW)


def started(agent: Agent, rules: Rules) -> Any:
    player = twin(agent)
    player.reset(rules, seed=0)
    if isinstance(player, Jitted):
        player.leave_to_python()  # compiled code does not report an overflow
    return player


def steady_rounds(player: Agent, losses: list[float], n_rounds: int) -> Iterator[int]:
    """Go on playing, with the same losses in every round."""
    rules = player.rules
    env = gymnasium.make(rules.id, adversary=Table([losses], loss_bounds=rules.loss_bounds))
    observations = []  # what each arm shows
    for arm in range(len(losses)):
        env.reset(seed=0)
        observations.append(env.step(arm)[0])
    for t in range(n_rounds):
        arm = player.act()
        player.update(arm, -losses[arm], observations[arm])
        yield t


def is_stuck(player: Agent) -> bool:
    """Whether it keeps one mixed distribution while arm 0 always loses and arm 1 never does."""
    offered = [np.copy(lone_probabilities(player)) for _ in steady_rounds(player, [1, 0], PROBE)]
    return bool(offered[0].ndim and offered[0].min() > 0.25 and not np.ptp(offered, axis=0).any())

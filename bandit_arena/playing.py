"""The two ways to play an agent: many seeds at once on its kernels, or the hand-written loop."""

import copy
import threading
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.compiled import CompiledAgent
from bandit_arena.match import Lookup, Match, Piece
from bandit_envs.arrays import Floats, zeros
from bandit_envs.board import Seat
from bandit_envs.engine import Program, Stage, kernel
from bandit_envs.engine.randomness import seed_keys
from bandit_envs.game import Game
from bandit_envs.regret.ledger import Ledger

BLOCK_CELLS = 2**23  # some milliseconds of work, after which a thread looks up
MAX_FOLLOWED_ARMS = 100  # above this, action probabilities are not kept


class Stopped(Exception):
    """The work was called off."""


class Meter:
    """How far a piece has got. Another thread reads it, and may call the work off."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.round, self.stop = 0, stop

    def reach(self, round: int) -> None:
        self.round = round
        if self.stop is not None and self.stop.is_set():
            raise Stopped


def play_batch(agent: CompiledAgent, match: Match, seeds: list[int], meter: Meter) -> Piece:
    keys, rules = seed_keys(seeds), match.rules
    game = Game(match.setup, keys)
    ledger, kernels = Ledger(game, match.kind), agent.seated(rules, game.seat, keys)
    publish = kernels.publish if match.kind.name == "mixture" else ()
    stages = [*publish, *kernels.choose, *game.stages, *ledger.stages, *kernels.learn]
    followed = zeros(
        match.rounds // ledger.stride if is_followed(match, kernels.publish) else 0, rules.size
    )
    if len(followed):
        snapshot = [*kernels.publish, Stage(keep_probabilities, game.seat, ledger.stride, followed)]
        stages += [stage.at_intervals(ledger.stride) for stage in snapshot]
    program = Program(stages)
    block = (
        max(1, BLOCK_CELLS // ((match.cells + 10) * max(len(seeds), 8))) if program.compiled else 1
    )
    for start in range(0, match.rounds, block):
        meter.reach(start)
        program.run(start, min(start + block, match.rounds))
    return Piece.of(seeds, ledger, match.rounds, followed)


def is_followed(match: Match, distribution: Any) -> bool:
    return (
        match.rules.size <= MAX_FOLLOWED_ARMS and distribution is not None and len(distribution) > 0
    )


@kernel
def keep_probabilities(t: int, seat: Seat, stride: int, followed: Floats) -> None:
    for arm in range(followed.shape[1]):
        followed[t // stride, arm] = seat.probabilities[arm, 0]


def play_by_hand(agent: Agent, match: Match, seeds: list[int], meter: Meter) -> Piece:
    """The loop of the README, on copies of the agent and the env."""
    (seed,), agent, env = seeds, copy.deepcopy(agent), match.fresh_env()
    if isinstance(env.probabilities, Lookup):
        env.probabilities.agent = agent
    observation, _ = env.reset(seed=seed)
    agent.reset(env, seed=seed)
    episode, ledger = env.books()
    followed, done, stride = [], False, ledger.stride
    while not done:
        meter.round = episode.round
        action = agent.act(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        agent.update(action, reward, observation)
        done = terminated or truncated
        if episode.round % stride == 0:
            probabilities = getattr(agent, "probabilities", None)
            if np.shape(probabilities) == (match.rules.size,) and is_followed(match, probabilities):  # type: ignore[arg-type]
                followed.append(np.array(probabilities))
    match.check_length(episode.round)
    return Piece.of(seeds, ledger, match.rounds, followed)

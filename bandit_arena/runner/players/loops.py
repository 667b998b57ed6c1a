"""The two ways to play an agent: many seeds at once on its kernels, or the hand-written loop."""

import threading
from typing import Any

import numpy as np

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.compiled import CompiledAgent, is_reference
from bandit_arena.runner.recording import Recording
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Program, Stage, kernel
from bandit_envs.engine.randomness import seed_keys
from bandit_envs.envs.single import game_of
from bandit_envs.game.batch import GameBatch
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation import Snapshot
from bandit_envs.regret.ledger import Ledger, Mixture

BLOCK_CELLS = 2**23  # some milliseconds of work, after which a thread looks up
MAX_FOLLOWED_ARMS = 100  # above this, action probabilities are not kept


class Stopped(Exception):
    """The work was called off."""


class Progress:
    """How far a piece has got. Another thread reads it, and may call the work off."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.round, self.stop = 0, stop

    def reach(self, round: int) -> None:
        self.round = round
        if self.stop is not None and self.stop.is_set():
            raise Stopped


def play_batch(
    agent: CompiledAgent,
    env: Any,
    scored: ScoredGame,
    seeds: list[int],
    rounds: int,
    progress: Progress,
) -> Recording:
    keys, rules = seed_keys(seeds), scored.rules
    game = GameBatch(game_of(env).setup, keys)
    ledger = Ledger(game, scored.kind, Mixture(game.view.probabilities))
    recording = Recording(seeds, ledger, traced=not scored.compiled)
    kernels = agent.ready(rules, game.view, keys)
    publish = kernels.publish if scored.kind.name == "mixture" else ()
    stages = [*publish, *kernels.choose, *game.stages, *ledger.stages, *recording.stages]
    stages += kernels.learn
    if kernels.publish and rules.size <= MAX_FOLLOWED_ARMS and rounds >= ledger.stride:
        recording.probabilities = zeros(rounds // ledger.stride, rules.size)
        keep = Stage(keep_probabilities, game.view, ledger.stride, recording.probabilities)
        stages += [stage.at_intervals(ledger.stride) for stage in [*kernels.publish, keep]]
    program = Program(stages)
    cells = (scored.cells + 10) * max(len(seeds), 8)
    block = max(1, BLOCK_CELLS // cells) if program.compiled else 1
    for start in range(0, rounds, block):
        progress.reach(start)
        program.run(start, min(start + block, rounds))
    return recording


@kernel
def keep_probabilities(t: int, view: PlayerView, stride: int, followed: Floats) -> None:
    for arm in range(followed.shape[1]):
        followed[t // stride, arm] = view.probabilities[arm, 0]


def play_by_hand(
    agent: Agent, env: Any, scored: ScoredGame, seeds: list[int], rounds: int, progress: Progress
) -> Recording:
    """The loop of the README. The agent and the env are this run's own copies."""
    (seed,) = seeds
    env = scored.tracked(env, lambda: mixture_of(agent))
    observation, _ = env.reset(seed=seed)
    reset_apart(agent, env, seed)
    episode, ledger = env.books()
    recording = Recording(seeds, ledger)
    episode.attach(recording.stages)
    followed = []
    last_round = rounds if rounds < scored.rounds else None  # a whole run ends when the env says so
    done = False

    action = agent.act(observation)
    held = Snapshot([] if is_reference(agent) else [agent])
    generators = held.generators
    first_states = states_of(generators)
    while not done:
        observation, reward, terminated, truncated, _ = env.step(action)
        agent.update(action, reward, observation)
        if not scored.plain:
            recording.note_reward(reward)
        if episode.round % ledger.stride == 0 and scored.rules.size <= MAX_FOLLOWED_ARMS:
            probabilities = getattr(agent, "probabilities", None)
            if np.shape(probabilities) == (scored.rules.size,):  # type: ignore[arg-type]
                followed.append(np.array(probabilities))
        done = terminated or truncated or episode.round == last_round
        if not done:
            progress.round = episode.round
            action = agent.act(observation)

    check_length(episode.round, rounds)
    recording.probabilities = followed
    recording.projected = episode.projected.rounds
    pairs = zip(first_states, states_of(generators), strict=True)
    recording.drawn_from = [first for first, last in pairs if first != last]
    for inner in held.objects:  # its random numbers come from its seed, and from no generator
        if inner is not agent and isinstance(inner, CompiledAgent) and inner.has_drawn():
            recording.drawn_from.append(str(inner._episode_keys))
    return recording


def mixture_of(agent: Agent) -> Any:
    probabilities = getattr(agent, "probabilities", None)
    if probabilities is None:
        raise ValueError(f"Mixture regret needs {agent}.probabilities. Use kind='realised'.")
    return probabilities() if callable(probabilities) else probabilities


def check_length(played: int, rounds: int) -> None:
    if played != rounds:
        raise ValueError(
            f"A wrapper made the episode last {played} rounds, not {rounds}, so runs "
            "cannot be compared. To shorten it, use `horizon` or a TimeLimit."
        )

"""Plays a trained model, with one forward pass for a whole batch of seeds."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_arena.runner.guarding import isolated, players_key
from bandit_arena.runner.players.loops import Progress, check_length
from bandit_arena.runner.players.trained import Trained
from bandit_arena.runner.recording import Recording
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.engine.randomness import Stream, seed_keys, stream
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation import Isolated, Snapshot
from bandit_envs.wrappers.regret import open_ledger
from bandit_envs.wrappers.statistics import VECTOR_TWINS

# Every batch is filled up to this many rows, since a network's last digits depend on its shape.
MODEL_RUNS = 128

Predict = Callable[[int, Any, Any, Any], tuple[Any, Any]]


def play_trained(
    snapshot: Snapshot, scored: ScoredGame, seeds: list[int], rounds: int, progress: Progress
) -> list[Recording]:
    """Play side by side. If the model draws random numbers itself, each run must be alone."""
    together = play_rows(snapshot, scored, seeds, MODEL_RUNS, rounds, progress)
    if together:
        return together
    return [
        one for seed in seeds for one in play_rows(snapshot, scored, [seed], 1, rounds, progress)
    ]


def play_rows(
    snapshot: Snapshot,
    scored: ScoredGame,
    seeds: list[int],
    rows: int,
    rounds: int,
    progress: Progress,
) -> list[Recording]:
    """The runs of `seeds`, or none if several rows turn out to share a random generator."""
    padded = np.arange(rows) % len(seeds)
    with isolated(snapshot, seeds[0]) as own, predictor(own.roots[0], seeds, padded) as predict:
        entry, env = own.roots[:2]
        untouched = states_of(own.generators)
        native = scored.plain and (entry.wrapper is None or entry.wrapper in VECTOR_TWINS)
        games: NativeGames | WrappedGames
        if native:
            games = NativeGames(entry, env, scored, seeds)
        else:
            games = WrappedGames(snapshot, scored, seeds)
        state = None
        for t in range(rounds):
            progress.reach(t)
            observations = games.observations[padded]
            if entry.normalize is not None:
                observations = entry.normalize.normalize_obs(observations)
            actions, state = predict(t, observations, state, np.full(rows, t == 0))
            games.step(np.asarray(actions)[: len(seeds)])
            if rows > 1 and t in (0, rounds - 1) and states_of(own.generators) != untouched:
                return []
        return games.recordings(rounds)


@contextlib.contextmanager
def predictor(entry: Trained, seeds: list[int], padded: Any) -> Iterator[Predict]:
    if not entry.is_sb3:
        yield lambda t, observations, state, starts: entry.model.predict(
            observations, state=state, episode_start=starts, deterministic=entry.deterministic
        )
        return
    from bandit_arena.runner.players.sampling import Sampler  # it imports PyTorch

    keys = stream(seed_keys(seeds), Stream.AGENT)[padded]
    sampler = Sampler(entry.model, keys, entry.deterministic)
    with sampler.installed():
        yield sampler.predict


class NativeGames:
    def __init__(self, entry: Trained, env: Any, scored: ScoredGame, seeds: list[int]) -> None:
        self.episode = Episode(game_of(env).setup, seed_keys(seeds))
        self.recording = Recording(seeds, open_ledger(self.episode, scored.kind))
        self.recording.projected = self.episode.projected.rounds
        self.episode.attach(self.recording.stages)
        self.memory = None
        if entry.wrapper is not None:
            sums_type = VECTOR_TWINS[entry.wrapper].sums_type
            self.memory = sums_type(scored.rules, len(seeds), env.observation_space)
        self.look()

    def look(self) -> None:
        screen = self.episode.screen.observations
        self.observations = self.memory.see(screen) if self.memory else screen

    def step(self, actions: Any) -> None:
        self.episode.submit(self.episode.checked(actions, len(self.observations)))
        self.episode.advance()
        self.look()

    def recordings(self, rounds: int) -> list[Recording]:
        return [self.recording]


class WrappedGames:
    """A Gymnasium env for each seed, so that any wrapper is honoured."""

    def __init__(self, snapshot: Snapshot, scored: ScoredGame, seeds: list[int]) -> None:
        self.runs = [WrappedGame(snapshot.copy(players_key(one)), scored, one) for one in seeds]
        self.observations = np.array([run.observation for run in self.runs])

    def step(self, actions: Any) -> None:
        for run, action in zip(self.runs, actions, strict=True):
            run.own.call(run.step, action)
        self.observations = np.array([run.observation for run in self.runs])

    def recordings(self, rounds: int) -> list[Recording]:
        for run in self.runs:
            check_length(run.episode.round, rounds)
        return [run.recording for run in self.runs]


class WrappedGame:
    def __init__(self, own: Isolated, scored: ScoredGame, seed: int) -> None:
        self.own = own
        with own as (entry, env, *_):
            tracked = scored.tracked(env)
            self.env = entry.wrapper(tracked) if entry.wrapper else tracked
            self.observation, _ = self.env.reset(seed=seed)
        self.episode, ledger = tracked.books()
        self.recording = Recording([seed], ledger)
        self.recording.projected = self.episode.projected.rounds
        self.episode.attach(self.recording.stages)

    def step(self, action: Any) -> None:
        self.observation, reward, *_ = self.env.step(action)
        self.recording.note_reward(reward)

"""Plays a trained model, with one forward pass for a whole batch of seeds."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_arena.runner.guarding import isolated, players_key
from bandit_arena.runner.players.models.predictor import MODEL_RUNS, Predictor
from bandit_arena.runner.players.models.seated import ModelSeat, NativeSight, place
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.players.player import Player, Progress
from bandit_arena.runner.players.python import check_length
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.seat import Seat
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.core import PlayerView
from bandit_envs.engine import seed_keys
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.isolated import Isolated
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.wrappers.regret import open_ledger
from bandit_envs.wrappers.statistics import VECTOR_TWINS


class ModelPlayer(Player):
    shares_rows = True

    def unchanging(self) -> list[Any]:
        return [*super().unchanging(), *self.agent.unchanging()]

    def can_travel(self) -> bool:
        return False  # PyTorch has threads of its own

    def batch_width(self, runs: int, shares: int) -> int:
        return min(MODEL_RUNS, self.scored.adversarys_rows or MODEL_RUNS)

    def replayed_rounds(self, n_seeds: int) -> int:
        return 2**10  # one seed costs as much as a batch

    @property
    def is_native(self) -> bool:
        """Whether what it sees can be worked out for a whole batch, with no Gymnasium wrapper."""
        return self.scored.plain and self.agent.wrapper in (None, *VECTOR_TWINS)

    @functools.cached_property
    def needs_own_batch(self) -> bool:
        return not self.record([0, 1], MODEL_RUNS, 1, Progress())

    def seat(self, episode: Episode, recording: Recording, publishes: bool) -> Seat:
        return ModelSeat(self.snapshot, episode, recording.seeds, self.is_native).seat()

    def digests(self) -> dict[str, str]:
        return {"the model": fingerprint(self.agent.identity())}

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        """Play side by side. If the model draws random numbers itself, each run must be alone."""
        recordings = self.record(seeds, MODEL_RUNS, rounds, progress)
        if not recordings:
            recordings = [one for seed in seeds for one in self.record([seed], 1, rounds, progress)]
        return [recording.result(rounds, replay) for recording in recordings]

    def record(
        self,
        seeds: list[int],
        rows: int,
        rounds: int,
        progress: Progress,
        watch: Callable[[int, PlayerView, Any], None] | None = None,
    ) -> list[Recording]:
        """The runs of `seeds`, or none if several rows turn out to share a random generator.

        After each round, `watch` is given its number, the first run's view and the distributions.
        """
        with isolated(self.snapshot, seeds[0]) as own, contextlib.ExitStack() as stack:
            trained, env = own.roots[:2]
            predictor = Predictor.in_game(trained, self.scored.rules, seed_keys(seeds), rows)
            stack.enter_context(predictor.installed())
            self.scored.pad_adversary(env)
            untouched = states_of(own.generators)
            games: NativeGames | WrappedGames
            if self.is_native:
                games = NativeGames(trained, env, self.scored, seeds)
            else:
                games = WrappedGames(self.snapshot, self.scored, seeds)
            for t in range(rounds):
                progress.reach(t)
                actions, mixtures = predictor.predict(t, games.observations)
                if self.scored.kind.needs_distribution:
                    if mixtures is None:
                        raise trained.no_mixture(self.scored.kind)
                    games.offer(mixtures)
                games.step(actions)
                if watch is not None:
                    watch(t, games.recordings(t + 1)[0].ledger.game.view, mixtures)
                if rows > 1 and t in (0, rounds - 1) and states_of(own.generators) != untouched:
                    return []
            return games.recordings(rounds)


class NativeGames:
    def __init__(self, trained: Trained, env: Any, scored: ScoredGame, seeds: list[int]) -> None:
        self.episode = Episode(game_of(env).game_spec, seed_keys(seeds))
        ledger = open_ledger(self.episode, scored.kind, scored.wanted_checkpoints)
        self.recording = Recording.attached(seeds, self.episode, ledger)
        self.sight = NativeSight(trained.wrapper, self.episode)
        self.observations = self.sight.look()

    def offer(self, mixtures: Any) -> None:
        self.recording.ledger.mixture.probabilities[:] = mixtures.T

    def step(self, actions: Any) -> None:
        place(actions, self.episode)
        self.episode.advance()
        self.observations = self.sight.look()

    def recordings(self, rounds: int) -> list[Recording]:
        return [self.recording]


class WrappedGames:
    """A Gymnasium env for each seed, so that any wrapper is honoured."""

    def __init__(self, snapshot: Snapshot, scored: ScoredGame, seeds: list[int]) -> None:
        self.runs = [WrappedGame(snapshot.copy(players_key(one)), scored, one) for one in seeds]
        self.observations = np.array([run.observation for run in self.runs])

    def offer(self, mixtures: Any) -> None:
        for run, mixture in zip(self.runs, mixtures, strict=True):
            run.mixture = mixture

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
        self.mixture = None  # the distribution of the coming action
        with own as (trained, env, *_):
            tracked = scored.tracked(env, lambda: self.mixture)
            self.env = trained.wrapper(tracked) if trained.wrapper else tracked
            self.observation, _ = self.env.reset(seed=seed)
        self.episode, ledger = tracked.books()
        self.recording = Recording.attached([seed], self.episode, ledger)

    def step(self, action: Any) -> None:
        self.observation, reward, *_ = self.env.step(action)
        self.recording.note_reward(reward, self.episode.losses.item())

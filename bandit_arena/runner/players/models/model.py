"""Plays a trained model, with one forward pass for a whole batch of seeds."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_arena.runner.guarding import isolated, players_key
from bandit_arena.runner.players.models.function import FunctionPolicy, Prediction
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.players.player import Player, Progress
from bandit_arena.runner.players.python import check_length
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stream, seed_keys, stream
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.isolated import Isolated
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.rules import Rules
from bandit_envs.wrappers.regret import open_ledger
from bandit_envs.wrappers.statistics import VECTOR_TWINS

# Every batch is filled up to this many rows, since a network's last digits depend on its shape.
MODEL_RUNS = 128

Predict = Callable[[int, Any, Any, Any], Prediction]


class ModelPlayer(Player):
    shares_rows = True

    def unchanging(self) -> list[Any]:
        """An SB3 model holds its envs and buffers, which are dear to copy."""
        model = [self.agent.model] if self.agent.is_sb3 else []
        return [*super().unchanging(), self.agent.normalize, *model]

    def can_travel(self) -> bool:
        return False  # PyTorch has threads of its own

    def batch_width(self, runs: int, shares: int) -> int:
        return min(MODEL_RUNS, self.scored.adversarys_rows or MODEL_RUNS)

    def replayed_rounds(self, n_seeds: int) -> int:
        return 2**10  # one seed costs as much as a batch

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
        padded = np.arange(rows) % len(seeds)
        with (
            isolated(self.snapshot, seeds[0]) as own,
            predictor(own.roots[0], self.scored.rules, seeds, padded) as predict,
        ):
            trained, env = own.roots[:2]
            self.scored.pad_adversary(env)
            untouched = states_of(own.generators)
            native = self.scored.plain and (
                trained.wrapper is None or trained.wrapper in VECTOR_TWINS
            )
            games: NativeGames | WrappedGames
            if native:
                games = NativeGames(trained, env, self.scored, seeds)
            else:
                games = WrappedGames(self.snapshot, self.scored, seeds)
            state = None
            for t in range(rounds):
                progress.reach(t)
                observations = games.observations[padded]
                if trained.normalize is not None:
                    observations = trained.normalize.normalize_obs(observations)
                actions, state, mixtures = predict(t, observations, state, np.full(rows, t == 0))
                if self.scored.kind.name == "mixture":
                    if mixtures is None:
                        raise trained.no_mixture()
                    games.offer(mixtures[: len(seeds)])
                games.step(np.asarray(actions)[: len(seeds)])
                if watch is not None:
                    watch(t, games.recordings(t + 1)[0].ledger.game.view, mixtures)
                if rows > 1 and t in (0, rounds - 1) and states_of(own.generators) != untouched:
                    return []
            return games.recordings(rounds)


@contextlib.contextmanager
def predictor(trained: Trained, rules: Rules, seeds: list[int], padded: Any) -> Iterator[Predict]:
    keys = stream(seed_keys(seeds), Stream.AGENT)[padded]
    if trained.is_function:
        policy = FunctionPolicy(trained.model, rules, keys, trained.deterministic)
        with policy.installed():
            yield policy.predict
    elif trained.is_sb3:
        from bandit_arena.runner.players.models.sampling import Sampler  # it imports PyTorch

        sampler = Sampler(trained.model, keys, trained.deterministic)
        with sampler.installed():
            yield lambda *given: Prediction(*sampler.predict(*given))
    else:
        yield lambda t, observations, state, starts: Prediction(
            *trained.model.predict(
                observations, state=state, episode_start=starts, deterministic=trained.deterministic
            )
        )


class NativeGames:
    def __init__(self, trained: Trained, env: Any, scored: ScoredGame, seeds: list[int]) -> None:
        self.episode = Episode(game_of(env).game_spec, seed_keys(seeds))
        ledger = open_ledger(self.episode, scored.kind)
        self.recording = Recording.attached(seeds, self.episode, ledger)
        self.memory = None
        if trained.wrapper is not None:
            sums_type = VECTOR_TWINS[trained.wrapper].sums_type
            self.memory = sums_type(scored.rules, len(seeds), env.observation_space)
        self.look()

    def look(self) -> None:
        screen = self.episode.observed.values
        self.observations = self.memory.see(screen) if self.memory else screen

    def offer(self, mixtures: Any) -> None:
        self.recording.ledger.mixture.probabilities[:] = mixtures.T

    def step(self, actions: Any) -> None:
        shape = self.episode.actions.shape
        if actions.shape != shape:
            raise ValueError(
                f"The actions must have shape {shape}, but have shape {actions.shape}."
            )
        self.episode.actions[:] = self.episode.game.spec.actions.checked_batch(actions)
        self.episode.advance()
        self.look()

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

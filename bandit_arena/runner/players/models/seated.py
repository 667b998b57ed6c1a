"""A trained model in an episode that somebody else drives."""

from typing import Any

import numpy as np

from bandit_arena.runner.guarding import isolated, players_key
from bandit_arena.runner.players.models.predictor import Predictor
from bandit_arena.runner.players.seats.screen import Screen
from bandit_arena.runner.players.seats.seat import Seat, python_seat
from bandit_envs.envs.episode import Episode
from bandit_envs.game.observations import observation_space
from bandit_envs.isolation.isolated import TURN
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.wrappers.statistics import VECTOR_TWINS


class NativeSight:
    """The game's own observations, or the summaries of one of our wrappers."""

    def __init__(self, wrapper: Any, episode: Episode) -> None:
        self.episode = episode
        self.sums = None
        if wrapper is not None:
            rules = episode.game.spec.rules
            sums_type = VECTOR_TWINS[wrapper].sums_type
            self.sums = sums_type(rules, episode.game.runs, observation_space(rules))

    def look(self, actions: Any = None) -> Any:
        """Call it once before the first round, and once after each."""
        screen = self.episode.observed.values
        return self.sums.see(screen) if self.sums else screen


class WrappedSight:
    """What a user's wrappers show. Each run has its own copy of them."""

    def __init__(self, snapshot: Snapshot, episode: Episode, seeds: list[int]) -> None:
        self.copies = [snapshot.copy(players_key(seed)) for seed in seeds]
        self.screens = []
        for run, own in enumerate(self.copies):
            with own as (trained, env, *_):
                wrapped = trained.wrapper(env) if trained.wrapper else env
                self.screens.append(Screen(wrapped, episode, run, seeds[run]))

    def look(self, actions: Any = None) -> Any:
        if actions is not None:
            for own, screen, action in zip(self.copies, self.screens, actions, strict=True):
                own.call(screen.show, action)
        return np.array([screen.observation for screen in self.screens])


class ModelSeat:
    def __init__(
        self, snapshot: Snapshot, episode: Episode, seeds: list[int], native: bool
    ) -> None:
        self.episode = episode
        self.seed = sum(seeds)
        game = episode.game
        self.sight: NativeSight | WrappedSight
        with isolated(snapshot, self.seed) as self.own:
            trained = self.own.roots[0]
            self.predictor = Predictor.in_game(trained, game.spec.rules, game.keys)
            if native:
                self.sight = NativeSight(trained.wrapper, episode)
            else:
                self.sight = WrappedSight(snapshot, episode, seeds)
            self.observations = self.sight.look()

    def seat(self) -> Seat:
        return python_seat(self.episode, [self.own], [self.seed], [self.choose], [self.look])

    def choose(self) -> None:
        with TURN, self.predictor.installed():
            self.actions, p = self.predictor.predict(self.episode.round, self.observations)
        place(self.actions, self.episode)
        self.episode.game.view.probabilities[:] = 0.0 if p is None else p.T

    def look(self) -> None:
        self.observations = self.sight.look(self.actions)


def place(actions: Any, episode: Episode) -> None:
    shape = episode.actions.shape
    if actions.shape != shape:
        raise ValueError(f"The actions must have shape {shape}, but have shape {actions.shape}.")
    episode.actions[:] = episode.game.spec.actions.checked_batch(actions)

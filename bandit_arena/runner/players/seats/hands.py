"""Seats an agent that plays by `act` and `update`, with a copy of it for each run."""

from collections.abc import Collection
from typing import Any

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.batched.agent import lone_probabilities
from bandit_arena.runner.guarding import generators_guarded, own_copy, players_key
from bandit_arena.runner.players.draws import Draws
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.screen import Screen
from bandit_arena.runner.players.seats.seat import Seat, python_seat
from bandit_envs.envs.episode import Episode
from bandit_envs.isolation.snapshot import Snapshot


class Hand:
    """One run of the README's loop, cut in two where the env would step."""

    def __init__(self, agent: Agent, screen: Screen, publishes: bool, audited: bool) -> None:
        self.agent = agent
        self.screen = screen
        self.actions = screen.episode.game.spec.actions
        self.publishes = publishes
        self.audited = audited
        self.action: Any = None
        self.draws: Draws | None = None

    def act(self) -> None:
        episode = self.screen.episode
        run = self.screen.run
        self.action = self.agent.act(self.screen.observation)
        episode.actions[run] = self.actions.checked(self.action)
        if self.publishes:
            offered = lone_probabilities(self.agent)
            p = 0.0 if offered is None else self.actions.checked_chances("probabilities", offered)
            episode.game.view.probabilities[:, run] = p

    def update(self) -> None:
        reward = self.screen.show(self.action)
        self.agent.update(self.action, reward, self.screen.observation)
        if self.audited and self.draws is None:  # by now even a generator of choose() is there
            self.draws = Draws(self.agent)


def seat_by_hand(
    snapshot: Snapshot,
    episode: Episode,
    recording: Recording,
    publishes: bool,
    audited_seeds: Collection[int],
) -> Seat:
    copies = []
    hands = []
    with generators_guarded():
        for run, seed in enumerate(recording.seeds):
            with own_copy(snapshot, players_key(seed), not recording.is_replay) as own:
                agent, env, *_ = own.roots
                reset_apart(agent, env, seed)
                screen = Screen(env, episode, run, seed)
            copies.append(own)
            hands.append(Hand(agent, screen, publishes, seed in audited_seeds))

    def finish() -> None:
        recording.drawn_from = [hand.draws.first_states() for hand in hands if hand.draws]

    acts = [hand.act for hand in hands]
    updates = [hand.update for hand in hands]
    return python_seat(episode, copies, recording.seeds, acts, updates)._replace(finish=finish)

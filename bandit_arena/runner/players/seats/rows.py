"""A `BatchAgent` in an episode."""

import copy

from bandit_agents.agent import probabilities_of
from bandit_agents.batched.agent import BatchAgent
from bandit_agents.batched.rounds import RowsDocket
from bandit_arena.runner.players.seats.seat import Seat, python_seat
from bandit_envs.envs.episode import Episode
from bandit_envs.isolation.isolated import Isolated
from bandit_envs.isolation.rows import Padding


class Rows:
    """Starts the agent on `rows` rows, of which the first are the episode's runs."""

    def __init__(self, agent: BatchAgent, episode: Episode, rows: int, label: str) -> None:
        self.agent = agent
        self.episode = episode
        self.label = label
        self.actions = episode.game.spec.actions
        self.padding = Padding(episode.game.runs, rows)
        rules = agent.check_game(copy.deepcopy(episode.game.spec.rules))
        agent._begin(rules, self.padding.filled(episode.game.keys))
        self.docket = RowsDocket(episode, agent, self.padding)
        self.docket.show_advice()
        agent.start()

    def choose(self) -> None:
        chosen = self.padding.real(self.agent._choose_rows(), self.label)
        self.episode.actions[:] = self.actions.checked_batch(chosen)
        self.docket.note_draw()

    def publish(self) -> bool:
        """Put its distributions in the view, and return whether it has any."""
        offered = probabilities_of(self.agent)
        published = self.episode.game.view.probabilities
        if offered is None:
            published.fill(0)
            return False
        rows = self.actions.checked_chances("Each row of probabilities", offered, self.agent.runs)
        published[:] = rows[: self.padding.runs].T
        return True

    def learn(self) -> None:
        for feedback in self.docket.arrivals():
            self.agent._learn_rows(feedback)

    def seat(self, own: Isolated, seeds: list[int], publishes: bool) -> Seat:
        def choose() -> None:
            self.docket.show_advice()
            self.choose()
            if publishes:
                self.publish()

        return python_seat(self.episode, [own], [sum(seeds)], [choose], [self.learn])

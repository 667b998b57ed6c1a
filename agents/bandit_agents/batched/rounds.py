"""Turns the observations of a batch into the `Feedback` of a `BatchAgent`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bandit_agents.agent import probabilities_of
from bandit_agents.batched.agent import BatchAgent
from bandit_agents.feedback import Feedback
from bandit_envs.envs.episode import Episode
from bandit_envs.isolation.rows import Padding


class RowsDocket:
    """Keeps each round's probabilities and advice until its losses arrive, in all runs at once."""

    def __init__(self, episode: Episode, agent: BatchAgent, padding: Padding) -> None:
        self.episode = episode
        self.agent = agent
        self.padding = padding
        self.rules = episode.game.spec.rules
        self.layout = episode.observed.layout
        self.advice: Any = None
        self.open: dict[int, tuple[Any, Any]] = {}

    def show_advice(self) -> None:
        if self.rules.n_experts:
            shown = self.episode.observed.values[:, self.layout.advice : self.layout.clock]
            self.advice = self.padding.filled(shown).reshape(
                -1, self.rules.n_experts, self.rules.size
            )
            self.agent.advice = self.advice.copy()

    def note_draw(self) -> None:
        offered = probabilities_of(self.agent) if self.agent._docket.follows else None
        if offered is not None:
            check = self.rules.actions.checked_chances
            offered = check("Each row of probabilities", offered, self.agent.runs).copy()
        self.open[self.episode.round] = offered, self.advice

    def arrivals(self) -> Iterator[Feedback]:
        episode = self.episode
        seen = episode.observed.values
        if not self.rules.delay:
            yield self.feedback(episode.round - 1, episode.actions, episode.losses, seen)
            return
        for slot in self.layout.slots_in(seen).swapaxes(0, 1):
            if slot[0, -1] > 0:
                shown = slot[:, : self.layout.feedback]
                played = shown if self.rules.n_chosen else shown.argmax(1)
                first = slot[:, self.layout.feedback :]
                has_own = self.layout.shows_loss_paid  # else it is among all losses
                losses = first[:, 0] if has_own else first[np.arange(len(slot)), played]
                yield self.feedback(self.agent._docket.round_of(slot[0]), played, losses, slot)

    def feedback(self, round: int, played: Any, losses: Any, reports: Any) -> Feedback:
        translator = self.agent._translator
        filled = self.padding.filled
        played = filled(played[:, : translator.chosen_width] if self.rules.convex else played)
        chances, advice = self.open.pop(round)
        if chances is not None and not self.rules.n_chosen:
            chances = chances[np.arange(len(played)), played]
        revealed = {name: filled(reports[:, where]) for name, where in translator.slices.items()}
        return Feedback(
            played, filled(losses), round=round, probability=chances, advice=advice, **revealed
        )

"""An agent's record of the rounds that it has played and not yet learnt from."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_agents.feedback import Feedback, Translator
from bandit_agents.late.decisions import Draw, open_draw
from bandit_envs import checks
from bandit_envs.arrays import Floats


class Docket:
    """It also gives each `Feedback` its round, probability and advice.

    Attributes:
        follows: Whether each `act` notes its probabilities.
        latest: The draw of the last `act`, until its update.
        open: The draws whose losses are still to come, by round.
        played, learnt: How many rounds.
    """

    def __init__(self, translator: Translator, reads_probability: bool) -> None:
        self.translator = translator
        rules = translator.rules
        self.is_delayed = rules.delay is not None
        self.follows = self.is_delayed or (reads_probability and not rules.convex)
        self.advice: Floats | None = None  # the coming round's
        self.latest: Draw | None = None
        self.open: dict[int, Draw] = {}
        self.played = 0
        self.learnt = 0

    def draw(self, action: Any, offered: Any, available: Any = None) -> Draw:
        if offered is not None:
            offered = np.asarray(offered).flatten()  # a copy, and with no axis for a batch
            offered = self.translator.actions.checked_chances("probabilities", offered)
        return Draw(self.played, action, offered, self.advice, available, self.learnt)

    def hold(self, draw: Draw) -> None:
        self.open[draw.round] = draw
        self.latest = None
        self.played += 1

    def on_time(self, feedback: Feedback) -> Feedback:
        """The feedback of the round that has just been played."""
        feedback.round = self.played
        self.played += 1
        self.learnt += 1
        if self.advice is not None:
            feedback.advice = self.advice
        if self.latest is not None:
            feedback.probability = self.latest._replace(action=feedback.action).probability
            self.latest = None
        return feedback

    def slots_of(self, observation: Any) -> list[Floats]:
        """Those of a delayed game's observation that are not empty."""
        layout = self.translator.layout
        if np.shape(observation) != (layout.clock + 1,):
            raise ValueError(
                f"Under a delay, update() needs the game's own observation, of {layout.clock + 1} "
                "numbers, to tell which rounds have arrived. With no env, use decide()."
            )
        seen = checks.finite("The observation", observation)
        if self.round_of(seen) != self.played:
            raise ValueError(
                f"The agent is in round {self.played}, but this observation follows round "
                f"{self.round_of(seen)}. Under a delay, call update() after every step."
            )
        slots = []
        for end in range(
            layout.feedback + layout.slot_length, layout.advice + 1, layout.slot_length
        ):
            if seen.item(end - 1) == 0:  # they are filled from the first
                break
            slots.append(seen[end - layout.slot_length : end])
        return slots

    def check_reward(self, reward: float, slots: list[Floats]) -> None:
        """Losses are read from the observation, so a change to the reward would pass unseen."""
        rules = self.translator.rules
        arrived = sum(self.translator.feedback_in(slot).loss for slot in slots)
        is_last = self.played + 1 == rules.horizon  # which pays for all the rest
        if not is_last and not math.isclose(
            -reward, arrived, rel_tol=1e-5, abs_tol=1e-6 * rules.span
        ):
            raise ValueError(
                f"The reward is {reward:g}, but the losses that arrived sum to {arrived:g}. Under "
                "a delay an agent learns from the observation, which a wrapper of rewards does not "
                "reach. Change the adversary's losses instead."
            )

    def round_of(self, report: Floats) -> int:
        return round(float(report.item(-1) * self.translator.rules.known("horizon"))) - 1

    def arrived(self, slot: Floats) -> Feedback:
        draw = self.open[self.round_of(slot)]
        feedback = self.translator.feedback_in(slot)
        if type(feedback.action) is not int or feedback.action != draw.action:
            draw = draw._replace(action=feedback.action)
        return self.late(feedback, draw, draw.probabilities)

    def answered(self, decision: Mapping[str, Any], reward: float, given: Any) -> Feedback:
        draw = open_draw(self.open, decision, self.played)
        feedback = self.translator.feedback_from(draw.action, reward, None, given)
        losses = getattr(feedback, "losses", None)
        if draw.available is not None and losses is not None:  # as for sleeping experts
            mixed = feedback.loss if draw.probabilities is None else draw.probabilities @ losses
            feedback = feedback._replace(losses=np.where(draw.available, losses, mixed))
        # If nothing has happened since, the agent's own weights give the same digits as `act`.
        is_fresh = (draw.round + 1, draw.learnt) == (self.played, self.learnt)
        stands = is_fresh and draw.available is None
        return self.late(feedback, draw, None if stands else draw.probabilities)

    def late(self, feedback: Feedback, draw: Draw, at_draw: Floats | None) -> Feedback:
        del self.open[draw.round]
        self.learnt += 1
        feedback.round = draw.round
        feedback.probability = draw.probability
        feedback.advice = draw.advice
        feedback.available = draw.available
        feedback._is_late = True
        feedback._at_draw = at_draw
        return feedback

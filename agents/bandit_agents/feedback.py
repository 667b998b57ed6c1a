"""What an agent learns from: a round's feedback, checked against the Rules."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.feedback import CHOSEN_LOSSES, LOSS, MODELS, FeedbackModel
from bandit_envs.game.observations import ObservationLayout, slices_of
from bandit_envs.rules import Rules


class Feedback:
    """What a round revealed, in the user's units. A field that the game hides is None.

    Attributes:
        action: The arm, a mask of the arms, or the point as it was played; both points for a
            two-point agent.
        round: The round in which it was played, from 0. Under a delay that is an earlier one.
        probability: On arms, what the agent's `probabilities` gave the arm then; or each arm, where
            several are played. None if the agent has none.
        advice: The experts' advice in that round, of shape (experts, arms).
        available: Which arms a decision could choose among, if not all.
        loss: The loss paid. The feedback model's other fields follow: `losses`, `chosen_losses`,
            `gradient` or `values`, or those of a model of your own.
    """

    round: Any = None
    probability: Any = None
    advice: Any = None
    available: Any = None
    _is_late = False  # whether the agent has moved on to later rounds
    _at_draw: Any = None  # every arm's probability then, if the agent's own may have changed

    def __init__(self, action: Any, loss: float, **revealed: Any) -> None:
        self.action = action
        self.loss = loss
        if revealed:
            vars(self).update(revealed)

    def __repr__(self) -> str:
        return f"Feedback({vars(self)})"

    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

    def _replace(self, **changes: Any) -> Feedback:
        return Feedback(**vars(self) | changes)


def hide_fields() -> None:
    """Make every model's fields None by default. A `__getattr__` would slow down the others."""
    for model in MODELS.values():
        for field in model.revealed():
            setattr(Feedback, field.name, None)


hide_fields()


class Translator:
    """Turns an agent's choice into the game's action, and the game's answer into `Feedback`.

    Attributes:
        trusted: Whether observations are the game's own, and so show a point as it was played.
    """

    def __init__(self, rules: Rules, needs: type[FeedbackModel]) -> None:
        hide_fields()  # a model may have been added
        self.rules = rules
        self.actions = rules.actions
        self.allowed_losses = rules.allowed_losses
        self.allowed_payments = rules.allowed_payments
        self.layout = ObservationLayout.of(rules)
        self.length = self.layout.clock + 1
        self.needed = [field.name for field in needs.revealed()]
        slices = slices_of(rules)
        self.slices = {field.name: slices[field.name] for field in rules.model.revealed()}
        self.losses = [one.name for one in rules.model.revealed() if one.bounds == LOSS.bounds]
        self.chosen_width = rules.size * needs.n_points
        self.width = self.actions.width
        self.trusted = False

    def points_from(self, choice: Any) -> Floats:
        """An agent that needs one point plays it twice in a game of two."""
        if self.rules.n_chosen:
            return self.actions.checked(choice)  # type: ignore[no-any-return]
        if self.chosen_width > self.rules.size:
            choice = np.ravel(choice)
        points = checks.finite("The point chosen", choice, (self.chosen_width,))
        return (
            points.copy() if self.chosen_width == self.width else np.concatenate([points, points])
        )

    def feedback_from(
        self, action: Any, reward: float, observation: Any, given: dict[str, Any]
    ) -> Feedback:
        low, high = self.allowed_payments
        loss = 0.0 - (
            reward if type(reward) is float else checks.finite("reward", reward, ()).item()
        )
        if not low <= loss <= high:
            raise ValueError(
                f"A reward of {reward} is a loss of {loss:g}, but loss_bounds is "
                f"{self.rules.loss_bounds}. Reward is minus the loss: for rewards in [0, 1], "
                "declare loss_bounds=(-1, 0). A wrapper must keep rewards within them too."
            )
        played = self.actions.checked(action)
        if self.actions.n_points:
            if self.trusted and np.shape(observation) == (self.length,):
                played = np.asarray(observation)
            played = played[: self.chosen_width].copy()
        if not self.slices and not given:
            return Feedback(played, loss)
        feedback = Feedback(played, loss, **self.revealed(observation, given))
        if CHOSEN_LOSSES.name in given:
            self.check_sum(played @ vars(feedback)[CHOSEN_LOSSES.name], loss)
        return feedback

    def check_sum(self, total: float, loss: float) -> None:
        if abs(total - loss) > 1e-5 * self.rules.size * np.abs(self.allowed_losses).max():
            raise ValueError(
                f"The chosen arms' losses sum to {total:g}, but the reward is {-loss:g}. Reward is "
                "minus that sum, and chosen_losses has each arm's loss in that arm's place."
            )

    def feedback_in(self, slot: Floats) -> Feedback:
        """From a slot of a delayed game's observation."""
        action = self.actions.read(slot[: self.width])
        fields = {name: slot[where] for name, where in self.slices.items()}
        if self.layout.shows_loss_paid:
            loss = slot.item(self.layout.feedback)
        else:
            loss = self.rules.model.loss_shown(action, fields)
        return self.feedback_from(action, 0.0 - loss, None, fields)

    def advice_in(self, observation: Any) -> Floats | None:
        """The coming round's, unless this is not the game's own observation."""
        if np.shape(observation) != (self.length,):
            return None
        shown = np.array(observation[self.layout.advice : self.layout.clock], float)
        shown = shown.reshape(-1, self.rules.size)
        return shown if self.trusted else self.checked_advice(shown)

    def checked_advice(self, advice: Any) -> Floats:
        """Probabilities, also from one arm for each expert."""
        shape = self.rules.known("n_experts"), self.rules.size
        if np.shape(advice) == shape[:1] and np.isin(advice, range(shape[1])).all():
            return np.equal.outer(advice, range(shape[1])).astype(float)  # type: ignore[no-any-return]
        return checks.distribution("Each expert's advice", advice, shape).copy()

    def revealed(self, observation: Any, given: dict[str, Any]) -> dict[str, Floats]:
        if given and (unknown := given.keys() - self.slices.keys()):
            raise ValueError(
                f"With {self.rules.feedback} feedback, update() does not take {unknown}."
            )
        revealed = {}
        if not given and np.shape(observation) == (self.length,):
            seen = checks.finite("The observation", observation)
            revealed = {name: seen[where].copy() for name, where in self.slices.items()}
        for name, values in given.items():
            where = self.slices[name]
            revealed[name] = checks.finite(name, values, (where.stop - where.start,)).copy()
        for name in self.needed:
            if name not in revealed:
                raise ValueError(
                    f"The agent needs the round's {name}. Pass the game's own observation, which "
                    f"has {self.length} numbers, or {name}=... by name."
                )
        low, high = self.allowed_losses
        for name in self.losses:
            losses = revealed.get(name)
            if losses is not None and name == CHOSEN_LOSSES.name:
                losses = np.where(losses == 0, low, losses)  # for the arms that were not played
            if losses is not None and not checks.within(losses, low, high):
                raise ValueError(
                    f"The {name} are {revealed[name]}, but loss_bounds is {self.rules.loss_bounds}."
                )
        return revealed

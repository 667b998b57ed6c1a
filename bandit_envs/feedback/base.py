"""What a feedback model is: named fields, and the stages that fill them."""

import dataclasses
from typing import Any, ClassVar

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage
from bandit_envs.feedback.fields import LOSS, LOSSES, Field, check_fields

MODELS: dict[str, type[FeedbackModel]] = {}


class FeedbackModel:
    """A subclass becomes a frozen dataclass, whose options are keywords of the env.

    Attributes:
        name: What `Rules.feedback` and an agent's `needs` call it.
        fields: What the observation shows after the action, in order.
        n_points: In a convex game, how many points are played in a round.
        shows_advice: Whether each round's advice is shown before its action. Regret is then
            against the experts.
    """

    name: ClassVar[str]
    fields: ClassVar[tuple[Field, ...]]
    n_points: ClassVar[int] = 1
    shows_advice: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            checks.unclaimed(cls.name, cls, MODELS)
            checks.whole(f"{cls.__name__}.n_points", cls.n_points, 1, 2)
            check_fields(cls.__name__, getattr(cls, "fields", None), cls.n_points)
            MODELS[cls.name] = dataclasses.dataclass(frozen=True)(cls)

    def check(self, size: int) -> None:
        """Raise if the options do not suit a game with this many arms or coordinates."""

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        """Fill `view.revealed` with the fields other than `LOSS`, once the loss has been paid."""
        return []

    def loss_shown(self, action: Any, shown: dict[str, Floats]) -> float:
        """The loss that was paid, worked out from an observation."""
        first = self.fields[0]
        values = shown[first.name]
        return float(values[action] if first == LOSSES else values.mean())

    @classmethod
    def revealed(cls) -> list[Field]:
        return [field for field in cls.fields if field != LOSS]

    @classmethod
    def covers(cls, other: type[FeedbackModel]) -> bool:
        """Whether this shows all that `other` does. Every model shows the loss paid."""
        return set(other.revealed()) <= set(cls.fields) and other.shows_advice <= cls.shows_advice

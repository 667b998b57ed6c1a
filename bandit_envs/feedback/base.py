"""What a feedback model is: named fields, and the stages that fill them."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

from bandit_envs.arrays import Floats
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Stage


class Field(NamedTuple):
    """Some numbers that a round reveals."""

    name: str
    length: int | None = None  # None for one number to each arm or coordinate
    bounds: str | tuple[float, float] = "loss_bounds"  # a pair, or its name among the Rules


LOSS = Field("loss", 1)  # the game fills it; a model that shows it lists it first
MODELS: dict[str, type["FeedbackModel"]] = {}


class FeedbackModel:
    """A subclass becomes a frozen dataclass, whose options are keywords of the env.

    Attributes:
        name: What `Rules.feedback` and an agent's `needs` call it.
        fields: What the observation shows after the action, in order.
        n_points: In a convex game, how many points are played in a round.
    """

    name: ClassVar[str]
    fields: ClassVar[tuple[Field, ...]]
    n_points: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MODELS[cls.name] = dataclasses.dataclass(frozen=True)(cls)

    def check(self, size: int) -> None:
        """Raise if the options do not suit a game with this many arms or coordinates."""

    def stages(self, dealt: Losses, view: PlayerView, evaluator: Any) -> list[Stage]:
        """Fill `view.revealed` with the fields other than `LOSS`, once the loss has been paid."""
        return []

    def loss_shown(self, action: Any, shown: dict[str, Floats]) -> float:
        """The loss that was paid, worked out from an observation."""
        return float(shown[LOSS.name].item())

    @classmethod
    def revealed(cls) -> list[Field]:
        return [field for field in cls.fields if field != LOSS]

    @classmethod
    def covers(cls, other: type["FeedbackModel"]) -> bool:
        """Whether this shows all that `other` does. The reward always gives the loss."""
        return set(other.revealed()) <= set(cls.fields)

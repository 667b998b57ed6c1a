"""One record for each id. It imports little, so that importing the package stays quick."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium

DEFAULTS: dict[str, dict[str, Any]] = {  # the keywords that come with each action set
    "arms": {"n_arms": 10, "horizon": 1000, "adversary": "alternating", "delay": 0},
    "subsets": {
        "n_arms": 10,
        "n_chosen": 3,
        "horizon": 1000,
        "adversary": "alternating",
        "delay": 0,
    },
    "points": {
        "dim": 2,
        "domain": "ball",
        "horizon": 1000,
        "adversary": "quadratic",
        "on_infeasible": "project",
    },
}


@dataclass(frozen=True)
class GameType:
    """What an id stands for.

    Attributes:
        actions: The name of its `ActionSet`, "arms", "subsets" or "points", which brings the
            keywords and the games of the suite.
        feedback: The name of its `FeedbackModel`.
        reference_agent: The name of the agent that the command line plays by default.
        adversary: The name of its default adversary, if that is not its action set's.
    """

    id: str
    actions: str
    feedback: str
    reference_agent: str
    adversary: str | None = None

    @property
    def name(self) -> str:
        return self.id.rpartition("-v")[0]

    @property
    def defaults(self) -> Mapping[str, Any]:
        return DEFAULTS[self.actions] | ({"adversary": self.adversary} if self.adversary else {})

    @property
    def size_keyword(self) -> str:
        return next(iter(self.defaults))


GAMES: dict[str, GameType] = {}


def register(
    id: str,
    actions: str,
    feedback: str,
    reference_agent: str = "Uniform",
    adversary: str | None = None,
) -> None:
    if actions not in DEFAULTS:
        raise ValueError(f"actions must be one of {list(DEFAULTS)}, but got {actions!r}.")
    game = GameType(id, actions, feedback, reference_agent, adversary)
    if GAMES.setdefault(id, game) != game:
        raise ValueError(f"The id {id!r} belongs to another game. Give yours another.")
    gymnasium.register(
        id,
        entry_point=f"bandit_envs.envs:{game.name}",
        vector_entry_point=f"bandit_envs.vector:Vector{game.name}",
    )


def id_for(convex: bool) -> str:
    """The first id with this kind of action, for a message to suggest."""
    return next(id for id, game in GAMES.items() if (game.actions == "points") == convex)


register("AdversarialBandit-v0", "arms", "bandit", "EXP3")
register("ExpertAdvice-v0", "arms", "full", "EG")
register("ConvexBandit-v0", "points", "bandit", "BGD")
register("TwoPointConvexBandit-v0", "points", "two-point", "TwoPointBGD")
register("OnlineConvex-v0", "points", "gradient", "OGD")
register("SemiBandit-v0", "subsets", "semi-bandit", "OSMD")
register("ContextualBandit-v0", "arms", "advice", "EXP4", adversary="contexts")

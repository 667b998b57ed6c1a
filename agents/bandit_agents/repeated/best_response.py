"""The opponent that knows what is coming."""

from typing import Any

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps import Scores, pick_least
from bandit_agents.steps.scores import publish_choice
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


@kernel
def choose(t: int, least: Floats, view: PlayerView) -> None:
    pick_least(Scores(view.revealed, least), view)  # it was shown this round's expected losses


@reference
class BestResponse(CompiledAgent):
    """In `self_play`: see the other player's distribution, and play the best reply to it.

    It sees the distribution of the present round, and never the action drawn from it. Among ties it
    plays the lowest action. It plays no other game, since none shows a round's losses in advance.
    """

    randomised = False

    def check_game(self, env: Any) -> Rules:
        raise ValueError(
            "BestResponse must see the other player's distribution, so it plays only in "
            "self_play. To reply to the past rounds, use FollowTheLeader."
        )

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        reply = Stage(choose, zeros(view.runs), view)
        return Kernels([reply], [], [reply, Stage(publish_choice, view)])

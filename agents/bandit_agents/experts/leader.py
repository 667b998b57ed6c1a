"""Following the leader."""

from typing import NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps import Scores, add_revealed, deterministic, pick_least
from bandit_envs.arrays import Floats
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    totals: Floats
    least: Floats


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    pick_least(Scores(state.totals, state.least), view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    add_revealed(view, state.totals)


@reference
class FollowTheLeader(CompiledAgent):
    """Follow-the-leader: play the expert with the least total loss, the lowest among ties.

    Its regret is at most the number of changes of leader, which `ftl-killer` makes T. So it has
    no bound.

    Examples:
        >>> agent = FollowTheLeader()
        >>> agent.reset(Rules(n_arms=3, feedback="full"))
        >>> agent.update(action=0, reward=-1.0, losses=[1, 0.5, 0.5])
        >>> agent.act()
        1
    """

    needs = "full"
    ranks_by = "totals"
    shows = ("totals",)
    randomised = False

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        return deterministic(choose, learn, State(*Scores.empty(view)), view)

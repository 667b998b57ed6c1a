"""UCB1, the classic agent for stochastic bandits."""

from typing import NamedTuple

from bandit_agents.compiled import CompiledAgent, Kernels, reference
from bandit_agents.steps import (
    Averages,
    Scores,
    count_pull,
    deterministic,
    lower_confidence_bounds,
    pick_least,
)
from bandit_envs import checks
from bandit_envs.core import PlayerView
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules


class State(NamedTuple):
    seen: Averages
    scores: Scores
    exploration: float


@kernel
def choose(t: int, state: State, view: PlayerView) -> None:
    lower_confidence_bounds(t, state.seen, state.exploration, state.scores)
    pick_least(state.scores, view)


@kernel
def learn(t: int, state: State, view: PlayerView) -> None:
    count_pull(view, state.seen)


@reference
class UCB1(CompiledAgent):
    """UCB1: pull each arm once, then the one whose mean loss less sqrt(2 ln t / pulls) is least.

    Its logarithmic regret (Auer, Cesa-Bianchi and Fischer 2002) holds for i.i.d. losses only, and
    depends on gaps that no player knows, so it reports no bound. `ucb-killer` defeats it.

    Args:
        exploration: The number in place of that 2.

    Examples:
        >>> agent = UCB1()
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(action=0, reward=-1.0)
        >>> agent.update(action=1, reward=-0.5)
        >>> agent.act()
        1
    """

    randomised = False
    ranks_by = "scores.values"
    shows = ("seen.pulls", "seen.sums")
    exploration: float = 2.0

    def __post_init__(self) -> None:
        self.exploration = checks.real("exploration", self.exploration, 0)

    def kernels(self, rules: Rules, view: PlayerView) -> Kernels:
        state = State(Averages.empty(view), Scores.empty(view), self.exploration)
        return deterministic(choose, learn, state, view)

"""Fixed sequences that defeat a deterministic agent."""

from bandit_envs.adversaries.base import Adversary, AdversaryStages, named
from bandit_envs.arrays import Keys
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules


@named("ftl-killer")
class FtlKiller(Adversary):
    """Two arms whose lead changes every round: (1/2, 0), then (0, 1) and (1, 0) in turn.

    Hurts follow-the-leader, whose leader is always the next to lose: its regret is T/2.
    Any further arm always costs 1.
    """

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        return AdversaryStages([Stage(swap_the_lead, dealt)], dealt)


@kernel
def swap_the_lead(t: int, dealt: Losses) -> None:
    for arm in range(len(dealt.values)):
        loss = 1.0 if arm >= 2 or arm == t % 2 else 0.0
        fill(dealt.values[arm], 0.5 if t == 0 and arm == 0 else loss)


@named("ucb-killer")
class UcbKiller(Adversary):
    """A loss of 1 that visits the arms in order, and 0 elsewhere.

    Hurts UCB1, which sees nothing but 1s and so cycles in step: its regret is T - floor(T/K).
    """

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        return AdversaryStages([Stage(cycle_the_loss, dealt)], dealt)


@kernel
def cycle_the_loss(t: int, dealt: Losses) -> None:
    n_arms = len(dealt.values)
    for arm in range(n_arms):
        fill(dealt.values[arm], 1.0 if arm == t % n_arms else 0.0)

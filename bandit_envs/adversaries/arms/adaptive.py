"""Adversaries on arms that react to past actions."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.adversaries.base import Adversary, AdversaryStages, named
from bandit_envs.arrays import Ints, Keys, filled, zeros
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


class Victim(NamedTuple):
    arm: Ints  # the arm to punish next; -1 before the first round


class Punisher(Adversary):
    """Loss 1 on one arm, picked from the past actions, and 0 on the others."""

    @property
    def adaptive(self) -> bool:
        return True

    def declare(self, rules: Rules) -> dict[str, Any]:
        if rules.n_chosen:
            raise ValueError(
                f"{self} punishes the one arm played, and {rules.id} plays a set. Use an oblivious "
                "adversary, or write your own f(t, actions, rng), whose actions are masks."
            )
        return {}

    def watch(self, rules: Rules, action: Action, victim: Victim) -> Stage:
        raise NotImplementedError

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        victim = Victim(filled(-1, len(keys), dtype=np.int64))
        return AdversaryStages(
            [Stage(punish, victim, dealt)], watch=[self.watch(rules, action, victim)]
        )


@kernel
def punish(t: int, victim: Victim, dealt: Losses) -> None:
    for arm in range(dealt.values.shape[0]):
        for run in range(dealt.values.shape[1]):
            dealt.values[arm, run] = arm == victim.arm[run]


@named("punish-last")
class PunishLast(Punisher):
    """Loss 1 on the arm played in the previous round.

    Hurts whoever stays put: one arm played throughout has regret T - 1, though policy regret 0.
    """

    def watch(self, rules: Rules, action: Action, victim: Victim) -> Stage:
        return Stage(note_last_arm, action, victim)


@kernel
def note_last_arm(t: int, action: Action, victim: Victim) -> None:
    for run in range(len(action.arm)):
        victim.arm[run] = action.arm[run]


@named("punish-most-played")
class PunishMostPlayed(Punisher):
    """Loss 1 on the arm played most so far, the lowest among ties.

    Hurts whoever has a favourite: an agent that plays one arm 60% of the time pays in those rounds.
    """

    def watch(self, rules: Rules, action: Action, victim: Victim) -> Stage:
        return Stage(
            note_favourite, action, victim, zeros(rules.size, len(action.arm), dtype=np.int64)
        )


@kernel
def note_favourite(t: int, action: Action, victim: Victim, pulls: Ints) -> None:
    for run in range(len(action.arm)):
        arm = action.arm[run]
        favourite = max(victim.arm[run], 0)
        pulls[arm, run] += 1
        lead = pulls[arm, run] - pulls[favourite, run]
        victim.arm[run] = arm if lead + (arm < favourite) > 0 else favourite

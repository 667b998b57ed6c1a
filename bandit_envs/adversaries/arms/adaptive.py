"""Adversaries on arms that react to past actions."""

from typing import NamedTuple

import numpy as np

from bandit_envs.adversaries.base import Adversary, Dealer, named
from bandit_envs.arrays import Ints, Keys, filled, zeros
from bandit_envs.core.view import Row, Seat
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules


class Grudge(NamedTuple):
    arm: Ints  # the arm to punish next; -1 before the first round


class Punisher(Adversary):
    """Loss 1 on one arm, picked from the past actions, and 0 on the others."""

    @property
    def adaptive(self) -> bool:
        return True

    def watch(self, rules: Rules, seat: Seat, grudge: Grudge) -> Stage:
        raise NotImplementedError

    def dealer(self, rules: Rules, keys: Keys, dealt: Row, seat: Seat) -> Dealer:
        grudge = Grudge(filled(-1, len(keys), dtype=np.int64))
        return Dealer([Stage(punish, grudge, dealt)], watch=[self.watch(rules, seat, grudge)])


@kernel
def punish(t: int, grudge: Grudge, dealt: Row) -> None:
    for arm in range(dealt.values.shape[0]):
        for run in range(dealt.values.shape[1]):
            dealt.values[arm, run] = arm == grudge.arm[run]


@named("punish-last")
class PunishLast(Punisher):
    """Loss 1 on the arm played in the previous round.

    Hurts whoever stays put: one arm played throughout has regret T - 1, though policy regret 0.
    """

    def watch(self, rules: Rules, seat: Seat, grudge: Grudge) -> Stage:
        return Stage(note_last_arm, seat, grudge)


@kernel
def note_last_arm(t: int, seat: Seat, grudge: Grudge) -> None:
    for run in range(len(seat.arm)):
        grudge.arm[run] = seat.arm[run]


@named("punish-most-played")
class PunishMostPlayed(Punisher):
    """Loss 1 on the arm played most so far, the lowest among ties.

    Hurts whoever has a favourite: an agent that plays one arm 60% of the time pays in those rounds.
    """

    def watch(self, rules: Rules, seat: Seat, grudge: Grudge) -> Stage:
        return Stage(note_favourite, seat, grudge, zeros(rules.size, len(seat.arm), dtype=np.int64))


@kernel
def note_favourite(t: int, seat: Seat, grudge: Grudge, pulls: Ints) -> None:
    for run in range(len(seat.arm)):
        arm, favourite = seat.arm[run], max(grudge.arm[run], 0)
        pulls[arm, run] += 1
        lead = pulls[arm, run] - pulls[favourite, run]
        grudge.arm[run] = arm if lead + (arm < favourite) > 0 else favourite

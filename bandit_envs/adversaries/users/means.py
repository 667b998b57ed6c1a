"""Holds the losses that a user's adversary deals against the means that it declares."""

import math
from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Losses
from bandit_envs.engine import Check, Stage, kernel
from bandit_envs.rules import Rules

FALSE_ALARM = 1e-12  # the chance that a run with honest means is refused


class Surplus(NamedTuple):
    """Sums of loss - mean: for each arm, or in a convex game at the point played.

    With honest means each sum is a martingale whose steps lie in a range as wide as the loss
    bounds. So by Azuma-Hoeffding, P(|sum of n steps| > width sqrt(n ln(2/delta) / 2)) <= delta.
    """

    # (2, arms, runs): over all rounds, and over those in which the arm is declared best. Means
    # that swing out of step with the losses cancel in the first sum, and not in the second.
    sums: Floats
    steps: Floats  # how many terms each sum has
    limit: float  # on the size of a sum, over the root of its steps
    convex: int

    @classmethod
    def empty(cls, rules: Rules, runs: int) -> Surplus:
        shape = 2, 1 if rules.convex else rules.size, runs
        delta = FALSE_ALARM / (shape[0] * shape[1] * rules.known("horizon"))  # a union bound
        low, high = rules.allowed_losses
        limit = (high - low) * math.sqrt(math.log(2 / delta) / 2)
        return cls(zeros(*shape), zeros(*shape), limit, int(rules.convex))


def holding_to_means(rules: Rules, dealt: Losses, expected: Losses) -> list[Stage]:
    surplus = Surplus.empty(rules, len(dealt.offset))
    return [Check(add_surplus, too_much_surplus, dealt, expected, surplus)]


@kernel
def add_surplus(t: int, dealt: Losses, expected: Losses, surplus: Surplus) -> None:
    losses = dealt.at_points if surplus.convex else dealt.values
    means = expected.at_points if surplus.convex else expected.values
    _, n_arms, runs = surplus.sums.shape
    for run in range(runs):
        least = means[0, run]
        for arm in range(n_arms):
            least = min(least, means[arm, run])
        for arm in range(n_arms):
            for which in range(2 if means[arm, run] == least else 1):
                surplus.sums[which, arm, run] += losses[arm, run] - means[arm, run]
                surplus.steps[which, arm, run] += 1
                allowed = surplus.limit * math.sqrt(surplus.steps[which, arm, run])
                if abs(surplus.sums[which, arm, run]) > allowed:
                    raise ValueError


def too_much_surplus(t: int, dealt: Losses, expected: Losses, surplus: Surplus) -> ValueError:
    sizes = np.abs(surplus.sums) / np.sqrt(np.maximum(surplus.steps, 1))
    worst = np.unravel_index(sizes.argmax(), sizes.shape)
    where = "at the points played" if surplus.convex else f"of arm {worst[1]}"
    return ValueError(
        f"The declared means are not those of the losses. Over {surplus.steps[worst]:.0f} rounds, "
        f"the loss {where} was off its mean by {surplus.sums[worst] / surplus.steps[worst]:+.3g} "
        "on average, which chance cannot explain. Declare each round's mean given the past "
        "rounds, after any clipping."
    )

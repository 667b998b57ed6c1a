"""Oblivious adversaries on arms whose losses are coin flips. They differ in the coins' means."""

import math
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import (
    MAX_PHASES,
    Adversary,
    AdversaryStages,
    Clock,
    check_lengths,
    named,
    new_phase,
)
from bandit_envs.arrays import Floats, Ints, Keys, filled
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Stage, Stream, kernel, stream, uniform, uniforms
from bandit_envs.rules import Rules


class Bernoulli(Adversary):
    """Each arm's loss is 1 with the probability that `set_means` gives it, and otherwise 0."""

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        raise NotImplementedError

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        means = Losses.empty(rules.size, len(keys))
        flip = Stage(flip_coins, stream(keys, Stream.LOSSES), means, dealt)
        return AdversaryStages(
            [*self.set_means(rules, stream(keys, Stream.SETUP), means), flip], means
        )


@kernel
def flip_coins(t: int, keys: Keys, means: Losses, dealt: Losses) -> None:
    n_arms, runs = dealt.values.shape
    for arm in range(n_arms):
        for run in range(runs):
            dealt.values[arm, run] = uniform(keys[run], t * n_arms + arm) < means.values[arm, run]


class OneGoodArm(Bernoulli):
    """In each phase one arm has one mean and all the others share another."""

    best_arm: int | None = None

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        """(first round, the good arm's mean, the others' mean) for each phase."""
        raise NotImplementedError

    def good_arms(self, rules: Rules, keys: Keys, n_phases: int) -> Any:
        """Each run's good arm. It is drawn, since a good arm 0 would flatter ties to the lowest."""
        return uniforms(keys, 1) * rules.size // 1 if self.best_arm is None else self.best_arm

    def declare(self, rules: Rules) -> dict[str, Any]:
        if self.best_arm is not None:
            checks.whole("best_arm", self.best_arm, 0, rules.size - 1)
        return {}

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        starts, good, others = (
            np.array(one, float) for one in zip(*self.phases(rules), strict=True)
        )
        arms = filled(
            self.good_arms(rules, keys, len(starts)), len(starts), len(keys), dtype=np.int64
        )
        clock = Clock.of(starts, rules.known("horizon"))
        return [Stage(favour_one_arm, clock, arms, good, others, means)]


@kernel
def favour_one_arm(
    t: int, clock: Clock, arms: Ints, good: Floats, others: Floats, means: Losses
) -> None:
    phase = new_phase(clock, t)
    if phase >= 0:
        for arm in range(means.values.shape[0]):
            for run in range(means.values.shape[1]):
                means.values[arm, run] = good[phase] if arm == arms[phase, run] else others[phase]


@named("gap")
class Gap(OneGoodArm):
    """The stochastic game: every arm has mean loss `mean`, but one is better by `gap`.

    Hurts whoever keeps exploring: Uniform pays gap (1 - 1/K) a round for ever.
    """

    gap: float = 0.1
    mean: float = 0.5
    best_arm: int | None = None

    def __post_init__(self) -> None:
        checks.real(
            "gap, which cannot exceed mean,", self.gap, 0, checks.real("mean", self.mean, 0, 1)
        )

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        return [(0, self.mean - self.gap, self.mean)]


@named("alternating")
class Alternating(OneGoodArm):
    """One arm is always better by `gap`, while all losses swing between low and high.

    The means are (0, gap) and (1 - gap, 1) in turn, and phase j lasts ceil(1.6^j) rounds.
    Hurts UCB1 and Thompson sampling, which compare averages taken in different phases.
    """

    gap: float = 0.5
    best_arm: int | None = None

    def __post_init__(self) -> None:
        checks.real("gap", self.gap, 0, 1)

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        phases: list[tuple[int, float, float]] = []
        start = 0
        while start < rules.known("horizon"):
            j = len(phases)
            phases.append((start, 1 - self.gap, 1) if j % 2 else (start, 0, self.gap))
            start += -(-(8**j) // 5**j)  # ceil(1.6^j), exactly
        return phases


@named("coin-flips")
class CoinFlips(OneGoodArm):
    """Every loss is a fair coin, so there is nothing to learn.

    Hurts everyone alike: some arm is lucky in hindsight, by about sqrt(T ln K / 2).
    """

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        return [(0, 0.5, 0.5)]


@named("opposite-coins")
class OppositeCoins(Adversary):
    """Arms 0 and 1 share a fair coin, so that just one of them loses; so do 2 and 3, and so on.

    Hurts everyone alike. On two arms it forces the minimax regret, about sqrt(T / (2 pi)).
    """

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        means = Losses.empty(rules.size, len(keys))
        means.values[:] = 0.5
        return AdversaryStages(
            [Stage(flip_shared_coins, stream(keys, Stream.LOSSES), dealt)], means
        )


@kernel
def flip_shared_coins(t: int, keys: Keys, dealt: Losses) -> None:
    n_arms, runs = dealt.values.shape
    for arm in range(n_arms):
        for run in range(runs):
            heads = uniform(keys[run], t * n_arms + arm // 2) < 0.5
            dealt.values[arm, run] = heads == (arm % 2 == 0)


@named("lower-bound")
class LowerBound(OneGoodArm):
    """Fair coins, except one arm that is better by min(1, sqrt(K/T)) / 4.

    Hurts every bandit agent: the gap is too small to find in T rounds, so expected regret is at
    least min(sqrt(K T), T) / 20.
    """

    best_arm: int | None = None

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        return [(0, 0.5 - min(1, math.sqrt(rules.size / rules.known("horizon"))) / 4, 0.5)]


@named("switching")
class Switching(Gap):
    """The `gap` game with a new good arm at each of `switches` evenly spaced rounds.

    Hurts EG and EXP3 in switching regret: an arm must repay its past before they return to it.
    `best_arm` fixes the first good arm.
    """

    gap: float = 0.4
    switches: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("switches", self.switches, 0, MAX_PHASES)

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        horizon = rules.known("horizon")
        count = self.switches + 1
        return [(j * horizon // count, self.mean - self.gap, self.mean) for j in range(count)]

    def good_arms(self, rules: Rules, keys: Keys, n_phases: int) -> Any:
        hops = 1 + uniforms(keys, n_phases) * (rules.size - 1) // 1
        hops[:1] = super().good_arms(rules, keys, 1)
        return hops.cumsum(0) % rules.size


@named("corrupted")
class Corrupted(Gap):
    """The `gap` game, but for the first `budget` rounds the good arm costs 1 and the rest 0.

    Hurts whoever trusts a first impression: greedy play never tries the good arm again.
    Regret is measured on the altered losses, and is within 2 `budget` of that on the clean ones.
    """

    gap: float = 0.3
    budget: float = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real("budget", self.budget, 0)

    def phases(self, rules: Rules) -> list[tuple[int, float, float]]:
        spent = min(math.floor(self.budget), rules.known("horizon"))
        return [(0, 1, 0), (spent, self.mean - self.gap, self.mean)]


@named("random-means")
class RandomMeans(Bernoulli):
    """The stochastic game with every arm's mean drawn uniformly from [0, 1] in each episode.

    Hurts agents tuned for the worst case, such as EXP3: the gaps are mostly wide, and bolder play
    wins. That makes it a fair game on which to train a policy.
    """

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        means.values[:] = uniforms(keys, rules.size)
        return []


@named("drifting")
class Drifting(Bernoulli):
    """Each mean sweeps a range `gap` wide `cycles` times, each arm a little behind the last.

    Hurts EG and EXP3 in dynamic regret: the lead passes from arm to arm, and none is best overall.
    """

    gap: float = 0.8
    cycles: float = 1.0

    def __post_init__(self) -> None:
        checks.real("gap", self.gap, 0, 1)
        checks.real("cycles", self.cycles, 0)

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        speed = self.cycles / rules.known("horizon")
        return [Stage(sweep_means, uniforms(keys, 1)[0], speed, float(self.gap), means)]


@kernel
def sweep_means(t: int, start: Floats, speed: float, gap: float, means: Losses) -> None:
    n_arms, runs = means.values.shape
    for arm in range(n_arms):
        for run in range(runs):
            turns = start[run] + (speed * t + arm / n_arms)
            means.values[arm, run] = 0.5 + gap * (abs(2 * (turns - np.floor(turns)) - 1) - 0.5)


@named("phases")
class Phases(Bernoulli):
    """Any piecewise-constant means: `means[j][i]` is arm i's in phase j.

    The phases share the horizon in proportion to `lengths`, or equally. Hurts whom you aim it at:
    UCB1 is slow to leave an arm that started well. `find_worst_case` searches this family.
    """

    means: Any
    lengths: Any = None

    def __post_init__(self) -> None:
        self.keep_own_copies("means", "lengths")
        table = checks.finite("means", self.means)
        if table.ndim != 2 or table.size == 0 or table.min() < 0 or table.max() > 1:
            raise ValueError(
                "means must be a list of phases, each a list of one mean in [0, 1] for every arm, "
                "such as [[0.1, 0.5], [0.9, 0.5]]."
            )
        check_lengths(self.lengths, len(table))

    @property
    def size(self) -> int:
        return len(self.means[0])

    def set_means(self, rules: Rules, keys: Keys, means: Losses) -> list[Stage]:
        lengths = np.ones(len(self.means)) if self.lengths is None else self.lengths
        clock = Clock.sharing(lengths, rules.known("horizon"))
        return [Stage(look_up_means, clock, np.array(self.means, float, order="C"), means)]


@kernel
def look_up_means(t: int, clock: Clock, table: Floats, means: Losses) -> None:
    phase = new_phase(clock, t)
    if phase >= 0:
        for arm in range(means.values.shape[0]):
            for run in range(means.values.shape[1]):
                means.values[arm, run] = table[phase, arm]

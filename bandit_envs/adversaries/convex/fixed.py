"""Convex adversaries with one known optimum: the cone, and the other benchmark instances."""

from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import AdversaryStages, named
from bandit_envs.adversaries.convex.targets import Targets, first_axis, scatter
from bandit_envs.arrays import Floats, Keys
from bandit_envs.core import CONE, LINEAR, QUADRATIC, Action, Domain, Losses
from bandit_envs.engine import Stage, fill, kernel
from bandit_envs.rules import Rules


class FixedTargets(Targets):
    """Targets around one known point."""

    def mean(self, domain: Domain) -> Floats:
        return first_axis(domain) / 2

    def spread(self, domain: Domain) -> float:
        return 0.0

    def reach(self, domain: Domain) -> float:
        return float(np.linalg.norm(self.mean(domain))) + self.spread(domain)

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        domain = rules.known("domain")
        means = Losses.empty(rules.size, len(keys))
        means.values[:] = self.mean(domain)[:, None]
        return AdversaryStages(scatter(domain, keys, self.spread(domain), means, dealt), means)


@named("cone")
class Cone(FixedTargets):
    """The distance to the point `optimum`, by default half-way out along the first axis.

    Hurts BGD: the loss has a kink at the optimum, so exploring at radius delta costs L delta a
    round, and regret really grows like T^(3/4).
    """

    loss_shape = CONE
    optimum: Any = None
    noise: float = 0.0

    def __post_init__(self) -> None:
        self.keep_own_copies("optimum")
        if self.optimum == "fixed":
            object.__setattr__(self, "optimum", None)
        if self.optimum is not None and np.ndim(self.optimum) != 1:
            raise ValueError(
                f"The cone's optimum must be one point, but got {self.optimum!r}. "
                "For one that moves, use 'quadratic' or 'linear'."
            )

    @property
    def size(self) -> int | None:
        return None if self.optimum is None else len(self.optimum)

    def mean(self, domain: Domain) -> Floats:
        if self.optimum is None:
            return super().mean(domain)
        return checks.finite("optimum", self.optimum) - domain.centre


@named("lin")
class Lin(FixedTargets):
    """On the unit ball, 1/2 + w_1/2 in every round. Hurts BGD, which never reaches the boundary."""

    loss_shape = LINEAR

    def mean(self, domain: Domain) -> Floats:
        return -first_axis(domain)


@named("rlin")
class RandomLin(FixedTargets):
    """On the unit ball, 1/2 + (e_1 + 3 z_t) . w / 8, with z_t uniform on the sphere.

    Hurts one-point agents: the steady part of the gradient is a quarter of its length.
    """

    loss_shape = LINEAR

    def mean(self, domain: Domain) -> Floats:
        return -first_axis(domain) / 4

    def spread(self, domain: Domain) -> float:
        return 0.75 * domain.outer_radius


@named("quad")
class Quad(FixedTargets):
    """On the unit ball, |w - e_1/2|^2 / 2.25 in every round. Hurts whoever stays at the centre."""

    loss_shape = QUADRATIC


@named("move")
class Move(Quad):
    """On the unit ball, |w - e_1/2 - z_t/2|^2 / 4, with z_t uniform on the sphere.

    Hurts whoever chases the last round's optimum, which says nothing about the next.
    """

    def spread(self, domain: Domain) -> float:
        return domain.outer_radius / 2


@named("noisy")
class Noisy(FixedTargets):
    """On the unit ball, |w - e_1/2| / 3 + Uniform[0, 1/2]: the cone with `noise=0.5`.

    Hurts one-point agents, which multiply the noise by d/delta. Two points cancel it.
    """

    loss_shape = CONE
    noise = 0.5


@named("flip")
class Flip(Noisy):
    """On the unit ball, |w - e_1/2| / 3, plus 1/2 in every other round, the first included.

    Hurts agents that subtract recent losses as a baseline, since those are always wrong.
    """

    def add_noise(self, keys: Keys, base: float, dealt: Losses) -> Stage:
        return Stage(flip_offsets, self.noise, dealt)

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        return (
            super().stages(rules, keys, dealt, action)._replace(expected=dealt)
        )  # nothing is random


@kernel
def flip_offsets(t: int, height: float, dealt: Losses) -> None:
    fill(dealt.offset, height * ((t + 1) % 2))

"""What the convex adversaries share. Each picks a target a_t every round, and a shape of loss.

With the domain's centre as origin, R its outer radius and |a_t| <= reach, the shapes are

    linear      1/2 - a_t . w / (2 R reach)
    quadratic   |w - a_t|^2 / (R + reach)^2
    cone        |w - a_t| / (R + reach)

so every loss lies in [0, 1]. With `noise` = n, a loss f becomes (1 - n) f + n Uniform[0, 1].
"""

from typing import Any, ClassVar

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core import (
    CONE,
    LINEAR,
    QUADRATIC,
    SCRATCH_ROWS,
    Action,
    Domain,
    Geometry,
    Losses,
    LossFamily,
    draw_directions,
)
from bandit_envs.engine import Stage, Stream, copy_into, kernel, stream, uniform
from bandit_envs.rules import Rules


class Targets(Adversary):
    """A convex adversary: a shape, a way to aim it, and noise on top."""

    arms = False
    convex = True
    loss_shape: ClassVar[int]
    noise: float = 0.0

    def reach(self, domain: Domain) -> float:
        """The farthest that a target gets from the centre."""
        return domain.outer_radius

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        """The stages that put each round's target, measured from the centre, in `dealt.values`."""
        raise NotImplementedError

    def add_noise(self, keys: Keys, base: float, dealt: Losses) -> Stage:
        return Stage(draw_offsets, stream(keys, Stream.NOISE), base, float(self.noise), dealt)

    def family(self, rules: Rules) -> LossFamily:
        domain = rules.known("domain")
        weight = 1.0 - checks.real("noise", self.noise, 0, 1)
        radius = domain.outer_radius or 1.0
        reach = self.reach(domain) or 1.0  # 0 for a lone point
        scales = {
            LINEAR: -weight / (2 * radius * reach),
            QUADRATIC: weight / (radius + reach) ** 2,
            CONE: weight / (radius + reach),
        }
        return LossFamily(self.loss_shape, scales[self.loss_shape], domain.centre)

    def declare(self, rules: Rules) -> dict[str, Any]:
        domain = rules.known("domain")
        scale = abs(self.family(rules).scale)
        reach = self.reach(domain)
        steepest = {LINEAR: reach, QUADRATIC: 2 * (domain.outer_radius + reach), CONE: 1}
        lipschitz = scale * steepest[self.loss_shape]
        return {
            "lipschitz": lipschitz,
            "gradient_bounds": (-lipschitz, lipschitz) if lipschitz else (-1, 1),
            "strong_convexity": 2 * scale if self.loss_shape == QUADRATIC else 0.0,
            "smoothness": {LINEAR: 0.0, QUADRATIC: 2 * scale, CONE: None}[self.loss_shape],
        }

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        stages = self.aim(rules, keys, dealt, action)
        base = (1 - self.noise) / 2 if self.loss_shape == LINEAR else 0.0
        dealt.offset[:] = base
        if stages.expected is not None:
            # E|w - a|^2 = |w - E a|^2 + Var a, and `aim` left Var a in the offset.
            weight = self.family(rules).scale if self.loss_shape == QUADRATIC else 0.0
            stages.expected.offset[:] *= weight
            stages.expected.offset[:] += base + self.noise / 2
        noise = [self.add_noise(keys, base, dealt)] if self.noise else []
        return stages._replace(deal=[*stages.deal, *noise])


@kernel
def draw_offsets(t: int, keys: Keys, base: float, noise: float, dealt: Losses) -> None:
    for run in range(len(keys)):
        dealt.offset[run] = base + noise * uniform(keys[run], t)


def scatter(domain: Domain, keys: Keys, radius: float, means: Losses, dealt: Losses) -> list[Stage]:
    """Put the target at a uniformly random point of the sphere of `radius` around its mean."""
    means.offset[:] = radius**2
    if radius == 0:
        return [Stage(copy_targets, means, dealt)]
    scratch = zeros(SCRATCH_ROWS, len(keys))
    losses = stream(keys, Stream.LOSSES)
    return [Stage(scatter_on_sphere, domain.geometry, losses, radius, means, dealt, scratch)]


@kernel
def copy_targets(t: int, means: Losses, dealt: Losses) -> None:
    copy_into(means.values, dealt.values)


@kernel
def scatter_on_sphere(
    t: int,
    domain: Geometry,
    keys: Keys,
    radius: float,
    means: Losses,
    dealt: Losses,
    scratch: Floats,
) -> None:
    draw_directions(domain, keys, t, dealt.values, scratch)
    for i in range(dealt.values.shape[0]):
        for run in range(dealt.values.shape[1]):
            dealt.values[i, run] = means.values[i, run] + radius * dealt.values[i, run]


def first_axis(domain: Domain) -> Floats:
    """The offset from the centre to the point with the largest first coordinate."""
    axis = np.eye(1, domain.dim).ravel()
    return axis - domain.centre if domain.name == "simplex" else axis * domain.geometry.half

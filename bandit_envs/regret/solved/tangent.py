"""How far a point can be from the minimum of a convex function."""

from bandit_envs.arrays import Floats
from bandit_envs.core import Domain


def tangent_gap(gradient: Floats, w: Floats, domain: Domain) -> float:
    """A convex F lies above its tangent, so min F >= F(w) + min over u of g . (u - w)."""
    return float(gradient @ (w - domain.linear_min(gradient)))

"""Kernels for the three domains. Points are columns: arrays have shape (dim, runs)."""

import math
from typing import NamedTuple

from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine import (
    column_sums,
    copy_into,
    draw_normals,
    fill,
    kernel,
    normalise,
    uniform_on_minima,
)

BALL, BOX, SIMPLEX = range(3)
SCRATCH_ROWS = 3  # kernels allocate nothing: `scratch` has shape (SCRATCH_ROWS, runs)


class Geometry(NamedTuple):
    """A domain as the kernels see it."""

    kind: int
    centre: Floats
    half: Floats  # a box's half-widths; a ball's radius in every slot


@kernel
def project(domain: Geometry, alpha: float, x: Floats, scratch: Floats) -> None:
    """Move x to the nearest point of the domain, shrunk about its centre by 1 - alpha."""
    if domain.kind == BALL:
        project_on_ball(domain.centre, (1 - alpha) * domain.half[0], x, scratch[0])
    elif domain.kind == BOX:
        for i in range(x.shape[0]):
            centre = domain.centre[i]
            half = (1 - alpha) * domain.half[i]
            for run in range(x.shape[1]):
                x[i, run] = min(max(x[i, run], centre - half), centre + half)
    else:
        project_on_simplex(alpha, x, scratch)


@kernel
def project_on_ball(centre: Floats, radius: float, x: Floats, scale: Floats) -> None:
    dim, runs = x.shape
    fill(scale, 0.0)
    for i in range(dim):
        for run in range(runs):
            x[i, run] -= centre[i]
            scale[run] += x[i, run] * x[i, run]
    for run in range(runs):
        norm = math.sqrt(scale[run])
        scale[run] = radius / norm if norm > radius else 1.0
    for i in range(dim):
        for run in range(runs):
            x[i, run] = centre[i] + x[i, run] * scale[run]


@kernel
def project_on_simplex(alpha: float, x: Floats, scratch: Floats) -> None:
    """x becomes alpha/dim + max(x - theta, 0), with the theta at which that sums to 1.

    Newton's method raises theta to that value in a few passes, with no sort (Michelot's rule).
    """
    dim, runs = x.shape
    theta = scratch[0]
    total = scratch[1]
    count = scratch[2]
    fill(theta, -math.inf)
    for i in range(dim):
        for run in range(runs):
            theta[run] = max(theta[run], x[i, run])
    for i in range(dim):
        for run in range(runs):
            x[i, run] -= theta[run]  # with the largest at 0, a far point loses no digits
    fill(theta, alpha - 1)
    rising = True
    while rising:
        fill(total, alpha - 1)
        fill(count, 0.0)
        for i in range(dim):
            for run in range(runs):
                above = x[i, run] >= theta[run]
                total[run] += x[i, run] * above
                count[run] += above
        rising = False
        for run in range(runs):
            proposal = total[run] / count[run]
            rising |= proposal > theta[run]
            theta[run] = max(theta[run], proposal)
    for i in range(dim):
        for run in range(runs):
            x[i, run] = alpha / dim + max(x[i, run] - theta[run], 0.0)


@kernel
def linear_min(domain: Geometry, g: Floats, out: Floats, scratch: Floats) -> None:
    """Find the point that minimises g . w. Among ties, take the one nearest the centre."""
    dim, runs = g.shape
    if domain.kind == SIMPLEX:
        uniform_on_minima(g, out, scratch)
        return
    copy_into(g, out)
    if domain.kind == BALL:
        normalise(out, scratch[0])
    else:
        for i in range(dim):
            for run in range(runs):
                out[i, run] = 1.0 * (g[i, run] > 0) - 1.0 * (g[i, run] < 0)
    for i in range(dim):
        for run in range(runs):
            out[i, run] = domain.centre[i] - domain.half[i] * out[i, run]


@kernel
def draw_directions(domain: Geometry, keys: Keys, t: int, u: Floats, scratch: Floats) -> None:
    """Draw u uniformly from the unit sphere; on the simplex, from the one inside its plane."""
    dim, runs = u.shape
    draw_normals(keys, t, u)
    if domain.kind == SIMPLEX:
        column_sums(u, scratch[0])
        for i in range(dim):
            for run in range(runs):
                u[i, run] -= scratch[0, run] * (1 / dim)
    normalise(u, scratch[0])

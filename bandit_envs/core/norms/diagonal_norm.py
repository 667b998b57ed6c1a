"""Projection in the norm whose square is the sum of x(i)^2 / rate(i). Arrays are (dim, runs).

A coordinate with a large rate is cheap to move. Equal rates give the Euclidean projection.
"""

import math

from bandit_envs.arrays import Floats
from bandit_envs.core.projections import BALL, BOX, Geometry
from bandit_envs.engine import kernel

NEWTON_STEPS = 200  # far more than are needed: the steps rise to the root, and stop there


@kernel
def project_diagonally(domain: Geometry, rates: Floats, x: Floats) -> None:
    """Move x to the nearest point of the domain. The rates must be positive."""
    dim, runs = x.shape
    if domain.kind == BOX:  # the coordinates do not interact, so the rates do not matter
        for i in range(dim):
            low = domain.centre[i] - domain.half[i]
            high = domain.centre[i] + domain.half[i]
            for run in range(runs):
                x[i, run] = min(max(x[i, run], low), high)
        return
    for run in range(runs):
        if domain.kind == BALL:
            shrink_into_ball(domain.centre, domain.half[0], rates[:, run], x[:, run])
        else:
            lower_onto_simplex(rates[:, run], x[:, run])


@kernel
def shrink_into_ball(centre: Floats, radius: float, rates: Floats, x: Floats) -> None:
    """About the centre, divide x(i) by 1 + theta rate(i), for the least theta >= 0 that fits.

    1 / |x| is concave in theta, so Newton's method rises to 1 / radius and never passes it.
    """
    theta = 0.0
    for _ in range(NEWTON_STEPS):
        squared = 0.0
        slope = 0.0
        for i in range(len(x)):
            divisor = 1 + theta * rates[i]
            square = ((x[i] - centre[i]) / (radius * divisor)) ** 2
            squared += square
            slope += square * (rates[i] / divisor)
        if squared <= 1 + 1e-15:
            break
        proposal = theta + (math.sqrt(squared) - 1) * squared / slope
        if not proposal > theta:
            break
        theta = proposal
    if theta > 0:
        for i in range(len(x)):
            x[i] = centre[i] + (x[i] - centre[i]) / (1 + theta * rates[i])


@kernel
def lower_onto_simplex(rates: Floats, x: Floats) -> None:
    """x(i) becomes max(x(i) - theta rate(i), 0), with the theta at which that sums to 1.

    Each pass solves for theta on the coordinates that the last one left positive, and so either
    raises theta and drops a coordinate, or is the last (Michelot's rule).
    """
    theta = -math.inf
    while True:
        excess = -1.0
        total_rate = 0.0
        for i in range(len(x)):
            if x[i] > theta * rates[i]:
                excess += x[i]
                total_rate += rates[i]
        if not excess / total_rate > theta:
            break
        theta = excess / total_rate
    total = 0.0
    for i in range(len(x)):
        x[i] = max(x[i] - theta * rates[i], 0.0)
        total += x[i]
    for i in range(len(x)):
        x[i] /= total  # it is 1 but for rounding

"""Newton's method on a ball or a box, which no difference in the features' scales slows down."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize  # and not its linalg, whose threads would fight with NumPy's

from bandit_envs.arrays import Floats
from bandit_envs.core import Domain
from bandit_envs.regret.solved.tangent import tangent_gap

STEPS = 500
DAMPING = 1e-13  # of each curvature, since some directions may have none
Hessian = Callable[[Floats], Floats]


def descend_by_newton(
    hessian: Hessian, objective: Any, domain: Domain, start: Any, aim: float
) -> Floats:
    def loss_at(point: Floats) -> float:
        return float(objective(domain.project(point))[0])

    w: Floats = start.point
    for _ in range(STEPS):
        loss, gradient = objective(w)
        if tangent_gap(gradient, w, domain) <= aim:
            break
        matrix = damped(hessian(w))
        with np.errstate(all="ignore"):  # where the loss is nearly straight, a step can overflow
            step = np.linalg.solve(matrix, -gradient)
            if not is_inside(w + step, domain):
                if domain.name == "box":
                    return descend_within_walls(hessian, objective, domain, aim)
                step = step_to_sphere(matrix, gradient, w, domain)
        length = length_of(step, w, loss_at, loss + aim) if np.isfinite(step).all() else 0
        if not length:
            break
        while length >= 1 and 0 < loss_at(w + 2 * length * step) < 0.9 * loss_at(w + length * step):
            length *= 2  # on separable labels, a whole step gains only a factor of e
        w = domain.project(w + length * step)
    return w


def damped(matrix: Floats) -> Floats:
    floor = DAMPING * max(matrix.max(), 1e-200)
    return np.asarray(matrix + DAMPING * np.diag(np.maximum(np.diag(matrix), floor)))


def is_inside(point: Floats, domain: Domain) -> bool:
    """Unlike `domain.contains`, it has no tolerance, and takes a point that has overflowed."""
    if domain.name == "ball":
        return bool(np.linalg.norm(point - domain.centre) <= domain.outer_radius)
    return bool(((domain.low <= point) & (point <= domain.high)).all())


def length_of(step: Floats, w: Floats, value_at: Any, ceiling: float) -> float:
    """Halve the step until the value is under the ceiling. It is 0 if that never happens."""
    return next((0.5**n for n in range(30) if value_at(w + 0.5**n * step) <= ceiling), 0.0)


def step_to_sphere(matrix: Floats, gradient: Floats, w: Floats, domain: Domain) -> Floats:
    """To the quadratic model's least point in the ball: (H + s I) step = -(g + s w), s >= 0."""
    curvatures, axes = np.linalg.eigh(matrix)
    curvatures = np.maximum(curvatures, DAMPING * curvatures[-1] / domain.dim)
    slopes = gradient @ axes
    place = (w - domain.centre) @ axes

    def step_at(shift: float) -> Any:
        return -(slopes + shift * place) / (curvatures + shift)

    def excess(shift: float) -> float:
        return min(float(np.linalg.norm(place + step_at(shift)) / domain.outer_radius), 1e9) - 1

    enough = 2 * np.linalg.norm(curvatures * place - slopes) / domain.outer_radius
    shift = optimize.brentq(excess, 0, enough, xtol=1e-300, disp=False) if excess(0) > 0 else 0.0
    return np.asarray(axes @ step_at(shift))


def descend_within_walls(hessian: Hessian, objective: Any, domain: Domain, aim: float) -> Floats:
    """The primal-dual interior-point method. Each wall pushes, and less at each step."""
    sides = np.array([[1.0], [-1.0]])
    walls = np.array([domain.low, domain.high])
    w = domain.centre
    pushes = np.full(walls.shape, np.abs(objective(w)[1]).max())
    for _ in range(STEPS):
        gradient = objective(w)[1]
        if tangent_gap(gradient, w, domain) <= aim:
            break
        room = sides * (w - walls)
        weight = max((room * pushes).mean() / 10, aim / (4 * walls.size))

        def barrier(point: Floats, weight: float = weight) -> float:
            return float(objective(point)[0] - weight * np.log(sides * (point - walls)).sum())

        matrix = damped(hessian(w)) + np.diag((pushes / room).sum(0))
        step = np.linalg.solve(matrix, (sides * weight / room).sum(0) - gradient)
        change = weight / room - pushes - pushes / room * sides * step
        step *= share_that_stays_positive(room, sides * step)
        length = length_of(step, w, barrier, barrier(w) + aim)
        if not length:
            break
        w = w + length * step
        pushes += share_that_stays_positive(pushes, change) * change
    return w


def share_that_stays_positive(values: Floats, changes: Floats) -> float:
    return 0.99 / max(0.99, float((-changes / values).max()))

"""Newton's method on a ball or a box, which no difference in the features' scales slows down."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize  # and not its linalg, whose threads would fight with NumPy's

from bandit_envs.arrays import Floats
from bandit_envs.core import Domain

STEPS = 40
HALVINGS = 0.5 ** np.arange(40)[:, None]
DAMPING = 1e-13  # of the largest curvature, since some directions may have none


def descend_by_newton(
    hessian: Callable[[Floats], Floats], objective: Any, domain: Domain, start: Any, aim: float
) -> Floats:
    w: Floats = start.point
    loss, gradient = objective(w)
    for _ in range(STEPS):
        if gradient @ (w - domain.linear_min(gradient)) <= aim:
            break
        matrix = hessian(w)
        if not matrix.max() > 0:
            break
        matrix[np.diag_indices(domain.dim)] += DAMPING * matrix.max()
        stepper = step_in_ball if domain.name == "ball" else step_in_box
        landing = search(objective, domain, w, stepper(matrix, gradient, w, domain), loss + aim)
        if landing is None:
            break
        w = landing
        loss, gradient = objective(w)
    return w


def search(objective: Any, domain: Domain, w: Floats, step: Floats, ceiling: float) -> Any:
    """Halve the step until the loss is under the ceiling, or double it while the loss falls."""

    def loss_at(length: float) -> float:
        return float(objective(domain.project(w + length * step))[0])

    length = 1.0
    while not (loss := loss_at(length)) <= ceiling:
        length /= 2
        if length < 1e-6:
            return None
    while length >= 1 and (further := loss_at(2 * length)) < loss - abs(loss) / 10:
        length *= 2
        loss = further
    return domain.project(w + length * step)


def step_in_ball(matrix: Floats, gradient: Floats, w: Floats, domain: Domain) -> Floats:
    """To the least point of the quadratic model: solve (H + s I) step = -(g + s w), with s >= 0."""
    offset = w - domain.centre
    free = np.linalg.solve(matrix, -gradient)
    if np.linalg.norm(offset + free) <= domain.outer_radius:
        return np.asarray(free)
    curvatures, axes = np.linalg.eigh(matrix)
    curvatures = np.maximum(curvatures, DAMPING * curvatures[-1] / domain.dim)
    slopes = gradient @ axes
    place = offset @ axes

    def step_at(shift: float) -> Any:
        return -(slopes + shift * place) / (curvatures + shift)

    def excess(shift: float) -> float:
        return float(np.linalg.norm(place + step_at(shift)) - domain.outer_radius)

    enough = 2 * np.linalg.norm(curvatures * place - slopes) / domain.outer_radius
    shift = optimize.brentq(excess, 0, enough, xtol=1e-300, disp=False) if excess(0) > 0 else 0.0
    return np.asarray(axes @ step_at(shift))


def step_in_box(matrix: Floats, gradient: Floats, w: Floats, domain: Domain) -> Floats:
    """The same in a box. Guess which coordinates end on a wall, solve for the rest, and repeat."""
    below = domain.low - w
    above = domain.high - w
    step = np.zeros(domain.dim)
    for _ in range(STEPS):
        pull = gradient + matrix @ step
        free = np.flatnonzero(np.where(pull > 0, step > below, step < above))
        move = np.zeros(domain.dim)
        move[free] = np.linalg.solve(matrix[np.ix_(free, free)], -pull[free])
        is_inside = ((below <= step + move) & (step + move <= above)).all()
        moves = np.clip(step + HALVINGS * move, below, above) - step
        gains = moves @ pull + ((moves @ matrix) * moves).sum(1) / 2
        step += moves[gains.argmin()]
        if is_inside or gains.min() >= 0:
            break
    return step

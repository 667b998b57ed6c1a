"""Minimises a convex function over a domain with SciPy, and proves how close it came."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from bandit_envs.arrays import Floats
from bandit_envs.domains import Domain

Objective = Callable[[Floats], tuple[float, Floats]]

AIM = 1e-8  # the gap at which to stop, well inside the 1e-6 that certifies
DENSE_LIMIT = 150  # SLSQP costs dim^3 a step, so above this first-order steps win
FIRST_ORDER_STEPS = 20_000


class Solution(NamedTuple):
    point: Floats
    loss: float
    gap: float  # the true minimum is at least loss - gap


def certify(objective: Objective, domain: Domain, point: Floats) -> Solution:
    """A convex F lies above its tangent, so min F >= F(w) + min over u of g . (u - w)."""
    point = domain.project(point)
    loss, gradient = objective(point)
    gradient = domain.along(gradient)
    return Solution(point, loss, max(0.0, float(gradient @ (point - domain.linear_min(gradient)))))


def minimise_smooth(objective: Objective, domain: Domain, unit: float) -> Solution:
    """Minimise `objective`, which returns (value, gradient). `unit` is one round's loss range."""
    best = certify(objective, domain, domain.centre)
    dense = [descend_with_slsqp, solve_optimality_conditions] if domain.dim <= DENSE_LIMIT else []
    for method in [*dense, descend_with_momentum]:
        if best.gap <= AIM * unit:
            break
        best = closer(best, certify(objective, domain, method(objective, domain, best.point, unit)))
    return best


def closer(old: Solution, new: Solution) -> Solution:
    """The lower of two points, under the higher of their lower bounds."""
    tied = abs(new.loss - old.loss) <= 1e-13 * abs(old.loss)
    best = min(old, new, key=lambda one: one.gap if tied else one.loss)
    floor = max(old.loss - old.gap, new.loss - new.gap)
    return best if tied else best._replace(gap=min(best.gap, max(0.0, best.loss - floor)))


def descend_with_slsqp(
    objective: Callable[[Floats], Any], domain: Domain, start: Floats, unit: float, jac: bool = True
) -> Floats:
    """Run SLSQP in coordinates where the domain and a round's loss both have size 1."""
    centre, size = domain.centre, domain.outer_radius

    def scaled(x: Floats) -> Any:
        w = centre + size * x
        # SLSQP's trial points can leave the ball, where a user's loss need not be defined.
        inside = w if jac else domain.project(w)
        value = objective(inside)
        if jac:
            return value[0] / unit, domain.along(value[1]) * (size / unit)
        return value / unit

    constraints: Any = {
        "ball": {"type": "ineq", "fun": lambda x: 1 - x @ x, "jac": lambda x: -2 * x},
        "box": (),
        "simplex": {"type": "eq", "fun": np.sum, "jac": np.ones_like},
    }[domain.name]
    result = optimize.minimize(  # type: ignore[call-overload]
        scaled,
        (start - centre) / size,
        jac=jac,
        method="SLSQP",
        bounds=optimize.Bounds((domain.low - centre) / size, (domain.high - centre) / size),
        constraints=constraints,
        options={"ftol": 1e-12, "maxiter": 1000},
    )
    return np.asarray(centre + size * result.x) if np.isfinite(result.x).all() else start


def solve_optimality_conditions(
    objective: Objective, domain: Domain, start: Floats, unit: float
) -> Floats:
    """Solve w = project(w - step gradient), which gains digits that F's own values cannot show."""
    step = 1 / curvature(objective, domain, start)

    def residual(x: Floats) -> Floats:
        w = domain.project(x)
        return (x - w) / step + domain.along(objective(w)[1])

    guess = start - step * domain.along(objective(start)[1])
    found = optimize.root(
        residual,
        guess,
        method="lm",
        options={"xtol": 1e-15, "ftol": 1e-15, "maxiter": 10 * (domain.dim + 1)},
    )
    return found.x if np.isfinite(found.x).all() else start


def curvature(objective: Objective, domain: Domain, w: Floats) -> float:
    """A guess at the objective's curvature, from its gradients at w and at the far side."""
    gradient = domain.along(objective(w)[1])
    other = domain.linear_min(-gradient)
    change = np.linalg.norm(domain.along(objective(other)[1]) - gradient)
    return float(max(change, 1e-3 * np.linalg.norm(gradient)) / domain.diameter) or 1.0


def descend_with_momentum(
    objective: Objective, domain: Domain, start: Floats, unit: float
) -> Floats:
    """Accelerated projected gradient descent, restarted whenever the momentum points uphill."""
    step, age = 1 / curvature(objective, domain, start), 0
    w = previous = start
    for _ in range(FIRST_ORDER_STEPS):
        ahead = domain.project(w + age / (age + 3) * (w - previous))
        gradient = domain.along(objective(ahead)[1])
        if gradient @ (ahead - domain.linear_min(gradient)) <= AIM * unit:
            return ahead
        landing = domain.project(ahead - step * gradient)
        move = landing - ahead
        if not move.any():
            break
        if step * (domain.along(objective(landing)[1]) - gradient) @ move > move @ move:
            step /= 2
        else:
            age = 0 if move @ (landing - w) < 0 else age + 1
            previous, w, step = w, landing, step * 1.1
    return w


def minimise_piecewise_linear(
    slopes: Floats, intercepts: Floats, least_weight: float, domain: Domain
) -> Solution:
    """Minimise the sum over t of max(r_t, least_weight r_t), where r = slopes @ w + intercepts.

    That is absolute loss for a `least_weight` of -1, and hinge loss for 0. HiGHS solves the dual,
    which has a weight for each round: any weights in range give a lower bound, and the multipliers
    of its constraints give w.
    """
    rounds, dim = slopes.shape
    size = np.abs(slopes).max() or 1.0
    columns, costs = slopes.T / size, -(intercepts + slopes @ domain.low) / size
    if domain.name == "simplex":  # one free variable, the least coordinate of the summed slope
        helpers, helper_costs, helper_range = np.ones((dim, 1)), np.array([-1.0]), (-np.inf, np.inf)
    else:  # one variable for each coordinate: the negative part of the summed slope
        helpers, helper_costs, helper_range = -np.eye(dim), domain.high - domain.low, (0, np.inf)
    result = optimize.linprog(
        np.append(costs, helper_costs),
        A_ub=np.hstack([-columns, helpers]),
        b_ub=np.zeros(dim),
        bounds=np.repeat([(least_weight, 1), helper_range], [rounds, len(helper_costs)], axis=0),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if result.x is None:
        point, weights = domain.centre, np.zeros(rounds)
    else:
        point = domain.project(domain.low - result.ineqlin.marginals)
        weights = np.clip(result.x[:rounds], least_weight, 1)
    residuals, pull = slopes @ point + intercepts, weights @ slopes
    loss = float(np.maximum(residuals, least_weight * residuals).sum())
    floor = float(weights @ intercepts + pull @ domain.linear_min(pull))
    return Solution(point, loss, max(0.0, loss - floor))

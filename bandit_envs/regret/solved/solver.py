"""Minimises a convex function over a domain with SciPy, and proves how close it came."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from bandit_envs.arrays import Floats
from bandit_envs.core import Domain
from bandit_envs.regret.hindsight import allowed_gap
from bandit_envs.regret.solved.newton import descend_by_newton
from bandit_envs.regret.solved.tangent import tangent_gap

Objective = Callable[[Floats], tuple[float, Floats]]

# SLSQP copes with any scaling but costs dim^3 a step. First-order steps go first from one
# dimension on, and alone from another.
FIRST_ORDER_FIRST = 50
FIRST_ORDER_ONLY = 300
NEWTON_UNTIL = 3000  # where the Hessian is known, Newton's method goes before either


class Solution(NamedTuple):
    point: Floats
    loss: float
    gap: float  # the true minimum is at least loss - gap


def certify(objective: Objective, domain: Domain, point: Floats) -> Solution:
    point = domain.project(point)
    loss, gradient = objective(point)
    gradient = domain.along(gradient)
    return Solution(point, loss, max(0.0, tangent_gap(gradient, point, domain)))


def minimise_smooth(
    objective: Objective, domain: Domain, span: float, exact_hessian: Any = None
) -> Solution:
    """Minimise `objective`, which returns (value, gradient). `span` is one round's loss range."""
    methods: list[Any] = []
    suits_newton = domain.name != "simplex" and FIRST_ORDER_FIRST < domain.dim <= NEWTON_UNTIL
    if exact_hessian and suits_newton:
        methods.append(functools.partial(descend_by_newton, exact_hessian))
    if domain.dim > FIRST_ORDER_FIRST:
        methods.append(functools.partial(descend_with_momentum, steps=200))
    if domain.dim <= FIRST_ORDER_ONLY:
        methods += [descend_with_slsqp, polish, polish, polish] * 2
    methods += [descend_with_momentum, polish, polish]
    best = certify(objective, domain, domain.centre)
    for method in methods:
        aim = allowed_gap(best.loss, span) / 100
        if best.gap <= aim:
            break
        point = method(objective, domain, best, aim)
        if np.isfinite(point).all():
            found = certify(objective, domain, point)
            tied = abs(found.loss - best.loss) <= aim  # then rounding may hide which is lower
            if found.gap < best.gap if tied else found.loss < best.loss:
                best = found
        if method is polish and best.gap <= 100 * aim:
            break  # certified, and what is left may be rounding
    return best


def hessian(objective: Objective, domain: Domain, w: Floats, columns: Any) -> Floats:
    """Some columns of the Hessian, as rows, from the gradient's change on small steps inwards."""
    gradient = objective(w)[1]
    unit_vectors = np.eye(domain.dim)
    steps = np.where(w > domain.centre, -1e-8, 1e-8) * domain.outer_radius
    changes = [
        (objective(w + steps[i] * unit_vectors[i])[1] - gradient) / steps[i] for i in columns
    ]
    return np.reshape(changes, (len(columns), domain.dim))


def descend_with_slsqp(objective: Objective, domain: Domain, start: Solution, aim: float) -> Floats:
    """SLSQP takes the Hessian to be I at first, so scale the coordinates to make it nearly so."""
    unit = start.gap / 100
    matrix = domain.along(
        domain.along(hessian(objective, domain, start.point, range(domain.dim))).T
    )
    scales = np.sqrt(unit / np.maximum(np.diag(matrix), unit / domain.outer_radius**2))

    def scaled(x: Floats) -> tuple[float, Floats]:
        value, gradient = objective(np.clip(start.point + scales * x, domain.low, domain.high))
        return (value - start.loss) / unit, domain.along(gradient) * scales / unit

    return run_slsqp(scaled, True, domain, start.point, scales)


def minimise_without_gradients(
    function: Callable[[Floats], float], domain: Domain, span: float
) -> Solution:
    centre = domain.centre
    scales = np.full(domain.dim, domain.outer_radius)

    def scaled(x: Floats) -> float:
        w = centre + scales * x
        edge = domain.project(w)
        if np.abs(w - edge).max() <= 1e-12 * domain.outer_radius:
            return function(edge) / span
        # Trial points stray outside, where the function need not exist. Mirroring it in the
        # boundary extends it with no kink.
        return (2 * function(edge) - function(domain.project(2 * edge - w))) / span

    found = run_slsqp(scaled, "3-point", domain, centre, scales) if domain.degrees else centre
    point = min(domain.project(np.nan_to_num(found)), centre, key=function)
    return Solution(point, function(point), math.inf)


def run_slsqp(scaled: Any, jac: Any, domain: Domain, origin: Floats, scales: Floats) -> Floats:
    """Minimise `scaled(x)` over the x for which origin + scales x is in the domain."""
    offset = (origin - domain.centre) / domain.outer_radius
    share = scales / domain.outer_radius
    constraints: Any = {
        "box": (),
        "simplex": {"type": "eq", "fun": lambda x: share @ x, "jac": lambda x: share},
        "ball": {
            "type": "ineq",
            "fun": lambda x: 1 - np.sum((offset + share * x) ** 2),
            "jac": lambda x: -2 * share * (offset + share * x),
        },
    }
    latest = np.full(domain.dim, np.inf)

    def stop_when_stuck(x: Floats) -> None:  # at a corner SLSQP can spend all its steps in place
        moved = np.abs(x - latest).max()
        latest[:] = x
        if moved < 1e-9:
            raise StopIteration

    found = optimize.minimize(
        scaled,
        np.zeros(domain.dim),
        jac=jac,
        method="SLSQP",
        bounds=optimize.Bounds((domain.low - origin) / scales, (domain.high - origin) / scales),
        constraints=constraints[domain.name],
        callback=stop_when_stuck,
        options={"ftol": 1e-9 if jac is True else 1e-12, "maxiter": 1000},
    ).x
    return np.asarray(origin + scales * found)


def polish(objective: Objective, domain: Domain, start: Solution, aim: float) -> Floats:
    """A Newton step within the point's face, which gains digits that values cannot show."""
    w = start.point.copy()
    near = 1e-9 * domain.outer_radius
    if domain.name != "ball":
        w = np.where(
            w < domain.low + near, domain.low, np.where(w > domain.high - near, domain.high, w)
        )
    free = np.flatnonzero((domain.name == "ball") | ((domain.low < w) & (w < domain.high)))
    gradient = objective(w)[1][free]
    matrix = hessian(objective, domain, w, free)[:, free]
    normal = np.zeros(len(free))
    slack = 0.0
    if domain.name == "simplex":
        normal = np.ones(len(free))
        slack = 1 - w.sum()
    elif (
        domain.name == "ball"
        and (radius := np.linalg.norm(w - domain.centre)) > domain.outer_radius - near
    ):
        normal = (w - domain.centre) / radius
        slack = domain.outer_radius - radius
        matrix += (
            np.eye(len(free)) * np.maximum(0, -gradient @ normal) / radius
        )  # the sphere's own bend
    scales = 1 / np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
    length = np.linalg.norm(normal * scales) or 1.0
    edge = normal * scales / length
    system = np.block([[matrix * np.outer(scales, scales), edge[:, None]], [edge, 0]])
    w[free] += (
        scales * np.linalg.lstsq(system, np.append(-gradient * scales, slack / length))[0][:-1]
    )
    return w


def descend_with_momentum(
    objective: Objective, domain: Domain, start: Solution, aim: float, steps: int = 5000
) -> Floats:
    """Accelerated projected gradient descent, restarted whenever the momentum points uphill."""
    w = previous = start.point
    step = domain.diameter**2 / start.gap
    age = 0
    for _ in range(steps):
        ahead = domain.project(w + age / (age + 3) * (w - previous))
        gradient = domain.along(objective(ahead)[1])
        if tangent_gap(gradient, ahead, domain) <= aim:
            return ahead
        landing = domain.project(ahead - step * gradient)
        move = landing - ahead
        if not move.any():
            break
        if step * (domain.along(objective(landing)[1]) - gradient) @ move > move @ move:
            step /= 2
        else:
            age = 0 if move @ (landing - w) < 0 else age + 1
            previous = w
            w = landing
            step = step * 1.1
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
    columns = slopes.T / size
    costs = -(intercepts + slopes @ domain.low) / size
    if domain.name == "simplex":  # one free variable, the least coordinate of the summed slope
        helpers = np.ones((dim, 1))
        helper_costs = np.array([-1.0])
        helper_range = (-np.inf, np.inf)
    else:  # one variable for each coordinate: the negative part of the summed slope
        helpers = -np.eye(dim)
        helper_costs = domain.high - domain.low
        helper_range = (0, np.inf)
    result = optimize.linprog(
        np.append(costs, helper_costs),
        A_ub=np.hstack([-columns, helpers]),
        b_ub=np.zeros(dim),
        bounds=np.repeat([(least_weight, 1), helper_range], [rounds, len(helper_costs)], axis=0),
        options={
            "primal_feasibility_tolerance": 1e-10,
            "dual_feasibility_tolerance": 1e-10,
            "presolve": False,  # on a dense programme it costs more than it saves
        },
    )
    if result.x is None:
        point = domain.centre
        weights = np.zeros(rounds)
    else:
        point = domain.project(domain.low - result.ineqlin.marginals)
        weights = np.clip(result.x[:rounds], least_weight, 1)
    residuals = slopes @ point + intercepts
    pull = weights @ slopes
    loss = float(np.maximum(residuals, least_weight * residuals).sum())
    floor = float(weights @ intercepts + pull @ domain.linear_min(pull))
    return Solution(point, loss, max(0.0, loss - floor))

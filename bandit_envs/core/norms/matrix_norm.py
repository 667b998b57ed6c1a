"""The norm |x|_A = sqrt(x' A x) of a matrix that grows by outer products, and projection in it.

On a box or the simplex, projection is a quadratic programme, which an active-set method solves
exactly. It starts from the last answer. A's coordinates are kept in an order that puts the free
ones first, so the top left corner of A's triangular root is the root of their own matrix. Freeing
or fixing a coordinate then costs O(d^2), and no matrix is ever factorised.

Runs take different numbers of steps, so here each is worked on alone, and its matrix is contiguous.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Ints, filled, zeros
from bandit_envs.core.domains import Domain
from bandit_envs.core.norms.triangular import (
    add_outer_product,
    dot,
    solve,
    solve_lower,
    solve_upper,
    swap_with_next,
)
from bandit_envs.core.projections import BALL, SIMPLEX, Geometry
from bandit_envs.engine import copy_into, fill, kernel

ROUNDING = 1e-14  # a sum that is less than this share of its terms has no sign to trust
CHANGES = 20  # for each coordinate: far more than are needed, and an end to cycling by rounding
BALL_STEPS = 50


class Work(NamedTuple):
    """Vectors of shape (dim,) for the run in hand, in the order of its matrix."""

    x: Floats
    z: Floats
    low: Floats
    high: Floats
    move: Floats
    residual: Floats
    normal: Floats


class MatrixNorm(NamedTuple):
    domain: Geometry
    nearest: Floats  # (dim, runs): the latest projection, starting at the centre
    roots: Floats  # (runs, dim, dim): U, with U' U = A in the run's own order
    orders: Ints  # (runs, dim): which coordinate is in each place
    n_free: Ints  # (runs,): the coordinates in the later places are at a bound
    work: Work
    spare: Floats  # (dim, dim) on the ball, and otherwise unused

    @classmethod
    def fresh(cls, domain: Domain, root: float, runs: int) -> MatrixNorm:
        """A starts as root^2 I."""
        dim = domain.dim
        roots = zeros(runs, dim, dim)
        roots[:, range(dim), range(dim)] = root
        return cls(
            domain=domain.geometry,
            nearest=filled(domain.centre[:, None], dim, runs),
            roots=roots,
            orders=filled(np.arange(dim), runs, dim, dtype=np.int64),
            n_free=filled(dim, runs, dtype=np.int64),
            work=Work(*(zeros(dim) for _ in Work._fields)),
            spare=zeros(dim if domain.name == "ball" else 1, dim),
        )

    def matrices(self) -> Floats:
        """A, with shape (dim, dim, runs)."""
        places = np.argsort(self.orders)
        roots = np.take_along_axis(self.roots, places[:, None], axis=2)
        return np.moveaxis(roots.mT @ roots, 0, -1)


@kernel
def add_to_matrix(norm: MatrixNorm, g: Floats) -> None:
    """A += g g', for g of shape (dim, runs)."""
    for run in range(g.shape[1]):
        gather(g[:, run], norm.orders[run], norm.work.x)
        add_outer_product(norm.roots[run], norm.work.x)


@kernel
def apply_inverse(norm: MatrixNorm, g: Floats, out: Floats) -> None:
    """out = A^-1 g."""
    for run in range(g.shape[1]):
        gather(g[:, run], norm.orders[run], norm.work.x)
        solve(norm.roots[run], norm.work.x)
        scatter(norm.work.x, norm.orders[run], out[:, run])


@kernel
def project_in_norm(norm: MatrixNorm, z: Floats) -> None:
    """`norm.nearest` becomes the point x of the domain with the least |x - z|_A."""
    domain = norm.domain
    work = norm.work
    for run in range(z.shape[1]):
        root = norm.roots[run]
        order = norm.orders[run]
        gather(z[:, run], order, work.z)
        if domain.kind == BALL:
            project_on_ball(root, domain.centre, domain.half[0], work, norm.spare)
        else:
            gather(norm.nearest[:, run], order, work.x)
            norm.n_free[run] = project_on_faces(root, order, norm.n_free[run], domain, work)
        scatter(work.x, order, norm.nearest[:, run])


@kernel
def gather(values: Floats, order: Ints, out: Floats) -> None:
    for place in range(len(order)):
        out[place] = values[order[place]]


@kernel
def scatter(values: Floats, order: Ints, out: Floats) -> None:
    for place in range(len(order)):
        out[order[place]] = values[place]


@kernel
def project_on_faces(root: Floats, order: Ints, n_free: int, domain: Geometry, work: Work) -> int:
    """The active-set method, on a box or the simplex. Returns how many coordinates end up free.

    Head for the best point of the present face. If a bound is in the way, fix that coordinate.
    If not, free a coordinate that wants to leave its bound, or stop if there is none. The distance
    falls from face to face, so none comes twice. x is feasible throughout.
    """
    dim = len(order)
    simplex = domain.kind == SIMPLEX
    for place in range(dim):
        centre = domain.centre[order[place]]
        half = domain.half[order[place]]
        work.low[place] = 0.0 if simplex else centre - half
        work.high[place] = math.inf if simplex else centre + half
    for _ in range(CHANGES * dim):
        multiplier = aim_within_face(root, n_free, simplex, work)
        blocked = advance(n_free, work)
        if blocked >= 0:
            n_free -= 1
            move_place(root, order, blocked, n_free, work)
            continue
        eager = most_eager(root, n_free, multiplier, work)
        if eager < 0:
            break
        move_place(root, order, eager, n_free, work)
        n_free += 1
    if simplex:
        total = total_of(work.x, dim)
        for place in range(dim):
            work.x[place] /= total  # it is 1 but for rounding
    return n_free


@kernel
def aim_within_face(root: Floats, n_free: int, simplex: bool, work: Work) -> float:
    """Find the move of the free coordinates that minimises |U (x + move - z)|.

    `work.residual` becomes that vector. On the simplex the move must sum to 0, and the result is
    the multiplier of that constraint: the value of A (x + move - z) in every free coordinate.
    """
    dim = len(root)
    for i in range(dim):
        total = 0.0
        for j in range(i, dim):
            total += root[i, j] * (work.x[j] - work.z[j])
        work.residual[i] = total
    multiplier = 0.0
    fill(work.normal, 0.0)
    if simplex:  # U move must be orthogonal to U'^-1 (1, ..., 1)
        fill(work.normal, abs(root[0, 0]))  # any length will do, and this one cannot overflow
        solve_lower(root, work.normal, n_free)
        multiplier = dot(work.normal, work.residual, n_free) / dot(work.normal, work.normal, n_free)
    for i in range(n_free):
        left = multiplier * work.normal[i]
        work.move[i] = left - work.residual[i]
        work.residual[i] = left
    solve_upper(root, work.move, n_free)
    if simplex:  # the last coordinate is the one that rounding hurts most, so the sum decides it
        work.move[n_free - 1] = 0.0
        work.move[n_free - 1] = -total_of(work.move, n_free)
    return float(multiplier * abs(root[0, 0]))


@kernel
def total_of(values: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += values[i]
    return total


@kernel
def advance(n_free: int, work: Work) -> int:
    """Make as much of the move as the bounds allow. Returns the place that blocked it, or -1."""
    share = 1.0
    blocked = -1
    for i in range(n_free):
        bound = work.high[i] if work.move[i] > 0 else work.low[i]
        room = abs(bound - work.x[i])
        if share * abs(work.move[i]) > room:
            share = room / abs(work.move[i])
            blocked = i
    for i in range(n_free):
        work.x[i] = min(max(work.x[i] + share * work.move[i], work.low[i]), work.high[i])
    if blocked >= 0:
        work.x[blocked] = work.high[blocked] if work.move[blocked] > 0 else work.low[blocked]
    return blocked


@kernel
def most_eager(root: Floats, n_free: int, multiplier: float, work: Work) -> int:
    """The fixed place along which the distance falls most steeply into the domain, or -1."""
    eager = -1
    steepest = 0.0
    for j in range(n_free, len(root)):
        slope = -multiplier
        terms = abs(multiplier)
        for i in range(j + 1):
            slope += root[i, j] * work.residual[i]
            terms += abs(root[i, j] * work.residual[i])
        fall = -slope if work.x[j] == work.low[j] else slope
        if fall > max(steepest, ROUNDING * terms):
            eager = j
            steepest = fall
    return eager


@kernel
def move_place(root: Floats, order: Ints, start: int, end: int, work: Work) -> None:
    """Take a coordinate from one place to another, past one neighbour at a time."""
    for count in range(abs(end - start)):
        place = start + count if end > start else start - count - 1
        swap_with_next(root, place)
        order[place], order[place + 1] = order[place + 1], order[place]
        for values in (work.x, work.z, work.low, work.high):
            values[place], values[place + 1] = values[place + 1], values[place]


@kernel
def project_on_ball(root: Floats, centre: Floats, radius: float, work: Work, spare: Floats) -> None:
    """About the centre, x solves (A + theta I) x = A z, for the least theta >= 0 that fits."""
    dim = len(centre)
    for i in range(dim):
        work.z[i] = (work.z[i] - centre[i]) / radius
        work.x[i] = work.z[i]
    if dot(work.z, work.z, dim) > 1:
        if not settle_on_sphere(root, work):
            search_for_theta(root, work, spare)
        length = math.sqrt(dot(work.x, work.x, dim))
        for i in range(dim):
            work.x[i] /= length  # it is 1 but for rounding
    for i in range(dim):
        work.x[i] = centre[i] + radius * work.x[i]


@kernel
def settle_on_sphere(root: Floats, work: Work) -> bool:
    """Repeat x = z - theta A^-1 x, with the theta that makes |x| = 1. Returns whether x settled.

    A step costs O(d^2), and shrinks the error by about theta over A's least eigenvalue. That is
    small when z is a short step from the ball.
    """
    dim = len(root)
    excess = dot(work.z, work.z, dim) - 1
    pull = work.move
    for _ in range(BALL_STEPS):
        for i in range(dim):
            pull[i] = work.x[i] * root[0, 0] ** 2  # in units that keep its square in range
        solve(root, pull)
        along = dot(pull, work.z, dim)
        discriminant = along * along - dot(pull, pull, dim) * excess
        if not (along > 0 and discriminant > 0):  # the line misses the ball
            return False
        theta = excess / (along + math.sqrt(discriminant))
        change = 0.0
        for i in range(dim):
            settled = work.z[i] - theta * pull[i]
            change = max(change, abs(settled - work.x[i]))
            work.x[i] = settled
        if change <= 1e-15:
            return True
    return False


@kernel
def search_for_theta(root: Floats, work: Work, shifted: Floats) -> None:
    """Newton's method on 1 / |x|, which is concave in theta. Any z will do, at O(d^3) a step."""
    dim = len(root)
    theta = 0.0
    for _ in range(BALL_STEPS):
        copy_into(root, shifted)  # to become the root of A + theta I
        for i in range(dim):
            fill(work.move, 0.0)
            work.move[i] = math.sqrt(theta)
            add_outer_product(shifted, work.move)
        for i in range(dim):
            work.x[i] = theta * work.z[i]
        solve(shifted, work.x)
        for i in range(dim):
            work.x[i] = work.z[i] - work.x[i]
            work.move[i] = work.x[i]
        solve_lower(shifted, work.move, dim)
        squared = dot(work.x, work.x, dim)
        proposal = theta + (math.sqrt(squared) - 1) * squared / dot(work.move, work.move, dim)
        if squared <= 1 + 1e-15 or not proposal > theta:
            return
        theta = proposal

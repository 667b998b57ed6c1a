"""The projections of AdaGrad and Online Newton Step, against other solvers."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import optimize

import naive
from bandit_envs import Ball, Box, Simplex
from bandit_envs.core.norms.diagonal_norm import project_diagonally
from bandit_envs.core.norms.matrix_norm import MatrixNorm, add_to_matrix, project_in_norm
from bandit_envs.engine import standalone


def random_domain(name, dim, rng):
    if name == "ball":
        return Ball(radius=rng.uniform(0.1, 3), centre=rng.normal(size=dim))
    low = rng.normal(size=dim)
    return Box(low, low + rng.uniform(0.1, 3, dim)) if name == "box" else Simplex(dim)


def scipys_projection(domain, rows, z):
    """The point with the least |rows (w - z)|."""
    if domain.name == "ball":
        return naive.project_in_norm(domain, rows.T @ rows, z)  # by Brent's method
    if domain.name == "box":
        bounds = domain.low, domain.high
        return optimize.lsq_linear(rows, rows @ z, bounds, "bvls", tol=1e-15, max_iter=1000).x
    # On the simplex, rows (w - z) = M w. The best non-negative v for |M v|^2 + (sum v - 1)^2 is a
    # multiple of the best w.
    m = rows - (rows @ z)[:, None]
    stacked = np.vstack([m / np.abs(m).max(), np.ones(len(z))])
    v = optimize.nnls(stacked, np.r_[np.zeros(len(rows)), 1], maxiter=1000)[0]
    return v / v.sum()


def step(norm, g, z):
    standalone(add_to_matrix)(norm, g[:, None].copy())
    standalone(project_in_norm)(norm, z[:, None].copy())
    return norm.nearest[:, 0].copy()


@pytest.mark.parametrize("name", ["ball", "box", "simplex"])
def test_projection_in_a_growing_matrixs_norm_agrees_with_scipy(name):
    rng = np.random.default_rng(0)
    for dim in (2, 3, 5, 12, 30):
        domain = random_domain(name, dim, rng)
        norm = MatrixNorm.fresh(domain, 1.0, runs=1)
        rows = np.eye(dim)
        for _ in range(60):
            g = rng.normal(size=dim) * 10 ** rng.uniform(-1, 1.5)
            z = norm.nearest[:, 0] + rng.normal(size=dim) * 10 ** rng.uniform(-3, 1)
            rows = np.vstack([rows, g])
            expected = scipys_projection(domain, rows, z)
            np.testing.assert_allclose(step(norm, g, z), expected, atol=1e-9)
        np.testing.assert_allclose(norm.matrices()[..., 0], rows.T @ rows, atol=1e-9)


def exact_projection(rows, z):
    """In rationals: the best point of the simplex's face on which no multiplier is negative."""
    rational = np.vectorize(Fraction, otypes=[object])
    a = rational(rows).T @ rational(rows)
    target = a @ rational(z)
    for free in map(np.array, product([True, False], repeat=len(z))):
        size = free.sum()
        system = np.full((size + 1, size + 2), Fraction(1))
        system[:size, :size] = a[np.ix_(free, free)]
        system[:size, -1] = target[free]
        system[size, size] = Fraction(0)
        for i in range(size + 1):
            system[i] /= system[i, i]
            for other in set(range(size + 1)) - {i}:
                system[other] -= system[other, i] * system[i]
        w = np.full(len(z), Fraction(0))
        w[free] = system[:size, -1]
        if min(w) >= 0 and min(a @ w - target + system[size, -1]) >= 0:
            return w.astype(float)


@pytest.mark.parametrize("duplicates", [False, True])
def test_projection_is_exact_where_the_matrix_itself_would_round_to_a_singular_one(duplicates):
    """The gradients of square loss at a level of 5e4 are about 1e8, beside a start of I.

    How duplicates split their weight then moves the distance by less than a float can hold, so it
    is their total that must be right.
    """
    groups = [0, 1, 2, 0, 0] if duplicates else range(5)
    rng = np.random.default_rng(1)
    norm = MatrixNorm.fresh(Simplex(5), 1.0, runs=1)
    rows = np.eye(5)
    for _ in range(25):
        g = 2000 * rng.normal() * (5e4 + 1000 * rng.normal(size=5))
        if duplicates:
            g[3:] = g[0]
        z = rng.dirichlet(np.ones(5)) + 0.3 * Simplex(5).along(rng.normal(size=5))
        rows = np.vstack([rows, g])
        found = np.bincount(groups, step(norm, g, z))
        np.testing.assert_allclose(found, np.bincount(groups, exact_projection(rows, z)), atol=1e-6)


@pytest.mark.parametrize("name", ["ball", "box", "simplex"])
def test_projection_in_a_diagonal_norm_agrees_with_scipy(name):
    rng = np.random.default_rng(2)
    for dim in (2, 3, 5, 12, 30) * 20:
        domain = random_domain(name, dim, rng)
        rates = 10 ** rng.uniform(-3, 3, dim)
        z = domain.centre + rng.normal(size=dim) * 10 ** rng.uniform(-1, 1)
        x = z[:, None].copy()
        standalone(project_diagonally)(domain.geometry, rates[:, None].copy(), x)
        expected = scipys_projection(domain, np.diag(rates**-0.5), z)
        np.testing.assert_allclose(x[:, 0], expected, atol=1e-9)

"""A positive definite matrix A, kept as the upper triangular U with A = U' U.

A itself is never formed, since I + g g' loses the I once g reaches 1e8. U is changed by plane
rotations alone, which are stable. Each kernel works on one run, in at most O(d^2) steps.
"""

import math

from bandit_envs.arrays import Floats
from bandit_envs.engine import kernel


@kernel
def rotate(upper: Floats, lower: Floats, column: int) -> None:
    """Turn two rows that are 0 before `column`, so that the lower one is 0 there too."""
    if lower[column] == 0:
        return
    size = max(abs(upper[column]), abs(lower[column]))  # so that no square overflows
    length = size * math.sqrt((upper[column] / size) ** 2 + (lower[column] / size) ** 2)
    cosine = upper[column] / length
    sine = lower[column] / length
    for j in range(column + 1, len(upper)):
        above = upper[j]
        upper[j] = cosine * above + sine * lower[j]
        lower[j] = cosine * lower[j] - sine * above
    upper[column] = length
    lower[column] = 0.0


@kernel
def add_outer_product(root: Floats, g: Floats) -> None:
    """A += g g'. This uses g up."""
    for i in range(len(g)):
        rotate(root[i], g, i)


@kernel
def swap_with_next(root: Floats, column: int) -> None:
    """Exchange two neighbouring coordinates of A, in O(d) steps."""
    for i in range(column + 2):
        left = root[i, column]
        root[i, column] = root[i, column + 1]
        root[i, column + 1] = left
    rotate(root[column], root[column + 1], column)


@kernel
def solve_upper(root: Floats, x: Floats, size: int) -> None:
    """x = U^-1 x, in the first `size` coordinates."""
    for i in range(size - 1, -1, -1):
        rest = x[i]
        for j in range(i + 1, size):
            rest -= root[i, j] * x[j]
        x[i] = rest / root[i, i]


@kernel
def solve_lower(root: Floats, x: Floats, size: int) -> None:
    """x = U'^-1 x, in the first `size` coordinates."""
    for i in range(size):
        solved = x[i] / root[i, i]
        x[i] = solved
        for j in range(i + 1, size):
            x[j] -= root[i, j] * solved


@kernel
def solve(root: Floats, x: Floats) -> None:
    """x = A^-1 x."""
    solve_lower(root, x, len(x))
    solve_upper(root, x, len(x))


@kernel
def dot(x: Floats, y: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += x[i] * y[i]
    return total

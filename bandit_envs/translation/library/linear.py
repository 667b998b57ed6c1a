"""Linear algebra, and the methods of the domains."""

from typing import Any

import numpy as np

from bandit_envs.core.domains import Domain, Simplex
from bandit_envs.core.projections import SCRATCH_ROWS
from bandit_envs.rules import Rules
from bandit_envs.translation.library.dialect import (
    as_numpy,
    attribute,
    dtype_of,
    mapped,
    native,
    present,
    read_only,
    refuse,
    replaces,
)

UNALIGNED = "The shapes are not aligned for a product."


@replaces(np.dot, np.ndarray.dot)
def dot(a: Any, b: Any) -> Any:
    return np.multiply(a, b) if np.ndim(a) == 0 or np.ndim(b) == 0 else np.matmul(a, b)


@replaces(np.inner)
def inner(a: Any, b: Any) -> Any:
    return np.dot(a, np.transpose(b))


@replaces(np.matmul)
def product(a: Any, b: Any) -> Any:
    left = np.asarray(a)
    right = np.asarray(b)
    sort = dtype_of(a, b)
    if not (1 <= np.ndim(a) <= 2 and 1 <= np.ndim(b) <= 2) or sort == bool:
        refuse("Multiply vectors and matrices of numbers.")
    if left.shape[-1] != len(right):
        raise ValueError(UNALIGNED)
    if left.ndim == 1 and right.ndim == 1:
        result = as_numpy(0.0 if sort == float else 0)
        for i in range(len(left)):
            result += left[i] * right[i]
        return result
    out = np.zeros(left.shape[:-1] + right.shape[1:], sort)
    if right.ndim == 1:
        for i in range(len(left)):
            out[i] = product(left[i], right)
    elif left.ndim == 1:
        add_rows(left, right, out)
    else:
        for i in range(len(left)):
            add_rows(left[i], right, out[i])
    return out


def add_rows(weights: Any, rows: Any, out: Any) -> None:
    for k in range(len(weights)):
        weight = weights[k]
        for j in range(len(out)):
            out[j] += weight * rows[k, j]


@replaces(np.outer)
def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


@replaces(np.diag)
def diag(v: Any) -> Any:
    a = np.asarray(v)
    if a.ndim == 2:
        step = native("sum({}.strides)", a)
        call = "np.lib.stride_tricks.as_strided({}, {}, {})"
        return read_only(native(call, a, (min(a.shape),), (step,)))  # a view, as NumPy's is
    out = np.zeros((len(a), len(a)), a.dtype)
    for i in range(len(a)):
        out[i, i] = a[i]
    return out


@replaces(np.diagonal, np.ndarray.diagonal)
def diagonal(a: Any) -> Any:
    return np.diag(np.asarray(a)[:, :])


@replaces(np.trace, np.ndarray.trace)
def trace(a: Any) -> Any:
    return np.diagonal(a).sum()


def lapack(original: Any) -> None:
    """Numba calls the routine that NumPy does."""
    call = f"np.linalg.{original.__name__}({{}})"

    @replaces(original)
    def factorise(a: Any) -> Any:
        result = native(call, np.array(a, float))
        return (
            mapped(lambda part: as_numpy(part), result)
            if isinstance(result, tuple)
            else as_numpy(result)
        )


for name in ("inv", "pinv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "qr", "svd"):
    lapack(getattr(np.linalg, name))


@replaces(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    return native("np.linalg.solve({}, {})", np.array(a, float), np.array(b, float))


@replaces(np.linalg.lstsq)
def least_squares(a: Any, b: Any, rcond: Any = None) -> Any:
    cut = np.finfo(float).eps * max(np.shape(a)) if rcond is None else float(rcond)
    return native("np.linalg.lstsq({}, {}, {})", np.array(a, float), np.array(b, float), cut)


@replaces(Rules.known)
def known(rules: Any, name: str, cure: Any = None) -> Any:
    if attribute(rules, name) is None:
        raise ValueError("The game's Rules leave that open.")
    return present(attribute(rules, name))


def columns_of(domain: Any, rows: Any) -> Any:
    """As the kernels take points."""
    given = np.asarray(rows, float)
    if given.shape[-1] != domain.dim:
        raise ValueError("The point or gradient does not have the domain's dimension.")
    for x in given.ravel():
        if not abs(x) <= 1e100:
            raise ValueError("The point or gradient must be finite (within 1e+100).")
    if given.ndim == 1:
        return np.full((len(given), 1), given[:, None])
    return given.T.copy()


def rows_like(given: Any, columns: Any) -> Any:
    return columns.ravel() if np.ndim(given) == 1 else columns.T


@replaces(Domain.project)
def project(domain: Any, point: Any, alpha: float = 0.0) -> Any:
    if not 0 <= alpha <= 1:
        raise ValueError("alpha must be between 0 and 1.")
    x = columns_of(domain, point)
    scratch = np.zeros((SCRATCH_ROWS, x.shape[1]))
    native("project(Geometry(*{}), {}, {}, {})", domain.geometry, float(alpha), x, scratch)
    return rows_like(point, x)


@replaces(Domain.linear_min)
def linear_min(domain: Any, gradient: Any) -> Any:
    g = columns_of(domain, gradient)
    out = np.zeros_like(g)
    scratch = np.zeros((SCRATCH_ROWS, g.shape[1]))
    native("linear_min(Geometry(*{}), {}, {}, {})", domain.geometry, g, out, scratch)
    return rows_like(gradient, out)


# These are plain NumPy as they stand.
for method in (Domain.contains, Domain.distances, Domain.along, Simplex.along):
    replaces(method)(method)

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
    in_numpy,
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
    rows = np.asarray(left, sort)[None, :] if left.ndim == 1 else np.asarray(left, sort)
    columns = np.asarray(right, sort)[:, None] if right.ndim == 1 else np.asarray(right, sort)
    out = np.zeros((len(rows), columns.shape[1]), sort)
    on_matrices("matmul", (len(rows), len(columns), out.shape[1]), rows, columns, out)
    if left.ndim == 1 and right.ndim == 1:
        return out[0, 0]
    return out if left.ndim == right.ndim else out.ravel()


def on_matrices(name: str, lengths: Any, *operands: Any) -> None:
    """Run one of NumPy's loops over stacks of matrices, on a stack of one."""
    steps = (0,) * len(operands) + steps_of(*operands)
    in_numpy(name, operands[0].dtype, (1, *lengths), steps, *operands)


def steps_of(first: Any, *others: Any) -> Any:
    steps = native("{}.strides", first)
    return steps + steps_of(*others) if len(others) > 0 else steps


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
    """Leave it to Numba, which calls the same routine of LAPACK as NumPy."""
    call = f"np.linalg.{original.__name__}({{}})"

    @replaces(original)
    def factorise(a: Any) -> Any:
        result = native(call, np.array(a, float))
        return (
            mapped(lambda part: as_numpy(part), result)
            if isinstance(result, tuple)
            else as_numpy(result)
        )


for name in ("pinv", "qr", "svd"):
    lapack(getattr(np.linalg, name))


def square(a: Any) -> Any:
    matrix = np.asarray(a, float)
    if matrix.ndim != 2:
        refuse("This is compiled for one matrix.")
    if len(matrix) != matrix.shape[1]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return matrix


def checked(result: Any, matrix: Any) -> Any:
    """NumPy's loops report a failure by filling their result with NaN."""
    if result.size > 0 and np.isnan(result).all() and not np.isnan(matrix).any():
        raise np.linalg.LinAlgError("The matrix is singular, or not positive definite.")
    return result


def of_matrix(name: str, a: Any, ndim: int) -> Any:
    matrix = square(a)
    out = np.zeros(matrix.shape if ndim == 2 else len(matrix))
    on_matrices(name, (len(matrix),), matrix, out)
    return checked(out, matrix)


@replaces(np.linalg.inv)
def inverse(a: Any) -> Any:
    return of_matrix("inv", a, 2)


@replaces(np.linalg.cholesky)
def cholesky(a: Any) -> Any:
    return of_matrix("cholesky_lo", a, 2)


@replaces(np.linalg.eigvalsh)
def eigenvalues(a: Any) -> Any:
    return of_matrix("eigvalsh_lo", a, 1)


@replaces(np.linalg.eigh)
def eigenvalues_and_vectors(a: Any) -> Any:
    matrix = square(a)
    values = np.zeros(len(matrix))
    vectors = np.zeros(matrix.shape)
    on_matrices("eigh_lo", (len(matrix),), matrix, values, vectors)
    return checked(values, matrix), vectors


@replaces(np.linalg.slogdet)
def sign_and_log_determinant(a: Any) -> Any:
    sign = np.zeros(1)
    logarithm = np.zeros(1)
    on_matrices("slogdet", (len(a),), square(a), sign, logarithm)
    return sign[0], logarithm[0]


@replaces(np.linalg.det)
def determinant(a: Any) -> Any:
    out = np.zeros(1)
    on_matrices("det", (len(a),), square(a), out)
    return out[0]


@replaces(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    matrix = square(a)
    given = np.asarray(b, float)
    if len(given) != len(matrix):
        raise ValueError(UNALIGNED)
    columns = given[:, None] if given.ndim == 1 else given[:, :]
    out = np.zeros(columns.shape)
    on_matrices("solve", columns.shape, matrix, columns, out)
    if not np.isnan(given).any():
        checked(out, matrix)
    return out.ravel() if given.ndim == 1 else out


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

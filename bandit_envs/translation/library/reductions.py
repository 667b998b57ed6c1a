"""Sums, extremes and their kin, over a whole array or along an axis."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs.translation.library.arrays import vector
from bandit_envs.translation.library.dialect import (
    Function,
    as_numpy,
    dtype_of,
    in_numpy,
    mapped,
    native,
    refuse,
    replaces,
)

EMPTY = "An empty array has no least or greatest element."


def reduced(function: Any, a: Any, axis: Any, keepdims: bool = False) -> Any:
    """Apply a function of a 1-D array to all of `a`, or to each of its lines along `axis`."""
    if keepdims:
        result = reduced(function, a, axis)
        if axis is None:
            return np.full((1,) * np.ndim(a), result)
        return np.expand_dims(result, axis)
    if axis is not None and not -np.ndim(a) <= axis < np.ndim(a):
        raise IndexError("That axis is out of bounds for the array.")
    if axis is None or np.ndim(a) <= 1:
        return as_numpy(function(np.ravel(a) if np.ndim(a) > 1 else np.atleast_1d(a)))
    a = np.asarray(a)
    axis %= a.ndim
    if axis == 0:
        return np.array([reduced(function, a[:, j], 0) for j in range(a.shape[1])])
    return np.array([reduced(function, row, axis - 1) for row in a])


def reduction(*originals: Any) -> Callable[[Function], Function]:
    """Let a function of a 1-D array stand in for NumPy's, with `axis` and `keepdims`."""

    def register(function: Function) -> Function:
        @replaces(*originals)
        def reduce(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
            return reduced(function, a, axis, keepdims)

        return function

    return register


@replaces(np.sum, np.ndarray.sum, np.generic.sum)
def total(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """NumPy adds pairwise along the axis with the shortest steps, and in turn along another."""
    a = np.asarray(a)
    if dtype_of(a) != float:
        return reduced(total_in_turn, a, axis, keepdims)
    if axis is not None and np.ndim(a) > 1:
        steps = mapped(abs, native("{}.strides", a))
        if steps[axis] > min(steps) and a.size > a.shape[axis]:
            return reduced(total_in_turn, a, axis, keepdims)
    return reduced(pairwise_total, a, axis, keepdims)


def total_in_turn(a: Any) -> Any:
    result = as_numpy(0.0 if a.dtype == float else 0)
    for i in range(len(a)):
        result += a[i]
    return result


def pairwise_total(a: Any) -> Any:
    cell = native("on_stack({})", (0.0,))
    in_numpy("add", float, (len(a),), (0, native("{}.strides[0]", a), 0), cell, a, cell)
    return native("float_at({})", cell)


@reduction(np.prod, np.ndarray.prod)
def product(a: Any) -> Any:
    result = as_numpy(1.0 if a.dtype == float else 1)
    for i in range(len(a)):
        result *= a[i]
    return result


@replaces(np.mean, np.ndarray.mean)
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    return total(values, axis, keepdims=keepdims) / count_along(values, axis)


def count_along(a: Any, axis: Any) -> Any:
    return np.size(a) if axis is None else a.shape[axis]


@reduction(np.count_nonzero)
def count_nonzero(a: Any) -> Any:
    return sum(1 for x in a if x)


@reduction(np.any, np.ndarray.any, np.generic.any)
def any_(a: Any) -> Any:
    return any(a)


@reduction(np.all, np.ndarray.all, np.generic.all)
def all_(a: Any) -> Any:
    return all(a)


@reduction(np.min, np.amin, np.ndarray.min)
def least(a: Any) -> Any:
    return best_of(a, np.less)


@reduction(np.max, np.amax, np.ndarray.max)
def greatest(a: Any) -> Any:
    return best_of(a, np.greater)


def best_of(a: Any, beats: Any) -> Any:
    if len(a) == 0:
        raise ValueError(EMPTY)
    best = a[0]
    for i in range(len(a)):
        if a[i] != a[i]:
            return a[i]
        best = a[i] if beats(a[i], best) else best
    return best


@reduction(np.ptp)
def spread(a: Any) -> Any:
    return greatest(a) - least(a)


@reduction(np.argmin, np.ndarray.argmin)
def place_of_least(a: Any) -> int:
    return place_of_best(a, np.less)


@reduction(np.argmax, np.ndarray.argmax)
def place_of_greatest(a: Any) -> int:
    return place_of_best(a, np.greater)


def place_of_best(a: Any, beats: Any) -> int:
    """The first of the best, or the first NaN."""
    if len(a) == 0:
        raise ValueError(EMPTY)
    place = 0
    best = a[0]
    for i in range(len(a)):
        if a[i] != a[i]:
            return i
        if beats(a[i], best):
            place = i
            best = a[i]
    return place


@reduction(np.nanmax)
def greatest_number(a: Any) -> Any:
    return greatest(a + 0.0 if np.isnan(a).all() else a[~np.isnan(a)] + 0.0)


@reduction(np.nanmin)
def least_number(a: Any) -> Any:
    return -greatest_number(-a)


@reduction(np.median)
def median(a: Any) -> Any:
    values = np.sort(a).astype(float)
    if len(a) == 0 or np.isnan(values[-1]):
        return math.nan
    return (values[(len(a) - 1) // 2] + values[len(a) // 2]) / 2


@replaces(np.quantile)
def quantile(a: Any, q: float) -> Any:
    if not 0 <= q <= 1:
        raise ValueError("Quantiles must be in the range [0, 1]")
    values = np.sort(np.ravel(a)).astype(float)
    place = (len(values) - 1) * q
    low = values[math.floor(place)]
    high = values[math.ceil(place)]
    return values[-1] if np.isnan(values[-1]) else low + (high - low) * (place % 1)


@replaces(np.percentile)
def percentile(a: Any, q: float) -> Any:
    return quantile(a, q / 100)


@replaces(np.var, np.ndarray.var)
def variance(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    squares = (values - mean(values, axis, keepdims=True)) ** 2
    return total(squares, axis, keepdims=keepdims) / max(count_along(values, axis) - ddof, 0)


@replaces(np.std, np.ndarray.std)
def deviation(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(variance(a, axis, ddof=ddof, keepdims=keepdims))


@replaces(np.average)
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    values = np.asarray(a)
    given = np.asarray(weights, float)
    if values.ndim == 2 and given.ndim == 1:
        return average(values, axis, given[:, None] if axis % 2 == 0 else given[None, :])
    if count_along(given, axis) != count_along(values, axis):
        raise ValueError("The weights do not have the shape of the array.")
    scale = total(given, axis)
    if np.any(scale == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return total(values * given, axis) / scale


def accumulated(combine: Any, a: Any, axis: Any) -> Any:
    if axis is not None and np.ndim(a) > 1:
        if np.ndim(a) > 2:
            refuse("Accumulate an array of one or two axes.")
        rows = np.asarray(a) if axis % 2 else np.transpose(a)
        done = np.array([accumulated(combine, row, None) for row in rows])
        return done if axis % 2 else done.T
    out = np.ravel(a) + 0
    for i in range(1, len(out)):
        out[i] = combine(out[i - 1], out[i])
    return out


@replaces(np.cumsum, np.ndarray.cumsum)
def partial_sums(a: Any, axis: Any = None) -> Any:
    return accumulated(np.add, a, axis)


@replaces(np.cumprod, np.ndarray.cumprod)
def partial_products(a: Any, axis: Any = None) -> Any:
    return accumulated(np.multiply, a, axis)


@replaces(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    def of_line(line: Any) -> Any:
        if ord is None or ord == 2:
            return np.sqrt(np.dot(line, line))
        sizes = np.abs(line)
        if math.isinf(ord):
            return sizes.max() if ord > 0 else sizes.min()
        if ord == 0:
            return np.count_nonzero(line) + 0.0
        return np.sum(sizes**ord) ** (1 / ord)

    if axis is not None and ord is None:
        return np.sqrt(total(np.square(np.asarray(x, float)), axis, keepdims=keepdims))
    if ord is not None and axis is None:
        vector(x)
    return reduced(of_line, np.asarray(x, float), axis, keepdims)


@replaces("scipy.logsumexp")
def log_sum_exp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    if b is None:
        return reduced(log_sum_of_line, a, axis, keepdims)
    values = np.where(np.equal(b, 0), -math.inf, a)
    peak = np.max(values, axis, keepdims=True)
    result = np.log(total(b * np.exp(values - peak), axis, keepdims=True)) + peak
    result = np.where(np.isfinite(peak), result, peak)
    return result if keepdims else np.max(result, axis)  # which drops the axis of length 1


def log_sum_of_line(a: Any) -> Any:
    """As SciPy does, it keeps the largest terms apart from the rest, which then lose no digits."""
    peak = greatest(a) + 0.0
    if not np.isfinite(peak):
        return peak
    terms = np.exp(a - peak)
    peaks = 0
    for i in range(len(a)):
        if a[i] == peak:
            terms[i] = 0.0
            peaks += 1
    return np.log1p(pairwise_total(terms) / peaks) + np.log(peaks) + peak


@reduction(np.logaddexp.reduce)
def log_add_exp(a: Any) -> Any:
    result = -math.inf
    for x in a:
        result = np.logaddexp(result, x)
    return result


@replaces("scipy.softmax")
def softmax(x: Any, axis: Any = None) -> Any:
    if axis is None:
        weights = np.exp(np.subtract(x, np.max(x)))
        weights /= weights.sum()
        return weights
    weights = np.exp(np.subtract(x, np.max(x, axis, keepdims=True)))
    return weights / weights.sum(axis, keepdims=True)


@replaces("scipy.log_softmax")
def log_softmax(x: Any, axis: Any = None) -> Any:
    return np.subtract(x, log_sum_exp(x, axis, keepdims=True))

"""Making, reshaping, joining and sorting arrays."""

import math
from typing import Any

import numpy as np

from bandit_envs.translation.library.dialect import (
    PROPERTIES,
    as_numpy,
    blank,
    converted,
    dtype_of,
    either,
    fill,
    is_packed,
    mapped,
    native,
    present,
    refuse,
    replaces,
    whole,
)
from bandit_envs.translation.library.sequences import place_in, stable_order

RAGGED = "The arrays or rows do not have the same shape."


def lengths(shape: Any) -> Any:
    if isinstance(shape, list):
        refuse("Give the shape as a tuple.")
    return mapped(whole, shape) if isinstance(shape, tuple) else (whole(shape),)


@replaces(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    sort = dtype_of(fill_value) if dtype is None else dtype
    cells = 1.0
    for length in lengths(shape):
        if length < 0:
            raise ValueError("negative dimensions are not allowed")
        cells *= length
    if cells > 1e17:
        raise MemoryError("The array is too big.")
    return fill(blank(lengths(shape), sort), np.asarray(fill_value))


@replaces(np.zeros, np.empty)
def zeros(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0.0, dtype)


@replaces(np.ones)
def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1.0, dtype)


@replaces(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return full(np.shape(a), fill_value, dtype_of(a) if dtype is None else dtype)


@replaces(np.zeros_like, np.empty_like)
def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


@replaces(np.ones_like)
def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


@replaces(np.eye, np.identity)
def eye(n: int, *, dtype: Any = None) -> Any:
    out = np.zeros((n, n), dtype)
    for i in range(n):
        out[i, i] = 1
    return out


@replaces(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    first = 0 if stop is None else start
    end = start if stop is None else stop
    out = np.zeros(max(math.ceil((end - first) / step), 0), dtype_of(first, end, step))
    stride = (first + step) - first  # as NumPy rounds it
    for i in range(len(out)):
        out[i] = first + i * stride
    return out if dtype is None else out.astype(dtype)


@replaces(np.linspace)
def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True) -> Any:
    out = np.arange(num) * ((float(stop) - start) / max(num - int(endpoint), 1)) + start
    if endpoint and num > 1:
        out[-1] = stop
    return out


@replaces(np.logspace)
def logspace(start: float, stop: float, num: int = 50, *, base: float = 10.0) -> Any:
    return base ** np.linspace(start, stop, num)


@replaces(np.asarray, np.asanyarray)
def as_array(a: Any, dtype: Any = None) -> Any:
    if isinstance(a, np.ndarray) and (dtype is None or a.dtype == np.dtype(dtype)):
        return a
    return array(a, dtype)


@replaces(np.array, np.ndarray.astype, np.generic.astype)
def array(a: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    if not copy:
        return np.asarray(a, dtype)
    sort = dtype_of(a) if dtype is None else np.dtype(dtype)
    if isinstance(a, np.ndarray) or np.ndim(a) == 0:
        return converted(a, sort)
    if np.ndim(a) == 1:
        numbers = np.zeros(len(a), sort)
        for i, number in enumerate(a):
            numbers[i] = number
        return numbers
    rows = arrays_in(a, sort)
    inner = rows[0].shape if len(rows) > 0 else (0,) * (np.ndim(a) - 1)
    out = np.zeros((len(rows), *inner), sort)
    for i, row in enumerate(rows):
        if row.shape != inner:
            raise ValueError(RAGGED)
        fill(out[i], row)
    return out


def arrays_in(items: Any, dtype: Any) -> Any:
    if isinstance(items, tuple):
        return list(mapped(lambda item: np.atleast_1d(np.asarray(item, dtype)), items))
    return [np.atleast_1d(np.asarray(item, dtype)) for item in items]


@replaces(np.fromiter)
def from_items(iter: Any, dtype: Any) -> Any:
    return np.array(list(iter), dtype)


@replaces(np.copy, np.ndarray.copy, np.generic.copy)
def copied(a: Any) -> Any:
    return np.array(a)


@replaces(np.ascontiguousarray)
def contiguous(a: Any) -> Any:
    array = np.atleast_1d(a)
    return array if is_packed(array) else native("np.ascontiguousarray({})", array)


@replaces(np.atleast_1d)
def at_least_1d(a: Any) -> Any:
    return np.full(1, a) if np.ndim(a) == 0 else np.asarray(a)


@replaces(np.shape)
def shape_of(a: Any) -> Any:
    return () if np.ndim(a) == 0 else np.asarray(a).shape


@replaces(np.size)
def size_of(a: Any) -> Any:
    return np.atleast_1d(a).size


@replaces(np.isscalar)
def is_scalar(x: Any) -> bool:
    if isinstance(x, np.ndarray):  # which may stand for a number
        refuse("Keep a flag of your own, or start the variable as an array.")
    return isinstance(x, int | float | np.generic | str)


@replaces(np.ndarray.item)
def item(a: Any) -> Any:
    if a.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    return a.ravel()[0].item()


@replaces(np.ravel, np.ndarray.ravel)
def ravel(a: Any) -> Any:
    return contiguous(a) if np.ndim(a) <= 1 else native("{}.ravel()", contiguous(a))


@replaces(np.ndarray.flatten)
def flatten(a: Any) -> Any:
    return np.ravel(a.copy())


@replaces(np.reshape, np.ndarray.reshape)
def reshape(a: Any, *shape: Any) -> Any:
    wanted = lengths(shape[0] if len(shape) == 1 else shape)
    if np.ndim(a) == 1 and len(wanted) <= 2 and not is_packed(np.asarray(a)):  # NumPy makes a view
        shape = np.zeros(len(a), bool).reshape(wanted).shape
        step = native("{}.strides[0]", a)
        strides = (step,) if len(wanted) == 1 else (shape[1] * step, step)
        return native("np.lib.stride_tricks.as_strided({}, {}, {})", a, shape, strides)
    return native("{}.reshape({})", contiguous(a), wanted)


@replaces(np.transpose, np.ndarray.transpose)
def transpose(a: Any) -> Any:
    return np.asarray(a) if np.ndim(a) <= 1 else native("{}.T", np.asarray(a))


PROPERTIES[np.ndarray, "T"] = transpose


@replaces(np.expand_dims)
def expand_dims(a: Any, axis: int) -> Any:
    if not -np.ndim(a) - 1 <= axis <= np.ndim(a):
        raise IndexError("That axis is out of bounds.")
    if np.ndim(a) == 0:
        return np.full(1, a)
    return native("np.expand_dims({}, {})", np.asarray(a), whole(axis))


@replaces(np.flip)
def flip(m: Any) -> Any:
    if np.ndim(m) != 1:
        refuse("Flip with slices, such as m[::-1, ::-1].")
    return np.asarray(m)[::-1]


@replaces(np.concatenate)
def concatenate(arrays: Any, axis: int = 0) -> Any:
    parts = arrays_in(arrays, dtype_of(arrays))
    if parts[0].ndim > 2:
        refuse("Join arrays of one or two axes.")
    if not -parts[0].ndim <= axis < parts[0].ndim:
        raise IndexError("That axis is out of bounds.")
    if parts[0].ndim == 2 and axis % 2 == 1:
        return end_to_end([part.T for part in parts]).T.copy()
    return end_to_end(parts)


def end_to_end(parts: Any) -> Any:
    inner = parts[0].shape[1:]
    out = np.zeros((sum(len(part) for part in parts), *inner), parts[0].dtype)
    start = 0
    for part in parts:
        if part.shape[1:] != inner:
            raise ValueError(RAGGED)
        fill(out[start : start + len(part)], part)
        start += len(part)
    return out


@replaces(np.array_split)
def split(ary: Any, indices_or_sections: int) -> Any:
    a = np.asarray(ary)
    count = whole(indices_or_sections)
    if count <= 0:
        raise ValueError("number sections must be larger than 0.")
    size, extra = divmod(len(a), count)
    return [a[i * size + min(i, extra) : (i + 1) * size + min(i + 1, extra)] for i in range(count)]


@replaces(np.hstack)
def hstack(tup: Any) -> Any:
    return np.concatenate(tup, -1)


@replaces(np.vstack)
def vstack(tup: Any) -> Any:
    if isinstance(tup, tuple):
        return np.concatenate(mapped(np.atleast_2d, tup))
    return np.concatenate([np.atleast_2d(part) for part in tup])


@replaces(np.atleast_2d)
def at_least_2d(a: Any) -> Any:
    return np.reshape(a, (1, -1)) if np.ndim(a) < 2 else np.asarray(a)


@replaces(np.stack)
def stack(arrays: Any, axis: int = 0) -> Any:
    if axis == 0:
        return np.array(arrays)
    if np.ndim(arrays) != 2 or (axis != 1 and axis != -1):
        refuse("Stack along the first axis, or stack 1-D arrays as columns.")
    return np.array(arrays).T.copy()


@replaces(np.column_stack)
def column_stack(tup: Any) -> Any:
    return np.stack(tup, 1)


@replaces(np.append)
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    if axis is None:
        return np.concatenate((np.ravel(arr), np.ravel(values)))
    return np.concatenate((arr, values), axis)


@replaces(np.insert)
def insert(arr: Any, obj: int, values: Any) -> Any:
    a = np.ravel(arr)
    if not -len(a) <= obj <= len(a):
        raise IndexError("That place is out of bounds.")
    return np.concatenate((a[:obj], np.ravel(values).astype(a.dtype), a[obj:]))


@replaces(np.repeat, np.ndarray.repeat)
def repeat(a: Any, repeats: Any) -> Any:
    flat = np.ravel(a)
    counts = np.full(len(flat), repeats)
    return np.array([flat[i] for i in range(len(flat)) for _ in range(counts[i])])


@replaces(np.tile)
def tile(a: Any, reps: Any) -> Any:
    if np.ndim(a) > 1:
        refuse("Tile a 1-D array.")
    if isinstance(reps, tuple):
        rows, across = reps
        row = tile(a, across)
        return np.full((rows, len(row)), row)
    return np.full((reps, np.size(a)), a).ravel()


@replaces(np.roll)
def roll(a: Any, shift: int, axis: Any = None) -> Any:
    if axis is None:
        return roll(np.ravel(a), shift, 0).reshape(np.shape(a))
    if np.ndim(a) > 2:
        refuse("Roll an array of one or two axes.")
    rows = np.asarray(a) if axis % np.ndim(a) == 0 else np.transpose(a)
    rolled = rows[(np.arange(len(rows)) - shift) % len(rows)]
    return rolled if axis % np.ndim(a) == 0 else rolled.T


@replaces(np.diff)
def diff(a: Any, *, axis: int = -1) -> Any:
    if np.ndim(a) > 2:
        refuse("Take the differences with slices.")
    rows = np.asarray(a) if axis % np.ndim(a) == 0 else np.transpose(a)
    steps = rows[1:] - rows[:-1]
    return steps if axis % np.ndim(a) == 0 else steps.T


@replaces(np.where)
def where(condition: Any, *choices: Any) -> Any:
    return np.nonzero(condition) if len(choices) == 0 else either(condition, *choices)


@replaces(np.clip, np.ndarray.clip, np.generic.clip, takes_none=True)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low = min if a_min is None else a_min
    high = max if a_max is None else a_max
    if low is None or high is None:
        raised = np.array(present(a)) if low is None else np.maximum(a, low)
        return raised if high is None else np.minimum(raised, high)
    return np.minimum(np.maximum(a, low), high)


@replaces(np.round, np.around, np.ndarray.round, np.generic.round)
def rounded(a: Any, decimals: int = 0) -> Any:
    if dtype_of(a) != float or decimals < 0:
        if decimals < 0:
            raise ValueError("Compiled code rounds to 0 decimals or more.")
        return np.array(a)
    return np.rint(np.asarray(a) * 10.0**decimals) / 10.0**decimals


@replaces(np.isclose)
def is_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    near = np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)
    return near & np.isfinite(b) | np.equal(a, b)


@replaces(np.allclose)
def all_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


@replaces(np.array_equal)
def array_equal(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and bool(np.all(np.equal(a, b)))


@replaces(np.nan_to_num)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    high = np.finfo(float).max if posinf is None else posinf
    low = np.finfo(float).min if neginf is None else neginf
    bounded = np.where(np.isinf(x), np.where(np.greater(x, 0), high, low), x)
    return np.where(np.isnan(x), nan, bounded)


@replaces(np.reciprocal)
def reciprocal(x: Any) -> Any:
    if dtype_of(x) != float:
        refuse("NumPy rounds the reciprocal of an int to 0. Write 1 / x.")
    return np.divide(1.0, x)


def sorts_before(a: Any, b: Any) -> Any:
    return a < b or (b != b and a == a)  # NaN goes last


def vector(a: Any) -> Any:
    if np.ndim(a) != 1:
        refuse("This is compiled for 1-D arrays. Apply it to each row in a loop.")
    return np.asarray(a)


@replaces(np.sort)
def in_order(a: Any, *, kind: Any = None) -> Any:
    values = vector(a)
    return values[stable_order(values, sorts_before)]


@replaces(np.ndarray.sort)
def sort(a: Any, *, kind: Any = None) -> None:
    a[:] = np.sort(a)


@replaces(np.argsort, np.ndarray.argsort)
def argsort(a: Any, *, kind: Any = None, stable: bool = False) -> Any:
    values = vector(a).copy()
    order = stable_order(values, sorts_before)
    if kind is not None and kind != "stable" and kind != "mergesort" and kind != "quicksort":
        refuse("Use kind='stable', or leave it out.")
    if not stable and (kind is None or kind == "quicksort"):
        for i in range(1, len(order)):
            if not values[order[i - 1]] < values[order[i]]:
                letter = 63 if values.dtype == bool else 100 if values.dtype == float else 113
                native("order_as_numpy({}, {}, {})", values, letter, order)  # "?", "d" or "q"
                break
    return order


@replaces(np.searchsorted, np.ndarray.searchsorted)
def search_sorted(a: Any, v: Any, side: str = "left") -> Any:
    values = vector(a)
    right = side == "right"
    if np.ndim(v) == 0:
        n_numbers = len(values) if right or v == v else np.count_nonzero(values == values)
        while n_numbers > 0 and v == v and np.isnan(values[n_numbers - 1]):  # NaN goes last
            n_numbers -= 1
        return as_numpy(n_numbers if v != v else place_in(values[:n_numbers], v, right))
    return np.array([search_sorted(values, x, side) for x in np.ravel(v)]).reshape(np.shape(v))


@replaces(np.unique)
def unique(ar: Any, *, return_counts: bool = False) -> Any:
    values = np.sort(np.ravel(ar))
    is_new = np.ones(len(values), bool)
    is_new[1:] = ~(values[1:] <= values[:-1]) & ~np.isnan(values[:-1])
    if return_counts:
        return values[is_new], np.diff(np.append(np.flatnonzero(is_new), len(values)))
    return values[is_new]


@replaces(np.isin)
def is_in(element: Any, test_elements: Any) -> Any:
    wanted = np.ravel(test_elements)
    found = np.array([x in wanted for x in np.ravel(element)])
    return found[0] if np.ndim(element) == 0 else found.reshape(np.shape(element))


@replaces(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    bins = vector(x)
    amounts = np.ones(len(bins), int) if weights is None else np.asarray(weights, float)
    if len(amounts) != len(bins) or np.any(bins < 0):
        raise ValueError("bincount needs bins from 0 up, and a weight for each.")
    counts = np.zeros(max(bins.max() + 1 if len(bins) else 0, minlength), amounts.dtype)
    for i in range(len(bins)):
        counts[bins[i]] += amounts[i]
    return counts

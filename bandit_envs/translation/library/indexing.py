"""Indexing an array with arrays, and assigning to a part of one."""

from typing import Any

import numpy as np

from bandit_envs.translation.library.dialect import dtype_of, fill, refuse, replaces

ONE_AT_A_TIME = "Index with one array or mask at a time, or with two 1-D arrays of whole numbers."


def assign(part: Any, values: Any) -> None:
    fill(part, values if np.ndim(values) == 0 else np.array(values))  # a copy: they may overlap


def grow(total: Any, new: Any) -> Any:
    """`total += ...` for one that may still be a number, which cannot change in place."""
    if total.size == 1:
        return new
    fill(total, new)
    return total


def places_of(index: Any, length: int) -> Any:
    """The places on one axis that an array, a list or a mask picks."""
    picked = np.asarray(index)
    if picked.dtype == bool:
        if len(picked) != length:
            raise IndexError("The mask does not have the length of the array.")
        return np.flatnonzero(picked)
    if picked.dtype == float:
        refuse("An array of indices must hold whole numbers. Make it with dtype=int.")
    return picked


def is_full_mask(a: Any, index: Any) -> bool:
    return bool(a.ndim > 1 and np.ndim(index) == a.ndim and dtype_of(index) == bool)


def is_basic(index: Any) -> bool:
    return isinstance(index, slice) or index is None or np.ndim(index) == 0


def cells_of(a: Any, first: Any, second: Any) -> Any:
    rows = places_of(first, a.shape[0])
    columns = places_of(second, a.shape[1])
    return rows + 0 * columns, columns + 0 * rows


def gather(a: Any, first: Any, *others: Any) -> Any:
    if len(others) > 1 or (
        len(others) == 1 and (a.ndim != 2 or first is None or others[0] is None)
    ):
        if len(others) == 1 and others[0] is None:
            return gather(a, first)[:, None]
        refuse(ONE_AT_A_TIME)
    if len(others) == 1:
        second = others[0]
        if is_basic(second):
            return gather(a[:, second], first)
        if is_basic(first):
            return gather(a[first].T, second).T
        rows, columns = cells_of(a, first, second)
        return np.array([a[i, j] for i, j in zip(rows.ravel(), columns.ravel())]).reshape(
            rows.shape
        )
    if is_full_mask(a, first):
        if np.shape(first) != a.shape:
            raise IndexError("The mask does not have the shape of the array.")
        return gather(a.ravel(), np.ravel(first))
    if np.ndim(first) > 1:
        return gather(a, np.ravel(first)).reshape(np.shape(first) + a.shape[1:])
    places = places_of(first, len(a))
    out = np.zeros((len(places), *a.shape[1:]), a.dtype)
    for i, place in enumerate(places):
        out[i] = a[place]
    return out


def scatter(a: Any, values: Any, first: Any, *others: Any) -> None:
    if len(others) > 1 or (len(others) == 1 and a.ndim != 2):
        refuse(ONE_AT_A_TIME)
    if len(others) == 1 and is_basic(others[0]):
        scatter(a[:, others[0]], values, first)
        return
    spread = gather(a, first, *others)  # it has the shape that the values must fill
    fill(spread, values if np.ndim(values) == 0 else np.asarray(values))
    if len(others) == 1 and is_basic(first):
        scatter(a[first].T, spread.T, others[0])
    elif len(others) == 1 or is_full_mask(a, first):
        rows, columns = cells_of(a, first, others[0]) if len(others) else np.nonzero(first)
        for i, j, value in zip(rows.ravel(), columns.ravel(), spread.ravel()):
            a[i, j] = value
    else:
        for i, place in enumerate(places_of(first, len(a))):
            a[place] = spread[i]


@replaces(np.take, np.ndarray.take)
def take(a: Any, indices: Any) -> Any:
    return np.ravel(a)[indices + 0 if np.ndim(indices) == 0 else np.asarray(indices, int)]


@replaces(np.ix_)
def grid(rows: Any, columns: Any) -> Any:
    return places_of(rows, len(rows))[:, None], places_of(columns, len(columns))[None, :]


@replaces(np.flatnonzero)
def flat_nonzero(a: Any) -> Any:
    flat = np.ravel(a)
    places = np.zeros(np.count_nonzero(flat), int)
    found = 0
    for i in range(len(flat)):
        if flat[i]:
            places[found] = i
            found += 1
    return places


@replaces(np.nonzero, np.ndarray.nonzero)
def nonzero(a: Any) -> Any:
    if np.ndim(a) == 1:
        return (np.flatnonzero(a),)
    return np.unravel_index(np.flatnonzero(a), np.shape(a))


@replaces(np.unravel_index)
def unravel(indices: Any, shape: Any) -> Any:
    rows, columns = shape
    if np.any(indices < 0) or np.any(indices >= rows * columns):
        raise ValueError("That index is out of bounds for the shape.")
    return np.floor_divide(indices, columns), np.remainder(indices, columns)


@replaces(np.argwhere)
def places_where(a: Any) -> Any:
    return np.array(np.nonzero(a)).T


@replaces(np.delete)
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    if axis is not None and axis != 0:
        refuse("Delete rows only, of the transpose if need be.")
    a = np.ravel(arr) if axis is None else np.asarray(arr)
    kept = np.ones(len(a), bool)
    kept[obj if is_basic(obj) else np.asarray(obj)] = False
    return a[kept]


@replaces(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> None:
    places = np.arange(min(a.shape))
    a[places, places] = val


@replaces(np.ndarray.fill)
def fill_with(a: Any, value: Any) -> None:
    fill(a, value + 0)

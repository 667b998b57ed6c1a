"""Checks on what users type. Each error says what was wrong, what arrived and what to do."""

import annotationlib
import difflib
import inspect
import math
import numbers
import operator
import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from bandit_envs.arrays import Floats

LARGEST = 1e100  # so that squares and sums stay finite
FEW = 32  # up to this many numbers, plain Python checks them several times faster than NumPy


def whole(name: str, value: Any, low: int = 0, high: int | None = None) -> int:
    """Return `value` as an int between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number (an int), but got {value!r}.")
    number = operator.index(value)
    if number < low:
        raise ValueError(f"{name} must be at least {low}, but got {number}.")
    if high is not None and number > high:
        raise ValueError(f"{name} is {number:,}, but the limit is {high:,}.")
    return number


def real(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    """Return `value` as a finite float between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, but got {value!r}.")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, but got {value!r}.")
    return float(value)


def positive(name: str, value: float | None) -> float | None:
    """Check a hyper-parameter, for which None means "tune from the theory"."""
    if value is not None and real(name, value) <= 0:
        raise ValueError(
            f"{name} must be positive, but got {value!r}. Leave it out to tune it from the theory."
        )
    return None if value is None else float(value)


def fraction(name: str, value: float | None) -> float | None:
    """Check an optional hyper-parameter in [0, 1]."""
    return None if value is None else real(name, value, 0, 1)


def flag(name: str, value: Any) -> None:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, but got {value!r}.")


def interval(name: str, value: Any) -> tuple[float, float]:
    """Return `value` as a pair (low, high) with low < high."""
    low, high = finite(name, value, (2,)).tolist()
    if low >= high:
        raise ValueError(f"{name} must be (low, high) with low < high, but got {value!r}.")
    return low, high


def finite(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Floats:
    """Return `value` as an array of finite float64, of the given shape if there is one."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length.") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, but got {reprlib.repr(value)}.")
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, but has shape {array.shape}.")
    array = array.astype(np.float64, copy=False)
    if array.size <= FEW and sum(map(abs, array.ravel().tolist())) <= LARGEST:
        return array
    if not np.abs(array).max(initial=0) <= LARGEST:
        bad = array[~(np.abs(array) <= LARGEST)].flat[0]
        raise ValueError(f"{name} must be finite (within {LARGEST:g}), but holds {bad}.")
    return array


def within(values: Floats, low: float, high: float) -> bool:
    if values.size > FEW:
        return bool(low <= values.min() and values.max() <= high)
    listed: list[float] = values.tolist()
    return low <= min(listed) and max(listed) <= high


def distribution(name: str, value: Any, shape: tuple[int, ...], total: int = 1) -> Floats:
    """Return `value` as probabilities that sum to `total` along the last axis."""
    array = finite(name, value, shape)
    if array.ndim == 1 and array.size <= FEW:  # a list is quicker to pass
        listed = array.tolist()
        if min(listed) >= 0 and max(listed) <= 1 and abs(sum(listed) - total) <= 1e-6 * total:
            return array
    if array.min() < 0 or np.abs(array.sum(-1) - total).max() > 1e-6 * total:
        raise ValueError(f"{name} must be non-negative and sum to {total}, but got {array}.")
    if total > 1 and array.max() > 1 + 1e-6:
        raise ValueError(f"{name} must be at most 1 for each arm, but got {array}.")
    return array


def one_of(what: str, name: Any, options: Collection[str]) -> str:
    """Return `name` if it is among `options`; otherwise suggest the nearest."""
    if isinstance(name, str) and name in options:
        return name
    spellings = {option.lower(): option for option in options}
    nearest = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(list(options)[:30]) + (", ..." if len(options) > 30 else "")
    raise ValueError(f"Unknown {what} {name!r}.{hint} Choose from: {listed or 'nothing'}.")


def unclaimed(name: str, kind: type, known: Mapping[str, type]) -> None:
    """Raise if another class has this name. A notebook may define its own class again."""
    holder = known.get(name, kind)
    replaces_ours = holder.__module__.startswith("bandit_envs.") and (
        holder.__module__ != kind.__module__
    )
    if replaces_ours or holder.__name__ != kind.__name__:
        raise ValueError(
            f"The name {name!r} belongs to {holder.__module__}.{holder.__name__}. "
            f"Give your {kind.__name__} another."
        )


def keywords_of(kind: type, constructor: Callable[..., None], given: Collection[str]) -> None:
    """Raise as Python would for a keyword that `constructor` lacks, but name the nearest."""
    _, *parameters = signature_of(constructor).parameters.values()
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return
    for name in given:
        try:
            one_of(f"option of {kind.__name__}", name, [one.name for one in parameters])
        except ValueError as error:
            raise TypeError(*error.args) from None


def signature_of(function: Any) -> inspect.Signature:
    """A user's annotations may name what is imported only for a type checker."""
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)


def construct[Made](kind: Callable[..., Made], options: Mapping[str, Any]) -> Made:
    """Call `kind(**options)`, naming any option that is mistyped or missing."""
    parameters = signature_of(kind).parameters
    if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        for name in options:
            one_of(f"option of {kind.__name__}", name, parameters)
    for name, one in parameters.items():
        if one.default is one.empty and name not in options and str(one)[0] != "*":
            raise ValueError(f"{kind.__name__} needs the option {name!r}.")
    return kind(**options)

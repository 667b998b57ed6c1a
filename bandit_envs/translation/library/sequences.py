"""Lists and tuples, and the built-in functions that loop."""

import bisect
import copy
import heapq
import math
import statistics
from typing import Any

import numpy as np

from bandit_envs.translation.library.dialect import (
    as_python,
    attribute,
    is_python,
    iterator,
    mapped,
    native,
    present,
    refuse,
    replaces,
    whole,
    zipped,
)

AMBIGUOUS = "The truth value of an array that is not one number is ambiguous. Use .any() or .all()."


def is_true(value: Any) -> bool:
    if value is None:
        return False
    value = present(value)
    if isinstance(value, np.ndarray):
        if value.size != 1:
            raise ValueError(AMBIGUOUS)
        return bool(value.ravel()[0])
    return bool(value)


def equal_or_both_none(a: Any, b: Any) -> Any:
    if a is None or b is None:
        return a is None and b is None
    return present(a) == present(b)


def order_of_tuples(a: Any, b: Any) -> float:
    """Below 0 if a comes first, 0 if they are equal, and nan if they have no order."""
    if len(a) == 0 or len(b) == 0:
        return float(len(a) - len(b))
    if a[0] == b[0]:
        return order_of_tuples(a[1:], b[1:])
    if isinstance(a[0], str):
        refuse("Compiled strings have no order. Compare them one at a time with ==.")
    if a[0] < b[0]:
        return -1.0
    return 1.0 if a[0] > b[0] else math.nan


def is_in(item: Any, items: Any) -> Any:
    items = present(items)
    if isinstance(items, tuple):
        return any(mapped(lambda one: is_match(one, item), items)) if len(items) > 0 else False
    if isinstance(items, np.ndarray):
        return bool(np.any(items == item))
    if not isinstance(items, list | range) and hasattr(items, "__contains__"):
        return bool(items.__contains__(item))
    return any(is_match(one, item) for one in items)


def is_match(a: Any, b: Any) -> bool:
    return bool(a == b)


def of_length(items: Any, count: int) -> Any:
    if len(items) != count:
        raise ValueError("The number of values to unpack is not the number of names.")
    return items if isinstance(items, np.ndarray) else list(items)


@replaces(list, list.copy)
def new_list(items: Any = None) -> Any:
    if items is None:
        return []
    return [item for item in items]  # noqa: C416


@replaces(tuple)
def new_tuple(items: Any) -> Any:
    if not isinstance(items, tuple):
        refuse("A compiled tuple has a fixed length. Use list().")
    return items


@replaces(list.extend)
def extend(items: Any, more: Any) -> None:
    for item in list(more):  # a copy, since the two may be one
        items.append(item)


@replaces(list.clear)
def clear(items: Any) -> None:
    while items:
        items.pop()


@replaces(list.index, tuple.index, takes_none=True)
def index_of(items: Any, wanted: Any) -> int:
    for i, item in enumerate(items):
        if item == wanted:
            return i
    raise ValueError("That value is not in the list.")


@replaces(list.count, tuple.count, takes_none=True)
def count(items: Any, wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


@replaces(list.remove, takes_none=True)
def remove(items: Any, wanted: Any) -> None:
    items.pop(index_of(items, wanted))


@replaces(list.reverse)
def reverse(items: Any) -> None:
    items[:] = items[::-1]


@replaces(list.sort)
def sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    items[:] = sorted(items, key=key, reverse=reverse)


def joined(first: Any, second: Any) -> Any:
    items = list(first)
    items.extend(second)
    return items


def repeated(items: Any, times: int) -> Any:
    return [item for _ in range(times) for item in items]


def equal_lists(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(x == y for x, y in zipped(a, b))


def places(part: slice, length: int) -> range:
    start = None if part.start is None else whole(part.start)
    stop = None if part.stop is None else whole(part.stop)
    step = 1 if part.step is None else whole(part.step)
    return range(*native("slice({}, {}, {}).indices({})", start, stop, step, length))


def sliced(items: Any, part: slice) -> Any:
    return [items[i] for i in places(part, len(items))]


def set_slice(items: Any, part: slice, values: Any) -> None:
    if part.step is not None:
        refuse("Set the items in a loop, since this slice has a step.")
    span = places(part, len(items))
    tail = list(values) + items[max(span.start, span.stop) :]
    while len(items) > span.start:
        items.pop()
    items.extend(tail)


def delete(items: Any, index: Any) -> None:
    if not isinstance(items, list):
        items.__delitem__(index)
    elif isinstance(index, slice):
        items[index] = items[:0]
    else:
        items.pop(index)


@replaces(zip)
def zip_(*iterables: Any, strict: bool = False) -> Any:
    if strict:
        lengths = mapped(len, iterables)
        if min(lengths) != max(lengths):
            raise ValueError("zip() was given arguments of different lengths.")
    return zipped(*iterables)


@replaces(map)
def map_(function: Any, *iterables: Any) -> Any:
    return iterator([function(*items) for items in zipped(*iterables)])


@replaces(reversed)
def backwards(items: Any) -> Any:
    return iterator(items[::-1] if isinstance(items, np.ndarray) else list(items)[::-1])


@replaces(sum)
def total(items: Any, start: Any = 0) -> Any:
    if isinstance(items, list | np.ndarray) and np.ndim(items) > 1:
        return start + np.sum(items, axis=0)
    if is_python(items):  # `sum` compensates the rounding of Python's own floats
        return exact_total([start + 0.0] + items)  # noqa: RUF005
    for item in items:
        start = start + item
    return start


@replaces(math.fsum)
def exact_total(items: Any) -> float:
    """Neumaier's sum, which is within a digit of the exact one."""
    result = lost = 0.0
    for item in items:
        x = float(item)
        new = result + x
        lost += (result - new) + x if abs(result) >= abs(x) else (x - new) + result
        result = new
    return result + lost if math.isfinite(result) else result


@replaces(math.prod)
def product(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@replaces(statistics.mean, statistics.fmean)
def mean(items: Any) -> float:
    if len(items) == 0:
        raise ValueError("mean requires at least one data point")
    return math.fsum(items) / len(items)


@replaces(any)
def any_(items: Any) -> bool:
    return any(item for item in items)


@replaces(all)
def all_(items: Any) -> bool:
    return all(item for item in items)


def is_less(a: Any, b: Any) -> Any:
    return a < b


def is_greater(a: Any, b: Any) -> Any:
    return a > b


@replaces(min)
def least(*given: Any, key: Any = None, **default: Any) -> Any:
    return best(is_less, given, key, default)


@replaces(max)
def greatest(*given: Any, key: Any = None, **default: Any) -> Any:
    return best(is_greater, given, key, default)


def best(beats: Any, given: Any, key: Any, default: Any) -> Any:
    """Among equals, the first."""
    if len(given) == 2 and key is None:
        return given[1] if beats(given[1], given[0]) else given[0]
    items = given[0] if len(given) == 1 else given
    if key is not None and isinstance(items, set):
        refuse("Ties would go by the order of a set. Wrap it in sorted().")
    leader = leaders_score = None
    for item in items.members() if isinstance(items, set) else items:  # type: ignore[attr-defined]
        score = item if key is None else key(item)
        if leader is None or beats(score, leaders_score):
            leader = item
            leaders_score = score
    if leader is not None:
        return present(leader)
    if len(default) > 0:
        return default.default
    raise ValueError("min() or max() was given an empty sequence.")


@replaces(sorted)
def in_order(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    if key is not None and isinstance(items, set):
        refuse("Ties would go by the order of a set. Write sorted(sorted(s), key=...).")
    listed = list(items.members() if isinstance(items, set) else items)  # type: ignore[attr-defined]
    keys = listed if key is None else [key(item) for item in listed]
    if any(one != one for one in keys):
        raise ValueError("A NaN has no place in a sorted list.")
    order = stable_order(keys, lambda a, b: b < a if reverse else a < b)
    return [listed[i] for i in order]


def stable_order(keys: Any, comes_before: Any) -> Any:
    """A merge sort of the places of `keys`."""
    n = len(keys)
    order = np.arange(n)
    merged = np.arange(n)
    width = 1
    while width < n:
        for start in range(0, n, 2 * width):
            middle = min(start + width, n)
            end = min(middle + width, n)
            left = start
            right = middle
            for place in range(start, end):
                if left == middle or (
                    right < end and comes_before(keys[order[right]], keys[order[left]])
                ):
                    merged[place] = order[right]
                    right += 1
                else:
                    merged[place] = order[left]
                    left += 1
        order, merged = merged, order
        width *= 2
    return order


def place_in(items: Any, x: Any, right: bool) -> int:
    low = 0
    high = len(items)
    while low < high:
        middle = (low + high) // 2
        if not x < items[middle] if right else items[middle] < x:
            low = middle + 1
        else:
            high = middle
    return low


@replaces(bisect.bisect_left)
def bisect_left(a: Any, x: Any) -> int:
    return place_in(a, x, False)


@replaces(bisect.bisect_right)
def bisect_right(a: Any, x: Any) -> int:
    return place_in(a, x, True)


@replaces(heapq.heappush)
def heap_push(heap: Any, item: Any) -> None:
    heap.append(item)
    rise(heap, len(heap) - 1, 0)


@replaces(heapq.heappop)
def heap_pop(heap: Any) -> Any:
    item = heap.pop()
    if heap:
        item, heap[0] = heap[0], item
        sink(heap, 0)
    return item


@replaces(heapq.heapify)
def heapify(heap: Any) -> None:
    for place in range(len(heap) // 2 - 1, -1, -1):
        sink(heap, place)


def rise(heap: Any, place: int, top: int) -> None:
    while place > top and heap[place] < heap[(place - 1) // 2]:
        parent = (place - 1) // 2
        heap[place], heap[parent] = heap[parent], heap[place]
        place = parent


def sink(heap: Any, top: int) -> None:
    """All the way down and then back up, which leaves ties where Python's heapq does."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[place], heap[child] = heap[child], heap[place]
        place = child
    rise(heap, place, top)


@replaces(getattr, takes_none=True)
def get_attribute(owner: Any, name: str, *default: Any) -> Any:
    if len(default) == 0 or hasattr(owner, name):
        return attribute(owner, name)
    return default[0]


@replaces(copy.copy)
def shallow_copy(x: Any) -> Any:
    if not isinstance(x, int | float | tuple | np.generic | np.ndarray | list | dict | set):
        refuse("jit cannot copy an object. Make a new one from its attributes.")
    return x if isinstance(x, int | float | tuple) else x.copy()


@replaces(copy.deepcopy)
def deep_copy(x: Any) -> Any:
    if isinstance(x, list):
        return [deep_copy(item) for item in x]
    if not isinstance(x, np.ndarray | int | float):
        refuse("Only arrays, and lists of arrays or numbers, can be copied. Make a new object.")
    return shallow_copy(x)


@replaces(np.generic.item, np.generic.tolist, np.ndarray.tolist)
def as_list(a: Any) -> Any:
    return as_python(a) if np.ndim(a) == 0 else [as_list(item) for item in a]

"""Stand-ins for the dict, the set and the deque, which are built from lists."""

import collections
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np

from bandit_envs.translation.library.dialect import (
    TAKING_NONE,
    attribute,
    mapped,
    native,
    raw,
    refuse,
    replaces,
    set_attribute,
    steady,
    zipped,
)

FEW = 12  # keys, which are quicker to search than to hash


class Keys:
    """Distinct keys in the order of their arrival.

    Attributes:
        slots: A hash table of their places, each plus 1. It is made anew whenever it is too small.
    """

    def __init__(self) -> None:
        self.known: list[Any] = []
        self.slots = np.zeros(0, int)

    def __len__(self) -> int:
        return len(self.known)

    def __contains__(self, key: Any) -> bool:
        return self.find(key) >= 0

    def find(self, key: Any) -> int:
        """The key's place, or -1."""
        known = self.known
        if len(known) <= FEW:
            return next((i for i in range(len(known)) if known[i] == key), -1)
        if len(self.slots) < 2 * len(known):
            self.slots = np.zeros(4 * len(known), int)
            for place in range(len(known)):
                self.slots[self.slot_for(known[place])] = place + 1
        return int(self.slots[self.slot_for(key)]) - 1

    def slot_for(self, key: Any) -> int:
        slot: int = hashed(key) % len(self.slots)
        while self.slots[slot] and self.known[self.slots[slot] - 1] != key:
            slot = (slot + 1) % len(self.slots)
        return slot

    def admit(self, key: Any) -> None:
        self.known.append(key)
        if len(self.slots) > len(self.known):
            self.slots[self.slot_for(key)] = len(self.known)

    def forget(self, place: int) -> None:
        if place < 0:
            raise KeyError("That key is missing.")
        self.known.pop(place)
        self.slots = np.zeros(0, int)

    def clear(self) -> None:
        while self.known:
            self.forget(len(self.known) - 1)


def hashed(key: Any) -> Any:
    if isinstance(key, tuple):
        return hashed(sum(mapped(hashed, key)) + 3 * hashed(key[0]))
    number = float(key) + 0.0 if isinstance(key, int | float | np.generic) else float(raw(key))
    return native("derive(np.float64({}).view(np.uint64), 1) >> np.uint64(24)", number)


class Dict(Keys):
    stands_for: ClassVar[type] = dict

    def __init__(self) -> None:
        super().__init__()
        self.held: list[Any] = []

    def __getitem__(self, key: Any) -> Any:
        place = self.find(key)
        if place < 0:
            raise KeyError("That key is not in the dict.")
        return self.held[place]

    def __setitem__(self, key: Any, value: Any) -> None:
        place = self.find(key)
        if place < 0:
            self.admit(key)
            self.held.append(value)
        else:
            self.held[place] = value

    def __delitem__(self, key: Any) -> None:
        self.forget(self.find(key))

    def __iter__(self) -> Any:
        return steady(self.known)

    def forget(self, place: int) -> None:
        super().forget(place)
        self.held.pop(place)

    def keys(self) -> Any:
        return steady(self.known)

    def values(self) -> Any:
        return steady(self.held)

    def items(self) -> Any:
        return zipped(steady(self.known), self.held)

    def get(self, key: Any, default: Any = None) -> Any:
        place = self.find(key)
        return default if place < 0 else self.held[place]

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, *default: Any) -> Any:
        place = self.find(key)
        if len(default) > 0 and place < 0:
            return default[0]
        value = Dict.__getitem__(self, key)
        self.forget(place)
        return value

    def update(self, other: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value

    def copy(self) -> Any:
        if isinstance(self, collections.defaultdict | collections.Counter):
            refuse("Copy it with dict(), or build a new one.")
        return dict(self)


class DefaultDict(Dict):
    stands_for = collections.defaultdict

    def __init__(self, default_factory: Any) -> None:
        super().__init__()
        self.default_factory = default_factory

    def __getitem__(self, key: Any) -> Any:
        if key not in self:
            self[key] = self.default_factory()
        return super().__getitem__(key)


class Counter(Dict):
    stands_for = collections.Counter

    def __getitem__(self, key: Any) -> Any:
        return self.get(key, 0)

    def __delitem__(self, key: Any) -> None:
        self.pop(key, 0)

    def update(self, other: Any) -> None:
        for key in other:
            self[key] += other[key] if isinstance(other, dict) else 1

    def total(self) -> Any:
        return sum(self.held)

    def most_common(self, n: Any = None) -> Any:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]


class Settings:
    """A dict whose values differ in type, such as {"eta": 0.1, "anytime": True}."""

    stands_for = dict

    def __getitem__(self, key: str) -> Any:
        return attribute(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        set_attribute(self, key, value)

    def __contains__(self, key: str) -> bool:
        return hasattr(self, key)

    def __iter__(self) -> Any:
        refuse("A dict whose values differ in type can only be indexed with fixed strings.")

    def get(self, key: str, default: Any = None) -> Any:
        return getattr(self, key, default)


def are_settings(keys: Collection[Any], kinds: Collection[type]) -> bool:
    """Runs as Python: whether a dict with these keys and classes of values is such a one."""
    is_mixed = len({float if issubclass(kind, float) else kind for kind in kinds}) > 1
    return is_mixed and all(
        type(key) is str and key.isidentifier() and not hasattr(Settings, key) for key in keys
    )


class Set(Keys):
    stands_for = set

    def __iter__(self) -> Any:
        refuse("A set's order is Python's own affair. Loop over sorted(s), or keep a list.")

    def pop(self) -> Any:
        refuse("A set's order is Python's own affair. Take min(s), and remove that.")

    def difference(self, other: Any) -> Any:
        return {key for key in self.known if key not in other}

    def intersection(self, other: Any) -> Any:
        return {key for key in self.known if key in other}

    def union(self, other: Any) -> Any:
        both = set_of(self)
        both.update(other)
        return both

    def members(self) -> Any:
        return self.known

    def add(self, key: Any) -> None:
        if key not in self:
            self.admit(key)

    def remove(self, key: Any) -> None:
        self.forget(self.find(key))

    def discard(self, key: Any) -> None:
        if key in self:
            self.remove(key)

    def update(self, other: Any) -> None:
        for key in other.members() if isinstance(other, Set.stands_for) else other:  # type: ignore[attr-defined]
            self.add(key)

    def copy(self) -> Any:
        return set_of(self)


class Deque:
    stands_for = collections.deque

    def __init__(self, maxlen: Any) -> None:
        self.queued: list[Any] = []
        self.maxlen = maxlen

    def __len__(self) -> int:
        return len(self.queued)

    def __iter__(self) -> Any:
        return steady(self.queued)

    def __getitem__(self, index: int) -> Any:
        return self.queued[index + 0]  # which refuses a slice, as Python does

    def __setitem__(self, index: int, item: Any) -> None:
        self.queued[index + 0] = item

    def append(self, item: Any) -> None:
        self.queued.append(item)
        if self.maxlen is not None and len(self.queued) > self.maxlen:
            self.queued.pop(0)

    def appendleft(self, item: Any) -> None:
        self.queued.insert(0, item)
        if self.maxlen is not None and len(self.queued) > self.maxlen:
            self.queued.pop()

    def extend(self, items: Any) -> None:
        for item in list(items):
            self.append(item)

    def pop(self) -> Any:
        return self.queued.pop()

    def rotate(self, n: int = 1) -> None:
        if self.queued:
            cut = -n % len(self.queued)
            self.queued[:] = self.queued[cut:] + self.queued[:cut]

    def popleft(self) -> Any:
        return self.queued.pop(0)

    def clear(self) -> None:
        self.queued.clear()

    def count(self, item: Any) -> int:
        return self.queued.count(item)


def become(items: Any, new: Any) -> None:
    """The end of `items -= ...` and its kin, which change the list or the set itself."""
    items.clear()
    if isinstance(items, list):
        items.extend(new)
    else:
        items.update(new)


def settings_of(*pairs: Any) -> Any:
    made = Settings()
    mapped(lambda pair: set_attribute(made, *pair), pairs)
    return made


@replaces(dict)
def dict_of(pairs: Any = None) -> Any:
    made = Dict()
    if pairs is not None:
        made.update(pairs)
    return made


@replaces(dict.fromkeys, takes_none=True)
def from_keys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@replaces(collections.Counter)
def counter_of(items: Any = None) -> Any:
    made = Counter()
    if items is not None:
        made.update(items)
    return made


@replaces(set)
def set_of(items: Any = None) -> Any:
    made = Set()
    if items is not None:
        made.update(items)
    return made


@replaces(collections.deque)
def deque_of(iterable: Any = None, maxlen: Any = None) -> Any:
    made = Deque(maxlen)
    if iterable is not None:
        made.extend(iterable)
    return made


replaces(collections.defaultdict)(DefaultDict)
TAKING_NONE.add(DefaultDict)
STAND_INS: dict[type, Any] = {
    kind.stands_for: kind for kind in (Dict, DefaultDict, Counter, Set, Deque)
}


def stand_in_for(value: Any) -> Any:
    """Runs as Python: what compiled code holds for `value`, which is mostly `value` itself."""
    if type(value) is dict and are_settings(value, set(map(type, value.values()))):
        settings = Settings()
        vars(settings).update(value)
        return settings
    kind = STAND_INS.get(type(value))
    if kind is None:
        return value
    made = kind(
        *[getattr(value, name) for name in ("default_factory", "maxlen") if hasattr(value, name)]
    )
    if kind is Deque:
        made.queued = list(value)
    else:
        made.known = list(value)
    if isinstance(value, dict):
        made.held = list(value.values())
    return made


def restore(stand_in: Any, original: Any) -> Any:
    """Runs as Python: put a stand-in's contents into the original, or into a new one."""
    if original is None:
        options = [stand_in.default_factory] if isinstance(stand_in, DefaultDict) else []
        options += [(), stand_in.maxlen] if isinstance(stand_in, Deque) else []
        original = stand_in.stands_for(*options)
    if isinstance(stand_in, Set):
        original &= set(stand_in.known)  # the members that stay keep their order
        original.update(stand_in.known)
        return original
    original.clear()
    if isinstance(stand_in, Deque):
        original.extend(stand_in.queued)
    else:
        dict.update(original, zip(stand_in.known, stand_in.held, strict=True))
    return original

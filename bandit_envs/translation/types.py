"""What the translator knows of a value before it runs."""

import dataclasses
import enum
import zlib
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from bandit_envs.translation.errors import Refusal, Unknown

SORTS = (bool, int, float)  # each can hold the values of those before it
SORT_OF = {np.dtype(np.bool_): bool, np.dtype(np.int64): int, np.dtype(np.float64): float}
ITEM = "item"  # the one field of a list


class Type:
    kind: Any = object  # the class of such a value in Python

    def __str__(self) -> str:
        return f"a {self.kind.__name__}"


@dataclass(frozen=True)
class Number(Type):
    """`numpy` tells NumPy's numbers from Python's, which raise on 1 / 0. None means either."""

    sort: type
    numpy: bool | None = False
    value: Any = None  # if it is always the same
    or_bool: bool = False  # whether Python may have a bool in its place

    @property
    def kind(self) -> type:
        return np.dtype(self.sort).type if self.numpy else self.sort

    def __str__(self) -> str:
        return "an int" if self.sort is int else f"a {self.sort.__name__}"


@dataclass(frozen=True)
class Array(Type):
    sort: type
    ndim: int
    layout: str = "C"  # or "F", or "A" for any strides
    readonly: bool = False
    or_number: bool = False  # whether it may stand for the number that a sum starts from
    kind = np.ndarray

    def __str__(self) -> str:
        return f"a {self.ndim}-D array of {self.sort.__name__}s"


@dataclass(frozen=True)
class Nothing(Type):
    kind = type(None)

    def __str__(self) -> str:
        return "None"


@dataclass(frozen=True)
class Maybe(Type):
    inner: Type

    def __str__(self) -> str:
        return f"{self.inner} or None"


@dataclass(frozen=True)
class Symbol(Type):
    """One of some strings or members of an enum. Compiled code holds its `code_of`."""

    values: frozenset[Any]

    @property
    def kind(self) -> type:
        return type(next(iter(self.values)))


@dataclass(frozen=True)
class Generator(Type):
    kind = np.random.Generator


@dataclass(frozen=True)
class Tuple(Type):
    """A few values that never change: a tuple, a named one, a range, a slice or a `Feedback`."""

    items: tuple[Type, ...]
    kind: Any = tuple
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.kind is not tuple:
            return f"a {self.kind.__name__}"
        return f"a tuple ({', '.join(map(str, self.items[:6]))})"


@dataclass(frozen=True, eq=False)
class Static(Type):
    """A module, a class or a function, which is the same object whenever the code runs."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    @property
    def kind(self) -> type:
        return type(self.value)

    def __str__(self) -> str:
        return f"`{getattr(self.value, '__name__', self.kind.__name__)}`"


@dataclass(frozen=True)
class Closure(Type):
    """A function inside another. Compiled code holds the variables that it has `captured`."""

    tree: Any
    scope: FunctionType
    captured: Tuple
    kind = FunctionType


@dataclass(frozen=True)
class Method(Type):
    """A function with its first argument, which is all that compiled code holds."""

    function: Any
    receiver: Type
    kind = FunctionType


@dataclass(frozen=True)
class Iterator(Type):
    """Numba's iterators cannot leave a function, so compiled code holds what is iterated over.
    `template` makes the real one of that, where the loop begins.
    """

    item: Type
    template: str = "{0}"
    steady: tuple[str, ...] = ()  # templates for the lists that must keep their lengths meanwhile

    def __str__(self) -> str:
        return "an iterator"


@dataclass(frozen=True)
class Foreign(Type):
    """Compiled code cannot hold it. That does no harm unless it is used."""

    what: str
    advice: str = ""
    cure: Type | None = None  # a type that would hold it after all

    def __str__(self) -> str:
        return self.what


@dataclass(frozen=True)
class Pending(Type):
    """Not known yet."""


@dataclass(eq=False)
class Layout:
    kind: Any
    fields: dict[str, Type] = dataclasses.field(default_factory=dict)
    used: set[str] = dataclasses.field(default_factory=set)  # only these are laid out
    stored: set[str] = dataclasses.field(default_factory=set)  # these, compiled code changes
    certain: set[str] = dataclasses.field(default_factory=set)  # these are never unset
    merged_into: Layout | None = None


class Node(Type):
    """A list or an object. All those that can meet in one variable share a `Layout`, which widens
    as the translator finds what is stored in them.
    """

    def __init__(self, kind: type) -> None:
        self._layout = Layout(kind)

    @property
    def layout(self) -> Layout:
        while self._layout.merged_into is not None:
            self._layout = self._layout.merged_into
        return self._layout

    @property
    def kind(self) -> Any:
        return getattr(self.layout.kind, "stands_for", self.layout.kind)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other.layout is self.layout

    def __hash__(self) -> int:
        return 0  # nodes that differ now may be merged later

    @property
    def item(self) -> Type:
        if ITEM not in self.layout.fields:
            raise Unknown
        return self.layout.fields[ITEM]

    def widen(self, name: str, new: Type) -> Type:
        """Make room for `new` in a field, and return the field's type."""
        old = self.layout.fields.get(name, Pending())
        joined = (name != ITEM and array_for(old, new)) or join(old, lasting(new))
        self.layout.fields[name] = joined
        return joined


BOOL = Number(bool)
INT = Number(int)
FLOAT = Number(float)
NONE = Nothing()


def is_list(type: Type) -> bool:
    return isinstance(type, Node) and type.kind is list


def foreign_in(type: Type | None) -> Foreign | None:
    """The part of it that compiled code cannot hold, if there is one."""
    if isinstance(type, Tuple):
        return next(filter(None, map(foreign_in, type.items)), None)
    return type if isinstance(type, Foreign) else None


def code_of(symbol: Any) -> int:
    text = (repr(symbol) if isinstance(symbol, enum.Enum) else f"'{symbol}").encode(
        errors="replace"
    )
    return zlib.crc32(text) << 30 ^ zlib.crc32(text[::-1])


def lasting(type: Type) -> Type:
    """Forget a number's value, so that another setting needs no new code. Flags are kept."""
    if isinstance(type, Number) and type.sort is not bool:
        return dataclasses.replace(type, value=None)
    if isinstance(type, Tuple):
        return dataclasses.replace(type, items=tuple(map(lasting, type.items)))
    return Maybe(lasting(type.inner)) if isinstance(type, Maybe) else type


def join(a: Type, b: Type) -> Type:
    """The type that holds the values of both."""
    match a, b:
        case _ if a == b:
            return a
        case (Pending(), other) | (other, Pending()):
            return other
        case (Foreign() as foreign, _) | (_, Foreign() as foreign):
            raise Refusal(f"Compiled code cannot hold {foreign}. {foreign.advice}")
        case (Nothing(), other) | (other, Nothing()):
            return other if isinstance(other, Maybe) else Maybe(other)
        case (Maybe(inner), other) | (other, Maybe(inner)):
            return Maybe(join(inner, other.inner if isinstance(other, Maybe) else other))
        case Number(), Number():
            sort = max(a.sort, b.sort, key=SORTS.index)
            or_bool = sort is not bool and any(one.sort is bool or one.or_bool for one in (a, b))
            return Number(sort, a.numpy if a.numpy == b.numpy else None, None, or_bool)
        case Array(), Array() if (a.sort, a.ndim) == (b.sort, b.ndim):
            layout = a.layout if a.layout == b.layout else "A"
            return Array(
                a.sort, a.ndim, layout, a.readonly or b.readonly, a.or_number or b.or_number
            )
        case Symbol(), Symbol():
            return Symbol(a.values | b.values)
        case Tuple(), Tuple() if (len(a.items), a.kind, a.names) == (len(b.items), b.kind, b.names):
            return Tuple(tuple(map(join, a.items, b.items, strict=True)), a.kind, a.names)
        case Node(), Node() if a.layout.kind is b.layout.kind:
            return merge(a, b)
        case Closure(), Closure() if a.tree is b.tree:
            return dataclasses.replace(a, captured=join(a.captured, b.captured))  # type: ignore[arg-type]
        case Method(), Method() if a.function is b.function:
            return Method(a.function, join(a.receiver, b.receiver))
    raise Refusal(f"One variable would hold both {a} and {b}. {cure_for(a, b)}")


def array_for(a: Type, b: Type) -> Array | None:
    """For a variable that starts as a number, and then has arrays added to it.

    It is held as an array of one element, which broadcasts just as the number would.
    """
    match a, b:
        case (Number() as number, Array() as array) | (Array() as array, Number() as number):
            if SORTS.index(number.sort) <= SORTS.index(array.sort) and not array.readonly:
                return Array(
                    array.sort, array.ndim, "C" if array.layout == "C" else "A", False, True
                )
    return None


def merge(a: Node, b: Node) -> Node:
    kept = a.layout
    absorbed = b.layout
    absorbed.merged_into = kept  # first, in case they hold each other
    try:
        joined = {
            name: join(kept.fields.get(name, new), new) for name, new in absorbed.fields.items()
        }
    except Refusal:
        absorbed.merged_into = None
        b._layout = absorbed
        raise
    kept.fields |= joined
    kept.used |= absorbed.used
    kept.stored |= absorbed.stored
    kept.certain &= absorbed.certain
    return a


def cure_for(a: Type, b: Type) -> str:
    kinds = {type(a), type(b)}
    if isinstance(a, Array) and isinstance(b, Array) and a.ndim == b.ndim:
        return "Make both with dtype=float, or convert one with .astype(float)."
    if kinds == {Array, Number}:
        return "Make it an array from the start, such as np.zeros(n) for 0. A tuple may mix them."
    if Array in kinds and (is_list(a) or is_list(b)):
        return "Make both arrays, with np.array(..., dtype=float)."
    if kinds <= {Static, Closure, Method}:
        return "Keep one function, and let it choose with an `if`."
    return "Keep to one type, or use two variables. A tuple may mix types, but a list may not."


def join_or_foreign(a: Type, b: Type) -> Type:
    """`join`, for a variable that may never be read."""
    try:
        return join(a, b)
    except Refusal:
        if isinstance(a, Foreign) or isinstance(b, Foreign):
            return a if isinstance(a, Foreign) else b
        return Foreign(f"either {a} or {b}", cure_for(a, b), array_for(a, b))

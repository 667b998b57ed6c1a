"""`x[index]`, and looping over `x`."""

import functools

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import Refusal
from bandit_envs.translation.language import elementwise
from bandit_envs.translation.language.members import check_storable
from bandit_envs.translation.library import indexing, sequences
from bandit_envs.translation.types import INT, ITEM, Array, Iterator, Node, Number, Type, is_list
from bandit_envs.translation.values import Frame, Value, after, tuple_of


def get_item(frame: Frame, owner: Value, index: Value) -> Value:
    owner = frame.present(owner)
    index = frame.present(index)
    type = owner.type
    if isinstance(type, Array):
        return of_array(frame, owner, type, index)
    if type == types.Static(np.r_):
        return frame.call(np.hstack, index)
    if isinstance(type, types.Tuple) and type.kind is range:
        return get_item(frame, frame.call(list, owner), index)
    if isinstance(type, types.Tuple) and issubclass(type.kind, tuple):
        return of_tuple(frame, owner, type, index)
    if isinstance(type, Node) and is_list(type):
        if index.type.kind is slice:
            return frame.call(sequences.sliced, owner, index)
        return Value(f"{owner.code}[{whole(frame, index).code}]", type.item)
    return special_method(frame, "__getitem__", "be indexed", owner, index)


def set_item(frame: Frame, owner: Value, index: Value, value: Value) -> list[str]:
    """Statements for `owner[index] = value`. All three can be repeated."""
    owner = frame.present(owner)
    index = frame.present(index)
    type = owner.type
    if isinstance(type, Array):
        return into_array(frame, owner, type, index, frame.present(value))
    if is_list(type):
        if index.type.kind is slice:
            return [frame.call(sequences.set_slice, owner, index, value).code]
        return [f"{owner.code}[{whole(frame, index).code}] = {as_item(frame, owner, value).code}"]
    return [special_method(frame, "__setitem__", "have items set", owner, index, value).code]


def special_method(frame: Frame, name: str, purpose: str, owner: Value, *given: Value) -> Value:
    if not isinstance(owner.type, Node) or not hasattr(owner.type.layout.kind, name):
        raise Refusal(f"{owner.type} cannot {purpose}.")
    return frame.call(getattr(owner.type.layout.kind, name), owner, *given)


def as_item(frame: Frame, items: Value, value: Value) -> Value:
    """Make room in a list for `value`, and return it in the list's type."""
    assert isinstance(items.type, Node)
    check_storable(frame, value.type)
    items.type.layout.stored.add(ITEM)
    return frame.cast(value, items.type.widen(ITEM, value.type))


def whole(frame: Frame, index: Value) -> Value:
    index = frame.present(index)
    if not isinstance(index.type, Number) or index.type.sort is float:
        raise Refusal(
            f"A whole number is needed here, but this is {index.type}. If it is one, wrap it in "
            "int(). A variable that is ever given a float is a float throughout."
        )
    return frame.cast(index, INT)


def of_tuple(frame: Frame, owner: Value, type: types.Tuple, index: Value) -> Value:
    place = index.known
    if isinstance(index.type, types.Tuple) and index.type.kind is slice:
        bounds = [getattr(one, "value", None) for one in index.type.items]
        if bounds.count(None) != index.type.items.count(types.NONE):
            raise Refusal("A slice of a tuple needs fixed bounds. Use a list.")
        place = slice(*bounds)
    if place is None:
        owner = uniform(frame, owner, type)
        assert isinstance(owner.type, types.Tuple)
        return Value(f"{owner.code}[{whole(frame, index).code}]", owner.type.items[0])
    first, items = frame.items(owner)
    try:
        found = items[place]
    except IndexError, TypeError:
        raise Refusal(f"{type} has no item {place}.") from None
    return after(
        [*first, index] if index.parts is None else first,
        found if isinstance(found, Value) else tuple_of(found),
    )


def uniform(frame: Frame, value: Value, type: types.Tuple) -> Value:
    """A tuple with all its items in one type."""
    if not type.items:
        raise Refusal("An empty tuple has no items. Use a list.")
    item = functools.reduce(types.join, type.items)
    return frame.cast(value, types.Tuple((item,) * len(type.items)))


def indices_of(frame: Frame, index: Value) -> tuple[list[Value], list[Value]]:
    if isinstance(index.type, types.Tuple) and index.type.kind is tuple:
        first, indices = frame.items(index)
        return first, [frame.present(one) for one in indices]
    return [], [index]


def is_basic(index: Value) -> bool:
    return isinstance(index.type, Number | types.Nothing) or index.type.kind is slice


def of_array(frame: Frame, owner: Value, type: Array, index: Value) -> Value:
    first: list[Value] = []
    if index.type.kind in (tuple, slice):
        first, (owner,) = frame.hold(owner)
    held, indices = indices_of(frame, index)
    first += held
    if not all(map(is_basic, indices)):
        return after(first, frame.call(indexing.gather, owner, *indices))
    if sum(one.type != types.NONE for one in indices) > type.ndim:
        raise Refusal(f"There are too many indices for {type}.")
    blanks = []
    arguments = [owner]
    for one in indices:
        if one.type.kind is slice:
            held, bounds = frame.items(one)
            first += held
            bounds = bounds[:2] if bounds[2].type == types.NONE else bounds
            blanks.append(":".join("" if bound.type == types.NONE else "{}" for bound in bounds))
            arguments += [whole(frame, bound) for bound in bounds if bound.type != types.NONE]
        elif one.type == types.NONE:
            blanks.append("None")
        elif elementwise.sort_of(one) is bool:
            raise Refusal("A single bool as an index is a mask to NumPy. Wrap it in int().")
        else:
            blanks.append("{}")
            arguments.append(whole(frame, one))
    template = f"{{}}[{', '.join(blanks)}]"
    if blanks == ["{}"] * type.ndim:
        code = template.format(*(one.code for one in arguments))
        return after(first, Value(code, Number(type.sort, True)))
    return after(first, frame.native(template, *arguments))


def into_array(frame: Frame, owner: Value, type: Array, index: Value, value: Value) -> list[str]:
    if type.readonly:
        raise Refusal("This array is read-only. Change a .copy() of it.")
    first, indices = indices_of(frame, index)
    lines = [one.code for one in first]
    if not all(map(is_basic, indices)):
        return [*lines, frame.call(indexing.scatter, owner, value, *indices).code]
    place = of_array(frame, owner, type, tuple_of(indices) if len(indices) > 1 else indices[0])
    if isinstance(place.type, Array):
        return [*lines, frame.call(indexing.assign, place, value).code]
    if not isinstance(value.type, Number):
        raise Refusal(f"One element of an array cannot be set to {value.type}.")
    element = frame.call(type.sort, value)
    places = ", ".join(whole(frame, one).code for one in indices)
    return [*lines, f"{owner.code}[{places}] = {element.code}"]


def iterator(frame: Frame, value: Value) -> Value:
    """What Numba can loop over, with the type of its items."""
    value = frame.present(value)
    item: Type
    match type := value.type:
        case Iterator():
            return value
        case Array(ndim=1):
            item = Number(type.sort, True)
        case Array():
            item = Array(type.sort, type.ndim - 1, "A", type.readonly)
        case types.Tuple() if type.kind is range:
            return Value(value.code, Iterator(INT, "range({0}[0], {0}[1], {0}[2])"))
        case types.Tuple() if issubclass(type.kind, tuple):
            value = uniform(frame, value, type)
            item = value.type.items[0]  # type: ignore[attr-defined]
        case Node() if is_list(type):
            item = type.layout.fields.get(ITEM, types.Pending())
        case _:
            return iterator(frame, special_method(frame, "__iter__", "be looped over", value))
    return Value(value.code, Iterator(item))

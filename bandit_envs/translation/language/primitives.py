"""The functions that the translator must know itself, since the library is built from them."""

import ast
import dataclasses
import functools
import math
from collections.abc import Callable
from types import UnionType
from typing import Any

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import Refusal
from bandit_envs.translation.language import elementwise, members, operators, subscripts
from bandit_envs.translation.library import dialect, numbers
from bandit_envs.translation.state.objects import RANGE_NAMES
from bandit_envs.translation.target.program import DTYPES
from bandit_envs.translation.types import FLOAT, INT, ITEM, Array, Iterator, Node, Number, Type
from bandit_envs.translation.values import Frame, Value, after, constant, sort_named, tuple_of

Primitive = Callable[..., Value]
PRIMITIVES: dict[Any, Primitive] = {
    bool: operators.truth,
    dialect.each: elementwise.each,
    dialect.either: elementwise.where,
    dialect.fill: elementwise.fill,
    dialect.present: lambda frame, value: frame.present(value),
    dialect.whole: subscripts.whole,
    dialect.iterator: subscripts.iterator,
}
MATHS = """acos acosh asin asinh atan atan2 atanh copysign cos cosh erf erfc exp expm1 fabs gamma
hypot lgamma log10 log1p log2 sin sinh sqrt tan tanh"""


def primitive(*functions: Any) -> Callable[[Primitive], Primitive]:
    def register(translate: Primitive) -> Primitive:
        PRIMITIVES.update(dict.fromkeys(functions, translate))
        return translate

    return register


def text_of(value: Value) -> str:
    if not isinstance(value.type, types.Symbol) or len(value.type.values) > 1:
        raise Refusal(f"A string that is written out is needed here, not {value.type} that varies.")
    return str(next(iter(value.type.values)))


@primitive(dialect.native)
def native(frame: Frame, template: Value, *arguments: Value) -> Value:
    return frame.native(text_of(template), *arguments)


@primitive(dialect.refuse)
def refuse(frame: Frame, reason: Value) -> Value:
    raise Refusal(text_of(reason))


@primitive(dialect.sampler)
def sampler(frame: Frame, name: Value, result: Value, *arguments: Value) -> Value:
    type = Number(sort_named(result))
    given = ", ".join(frame.program.numba_type(one.type) for one in arguments)
    signature = f"{frame.program.numba_type(type)}({given})"
    function = frame.program.define("c", f"THIS = numpy_sampler({text_of(name)!r}, {signature})")
    return Value(f"{function}({', '.join(one.code for one in arguments)})", type)


@primitive(dialect.in_numpy)
def in_numpy(frame: Frame, name: Value, dtype: Value, *given: Value) -> Value:
    """An operand is an array or an address."""
    letter = np.dtype(sort_named(dtype)).char
    loop = frame.program.define("loop", f"THIS = numpy_loop({text_of(name)!r}, {letter!r})")
    first, (lengths, steps, *operands) = frame.hold(*given)
    arrays = [one for one in operands if isinstance(one.type, Array)]
    addresses = "".join(
        f"data_of({one.code}), " if one in arrays else f"{one.code}, " for one in operands
    )
    call = f"{loop}(on_stack(({addresses})), on_stack({lengths.code}), on_stack({steps.code}), 0)"
    kept_alive = [Value(f"data_of({array.code})", INT) for array in arrays]
    return after([*first, Value(call, types.NONE), *kept_alive], constant(None))


@primitive(dialect.is_python)
def is_python(frame: Frame, items: Value) -> Value:
    return constant(isinstance(items.type, Node) and items.type.layout.fields.get(ITEM) == FLOAT)


@primitive(dialect.as_numpy)
def as_numpy(frame: Frame, value: Value) -> Value:
    return Value(value.code, Number(value.type.sort, True)) if is_number(value) else value  # type: ignore[attr-defined]


@primitive(dialect.as_python)
def as_python(frame: Frame, value: Value) -> Value:
    return Value(value.code, Number(elementwise.sort_of(value)))


@primitive(dialect.blank)
def blank(frame: Frame, shape: Value, dtype: Value) -> Value:
    assert isinstance(shape.type, types.Tuple)
    type = Array(sort_named(dtype), len(shape.type.items))
    return Value(f"new_array(pool, {shape.code}, {frame.program.numba_type(type)})", type)


@primitive(dialect.converted)
def converted(frame: Frame, value: Value, dtype: Value) -> Value:
    return elementwise.converted(frame, value, sort_named(dtype))


@primitive(dialect.is_packed)
def is_packed(frame: Frame, array: Value) -> Value:
    return constant(isinstance(array.type, Array) and array.type.layout == "C")


@primitive(dialect.read_only)
def read_only(frame: Frame, array: Value) -> Value:
    return frame.cast(array, dataclasses.replace(array.type, readonly=True))  # type: ignore[type-var]


@primitive(dialect.mapped)
def mapped(frame: Frame, function: Value, given: Value) -> Value:
    assert isinstance(given.type, types.Tuple)
    first, items = frame.items(given)
    results = [frame.call(function, item) for item in items]
    return after(first, tuple_of(results, names=given.type.names))


@primitive(dialect.replaced)
def replaced(frame: Frame, original: Value, /, **changes: Value) -> Value:
    type = original.type
    assert isinstance(type, types.Tuple)
    if unknown := changes.keys() - set(type.names):
        raise Refusal(f"{type} has no field `{min(unknown)}`.")
    first, items = frame.items(original)
    held, new = frame.hold(*changes.values())
    fields = dict(zip(type.names, items, strict=True)) | dict(zip(changes, new, strict=True))
    return after(first + held, tuple_of(list(fields.values()), type.kind, type.names))


@primitive(dialect.stashed)
def stashed(frame: Frame, name: Value, function: Value) -> Value:
    remembered = frame.program.remembered
    type = types.join(remembered.get(text_of(name), function.type), function.type)
    remembered[text_of(name)] = type
    return Value(frame.cast(function, type).code, getattr(type, "captured", type))


@primitive(dialect.restored)
def restored(frame: Frame, name: Value, stash: Value) -> Value:
    type = frame.program.remembered[text_of(name)]
    if isinstance(type, types.Closure):
        return Value(stash.code, dataclasses.replace(type, captured=stash.type))  # type: ignore[arg-type]
    return stash


@primitive(dialect.numbers_from)
def numbers_from(frame: Frame, function: Value, *arguments: Value) -> Value:
    frame.returns_arrays = True
    return frame.call(function, *arguments)


@primitive(dialect.raw)
def raw(frame: Frame, value: Value) -> Value:
    return Value(value.code, INT)


def is_number(value: Value) -> bool:
    return isinstance(value.type, Number)


def number(frame: Frame, value: Value) -> Value:
    value = frame.present(value)
    if not is_number(value):
        raise Refusal(f"A number is needed here, but this is {value.type}.")
    return value


@primitive(float)
def as_float(frame: Frame, value: Value | None = None) -> Value:
    value = value or constant(0.0)
    if isinstance(value.type, types.Symbol):
        return constant(float(text_of(value)))
    if value.known is not None:
        return after([value], constant(float(value.known)))
    return frame.cast(number(frame, value), FLOAT)


@primitive(int)
def as_int(frame: Frame, value: Value | None = None) -> Value:
    value = number(frame, value or constant(0))
    if elementwise.sort_of(value) is float:
        return frame.call(numbers.truncated, value)
    return frame.cast(value, INT)


def maths(name: str, frame: Frame, *arguments: Value) -> Value:
    """Python's `math` raises where C gives inf or nan."""
    floats = [as_float(frame, number(frame, one)) for one in arguments]
    first, floats = frame.hold(*floats)
    result = frame.native(f"math.{name}({', '.join(['{}'] * len(floats))})", *floats)
    return after(first, frame.call(numbers.defined, result, floats[0], floats[-1]))


PRIMITIVES |= {getattr(math, name): functools.partial(maths, name) for name in MATHS.split()}
PRIMITIVES[dialect.natural_log] = functools.partial(maths, "log")


@primitive(len)
def length(frame: Frame, value: Value) -> Value:
    value = frame.present(value)
    type = value.type
    if isinstance(type, types.Tuple) and issubclass(type.kind, tuple):
        return after([value], constant(len(type.items)))
    is_view = isinstance(type, Iterator) and type.steady == (type.template,)  # such as dict.keys()
    if isinstance(type, Array) or type.kind in (list, range) or is_view:
        return Value(
            f"len(range(*{value.code}))" if type.kind is range else f"len({value.code})", INT
        )
    return subscripts.special_method(frame, "__len__", "be given to len()", value)


@primitive(range)
def new_range(frame: Frame, *bounds: Value) -> Value:
    given = [subscripts.whole(frame, bound) for bound in bounds]
    given = [constant(0), *given] if len(given) == 1 else given
    return tuple_of([*given, constant(1)][:3], range, RANGE_NAMES)


@primitive(slice)
def new_slice(frame: Frame, *bounds: Value) -> Value:
    given = [constant(None), *bounds] if len(bounds) == 1 else bounds
    return tuple_of([*given, constant(None)][:3], slice, RANGE_NAMES)


@primitive(enumerate)
def enumerated(frame: Frame, iterable: Value, start: Value | None = None) -> Value:
    first = subscripts.whole(frame, start or constant(0))
    items: Any = zipped(frame, iterable)
    (item,) = items.type.item.items
    template = items.type.template.replace("zip(", "enumerate(", 1)[:-1] + ", {0}[1])"
    type = Iterator(types.Tuple((INT, item)), template, items.type.steady)
    return Value(tuple_of([*items.parts, first]).code, type)


@primitive(dialect.zipped)
def zipped(frame: Frame, *iterables: Value) -> Value:
    each: Any = [subscripts.iterator(frame, one) for one in iterables]
    templates = []
    steady: list[str] = []
    for i, one in enumerate(each):
        templates.append(one.type.template.format(f"{{0}}[{i}]"))
        steady += [template.format(f"{{0}}[{i}]") for template in one.type.steady]
    item = types.Tuple(tuple(one.type.item for one in each))
    type = Iterator(item, f"zip({', '.join(templates)})", tuple(steady))
    return dataclasses.replace(tuple_of(each), type=type)


@primitive(dialect.steady)
def steady(frame: Frame, items: Value) -> Value:
    plain: Any = subscripts.iterator(frame, items)
    return Value(plain.code, dataclasses.replace(plain.type, steady=("{0}",)))


@primitive(list.append)
def append(frame: Frame, items: Value, item: Value) -> Value:
    return Value(f"append({items.code}, {subscripts.as_item(frame, items, item).code})", types.NONE)


@primitive(list.insert)
def insert(frame: Frame, items: Value, index: Value, item: Value) -> Value:
    given = subscripts.whole(frame, index).code, subscripts.as_item(frame, items, item).code
    return Value(f"{items.code}.insert({', '.join(given)})", types.NONE)


@primitive(list.pop)
def pop(frame: Frame, items: Value, index: Value | None = None) -> Value:
    assert isinstance(items.type, Node)
    items.type.layout.stored.add(ITEM)
    place = subscripts.whole(frame, index).code if index else ""
    return Value(f"{items.code}.pop({place})", items.type.item)


@primitive(isinstance)
def is_instance(frame: Frame, value: Value, classes: Value) -> Value:
    listed: Any = classes.type.items if isinstance(classes.type, types.Tuple) else [classes.type]
    if not all(isinstance(getattr(one, "value", None), type | UnionType) for one in listed):
        raise Refusal("isinstance needs a class, or a tuple of classes.")
    wanted = tuple(one.value for one in listed)
    held = getattr(value.type, "inner", value.type)
    answers = {issubclass(held.kind, wanted)}
    if isinstance(held, Number) and frame.is_users:  # an int may be held as a float, and so on
        sorts = types.SORTS[1 : types.SORTS.index(held.sort) + 1] or [bool]
        flags = [False, True] if held.numpy is None else [held.numpy]
        answers = {issubclass(Number(sort, flag).kind, wanted) for sort in sorts for flag in flags}
    if len(answers) > 1 or (
        getattr(held, "or_number", False) and np.ndarray in wanted and frame.is_users
    ):
        raise Refusal("Compiled code does not keep track of that. Keep a flag of your own.")
    if answers == {True} and isinstance(value.type, types.Maybe):
        return operators.binary(frame, ast.IsNot(), value, constant(None))
    return after([value], constant(answers.pop()))


@primitive(hasattr)
def has_attribute(frame: Frame, owner: Value, name: Value) -> Value:
    return members.has_attribute(frame, frame.present(owner), text_of(name))


@primitive(dialect.attribute)
def attribute(frame: Frame, owner: Value, name: Value) -> Value:
    return members.get_attribute(frame, owner, text_of(name))


@primitive(dialect.set_attribute, setattr)
def set_attribute(frame: Frame, owner: Value, name: Value, value: Value) -> Value:
    return members.as_call(frame, members.set_attribute, owner, text_of(name), value)


@primitive(callable)
def is_callable(frame: Frame, value: Value) -> Value:
    kind = value.type.kind
    return after([value], constant(any("__call__" in vars(base) for base in kind.__mro__)))


@primitive(type)
def class_of(frame: Frame, value: Value) -> Value:
    if not isinstance(value.type, Node):
        raise Refusal(f"jit cannot compile type() of {value.type}. Use isinstance.")
    return after([value], constant(value.type.kind))


def innermost(type: Type) -> tuple[int, type]:
    """The number of axes and the sort of the array that NumPy would make of it."""
    match type:
        case Number():
            return 0, type.sort
        case Array():
            return type.ndim, type.sort
        case types.Maybe():
            return innermost(type.inner)
        case types.Tuple() if type.kind is range:
            return 1, int
        case types.Tuple() if type.items and issubclass(type.kind, tuple):
            found = [of_item(item) for item in type.items]
            return found[0][0] + 1, max((sort for _, sort in found), key=types.SORTS.index)
        case Node() if types.is_list(type) or "queued" in type.layout.fields:
            items = type if types.is_list(type) else type.layout.fields["queued"]
            ndim, sort = of_item(items.item)  # type: ignore[attr-defined]
            return ndim + 1, sort
    raise Refusal(f"An array of numbers cannot be made of {type}.")


def of_item(type: Type) -> tuple[int, type]:
    if isinstance(type, Number) and type.sort is int and type.or_bool:
        raise Refusal(
            "These items are given both ints and bools, so NumPy could take them for indices or "
            "for a mask. Start them as False, or store int(...)."
        )
    return innermost(type)


@primitive(np.ndim)
def ndim(frame: Frame, value: Value) -> Value:
    return after([value], constant(innermost(value.type)[0]))


@primitive(dialect.dtype_of)
def dtype_of(frame: Frame, *values: Value) -> Value:
    sort = max((innermost(value.type)[1] for value in values), key=types.SORTS.index)
    return constant(np.dtype(DTYPES[sort]))


@primitive(np.dtype)
def dtype(frame: Frame, name: Value) -> Value:
    return constant(np.dtype(DTYPES[sort_named(name)]))

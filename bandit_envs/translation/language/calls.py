"""Finds what a call means: a primitive, one of the library's functions, or the user's own code."""

import dataclasses
import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numpy as np

from bandit_envs.inspection.origins import package_of
from bandit_envs.translation import types
from bandit_envs.translation.errors import BATCHES, Refusal
from bandit_envs.translation.language import elementwise, members, subscripts
from bandit_envs.translation.language.desugaring import desugared
from bandit_envs.translation.language.primitives import PRIMITIVES
from bandit_envs.translation.library import dialect
from bandit_envs.translation.state.describing import OWN_GENERATOR, defaults_of, unwrapped
from bandit_envs.translation.types import Closure, Node, Static
from bandit_envs.translation.values import Frame, Value, after, constant, tuple_of

ADVICE = {
    "print": "Remove it, or take off @jit while you debug.",
    "filter": "Write a list comprehension.",
    "iter": "Make a list(), and keep an index into it.",
    "next": "Make a list(), and keep an index into it.",
    "act": "Call the inner agent's own choose() and learn(), or make it a plain class.",
    "update": "Call the inner agent's own choose() and learn(), or make it a plain class.",
    "squeeze": "Use .ravel(), or .item() for one number.",
    "combinations": "Write nested loops.",
    "product": "Write nested loops.",
    "argpartition": "Use np.argsort.",
    "einsum": "Write it with @, np.outer or .sum(axis=...).",
    "apply_along_axis": "Write a list comprehension over the rows.",
}


def call(frame: Frame, callee: Value, given: Sequence[Value], named: dict[str, Value]) -> Value:
    callee = frame.present(callee)
    match type := callee.type:
        case Static():
            return after([callee], call_object(frame, type.value, given, named))
        case types.Method():
            receiver = Value(callee.code, type.receiver)
            return call_object(frame, type.function, [receiver, *given], named)
        case Closure():
            return frame.enter(callee, given, named)
        case Node():
            method = members.get_attribute(frame, callee, "__call__")
            return call(frame, method, given, named)
    raise Refusal(f"{type} cannot be called.")


def call_object(frame: Frame, given_function: Any, given: Sequence[Value], named: Any) -> Value:
    function = unwrapped(given_function)
    if hasattr(given_function, "cache_info"):
        return call_cached(frame, function, given, named)
    if function in PRIMITIVES:
        try:
            inspect.signature(PRIMITIVES[function]).bind(frame, *given, **named)
        except TypeError:
            raise Refusal(f"jit cannot compile {Static(function)} with these arguments.") from None
        return PRIMITIVES[function](frame, *given, **named)
    if replacement := dialect.replacement_for(function):
        return call_replacement(frame, function, replacement, given, named)
    if isinstance(function, np.ufunc):
        if named:
            raise Refusal(f"jit compiles no `{next(iter(named))}=` here. Assign the result.")
        return elementwise.apply(frame, function, given)
    is_readable = frame.program.description.is_users(function) or dialect.is_dialect(function)
    if isinstance(function, type) and (is_readable or hasattr(function, "_asdict")):
        return construct(frame, function, given, named)
    if isinstance(function, FunctionType) and is_readable:
        closure = Closure(desugared(function), function, types.Tuple(()))
        return frame.enter(Value("()", closure), given, named)
    name = getattr(function, "__name__", "")
    module = (
        getattr(function, "__module__", None) or type(getattr(function, "__self__", 0)).__module__
    )
    is_random = "random" in module and "Generator" not in getattr(function, "__qualname__", "")
    advice = OWN_GENERATOR if is_random else ADVICE.get(name, BATCHES)
    if module.startswith("scipy.linalg"):
        advice = "Use np.linalg."
    if module.startswith("scipy.stats"):
        advice = "Use the function of scipy.special behind it, such as betaincinv, ndtr or ndtri."
    source = f" of {package_of(module)}" if package_of(module) not in ("", "builtins") else ""
    raise Refusal(f"`{name}`{source} is not among the functions that jit compiles. {advice}")


def call_cached(frame: Frame, function: Any, given: Sequence[Value], named: Any) -> Value:
    """Compiled code keeps no cache, which must make no difference."""
    result = call_object(frame, function, given, named)
    values = [*given, *named.values(), result]
    if not all(isinstance(one.type, types.Number | types.Symbol) for one in values):
        raise Refusal("A cached function must take and give only numbers. Remove the cache.")
    return result


def call_replacement(
    frame: Frame, function: Any, replacement: Any, given: Sequence[Value], named: Any
) -> Value:
    """The library's functions test for None only where that is the default."""
    outer = frame.callee
    if frame.is_users:
        described = [str(one.type) for one in given]
        described += [f"{name}={one.type}" for name, one in named.items()]
        frame.callee = f"{getattr(function, '__name__', function)}({', '.join(described)})"
    if isinstance(replacement, FunctionType) and replacement not in dialect.TAKING_NONE:
        code = replacement.__code__
        names = [*code.co_varnames[: code.co_argcount], *[""] * len(given)]
        optional = [name for name, usual in defaults_of(replacement).items() if usual is None]
        given = [
            one if name in optional else frame.present(one)
            for name, one in zip(names, given, strict=False)
        ]
        named = {
            name: one if name in optional else frame.present(one) for name, one in named.items()
        }
    result = call_object(frame, replacement, given, named)
    frame.callee = outer  # if it is refused, the message needs it
    return result


def construct(frame: Frame, kind: Any, given: Sequence[Value], named: dict[str, Value]) -> Value:
    first, held = frame.hold(*given, *named.values())
    given = held[: len(given)]
    named = dict(zip(named, held[len(given) :], strict=True))
    if hasattr(kind, "_asdict"):
        usual = {name: constant(one) for name, one in getattr(kind, "_field_defaults", {}).items()}
        names = getattr(kind, "_fields", None) or list(named)
        values = by_name(kind, names, given, named, usual)
        return after(first, tuple_of(list(values.values()), kind, names))
    if not frame.program.description.is_plain(kind) or "__new__" in vars(kind):
        raise Refusal(f"An object of the class {kind.__name__} cannot be made here. {BATCHES}")
    node = frame.new_node(kind)
    name = frame.temporary()
    made = Value(name, node)
    first.append(Value(f"({name} := structref.new({frame.program.numba_type(node)}))", node))
    source = getattr(getattr(kind.__init__, "__code__", None), "co_filename", None)
    if dataclasses.is_dataclass(kind) and source == "<string>":  # the generated one
        first += fill_dataclass(frame, made, kind, given, named)
    elif source is not None or given or named:
        first.append(frame.call(kind.__init__, made, *given, **named))
    return after(first, made)


def fill_dataclass(frame: Frame, made: Value, kind: Any, given: Any, named: Any) -> list[Value]:
    fields = dataclasses.fields(kind)
    names = [field.name for field in fields if field.init]
    passed = {*names[: len(given)], *named}
    usual = {}
    for field in fields:
        if field.name in passed:
            continue
        if field.default_factory is not dataclasses.MISSING:
            frame.path += (field.name,)  # so that each field has a list of its own
            usual[field.name] = frame.call(field.default_factory)
            frame.path = frame.path[:-1]
        elif field.default is not dataclasses.MISSING:
            usual[field.name] = members.of_static(frame, kind, field.name)
    values = by_name(kind, names, given, named, usual) | usual
    steps = [members.as_call(frame, members.write_field, made, *pair) for pair in values.items()]
    if hasattr(kind, "__post_init__"):
        steps.append(frame.call(kind.__post_init__, made))
    return steps


def by_name(
    kind: type, names: Sequence[str], given: Any, named: Any, usual: Any
) -> dict[str, Value]:
    values = usual | dict(zip(names, given, strict=False)) | named
    if len(given) > len(names) or set(names) - values.keys() or named.keys() - names[len(given) :]:
        raise Refusal(f"{kind.__name__} takes ({', '.join(names)}).")
    return {name: values[name] for name in names}


def new_list(frame: Frame, items: Sequence[Value]) -> Value:
    node = frame.new_node(list)
    made = Value("", node)
    for item in items:  # all of them first, since a later one may widen the type
        subscripts.as_item(frame, made, item)
    if not items:
        return Value(f"new_list({frame.program.numba_type(node)})", node)
    item_type = frame.program.numba_type(node.item)
    return Value(f"[{', '.join(f'cast({item.code}, {item_type})' for item in items)}]", node)

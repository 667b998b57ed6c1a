"""Attributes, and the variables outside a function, which live in the record `run`."""

import builtins
import dataclasses
import enum
import inspect
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from bandit_envs.isolation.variables import UNSET, Variable, is_descriptor
from bandit_envs.translation import types
from bandit_envs.translation.errors import Refusal
from bandit_envs.translation.library import dialect
from bandit_envs.translation.state.describing import place_of
from bandit_envs.translation.state.objects import FACTS
from bandit_envs.translation.target.program import flag, slot
from bandit_envs.translation.types import INT, Array, Node, Static, Type
from bandit_envs.translation.values import Frame, Value, after, constant

MISSING = object()


@dataclasses.dataclass(frozen=True)
class Super(Type):
    """What `super()` gives: the receiver, with its methods looked up past the class `start`."""

    receiver: Node
    start: type


def get_attribute(frame: Frame, owner: Value, name: str) -> Value:
    owner = frame.present(owner)
    match type := owner.type:
        case Static():
            return after([owner], of_static(frame, type.value, name))
        case Super():
            order = type.receiver.layout.kind.__mro__
            later = order[order.index(type.start) + 1 :]
            return of_class(frame, Value(owner.code, type.receiver), later, name)
        case Node() if not types.is_list(type):
            return of_object(frame, owner, type, name)
        case types.Tuple() if name in type.names:
            place = type.names.index(name)
            return Value(f"{owner.code}[{place}]", type.items[place])
        case types.Tuple() if name == "_replace" and type.names:
            return Value(owner.code, types.Method(dialect.replaced, type))
        case types.Symbol(values=values) if len(values) == 1 and name in ("name", "value"):
            return after([owner], constant(getattr(next(iter(values)), name)))
        case Array() if name == "shape":
            return Value(f"{owner.code}.shape", types.Tuple((INT,) * type.ndim))
        case Array() if name == "size":
            return Value(f"{owner.code}.size", INT)
        case Array() if name in ("ndim", "dtype"):
            return after([owner], constant(type.ndim if name == "ndim" else np.dtype(type.sort)))
    return of_class(frame, owner, type.kind.__mro__, name)


def of_static(frame: Frame, owner: Any, name: str) -> Value:
    description = frame.program.description
    if isinstance(owner, enum.EnumType) and name in owner.__members__:
        member: Any = owner[name]
        return Value(str(types.code_of(member)), description.type_of(member))
    if not hasattr(owner, name):
        raise Refusal(f"{Static(owner)} has no attribute `{name}`.")
    if not description.is_users(owner):
        return constant(getattr(owner, name))
    if isinstance(owner, type) and is_descriptor(inspect.getattr_static(owner, name)):
        found = getattr(owner, name)
        if inspect.ismethod(found):
            return Value("0", types.Method(found.__func__, Static(owner)))
        return constant(found)
    return read_variable(frame, variable_in(owner, name))


def variable_in(owner: Any, name: str) -> Variable:
    if isinstance(owner, ModuleType):
        return Variable("module", owner.__name__, name)
    holders = [one for one in getattr(owner, "__mro__", ()) if name in vars(one)]
    return Variable("attribute", holders[0] if holders else owner, name)


def class_member(order: tuple[type, ...], name: str) -> tuple[Any, Any]:
    """The first class that has the name, and its member."""
    for kind in order:
        if name in vars(kind) and not isinstance(vars(kind)[name], MemberDescriptorType):
            return kind, vars(kind)[name]
    return None, MISSING


def of_class(frame: Frame, owner: Value, order: tuple[type, ...], name: str) -> Value:
    kind, member = class_member(order, name)
    if member is MISSING and hasattr(owner.type.kind, name):
        raise Refusal(
            f"`{name}` of {owner.type} is not among the methods that jit compiles. Use a loop."
        )
    if member is MISSING:
        hint = " Set it in start(), or check its spelling." if isinstance(owner.type, Node) else ""
        raise Refusal(f"{owner.type} has no attribute `{name}` here.{hint}")
    if (kind, name) in dialect.PROPERTIES:
        return frame.call(dialect.PROPERTIES[kind, name], owner)
    if isinstance(member, property):
        return frame.call(member.fget, owner)
    if isinstance(member, staticmethod):
        return after([owner], constant(member.__func__))
    if isinstance(member, classmethod):
        receiver = owner.type.layout.kind if isinstance(owner.type, Node) else owner.type.kind
        return after([owner], Value("0", types.Method(member.__func__, Static(receiver))))
    if is_descriptor(member):
        if not callable(member):
            raise Refusal(
                f"jit cannot compile `.{name}`, a {type(member).__name__}. Use a property."
            )
        return Value(owner.code, types.Method(member, owner.type))
    if frame.program.description.is_users(kind):
        return after([owner], read_variable(frame, Variable("attribute", kind, name)))
    return after([owner], constant(member))


def of_object(frame: Frame, owner: Value, node: Node, name: str) -> Value:
    layout = node.layout
    order = layout.kind.__mro__
    if name == "__class__":
        return after([owner], constant(layout.kind))
    for hook in ("__getattr__", "__getattribute__", "__setattr__"):
        kind, _ = class_member(order, hook)
        if frame.program.description.is_users(kind) and not dataclasses.is_dataclass(kind):
            raise Refusal(
                f"jit cannot compile a class that defines {hook}, as {kind.__name__} does."
            )
    if name not in layout.fields:
        return of_class(frame, owner, order, name)
    if name in layout.certain or class_member(order, name)[1] is MISSING:
        return read_field(frame, owner, name)
    first, (owner,) = frame.hold(owner)
    usual = of_class(frame, owner, order, name)
    node.widen(name, usual.type)
    own = read_field(frame, owner, name)
    code = f"({own.code} if {owner.code}.{flag(name)} else {frame.cast(usual, own.type).code})"
    return after(first, Value(code, own.type))


def read_field(frame: Frame, owner: Value, name: str, spelt: str = "") -> Value:
    assert isinstance(owner.type, Node)
    layout = owner.type.layout
    type = layout.fields[name]
    if not isinstance(type, types.Foreign):
        layout.used.add(name)
    if name in layout.certain:
        return Value(f"{owner.code}.{slot(name)}", type)
    error = f"AttributeError({f'`{spelt or name}` is read before it has been set.'!r})"
    lines = ["@checked\ndef THIS(owner):", f"if not owner.{flag(name)}: raise {error}"]
    getter = frame.program.define("get", "\n    ".join([*lines, f"return owner.{slot(name)}"]))
    return Value(f"{getter}({owner.code})", type)


def write_field(frame: Frame, owner: Value, name: str, value: Value) -> list[str]:
    assert isinstance(owner.type, Node)
    layout = owner.type.layout
    check_storable(frame, value.type)
    type = owner.type.widen(name, value.type)
    layout.used.add(name)
    layout.stored.add(name)
    lines = [f"{owner.code}.{slot(name)} = {frame.cast(value, type).code}"]
    return lines if name in layout.certain else [*lines, f"{owner.code}.{flag(name)} = True"]


def check_storable(frame: Frame, type: Type) -> None:
    if foreign := types.foreign_in(type):
        raise Refusal(f"Compiled code cannot keep {foreign}. {foreign.advice}")
    if isinstance(type, types.Tuple):
        for item in type.items:
            check_storable(frame, item)
    encloses = isinstance(type, Static) and getattr(type.value, "__closure__", None)
    if isinstance(type, types.Closure | Super) or encloses:
        raise Refusal(
            "A function that is made here cannot be kept. Keep the numbers that it needs, and "
            "make it a method."
        )


def set_attribute(frame: Frame, owner: Value, name: str, value: Value) -> list[str]:
    """Statements for `owner.name = value`. Both can be repeated."""
    owner = frame.present(owner)
    type = owner.type
    if isinstance(type, Static) and frame.program.description.is_users(type.value):
        variable = variable_in(type.value, name)
        if variable.kind == "attribute" and variable.owner is not type.value:
            raise Refusal(f"Set `{name}` in the body of the class {type} too, or keep it on self.")
        return write_variable(frame, variable, value)
    if not isinstance(type, Node) or types.is_list(type) or issubclass(type.kind, FACTS):
        raise Refusal(f"An attribute of {type} cannot be set.")
    _, member = class_member(type.layout.kind.__mro__, name)
    if isinstance(member, property):
        if member.fset is None:
            raise Refusal(f"The property `{name}` has no setter.")
        return [frame.call(member.fset, owner, value).code]
    if getattr(getattr(type.kind, "__dataclass_params__", None), "frozen", False):
        raise Refusal(f"{type} is frozen, so `{name}` cannot be set.")
    return write_field(frame, owner, name, value)


def as_call(frame: Frame, setting: Any, owner: Value, name: str, value: Value) -> Value:
    """The statements that `setting` gives, as an expression."""
    lines = setting(frame, Value("owner", owner.type), name, Value("x", value.type))
    text = "\n    ".join(["@checked\ndef THIS(run, pool, owner, x):", *lines])
    setter = frame.program.define("set", text)
    return Value(f"{setter}(run, pool, {owner.code}, {value.code})", types.NONE)


def has_attribute(frame: Frame, owner: Value, name: str) -> Value:
    type = owner.type
    if isinstance(type, types.Tuple) and name in type.names:
        return after([owner], constant(True))
    if not isinstance(type, Node):
        return after([owner], constant(hasattr(type.kind, name)))
    if name in type.layout.certain or hasattr(type.kind, name) or name not in type.layout.fields:
        return after([owner], constant(name in type.layout.certain or hasattr(type.kind, name)))
    type.layout.used.add(name)
    return Value(f"{owner.code}.{flag(name)}", types.BOOL)


def outer_variable(scope: FunctionType, name: str) -> Variable:
    return Variable("cell" if name in scope.__code__.co_freevars else "global", scope, name)


def read_outer(frame: Frame, name: str) -> Value:
    """A name that is none of the function's own."""
    variable = outer_variable(frame.scope, name)
    if place_of(variable) in frame.program.description.fields and frame.is_users:
        return read_variable(frame, variable)
    if not frame.is_users and variable.get() is not UNSET:
        return constant(variable.get())
    if name in vars(builtins):
        return constant(vars(builtins)[name])
    raise Refusal(f"The name `{name}` is not defined.")


def field_for(frame: Frame, variable: Variable) -> str:
    field = frame.program.description.fields.get(place_of(variable))
    if field is None:
        raise Refusal(
            f"`{variable.name}` must have a value before the first round. Keep it on self."
        )
    return field


def read_variable(frame: Frame, variable: Variable) -> Value:
    description = frame.program.description
    field = field_for(frame, variable)
    type = description.run.layout.fields.get(field)
    if type is None:
        raise Refusal(f"`{variable.name}` is read before it has been set.")
    if variable.name in description.names.logs and isinstance(type, Node):
        raise Refusal(
            f"`{variable.name}` is a log that all the runs would share, and compiled runs play "
            "side by side. Keep it on self, or take off @jit while you need the log."
        )
    value = read_field(frame, Value("run", description.run), field, variable.name)
    return Value("0", type) if isinstance(type, Static) else value


def write_variable(frame: Frame, variable: Variable, value: Value) -> list[str]:
    run = Value("run", frame.program.description.run)
    return write_field(frame, run, field_for(frame, variable), value)

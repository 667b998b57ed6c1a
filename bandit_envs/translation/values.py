"""A translated expression, and the function in which it stands."""

import abc
import ast
import dataclasses
import itertools
import math
import re
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import Place, Refusal, Unknown
from bandit_envs.translation.target.program import DTYPES, Program
from bandit_envs.translation.types import Node, Number, Type

SIMPLE = re.compile(r"[\w.]+|\(-[\w.]+\)|\(\)")  # code that can be repeated or left out


class Formula(NamedTuple):
    """How one element of an array follows from the `leaves`, which fill the template's blanks."""

    template: str
    leaves: tuple[Value, ...]


@dataclasses.dataclass(frozen=True)
class Value:
    """`code` must be evaluated just once, and in its turn.

    Attributes:
        parts: For a tuple that is written out, its items.
        formula: For a new array, what lets the next operation share its loop.
    """

    code: str
    type: Type
    parts: tuple[Value, ...] | None = None
    formula: Formula | None = None

    @property
    def known(self) -> Any:
        """The number that it always is, or None."""
        return self.type.value if isinstance(self.type, Number) else None


class Frame(abc.ABC):
    """One call of a function, translated for the types of its arguments.

    Attributes:
        scope: The function whose globals and cells it sees.
        path: The calls that led here, which tell apart the lists that a helper makes for each.
        place: The user's line that is being translated, or that led here.
        returns_arrays: Whether our caller reads the result as an array, so that one `return` may
            give a list and another an array.
        callee: The library function that the user's line called, and with what.
    """

    def __init__(self, program: Program, scope: FunctionType) -> None:
        self.program = program
        self.scope = scope
        self.is_users = program.description.is_users(scope)
        self.path: tuple[Any, ...] = ()
        self.node: ast.AST | None = None
        self.place: Place | None = None
        self.callee = ""
        self.returns_arrays = False
        self.counter = itertools.count()

    @abc.abstractmethod
    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        """Translate a call of a `Value` or of a Python object."""

    @abc.abstractmethod
    def enter(
        self, closure: Value, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        """Translate the body of a `Closure`, and return the call to it."""

    def temporary(self) -> str:
        return f"t{next(self.counter)}"

    def new_node(self, kind: type) -> Node:
        return self.program.sites.setdefault((self.path, id(self.node), kind), Node(kind))

    def hold(self, *values: Value) -> tuple[list[Value], list[Value]]:
        """Assignments to evaluate first, and then the values in a form that can be repeated."""
        first = []
        held = []
        for value in values:
            is_field = "_." in value.code and len(values) > 1  # a later call could assign to it
            if is_field or not SIMPLE.fullmatch(value.code):
                name = self.temporary()
                first.append(Value(f"({name} := {value.code})", value.type))
                value = Value(name, value.type)
            held.append(value)
        return first, held

    def items(self, value: Value) -> tuple[list[Value], list[Value]]:
        """As `hold`, for the items of a tuple."""
        assert isinstance(value.type, types.Tuple)
        if value.parts is not None:
            return self.hold(*value.parts)
        first, (held,) = self.hold(value)
        return first, [Value(f"{held.code}[{i}]", type) for i, type in enumerate(value.type.items)]

    def cast(self, value: Value, type: Type) -> Value:
        if isinstance(value.type, Number) and isinstance(type, types.Array):
            value = self.call(np.full, constant((1,) * type.ndim), value, constant(type.sort))
        wanted = self.program.numba_type(type)
        if wanted == self.program.numba_type(value.type):
            return Value(value.code, type)
        if isinstance(type, Number) and value.known is not None:
            return after([value], Value(constant(type.sort(value.known)).code, type))
        return Value(f"cast({value.code}, {wanted})", type)

    def present(self, value: Value) -> Value:
        """The value, where None would be an error. Compiled code then raises a TypeError."""
        if isinstance(value.type, types.Maybe):
            return self.cast(value, value.type.inner)
        return value

    def native(self, template: str, *arguments: Value) -> Value:
        """Leave an expression to Numba. Each argument fills one blank, in order."""
        expression = template.format(*(literal(one) or f"x{i}" for i, one in enumerate(arguments)))
        type = self.program.probe(expression, [types.lasting(one.type) for one in arguments])
        code = template.format(*(literal(one) or one.code for one in arguments))
        if isinstance(type, Number):  # it may have fewer bits, or no sign
            code = f"cast({code}, {self.program.numba_type(type)})"
        return Value(f"({code})", type)


def literal(value: Value) -> str:
    """The code of a dtype, which Numba needs to see."""
    if isinstance(value.type, types.Static):
        return f"np.{DTYPES[sort_named(value)]}"
    return ""


def sort_named(dtype: Value) -> type:
    """bool, int or float, from any way of naming a dtype."""
    name: Any = getattr(dtype.type, "value", dtype.type)
    if isinstance(dtype.type, types.Symbol) and len(dtype.type.values) == 1:
        (name,) = dtype.type.values
    try:
        return types.SORT_OF[np.dtype(name)]
    except KeyError, TypeError:
        raise Refusal(f"The dtype must be float, int or bool, but is {dtype.type}.") from None


def constant(value: Any) -> Value:
    if value is None:
        return Value("None", types.NONE)
    if type(value) is str:
        return Value(str(types.code_of(value)), types.Symbol(frozenset([value])))
    if type(value) is tuple:
        return tuple_of([constant(item) for item in value])
    if type(value) not in types.SORTS:
        if isinstance(value, complex | bytes):
            raise Refusal(f"Compiled code has no {type(value).__name__} values.")
        return Value("0", types.Static(value))
    if type(value) is int and not -(2**63) < value < 2**63:
        raise Refusal(f"{value:.3g} does not fit in the 64 bits of a compiled int. Use a float.")
    if math.isnan(value):
        return Value("np.nan", types.FLOAT)
    code = repr(value).replace("inf", "np.inf")
    return Value(f"({code})" if code[0] == "-" else code, Number(type(value), value=value))


def tuple_of(items: Sequence[Value], kind: Any = tuple, names: Sequence[str] = ()) -> Value:
    code = "".join(f"{item.code}, " for item in items)
    type = types.Tuple(tuple(item.type for item in items), kind, tuple(names))
    return Value(f"({code})", type, parts=tuple(items))


def after(first: Sequence[Value], result: Value) -> Value:
    """Evaluate some values for what they do, and then give `result`."""
    codes = [value.code for value in first if not SIMPLE.fullmatch(value.code)]
    if not codes:
        return result
    return Value(f"({', '.join(codes)}, {result.code})[{len(codes)}]", result.type)


def usable(value: Value, name: str = "") -> Value:
    """The value, unless it is not known yet or compiled code cannot hold it."""
    type = value.type
    name = f"`{name}`" if name else "This"
    if isinstance(type, types.Pending):
        raise Unknown
    item = type.layout.fields.get(types.ITEM) if isinstance(type, Node) else None
    if types.is_list(type) and (foreign := types.foreign_in(item)):
        raise Refusal(f"{name} holds {foreign}, which compiled code cannot use. {foreign.advice}")
    if isinstance(type, types.Foreign):
        raise Refusal(f"{name} is {type}, which compiled code cannot use. {type.advice}")
    return value

"""Python's operators, which mean one thing on its own numbers and another on NumPy's."""

import ast
import operator
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import Refusal
from bandit_envs.translation.language import elementwise
from bandit_envs.translation.library import containers, indexing, numbers, sequences
from bandit_envs.translation.types import BOOL, SORTS, Array, Node, Number, Symbol, is_list
from bandit_envs.translation.values import Frame, Value, after, constant, tuple_of


class Operator(NamedTuple):
    sign: str
    function: Any
    ufunc: Any


OPERATORS: dict[type, Operator] = {
    ast.Add: Operator("+", operator.add, np.add),
    ast.Sub: Operator("-", operator.sub, np.subtract),
    ast.Mult: Operator("*", operator.mul, np.multiply),
    ast.Div: Operator("/", operator.truediv, np.divide),
    ast.FloorDiv: Operator("//", operator.floordiv, np.floor_divide),
    ast.Mod: Operator("%", operator.mod, np.remainder),
    ast.Pow: Operator("**", operator.pow, np.power),
    ast.BitAnd: Operator("&", operator.and_, np.bitwise_and),
    ast.BitOr: Operator("|", operator.or_, np.bitwise_or),
    ast.BitXor: Operator("^", operator.xor, np.bitwise_xor),
    ast.LShift: Operator("<<", operator.lshift, np.left_shift),
    ast.RShift: Operator(">>", operator.rshift, np.right_shift),
    ast.MatMult: Operator("@", operator.matmul, np.matmul),
    ast.Lt: Operator("<", operator.lt, np.less),
    ast.LtE: Operator("<=", operator.le, np.less_equal),
    ast.Gt: Operator(">", operator.gt, np.greater),
    ast.GtE: Operator(">=", operator.ge, np.greater_equal),
    ast.Eq: Operator("==", operator.eq, np.equal),
    ast.NotEq: Operator("!=", operator.ne, np.not_equal),
}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BITWISE = ("&", "|", "^")
WHOLE = {"+": "add", "-": "sub", "*": "mul"}  # the runtime's, which notice an overflow
SHIFTS = {"<<": numbers.shift_left, ">>": numbers.shift_right}
SET_OPERATORS = {
    "-": containers.Set.difference,
    "&": containers.Set.intersection,
    "|": containers.Set.union,
}
AMBIGUOUS = "may be Python's or NumPy's, which treat this differently. Wrap it in int() or bool()."


def binary(frame: Frame, syntax: ast.AST, a: Value, b: Value) -> Value:
    if isinstance(syntax, ast.NotEq | ast.IsNot | ast.NotIn) and not has_array(a, b, syntax):
        opposite = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}[type(syntax)]
        return negation(binary(frame, opposite(), a, b))
    if isinstance(syntax, ast.In):
        return frame.call(sequences.is_in, a, b)
    if isinstance(syntax, ast.Is):
        return identity(frame, a, b)
    sign, _, ufunc = OPERATORS[type(syntax)]
    may_be_none = {type(a.type), type(b.type)} & {types.Maybe, types.Nothing}
    if sign == "==" and may_be_none and not has_array(a, b, syntax):
        return frame.call(sequences.equal_or_both_none, a, b)
    a = frame.present(a)
    b = frame.present(b)
    if isinstance(a.type, Number) and isinstance(b.type, Number):
        return on_numbers(frame, OPERATORS[type(syntax)], a, b)
    if has_array(a, b, syntax):
        return frame.call(ufunc, a, b)
    return on_objects(frame, syntax, a, b)


def has_array(a: Value, b: Value, syntax: ast.AST) -> bool:
    """Whether NumPy has the say."""
    if type(syntax) not in OPERATORS:
        return False
    found = [getattr(one.type, "inner", one.type) for one in (a, b)]
    if any(isinstance(one, Array) for one in found):
        return True
    return any(map(is_list, found)) and Number(float, True) in found


def on_numbers(frame: Frame, operation: Operator, a: Value, b: Value) -> Value:
    assert isinstance(a.type, Number) and isinstance(b.type, Number)
    sign = operation.sign
    if (a.type.numpy or b.type.numpy) and sign not in SHIFTS:
        return frame.call(operation.ufunc, a, b)
    if a.known is not None and b.known is not None and not (sign in ("**", "<<") and b.known > 64):
        try:
            return after([a, b], constant(operation.function(a.known, b.known)))
        except ArithmeticError, ValueError, TypeError:
            pass  # the error belongs to the moment at which this line runs
    numpy = False if a.type.numpy is b.type.numpy is False else None
    sort = max(a.type.sort, b.type.sort, key=SORTS.index)
    if sign in COMPARISONS or (sign in BITWISE and sort is bool):
        return Value(f"({a.code} {sign} {b.code})", Number(bool, numpy))
    if (
        numpy is None
        and all(one.sort is bool or one.or_bool for one in (a.type, b.type))
        and sign not in ("/", "*")
    ):
        raise Refusal(f"A bool here {AMBIGUOUS}")
    if sign == "@" or (sort is float and sign in (*BITWISE, *SHIFTS)):
        raise Refusal(f"`{sign}` does not take {a.type} and {b.type}.")
    negative_power = sign == "**" and (b.known or 0) < 0
    result = Number(float if sort is float or sign == "/" or negative_power else int, numpy)
    exponent = b.known
    a = frame.cast(a, result)
    b = frame.cast(b, result)
    if sign == "**" and result.sort is float:
        code = frame.call(numbers.square if exponent == 2 else numbers.real_power, a, b).code
    elif sign == "**" or sign in SHIFTS:
        code = frame.call(SHIFTS.get(sign, numbers.whole_power), a, b).code
    elif sign in WHOLE and result.sort is int:
        code = f"{WHOLE[sign]}({a.code}, {b.code})"
    else:
        code = f"({a.code} {sign} {b.code})"
    return Value(code, result)


def on_objects(frame: Frame, syntax: ast.AST, a: Value, b: Value) -> Value:
    sign = OPERATORS[type(syntax)].sign
    match sign, a.type, b.type:
        case ("==", Symbol(), Symbol()):
            return identity(frame, a, b)
        case ("==", Symbol(), Number()) | ("==", Number(), Symbol()):
            return after([a, b], constant(False))
        case ("==", types.Static(value=left), types.Static(value=right)):
            return after([a, b], constant(bool(left == right)))
        case ("|", types.Static(value=left), types.Static(value=right)):  # classes, for isinstance
            return after([a, b], constant(left | right))
        case ("+", types.Tuple(), types.Tuple()):
            first, (a, b) = frame.hold(a, b)
            return after(first, tuple_of(frame.items(a)[1] + frame.items(b)[1]))
        case ("*", types.Tuple(), Number(value=int(times))):
            first, items = frame.items(a)
            return after([*first, b], tuple_of(items * times))
        case (_, types.Tuple(), types.Tuple()) if sign in COMPARISONS:
            return binary(frame, syntax, frame.call(sequences.order_of_tuples, a, b), constant(0))
        case ("+" | "==", Node(), Node()) if is_list(a.type) and is_list(b.type):
            return frame.call(sequences.joined if sign == "+" else sequences.equal_lists, a, b)
        case ("-" | "&" | "|", Node(), Node()) if a.type.kind is b.type.kind is set:
            return frame.call(SET_OPERATORS[sign], a, b)
        case ("*", Node(), Number()) if is_list(a.type):
            return frame.call(sequences.repeated, items=a, times=b)
        case ("*", Number(), Node()) if is_list(b.type):
            return frame.call(sequences.repeated, times=a, items=b)
    raise Refusal(
        f"jit cannot compile `{sign}` between {a.type} and {b.type}. Write it out on their numbers."
    )


def identity(frame: Frame, a: Value, b: Value) -> Value:
    if a.type == types.NONE and b.type != types.NONE:
        return identity(frame, b, a)
    if b.type == types.NONE:
        if isinstance(a.type, types.Maybe):
            return after([b], Value(f"({a.code} is None)", BOOL))
        return after([a, b], constant(a.type == types.NONE))
    match a.type, b.type:
        case Symbol(values=left), Symbol(values=right):
            if len(left | right) == 1 or not left & right:
                return after([a, b], constant(left == right))
            return Value(f"({a.code} == {b.code})", BOOL)
        case types.Static(), types.Static():
            return after([a, b], constant(a.type == b.type))
        case Node(), Node():
            return Value(f"(address_of({a.code}) == address_of({b.code}))", BOOL)
        case Number(numpy=False), Number(numpy=False) if a.type.sort is b.type.sort is bool:
            return binary(frame, ast.Eq(), a, b)
    raise Refusal(f"jit cannot compile `is` between {a.type} and {b.type}. Compare with `==`.")


def unary(frame: Frame, syntax: ast.unaryop, value: Value) -> Value:
    value = frame.present(value)
    type = value.type
    if not isinstance(type, Number | Array):
        raise Refusal(f"A sign cannot stand before {type}.")
    if isinstance(type, Number) and type.or_bool and type.numpy is not False:
        raise Refusal(f"This bool {AMBIGUOUS}")
    if isinstance(type, Array) or type.numpy:
        ufuncs = {ast.USub: np.negative, ast.UAdd: np.positive, ast.Invert: np.invert}
        return frame.call(ufuncs[syntax.__class__], value)
    if type.sort is bool and type.numpy is None:
        raise Refusal(f"This bool {AMBIGUOUS}")
    if isinstance(syntax, ast.Invert):
        return binary(frame, ast.BitXor(), constant(-1), value)
    return binary(frame, ast.Mult(), constant(-1 if isinstance(syntax, ast.USub) else 1), value)


def in_place(frame: Frame, syntax: ast.operator, target: Value, operand: Value) -> Value:
    """The result of `target += operand` and its kin. An array or a list is changed itself."""
    target = frame.present(target)
    if is_list(target.type) and has_array(target, operand, syntax):  # the result is a new array
        return binary(frame, syntax, target, operand)
    if is_list(target.type) and isinstance(syntax, ast.Add):
        return after([frame.call(list.extend, target, operand)], target)
    result = binary(frame, syntax, target, operand)
    if isinstance(target.type, Node):
        return after([frame.call(containers.become, target, result)], target)
    if not isinstance(target.type, Array):
        return result
    if SORTS.index(elementwise.sort_of(result)) > SORTS.index(target.type.sort):
        raise Refusal(
            f"NumPy does not put the result, {result.type}, back into {target.type}. "
            "Make the array with dtype=float."
        )
    if target.type.or_number:
        return frame.call(indexing.grow, target, result)
    if not isinstance(operand.type, Number):  # the two could overlap, so work it out first
        result = Value(result.code, result.type)
    return elementwise.fill(frame, target, result)


def negation(test: Value) -> Value:
    if test.known is not None:
        return after([test], constant(not test.known))
    assert isinstance(test.type, Number)
    return Value(f"(not {test.code})", test.type)


def truth(frame: Frame, value: Value) -> Value:
    """`bool(value)`."""
    match value.type:
        case Number(value=known) if known is not None:
            return after([value], constant(bool(known)))
        case Number():
            return Value(value.code if value.type.sort is bool else f"({value.code} != 0)", BOOL)
        case types.Nothing():
            return after([value], constant(False))
        case types.Maybe() | Array():
            return frame.call(sequences.is_true, value)
        case Symbol(values=values) if "" in values:
            return negation(identity(frame, value, constant("")))
        case Node() | types.Tuple():
            kind = value.type.layout.kind if isinstance(value.type, Node) else value.type.kind
            if kind is not range and hasattr(kind, "__bool__"):
                return truth(frame, frame.call(kind.__bool__, value))
            if hasattr(kind, "__len__"):
                return truth(frame, frame.call(len, value))
    return after([value], constant(True))

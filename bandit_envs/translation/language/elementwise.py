"""NumPy's ufuncs. A whole expression of them becomes one loop, with no arrays in between."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import BATCHES, Refusal
from bandit_envs.translation.library import numbers
from bandit_envs.translation.target.loops import scipy_special
from bandit_envs.translation.types import SORT_OF, SORTS, Array, Number
from bandit_envs.translation.values import Formula, Frame, Value, after, constant

BY_NAME = """absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_or
bitwise_xor cbrt ceil copysign cos cosh deg2rad divide exp exp2 expm1 fabs floor floor_divide fmax
fmin hypot invert isfinite isinf isnan log log10 log1p log2 logaddexp logical_and logical_not
logical_or logical_xor maximum minimum negative positive power rad2deg remainder rint sign sin sinh
sqrt square tan tanh trunc"""
TEMPLATES = {
    **{name: f"np.{name}({', '.join(['{}'] * getattr(np, name).nin)})" for name in BY_NAME.split()},
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "less": "({} < {})",
    "less_equal": "({} <= {})",
    "greater": "({} > {})",
    "greater_equal": "({} >= {})",
    "equal": "({} == {})",
    "not_equal": "({} != {})",
}
# NumPy has its own routines for these, whose last digits are not libm's.
IN_NUMPY = ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh")
ON_BOOLS = {"add": "({} | {})", "multiply": "({} & {})"}
MISMATCH = "raise ValueError('The arrays have shapes that cannot be broadcast together.')"


def apply(frame: Frame, ufunc: Any, operands: Sequence[Value]) -> Value:
    name = ufunc.__name__
    if len(operands) != ufunc.nin:
        raise Refusal(f"Call {name} with just its {ufunc.nin} operands, and assign the result.")
    operands = [as_operand(frame, operand) for operand in operands]
    if id(ufunc) != id(getattr(np, name, None)):
        return combine(frame, special(frame, ufunc), operands, [float] * ufunc.nin, float)
    if name not in TEMPLATES:
        raise Refusal(f"np.{name} is not among the functions that jit compiles. {BATCHES}")
    given = tuple(np.dtype(sort_of(operand)) for operand in operands)
    described = " and ".join(str(operand.type) for operand in operands)
    try:
        *wanted, result = [SORT_OF[dtype] for dtype in ufunc.resolve_dtypes((*given, None))]
    except TypeError, KeyError:
        raise Refusal(f"np.{name} does not take {described}. Convert to float first.") from None
    template = ON_BOOLS.get(name, TEMPLATES[name]) if result is bool else TEMPLATES[name]
    if name == "power" and result is int:
        template = template_of(frame, numbers.numpys_whole_power, [types.INT, types.INT])[0]
    elif name == "power" and operands[1].known in (2, 0.5):  # NumPy takes the same shortcuts
        shortcut = np.square if operands[1].known == 2 else np.sqrt
        first, (base, _) = frame.hold(*operands) if operands[1].code[0] == "(" else ([], operands)
        return after(first, combine(frame, TEMPLATES[shortcut.__name__], [base], [float], float))
    elif name == "power" and max(map(ndim_of, operands)) > 0:
        return frame.call(numbers.numpys_power, *operands)
    elif name in IN_NUMPY:
        return frame.call(numbers.numpys, constant(name), converted(frame, operands[0], float))
    elif name in ("floor", "ceil", "trunc") and result is not float:
        template = "{}"
    return combine(frame, template, operands, wanted, result)


def special(frame: Frame, ufunc: Any) -> str:
    name = ufunc.__name__
    if scipy_special(name, ufunc.nin) is None:
        raise Refusal(f"{name} is not among the functions that jit compiles. {BATCHES}")
    function = frame.program.define(name, f"THIS = scipy_special({name!r}, {ufunc.nin})")
    return f"{function}({'{}, ' * ufunc.nin}0)"


def template_of(frame: Frame, function: Any, given: Sequence[types.Type]) -> tuple[str, type]:
    """The call of one of our functions on elements, and the sort of its result."""
    call = frame.call(function, *(Value("{}", type) for type in given))
    return call.code, sort_of(call)


def each(frame: Frame, function: Value, *operands: Value) -> Value:
    """Apply one of our functions to each element in turn, with broadcasting."""
    given = [Number(sort_of(one), True) if is_numeric(one) else one.type for one in operands]
    template, sort = template_of(frame, function, given)
    result = combine(frame, template, operands, [None] * len(operands), sort)
    return Value(result.code, result.type)  # it may draw, so a later loop must not repeat it


def where(frame: Frame, condition: Value, yes: Value, no: Value) -> Value:
    operands = [as_operand(frame, operand) for operand in (condition, yes, no)]
    sort = max(map(sort_of, operands[1:]), key=SORTS.index)
    return combine(frame, "pick({}, {}, {})", operands, [bool, sort, sort], sort)


def converted(frame: Frame, value: Value, sort: type) -> Value:
    return combine(frame, "{}", [value], [sort], sort)


def is_numeric(value: Value) -> bool:
    return isinstance(value.type, Number | Array)


def sort_of(value: Value) -> type:
    assert isinstance(value.type, Number | Array)
    return value.type.sort


def ndim_of(value: Value) -> int:
    return value.type.ndim if isinstance(value.type, Array) else 0


def as_operand(frame: Frame, value: Value) -> Value:
    value = frame.present(value)
    return value if is_numeric(value) else frame.call(np.asarray, value)


def formula_of(frame: Frame, operands: Sequence[Value], sorts: Sequence[Any]) -> list[Formula]:
    formulas = []
    for i, (operand, sort) in enumerate(zip(operands, sorts, strict=True)):
        formula = Formula("{}", (operand,))
        # A user's function could change an array that is still waiting to be read.
        if operand.formula and not any("(run, " in later.code for later in operands[i + 1 :]):
            formula = operand.formula
        if sort is not None and sort is not sort_of(operand):
            wanted = frame.program.numba_type(Number(sort))
            formula = formula._replace(template=f"cast({formula.template}, {wanted})")
        formulas.append(formula)
    return formulas


def combine(
    frame: Frame, template: str, operands: Sequence[Value], sorts: Sequence[Any], result: type
) -> Value:
    formulas = formula_of(frame, operands, sorts)
    template = template.format(*(formula.template for formula in formulas))
    leaves = tuple(leaf for formula in formulas for leaf in formula.leaves)
    ndim = max(map(ndim_of, leaves))
    if ndim == 0:
        return Value(template.format(*(leaf.code for leaf in leaves)), Number(result, True))
    formula = Formula(template, leaves)
    lines = []
    for axis in range(ndim):
        first, *others = lengths_on(axis - ndim, leaves)
        lines.append(f"n{axis} = {first}")
        lines += [f"if n{axis} == 1: n{axis} = {other}" for other in others]
    shape = "".join(f"n{axis}, " for axis in range(ndim))
    if ndim > 1:  # broadcasting can ask for more than any operand holds
        lines.append(
            f"if {' * '.join(f'float(n{axis})' for axis in range(ndim))} > 1e17: raise MemoryError"
        )
    lines.append(
        f"out = new_array(pool, ({shape}), {frame.program.numba_type(Array(result, ndim))})"
    )
    return Value(loop(frame, lines, formula, ndim), Array(result, ndim), formula=formula)


def fill(frame: Frame, target: Value, source: Value) -> Value:
    """`target[...] = source`. The caller sees to it that the two do not overlap."""
    ndim = ndim_of(target)
    if not isinstance(target.type, Array) or target.type.readonly:
        raise Refusal("This array is read-only. Change a .copy() of it.")
    if ndim_of(source) > ndim:
        raise Refusal(f"{source.type} does not fit into {target.type}.")
    (formula,) = formula_of(frame, [source], [sort_of(target)])
    lines = [f"n{axis} = out.shape[{axis}]" for axis in range(ndim)]
    return Value(loop(frame, lines, formula, ndim, target), target.type)


def lengths_on(axis: int, leaves: Sequence[Value]) -> list[str]:
    """The leaves' lengths on an axis that is counted from the end."""
    return [
        f"x{i}.shape[{ndim_of(leaf) + axis}]"
        for i, leaf in enumerate(leaves)
        if ndim_of(leaf) >= -axis
    ]


def loop(frame: Frame, lines: list[str], formula: Formula, ndim: int, *out: Value) -> str:
    """The call of a function that runs `lines`, and then fills `out` by the formula."""
    leaves = formula.leaves
    elements = []
    shared = [axis for axis in range(ndim) if len(lengths_on(axis - ndim, leaves)) + len(out) > 1]
    for axis in shared:
        for length in lengths_on(axis - ndim, leaves):
            lines.append(f"if {length} != n{axis} and {length} != 1: {MISMATCH}")
    for i, leaf in enumerate(leaves):
        index = [
            f"i{axis} * (x{i}.shape[{own}] != 1)" if axis in shared else f"i{axis}"
            for own, axis in enumerate(range(ndim - ndim_of(leaf), ndim))
        ]
        elements.append(f"x{i}[{', '.join(index)}]" if index else f"x{i}")
    lines += [f"{'    ' * axis}for i{axis} in range(n{axis}):" for axis in range(ndim)]
    index = [f"i{axis}" for axis in range(ndim)]
    lines.append(f"{'    ' * ndim}out[{', '.join(index)}] = {formula.template.format(*elements)}")
    parameters = ["out"] * len(out) + [f"x{i}" for i in range(len(leaves))]
    arguments = [value.code for value in (*out, *leaves)]
    if not out:
        parameters.append("pool")
        arguments.append("pool")
    text = "\n    ".join([f"@unchecked\ndef THIS({', '.join(parameters)}):", *lines, "return out"])
    return f"{frame.program.define('elementwise', text)}({', '.join(arguments)})"

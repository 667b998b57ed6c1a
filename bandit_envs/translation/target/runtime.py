"""All that translated code can name, besides its own functions."""

import functools
import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.experimental import structref

from bandit_envs.core.projections import Geometry, linear_min, project
from bandit_envs.engine import derive
from bandit_envs.translation.target.loops import (
    numpy_loop,
    numpy_sampler,
    numpys_order,
    scipy_special,
)
from bandit_envs.translation.target.lowering import WORD, lowered
from bandit_envs.translation.target.memory import (
    append,
    count_references_plainly,
    new_array,
    new_list,
)

TOO_LARGE = "A whole number grew past 64 bits, which is all that compiled code has. Use a float."

inner = functools.partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True)
checked = inner(boundscheck=True)
unchecked = inner(error_model="numpy")  # for loops whose bounds the translator has written itself


class Record(types.StructRef):  # type: ignore[misc]
    """An object's fields, in memory that counts its references."""


structref.register(Record)


@lowered(lambda _, value, wanted: wanted.instance_type)
def cast(context: Any, builder: Any, result: Any, given: Any, value: Any, wanted: Any) -> Any:
    converted = context.cast(builder, value, given[0], result)
    context.nrt.incref(builder, result, converted)
    return converted


@lowered(lambda _, node: types.int64)
def address_of(context: Any, builder: Any, result: Any, given: Any, node: Any) -> Any:
    return builder.ptrtoint(context.make_helper(builder, given[0], node).meminfo, WORD)


@lowered(lambda _, address, wanted: wanted.instance_type)
def node_at(context: Any, builder: Any, result: Any, given: Any, address: Any, wanted: Any) -> Any:
    node = context.make_helper(builder, result)
    node.meminfo = builder.inttoptr(address, node.meminfo.type)
    context.nrt.incref(builder, result, node._getvalue())
    return node._getvalue()


@lowered(lambda _, node: types.none)
def retain(context: Any, builder: Any, result: Any, given: Any, node: Any) -> Any:
    context.nrt.incref(builder, given[0], node)
    return context.get_dummy_value()


@lowered(lambda _, node: types.none)
def release(context: Any, builder: Any, result: Any, given: Any, node: Any) -> Any:
    context.nrt.decref(builder, given[0], node)
    return context.get_dummy_value()


@lowered(lambda _, stream, wanted: wanted.instance_type)
def take(context: Any, builder: Any, result: Any, given: Any, stream: Any, wanted: Any) -> Any:
    """The next item of the Python iterator whose `id` is `stream`. It needs the GIL."""
    python = context.get_python_api(builder)
    item = python.iter_next(builder.inttoptr(stream, python.pyobj))
    native = python.to_native_value(result, item)
    python.decref(item)
    return native.value


@lowered(lambda _, stream, value: types.none)
def give(context: Any, builder: Any, result: Any, given: Any, stream: Any, value: Any) -> Any:
    """Append to the Python list whose `id` is `stream`. It needs the GIL."""
    python = context.get_python_api(builder)
    context.nrt.incref(builder, given[1], value)
    item = python.from_native_value(given[1], value, context.get_env_manager(builder))
    python.list_append(builder.inttoptr(stream, python.pyobj), item)
    python.decref(item)
    return context.get_dummy_value()


def overflow_checked(operation: str) -> Any:
    """Python's ints never wrap around, so compiled ones must not do so in silence."""

    def emit(context: Any, builder: Any, result: Any, given: Any, a: Any, b: Any) -> Any:
        pair = getattr(builder, operation)(a, b)
        with builder.if_then(builder.extract_value(pair, 1), likely=False):
            context.call_conv.return_user_exc(builder, OverflowError, (TOO_LARGE,))
        return builder.extract_value(pair, 0)

    return lowered(lambda _, a, b: types.int64)(emit)


add = overflow_checked("sadd_with_overflow")
sub = overflow_checked("ssub_with_overflow")
mul = overflow_checked("smul_with_overflow")


@lowered(lambda _, values: types.int64)
def on_stack(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """The address of a copy of a tuple, which lasts until the calling function returns."""
    with builder.goto_entry_block():
        slot = builder.alloca(values.type)
    builder.store(values, slot)
    return builder.ptrtoint(slot, WORD)


@lowered(lambda _, address: types.float64)
def float_at(context: Any, builder: Any, result: Any, given: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, ir.DoubleType().as_pointer()))


@lowered(lambda _, array: types.int64)
def data_of(context: Any, builder: Any, result: Any, given: Any, array: Any) -> Any:
    return builder.ptrtoint(context.make_helper(builder, given[0], array).data, WORD)


@inner
def require_assigned(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError("A variable is read before it has been assigned.")


@inner
def pick(condition: bool, yes: Any, no: Any) -> Any:
    return yes if condition else no


@inner
def order_as_numpy(values: Any, letter: int, order: Any) -> None:
    """A function of its own, so that its caller keeps the arrays alive."""
    numpys_order(data_of(values), len(values), letter, data_of(order))


def namespace() -> dict[str, Any]:
    borrowed: tuple[Any, ...] = (
        Geometry,
        append,
        count_references_plainly,
        derive,
        linear_min,
        new_array,
        new_list,
        project,
    )
    borrowed += math, numpy_loop, numpy_sampler, scipy_special
    return globals() | {"np": np} | {one.__name__: one for one in borrowed}

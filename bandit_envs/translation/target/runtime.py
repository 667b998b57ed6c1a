"""All that translated code can name, besides its own functions."""

import ctypes
import functools
import math
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.experimental import structref
from numba.extending import get_cython_function_address

from bandit_envs.core.projections import Geometry, linear_min, project
from bandit_envs.engine import derive, maths
from bandit_envs.translation.target.lowering import WORD, lowered
from bandit_envs.translation.target.memory import (
    append,
    count_references_plainly,
    new_array,
    new_list,
)

SHIFT = 64.0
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


@lowered(lambda _: types.int64)
def scratch(context: Any, builder: Any, result: Any, given: Any) -> Any:
    """The address of 256 zero bytes, which last until the calling function returns."""
    block = ir.ArrayType(WORD, 32)
    with builder.goto_entry_block():
        slot = builder.alloca(block)
    builder.store(block(None), slot)
    return builder.ptrtoint(slot, WORD)


@inner
def require_assigned(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError("A variable is read before it has been assigned.")


@inner
def pick(condition: bool, yes: Any, no: Any) -> Any:
    return yes if condition else no


@inner(forceinline=True)  # type: ignore[untyped-decorator]
def exp(x: float) -> float:
    """For arrays. Unlike a call to libm it vectorises, and it is within a digit of that."""
    shift = 0.0 if -700 < x < 700 else math.copysign(SHIFT, x)  # keeps it within maths.exp's range
    scale = 1.0 if shift == 0 else math.exp(SHIFT) if shift > 0 else math.exp(-SHIFT)
    value = maths.exp((708.0 + SHIFT if x > 708 + SHIFT else x) - shift) * scale
    return value if x == x else x


def c_function(name: str, address: int, signature: Any) -> Any:
    """Cached code finds it by its name, since its address differs in each process."""
    llvmlite.binding.add_symbol(f"bandit_envs_{name}", address)
    return types.ExternalFunction(f"bandit_envs_{name}", signature)


def numpy_sampler(name: str, signature: Any) -> Any:
    """One of the C functions behind NumPy's Generator, so that the numbers are the very same."""
    library = ctypes.CDLL(np.random._generator.__file__)
    return c_function(name, ctypes.cast(library[name], ctypes.c_void_p).value or 0, signature)


def scipy_special(name: str, arity: int) -> Any:
    """SciPy's own function of `arity` floats, or None if it offers none to compiled code."""
    from scipy.special import cython_special

    wanted = f'"double ({"double, " * arity}int __pyx_skip_dispatch)"'
    for symbol in (name, *(f"__pyx_fuse_{number}{name}" for number in range(3))):
        if wanted in repr(cython_special.__pyx_capi__.get(symbol)):
            address = get_cython_function_address(cython_special.__name__, symbol)
            return c_function(name, address, types.float64(*[types.float64] * arity, types.intc))
    return None


def sort_in_numpy(values: int, size: int, letter: int, order: int) -> None:
    dtype = np.dtype(chr(letter))
    memory = np.frombuffer(ctypes.string_at(values, size * dtype.itemsize), dtype)
    found = np.argsort(memory)
    ctypes.memmove(order, found.ctypes.data, found.nbytes)


SORTING = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(sort_in_numpy)
# NumPy's order among equal values depends on the CPU, so only NumPy can give it.
numpys_order = c_function(
    "argsort",
    ctypes.cast(SORTING, ctypes.c_void_p).value or 0,
    types.void(*[types.int64] * 4),
)


@inner
def order_as_numpy(values: Any, letter: int, order: Any) -> None:
    """A function of its own, so that its caller keeps the arrays alive."""
    numpys_order(np.int64(values.ctypes.data), len(values), letter, np.int64(order.ctypes.data))


def namespace() -> dict[str, Any]:
    borrowed = (
        Geometry,
        append,
        count_references_plainly,
        derive,
        linear_min,
        new_array,
        new_list,
        project,
    )
    return globals() | {one.__name__: one for one in borrowed}

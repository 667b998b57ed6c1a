"""Gives every kernel the same C signature, so that one compiled loop can call them all.

A kernel's arguments are flattened once into 64-bit words. Its entry point, `entry(words, t)`,
rebuilds them from those words, which costs nothing next to a call from Python.
"""

import functools
import struct
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bandit_envs.arrays import Ints
from bandit_envs.engine.compiler import cached
from bandit_envs.inspection.fingerprint import fingerprint

WORD = ir.IntType(64)
# A scalar's type, an array's (dtype, ndim, last axis is 1), or a tuple's (class, members).
Layout = Any


def flatten(value: Any, words: list[int]) -> Layout:
    """Append the words that describe `value`, and return its layout."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous or value.itemsize != 8:
            raise TypeError("Kernels take C-contiguous arrays of 64-bit numbers.")
        if not value.flags.writeable:
            raise ValueError(
                "This env or agent is in read-only memory, as joblib's workers get large arrays. "
                "Pass max_nbytes=None to joblib.Parallel."
            )
        words += (value.ctypes.data, *value.shape)
        return value.dtype, value.ndim, value.shape[-1] == 1
    if isinstance(value, tuple):
        return type(value), tuple([flatten(member, words) for member in value])
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return float
    if not hasattr(value, "__index__"):
        raise TypeError(f"Kernels take numbers, arrays and tuples, not a {type(value).__name__}.")
    words.append(value.__index__())
    return int


def numba_type(layout: Layout) -> Any:
    if layout is int or layout is float:
        return numba.typeof(layout())
    if isinstance(layout[0], np.dtype):
        return types.Array(numba.from_dtype(layout[0]), layout[1], "C")
    return types.BaseTuple.from_types([numba_type(member) for member in layout[1]], layout[0])


def rebuild(layout: Layout, next_word: Callable[[], Any], context: Any, builder: Any) -> Any:
    """Emit the code that undoes `flatten`."""
    kind = numba_type(layout)
    if layout is int or layout is float:
        return builder.bitcast(next_word(), context.get_value_type(kind))
    if not isinstance(kind, types.Array):
        members = [rebuild(member, next_word, context, builder) for member in layout[1]]
        return context.make_tuple(builder, kind, members)
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(next_word(), array.data.type)
    shape = [next_word() for _ in range(kind.ndim)]
    if layout[2]:
        shape[-1] = WORD(1)  # a batch of one: knowing it, LLVM deletes the loops over runs
    strides = [WORD(8)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array.data = data
    array.itemsize = WORD(8)
    array.nitems = functools.reduce(builder.mul, shape)
    array.shape = context.make_tuple(builder, types.UniTuple(types.int64, kind.ndim), shape)
    array.strides = context.make_tuple(builder, types.UniTuple(types.int64, kind.ndim), strides)
    return array._getvalue()


@functools.cache
def entry_point(function: Callable[..., None], layout: Layout) -> Any:
    """Compile `function(t, *arguments)` as the C function `entry(words, t)`."""

    def typed_arguments(typing_context: Any, words: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first = builder.inttoptr(values[0], WORD.as_pointer())
            positions = iter(range(2**31))

            def next_word() -> Any:
                return builder.load(builder.gep(first, [WORD(next(positions))]))

            return rebuild(layout, next_word, context, builder)

        return numba_type(layout)(words), codegen

    # They go in as globals, since Numba would pickle a closure into its cache key.
    names = {"__name__": __name__, "stage": function, "arguments": intrinsic(typed_arguments)}
    bound = FunctionType(entry.__code__, names, function.__name__)
    decorator = functools.partial(numba.cfunc, types.void(types.int64, types.int64))
    try:
        return cached(decorator, bound, fingerprint(function) + fingerprint(field_names(layout)))
    except numba.NumbaError as error:
        error.add_note(
            f"Numba could not compile the stage {function.__name__}(t, ...). It and the functions "
            "that it calls need @kernel, and none of them may make an array."
        )
        raise


def entry(words: int, t: int) -> None:
    stage(t, *arguments(words))  # type: ignore[name-defined]  # noqa: F821


def field_names(layout: Layout) -> Any:
    """Spell a layout out, so that reordering a record's fields changes the cache key."""
    if isinstance(layout, tuple) and isinstance(layout[0], type):
        return getattr(layout[0], "_fields", ()), tuple(map(field_names, layout[1]))
    return repr(layout)


def typed_call(typing_context: Any, entry: Any, words: Any, t: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = ir.FunctionType(ir.VoidType(), [one.type for one in values[1:]]).as_pointer()
        builder.call(builder.inttoptr(values[0], pointer), values[1:])

    return types.void(types.int64, types.int64, types.int64), codegen


call = intrinsic(typed_call)


def run_rounds(calls: Ints, start: int, stop: int) -> None:
    """The one loop over rounds. A row of `calls` is (entry point, words, period)."""
    for t in range(start, stop):
        for i in range(len(calls)):
            if calls[i, 2] == 1 or (t + 1) % calls[i, 2] == 0:
                call(calls[i, 0], calls[i, 1], t)


RUN_ROUNDS = (types.int64[:, ::1], types.int64, types.int64)

"""Gives every kernel the same signature, so that one compiled loop can call them all.

A kernel's arguments are flattened once into 64-bit words. Its entry point, `entry(words, t)`,
rebuilds them from those words, which costs nothing next to a call from Python.
"""

import functools
import struct
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bandit_envs.arrays import Ints
from bandit_envs.engine.compiler import INLINED, RAISING, cached
from bandit_envs.inspection.fingerprint import fingerprint

WORD = ir.IntType(64)
LOADED: list[Any] = []  # compiled code that is known only by its address, and must stay
ENTRY = types.void(types.int64, types.int64)
ENTRY_TEXT = """
def entry(words, t):
    given = arguments(words)
    stage(t{})
"""
# A scalar's type, an array's (dtype, ndim, last axis is 1), or a tuple's (class, members).
Layout = Any


def flatten(value: Any, words: list[int], one_apart: bool = True) -> Layout:
    """Append the words that describe `value`, and return its layout.

    With `one_apart`, a batch of one has a layout of its own, and so is compiled apart.
    """
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous or value.itemsize != 8:
            raise TypeError("Kernels take C-contiguous arrays of 64-bit numbers.")
        if not value.flags.writeable:
            raise ValueError(
                "This env or agent is in read-only memory, as joblib's workers get large arrays. "
                "Pass max_nbytes=None to joblib.Parallel."
            )
        words += (value.ctypes.data, *value.shape)
        return value.dtype, value.ndim, one_apart and value.shape[-1] == 1
    if isinstance(value, tuple):
        return type(value), tuple([flatten(member, words, one_apart) for member in value])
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
    address = next_word()
    shape = [next_word() for _ in range(kind.ndim)]
    if layout[2]:
        shape[-1] = WORD(1)  # a batch of one: knowing it, LLVM deletes the loops over runs
    return c_array(context, builder, kind, address, shape)._getvalue()


def c_array(context: Any, builder: Any, kind: Any, address: Any, shape: list[Any]) -> Any:
    """Emit a C-contiguous array over the memory at `address`."""
    array = context.make_array(kind)(context, builder)
    array.itemsize = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = [array.itemsize]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array.data = builder.inttoptr(address, array.data.type)
    array.nitems = functools.reduce(builder.mul, shape)
    array.shape = context.make_tuple(builder, types.UniTuple(types.int64, kind.ndim), shape)
    array.strides = context.make_tuple(builder, types.UniTuple(types.int64, kind.ndim), strides)
    return array


def reader_of(layout: Layout) -> Any:
    """The compiled function `arguments(words)`."""

    def typed_arguments(typing_context: Any, words: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first = builder.inttoptr(values[0], WORD.as_pointer())
            positions = iter(range(2**31))

            def next_word() -> Any:
                return builder.load(builder.gep(first, [WORD(next(positions))]))

            return rebuild(layout, next_word, context, builder)

        return numba_type(layout)(words), codegen

    return intrinsic(typed_arguments)


def entry_for(function: Any, layout: Layout) -> Any:
    """`function(t, *arguments)` as the function `entry(words, t)`.

    The stage is pasted into it, so as to be compiled once and not twice. Numba pastes only a call
    whose arguments are spelt out, which is why the entry is made from text.
    """
    spelt = "".join(f", given[{i}]" for i in range(len(layout[1])))
    names = {
        "__name__": __name__,
        "stage": numba.njit(function, inline="always"),
        "arguments": reader_of(layout),
    }
    exec(compile(ENTRY_TEXT.format(spelt), __file__, "exec"), names)
    entry: Any = names["entry"]
    here = entry_for.__code__.co_firstlineno  # Numba's cache reads the source of what it keeps
    entry.__code__ = entry.__code__.replace(co_firstlineno=here)
    return entry


@functools.cache
def entry_point(function: Callable[..., None], layout: Layout, raises: bool) -> int:
    """The address of a kernel's entry."""
    try:
        entry = entry_for(function, layout)
        return address_of(entry, layout, fingerprint(function), RAISING if raises else INLINED)
    except numba.NumbaError as error:
        error.add_note(
            f"Numba could not compile the stage {function.__name__}(t, ...). The functions that "
            "it calls need @kernel, and neither it nor they may make an array."
        )
        raise


def address_of(entry: Any, layout: Layout, code: str, options: Any = RAISING) -> int:
    """Compile an entry, in Numba's own calling convention. `code` digests all that it runs."""
    decorator = functools.partial(numba.njit, ENTRY, no_cpython_wrapper=True)
    key = code + fingerprint(field_names(layout))
    (compiled,) = cached(decorator, entry, key, options).overloads.values()
    LOADED.append(compiled)
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def field_names(layout: Layout) -> Any:
    """Spell a layout out, so that reordering a record's fields changes the cache key."""
    if isinstance(layout, tuple) and isinstance(layout[0], type):
        return getattr(layout[0], "_fields", ()), tuple(map(field_names, layout[1]))
    return repr(layout)


def typed_call(typing_context: Any, entry: Any, words: Any, t: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> None:
        convention = context.call_conv
        pointer = convention.get_function_type(types.none, ENTRY.args).as_pointer()
        function = builder.inttoptr(values[0], pointer)
        status, _ = convention.call_function(builder, function, types.none, ENTRY.args, values[1:])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.void(types.int64, types.int64, types.int64), codegen


def typed_load(typing_context: Any, address: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], WORD.as_pointer()))

    return types.int64(types.int64), codegen


load = intrinsic(typed_load)
call = intrinsic(typed_call)
ADDRESS, WORDS, DUE, ROUND, CLOCK = range(5)  # the columns of `calls`
HAS_RETURNED = -1
NEVER = (2**63 - 1,)  # it ends each list of the rounds in which a stage is due


def run_rounds(calls: Ints, start: int, stop: int) -> None:
    """The one loop over rounds. A stage that raises leaves the round behind in its row."""
    for t in range(start, stop):
        for i in range(len(calls)):
            if calls[i, DUE]:  # the address of the next round in its list
                while load(calls[i, DUE]) <= t:
                    calls[i, DUE] += 8
                if load(calls[i, DUE]) != t + 1:
                    continue
            now = load(calls[i, CLOCK]) if calls[i, CLOCK] else t
            if now < 0:
                continue
            calls[i, ROUND] = t
            call(calls[i, ADDRESS], calls[i, WORDS], now)
            calls[i, ROUND] = HAS_RETURNED


RUN_ROUNDS = (types.int64[:, ::1], types.int64, types.int64)

"""Cheap small arrays. NumPy code makes several in each round, which took most of Numba's time.

Only one thread touches a run's objects, so their reference counts need not be atomic. And a small
block that falls out of use goes to the run's own pool, from which the next array of its size takes
it. A pool holds the first block of each size, and a block holds the next one as its data.
"""

import ctypes
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from bandit_envs.arrays import Ints
from bandit_envs.engine.native import c_array
from bandit_envs.translation.target.lowering import WORD, lowered

STEP = 128  # bytes, from one size of block to the next
SIZES = 16
ROOM = 16  # items, in a new list
COUNT, DESTRUCTOR, HOME, DATA = range(4)  # the first words of Numba's header for a block
POINTER = ir.IntType(8).as_pointer()


def new_pool() -> Ints:
    return np.zeros(SIZES, np.int64)


def blocks_in(pool: Ints) -> Iterator[int]:
    """The address of each block, which may be freed as soon as it is given."""
    for block in pool.tolist():
        while block:
            data = ctypes.c_int64.from_address(block + 8 * DATA).value
            following = ctypes.c_int64.from_address(data).value
            yield block
            block = following


def word_at(builder: Any, address: Any, place: Any = 0) -> Any:
    first = builder.inttoptr(address, WORD.as_pointer())
    return builder.gep(first, [WORD(place) if isinstance(place, int) else place])


def link_in(builder: Any, block: Any) -> Any:
    return word_at(builder, builder.load(word_at(builder, block, DATA)))


@lowered(lambda _, pool, shape, wanted: wanted.instance_type)
def new_array(context: Any, builder: Any, result: Any, given: Any, *values: Any) -> Any:
    """np.empty, for a shape that is known to be sound."""
    pool, shape, _ = values
    lengths = [builder.extract_value(shape, axis) for axis in range(result.ndim)]
    itemsize = WORD(context.get_abi_sizeof(context.get_data_type(result.dtype)))
    size = builder.udiv(functools.reduce(builder.mul, lengths, itemsize), WORD(STEP))
    is_small = builder.icmp_unsigned("<", size, WORD(SIZES))
    home = word_at(builder, pool, builder.select(is_small, size, WORD(0)))
    pooled = builder.select(is_small, builder.load(home), WORD(0))
    with builder.if_else(builder.icmp_unsigned("!=", pooled, WORD(0)), likely=True) as (
        reuse,
        allocate,
    ):
        with reuse:
            builder.store(builder.load(link_in(builder, pooled)), home)
            after_reuse = builder.block
        with allocate:
            room = builder.mul(builder.add(size, WORD(1)), WORD(STEP))
            fresh = builder.ptrtoint(context.nrt.meminfo_alloc(builder, room), WORD)
            way_home = builder.select(is_small, builder.ptrtoint(home, WORD), WORD(0))
            builder.store(way_home, word_at(builder, fresh, HOME))
            after_allocating = builder.block
    block = builder.phi(WORD)
    block.add_incoming(pooled, after_reuse)
    block.add_incoming(fresh, after_allocating)
    array = c_array(context, builder, result, builder.load(word_at(builder, block, DATA)), lengths)
    array.meminfo = builder.inttoptr(block, array.meminfo.type)
    return array._getvalue()


@lowered(lambda _, wanted: wanted.instance_type)
def new_list(context: Any, builder: Any, result: Any, given: Any, wanted: Any) -> Any:
    """An empty list with room to grow. Numba's own moves three times in its first ten items."""
    made = context.build_list(builder, result, [context.get_constant_null(result.dtype)] * ROOM)
    builder.store(WORD(0), word_at(builder, contents_of(context, builder, result, made)))
    return made


@lowered(lambda _, items, item: types.none)
def append(context: Any, builder: Any, result: Any, given: Any, items: Any, item: Any) -> Any:
    """list.append, which gives no room back."""
    kind = given[0]
    item = context.cast(builder, item, given[1], kind.dtype)
    contents = contents_of(context, builder, kind, items)
    size = builder.load(word_at(builder, contents))
    has_room = builder.icmp_signed("<", size, builder.load(word_at(builder, contents, 1)))
    with builder.if_else(has_room, likely=True) as (within, beyond):
        with within:
            builder.store(builder.add(size, WORD(1)), word_at(builder, contents))
            payload = types.ListPayload(kind)
            place = builder.inttoptr(contents, context.get_data_type(payload).as_pointer())
            first = context.make_data_helper(builder, payload, ref=place)._get_ptr_by_name("data")
            context.nrt.incref(builder, kind.dtype, item)
            context.pack_value(builder, kind.dtype, item, builder.gep(first, [size]))
        with beyond:
            context.get_function("list.append", types.none(kind, kind.dtype))(
                builder, [items, item]
            )
    return context.get_dummy_value()


def contents_of(context: Any, builder: Any, kind: Any, items: Any) -> Any:
    """The address of a list's size, its room and its items."""
    block = builder.ptrtoint(context.make_helper(builder, kind, items).meminfo, WORD)
    return builder.load(word_at(builder, block, DATA))


@lowered(lambda _: types.none)
def count_references_plainly(context: Any, builder: Any, result: Any, given: Any) -> Any:
    """Put our own counting in the place of Numba's, in the calling function."""
    for name, emit in (("NRT_incref", count_up), ("NRT_decref", count_down)):
        function = declared(builder.module, name)
        function.linkage = "linkonce_odr"  # so that it serves this module alone
        function.attributes.add("inlinehint")
        body = ir.IRBuilder(function.append_basic_block())
        block = body.ptrtoint(function.args[0], WORD)
        with body.if_then(body.icmp_unsigned("!=", block, WORD(0))):
            emit(body, block)
        body.ret_void()
    return context.get_dummy_value()


def declared(module: Any, name: str) -> Any:
    signature = ir.FunctionType(ir.VoidType(), [POINTER])
    return module.globals.get(name) or ir.Function(module, signature, name)


def count_up(builder: Any, block: Any) -> None:
    count = word_at(builder, block, COUNT)
    builder.store(builder.add(builder.load(count), WORD(1)), count)


def count_down(builder: Any, block: Any) -> None:
    count = word_at(builder, block, COUNT)
    is_last = builder.icmp_unsigned("==", builder.load(count), WORD(1))
    with builder.if_else(is_last) as (last, others):
        with last:
            builder.call(discarding(builder.module), [builder.inttoptr(block, POINTER)])
        with others:
            builder.store(builder.sub(builder.load(count), WORD(1)), count)


def discarding(module: Any) -> Any:
    """The function that puts a block back in its pool, still with a count of 1, or frees it."""
    function = declared(module, "discard_block")
    function.linkage = "internal"
    function.attributes.add("noinline")
    builder = ir.IRBuilder(function.append_basic_block())
    block = builder.ptrtoint(function.args[0], WORD)
    home = builder.load(word_at(builder, block, HOME))
    is_bare = builder.icmp_unsigned(
        "==", builder.load(word_at(builder, block, DESTRUCTOR)), WORD(0)
    )
    is_ours = builder.and_(is_bare, builder.icmp_unsigned("!=", home, WORD(0)))
    with builder.if_else(is_ours) as (ours, numbas):
        with ours:
            builder.store(builder.load(word_at(builder, home)), link_in(builder, block))
            builder.store(block, word_at(builder, home))
        with numbas:
            builder.call(declared(module, "NRT_MemInfo_call_dtor"), function.args)
    builder.ret_void()
    return function

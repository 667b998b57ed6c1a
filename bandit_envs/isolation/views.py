"""Arrays and tensors that share memory, and must still do so once copied."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

ALIGNMENT = 16


class Block(NamedTuple):
    """A copy of the memory from the address `start` on, in which several arrays lie."""

    start: int
    memory: np.ndarray


def as_array(item: Any) -> np.ndarray | None:
    """The plain numbers of an array or a tensor, without copying them."""
    if type(item) is np.ndarray:
        return item if item.size and not item.dtype.hasobject else None
    if "torch" in sys.modules and type(item) is sys.modules["torch"].Tensor:
        try:
            return as_array(item.detach().numpy())
        except TypeError, RuntimeError:  # on a GPU, or of a type that NumPy lacks
            return None
    return None


def shared_blocks(arrays: Iterable[np.ndarray]) -> list[Block]:
    """A block for each group of arrays that overlap."""
    groups: list[list[np.ndarray]] = []
    end = 0
    for array in sorted(arrays, key=byte_bounds):
        low, high = byte_bounds(array)
        if low >= end:
            groups.append([])
        groups[-1].append(array)
        end = max(end, high)
    return [block_of(group) for group in groups if len(group) > 1]


def block_of(group: list[np.ndarray]) -> Block:
    start = byte_bounds(group[0])[0] // ALIGNMENT * ALIGNMENT
    end = max(byte_bounds(array)[1] for array in group)
    memory = np.zeros(end - start, np.uint8)
    for array in group:
        view_of(memory, array.ctypes.data - start, *layout_of(array), True)[...] = array
    return Block(start, memory)


def layout_of(array: np.ndarray) -> tuple[Any, Any, Any]:
    return array.shape, array.dtype, array.strides


def recipe_for(item: Any, array: np.ndarray, blocks: Iterable[Block]) -> tuple[Any, ...] | None:
    """How pickle is to rebuild `item` inside its block, if it lies in one."""
    low, high = byte_bounds(array)
    for start, memory in blocks:
        if start <= low and high <= start + len(memory):
            view = memory, array.ctypes.data - start, *layout_of(array), array.flags.writeable
            return (view_of, view) if item is array else (tensor_of, (item.requires_grad, *view))
    return None


def view_of(
    memory: np.ndarray, offset: int, shape: Any, dtype: Any, strides: Any, writeable: bool
) -> np.ndarray:
    view = np.ndarray(shape, dtype, memory, offset, strides)
    view.flags.writeable = writeable and memory.flags.writeable
    return view


def tensor_of(requires_grad: bool, *view: Any) -> Any:
    import torch

    array = view_of(*view)
    return torch.from_numpy(np.require(array, requirements="W")).requires_grad_(requires_grad)

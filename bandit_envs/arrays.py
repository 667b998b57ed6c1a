"""Array types, and the one place where kernels' arrays are made."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]

MAX_CELLS = 2**29  # 4 GiB of float64 in one array
CACHE_LINE = 64


def zeros(*shape: int, dtype: type = np.float64) -> NDArray[Any]:
    """Zeros of shape (..., runs). Wide batches start on a cache line, for the vector loads."""
    cells = math.prod(shape)
    if cells > MAX_CELLS:
        raise ValueError(
            f"This needs an array of shape {shape}, and the limit is {MAX_CELLS:,} numbers. "
            "Use fewer arms, dimensions, switches or copies."
        )
    if shape[-1] < 8:
        return np.zeros(shape, dtype)
    memory: NDArray[Any] = np.zeros(cells + CACHE_LINE // 8, dtype)
    start = -memory.ctypes.data % CACHE_LINE // 8
    return memory[start : start + cells].reshape(shape)


def as_numpy(values: Any) -> NDArray[Any]:
    """An array of NumPy, PyTorch or JAX, or a list, as one of NumPy."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values  # NumPy has no bfloat16
    return np.asarray(values)


def filled(values: Any, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
    """Like `zeros`, with `values` broadcast into it."""
    array = zeros(*shape, dtype=dtype)
    array[...] = values
    return array

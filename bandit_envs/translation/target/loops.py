"""C functions of NumPy's and SciPy's own, through which compiled code gets their very digits.

A last digit matters wherever code tests `x > 0` on a sum that should be 0, or draws at p = 1/2.
"""

import ctypes
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

FOUR_WORDS = types.void(*[types.int64] * 4)


def c_function(name: str, address: int, signature: Any) -> Any:
    """Cached code finds it by its name, since its address differs in each process."""
    llvmlite.binding.add_symbol(f"bandit_envs_{name}", address)
    return types.ExternalFunction(f"bandit_envs_{name}", signature)


class Ufunc(ctypes.Structure):
    """The start of PyUFuncObject, in NumPy's C interface."""

    _fields_ = (
        ("header", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("loops", ctypes.POINTER(ctypes.c_void_p)),
    )


def numpy_loop(name: str, letter: str) -> Any:
    """A ufunc's `loop(addresses, lengths, steps, 0)` for the dtype with this letter."""
    ufunc = getattr(np.linalg._umath_linalg, name, None) or getattr(np, name)
    place = ufunc.types.index(f"{letter * ufunc.nin}->{letter * ufunc.nout}")
    return c_function(f"{name}_{letter}", Ufunc.from_address(id(ufunc)).loops[place], FOUR_WORDS)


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
    FOUR_WORDS,
)

"""Numba settings for every kernel, and a disk cache that never serves stale code."""

import functools
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import register_jitable

from bandit_envs.inspection.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

JIT = not numba.config.DISABLE_JIT
# Kernels neither allocate nor raise, so they need no reference counts and no checks on division.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
ENGINE_SOURCE = b"".join(
    Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "native.py")
)
CHECKSUM_BYTES = 32
TOOLCHAIN = (hashlib.sha256(ENGINE_SOURCE).hexdigest(), numba.__version__, sys.version)


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


@functools.cache
def standalone(function: Function) -> Function:
    """Return a kernel compiled for calls from Python. It releases the GIL."""
    if not JIT:
        return function
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    dispatcher._cache = DiskCache(fingerprint(function))
    return cast(Function, dispatcher)


class DiskCache:
    """Stands in for Numba's cache, which misses an edit to a callee in another file.

    A file is named after everything that went into it and is written atomically, so there is no
    index for processes to race on. Where nothing can be written, each process compiles for itself.
    """

    def __init__(self, code: str) -> None:
        self.code = code
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        self.cache_path = Path(root) / "bandit-envs"

    def path(self, signature: Any, codegen: Any) -> Path:
        key = repr((self.code, str(signature), codegen.magic_tuple(), TOOLCHAIN))
        return self.cache_path / hashlib.sha256(key.encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            saved = self.path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = saved[:CHECKSUM_BYTES], saved[CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(code).digest():  # damaged machine code would crash Python
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            self.cache_path.mkdir(parents=True, exist_ok=True)
            partial = self.cache_path / f"{uuid.uuid4().hex}.partial"
            code = dumps(result._reduce())
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(self.path(signature, result.codegen))

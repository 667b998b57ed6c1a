"""Numba settings for every kernel, and a disk cache that never serves stale code."""

import functools
import hashlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import llvmlite.binding
import numba
import platformdirs
from numba.extending import register_jitable

from bandit_envs.inspection.fingerprint import fingerprint

JIT = not numba.config.DISABLE_JIT
# Kernels neither allocate nor raise, so they need no reference counts and no checks on division.
# A wrapper for calls from C would be a second copy of each function, and as slow to compile.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = OPTIONS | {"forceinline": True}  # callers with the same options share their callees
RAISING = {"_nrt": True, "boundscheck": True, "no_cfunc_wrapper": True}  # code that may do both
SOURCES = [Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "native.py")]
CPU = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
TOOLCHAIN = hashlib.sha256(repr((SOURCES, CPU, numba.__version__, sys.version)).encode()).digest()
CHECKSUM = "checksum"
COMPILING = threading.RLock()  # Numba's cache folder is a setting of the whole process


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(**INLINED)(function))


@functools.cache
def standalone[Function: Callable[..., Any]](function: Function) -> Function:
    """Return a kernel compiled for calls from Python."""
    versions: list[Any] = []

    def call(*arguments: Any) -> Any:
        for version in versions:
            try:
                return version(*arguments)
            except TypeError:  # it was compiled for other types
                continue
        versions.append(compiled_for(function, tuple(map(numba.typeof, arguments))))
        return versions[-1](*arguments)

    return cast(Function, call) if JIT else function


def compiled_for(function: Any, signature: Any, nogil: bool = False, options: Any = OPTIONS) -> Any:
    decorator = functools.partial(numba.njit, signature, nogil=nogil)
    return cached(decorator, function, fingerprint(function) + str((signature, nogil)), options)


def with_globals(function: Any, /, **names: Any) -> FunctionType:
    """Bind names as globals, since Numba would pickle a closure into its cache key."""
    return FunctionType(function.__code__, {"__name__": function.__module__, **names})


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "bandit-envs")


def cached(decorator: Callable[..., Any], function: Any, code: str, options: Any = OPTIONS) -> Any:
    """Compile `function`, or load it from a cache folder of its own. `code` digests all it runs.

    Numba's cache misses an edit to a callee, and loads a damaged file. So the folder is named after
    everything that went into it, holds a checksum, and appears in one step once it is complete.
    """
    source = Path(function.__code__.co_filename)  # Numba compiles again if this is moved or touched
    settings = numba.config.CPU_NAME, numba.config.CPU_FEATURES, numba.config.BOUNDSCHECK
    key = repr((code, options, TOOLCHAIN, settings, source, source.stat().st_mtime_ns))
    digest = hashlib.sha256(key.encode()).hexdigest()[:32]
    home = cache_folder() / digest
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{digest}"  # symbols are shared across the process

    def compile_in(folder: Path) -> Any:
        with configured(CACHE_DIR=str(folder)):
            return decorator(cache=True, **options)(twin)

    with COMPILING:  # a second thread that wants the same code waits, and then finds it on disk
        with suppress(OSError):
            if os.access(home, os.W_OK) and (home / CHECKSUM).read_bytes() == checksum_of(home):
                return compile_in(home)
        try:
            return published(compile_in, home)
        except OSError:  # nothing can be written
            return decorator(**options)(twin)


def published(compile_in: Callable[[Path], Any], home: Path) -> Any:
    """Compile into a draft, which then takes the place of `home`."""
    shutil.rmtree(home, ignore_errors=True)
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent, ignore_cleanup_errors=True) as name:
        draft = Path(name, "draft")
        compiled = compile_in(draft)
        (draft / CHECKSUM).write_bytes(checksum_of(draft))
        with suppress(OSError):  # another process was quicker
            draft.rename(home)
        return compiled


@contextmanager
def configured(**settings: Any) -> Iterator[None]:
    """Change some of Numba's settings for the length of the block."""
    usual = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    try:
        yield
    finally:
        vars(numba.config).update(usual)


def checksum_of(folder: Path) -> bytes:
    contents = [path.read_bytes() for path in sorted(folder.glob("*/*.nb?"))]
    return hashlib.sha256(b"".join(contents)).digest()

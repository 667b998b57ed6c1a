"""A digest of the code that a function or class would run, as it stands in memory."""

import dis
import functools
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(root: Any) -> str:
    """Digest `root` and the functions, classes and constants that it names, at any depth.

    Installed libraries count by name only, except this project and the one that `root` is in.
    """
    own = ("bandit_", str(getattr(root, "__module__", None)).partition(".")[0])
    seen: dict[int, Any] = {}
    followed: set[tuple[ModuleType, tuple[str, ...]]] = set()

    def is_library(module: str | None) -> bool:
        if not module or module.startswith(own):
            return False
        path = getattr(sys.modules.get(module), "__file__", None)
        return path.startswith(LIBRARIES) if path else module in sys.builtin_module_names

    def parts(item: Any, names: tuple[str, ...] = ()) -> Iterator[Any]:
        if item is None or isinstance(item, str | bytes | int | float | np.generic):
            yield item
        elif isinstance(item, np.ndarray):
            yield item.shape, item.tolist() if item.dtype.hasobject else item.tobytes()
        elif isinstance(item, set | frozenset):
            yield from parts(tuple(sorted(item, key=repr)))
        elif isinstance(item, tuple):
            for member in item:
                yield from parts(member, names)
        elif isinstance(item, ModuleType) and is_library(item.__name__):
            yield item.__name__
        elif isinstance(item, ModuleType):
            if (item, names) not in followed:
                followed.add((item, names))
                yield from parts(tuple(vars(item).get(name) for name in names), names)
        elif id(item) not in seen:
            seen[id(item)] = item
            yield getattr(item, "__qualname__", type(item).__qualname__)
            yield from contents(item)

    def contents(item: Any) -> Iterator[Any]:
        if isinstance(item, CodeType):
            yield from parts((item.co_code, item.co_names, item.co_consts))
            yield from imported_sources(item)
        elif isinstance(item, MethodType):
            yield from parts((item.__func__, item.__self__))
        elif isinstance(item, list | dict):
            yield from parts(tuple(item.items() if isinstance(item, dict) else item))
        elif isinstance(item, property):
            yield from parts(item.fget)
        elif isinstance(item, functools.partial):
            yield from parts((item.func, item.args, item.keywords))
        elif isinstance(item, functools.cached_property):
            yield from parts(item.func)
        elif not isinstance(item, type) and inspect.getattr_static(item, "__wrapped__", None):
            yield from parts(item.__wrapped__)  # a decorator, such as Numba's or staticmethod
        elif is_library(getattr(item, "__module__", "builtins")):
            yield from parts(library_state(item))
        elif isinstance(item, FunctionType):
            names = global_names(item.__code__)
            cells = tuple(cell.cell_contents for cell in item.__closure__ or ())
            used = tuple(item.__globals__.get(name) for name in names)
            yield from parts((item.__code__, item.__defaults__, item.__kwdefaults__, cells))
            yield from parts(used, names)
        elif isinstance(item, type):
            members = {k: v for k, v in vars(item).items() if callable(v) or k[:2] != "__"}
            yield from parts((item.__bases__, members))
        else:
            yield from parts((type(item), getattr(item, "__dict__", None)))

    return hashlib.sha256(repr(list(parts(root))).encode()).hexdigest()[:32]


def library_state(item: Any) -> Any:
    """What sets one object of an installed library apart from another of its class."""
    if isinstance(item, type) or inspect.isroutine(item):
        return None
    if hasattr(item, "__array__"):
        return item.tolist() if hasattr(item, "tolist") else np.asarray(item)
    if hasattr(item, "state_dict"):  # a PyTorch network
        return item.state_dict()
    return getattr(item, "__dict__", None) if " at 0x" in repr(item) else repr(item)


def imported_sources(code: CodeType) -> Iterator[bytes]:
    """The source of a user's modules that `code` imports as it runs, and so may not have yet."""
    for step in dis.get_instructions(code) if dis.opmap["IMPORT_NAME"] in code.co_code else ():
        package = str(step.argval).partition(".")[0]
        if (
            step.opname == "IMPORT_NAME"
            and package not in ("", "__main__")
            and not package.startswith("bandit_")
        ):
            spec = importlib.util.find_spec(package)
            folders = spec.submodule_search_locations if spec else None
            files = [
                path
                for one in folders or ()
                if not one.startswith(LIBRARIES)
                for path in Path(one).rglob("*.py")
            ]
            if spec and spec.has_location and not str(spec.origin).startswith(LIBRARIES):
                files.append(Path(str(spec.origin)))
            yield from (path.read_bytes() for path in sorted(files))


def global_names(code: CodeType) -> tuple[str, ...]:
    inner = (global_names(item) for item in code.co_consts if isinstance(item, CodeType))
    return sum(inner, code.co_names)

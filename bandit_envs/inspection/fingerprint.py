"""A digest of code as it stands in memory, and of the state that it holds or names."""

import contextlib
import copyreg
import enum
import functools
import hashlib
import importlib.util
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from bandit_envs.inspection.generators import maker_of
from bandit_envs.inspection.names import Names, names_in
from bandit_envs.inspection.origins import (
    OUR_PACKAGES,
    is_library,
    is_library_file,
    is_resource,
    package_of,
)


def fingerprint(root: Any) -> str:
    """Digest `root` and the functions, classes and values that it names, at any depth.

    It is the same in every process. An object counts by what pickle would save of it, and a random
    generator by its sort, since every run seeds it anew. The code of libraries counts by name,
    except in the package of a `root` that is code. So does ours, unless `root` is a kernel.
    """
    own = [package_of(root.__module__)] if isinstance(root, type | FunctionType) else []
    if isinstance(root, FunctionType):
        walk = Walk([*own, *OUR_PACKAGES])
    else:
        walk = Walk([package for package in own if package not in OUR_PACKAGES])
    walk.add(root)
    return walk.digest.hexdigest()[:32]


class Walk:
    def __init__(self, own: list[str]) -> None:
        self.own = own
        self.digest = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # holds each item, so that no id is reused
        self.followed: set[tuple[ModuleType, tuple[str, ...]]] = set()

    def is_library(self, module: str | None) -> bool:
        package = package_of(module)
        return package not in self.own and (package in OUR_PACKAGES or is_library(module))

    def write(self, value: Any) -> None:
        self.digest.update(f"{value!r},".encode(errors="backslashreplace"))

    def add(self, item: Any, names: tuple[str, ...] = ()) -> None:
        """Take in `item`. Of a module, only the attributes in `names` count."""
        if item is None or isinstance(item, str | bytes | int | float | complex | np.generic):
            self.write(item)
        elif isinstance(item, np.dtype | enum.Enum):
            self.write(item)
            self.add(getattr(item, "value", None))
        elif type(item) is np.ndarray or isinstance(item, np.memmap):
            self.add_array(item)
        elif isinstance(item, set | frozenset):
            self.add(tuple(sorted(item, key=repr)))
        elif isinstance(item, tuple):
            self.write(len(item))
            for member in item:
                self.add(member, names)
        elif isinstance(item, ModuleType):
            self.add_module(item, names)
        elif id(item) in self.seen:
            self.write(("again", self.seen[id(item)][0]))
        else:
            self.seen[id(item)] = len(self.seen), item
            self.write(type(item).__qualname__)
            self.add_contents(item)

    def add_array(self, array: np.ndarray) -> None:
        self.write((array.shape, array.dtype))
        if array.dtype.hasobject or array.dtype.names:  # records have padding, which holds anything
            self.add(array.tolist())
        else:
            self.digest.update(array.tobytes())

    def add_module(self, module: ModuleType, names: tuple[str, ...]) -> None:
        if self.is_library(module.__name__):
            self.write(module.__name__)
        elif (module, names) not in self.followed:
            self.followed.add((module, names))
            self.add(tuple(vars(module).get(name) for name in names), names)

    def add_contents(self, item: Any) -> None:
        if isinstance(item, CodeType):
            self.add((item.co_code, item.co_names, item.co_consts))
        elif isinstance(item, MethodType):
            self.add((item.__func__, item.__self__))
        elif type(item) in (list, dict):
            self.add(tuple(item.items() if isinstance(item, dict) else item))
        elif isinstance(item, property):
            self.add(item.fget)
        elif isinstance(item, functools.cached_property):
            self.add(item.func)
        elif isinstance(item, type):
            self.add_class(item)
        elif inspect.getattr_static(item, "__wrapped__", None):
            self.add(item.__wrapped__)  # a decorator, such as Numba's or staticmethod
        elif isinstance(item, FunctionType):
            self.add_function(item)
        elif maker_of(item) is None and not is_resource(item):
            self.add((type(item), state_of(item)))

    def add_class(self, kind: type) -> None:
        self.write(kind.__qualname__)
        if self.is_library(kind.__module__):
            return
        names = Names()
        for member in vars(kind).values():
            if isinstance(member, FunctionType):
                names |= names_in(member.__code__)
        members = {
            name: member
            for name, member in vars(kind).items()
            if (callable(member) or not name.startswith("__")) and name not in names.logs
        }
        self.add((kind.__bases__, members, "__jit__" in vars(kind)))

    def add_function(self, function: FunctionType) -> None:
        self.write(function.__qualname__)
        if self.is_library(function.__module__):
            return
        if OUR_PACKAGES[0] in self.own:  # Numba's cache imports the modules of a kernel's callees
            self.write(function.__module__)
        code = function.__code__
        names = names_in(code)
        self.add((code, function.__defaults__, function.__kwdefaults__))
        attributes = vars(function).items()  # of a mark such as `__jit__`, only its presence counts
        self.add(tuple((name, name.startswith("__") or value) for name, value in attributes))
        self.add(tuple(imported_sources(names)))
        values = {name: function.__globals__.get(name) for name in sorted(names.globals)}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                values[name] = cell.cell_contents
        used = tuple(value for name, value in values.items() if name not in names.logs)
        self.add(used, tuple(sorted(names.read)))


def state_of(item: Any) -> Any:
    """What pickle would save of an object, or failing that its attributes."""
    if type(item).__module__.startswith("torch") and hasattr(type(item), "detach"):
        return item.detach().cpu().tolist()  # a tensor's pickle holds its address
    try:
        reduce = copyreg.dispatch_table.get(type(item))
        recipe = reduce(item) if reduce else item.__reduce_ex__(4)
    except Exception:  # such as an open file or a lock
        return getattr(item, "__dict__", None)
    if isinstance(recipe, str):
        return recipe
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in recipe[1:5])


def imported_sources(names: Names) -> Iterator[bytes]:
    """The source of a user's modules that code imports as it runs, and so may not have yet."""
    packages = set(map(package_of, names.imported)) - {"", "__main__", *OUR_PACKAGES}
    for package in sorted(packages):
        spec = importlib.util.find_spec(package)
        if spec is None:
            continue
        files = [Path(str(spec.origin))] if spec.has_location else []
        for folder in spec.submodule_search_locations or ():
            if not is_library_file(folder):
                files += Path(folder).rglob("*.py")
        yield from (path.read_bytes() for path in sorted(files) if not is_library_file(str(path)))

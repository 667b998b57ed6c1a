"""Pickling for copies within one program: code stays as it is, and generators are left blank."""

import copyreg
import gc
import inspect
import io
import pickle
import sys
import weakref
import zlib
from collections.abc import Iterable, Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.inspection.generators import Maker, maker_of
from bandit_envs.inspection.origins import is_library, is_resource
from bandit_envs.isolation import views

DICT_VIEWS = {
    type({}.keys()): dict.keys,
    type({}.values()): dict.values,
    type({}.items()): dict.items,
}
LARGE = 2**22  # bytes, from which an array can be lent read-only rather than copied


class Blank(NamedTuple):
    """Stands for a generator. It is number `rank` among those reached through `holder`."""

    make: Maker
    holder: str
    rank: int

    def seeded(self, key: int) -> Any:
        entropy = np.random.SeedSequence([key, zlib.crc32(self.holder.encode()), self.rank])
        return self.make(entropy.generate_state(1, np.uint64).item())


def look_up(number: int) -> Any:
    """Names an entry of a `Freezer`'s table. A `Thawer` puts its own table in this one's place."""
    raise NotImplementedError


class Freezer(pickle.Pickler):
    """Pickles one value after another. What cannot or must not be copied goes into `table`."""

    def __init__(self, shared: Iterable[Any] = (), blocks: Sequence[views.Block] = ()) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file, protocol=5, buffer_callback=self.copies_buffer)
        self.shared = {id(item) for item in shared}
        self.blocks = blocks
        self.arrays: list[np.ndarray] = []  # all that were met, to see which share memory
        self.objects: list[Any] = []  # and all else that was copied
        self.table: list[Any] = []
        self.generators: list[Any] = []  # those that the blanks stand for
        self.lent: list[np.ndarray] = []
        self.holder = ""
        self.rank = 0
        self.lending = False

    def add(self, holder: str, value: Any, lending: bool) -> None:
        self.holder = holder
        self.rank = 0
        self.lending = lending
        self.dump(value)

    def copies_buffer(self, buffer: pickle.PickleBuffer) -> bool:
        if not self.lending or buffer.raw().nbytes < LARGE:
            return True
        self.lent.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    def reducer_override(self, item: Any) -> Any:
        if item is look_up or type(item) in copyreg.dispatch_table:
            return NotImplemented
        if is_code(item) or id(item) in self.shared or type(item) in (object, np.memmap):
            return self.listed(item)
        if make := maker_of(item):
            self.generators.append(item)
            self.rank += 1
            return self.listed(Blank(make, self.holder, self.rank))
        if (array := views.as_array(item)) is not None:
            self.arrays.append(array)
            is_block = any(item is block.memory for block in self.blocks)
            if not is_block and (recipe := views.recipe_for(item, array, self.blocks)):
                return recipe
        elif self.blocks and type(item).__module__.startswith("pandas") and hasattr(item, "iloc"):
            item = item.copy()  # frames share memory only until one is written to
        self.objects.append(item)
        return recipe_of(item) or self.listed(item)

    def listed(self, item: Any) -> Any:
        self.table.append(item)
        return look_up, (len(self.table) - 1,)


class Thawer(pickle.Unpickler):
    """Each `load` gives the next value that a `Freezer` was given."""

    def __init__(self, frozen: bytes, table: list[Any], lent: list[np.ndarray], key: int) -> None:
        read_only = [memoryview(array.data).toreadonly() for array in lent]
        super().__init__(io.BytesIO(frozen), buffers=read_only)
        self.table = [one.seeded(key) if isinstance(one, Blank) else one for one in table]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, look_up.__name__):
            return self.table.__getitem__
        return super().find_class(module, name)


def recipe_of(item: Any) -> tuple[Any, ...] | None:
    """How to copy `item`, in pickle's form, or None if every run must use the original."""
    kind = type(item)
    if kind in DICT_VIEWS:
        return DICT_VIEWS[kind], tuple(gc.get_referents(item))
    if kind is weakref.ref and item() is not None:
        return weakref.ref, (item(),)
    if kind in weakref.ProxyTypes:
        return weakref.proxy, (item.__repr__.__self__,)  # a method is bound to the object itself
    if is_resource(item):
        return None
    try:
        recipe = item.__reduce_ex__(5)
    except Exception:  # such as a lock
        return None
    if isinstance(recipe, str) or (
        not any(part is not None for part in recipe[2:]) and is_sentinel(item)
    ):
        return None
    if hasattr(kind, "__getattr__") and not hasattr(kind, "__setstate__"):
        return (*recipe, None, None, None)[:5] + (set_state,)  # noqa: RUF005
    return tuple(recipe)


def is_sentinel(item: Any) -> bool:
    """Whether it is a library's constant, such as `dataclasses.MISSING`, known by its identity."""
    module = type(item).__module__
    if not hasattr(item, "__dict__") or not is_library(module):
        return False
    return any(member is item for member in vars(sys.modules[module]).values())


def set_state(item: Any, state: Any) -> None:
    """Pickle would ask a half-made proxy for `__setstate__`, and `__getattr__` would recurse."""
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    for name, value in [*(attributes or {}).items(), *slots.items()]:
        object.__setattr__(item, name, value)


def is_code(item: Any) -> bool:
    if isinstance(item, FunctionType | type | ModuleType):
        return True
    return callable(item) and inspect.getattr_static(item, "__wrapped__", None) is not None


def frozen(value: Any) -> bytes:
    """Bytes that stay the same for as long as nobody changes `value`."""
    if type(value) is np.ndarray and value.nbytes < LARGE:  # the usual case, and far quicker
        return value.tobytes()
    freezer = Freezer()
    freezer.add("", value, lending=True)
    return freezer.file.getvalue()

"""The decorator `jit`. It only marks the code, which is compiled when it first plays."""

import functools
import inspect
import pickle
import sys
from contextlib import suppress
from types import CodeType, FrameType, FunctionType
from typing import Any, cast

from bandit_envs.engine.compiler import JIT
from bandit_envs.inspection.origins import package_of
from bandit_envs.translation.errors import JitError, Refusal
from bandit_envs.translation.source import MARK, digest_of, tree_of

MIXINS: dict[type, Any] = {}  # for a base class, the class that makes its subclasses play compiled


def jit[Code](code: Code) -> Code:
    """Compile an `Agent` subclass, an adversary function or an adversary class.

    The code stays plain Python and NumPy. Anything that would not mean the same when compiled
    raises a `JitError` in the first round, with the line and what to write instead. `jit(Mine)`
    leaves `Mine` itself as it was.
    """
    marked: Any
    if isinstance(code, FunctionType):
        marked = copy_of(code)
    elif not isinstance(code, type):
        raise JitError(
            f"jit takes a class or a function, not this {type(code).__name__}. Write "
            "jit(Mine)(...), or functools.partial(jit(f), ...)."
        )
    elif is_being_defined(code, sys._getframe(1)):
        marked = code
        marked.__bases__ = bases_with_mixin(code, code.__bases__)
    else:
        marked = subclass_of(code)
    if JIT:  # NUMBA_DISABLE_JIT=1 leaves everything to Python, for a debugger
        setattr(marked, MARK, {})
        keep_sources(marked, marked)
    return cast(Code, marked)


def is_jitted(item: Any) -> bool:
    """Whether it is marked code, an object of a marked class, or a method or partial of those."""
    return marked_part(item) is not None


def marked_part(item: Any) -> Any:
    if isinstance(item, functools.partial):
        return marked_part(item.func)
    if inspect.ismethod(item):
        return marked_part(item.__self__) or marked_part(item.__func__)
    if isinstance(item, FunctionType):
        return item if MARK in vars(item) else None
    return next((kind for kind in type(item).__mro__ if MARK in vars(kind)), None)


def packages_of(item: Any) -> set[str]:
    """A user's own code counts as such even if it is installed like a library."""
    return {package_of(marked_part(item).__module__), package_of(type(item).__module__)}


def keep_sources(item: Any, root: Any) -> None:
    """Read the source now, before it is edited, and let it travel to processes that lack it."""
    marked = item if isinstance(item, type) else marked_part(item)
    if marked is None:
        return
    from bandit_envs.translation.state.describing import Description  # slow to import

    trees = {}
    for function in Description(root, [package_of(marked.__module__)]).code:
        if isinstance(function, FunctionType):
            with suppress(Refusal):  # which matters only if compiled code calls it
                trees[digest_of(function.__code__)] = pickle.dumps(tree_of(function))
    vars(marked)[MARK].update(trees)


def copy_of(function: FunctionType) -> FunctionType:
    parts = function.__code__, function.__globals__, function.__name__, function.__defaults__
    copied = FunctionType(*parts, function.__closure__)
    for name in ("__kwdefaults__", *functools.WRAPPER_ASSIGNMENTS):
        setattr(copied, name, getattr(function, name))
    vars(copied).update(vars(function))
    return copied


def is_being_defined(kind: type, caller: FrameType) -> bool:
    """Whether `jit` is its decorator. Its name will then stand for whatever `jit` returns."""
    constants = caller.f_code.co_consts
    defined_here = any(
        isinstance(one, CodeType) and one.co_name == kind.__name__ for one in constants
    )
    return defined_here and not any(one is kind for one in list(caller.f_locals.values()))


def bases_with_mixin(kind: type, bases: tuple[type, ...]) -> tuple[type, ...]:
    for base in kind.__mro__:
        if base in MIXINS:
            mixin = MIXINS[base]
            if isinstance(mixin, str):
                raise JitError(f"{kind.__name__} {mixin}")
            if not JIT or issubclass(kind, mixin):
                return bases
            if base in bases:
                return tuple(mixin if one is base else one for one in bases)
            return (*bases, mixin)
    if not any("__call__" in vars(base) for base in kind.__mro__):
        raise JitError(
            f"{kind.__name__} is neither an Agent nor an adversary with __call__. A helper class "
            "needs no @jit: it is compiled with the code that uses it."
        )
    return bases


@functools.cache
def subclass_of(plain: type) -> type:
    def reduce(self: Any, protocol: int) -> Any:
        """Pickle finds a class by its name, which is the plain one's."""
        recipe = plain.__reduce_ex__(self, protocol)  # type: ignore[call-arg]
        is_usual = type(self) is marked and recipe[1] == (marked,)
        return (blank_object, (plain,), *recipe[2:]) if is_usual and is_named(plain) else recipe

    members = {name: getattr(plain, name) for name in ("__module__", "__qualname__", "__doc__")}
    bases = bases_with_mixin(plain, (plain,))
    marked: type = type(plain)(plain.__name__, bases, members | {"__reduce_ex__": reduce})
    return marked


def is_named(kind: type) -> bool:
    return getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind


def blank_object(plain: type) -> Any:
    marked = subclass_of(plain)
    return object.__new__(marked if MARK in vars(marked) else jit(plain))

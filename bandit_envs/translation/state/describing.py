"""Finds the types of all that a run's code can reach, and a key that changes whenever they do."""

import enum
import functools
import hashlib
import inspect
from collections.abc import Collection
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from bandit_envs.inspection.names import Names, names_in
from bandit_envs.inspection.origins import OUR_PACKAGES, package_of
from bandit_envs.isolation.variables import UNSET, UsersCode, Variable, is_descriptor
from bandit_envs.translation import types
from bandit_envs.translation.errors import BATCHES
from bandit_envs.translation.library.containers import stand_in_for
from bandit_envs.translation.library.dialect import is_dialect
from bandit_envs.translation.source import MARK, add_trees, digest_of
from bandit_envs.translation.state.objects import FACTS, Variables, is_tuple, members_of, parts_of
from bandit_envs.translation.types import ITEM, SORT_OF, Foreign, Node, Number, Type

NUMBERS = {
    int: types.INT,
    float: types.FLOAT,
    np.int64: Number(int, True),
    np.longlong: Number(int, True),
    np.float64: Number(float, True),
}
WIDEN = "Compiled code has bools and 64-bit numbers. Use dtype=float or int, or .astype(float)."
OWN_GENERATOR = "Draw from the NumPy generator that is given: self.rng, or an adversary's rng."
LONGEST_TUPLE = 100


class Description:
    """The types of `root` and of every variable that its code names.

    Args:
        root: The object whose methods will be compiled.
        packages: Those that count as the user's, even if they are installed.
        ignored: Attributes of the root that only we use.

    Attributes:
        code: The user's functions, classes and modules, in the order met.
        run: The type of `variables`.
    """

    def __init__(self, root: Any, packages: Collection[str], ignored: Collection[str] = ()) -> None:
        self.owns = functools.cache(UsersCode(packages).owns)
        self.root = root
        self.ignored = ignored
        self.code: list[Any] = []
        self.numbers: dict[int, int] = {}  # of each item of `code`, by its id
        self.names = Names()
        self.variables = Variables()
        self.fields: dict[tuple[int, str], str] = {}
        self.nodes: dict[int, tuple[Any, Node]] = {}
        self.notes: list[Any] = []
        self.run = Node(Variables)
        self.run.widen("line", types.INT)
        self.run.layout.certain.add("line")
        self.type = self.type_of(root)
        self.add_modules()

    def key(self) -> str:
        spelt = self.spell((self.type, self.run), {})
        return hashlib.sha256(
            repr((spelt, self.notes, sorted(self.names.logs))).encode()
        ).hexdigest()

    def type_of(self, value: Any) -> Type:
        kind = type(value)
        if kind is int and not -(2**63) <= value < 2**63:
            return Foreign("a whole number of over 64 bits", "Use a float.")
        if kind in NUMBERS:
            return NUMBERS[kind]
        if kind is bool or kind is np.bool_:
            return Number(bool, kind is np.bool_, bool(value))
        if value is None:
            return types.NONE
        if kind is str or (isinstance(value, enum.Enum) and not isinstance(value, int | str)):
            self.meet(kind)
            return types.Symbol(frozenset([value]))
        if kind is np.ndarray or kind is np.memmap:
            return array_type(value)
        if isinstance(value, np.generic):
            return Foreign(f"a number of dtype {value.dtype}", WIDEN)
        if kind is np.random.Generator:
            return types.Generator()
        if is_tuple(value):
            return self.tuple_type(value)
        if kind is MethodType and isinstance(value.__func__, FunctionType):
            self.meet(value.__func__)
            return types.Method(value.__func__, self.type_of(value.__self__))
        if is_static(value):
            self.meet(value)
            return types.Static(value)
        if id(value) in self.nodes:
            return self.nodes[id(value)][1]
        return self.node_type(value)

    def tuple_type(self, value: Any) -> Type:
        names, parts = parts_of(value)
        if len(parts) > LONGEST_TUPLE:
            return Foreign(f"a tuple of over {LONGEST_TUPLE} items", "Use a list or an array.")
        self.meet(type(value))
        return types.Tuple(tuple(map(self.type_of, parts)), type(value), names)

    def node_type(self, value: Any) -> Type:
        held = stand_in_for(value)
        kind = type(held)
        if kind is not list and not isinstance(held, FACTS) and not self.is_plain(kind):
            advice = OWN_GENERATOR if "random" in kind.__name__.lower() else BATCHES
            return Foreign(f"an object of the class {kind.__name__}", advice)
        node = Node(kind)
        self.nodes[id(value)] = value, node
        if kind is list:
            examples = {type(item): item for item in held}
            alike = examples.keys() <= NUMBERS.keys() and int not in examples
            for item in examples.values() if alike else held:
                old = node.layout.fields.get(ITEM, types.Pending())
                node.layout.fields[ITEM] = types.join_or_foreign(old, self.type_of(item))
            return node
        self.meet(kind)
        members = members_of(held)
        for name in sorted(members.keys() - (self.ignored if value is self.root else ())):
            node.layout.certain.add(name)
            node.layout.fields[name] = self.type_of(members[name])
        return node

    def is_plain(self, kind: type) -> bool:
        """Whether its attributes are all there is to an object of this class."""
        if kind is SimpleNamespace or is_dialect(kind):
            return True
        return self.owns(kind.__module__) and all(
            self.owns(base.__module__)
            or base.__module__ in ("abc", "typing")
            or package_of(base.__module__) in OUR_PACKAGES
            or base is object
            for base in kind.__mro__
        )

    def is_users(self, code: Any) -> bool:
        if isinstance(code, FunctionType):
            return self.owns(code.__globals__.get("__name__"))
        if isinstance(code, ModuleType):
            return self.owns(code.__name__)
        return isinstance(code, type) and self.owns(code.__module__)

    def meet(self, code: Any) -> None:
        if id(code) in self.numbers:
            return
        if not self.is_users(code):
            if (inner := unwrapped(code)) is not code:
                self.meet(inner)
            return
        self.numbers[id(code)] = len(self.code)
        self.code.append(code)
        add_trees(vars(code).get(MARK, {}))
        if isinstance(code, FunctionType):
            self.meet_function(code)
        elif isinstance(code, type):
            self.meet_class(code)

    def meet_function(self, function: FunctionType) -> None:
        code = function.__code__
        names = names_in(code)
        self.names |= names
        self.notes.append(digest_of(code))
        for name in sorted(names.globals):
            if name in function.__globals__ or name in names.assigned:
                self.add_variable(Variable("global", function, name))
        for name in code.co_freevars:
            self.add_variable(Variable("cell", function, name))
        for name in defaults_of(function):
            self.add_variable(Default("default", function, name))
        for name in sorted(vars(function).keys() & names.read):
            self.add_variable(Variable("attribute", function, name))

    def meet_class(self, kind: type) -> None:
        for base in kind.__bases__:
            self.meet(base)
        self.notes.append([self.spell_code(base) for base in kind.__mro__])
        if issubclass(kind, enum.Enum):
            self.notes.append(repr(list(kind)))
            return
        for name, member in list(vars(kind).items()):
            if name == "__annotate_func__":  # Python makes it, and it has no source
                continue
            if is_descriptor(member):
                functions = [getattr(member, part, None) for part in ("fget", "fset")]
                functions.append(unwrapped(member))
                for function in functions:
                    self.meet(function)
                inner = [self.numbers.get(id(function)) for function in functions]
                self.notes.append((name, type(member).__name__, inner))
            elif not name.startswith(("__", "_abc_")):
                self.add_variable(Variable("attribute", kind, name))
        for field in getattr(kind, "__dataclass_fields__", {}).values():
            self.meet(field.default_factory)
            self.notes.append((field.name, field.init, self.spell_code(field.default_factory)))

    def add_modules(self) -> None:
        """Only the names in the code tell which of a module's attributes count."""
        while True:
            count = len(self.fields)
            for module in [one for one in self.code if isinstance(one, ModuleType)]:
                for name in sorted((self.names.read | self.names.assigned) & vars(module).keys()):
                    variable = Variable("module", module.__name__, name)
                    if place_of(variable) not in self.fields:
                        self.add_variable(variable)
            if len(self.fields) == count:
                return

    def add_variable(self, variable: Variable) -> None:
        place = place_of(variable)
        is_new = place not in self.fields
        field = self.fields.setdefault(place, f"v{len(self.fields)}")
        self.notes.append((variable.name, field))
        if is_new:
            self.variables.by_field[field] = variable
            if (value := variable.get()) is not UNSET:
                self.run.layout.certain.add(field)
                self.run.layout.fields[field] = self.type_of(value)

    def spell_code(self, code: Any) -> Any:
        code = unwrapped(code)
        if id(code) in self.numbers:
            return self.numbers[id(code)]
        name = getattr(code, "__qualname__", None) or getattr(code, "__name__", None)
        return getattr(code, "__module__", None), name or str(code).partition(" at 0x")[0]

    def spell(self, thing: Any, seen: dict[int, int]) -> Any:
        """A type in plain values, which are the same in every process."""
        match thing:
            case tuple():
                return [self.spell(one, seen) for one in thing]
            case Node(layout=layout):
                if id(layout) in seen:
                    return seen[id(layout)]
                seen[id(layout)] = len(seen)
                fields = {name: self.spell(one, seen) for name, one in layout.fields.items()}
                marks = map(sorted, (layout.used, layout.stored, layout.certain))
                return self.spell_code(layout.kind), fields, *marks
            case types.Static():
                return self.spell_code(thing.value)
            case types.Method():
                return self.spell_code(thing.function), self.spell(thing.receiver, seen)
            case types.Tuple():
                return self.spell_code(thing.kind), thing.names, self.spell(thing.items, seen)
            case types.Closure():
                return id(thing.tree), self.spell(thing.captured, seen)
            case types.Maybe():
                return None, self.spell(thing.inner, seen)
            case types.Symbol():
                return sorted(map(repr, thing.values))
        return thing


class Default(Variable):
    """The default of a function's parameter."""

    def get(self) -> Any:
        return defaults_of(self.owner)[self.name]


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    positional = zip(names, reversed(function.__defaults__ or ()), strict=False)
    return dict(positional) | (function.__kwdefaults__ or {})


def place_of(variable: Variable) -> tuple[int, str]:
    """Equal for two variables if they are one, as a global is for all the functions of a module."""
    if variable.kind == "cell":
        return id(variable.cell()), ""
    if variable.kind in ("global", "module"):
        return id(variable.namespace()), variable.name
    return id(variable.owner), f"{variable.kind} {variable.name}"


def is_static(value: Any) -> bool:
    if isinstance(value, type | ModuleType | FunctionType | np.dtype | np.ufunc):
        return True
    if inspect.isbuiltin(value):  # but not the method of an object, whose state would be missed
        return value.__self__ is None or isinstance(value.__self__, ModuleType)
    return unwrapped(value) is not value or type(value) is type(np.sum)


def unwrapped(code: Any) -> Any:
    """The function inside one of the decorators that do not change what it returns."""
    kind = type(code)
    if kind in (staticmethod, classmethod):
        return unwrapped(code.__func__)
    if kind.__name__ in ("_lru_cache_wrapper", "CPUDispatcher", "JitFunction"):
        return unwrapped(code.__wrapped__)
    return code


def array_type(array: np.ndarray) -> Type:
    if array.dtype not in SORT_OF or not array.flags.aligned:
        return Foreign(f"an array of dtype {array.dtype}", WIDEN)
    if array.ndim == 0:
        return Foreign("an array with no axes", "Use a number, as from float(x).")
    layout = "C" if array.flags.c_contiguous else "A"
    return types.Array(SORT_OF[array.dtype], array.ndim, layout, not array.flags.writeable)

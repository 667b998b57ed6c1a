"""The places outside any object where Python code keeps state, and how to find them."""

import contextlib
import enum
import sys
from collections.abc import Collection, Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from bandit_envs.inspection.names import Names, names_in
from bandit_envs.inspection.origins import OUR_PACKAGES, is_library, package_of

IMMUTABLE_TYPE = 1 << 8  # the flag of a class that was written in C


class Unset(enum.Enum):
    UNSET = "the value of a variable that does not exist yet"


UNSET = Unset.UNSET


class Variable(NamedTuple):
    """A global or a closure's cell of a function, or an attribute of some code or a module."""

    kind: str  # "global", "cell", "attribute" or "module"
    owner: Any  # a function or a class; a module goes by name, since it cannot be copied
    name: str

    def get(self) -> Any:
        if self.kind == "cell":
            try:
                return self.cell().cell_contents
            except ValueError:
                return UNSET
        if self.kind != "attribute":
            return self.namespace().get(self.name, UNSET)
        if isinstance(self.owner, type):
            return vars(self.owner).get(self.name, UNSET)
        return getattr(self.owner, self.name, UNSET)

    def set(self, value: Any) -> None:
        if value is UNSET:
            self.delete()
        elif self.kind == "cell":
            self.cell().cell_contents = value
        elif self.kind == "attribute":
            setattr(self.owner, self.name, value)
        else:
            self.namespace()[self.name] = value

    def delete(self) -> None:
        if self.kind == "cell":
            del self.cell().cell_contents
        elif self.kind == "attribute":
            with contextlib.suppress(AttributeError):
                delattr(self.owner, self.name)
        else:
            self.namespace().pop(self.name, None)

    def cell(self) -> Any:
        return self.owner.__closure__[self.owner.__code__.co_freevars.index(self.name)]

    def namespace(self) -> Any:
        return self.owner.__globals__ if self.kind == "global" else vars(sys.modules[self.owner])


class UsersCode:
    """The functions, classes and modules of a user's that have been met, and their variables."""

    def __init__(self, packages: Collection[str]) -> None:
        self.packages = packages  # the user's, even if they are installed like a library
        self.met: dict[int, Any] = {}
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.modules: list[ModuleType] = []
        self.names = Names()

    def owns(self, module: str | None) -> bool:
        package = package_of(module)
        if package in OUR_PACKAGES:
            return False
        if package in self.packages and package not in sys.stdlib_module_names:
            return True
        return not is_library(module)

    def meet(self, item: Any) -> None:
        if item is None or id(item) in self.met:
            return
        self.met[id(item)] = item
        if isinstance(item, ModuleType):
            if self.owns(item.__name__) and item.__name__ in sys.modules:
                self.modules.append(item)
        elif isinstance(item, type):
            self.meet_class(item)
        else:
            if isinstance(item, FunctionType) and self.owns(item.__globals__.get("__name__")):
                self.meet_function(item)
            for inner in ("__wrapped__", "fget", "fset", "func"):  # of decorators and properties
                self.meet(getattr(item, inner, None))

    def meet_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        names = names_in(function.__code__)
        self.names |= names
        for module in sorted(names.imported):
            self.meet(sys.modules.get(module))

    def meet_class(self, kind: type) -> None:
        if not self.owns(kind.__module__) or kind.__flags__ & IMMUTABLE_TYPE:
            return
        if not issubclass(kind, enum.Enum):
            self.classes.append(kind)
        for base in kind.__bases__:
            self.meet(base)
        for member in list(vars(kind).values()):
            if is_descriptor(member):
                self.meet(member)

    def variables(self) -> list[Variable]:
        """Every variable that the code met so far can reach."""
        found = [one for function in self.functions for one in self.of_function(function)]
        for kind in self.classes:
            for name, member in vars(kind).items():
                if not name.startswith(("__", "_abc_")) and not is_descriptor(member):
                    found.append(Variable("attribute", kind, name))
        for module in self.modules:
            for name in sorted((self.names.read & vars(module).keys()) | self.names.assigned):
                found.append(Variable("module", module.__name__, name))
        return found

    def of_function(self, function: FunctionType) -> Iterator[Variable]:
        for name in sorted(names_in(function.__code__).globals):
            if name in function.__globals__ or name in self.names.assigned:
                yield Variable("global", function, name)
        for name in function.__code__.co_freevars:
            yield Variable("cell", function, name)
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                yield Variable("attribute", function, name)
        could_gain_attributes = self.names.assigned and function.__name__ in self.names.read
        if vars(function) or could_gain_attributes:
            yield Variable("attribute", function, "__dict__")


def is_descriptor(member: Any) -> bool:
    """Whether a class's member is a method, a property or the like, and not data."""
    return hasattr(type(member), "__get__")

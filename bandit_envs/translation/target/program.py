"""The text that is handed to Numba, and what is known of all its functions together."""

import ast
import functools
import hashlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from bandit_envs.translation import types
from bandit_envs.translation.errors import Place, Refusal
from bandit_envs.translation.state.describing import Description
from bandit_envs.translation.target import runtime
from bandit_envs.translation.target.flattening import TEXTS, flattened, is_inlined
from bandit_envs.translation.types import ITEM, Node, Type

DEFINED = re.compile(r"\b\w+_[0-9a-f]{12}\b")
DTYPES = {bool: "bool_", int: "int64", float: "float64"}
NAMESPACE = runtime.namespace()  # shared, so that a process compiles each definition once


class Program:
    """Definitions, each named after a digest of its text.

    Attributes:
        sites: The list or object that is made at each place in the code.
        arrays: The variables that must hold their numbers as arrays, by path and name.
        places: The user's lines, by the number that compiled code keeps in `run.line`.
        refusals: What could not be translated in this pass, and where.
        has_unknowns: Whether a statement of this pass had to wait for a type.
    """

    def __init__(self, description: Description) -> None:
        self.description = description
        self.sites: dict[Any, Node] = {}
        self.remembered: dict[str, Type] = {}
        self.arrays: dict[Any, Type] = {}
        self.begin_pass()

    def begin_pass(self) -> None:
        self.definitions: dict[str, str] = {}
        self.places: dict[Place | None, int] = {None: 0}
        self.refusals: list[tuple[Place | None, str]] = []
        self.has_unknowns = False

    def define(self, stem: str, text: str) -> str:
        """Add a definition of `THIS`, and return the name that it is given."""
        name = f"{stem}_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
        self.definitions[name] = re.sub(r"\bTHIS\b", name, text)
        return name

    def needed_by(self, text: str) -> dict[str, str]:
        """The definitions that `text` leads to, each after those that it uses."""
        needed = set(DEFINED.findall(text))
        for name in reversed(self.definitions):
            if name in needed:
                needed.update(DEFINED.findall(self.definitions[name]))
        return {name: text for name, text in self.definitions.items() if name in needed}

    def numba_type(self, type: Type, within: tuple[Node, ...] = ()) -> str:
        return self.define("type", f"THIS = {self.spell(type, within)}")

    def spell(self, type: Type, within: tuple[Node, ...]) -> str:
        match type:
            case types.Number():
                return f"types.{DTYPES[type.sort]}"
            case types.Array():
                parts = f"types.{DTYPES[type.sort]}, {type.ndim}, {type.layout!r}, {type.readonly}"
                return f"types.Array({parts})"
            case types.Nothing():
                return "types.none"
            case types.Maybe():
                return f"types.Optional({self.numba_type(type.inner, within)})"
            case types.Tuple():
                items = ", ".join(self.numba_type(item, within) for item in type.items)
                return f"types.Tuple([{items}])"
            case types.Closure():
                return self.spell(type.captured, within)
            case types.Method():
                return self.spell(type.receiver, within)
            case types.Iterator():
                raise Refusal("An iterator can only be looped over. Make it a list().")
            case Node():
                return self.spell_node(type, within)
        return (
            "types.int64"  # a symbol's code, a generator's address, or a 0 that stands for nothing
        )

    def spell_node(self, node: Node, within: tuple[Node, ...]) -> str:
        if node in within:
            raise Refusal(
                f"Here {node} leads back to {node}, as in a tree. Keep the objects in one list, "
                "and let them refer to each other by their places in it."
            )
        within += (node,)
        if types.is_list(node):
            return f"types.List({self.numba_type(item_or_float(node), within)})"
        fields = []
        for name, type in laid_out(node):
            fields.append(f"('{slot(name)}', {self.numba_type(type, within)})")
            if name not in node.layout.certain:
                fields.append(f"('{flag(name)}', types.bool_)")
        return f"Record([('unused', types.bool_), {', '.join(fields)}])"

    def probe(self, expression: str, given: list[Type]) -> Type:
        """The type that Numba gives an expression in x0, x1, ..."""
        names = [self.numba_type(type) for type in given]
        define(self.needed_by(" ".join([expression, *names])))
        found = numbas_type(expression, tuple(NAMESPACE[name] for name in names))
        if (type := our_type(found)) is None:
            raise Refusal("jit has no compiled form of this for these types.")
        return type


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines or ["pass"]]


def slot(name: str) -> str:
    """A field's name in a record. Numba keeps those that begin with _ for itself."""
    return f"field_{name}_"


def flag(name: str) -> str:
    return f"is_set_{name}_"


def laid_out(node: Node) -> list[tuple[str, Type]]:
    fields = node.layout.fields
    return [(name, fields[name]) for name in sorted(node.layout.used & fields.keys())]


def item_or_float(node: Node) -> Type:
    return node.layout.fields.get(ITEM, types.FLOAT)


def nodes_in(type: Type, seen: list[Node]) -> Iterator[Node]:
    """The lists and objects that compiled code can reach from `type`, other than those `seen`."""
    members: Any = ()
    if isinstance(type, Node) and type not in seen:
        seen.append(type)
        yield type
        members = [item_or_float(type)] if types.is_list(type) else dict(laid_out(type)).values()
    elif isinstance(type, types.Tuple):
        members = type.items
    elif isinstance(type, types.Maybe):
        members = [type.inner]
    elif isinstance(type, types.Method):
        members = [type.receiver]
    for member in members:
        yield from nodes_in(member, seen)


def define(definitions: dict[str, str]) -> None:
    TEXTS.update(definitions)
    for name in definitions:
        if name not in NAMESPACE and not is_inlined(name):
            tree = flattened(name)
            if isinstance(tree, ast.FunctionDef) and not name.startswith("cross"):
                tree.body.insert(0, ast.parse("count_references_plainly()").body[0])
            # Numba's cache asks for a file, and is given one that never changes by itself.
            exec(compile(ast.Module([tree], []), runtime.__file__, "exec"), NAMESPACE)


class Found(Exception):
    """Carries a type out of Numba, and spares it the rest of the compilation."""


def typed_report(typing_context: Any, value: Any) -> None:
    raise Found(value)


NAMESPACE["report"] = intrinsic(typed_report)


@functools.cache
def numbas_type(expression: str, given: tuple[Any, ...]) -> Any:
    parameters = ", ".join(f"x{number}" for number in range(len(given)))
    function = eval(f"lambda {parameters}: report({expression})", NAMESPACE)
    try:
        with warnings.catch_warnings(action="ignore"):
            numba.njit(given)(function)
    except Found as found:
        return found.args[0]
    except numba.NumbaError:
        return None


def our_type(found: Any) -> Type | None:
    if isinstance(found, numba.types.Array):
        sort = types.SORT_OF.get(np.dtype(str(found.dtype)))
        if sort is None:
            return None
        return types.Array(sort, found.ndim, found.layout, not found.mutable)
    if isinstance(found, numba.types.BaseTuple):
        items: Any = tuple(map(our_type, found))
        return None if None in items else types.Tuple(items)
    scalars = {
        numba.types.Boolean: types.BOOL,
        numba.types.Integer: types.INT,
        numba.types.Float: types.FLOAT,
        numba.types.NoneType: types.NONE,
    }
    return next((type for kind, type in scalars.items() if isinstance(found, kind)), None)

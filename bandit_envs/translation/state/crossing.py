"""Carries a run's objects into compiled code and back.

Python walks the objects. Compiled code makes or reads one list or record at a time, whose members
go as a flat stream. An array keeps its memory, and a generator its state, on both sides.
"""

import ctypes
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.library.containers import STAND_INS, Settings, restore, stand_in_for
from bandit_envs.translation.state.objects import members_of, parts_of, set_member
from bandit_envs.translation.target.memory import blocks_in, new_pool
from bandit_envs.translation.target.program import (
    Program,
    flag,
    indented,
    item_or_float,
    laid_out,
    slot,
)
from bandit_envs.translation.types import Node, Type, is_list

MAKE, READ, RETAIN, RELEASE = range(4)
POINTER_IN = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
Cross = Callable[[int, int, int, int], int]  # (what to do, the node's number, address, stream)


def crossing_text(program: Program, nodes: list[Node]) -> str:
    """The compiled side: a function of the form `Cross`."""
    lines = ["def THIS(task, number, address, stream):"]
    for number, node in enumerate(nodes):
        kind = program.numba_type(node)
        name = f"node{number}"
        if is_list(node):
            item = item_or_float(node)
            make = [f"{name} = new_list({kind})", "for _ in range(take(stream, types.int64)):"]
            make.append(f"    {name}.append({taken(program, item)})")
            read = [f"give(stream, len({name}))", f"for item{number} in {name}:"]
            read += indented(given(program, item, f"item{number}"))
        else:
            make = [f"{name} = structref.new({kind})"]
            read = []
            for field, type in laid_out(node):
                assignment = [f"{name}.{slot(field)} = {taken(program, type)}"]
                reading = given(program, type, f"{name}.{slot(field)}")
                if field not in node.layout.certain:
                    is_set = f"{name}.{flag(field)}"
                    assignment = [
                        "if take(stream, types.bool_):",
                        *indented([*assignment, f"{is_set} = True"]),
                    ]
                    reading = [f"give(stream, {is_set})", f"if {is_set}:", *indented(reading)]
                make += assignment
                read += reading
        make += [f"retain({name})", f"return address_of({name})"]
        body = [f"if task == {MAKE}:", *indented(make), f"{name} = node_at(address, {kind})"]
        body += [f"if task == {READ}:", *indented(read), f"elif task == {RETAIN}:"]
        body += [f"    retain({name})", "else:", f"    release({name})"]
        lines += indented([f"if number == {number}:", *indented(body)])
    return "\n".join([*lines, "    return 0"])


def taken(program: Program, type: Type) -> str:
    kind = program.numba_type(type)
    match type:
        case types.Nothing():
            return "None"
        case types.Maybe():
            inner = f"cast({taken(program, type.inner)}, {kind})"
            return f"({inner} if take(stream, types.bool_) else cast(None, {kind}))"
        case types.Tuple():
            return f"({''.join(f'{taken(program, item)}, ' for item in type.items)})"
        case types.Method():
            return taken(program, type.receiver)
        case Node():
            return f"node_at(take(stream, types.int64), {kind})"
    return f"take(stream, {kind})"


def given(program: Program, type: Type, code: str) -> list[str]:
    match type:
        case types.Nothing():
            return []
        case types.Maybe():
            inner = given(program, type.inner, f"cast({code}, {program.numba_type(type.inner)})")
            return [
                f"give(stream, {code} is not None)",
                f"if {code} is not None:",
                *indented(inner),
            ]
        case types.Tuple():
            items = enumerate(type.items)
            return [line for i, item in items for line in given(program, item, f"{code}[{i}]")]
        case types.Method():
            return given(program, type.receiver, code)
        case Node():
            return [f"give(stream, address_of({code}))"]
    return [f"give(stream, {code})"]


class Mirror:
    """The Python side, for one run.

    Attributes:
        pairs: By address, each object that was carried in, with its type. They are kept alive
            on both sides, so that no address comes to mean another.
    """

    def __init__(self, cross: Cross, nodes: list[Node]) -> None:
        self.cross = cross
        self.pool = new_pool()
        self.numbers = {id(node.layout): number for number, node in enumerate(nodes)}
        self.pairs: dict[int, tuple[Any, Node]] = {}
        self.addresses: dict[int, int] = {}
        self.references: dict[int, int] = {}  # how often each address was met
        self.generators: dict[int, np.random.Generator] = {}

    def __del__(self) -> None:
        self.tell(RELEASE, self.pairs)
        for block in blocks_in(self.pool):
            self.cross(RELEASE, 0, block, 0)

    def tell(self, task: int, pairs: dict[int, tuple[Any, Node]]) -> None:
        for address, (_, node) in pairs.items():
            self.cross(task, self.numbers[id(node.layout)], address, 0)

    def carry_in(self, value: Any, node: Node) -> int:
        if id(value) not in self.addresses:
            held = stand_in_for(value)
            stream: list[Any] = []
            if is_list(node):
                stream.append(len(held))
                item_type = item_or_float(node)
                for item in held:
                    self.put(item, item_type, stream)
            else:
                members = members_of(held)
                for name, type in laid_out(node):
                    if name not in node.layout.certain:
                        stream.append(name in members)
                    if name in members:
                        self.put(members[name], type, stream)
            items = iter(stream)
            address = self.cross(MAKE, self.numbers[id(node.layout)], 0, id(items))
            self.addresses[id(value)] = address
            self.pairs[address] = value, node
        address = self.addresses[id(value)]
        self.references[address] = self.references.get(address, 0) + 1
        return address

    def put(self, value: Any, type: Type, stream: list[Any]) -> None:
        match type:
            case types.Number():
                stream.append(type.sort(value))
            case types.Array() if not isinstance(value, np.ndarray):
                stream.append(np.full((1,) * type.ndim, value, type.sort))
            case types.Array():
                stream.append(value.view(np.ndarray) if isinstance(value, np.memmap) else value)
            case types.Maybe():
                stream.append(value is not None)
                if value is not None:
                    self.put(value, type.inner, stream)
            case types.Tuple():
                for item, item_type in zip(parts_of(value)[1], type.items, strict=True):
                    self.put(item, item_type, stream)
            case types.Method():
                self.put(value.__self__, type.receiver, stream)
            case Node():
                stream.append(self.carry_in(value, type))
            case types.Symbol():
                stream.append(types.code_of(value))
            case types.Generator():
                address = POINTER_IN(value.bit_generator.capsule, b"BitGenerator")
                self.generators[address] = value
                stream.append(address)
            case types.Static() | types.Foreign():
                stream.append(0)

    def read(self, address: int, node: Node, child: Callable[[int, Node], Any]) -> Any:
        """A list's items or a record's fields. `child` gives what stands for each node in them."""
        stream: list[Any] = []
        self.cross(READ, self.numbers[id(node.layout)], address, id(stream))
        items = iter(stream)
        if is_list(node):
            item_type = item_or_float(node)
            return [self.get(item_type, items, child) for _ in range(next(items))]
        return {
            name: self.get(type, items, child)
            for name, type in laid_out(node)
            if name in node.layout.certain or next(items)
        }

    def get(self, type: Type, stream: Iterator[Any], child: Callable[[int, Node], Any]) -> Any:
        match type:
            case types.Number():
                return type.kind(next(stream))
            case types.Nothing():
                return None
            case types.Maybe():
                return self.get(type.inner, stream, child) if next(stream) else None
            case types.Tuple():
                items = [self.get(item, stream, child) for item in type.items]
                if type.kind in (range, slice):
                    return type.kind(*items)
                named = dict(zip(type.names, items, strict=False))
                return tuple(items) if type.kind is tuple else type.kind(**named)
            case types.Method():
                return type.function.__get__(self.get(type.receiver, stream, child))
            case Node():
                return child(next(stream), type)
        word = next(stream)
        if isinstance(type, types.Array) and type.or_number and word.size == 1:
            return word.item()
        if isinstance(type, types.Symbol):
            return next(one for one in type.values if types.code_of(one) == word)
        if isinstance(type, types.Generator):
            return self.generators[word]
        return type.value if isinstance(type, types.Static) else word

    def known_at(self, address: int, node: Node) -> Any:
        return self.pairs[address][0] if address in self.pairs else None

    def carry_out(self, roots: dict[int, Node]) -> None:
        """Bring all the Python objects up to date, and pair off those that compiled code made."""
        found: dict[int, tuple[Any, Node]] = {}
        self.references = {}
        for address, node in roots.items():
            self.updated(address, node, found)
        self.tell(RETAIN, found)
        self.tell(RELEASE, self.pairs)
        self.pairs = found

    def updated(self, address: int, node: Node, found: dict[int, tuple[Any, Node]]) -> Any:
        self.references[address] = self.references.get(address, 0) + 1
        if address in found:
            return found[address][0]
        layout = node.layout
        original = self.known_at(address, node)
        members = self.read(address, node, lambda at, type: self.updated(at, type, found))
        if is_list(node):
            value = members if original is None else original
            if layout.stored:
                value[:] = members
        elif layout.kind is Settings:
            value = {} if original is None else original
            value.update({name: members[name] for name in members if name in layout.stored})
        elif layout.kind in STAND_INS.values():
            stand_in = object.__new__(layout.kind) if original is None else stand_in_for(original)
            vars(stand_in).update(members)
            value = restore(stand_in, original)
        else:
            value = object.__new__(layout.kind) if original is None else original
            for name in layout.stored & members.keys():
                set_member(value, name, members[name])
        found[address] = value, node
        return value


def contents_of(value: Any, node: Node) -> list[Any]:
    """The very objects that `value` holds, as far as compiled code uses them."""
    if isinstance(value, dict):
        return [*value, *value.values()]
    if is_list(node) or type(value) in STAND_INS:
        return list(value)
    members = members_of(value)
    return [members.get(name, Mirror) for name, _ in laid_out(node)]


def is_unchanged(value: Any, node: Node, contents: list[Any]) -> bool:
    now = contents_of(value, node)
    return len(now) == len(contents) and all(map(operator.is_, now, contents, strict=True))

"""Finds a function's syntax tree, and makes sure that it is the code which is in memory."""

import ast
import copy
import dis
import functools
import hashlib
import linecache
import pickle
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from bandit_envs.translation.errors import Refusal

MARK = "__jit__"  # the attribute of marked code, which holds its trees in pickled form
TREES: dict[str, ast.FunctionDef] = {}  # by `digest_of`, with lines counted from 0 at the top
# These depend on what else was compiled with the function, which differs in a notebook.
INCIDENTAL = ("PUSH_NULL", "EXTENDED_ARG", "NOP")


@functools.lru_cache(maxsize=4096)
def digest_of(code: CodeType) -> str:
    """The same for the same instructions on the same lines, wherever the function stands."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in INCIDENTAL]
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    parts: list[Any] = [code.co_name, arguments, code.co_varnames]
    for step in steps:
        operand = step.argval
        if step.opcode in dis.hasjrel:
            operand = sum(other.offset < step.argval for other in steps)
        elif isinstance(operand, CodeType):
            operand = digest_of(operand)
        elif isinstance(operand, frozenset):
            operand = sorted(map(repr, operand))
        parts.append((step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), operand))
    parts.append(sorted({line - code.co_firstlineno for _, _, line in code.co_lines() if line}))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def tree_of(function: FunctionType) -> ast.FunctionDef:
    code = function.__code__
    digest = digest_of(code)
    if digest not in TREES:
        linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        is_kept = bool(text)
        if not text and code.co_filename == "<string>" and "-c" in sys.orig_argv:
            text = sys.orig_argv[sys.orig_argv.index("-c") + 1]
        tree = find(code, text)
        if tree is None and not is_kept:
            raise Refusal(
                f"jit reads the source of {function.__qualname__}, and Python has not kept it. "
                "Put the code in a file or a notebook's cell: not under %%time, exec() or stdin."
            )
        if tree is None:
            raise Refusal(
                f"The source of {function.__qualname__} is not the code that Python has loaded. "
                "If the file has been edited, restart Python or reload the module."
            )
        TREES[digest] = tree
    return TREES[digest]


def find(wanted: CodeType, text: str) -> ast.FunctionDef | None:
    try:
        module, codes = parsed(text)
    except SyntaxError, ValueError:
        return None
    for code in codes:
        if code.co_name == wanted.co_name and is_same(code, wanted):
            node: ast.FunctionDef | ast.Lambda = copy.deepcopy(node_of(code, module))
            if isinstance(node, ast.Lambda):
                node = as_definition(node, "anonymous")
            return ast.increment_lineno(node, -code.co_firstlineno)
    return None


def is_same(code: CodeType, wanted: CodeType) -> bool:
    if any(name.startswith("@py_assert") for name in wanted.co_varnames):  # pytest rewrote it
        return (code.co_qualname, code.co_firstlineno) == (
            wanted.co_qualname,
            wanted.co_firstlineno,
        )
    return digest_of(code) == digest_of(wanted)


@functools.lru_cache(maxsize=32)
def parsed(text: str) -> tuple[ast.Module, list[CodeType]]:
    with warnings.catch_warnings(action="ignore"):  # Python gave them when it loaded the code
        module = ast.parse(text)
        code = compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return module, list(codes_in(code))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


def node_of(code: CodeType, module: ast.Module) -> Any:
    """The definition that was compiled to `code`. Several lambdas can share a line."""
    starts = [(line, start) for line, _, start, end in code.co_positions() if end]
    found: list[Any] = []
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == code.co_name:
            if min(one.lineno for one in [node, *node.decorator_list]) == code.co_firstlineno:
                found.append(node)
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            first = node.body.lineno, node.body.col_offset
            last = node.body.end_lineno, node.body.end_col_offset
            if all(first <= start <= last for start in starts):
                found.append(node)
    return found[-1]  # the walk goes from the outside in


def as_definition(node: ast.Lambda, name: str) -> ast.FunctionDef:
    definition: Any = ast.parse(f"def {name}(): pass").body[0]
    definition.args = node.args
    definition.body = [ast.copy_location(ast.Return(node.body), node.body)]
    return ast.copy_location(definition, node)  # type: ignore[no-any-return]


def add_trees(trees: dict[str, bytes]) -> None:
    """Take in trees from another process, whose source this one may not have."""
    for digest, tree in trees.items():
        if digest not in TREES:
            TREES[digest] = pickle.loads(tree)

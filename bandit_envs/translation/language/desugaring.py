"""Rewrites a function in fewer kinds of syntax, and finds which names are whose."""

import ast
import builtins
import copy
import functools
import itertools
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from bandit_envs.translation.source import as_definition, tree_of

# What a comprehension's function does before its loops, inside them, and after them.
COMPREHENSIONS = {
    "list": ("_made = []", "_made.append(_item)", "return _made"),
    "set": ("_made = set()", "_made.add(_item)", "return _made"),
    "dict": ("_made = {}", "_made[_item] = _value", "return _made"),
    "any": ("pass", "if _item: return True", "return False"),
    "all": ("pass", "if not _item: return False", "return True"),
    "next": ("pass", "return _item", "raise StopIteration"),
}


class Inner(ast.expr):
    """A function as an expression, as a lambda is."""

    _fields = ("definition",)

    def __init__(self, definition: Any = None) -> None:
        self.definition: ast.FunctionDef = definition


class Refused(ast.expr):
    _fields = ("reason",)

    def __init__(self, reason: str = "") -> None:
        self.reason = reason


def desugared(function: FunctionType) -> ast.FunctionDef:
    shadowed = frozenset(function.__globals__.keys() & COMPREHENSIONS.keys())
    owner = function.__code__.co_qualname.split(".")[-2:][0]
    return rewritten(tree_of(function), owner, shadowed | set(function.__code__.co_freevars))


@functools.cache
def rewritten(tree: ast.FunctionDef, owner: str, shadowed: frozenset[str]) -> ast.FunctionDef:
    rewriter = Rewriter(owner, shadowed | locals_of(tree))
    tree = copy.deepcopy(tree)
    tree.body = ast.fix_missing_locations(rewriter.visit(ast.Module(tree.body, []))).body
    return tree


class Rewriter(ast.NodeTransformer):
    def __init__(self, owner: str, shadowed: frozenset[str]) -> None:
        self.owner = owner
        self.shadowed = shadowed
        self.counter = itertools.count()

    def visit(self, node: Any) -> Any:
        new = super().visit(node)
        if isinstance(new, ast.expr | ast.stmt):
            ast.copy_location(new, node)
        return new

    def held(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """An expression that assigns `value` to a new name, and one that reads it."""
        name = f"_held{next(self.counter)}"
        return ast.NamedExpr(ast.Name(name, ast.Store()), value), ast.Name(name, ast.Load())

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self.owner.lstrip('_')}{node.attr}"
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        links: list[ast.expr] = []
        left = node.left
        for operator, right in zip(node.ops[:-1], node.comparators, strict=False):
            assigned, read = self.held(right)
            links.append(ast.Compare(left, [operator], [assigned]))
            left = read
        links.append(ast.Compare(left, node.ops[-1:], node.comparators[-1:]))
        return ast.BoolOp(ast.And(), links) if len(links) > 1 else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:
            return ast.Pass()
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Assign(self, node: ast.Assign) -> Any:
        target, *others = node.targets
        if isinstance(node.value, ast.Lambda) and isinstance(target, ast.Name) and not others:
            return self.visit(as_definition(node.value, target.id))
        if isinstance(node.value, ast.GeneratorExp) and isinstance(target, ast.Tuple | ast.List):
            node.value = as_list(node.value)
        return self.generic_visit(node)

    def take_defaults(self, definition: ast.FunctionDef) -> list[ast.expr]:
        """Python evaluates them where the function is defined, so they become variables there."""
        assignments = []
        for defaults in (definition.args.defaults, definition.args.kw_defaults):
            for i, default in enumerate(defaults):
                if default is not None:
                    assigned, defaults[i] = self.held(default)
                    assignments.append(assigned)
        return assignments

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if node.decorator_list:
            return ast.Expr(Refused("An inner function cannot have a decorator."))
        node.returns = None
        self.generic_visit(node)
        first = [ast.copy_location(ast.Expr(one), node) for one in self.take_defaults(node)]
        return [*first, node]

    def visit_arg(self, node: ast.arg) -> Any:
        return ast.arg(node.arg)  # with no annotation

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        *first, definition = self.visit(as_definition(node, "anonymous"))
        if not first:
            return Inner(definition)
        together = ast.Tuple([*(one.value for one in first), Inner(definition)], ast.Load())
        return ast.Subscript(together, ast.Constant(-1), ast.Load())

    def visit_Call(self, node: ast.Call) -> Any:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if node.args and isinstance(first := node.args[0], ast.GeneratorExp):
            lazy = name in ("any", "all", "next") and name not in self.shadowed
            if lazy and len(node.args) == 1 + (name == "next" and len(node.args) == 2):
                return self.comprehension(first, name, *node.args[1:])
            node.args[0] = as_list(first)
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return Refused("A generator cannot be kept. Write a list: [... for ... in ...].")

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        return self.comprehension(node, "list")

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        return self.comprehension(node, "set")

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        return self.comprehension(node, "dict")

    def comprehension(self, node: Any, sort: str, default: ast.expr | None = None) -> Any:
        """The call of a function that loops, which is also what Python makes of it."""
        if any(isinstance(one, ast.NamedExpr) for one in ast.walk(node)):
            return Refused("`:=` cannot stand in a comprehension. Write a loop.")
        before, inside, last = COMPREHENSIONS[sort]
        arguments = [node.generators[0].iter]
        if default is not None:
            last = "return _default"
            arguments.append(default)
        blanks = (
            {"_item": node.key, "_value": node.value} if sort == "dict" else {"_item": node.elt}
        )
        body = [filled(inside, node, blanks)]
        for loop in reversed(node.generators):
            for test in reversed(loop.ifs):
                body = [ast.copy_location(ast.If(test, body, []), node)]
            source = ast.Name("_source", ast.Load()) if loop is node.generators[0] else loop.iter
            body = [ast.copy_location(ast.For(loop.target, source, body, []), node)]
        parameters = ", ".join(["_source", "_default"][: len(arguments)])
        definition = filled(f"def comprehension({parameters}): pass", node, {})
        definition.body = [filled(before, node, {}), *body, filled(last, node, {})]
        return self.generic_visit(ast.Call(Inner(definition), arguments, []))

    def visit_Inner(self, node: Inner) -> Any:
        self.generic_visit(node.definition)
        return node


def as_list(node: ast.GeneratorExp) -> ast.expr:
    return ast.copy_location(ast.ListComp(node.elt, node.generators), node)


def filled(template: str, place: ast.AST, blanks: dict[str, ast.expr]) -> Any:
    class Filler(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            if isinstance(node, ast.Name) and node.id in blanks:
                return blanks[node.id]
            if isinstance(node, ast.Name) and node.id in vars(builtins):  # which may be shadowed
                node = ast.Constant(vars(builtins)[node.id])
            return ast.copy_location(self.generic_visit(node), place)

    return Filler().visit(ast.parse(template).body[0])


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All that is in `node`, without going into the functions in it."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield from own_nodes(child)


def assigned_in(node: ast.AST) -> set[str]:
    names = set()
    for one in own_nodes(node):
        if isinstance(one, ast.Name) and not isinstance(one.ctx, ast.Load):
            names.add(one.id)
        elif isinstance(one, ast.alias):
            names.add(one.asname or one.name.partition(".")[0])
    statements = [node, *own_nodes(node)]
    for statement in statements:
        for part in ("body", "orelse"):
            block = getattr(statement, part, None)
            if isinstance(block, list) and (statement is node or not is_definition(statement)):
                names |= {one.name for one in block if is_definition(one)}
    return names


def is_definition(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef)


def declared_in(tree: ast.FunctionDef) -> set[str]:
    declarations = [one for one in own_nodes(tree) if isinstance(one, ast.Global | ast.Nonlocal)]
    return {name for one in declarations for name in one.names}


@functools.cache
def locals_of(tree: ast.FunctionDef) -> frozenset[str]:
    parameters = {one.arg for one in own_nodes(tree.args) if isinstance(one, ast.arg)}
    return frozenset((assigned_in(tree) | parameters) - declared_in(tree))


@functools.cache
def free_in(tree: ast.FunctionDef) -> frozenset[str]:
    """The names that it takes from outside."""
    names = set()
    for one in own_nodes(tree):
        if isinstance(one, ast.Name):
            names.add(one.id)
        elif isinstance(one, ast.FunctionDef):
            names |= free_in(one)
    return frozenset(names - locals_of(tree))

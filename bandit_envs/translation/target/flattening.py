"""Turns the branches, assignments and small calls inside expressions into plain statements.

The translator writes whole expressions, which keeps Python's order of evaluation for free, but
Numba cannot type all of them. And Numba optimises a function anew in each caller up the chain, so
putting the functions with no loop in place of their calls halves the time to compile.
"""

import ast
import copy
import functools
import itertools
from typing import Any

TEXTS: dict[str, str] = {}  # of every definition so far, by name
NAMES = (f"flat{number}" for number in itertools.count())

Lines = list[ast.stmt]


@functools.cache
def flattened(name: str) -> Any:
    """The syntax tree of a definition."""
    (definition,) = block(ast.parse(TEXTS[name]).body)
    return ast.fix_missing_locations(definition)


@functools.cache
def is_inlined(name: str) -> bool:
    if not TEXTS.get(name, "").startswith("@"):
        return False
    return not any(isinstance(one, ast.For | ast.While) for one in ast.walk(ast.parse(TEXTS[name])))


def is_sequence(node: ast.AST) -> bool:
    """Whether it is `(first, ..., result)[n]`."""
    match node:
        case ast.Subscript(value=ast.Tuple(), slice=ast.Constant()):
            return True
    return False


def is_flat(node: ast.AST) -> bool:
    for one in ast.walk(node):
        if isinstance(one, ast.IfExp | ast.NamedExpr) or is_sequence(one):
            return False
        if isinstance(one, ast.Name) and is_inlined(one.id):
            return False
    return True


def assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def block(statements: list[Any]) -> Lines:
    lines: Lines = []
    for statement in statements:
        for part in ("body", "orelse"):
            if getattr(statement, part, None):
                setattr(statement, part, block(getattr(statement, part)))
        if isinstance(statement, ast.While) and not is_flat(statement.test):
            lines += loop(statement)
            continue
        for part in ("value", "test", "iter"):
            if getattr(statement, part, None):
                setattr(statement, part, expression(getattr(statement, part), lines))
        for target in getattr(statement, "targets", ()):
            name_children(target, lines)
        lines.append(statement)
    return lines


def loop(node: ast.While) -> Lines:
    name = next(NAMES)
    going = ast.Name(name, ast.Load())
    top: Lines = []
    top.append(assignment(name, expression(node.test, top)))
    top.append(ast.If(going, [ast.Pass()], [ast.Break()]))
    ending = ast.If(going, [ast.Pass()], node.orelse)
    return [ast.While(ast.Constant(True), top + node.body, []), ending]


def expression(node: Any, lines: Lines) -> Any:
    """A flat expression with the same value, once what is added to `lines` has run."""
    if is_flat(node):
        return node
    if isinstance(node, ast.NamedExpr):
        lines.append(assignment(node.target.id, expression(node.value, lines)))
        return ast.Name(node.target.id, ast.Load())
    if isinstance(node, ast.IfExp):
        name = next(NAMES)
        branches: list[Lines] = [[], []]
        test = expression(node.test, lines)
        for branch, value in zip(branches, (node.body, node.orelse), strict=True):
            branch.append(assignment(name, expression(value, branch)))
        lines.append(ast.If(test, *branches))
        return ast.Name(name, ast.Load())
    if is_sequence(node):
        return [named(item, lines) for item in node.value.elts][node.slice.value]
    if isinstance(node, ast.Call) and is_inlined(getattr(node.func, "id", "")):
        return inlined(node.func.id, [named(one, lines) for one in node.args], lines)  # type: ignore[attr-defined]
    name_children(node, lines)
    return node


def name_children(node: Any, lines: Lines) -> None:
    if is_flat(node):
        return
    for field, child in ast.iter_fields(node):
        if isinstance(child, ast.Attribute) and field == "func":
            name_children(child, lines)  # a method cannot be held apart from its object
        elif isinstance(child, ast.expr):
            setattr(node, field, named(child, lines))
        elif isinstance(child, list) and field != "ops":
            child[:] = [named(one, lines) for one in child]


def named(node: Any, lines: Lines) -> Any:
    """Evaluate it now, since what follows it will be moved into statements."""
    if isinstance(node, ast.Tuple):
        return ast.Tuple([named(item, lines) for item in node.elts], ast.Load())
    if isinstance(node, ast.Slice | ast.Starred):
        for part in ("lower", "upper", "step", "value"):
            if getattr(node, part, None):
                setattr(node, part, named(getattr(node, part), lines))
        return node
    node = expression(node, lines)
    if isinstance(node, ast.Name | ast.Constant):
        return node
    name = next(NAMES)
    lines.append(assignment(name, node))
    return ast.Name(name, ast.Load())


def inlined(name: str, arguments: list[Any], lines: Lines) -> Any:
    callee = copy.deepcopy(flattened(name))
    stores = [one for one in ast.walk(callee) if isinstance(getattr(one, "ctx", None), ast.Store)]
    assigned = [one.id for one in stores if isinstance(one, ast.Name)]
    new = {name: ast.Name(next(NAMES), ast.Load()) for name in assigned}
    for parameter, argument in zip(callee.args.args, arguments, strict=True):
        if parameter.arg in new:
            lines.append(assignment(new[parameter.arg].id, argument))
        else:
            new[parameter.arg] = argument
    result = next(NAMES)

    class Renamer(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            if isinstance(node.ctx, ast.Store):
                return ast.Name(new[node.id].id, ast.Store())
            return new.get(node.id, node)

        def visit_Subscript(self, node: ast.Subscript) -> Any:
            self.generic_visit(node)
            return node.value.elts[node.slice.value] if is_sequence(node) else node  # type: ignore[attr-defined]

        def visit_Return(self, node: Any) -> Any:
            return [assignment(result, self.visit(node.value)), ast.Break()]

    returns = sum(isinstance(one, ast.Return) for one in ast.walk(callee))
    ends_in_return = isinstance(callee.body[-1], ast.Return)
    body = Renamer().visit(ast.Module(callee.body, [])).body
    if returns == 1 and ends_in_return:
        lines += body[:-1]
    else:  # a loop that never goes round lets `break` stand for `return`
        lines.append(
            ast.While(
                ast.Constant(True), [*body, assignment(result, ast.Constant(None)), ast.Break()], []
            )
        )
    return ast.Name(result, ast.Load())

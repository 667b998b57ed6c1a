"""Translates statements, and a whole function for the types that it is called with."""

import ast
import builtins
import importlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.translation import types
from bandit_envs.translation.errors import Place, Refusal, Unknown
from bandit_envs.translation.language import members, operators, subscripts
from bandit_envs.translation.language.desugaring import assigned_in, desugared, locals_of
from bandit_envs.translation.language.expressions import Defined, Expressions, Local, merged
from bandit_envs.translation.library import sequences
from bandit_envs.translation.state.describing import Default, defaults_of
from bandit_envs.translation.target.program import indented, slot
from bandit_envs.translation.values import SIMPLE, Value, constant, tuple_of, usable

LINE = f"run.{slot('line')}"
CHANGED_SIZE = "raise RuntimeError('A dict or a deque changed size during iteration.')"
DEEPEST = 8  # calls of a function within itself, as on an array with one axis fewer each time
NOT_COMPILED = {
    ast.Try: "jit cannot compile `try`. Test for the case with `if` first.",
    ast.Match: "jit cannot compile `match`. Write `if` and `elif`.",
    ast.ClassDef: "Define the class outside the function.",
}


class Jumps(NamedTuple):
    """The variables at each `break` and each `continue` of a loop."""

    breaks: list[Any]
    continues: list[Any]


class Function(Expressions):
    """`locals` is None where no way through the code leads."""

    locals: Any

    def enter(
        self, closure: Value, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        type = closure.type
        assert isinstance(type, types.Closure)
        tree = type.tree
        is_users = self.program.description.is_users(type.scope)
        if sum(step[0] is tree for step in self.path) >= (1 if is_users else DEEPEST):
            raise Refusal(f"`{tree.name}` calls itself, which jit cannot compile. Write a loop.")
        given = bind(tree, arguments, keywords)
        if self.is_users and is_users:  # one translation then serves every number
            given = {name: Value(one.code, types.lasting(one.type)) for name, one in given.items()}
        callee = Function(self.program, type.scope)
        shapes = tuple(str(one.type) for one in given.values())
        callee.path = (*self.path, (tree, id(self.node), shapes))
        callee.place = self.place
        callee.returns_arrays = self.returns_arrays and not self.is_users
        callee.callee = "" if callee.is_users else self.callee
        lines, result = callee.translate(tree, type.captured, given)
        if not self.is_users and not self.callee:
            self.place = callee.place  # a step's complaint is about the line that returned
        parameters = [f"{name}_" for name in given]
        codes = [one.code for one in given.values()]
        if closure.code != "()":
            parameters.insert(0, "captured")
            codes.insert(0, closure.code)
        for name in ("pool", "run"):
            if re.search(rf"\b{name}\b", "\n".join(lines)):
                parameters.insert(0, name)
                codes.insert(0, name)
        text = "\n".join(["@checked", f"def THIS({', '.join(parameters)}):", *indented(lines)])
        return Value(f"{self.program.define(tree.name, text)}({', '.join(codes)})", result)

    def translate(
        self, tree: ast.FunctionDef, captured: types.Tuple, given: dict[str, Value]
    ) -> tuple[list[str], types.Type]:
        self.own = locals_of(tree) | set(captured.names)
        self.locals = {name: Local(one.type) for name, one in given.items()}
        self.doubtful = set()
        self.loops: list[Jumps] = []
        self.result: types.Type = types.Pending()
        self.is_complete = True
        lines = [f"outer_line = {LINE}"] if self.is_users else []
        for name in given:
            if (self.path, name) in self.program.arrays:
                lines += self.assign_local(name, Value(f"{name}_", given[name].type))
        for i, name in enumerate(captured.names):
            lines += self.assign_local(name, Value(f"captured[{i}]", captured.items[i]))
        for name, default in defaults_in(tree).items():
            if name not in given:
                lines += self.assign_local(name, self.default(tree, name, default))
        ending = ast.copy_location(ast.Return(None), tree.body[-1])
        lines += self.block([*tree.body, ending])
        if self.result == types.Pending() and not self.is_complete:
            raise Unknown
        flags = [f"{name}_is_set = {name in given}" for name in sorted(self.doubtful)]
        flagged = [line for line in lines if flag_in(line) in (None, *self.doubtful)]
        return flags + flagged, types.NONE if self.result == types.Pending() else self.result

    def default(self, tree: ast.FunctionDef, name: str, node: ast.expr) -> Value:
        if tree is not desugared(self.scope):
            return self.expression(node)
        if self.is_users:
            return members.read_variable(self, Default("default", self.scope, name))
        return constant(defaults_of(self.scope)[name])

    def note(self, obstacle: Exception) -> None:
        self.is_complete = False
        super().note(obstacle)

    def block(self, statements: list[ast.stmt]) -> list[str]:
        lines = []
        for statement in statements:
            if self.locals is None:
                break
            lines += self.mark(statement)
            self.node = statement
            translate = getattr(self, f"on_{type(statement).__name__}", self.refuse)
            try:
                lines += translate(statement)
            except (Refusal, Unknown) as obstacle:
                self.note(obstacle)
                self.locals |= dict.fromkeys(assigned_in(statement), Local(types.Pending()))
                if isinstance(statement, ast.Return | ast.Raise):
                    self.locals = None
        return lines

    def mark(self, node: ast.stmt) -> list[str]:
        """Note the user's line, for a refusal now or an error later."""
        if not self.is_users:
            return []
        self.place = Place(self.scope, node.lineno)
        places = self.program.places
        return [f"{LINE} = {places.setdefault(self.place, len(places))}"]

    def refuse(self, node: ast.stmt) -> list[str]:
        raise Refusal(NOT_COMPILED.get(type(node), "jit cannot compile this statement."))

    def on_Pass(self, node: ast.stmt) -> list[str]:
        return []

    on_Global = on_Nonlocal = on_Pass

    def on_Expr(self, node: ast.Expr) -> list[str]:
        return [] if isinstance(node.value, ast.Constant) else [self.expression(node.value).code]

    def on_FunctionDef(self, node: ast.FunctionDef) -> list[str]:
        self.locals[node.name] = Local(Defined(node))
        return []

    def on_Import(self, node: ast.Import | ast.ImportFrom) -> list[str]:
        lines = []
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(node, ast.ImportFrom):
                module = __import__(node.module or "", fromlist=[alias.name])
                found = getattr(module, alias.name)
            else:
                module = importlib.import_module(alias.name)
                found = module if alias.asname else __import__(alias.name)
            if self.program.description.is_users(module):
                raise Refusal("Import your own modules at the top of the file.")
            lines += self.assign_local(name, constant(found))
        return lines

    on_ImportFrom = on_Import

    def on_Return(self, node: ast.Return) -> list[str]:
        value = self.expression(node.value) if node.value else constant(None)
        if self.returns_arrays and self.is_users and value.type != types.NONE:
            value = self.call(np.asarray, value, constant(float))
        self.result = types.join(self.result, value.type)
        self.locals = None
        if not self.is_users:
            return [f"return {value.code}"]
        name = self.temporary()
        return [f"{name} = {value.code}", f"{LINE} = outer_line", f"return {name}"]

    def on_Raise(self, node: ast.Raise) -> list[str]:
        if node.exc is None:
            return self.refuse(node)
        call = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])
        kind = getattr(self.expression(call.func).type, "value", None)
        if not isinstance(kind, type) or not issubclass(kind, Exception):
            raise Refusal("Raise an exception such as ValueError('...').")
        nearest = next(base for base in kind.__mro__ if vars(builtins).get(base.__name__) is base)
        line = f"raise {nearest.__name__}({self.message(call.args[0]) if call.args else ''})"
        self.locals = None
        return [line]

    def message(self, node: ast.expr) -> str:
        """Compiled code builds no strings, so any other message is given as it was written."""
        if isinstance(node, ast.Name) and not self.is_users:
            return repr(self.scope.__globals__[node.id])
        return repr(node.value if isinstance(node, ast.Constant) else ast.unparse(node))

    def on_Assert(self, node: ast.Assert) -> list[str]:
        if not __debug__:
            return []
        test = self.condition(node.test)
        return [f"if not {test.code}: raise AssertionError({self.message(node.msg or node.test)})"]

    def on_With(self, node: ast.With) -> list[str]:
        for item in node.items:
            call = item.context_expr
            quiet = isinstance(call, ast.Call) and "raise" not in ast.unparse(call)
            if not quiet or self.expression(call.func).type != types.Static(np.errstate):  # type: ignore[attr-defined]
                raise Refusal("jit compiles `with` only for an np.errstate that raises nothing.")
        return self.block(node.body)

    def on_Delete(self, node: ast.Delete) -> list[str]:
        lines = []
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                raise Refusal("`del` can only remove an item. Leave this out, or assign None.")
            owner = self.expression(target.value)
            lines.append(self.call(sequences.delete, owner, self.expression(target.slice)).code)
        return lines

    def saved(self, lines: list[str], value: Value) -> Value:
        """Evaluate it in a statement that is added to `lines`, so that it can be repeated."""
        if value.parts is not None and isinstance(value.type, types.Tuple):
            parts = [self.saved(lines, part) for part in value.parts]
            return tuple_of(parts, value.type.kind, value.type.names)
        if SIMPLE.fullmatch(value.code) and not value.code.endswith("_"):  # no variable or field
            return value
        name = self.temporary()
        lines.append(f"{name} = {value.code}")
        return Value(name, value.type)

    def on_Assign(self, node: ast.Assign) -> list[str]:
        lines: list[str] = []
        value = self.expression(node.value)
        if len(node.targets) > 1 or not isinstance(node.targets[0], ast.Name):
            value = self.saved(lines, value)
        for target in node.targets:
            lines += self.assign(target, value)
        return lines

    def assign(self, target: Any, value: Value) -> list[str]:
        lines: list[str] = []
        if isinstance(value.type, types.Iterator) and self.is_users:
            raise Refusal(
                "An iterator cannot be kept, since it would be used up. Make it a list()."
            )
        if isinstance(target, ast.Pass):
            return []
        if isinstance(target, ast.Name):
            if target.id in self.own:
                return self.assign_local(target.id, value)
            return members.write_variable(
                self, members.outer_variable(self.scope, target.id), value
            )
        if isinstance(target, ast.Tuple | ast.List):
            value = usable(self.present(value))
            targets = without_star(target.elts, value.type)
            items = self.unpack(lines, value, len(targets))
            for one, item in zip(targets, items, strict=True):
                lines += self.assign(one, item)
            return lines
        if not isinstance(target, ast.Attribute | ast.Subscript):
            raise Refusal("jit cannot compile `*` on the left of `=`. Use slices.")
        owner = self.saved(lines, self.expression(target.value))
        if isinstance(target, ast.Attribute):
            return lines + members.set_attribute(self, owner, target.attr, value)
        index = self.saved(lines, self.expression(target.slice))
        return lines + subscripts.set_item(self, owner, index, value)

    def assign_local(self, name: str, value: Value) -> list[str]:
        if isinstance(value.type, types.Number) and (self.path, name) in self.program.arrays:
            value = self.cast(value, self.program.arrays[self.path, name])
        self.locals[name] = Local(value.type)
        return [f"{name}_ = {value.code}", f"{name}_is_set = True"]

    def unpack(self, lines: list[str], value: Value, count: int) -> list[Value]:
        if isinstance(value.type, types.Tuple) and issubclass(value.type.kind, tuple):
            if len(value.type.items) != count:
                raise Refusal(f"{value.type} cannot be unpacked into {count} names.")
        else:
            value = self.call(sequences.of_length, value, constant(count))
        value = self.saved(lines, value)
        return [
            self.saved(lines, subscripts.get_item(self, value, constant(i))) for i in range(count)
        ]

    def on_AugAssign(self, node: ast.AugAssign) -> list[str]:
        lines: list[str] = []
        target = node.target
        if isinstance(target, ast.Name):
            old = self.expression(target)
        else:
            owner = self.saved(lines, self.expression(target.value))
            if isinstance(target, ast.Attribute):
                old = usable(members.get_attribute(self, owner, target.attr), target.attr)
            else:
                index = self.saved(lines, self.expression(target.slice))
                old = subscripts.get_item(self, owner, index)
        old = self.saved(lines, old)
        new = operators.in_place(self, node.op, old, self.expression(node.value))
        new = self.saved(lines, new)
        if isinstance(target, ast.Name):
            return lines + self.assign(target, new)
        if isinstance(target, ast.Subscript):
            return lines + subscripts.set_item(self, owner, index, new)
        if isinstance(new.type, types.Array) and target.attr in getattr(owner.type, "names", ()):
            raise Refusal(f"`{target.attr}` cannot be set. Put the result in a variable.")
        return lines + members.set_attribute(self, owner, target.attr, new)

    def attempt(self, translate: Any, otherwise: Value) -> Value:
        """The body of an `if` or a loop may hold just what its first line is waiting for."""
        try:
            return translate()  # type: ignore[no-any-return]
        except (Refusal, Unknown) as obstacle:
            self.note(obstacle)
            return otherwise

    def on_If(self, node: ast.If) -> list[str]:
        test = self.attempt(lambda: self.condition(node.test), Value("", types.BOOL))
        if test.known is not None:
            return [test.code, *self.block(node.body if test.known else node.orelse)]
        before = dict(self.locals)
        body = self.block(node.body)
        after_body = self.locals
        self.locals = before
        orelse = self.block(node.orelse)
        self.locals = merged(after_body, self.locals)
        return [f"if {test.code}:", *indented(body), "else:", *indented(orelse)]

    def on_While(self, node: ast.While) -> list[str]:
        def head() -> tuple[list[str], Any]:
            self.mark(node)
            test = self.attempt(lambda: self.condition(node.test), Value("", types.BOOL))
            return [f"while {test.code}:"], None if test.known else dict(self.locals)

        return self.loop(node, head)

    def on_For(self, node: ast.For) -> list[str]:
        unknown = Value("", types.Iterator(types.Pending()))
        items = self.attempt(lambda: subscripts.iterator(self, self.expression(node.iter)), unknown)
        assert isinstance(items.type, types.Iterator)
        source = self.temporary()
        item = Value(self.temporary(), items.type.item)
        top = [f"{source} = {items.code}"]
        checks = []
        for template in items.type.steady:
            length = self.temporary()
            top.append(f"{length} = len({template.format(source)})")
            checks.append(f"if len({template.format(source)}) != {length}: {CHANGED_SIZE}")
        top.append(f"for {item.code} in {items.type.template.format(source)}:")

        def head() -> tuple[list[str], Any]:
            exhausted = dict(self.locals)
            self.mark(node)
            try:
                assignments = self.assign(node.target, item)
            except (Refusal, Unknown) as obstacle:
                self.note(obstacle)
                assignments = []
                self.locals |= dict.fromkeys(assigned_in(node.target), Local(types.Pending()))
            return [*top, *indented(checks + assignments)], exhausted

        return self.loop(node, head, checks)

    def loop(self, node: ast.For | ast.While, head: Any, ending: Sequence[str] = ()) -> list[str]:
        """Go round until the variables at the top of the loop have all the types they can have."""
        at_top = self.locals
        noted = len(self.program.refusals), self.program.has_unknowns, self.is_complete
        while True:
            del self.program.refusals[noted[0] :]
            self.program.has_unknowns, self.is_complete = noted[1:]
            self.locals = dict(at_top)
            self.loops.append(Jumps([], []))
            first, finished = head()
            body = self.block(node.body)
            jumps = self.loops.pop()
            widened = merged(at_top, self.locals, *jumps.continues)
            if widened == at_top:
                break
            at_top = widened
        self.locals = finished
        orelse = [*ending, *self.block(node.orelse)]
        self.locals = merged(self.locals, *jumps.breaks)
        return [*first, *indented(body), *(["else:", *indented(orelse)] if orelse else [])]

    def on_Break(self, node: ast.Break) -> list[str]:
        self.loops[-1].breaks.append(self.locals)
        self.locals = None
        return ["break"]

    def on_Continue(self, node: ast.Continue) -> list[str]:
        self.loops[-1].continues.append(self.locals)
        self.locals = None
        return ["continue"]


def without_star(targets: list[ast.expr], type: types.Type) -> list[Any]:
    """`first, *_ = a_tuple` throws the rest away, for which `Pass` stands."""
    for i, target in enumerate(targets):
        if ast.unparse(target) == "*_" and isinstance(type, types.Tuple):
            rest = [ast.Pass()] * (len(type.items) - len(targets) + 1)
            return [*targets[:i], *rest, *targets[i + 1 :]]
    return targets


def flag_in(line: str) -> str | None:
    """The variable that this line marks as assigned, if that is what it does."""
    found = re.fullmatch(r"\s*(\w+)_is_set = True", line)
    return found and found[1]


def defaults_in(tree: ast.FunctionDef) -> dict[str, ast.expr]:
    positional = reversed([*tree.args.posonlyargs, *tree.args.args])
    pairs = [
        *zip(positional, reversed(tree.args.defaults), strict=False),
        *zip(tree.args.kwonlyargs, tree.args.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default is not None}


def bind(
    tree: ast.FunctionDef, arguments: Sequence[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    """The parameters that a call sets, in the order in which Python evaluates its arguments."""
    positional = [one.arg for one in (*tree.args.posonlyargs, *tree.args.args)]
    names = positional + [one.arg for one in tree.args.kwonlyargs]
    given = dict(zip(positional, arguments, strict=False))
    if tree.args.vararg:
        given[tree.args.vararg.arg] = tuple_of(arguments[len(positional) :])
    elif len(arguments) > len(positional):
        raise Refusal(f"Compiled, this takes at most {len(positional)} arguments by position.")
    others = {name: value for name, value in keywords.items() if name not in names or name in given}
    given |= {name: value for name, value in keywords.items() if name not in others}
    if tree.args.kwarg:
        given[tree.args.kwarg.arg] = tuple_of(list(others.values()), names=list(others))
    elif others:
        raise Refusal(f"Compiled, this takes no `{next(iter(others))}=`. Do without it.")
    if missing := [name for name in names if name not in given and name not in defaults_in(tree)]:
        raise Refusal(f"The argument `{missing[0]}` is missing.")
    return given

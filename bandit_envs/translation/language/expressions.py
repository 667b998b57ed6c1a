"""Translates expressions."""

import ast
import dataclasses
import re
from typing import Any, NamedTuple

from bandit_envs.translation import types
from bandit_envs.translation.errors import Refusal, Unknown
from bandit_envs.translation.language import calls, members, operators, subscripts
from bandit_envs.translation.language.desugaring import Inner, Refused, declared_in, free_in
from bandit_envs.translation.library import containers
from bandit_envs.translation.types import BOOL, Type
from bandit_envs.translation.values import Frame, Value, after, constant, tuple_of, usable

NOT_COMPILED = {
    ast.JoinedStr: "An f-string can only be the message of an error. Keep the numbers themselves.",
    ast.Starred: "`*` can only unpack a tuple into a call. Join lists with +.",
    ast.Yield: "jit compiles no generator functions. Return a list.",
    ast.YieldFrom: "jit compiles no generator functions. Return a list.",
}


class Local(NamedTuple):
    type: Type
    certain: bool = True  # whether it has been assigned on every way to here


Locals = dict[str, Local]


@dataclasses.dataclass(frozen=True)
class Defined(Type):
    """An inner function under its own name. It takes its variables as they are when it is used."""

    tree: ast.FunctionDef


def merged(*branches: Locals | None) -> Locals | None:
    """The variables where some ways through the code meet. None stands for one that has ended."""
    live = [one for one in branches if one is not None]
    result: Locals = {}
    for name in dict.fromkeys(name for one in live for name in one):
        found = [one[name] for one in live if name in one]
        type = found[0].type
        for other in found[1:]:
            type = types.join_or_foreign(type, other.type)
        result[name] = Local(type, len(found) == len(live) and all(one.certain for one in found))
    return result if live else None


class Expressions(Frame):
    """A user's variable `x` is `x_` in the translation, which keeps it apart from our names.

    Attributes:
        own: The names of the function's variables.
        doubtful: Those that are read where they may not have been assigned.
    """

    locals: Locals
    own: frozenset[str]
    doubtful: set[str]

    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        callee = function if isinstance(function, Value) else constant(function)
        return calls.call(self, callee, arguments, keywords)

    def expression(self, node: ast.expr) -> Value:
        translate = getattr(self, f"on_{type(node).__name__}", None)
        if translate is None:
            raise Refusal(NOT_COMPILED.get(type(node), "jit cannot compile this expression."))
        outer = self.node
        self.node = node
        value = translate(node)
        self.node = outer
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        return usable(value, name if self.is_users else "")

    def on_Refused(self, node: Refused) -> Value:
        raise Refusal(node.reason)

    def on_Constant(self, node: ast.Constant) -> Value:
        return constant(node.value)

    def on_Name(self, node: ast.Name) -> Value:
        if node.id not in self.own:
            return members.read_outer(self, node.id)
        return self.read_local(node.id)

    def read_local(self, name: str, within: tuple[ast.FunctionDef, ...] = ()) -> Value:
        if name not in self.locals:
            raise Refusal(f"`{name}` is read before it has been assigned.")
        type, certain = self.locals[name]
        if isinstance(type, Defined):
            return self.closure(type.tree, within)
        if (
            isinstance(type, types.Foreign)
            and type.cure
            and (self.path, name) not in self.program.arrays
        ):
            self.program.arrays[self.path, name] = type.cure
            raise Unknown
        if isinstance(type, types.Foreign):
            return Value("0", type)
        if certain:
            return Value(f"{name}_", type)
        self.doubtful.add(name)
        return after(
            [Value(f"require_assigned({name}_is_set)", types.NONE)], Value(f"{name}_", type)
        )

    def on_Inner(self, node: Inner) -> Value:
        return self.closure(node.definition, ())

    def closure(self, tree: ast.FunctionDef, within: tuple[ast.FunctionDef, ...]) -> Value:
        if tree in within:
            raise Refusal(f"`{tree.name}` calls itself, which jit cannot compile. Write a loop.")
        if shared := sorted(declared_in(tree) & self.own):
            raise Refusal(f"An inner function cannot assign to `{shared[0]}`. Return the value.")
        names = sorted(free_in(tree) & self.own)
        captured = tuple_of([self.read_local(name, (*within, tree)) for name in names], names=names)
        assert isinstance(captured.type, types.Tuple)
        return Value(captured.code, types.Closure(tree, self.scope, captured.type))

    def on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        name = node.target.id
        if name not in self.own:
            raise Refusal(f"Assign to `{name}` in a statement of its own.")
        value = self.expression(node.value)
        self.locals[name] = Local(value.type)
        assignment = Value(f"({name}_ := {value.code})", value.type)
        if name.startswith("_held"):
            return assignment
        return after([Value(f"({name}_is_set := True)", BOOL)], assignment)

    def on_Attribute(self, node: ast.Attribute) -> Value:
        return members.get_attribute(self, self.expression(node.value), node.attr)

    def on_Subscript(self, node: ast.Subscript) -> Value:
        return subscripts.get_item(self, self.expression(node.value), self.expression(node.slice))

    def on_Slice(self, node: ast.Slice) -> Value:
        bounds = [one or ast.Constant(None) for one in (node.lower, node.upper, node.step)]
        return self.call(slice, *map(self.expression, bounds))

    def on_Tuple(self, node: ast.Tuple) -> Value:
        first, items = self.spread(node.elts)
        return after(first, tuple_of(items))

    def on_List(self, node: ast.List) -> Value:
        return calls.new_list(self, [self.expression(one) for one in node.elts])

    def on_Set(self, node: ast.Set) -> Value:
        return self.call(containers.set_of, tuple_of([self.expression(one) for one in node.elts]))

    def on_Dict(self, node: ast.Dict) -> Value:
        if None in node.keys:
            raise Refusal("jit cannot compile `**` in a dict. Copy the dict, and set its items.")
        pairs = zip(node.keys, node.values, strict=True)
        items = [tuple_of([self.expression(key), self.expression(one)]) for key, one in pairs]  # type: ignore[arg-type]
        keys = [getattr(key, "value", None) for key in node.keys]
        values = [item.parts[1] for item in items if item.parts]
        if containers.are_settings(keys, [value.type.kind for value in values]):
            return self.call(containers.settings_of, *items)
        return self.call(dict, *([tuple_of(items)] if items else []))

    def on_BinOp(self, node: ast.BinOp) -> Value:
        left = self.expression(node.left)
        right = self.expression(node.right)
        is_whole = getattr(left.type, "sort", None) is int and isinstance(left.type, types.Number)
        if isinstance(node.op, ast.Pow) and is_whole and looks_negative(node.right):
            left = self.cast(left, types.Number(float, left.type.numpy))  # type: ignore[attr-defined]
        return operators.binary(self, node.op, left, right)

    def on_Compare(self, node: ast.Compare) -> Value:
        left = self.expression(node.left)
        return operators.binary(self, node.ops[0], left, self.expression(node.comparators[0]))

    def on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return operators.negation(self.condition(node.operand))
        return operators.unary(self, node.op, self.expression(node.operand))

    def condition(self, node: ast.expr) -> Value:
        """Only its truth counts, so the parts of an `and` need not share a type."""
        if isinstance(node, ast.BoolOp):
            return self.short_circuit(node.op, node.values, self.condition)
        return operators.truth(self, self.expression(node))

    def on_BoolOp(self, node: ast.BoolOp) -> Value:
        return self.short_circuit(node.op, node.values, self.expression)

    def short_circuit(self, operator: ast.boolop, nodes: list[ast.expr], translate: Any) -> Value:
        value: Value = translate(nodes[0])
        if len(nodes) == 1:
            return value
        first, (value,) = self.hold(value)
        test = operators.truth(self, value)

        def rest() -> Value:
            return self.short_circuit(operator, nodes[1:], translate)

        def itself() -> Value:
            if translate == self.condition:
                return constant(isinstance(operator, ast.Or))
            return self.present(value) if isinstance(operator, ast.Or) else value

        branches = (itself, rest) if isinstance(operator, ast.Or) else (rest, itself)
        return after(first, self.either(test, *branches))

    def on_IfExp(self, node: ast.IfExp) -> Value:
        test = self.condition(node.test)
        return self.either(
            test, lambda: self.expression(node.body), lambda: self.expression(node.orelse)
        )

    def either(self, test: Value, yes: Any, no: Any) -> Value:
        if test.known is not None:
            return after([test], yes() if test.known else no())
        before = self.locals
        outcomes = []
        values = []
        for branch in (yes, no):
            self.locals = dict(before)
            try:
                values.append(branch())
            except (Refusal, Unknown) as obstacle:  # the other branch may supply what it lacks
                self.note(obstacle)
            outcomes.append(self.locals)
        self.locals = merged(*outcomes) or {}
        if not values:
            raise Unknown
        type = types.join(values[0].type, values[-1].type)
        a, b = (self.cast(value, type).code for value in (values[0], values[-1]))
        return Value(f"({a} if {test.code} else {b})", type)

    def note(self, obstacle: Exception) -> None:
        """Keep it until the end of the pass. It counts only once no type can change any more."""
        if isinstance(obstacle, Refusal):
            reason = re.sub("^(?!jit|np)[a-z]", lambda first: first[0].upper(), str(obstacle))
            context = f"In {self.callee}: " if self.callee else ""
            self.program.refusals.append((self.place, context + reason))
        else:
            self.program.has_unknowns = True
        if self.is_users:
            self.callee = ""

    def spread(self, nodes: list[ast.expr]) -> tuple[list[Value], list[Value]]:
        """As `hold`, for values among which a starred tuple stands for its items."""
        if not any(isinstance(node, ast.Starred) for node in nodes):
            return [], [self.expression(node) for node in nodes]
        first: list[Value] = []
        values: list[Value] = []
        for node in nodes:
            value = self.expression(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not issubclass(value.type.kind, tuple):
                raise Refusal(NOT_COMPILED[ast.Starred])
            held, items = self.items(value) if isinstance(node, ast.Starred) else self.hold(value)
            first += held
            values += items
        return first, values

    def on_Call(self, node: ast.Call) -> Value:
        callee = self.expression(node.func)
        if callee.type == types.Static(super):
            return self.new_super([self.expression(one) for one in node.args])
        module = getattr(getattr(callee.type, "value", None), "__module__", None) or ""
        first, given = self.spread(
            [as_tuple(one) for one in node.args] if module == "numpy" else node.args
        )
        named = {}
        for keyword in node.keywords:
            value = self.expression(keyword.value)
            if keyword.arg is not None:
                named[keyword.arg] = value
            elif isinstance(value.type, types.Tuple) and len(value.type.names) == len(
                value.type.items
            ):
                held, items = self.items(value)
                first += held
                named |= dict(zip(value.type.names, items, strict=True))
            else:
                raise Refusal("jit cannot compile `**` in a call. Pass the arguments by name.")
        return after(first, self.call(callee, *given, **named))

    def new_super(self, given: list[Value]) -> Value:
        if not given:
            receiver = self.read_local(self.scope.__code__.co_varnames[0])
            given = [members.read_outer(self, "__class__"), receiver]
        start, receiver = given
        if not isinstance(receiver.type, types.Node) or not isinstance(start.type, types.Static):
            raise Refusal("jit compiles super() only in an ordinary method.")
        return Value(receiver.code, members.Super(receiver.type, start.type.value))


def as_tuple(node: ast.expr) -> ast.expr:
    """To NumPy a list is as good as a tuple, which may mix types and costs nothing to make."""
    if isinstance(node, ast.List) and 0 < len(node.elts) <= 16:
        return ast.Tuple(node.elts, ast.Load())
    return node


def looks_negative(exponent: ast.expr) -> bool:
    """Python makes `2 ** -k` a float. Any other negative power of an int raises when it runs."""
    if isinstance(exponent, ast.BinOp):
        from_constant = isinstance(exponent.op, ast.Sub) and isinstance(exponent.left, ast.Constant)
        return from_constant or looks_negative(exponent.left)
    return isinstance(exponent, ast.UnaryOp) and isinstance(exponent.op, ast.USub)

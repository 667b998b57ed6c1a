"""Translates a run's code in passes until its types settle, and keeps the result on disk."""

import dataclasses
import functools
import hashlib
import io
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from bandit_envs.engine.compiler import COMPILING, TOOLCHAIN, cache_folder
from bandit_envs.translation import types
from bandit_envs.translation.errors import JitError, Place, Refusal, Unknown
from bandit_envs.translation.language.statements import Function
from bandit_envs.translation.state.crossing import crossing_text
from bandit_envs.translation.state.describing import Description
from bandit_envs.translation.target.program import Program, nodes_in
from bandit_envs.translation.types import ITEM, Node, Type
from bandit_envs.translation.values import Value

MOST_PASSES = 50
NO_TYPES = None, "jit cannot work out the types in this code."
IN_MEMORY: dict[Any, Translation] = {}

Step = Callable[[Any, int, int, Any], None]  # step(root, t, the run's column, shared arrays)
Reason = tuple[Place | None, str]


class Steps(NamedTuple):
    """What is to be done to a run. A refusal of an optional step matters only if it is used."""

    required: Sequence[Step]
    optional: Sequence[Step] = ()
    explain: Any = None  # explain(error, t, column, shared) may raise a better error

    def number_of(self, step: Step) -> int:
        return [*self.required, *self.optional].index(step)


@dataclasses.dataclass(eq=False)
class Translation:
    """All that is needed to play a run.

    Attributes:
        refused: Why a step could not be translated, by its number.
        definitions: The text of each, by its name.
        play, cross: The names of the two functions that Python calls.
        root, run: The types of the object whose methods are compiled, and of its variables.
        nodes: The types of all the lists and objects, in the order in which `cross` numbers them.
    """

    refused: dict[int, Reason]
    definitions: dict[str, str] = dataclasses.field(default_factory=dict)
    play: str = ""
    cross: str = ""
    root: Any = None
    run: Any = None
    nodes: list[Node] = dataclasses.field(default_factory=list)
    places: list[Place | None] = dataclasses.field(default_factory=list)

    def require(self, number: int) -> None:
        if number in self.refused:
            place, reason = self.refused[number]
            raise JitError(f"jit cannot compile {place}\n{reason}" if place else reason)


def translated(description: Description, steps: Steps, shared: Any) -> Translation:
    shared_type = description.type_of(shared)
    spelt = description.spell((shared_type, *map(types.Static, [*steps[0], *steps[1]])), {})
    ours = our_code(), code_of(steps.required[0])
    digest = hashlib.sha256(repr((description.key(), spelt, ours)).encode()).hexdigest()
    # A translation names the user's classes and lines, so it belongs to these very objects.
    key = digest, *(getattr(one, "__code__", one) for one in description.code)
    key += tuple(id(one) for one in key[1:])  # equal code can stand in different places
    with COMPILING:
        if key not in IN_MEMORY:
            path = cache_folder() / f"{digest[:32]}.translation"
            IN_MEMORY[key] = load(path, description) or translate(description, steps, shared_type)
            if not path.exists() and IN_MEMORY[key].play:
                save(path, description, IN_MEMORY[key])
        translation = IN_MEMORY[key]
    for number in range(len(steps.required)):
        translation.require(number)
    return translation


@functools.cache
def our_code() -> str:
    """A digest of the translator, and of the modules whose functions it reads."""
    root = Path(__file__).parents[1]
    files = [*sorted((root / "translation").rglob("*.py")), *sorted((root / "core").glob("*.py"))]
    files += [root / "rules.py", root / "engine" / "maths.py", root / "engine" / "randomness.py"]
    contents = [TOOLCHAIN, np.__version__.encode(), *(file.read_bytes() for file in files)]
    return hashlib.sha256(b"".join(contents)).hexdigest()


@functools.cache
def code_of(step: Step) -> bytes:
    return hashlib.sha256(Path(step.__code__.co_filename).read_bytes()).digest()


def translate(description: Description, steps: Steps, shared: Type) -> Translation:
    program = Program(description)
    description.run.layout.used.add("line")
    before = None
    for _ in range(MOST_PASSES):
        program.begin_pass()
        calls, refused = one_pass(program, steps, shared)
        roots = description.type, description.run, *program.sites.values()
        now = description.spell((*roots, *program.remembered.values(), len(program.arrays)), {})
        reasons = [refused[number] for number in range(len(steps.required)) if number in refused]
        reasons.sort(key=lambda reason: reason == NO_TYPES)  # which only follows from the others
        is_stuck = not program.has_unknowns or (reasons and reasons[0] != NO_TYPES)
        if now == before and (is_stuck or not fill_empty_lists(roots)):
            break
        before = now
    else:
        reasons = [(None, "The types in this code never settle. Keep each variable to one.")]
    if reasons:
        return Translation({0: reasons[0]})
    return finished(program, calls, refused)


def one_pass(
    program: Program, steps: Steps, shared: Type
) -> tuple[dict[int, str], dict[int, Reason]]:
    calls = {}
    refused: dict[int, Reason] = {}
    given = [Value("root", program.description.type), Value("t", types.INT)]
    given += [Value("column", types.INT), Value("shared", shared)]
    any_unknowns = False
    for number, step in enumerate([*steps.required, *steps.optional]):
        assert isinstance(step, FunctionType)
        program.refusals = []
        program.has_unknowns = False
        frame = Function(program, step)
        try:
            calls[number] = frame.call(step, *given).code
            program.numba_type(program.description.type)  # it may lead back to itself
        except (Refusal, Unknown) as obstacle:
            frame.note(obstacle)
        if program.refusals or program.has_unknowns:
            refused[number] = next(iter(program.refusals), NO_TYPES)
        any_unknowns |= program.has_unknowns
    program.has_unknowns = any_unknowns
    return {number: call for number, call in calls.items() if number not in refused}, refused


def fill_empty_lists(roots: Sequence[Type]) -> bool:
    """A list that nothing is ever put into may as well be one of floats."""
    seen: list[Node] = []
    lists = [node for root in roots for node in nodes_in(root, seen) if types.is_list(node)]
    empty = [node for node in lists if ITEM not in node.layout.fields]
    for node in empty:
        node.widen(ITEM, types.FLOAT)
    return bool(empty)


def finished(program: Program, calls: dict[int, str], refused: dict[int, Reason]) -> Translation:
    root = program.description.type
    run = program.description.run
    seen: list[Node] = []
    nodes = [*nodes_in(run, seen), *nodes_in(root, seen)]
    lines = [
        "def THIS(words, t):",
        "step, runs, reached, shared = arguments(words)",
        "for row in range(len(runs)):",
        "    reached[0] = row",
        "    column = runs[row, 0]",
        f"    run = node_at(runs[row, 1], {program.numba_type(run)})",
        f"    root = node_at(runs[row, 2], {program.numba_type(root)})",
        "    pool = runs[row, 3]",
        *(f"    if step == {number}: {call}" for number, call in calls.items()),
    ]
    play = program.define("play", "\n    ".join(lines))
    cross = program.define("cross", crossing_text(program, nodes))
    for node in nodes:  # the rest can hold anything, which need not survive pickling
        if not types.is_list(node):
            fields = node.layout.fields
            node.layout.fields = {name: fields[name] for name in node.layout.used & fields.keys()}
    definitions = program.needed_by(f"{play} {cross}")
    return Translation(refused, definitions, play, cross, root, run, nodes, list(program.places))


def save(path: Path, description: Description, translation: Translation) -> None:
    """The user's code goes by its number in the description. A checksum comes first."""

    class Saver(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> int | None:
            return description.numbers.get(id(item))

    file = io.BytesIO()
    Saver(file).dump(translation)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(file.getvalue()).digest() + file.getvalue())


def load(path: Path, description: Description) -> Translation | None:
    class Loader(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return description.code[number]

    with suppress(OSError):
        saved = path.read_bytes()
        if saved[:32] == hashlib.sha256(saved[32:]).digest():
            return Loader(io.BytesIO(saved[32:])).load()  # type: ignore[no-any-return]
        path.unlink()
    return None

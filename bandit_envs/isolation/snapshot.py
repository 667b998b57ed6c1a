"""A user's objects and all the state that their code can reach, as they stood at one moment."""

import contextlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bandit_envs.inspection.origins import package_of
from bandit_envs.isolation.freezing import Blank, Freezer, Thawer, is_code
from bandit_envs.isolation.isolated import TURN, Isolated
from bandit_envs.isolation.variables import UNSET, UsersCode, Variable
from bandit_envs.isolation.views import shared_blocks


class Snapshot:
    """Makes any number of copies of `roots`, each with its own variables and generators.

    Args:
        roots: The objects to copy.
        shared: Objects among them that no run changes, and that the copies may share.

    Attributes:
        generators: The originals of the random generators that were found.
        objects: The originals of all the other objects that were copied.
        logs: The variables that are only ever added to, which are not copied.
        torch_dtype: PyTorch's default type, if the code uses PyTorch.
    """

    def __init__(self, roots: Sequence[Any], shared: Sequence[Any] = ()) -> None:
        self.n_roots = len(roots)
        with TURN:
            freezer = Freezer(shared)
            code = self.freeze(roots, freezer)
            if blocks := shared_blocks(freezer.arrays):
                freezer = Freezer(shared, blocks)
                code = self.freeze(roots, freezer)
        if "torch" in map(package_of, code.names.imported):
            with contextlib.suppress(ImportError):  # its generator must exist before it is seeded
                importlib.import_module("torch")
        self.assigned = code.names.assigned
        self.classes = code.classes
        self.frozen = freezer.file.getvalue()
        self.table = freezer.table
        self.lent = freezer.lent
        self.generators = freezer.generators
        self.objects = freezer.objects
        self.logs = [one for one in code.variables() if one.name in code.names.logs]
        torch = sys.modules.get("torch")
        self.torch_dtype = torch.get_default_dtype() if torch and uses(code, torch) else None

    def freeze(self, roots: Sequence[Any], freezer: Freezer) -> UsersCode:
        code = UsersCode({package_of(getattr(root, "__module__", None)) for root in roots})
        self.constants: dict[Variable, Any] = {}
        self.copied: list[Variable] = []
        for number, root in enumerate(roots):
            freezer.add(str(number), root, lending=False)
        self.add_variables(freezer, code)
        return code

    def add_variables(self, freezer: Freezer, code: UsersCode) -> None:
        """Values lead to code and code to variables, so go on until nothing new turns up."""
        known: set[Variable] = set()
        while True:
            for item in filter(is_code, freezer.table):
                code.meet(item)
            logs = code.names.logs
            new = [one for one in code.variables() if one not in known and one.name not in logs]
            if not new:
                return
            known.update(new)
            for variable in new:
                value = variable.get()
                if is_code(value):
                    code.meet(value)
                    if variable.name in code.names.assigned:
                        self.constants[variable] = value
                elif is_constant(value):
                    self.constants[variable] = value
                else:
                    self.copied.append(variable)
                    freezer.add(variable.name, value, lending=True)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"generators": [], "objects": []}  # another process needs no originals

    @property
    def streams(self) -> list[Any]:
        """The iterators and input files that could not be copied, and that a run uses up."""
        iterators = [item for item in self.table if isinstance(item, Iterator)]
        return [one for one in iterators if getattr(one, "mode", "r") in ("r", "rb")]

    def copy(self, key: int, logging: bool = True) -> Isolated:
        """A copy whose generators are seeded from `key`. Unless `logging`, logs get nothing."""
        thawer = Thawer(self.frozen, self.table, self.lent, key)
        try:
            roots = [thawer.load() for _ in range(self.n_roots)]
            values = {variable: thawer.load() for variable in self.copied}
        except Exception as error:
            error.add_note(
                "This came of copying an object for a run. Make it in start(), or round 0."
            )
            raise
        if not logging:
            values |= dict.fromkeys(self.logs, Bin())
        for variable, value in self.constants.items():
            # In another process a module has been imported afresh, without the user's settings.
            if variable.name in self.assigned or variable.get() is not value:
                values[variable] = value
        places = [i for i, item in enumerate(self.table) if isinstance(item, Blank)]
        return Isolated(roots, values, self.classes, [thawer.table[i] for i in places])


class Bin:
    """Takes the place of a log, and keeps nothing."""

    def append(self, entry: Any) -> None:
        pass

    extend = write = append


def uses(code: UsersCode, library: Any) -> bool:
    names = [
        getattr(item, "__module__", getattr(item, "__name__", "")) for item in code.met.values()
    ]
    return library.__name__ in map(package_of, [*map(str, names), *code.names.imported])


def is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(is_constant, value))
    plain = str | bytes | int | float | complex | range | np.number | np.bool_
    return value is None or value is UNSET or isinstance(value, plain)

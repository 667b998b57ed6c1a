"""What compiled Python code does with the names that it mentions."""

import dis
import functools
import itertools
from types import CodeType
from typing import NamedTuple

ASSIGNING = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "DELETE_GLOBAL", "DELETE_ATTR")
READING = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
LOGGING = ("append", "extend", "write")  # methods that tell their caller nothing of the past


class Names(NamedTuple):
    """Names of variables and attributes alike, in some code and the functions inside it."""

    globals: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    assigned: frozenset[str] = frozenset()
    appended_to: frozenset[str] = frozenset()
    imported: frozenset[str] = frozenset()

    def __or__(self, other: Names) -> Names:
        return Names(*(mine | theirs for mine, theirs in zip(self, other, strict=True)))

    @property
    def logs(self) -> frozenset[str]:
        """What is added to and never looked at, and so cannot change a run."""
        return self.appended_to - self.read


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    found: dict[str, set[str]] = {field: set() for field in Names._fields}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for step, following in itertools.pairwise(steps):
        if step.opname.endswith("_GLOBAL") or step.opname == "LOAD_NAME":
            found["globals"].add(step.argval)
        if step.opname in ASSIGNING:
            found["assigned"].add(step.argval)
        elif step.opname == "IMPORT_NAME":
            found["imported"].add(step.argval)
        elif step.opname in READING:
            logs = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in LOGGING
            found["appended_to" if logs else "read"].add(step.argval)
    names = Names(**{field: frozenset(members) for field, members in found.items()})
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= names_in(constant)
    return names

"""What `jit` says when it cannot compile some code, or when compiled code fails."""

import linecache
from pathlib import Path
from types import FunctionType
from typing import NamedTuple, NoReturn

BATCHES = (
    "If it cannot be done without, take off @jit; BatchAgent and BatchAdversary take any code."
)


class JitError(TypeError):
    """`jit` cannot compile this code so that it means what it does in Python."""


class Refusal(Exception):
    """One statement cannot be translated, given what is known of the types so far."""


class Unknown(Exception):
    """A statement needs a type that a later pass may find."""


class Place(NamedTuple):
    """A line of a user's, counted from the top of its function so that the function may move."""

    function: FunctionType
    offset: int

    @property
    def file(self) -> str:
        return self.function.__code__.co_filename

    @property
    def line(self) -> int:
        return self.function.__code__.co_firstlineno + self.offset

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.line).strip()
        where = f"{self.function.__qualname__} ({Path(self.file).name}, line {self.line})"
        return f"{where}:\n    {text}" if text else f"{where}:"

    def raise_here(self, error: Exception) -> NoReturn:
        """Raise `error` with this line in its traceback, which compiled code does not leave."""
        code = compile("raise error", self.file, "exec")
        blank = b"\xe8\x00" * (len(code.co_code) // 2)  # a line for each instruction, no columns
        name = self.function.__name__
        code = code.replace(co_firstlineno=self.line, co_name=name, co_linetable=blank)
        exec(code, {"error": error})
        raise AssertionError

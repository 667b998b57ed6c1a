"""A round is a list of stages that work on shared arrays; a program plays it many times."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bandit_envs.engine import native
from bandit_envs.engine.compiler import JIT, compiled_for

Run = Callable[[int, int], None]


class Stage:
    """The call `function(t, *arguments)` of a kernel, made in each `every`-th round.

    Arguments are ints, floats, arrays with the runs on the last axis, and NamedTuples of those.
    Stages that share an array take it inside one NamedTuple: joblib's pickler keeps a shared
    tuple shared, but would give each holder of a bare array its own copy.
    """

    compiled = JIT

    def __init__(self, function: Callable[..., None], *arguments: Any, every: int = 1) -> None:
        self.function = function
        self.arguments = arguments
        self.every = every

    def __reduce__(self) -> Any:  # leaves out the addresses, which mean nothing to a copy
        return functools.partial(type(self), every=self.every), (self.function, *self.arguments)

    def at_intervals(self, every: int) -> "Stage":
        return Stage(self.function, *self.arguments, every=every)

    @functools.cached_property
    def native_call(self) -> tuple[int, int, int]:
        words: list[int] = []
        layout = native.flatten(self.arguments, words)
        self._words = np.array(words, np.int64)
        return (
            native.entry_point(self.function, layout).address,
            self._words.ctypes.data,
            self.every,
        )

    def run(self, start: int, stop: int) -> None:
        """Run as plain Python, for a debugger."""
        for t in range(start, stop):
            if (t + 1) % self.every == 0:
                with np.errstate(all="ignore"):  # as when compiled: integers wrap, nothing warns
                    self.function(t, *self.arguments)


class PythonStage(Stage):
    """A stage that is never compiled, such as the call to a user's adversary."""

    compiled = False

    def run(self, start: int, stop: int) -> None:
        for t in range(start, stop):
            self.function(t, *self.arguments)


class Program:
    """Stages in order. `run(start, stop)` plays rounds `start` to `stop - 1`, counted from 0.

    Kernels check no bounds, so two threads must never run them on the same arrays. They therefore
    hold the GIL, unless the program is `threaded` and has its arrays to itself.
    """

    def __init__(self, stages: Iterable[Stage], threaded: bool = False) -> None:
        self.threaded = threaded
        self.stages = list(stages)

    def __reduce__(self) -> Any:
        return Program, (self.stages, self.threaded)

    @property
    def compiled(self) -> bool:
        return all(stage.compiled for stage in self.stages)

    @functools.cached_property
    def run(self) -> Run:
        pieces: list[Run] = []
        for compiled, stages in itertools.groupby(self.stages, lambda stage: stage.compiled):
            if compiled:
                calls = np.array([stage.native_call for stage in stages], np.int64)
                pieces.append(functools.partial(compiled_loop(self.threaded), calls))
            else:
                pieces += [stage.run for stage in stages]
        if len(pieces) == 1:
            return pieces[0]

        def interleave(start: int, stop: int) -> None:
            for t in range(start, stop):
                for piece in pieces:
                    piece(t, t + 1)

        return interleave


@functools.cache
def compiled_loop(threaded: bool) -> Any:
    dispatcher = compiled_for(native.run_rounds, native.RUN_ROUNDS, nogil=threaded)
    return dispatcher.get_overload(native.RUN_ROUNDS)  # the bare entry point skips type dispatch

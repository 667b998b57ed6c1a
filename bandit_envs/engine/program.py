"""A round is a list of stages that work on shared arrays; a program plays it many times."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from bandit_envs.engine import native
from bandit_envs.engine.compiler import JIT, OPTIONS, RAISING, compiled_for

Run = Callable[[int, int], None]


class Stage:
    """The call `function(t, *arguments)` of a kernel, made in each round.

    With `at`, it is made only in those rounds, which count from 1 and are in order.

    Arguments are ints, floats, arrays with the runs on the last axis, and NamedTuples of those.
    Stages that share an array take it inside one NamedTuple: joblib's pickler keeps a shared
    tuple shared, but would give each holder of a bare array its own copy.
    """

    compiled = JIT
    raises = False
    clock: Any = None  # an array of one int, which is then the t; the stage rests while it is -1
    at: Any = None

    def __init__(self, function: Callable[..., Any], *arguments: Any, at: Any = None) -> None:
        self.function = function
        self.arguments = arguments
        self.at = at

    def __reduce__(self) -> Any:  # leaves out the addresses, which mean nothing to a copy
        return functools.partial(type(self), at=self.at), (self.function, *self.arguments)

    def only_at(self, rounds: Any) -> Stage:
        return Stage(self.function, *self.arguments, at=rounds)

    @functools.cached_property
    def native_call(self) -> tuple[int, ...]:
        words: list[int] = []
        layout = native.flatten(self.arguments, words, one_apart=not self.raises)
        self._words = np.array(words, np.int64)
        clock = 0 if self.clock is None else self.clock.ctypes.data
        due = 0
        if self.at is not None:
            self._due = np.concatenate([self.at, native.NEVER], dtype=np.int64)
            due = self._due.ctypes.data
        return self.entry_address(layout), self._words.ctypes.data, due, native.HAS_RETURNED, clock

    def entry_address(self, layout: native.Layout) -> int:
        return native.entry_point(self.function, layout, self.raises)

    def run(self, start: int, stop: int) -> None:
        """Run as plain Python, for a debugger."""
        for t in range(start, stop):
            now = t if self.clock is None else int(self.clock[0])
            if (self.at is None or t + 1 in self.at) and now >= 0:
                with np.errstate(all="ignore"):  # as when compiled: integers wrap, nothing warns
                    self.function(now, *self.arguments)


class PythonStage(Stage):
    """A stage that is never compiled, such as the call to a user's adversary."""

    compiled = False

    def run(self, start: int, stop: int) -> None:
        for t in range(start, stop):
            self.function(t, *self.arguments)


class RaisingStage(Stage):
    """A compiled stage that may raise. Compiled code builds no messages, so Python explains."""

    raises = True

    def explain(self, error: Exception, t: int) -> NoReturn:
        raise error


class Check(RaisingStage):
    """If the kernel `test` raises, `refuse` gives the error from the same arguments."""

    def __init__(self, test: Any, refuse: Any, *arguments: Any) -> None:
        super().__init__(test, *arguments)
        self.refuse = refuse

    def __reduce__(self) -> Any:
        return Check, (self.function, self.refuse, *self.arguments)

    def run(self, start: int, stop: int) -> None:
        try:
            super().run(start, stop)
        except ValueError as error:
            self.explain(error, start)

    def explain(self, error: Exception, t: int) -> NoReturn:
        raise self.refuse(t, *self.arguments) from None


class Program:
    """Stages in order. `run(start, stop)` plays rounds `start` to `stop - 1`, counted from 0.

    Kernels check no bounds, so two threads must never run them on the same arrays. They therefore
    hold the GIL, unless the program is `threaded` and has its arrays to itself.
    """

    def __init__(self, stages: Iterable[Stage], threaded: bool = False) -> None:
        self.threaded = threaded
        self.stages = list(stages)
        self.failed_round: int | None = None  # in which a compiled stage raised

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
                pieces.append(self.compiled_piece(list(stages)))
            else:
                pieces += [stage.run for stage in stages]
        if len(pieces) == 1:
            return pieces[0]

        def interleave(start: int, stop: int) -> None:
            for t in range(start, stop):
                for piece in pieces:
                    piece(t, t + 1)

        return interleave

    def compiled_piece(self, stages: list[Any]) -> Run:
        calls = np.array([stage.native_call for stage in stages], np.int64)
        raises = any(stage.raises for stage in stages)
        loop: Any = functools.partial(compiled_loop(self.threaded, raises), calls)
        loop.stages = stages  # `calls` points into their memory, which must outlive the program

        def explained(start: int, stop: int) -> None:
            try:
                return loop(start, stop)  # type: ignore[no-any-return]
            except Exception as raised:
                error = raised.with_traceback(None)
            row = calls[:, native.ROUND].argmax()
            t = self.failed_round = int(calls[row, native.ROUND])
            calls[row, native.ROUND] = native.HAS_RETURNED
            stages[row].explain(error, t)

        return explained if raises else loop


@functools.cache
def compiled_loop(threaded: bool, raises: bool) -> Any:
    options = RAISING if raises else OPTIONS
    dispatcher = compiled_for(native.run_rounds, native.RUN_ROUNDS, threaded, options)
    return dispatcher.get_overload(native.RUN_ROUNDS)  # the bare entry point skips type dispatch

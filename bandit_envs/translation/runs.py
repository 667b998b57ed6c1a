"""Runs whose state is in compiled code, and the stages that play them."""

import functools
import warnings
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

import numba
import numpy as np

from bandit_envs.engine import native
from bandit_envs.engine.compiler import COMPILING, RAISING, cached, with_globals
from bandit_envs.engine.program import RaisingStage, Stage
from bandit_envs.translation.building import Step, Steps, Translation, our_code, translated
from bandit_envs.translation.errors import JitError
from bandit_envs.translation.state.crossing import Cross, Mirror
from bandit_envs.translation.state.describing import Description
from bandit_envs.translation.state.objects import Variables
from bandit_envs.translation.state.outlines import Outline
from bandit_envs.translation.target.program import NAMESPACE, define

ADVICE: dict[type, str] = {
    ZeroDivisionError: "Python's numbers raise this. For NumPy's inf or nan, use np.divide(a, b).",
    TypeError: "Compiled code says this where it meets None in place of a value.",
}


class Compiler:
    """Makes a `CompiledRun` of each of some roots, which mostly share one translation.

    Args:
        shared: The arrays that the steps work on.
        packages, ignored: As in `Description`.
    """

    def __init__(
        self, steps: Steps, shared: Any, packages: Collection[str], ignored: Collection[str] = ()
    ) -> None:
        self.steps = steps
        self.shared = shared
        self.packages = packages
        self.ignored = ignored
        self.outline: Outline | None = None

    def compile(self, root: Any) -> CompiledRun:
        if self.outline is None or not self.outline.fits(root):
            description = Description(root, self.packages, self.ignored)
            outline = Outline(description)
            self.translation = translated(description, self.steps, self.shared)
            self.outline = outline
        return CompiledRun(root, self.outline.variables, self.steps, self.translation)


class CompiledRun:
    """`root`, and the variables that its code names, carried into compiled code as they are now."""

    def __init__(
        self, root: Any, variables: Variables, steps: Steps, translation: Translation
    ) -> None:
        self.variables = variables
        self.steps = steps
        self.translation = translation
        self.mirror = Mirror(crossing_function(translation), translation.nodes)
        self.run_address = self.mirror.carry_in(variables, translation.run)
        self.root_address = self.mirror.carry_in(root, translation.root)
        self.addresses = self.run_address, self.root_address, self.mirror.pool.ctypes.data

    def catch_up(self) -> None:
        """Bring the Python objects and variables up to date."""
        translation = self.translation
        roots = {self.run_address: translation.run, self.root_address: translation.root}
        self.mirror.carry_out(roots)

    def offers(self, step: Step) -> bool:
        return self.steps.number_of(step) not in self.translation.refused

    def raise_at_line(self, error: Exception) -> NoReturn:
        if advice := ADVICE.get(type(error)):
            error.add_note(advice)
        variables = self.mirror.read(self.run_address, self.translation.run, lambda *_: None)
        if place := self.translation.places[variables["line"]]:
            place.raise_here(error)
        raise error


@functools.cache
def crossing_function(translation: Translation) -> Cross:
    with COMPILING:
        define(translation.definitions)
        return compiled_crossing(translation.cross)


@functools.cache
def compiled_crossing(name: str) -> Cross:
    signature = (numba.types.int64,) * 4
    decorator = functools.partial(numba.njit, signature)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        compiled = cached(decorator, NAMESPACE[name], name + our_code(), RAISING)
    return compiled.get_overload(signature)  # type: ignore[no-any-return]


@functools.cache
def entry_point(name: str, layout: native.Layout) -> int:
    try:
        with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
            entry = with_globals(NAMESPACE[name], **NAMESPACE, arguments=native.reader_of(layout))
            return native.address_of(entry, layout, name + our_code())
    except Exception as error:
        failure = JitError(
            "jit translated this code, but Numba did not accept the translation. That is a fault "
            "of ours: please report it, and take off @jit meanwhile."
        )
        failure.numbas_error = error  # type: ignore[attr-defined]
        raise failure from None


class StepStage(RaisingStage):
    """One step of some runs that share a translation, in the columns that `runs` gives them."""

    def __init__(
        self, runs: dict[int, CompiledRun], step: Step, shared: Any, at: Any = None
    ) -> None:
        self.columns = list(runs)
        self.runs: list[CompiledRun] = list(runs.values())
        self.translation: Translation = self.runs[0].translation
        number = self.runs[0].steps.number_of(step)
        self.translation.require(number)
        rows = [(column, *run.addresses) for column, run in runs.items()]
        self.reached = np.zeros(1, np.int64)
        super().__init__(step, number, np.array(rows, np.int64), self.reached, shared, at=at)

    def entry_address(self, layout: native.Layout) -> int:
        with COMPILING:
            return entry_point(self.translation.play, layout)

    def column(self) -> int:
        """That of the run which was played last."""
        return self.columns[int(self.reached[0])]

    def explain(self, error: Exception, t: int) -> NoReturn:
        run = self.runs[int(self.reached[0])]
        if run.steps.explain:
            run.steps.explain(error, t, self.column(), self.arguments[-1])
        run.raise_at_line(error)


def groups_of(runs: Sequence[CompiledRun]) -> list[dict[int, CompiledRun]]:
    """Runs whose states differ in type each play their own translation, whatever their batch."""
    groups: dict[int, dict[int, CompiledRun]] = {}
    for column, run in enumerate(runs):
        groups.setdefault(id(run.translation), {})[column] = run
    return list(groups.values())


def stages_for(runs: Sequence[CompiledRun], step: Step, shared: Any, at: Any = None) -> list[Stage]:
    return [StepStage(group, step, shared, at) for group in groups_of(runs)]

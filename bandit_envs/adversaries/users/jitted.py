"""Plays a user's adversary under `@jit`."""

import functools
from typing import Any, NoReturn

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import AdversaryStages
from bandit_envs.adversaries.functions import LossFunctions
from bandit_envs.adversaries.users import seat
from bandit_envs.adversaries.users.calls import Attribute, Call, Constant
from bandit_envs.adversaries.users.means import holding_to_means
from bandit_envs.adversaries.users.runs import arm_outside, copies_of
from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Program, PythonStage, Stage, Stream, stream
from bandit_envs.isolation.copies import Partial
from bandit_envs.isolation.watching import OPENING
from bandit_envs.rules import Rules
from bandit_envs.translation.errors import JitError
from bandit_envs.translation.marking import packages_of
from bandit_envs.translation.runs import CompiledRun, Compiler, StepStage, groups_of
from bandit_envs.translation.state.objects import named_tuple

MOST_ASKED = 4096  # rounds whose convex losses are evaluated in one call
LOOK_EVERY = 64  # rounds, after the opening, for changes that other code has made


class JitRuns:
    """Each run's own copy of the user's code and state, carried into compiled code."""

    def __init__(
        self,
        deal: Call,
        means: Call | None,
        rules: Rules,
        keys: Keys,
        action: Action,
        dealt: Losses,
    ) -> None:
        self.rules = rules
        self.adaptive = deal.takes("actions")
        self.has_means = means is not None
        self.packages = packages_of(deal.function)
        self.copies = copies_of(deal, means, rules, keys)
        first = rules.actions.rows_of(action)
        self.seats = []
        for own, key in zip(self.copies.runs, stream(keys, Stream.LOSSES).tolist(), strict=True):
            calls = bound(deal, own.roots[0]), means and bound(means, own.roots[1])
            past = np.zeros((16, *first.shape[1:]), first.dtype)
            self.seats.append(seat.Seat(*calls, np.random.default_rng(key), rules, past))
        vectors = zeros(rules.size), zeros(MOST_ASKED), zeros(rules.size)
        question = seat.Question(zeros(3, dtype=np.int64), *vectors, zeros(1, dtype=np.int64))
        expected = Losses.empty(rules.size, len(keys))
        self.shared = seat.Shared(dealt, expected, action, *rules.allowed_losses, question)

    @functools.cached_property
    def groups(self) -> list[dict[int, CompiledRun]]:
        steps = seat.ADAPTIVE if self.adaptive else seat.OBLIVIOUS
        compiler = Compiler(steps, self.shared, self.packages)
        pairs = zip(self.copies.runs, self.seats, strict=True)
        return groups_of([own.call(compiler.compile, one) for own, one in pairs])

    def __getstate__(self) -> dict[str, Any]:
        for group in vars(self).get("groups", ()):
            for column, run in group.items():
                self.copies.runs[column].call(run.catch_up)
        return {name: value for name, value in vars(self).items() if name != "groups"}

    def step(self, step: Any) -> list[Stage]:
        return [AdversaryStage(self, step, number) for number in range(len(self.groups))]

    def stages(self, dealt: Losses) -> AdversaryStages:
        rules = self.rules
        watch = self.step(seat.watch) if self.adaptive else []
        functions = CompiledLosses(self, seat.answer_for_losses) if rules.convex else None
        stages = AdversaryStages(
            self.step(seat.deal), None, watch, functions, by_hand=self.guards()
        )
        if not self.has_means:
            return stages
        expected = self.shared.expected
        expect = self.step(seat.expect)
        mean_functions = CompiledLosses(self, seat.answer_for_means) if rules.convex else None
        if mean_functions:
            expect.append(PythonStage(mean_functions.evaluate, expected, self.shared.action))
        expect += holding_to_means(rules, dealt, expected)
        return stages._replace(expected=expected, expect=expect, mean_functions=mean_functions)

    def guards(self) -> list[Stage]:
        run = next(iter(self.groups[0].values()))
        used = map(run.variables.by_field.get, run.translation.run.layout.used)
        shared = [one for one in used if one and one not in self.copies.runs[0].values]
        self.constants = [(one, one.get()) for one in shared if is_plain(one.get())]
        self.constants = [pair for pair in self.constants if pair[0].kind != "default"]
        has_state = self.constants or self.copies.watch.is_active
        return [PythonStage(self.refuse_changes)] if has_state else []

    def refuse_changes(self, t: int) -> None:
        """Plain Python would see what the user's own loop changes, and compiled code cannot."""
        watch = self.copies.watch
        if t < OPENING or t % LOOK_EVERY == 0 or t == self.copies.horizon - 1:
            watch.look(t, thoroughly=t & (t - 1) == 0 or t == self.copies.horizon - 1)
        changed = [one for one, value in self.constants if one.get() != value and value == value]
        for variable in [*watch.live, *changed]:
            raise JitError(
                f"The adversary uses `{variable.name}`, which other code changed during this "
                "episode, and compiled code took its value at reset. Change it between episodes, "
                "or take off @jit."
            )


def is_plain(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float | np.number)


def bound(call: Call, function: Any) -> seat.Bound:
    """`function` is a run's own copy of `call.with_options()`."""
    fixed: tuple[Any, ...] = ()
    options: dict[str, Any] = {}
    while isinstance(function, Partial | functools.partial):
        partial = function if isinstance(function, Partial) else Partial(function)
        function = partial.function
        fixed = (*partial.arguments, *fixed)
        options = partial.keywords | options
    if isinstance(function, Constant):
        fixed = (function.values,)
        function = seat.itself
    elif isinstance(function, Attribute):
        fixed = function.holder, function.name
        function = getattr
    return seat.Bound(
        function, fixed, call.positional, named_tuple(call.named), named_tuple(options)
    )


class AdversaryStage(StepStage):
    """It waits for its first round to find its runs, since a copy of the env makes them anew."""

    def __init__(self, owner: JitRuns, step: Any, group: int) -> None:
        self.owner = owner
        self.function = step
        self.group = group

    def __reduce__(self) -> Any:
        return AdversaryStage, (self.owner, self.function, self.group)

    @functools.cached_property
    def native_call(self) -> tuple[int, ...]:
        super().__init__(self.owner.groups[self.group], self.function, self.owner.shared)
        return super().native_call

    def explain(self, error: Exception, t: int) -> NoReturn:
        if str(error) == seat.OUTSIDE:
            shared = self.owner.shared
            what, row = (
                ("losses", shared.dealt)
                if self.function is seat.deal
                else ("means", shared.expected)
            )
            values = checks.finite(f"The adversary's {what}", row.values[:, self.column()])
            raise arm_outside(self.owner.rules, t, what, values) from None
        super().explain(error, t)


class CompiledLosses(LossFunctions):
    """Convex losses that stay in compiled code, where any number of them are evaluated at once."""

    def __init__(self, owner: JitRuns, step: Any) -> None:
        super().__init__(owner.rules, len(owner.seats))
        self.question = owner.shared.question
        self.program = Program(owner.step(step))

    def at(self, run: int, rounds: range, w: Floats) -> tuple[Any, Floats | None]:
        question = self.question
        question.point[:] = w
        values = []
        gradient = np.zeros(len(w))
        for first in rounds[::MOST_ASKED]:
            count = min(rounds.stop - first, MOST_ASKED)
            question.asked[:] = run, first, count
            question.has_gradient[0] = 0
            self.program.run(0, 1)
            values.append(question.values[:count].copy())
            gradient += question.gradient
        found = checks.finite("The adversary's loss", np.concatenate(values))
        return found, checks.finite("The gradient", gradient) if question.has_gradient[0] else None

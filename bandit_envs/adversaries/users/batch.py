"""A user's adversary that deals to a whole batch of runs in one call."""

import copy
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import AdversaryStages
from bandit_envs.adversaries.users.calls import Call
from bandit_envs.adversaries.users.means import holding_to_means
from bandit_envs.adversaries.users.runs import arm_outside, copies_of
from bandit_envs.arrays import Keys, as_numpy
from bandit_envs.core import Action, Losses
from bandit_envs.engine import PythonStage, Stream, stream
from bandit_envs.engine.batch_generator import BatchGenerator
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.rows import BATCH_SIZE, Padding, foreign_generator
from bandit_envs.rules import Rules
from bandit_envs.translation.marking import MIXINS


class BatchAdversary:
    """Subclass this to deal the losses of arms to many runs at once, with runs on the first axis.

    Write `deal`, and `start` if there is state. A method `watch(self, actions)` is shown each
    round's arms once they are played, and makes the adversary adaptive. A method `means(self, t)`
    declares the means of the round just dealt. The constructor's arguments are its options.

    Attributes:
        loss_bounds: (low, high), which no loss leaves.
        batch_size: How many rows the arena gives it.
        rules, runs, rng: The game's `Rules`, the number of rows, and a generator whose every row
            comes from that run's own stream. They are ready from `start` on.
    """

    loss_bounds: tuple[float, float] = (0.0, 1.0)
    batch_size = BATCH_SIZE
    rules: Rules
    runs: int
    rng: BatchGenerator

    def start(self) -> None:
        """Set up for a new episode."""

    def deal(self, t: int) -> Any:
        """Return the losses of round t, counted from 0, with shape (runs, arms)."""
        raise NotImplementedError(f"{type(self).__name__} must define deal(self, t).")


class BatchRuns:
    """One copy of a `BatchAdversary`, for all the runs. It has at least `rows` rows."""

    def __init__(
        self, deal: Call, means: Call | None, rules: Rules, keys: Keys, action: Action, rows: int
    ) -> None:
        self.deal_call = deal
        self.means_call = means
        self.rules = rules
        self.action = action
        self.padding = Padding(len(keys), rows)
        self.rng = BatchGenerator(self.padding.filled(stream(keys, Stream.LOSSES)))
        self.copies = copies_of(deal, means, rules, keys[:1])
        (self.own,) = self.copies.runs
        self.adversary = self.own.roots[0].__self__

    def stages(self, dealt: Losses) -> AdversaryStages:
        watch = [PythonStage(self.watch)] if hasattr(self.adversary, "watch") else []
        stages = AdversaryStages([PythonStage(self.deal, dealt)], watch=watch)
        if self.means_call is None:
            return stages
        expected = Losses.empty(*dealt.values.shape)
        checking = holding_to_means(self.rules, dealt, expected)
        return stages._replace(
            expected=expected, expect=[PythonStage(self.expect, expected), *checking]
        )

    def call(self, t: int, function: Any, *arguments: Any) -> Any:
        """Call the user's code. At powers of two, see that it leaves other generators alone."""
        self.rng.next_step()
        before = None if t & (t - 1) else states_of(self.own.generators)
        result = function(*arguments)
        if before and (before != states_of(self.own.generators) or self.copies.draws_globally[0]):
            raise foreign_generator(type(self.adversary).__name__)
        return result

    def deal(self, t: int, dealt: Losses) -> None:
        if t == 0:
            self.adversary.rules = copy.deepcopy(self.rules)
            self.adversary.runs = self.rng.runs
            self.adversary.rng = self.rng
            self.call(t, self.own.call, self.adversary.start)
        (given,) = self.call(t, self.copies.call, t, [([t], {})])
        dealt.values[:] = self.checked(t, "losses", as_numpy(given)).T

    def expect(self, t: int, expected: Losses) -> None:
        assert self.means_call is not None
        positional, named = self.means_call.arguments({"t": t, "rules": self.adversary.rules})
        given = as_numpy(self.own.call(self.own.roots[1], *positional, **named))
        if given.shape == (self.rules.size,):  # the same for every run
            given = np.broadcast_to(given, (self.rng.runs, self.rules.size))
        expected.values[:] = self.checked(t, "means", given).T

    def watch(self, t: int) -> None:
        played = self.padding.filled(self.rules.actions.rows_of(self.action))
        self.call(t, self.own.call, self.adversary.watch, played)

    def checked(self, t: int, what: str, given: Any) -> Any:
        shape = self.rng.runs, self.rules.size
        values = checks.finite(f"The adversary's {what}, a row to a run,", given, shape)
        values = self.padding.real(values, type(self.adversary).__name__)
        if not checks.within(values.ravel(), *self.rules.allowed_losses):
            raise arm_outside(self.rules, t, what, values)
        return values


MIXINS[BatchAdversary] = "is a BatchAdversary, which is the alternative to jit. Use one of the two."

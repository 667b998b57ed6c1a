"""What an adversary is."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.functions import LossFunctions
from bandit_envs.arrays import Ints, Keys, zeros
from bandit_envs.core import Action, Losses, LossFamily, PlayerView
from bandit_envs.engine import Stage, kernel
from bandit_envs.rules import Rules

MAX_PHASES = 10**5


class AdversaryStages(NamedTuple):
    """An adversary at work on one batch of runs."""

    deal: Sequence[Stage]  # fill the dealt row; they never see the action
    expected: Losses | None = None  # the row's mean, where it is known
    watch: Sequence[Stage] = ()  # after the round, an adaptive adversary notes the action
    functions: LossFunctions | None = None  # convex losses that are a user's functions
    expect: Sequence[Stage] = ()  # fill `expected` after the round, if a ledger needs it
    mean_functions: LossFunctions | None = None  # the means of `functions`
    by_hand: Sequence[Stage] = ()  # before `deal`, wherever other code runs between the rounds


class Adversary:
    """A recipe for losses. Its state lives in the stages that it makes for each batch."""

    arms: ClassVar[bool] = True
    convex: ClassVar[bool] = False
    on_simplex = False
    in_any_units: ClassVar[bool] = False  # whether its losses can lie outside [0, 1]

    @classmethod
    def plays(cls, convex: bool) -> bool:
        return cls.convex if convex else cls.arms

    @property
    def members(self) -> list[Adversary]:
        """Those that may deal an episode. Only a mixture has any but itself."""
        return [self]

    @property
    def adaptive(self) -> bool:
        """Whether the losses depend on past actions."""
        return False

    @property
    def size(self) -> int | None:
        """The number of arms or coordinates, if the adversary fixes it."""
        return None

    @property
    def rounds(self) -> int | None:
        """The most rounds that the adversary can deal, if there is a limit."""
        return None

    @property
    def labels(self) -> tuple[str, ...]:
        return ()

    def declare(self, rules: Rules) -> dict[str, Any]:
        """Check that the game suits the adversary, and return the bounds to put in its Rules."""
        return {}

    def family(self, rules: Rules) -> LossFamily | None:
        """How a row becomes a convex loss."""
        return None

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        raise NotImplementedError

    def batch_rows(self, rules: Rules) -> int:
        """For Python that deals to a batch in one call, how many runs that should hold; else 0."""
        return 0

    def identity(self) -> Any:
        """What decides its losses, for telling it from another."""
        return self

    def count_experts(self, rules: Rules) -> int:
        """How many give advice. By default expert i always advises arm i."""
        return rules.size

    @property
    def expert_labels(self) -> tuple[str, ...]:
        return ()

    def advising(self, rules: Rules, keys: Keys, view: PlayerView) -> list[Stage]:
        """The stages that put round t's advice in the view, before the action is chosen."""
        view.advice[:] = np.eye(rules.size)[:, :, None]
        return []

    def options(self) -> dict[str, Any]:
        """What a sweep can vary, with the present values."""
        fields: Any = dataclasses.fields(self) if dataclasses.is_dataclass(self) else ()
        return {field.name: getattr(self, field.name) for field in fields if field.init}

    def with_options(self, **changes: Any) -> Any:
        """The same with other options, in any form that the `adversary` keyword takes."""
        return self.to_dict() | changes

    def check_sweep(self, over: str) -> None:
        """Raise if what it declares would go stale as this keyword of the game changes."""

    def title(self, *without: str) -> str:
        """Its name in a title, which must not show a value of the options `without`."""
        return str(self).partition("(")[0] if without else str(self)

    def keep_own_copies(self, *options: str) -> None:
        """Replace options that are arrays by plain lists, which the caller cannot change later."""
        for name in options:
            value = getattr(self, name)
            if value is not None and not isinstance(value, str):
                object.__setattr__(self, name, checks.finite(name, value).tolist())

    def to_dict(self) -> dict[str, Any]:
        """A dict that JSON can hold, which the `adversary` keyword also takes."""
        fields = dataclasses.asdict(self)  # type: ignore[call-overload]
        return {name: np.asarray(value).tolist() for name, value in fields.items()}

    def __str__(self) -> str:
        fields = self.to_dict()
        defaults = {field.name: field.default for field in dataclasses.fields(self)}  # type: ignore[arg-type]
        changed = [
            f"{name}={'[...]' if isinstance(value, list) else repr(value)}"
            for name, value in fields.items()
            if value != defaults[name]
        ]
        return str(fields["name"]) + (f"({', '.join(changed)})" if changed else "")


NAMED: dict[str, type[Adversary]] = {}
Named = TypeVar("Named", bound=type[Adversary])


@dataclass_transform(frozen_default=True, kw_only_default=True)
def named(name: str) -> Callable[[Named], Named]:
    """Make an adversary a frozen dataclass of its options, and offer it under `name`."""

    def register(kind: Named) -> Named:
        checks.unclaimed(name, kind, NAMED)
        kind.__annotations__ = {"name": str, **kind.__annotations__}
        setattr(kind, "name", dataclasses.field(default=name, init=False))  # noqa: B010
        NAMED[name] = dataclasses.dataclass(frozen=True, kw_only=True)(kind)
        return kind

    return register


class Clock(NamedTuple):
    """Follows a game through its phases."""

    starts: Ints  # each phase's first round, and then the horizon
    begun: Ints  # one number: how many phases have begun

    @classmethod
    def of(cls, starts: Any, horizon: int) -> Clock:
        return cls(np.append(np.asarray(starts, np.int64), horizon), zeros(1, dtype=np.int64))

    @classmethod
    def sharing(cls, lengths: Any, horizon: int) -> Clock:
        """Phases that divide the horizon in proportion to `lengths`."""
        ends = np.cumsum(lengths, dtype=np.float64)
        return cls.of(np.rint(np.append(0, ends[:-1]) * horizon / ends[-1]), horizon)


@kernel
def new_phase(clock: Clock, t: int) -> int:
    """The phase that begins in round t, or -1 if none does. Empty phases are passed over."""
    phase = -1
    while clock.begun[0] < len(clock.starts) - 1 and clock.starts[clock.begun[0]] <= t:
        phase = clock.begun[0]
        clock.begun[0] += 1
    return phase


def check_lengths(lengths: Any, count: int) -> None:
    checks.whole("The number of phases", count, 1, MAX_PHASES)
    if lengths is not None:
        shares = checks.finite("lengths", lengths, (count,))
        if shares.min() < 0 or shares.sum() <= 0:
            raise ValueError(f"lengths must be non-negative and not all 0, but got {lengths}.")

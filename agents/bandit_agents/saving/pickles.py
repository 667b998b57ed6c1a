"""Opens a reference agent that release 0.1.0 pickled, whose classes have since moved."""

import dataclasses
import os
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.compiled import REFERENCE
from bandit_agents.steps import Distribution
from bandit_envs.core import Ball, Box, Domain, Simplex
from bandit_envs.inspection.origins import package_of
from bandit_envs.rules import Rules

NUMPYS = ("ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar")
# What each of that release's records held, in order. Arrays keep these names in today's records.
FIELDS = {
    "Weights": ("totals", "floor", "eta"),
    "Walker": (None, "v", "u"),
    "Averages": ("pulls", "sums"),
    "Posterior": ("ones", "noughts"),
    "Scores": ("totals",),
    "AdaptiveBGD": (None, "baseline", "residuals", "gradients", "delta"),
    "SCRiBLe": ("x", "theta", "probe"),
    "HazanLevy": ("x", "theta", "probe"),
}
LOOSE_ARRAYS = {"AdaHedge": "delta", "BGD": "baseline"}


class Old:
    """Stands for any object of that release. It keeps what it was made of, and runs nothing."""

    parts: tuple[Any, ...]
    attributes: Any

    def __new__(cls, *parts: Any, **_: Any) -> Self:
        old = super().__new__(cls)
        old.parts = parts
        return old

    def __setstate__(self, state: Any) -> None:
        self.attributes = state


class Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(("bandit_agents.", "bandit_envs.", "numpy.random.")):
            return type(name, (Old,), {})
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 writes bytes
            return lambda text, _: text.encode("latin-1")
        if (module, name) == ("__builtin__", "bytes"):  # and empty ones
            return lambda: b""
        is_numpys = package_of(module) == "numpy" and name in NUMPYS
        if is_numpys or (module, name) == ("functools", "partial"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it holds {module}.{name}")


def load_pickle(path: str | os.PathLike[str]) -> Agent:
    """The agent in a pickle of release 0.1.0, where it left off. No code from the file is run."""
    kinds = {kind.__name__: kind for kind in REFERENCE}
    try:
        with Path(path).open("rb") as file:
            old = Reader(file).load()
        kind = kinds[type(old).__name__]
        saved = old.attributes
        if "_docket" in saved:
            raise ValueError(
                f"{path} is a pickle from a later release than 0.1.0. Use pickle.load."
            )
        names = {one.name for one in dataclasses.fields(kind)} & saved.keys()
        agent = kind(**{name: saved[name] for name in names})
        if "rules" in saved:
            resume(agent, saved)
    except (pickle.UnpicklingError, EOFError, KeyError, AttributeError, TypeError) as error:
        raise ValueError(
            f"{path} is neither a saved agent nor a reference agent that 0.1.0 pickled: {error}."
        ) from error
    return cast(Agent, agent)


def resume(agent: Any, saved: dict[str, Any]) -> None:
    rules = dict(saved["rules"].attributes)
    if rules["domain"] is not None:
        rules["domain"] = domain_from(rules["domain"])
    agent.reset(Rules(**rules))
    for name in ("_episode_keys", "_t", "_chosen", "_suspects"):
        setattr(agent, name, saved[name])
    agent._learnt = agent._docket.played = agent._docket.learnt = agent._t
    agent._translator.trusted = saved["_own_observations"]
    arm, points, _, _, _, keys, *_ = saved["_seat"].parts
    agent._view.action.arm[:] = arm
    agent._view.action.points[:] = points
    agent._view.keys[:] = keys
    arguments = [part for stage in saved["_learn"].parts[0] for part in stage.parts]
    restore(agent._state, dict(reversed(list(learnt(type(agent).__name__, arguments)))))


def domain_from(old: Old) -> Domain:
    saved = old.attributes
    if type(old).__name__ == "Ball":
        return Ball(saved["dim"], saved["outer_radius"], saved["geometry"].parts[1])
    return Box(**saved["_corners"]) if type(old).__name__ == "Box" else Simplex(saved["dim"])


def learnt(agent: str, parts: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """(name, value) for what the old kernels worked on. The first of each name is the one."""
    for part in parts:
        record = type(part).__name__
        if isinstance(part, np.ndarray):
            yield LOOSE_ARRAYS.get(agent), part
        elif record == "Distribution":
            yield "p", part
        elif isinstance(part, Old):
            names = FIELDS.get(agent if record == "State" else record, ())
            yield from zip(names, part.parts, strict=False)
            if record == "Weights":
                yield "unmixed", part.parts[3]
            yield from learnt(agent, [one for one in part.parts if isinstance(one, Old)])


def restore(record: Any, values: dict[str, Any]) -> None:
    for name, part in record._asdict().items() if record else ():
        if isinstance(part, Distribution):
            part.weights[:], part.total[:], _ = values[name].parts
        elif isinstance(part, tuple):
            restore(part, values)
        elif isinstance(part, np.ndarray) and name in values:
            part[:] = values[name]

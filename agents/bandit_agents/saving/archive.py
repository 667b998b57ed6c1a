"""A reference agent in a NumPy archive, with its facts inside as JSON. Nothing is pickled."""

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from bandit_agents.late.decisions import Draw
from bandit_envs.core import make_domain
from bandit_envs.data.archives import save_arrays
from bandit_envs.feedback.base import MODELS
from bandit_envs.rules import Rules

FORMAT = 1
WORKING_SPACE = ("scratch", "work", "spare")


def save_agent(agent: Any, path: str | os.PathLike[str]) -> None:
    options = {one.name: getattr(agent, one.name) for one in dataclasses.fields(agent)}
    facts = {"format": FORMAT, "agent": type(agent).__name__, "options": options}
    arrays = {}
    if agent._episode_keys is not None:
        docket = agent._docket
        facts["rules"] = plain_rules(agent.rules)
        facts |= {"played": agent._t, "learnt": agent._learnt, "has_chosen": agent._chosen}
        facts["latest"] = docket.latest and plain(docket.latest._asdict())
        facts["advice"] = plain(docket.advice)
        facts["awaited"] = plain(agent._awaited)
        arrays = dict(arrays_of(agent)) | stacked(list(docket.open.values()))
    save_arrays(Path(path), facts, arrays)


def resume(agent: Any, facts: dict[str, Any], arrays: dict[str, Any]) -> None:
    rules = facts["rules"]
    rules["domain"] = rules["domain"] and make_domain(rules["domain"], None)
    rules["model"] = MODELS[rules["feedback"]](**rules["model"])
    agent.reset(Rules(**rules))
    for name, array in arrays_of(agent):
        if arrays[name].shape != array.shape:
            raise ValueError(f"{name} has shape {arrays[name].shape}, not {array.shape}")
        array[...] = arrays[name]
    docket = agent._docket
    agent._t = docket.played = facts["played"]
    agent._learnt = docket.learnt = facts["learnt"]
    agent._chosen = facts["has_chosen"]
    docket.open = {draw.round: draw for draw in unstacked(arrays)}
    docket.latest = facts["latest"] and as_draw(facts["latest"])
    if facts["advice"] is not None:
        agent._read_advice(None, facts["advice"])
    agent._awaited = as_array(facts["awaited"])
    if agent._waker is not None:
        agent._waker.t = agent._learnt


def arrays_of(agent: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Each array that carries over from one round to the next, under its path."""
    view = agent._view
    yield "episode", agent._episode_keys
    yield from named_arrays("view", {"keys": view.keys, "action": view.action})
    yield from named_arrays("state", agent._state)
    if agent._waker is not None:
        yield "waker", agent._waker.view.keys


def named_arrays(path: str, part: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(part, np.ndarray):
        yield path, part
    elif isinstance(part, tuple | dict):
        members = part._asdict() if hasattr(part, "_asdict") else part
        for name, member in members.items() if isinstance(members, dict) else enumerate(members):
            if name not in WORKING_SPACE:
                yield from named_arrays(f"{path}.{name}", member)


def stacked(draws: list[Draw]) -> dict[str, Any]:
    """For each field of the open draws, its values, and which of the draws have one."""
    arrays = {}
    for name in Draw._fields:
        values = [getattr(draw, name) for draw in draws]
        arrays[f"open.{name}"] = np.array([value for value in values if value is not None])
        arrays[f"open.has_{name}"] = np.array([value is not None for value in values], bool)
    return arrays


def unstacked(arrays: dict[str, Any]) -> Iterator[Draw]:
    columns = []
    for name in Draw._fields:
        stack = arrays[f"open.{name}"]
        values = iter(stack.tolist() if stack.ndim == 1 else stack)
        columns.append([next(values) if has else None for has in arrays[f"open.has_{name}"]])
    return map(Draw._make, zip(*columns, strict=True))


def plain_rules(rules: Rules) -> dict[str, Any]:
    domain = rules.domain and rules.domain.to_dict()
    return cast(dict[str, Any], plain(vars(rules) | {"domain": domain, "model": vars(rules.model)}))


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: plain(member) for name, member in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def as_draw(fields: dict[str, Any]) -> Draw:
    return Draw(**{name: as_array(value) for name, value in fields.items()})


def as_array(value: Any) -> Any:
    return np.array(value) if isinstance(value, list) else value

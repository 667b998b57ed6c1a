"""Marks one submission. `python -m` runs it in a folder that holds the job and takes the mark."""

import contextlib
import faulthandler
import json
import os
import pickle
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bandit_agents.agent import Agent
from bandit_agents.compiled import CompiledAgent
from bandit_arena.experiments.checking.check import check_agent
from bandit_arena.experiments.compare import compare
from bandit_arena.runner.blame import described
from bandit_arena.runner.guarding import TriedToExit, exits_caught
from bandit_envs.data.archives import write_atomically
from bandit_envs.envs.single import game_of

JOB = "job.pickle"
MARK = "mark.json"
STACK = "stack.txt"  # where it was when it crashed, or when its time ran out
MODULE = "submission"

Mark = dict[str, Any]  # the status, a note, and as far as it got, "regrets" and "checks"


class Assignment(NamedTuple):
    """What every submission must do."""

    agent_class: str | None
    env: Any
    seeds: list[int]
    kind: str
    timeout: float


class NoAgent(Exception):
    """The file ran, but it does not hold the class that was asked for."""


def marks_of(path: str, assignment: Assignment) -> Iterator[Mark]:
    """The mark so far, after each part of the work, so that a crash loses only what follows."""
    mark: Mark = {"status": "unfinished", "note": ""}
    yield mark
    try:
        with exits_caught():
            agent = agent_in(runpy.run_path(path, run_name=MODULE), assignment.agent_class)
        played = compare(
            {"it": agent}, assignment.env, seeds=assignment.seeds, kind=assignment.kind
        )
        mark["regrets"] = played.regret["it"].tolist()
        notes = played.runs["it"].notes()
        yield mark
        rules = game_of(assignment.env).rules
        report = check_agent(
            agent, rules.id, domain=rules.domain.name if rules.domain else None, raises=False
        )
    except BaseException as error:
        yield mark | {"status": status_of(error), "note": explained(error)}
        return
    notes += [f"{one.name}: {one.seen}. Likely cause: {one.cause}" for one in report.failures[:1]]
    if isinstance(agent, CompiledAgent):
        notes.append("It is built on one of the package's own agents.")
    yield mark | {
        "status": "pass" if report else "failed checks",
        "note": " ".join(notes),
        "checks": {one.name: one.passed for one in report.findings},
    }


def agent_in(members: dict[str, Any], name: str | None) -> Agent:
    kinds = {
        key: one for key, one in members.items() if isinstance(one, type) and issubclass(one, Agent)
    }
    own = [key for key, one in kinds.items() if one.__module__ == MODULE]
    if name is None and len(own) == 1:
        name = own[0]
    if name not in kinds:
        wanted = f"a subclass of Agent called {name}" if name else "just one subclass of Agent"
        raise NoAgent(f"The file should define {wanted}. It has: {', '.join(own) or 'none'}.")
    return kinds[name]()


def status_of(error: BaseException) -> str:
    statuses = {
        SyntaxError: "syntax error",
        NoAgent: "no agent",
        MemoryError: "out of memory",
        TriedToExit: "exit",
        SystemExit: "exit",
    }
    return next((name for kind, name in statuses.items() if isinstance(error, kind)), "error")


def explained(error: BaseException) -> str:
    if isinstance(error, NoAgent):
        return str(error)
    if isinstance(error, EOFError):
        return f"It asked for input, and there is none. {described(error)}"
    return described(error)


def main() -> None:
    folder = Path.cwd()
    path, assignment = pickle.loads((folder / JOB).read_bytes())
    with (folder / STACK).open("w") as stack:
        faulthandler.enable(stack)
        # This ends it from a thread in C, even if the process that watches it has been killed.
        faulthandler.dump_traceback_later(assignment.timeout, file=stack, exit=True)
        (folder / "work").mkdir()
        with contextlib.chdir(folder / "work"):  # so that its own files cannot replace ours
            for mark in marks_of(path, assignment):
                write_atomically(folder / MARK, json.dumps(mark).encode())
    os._exit(0)  # and do not wait for any thread that it started


if __name__ == "__main__":
    main()

"""Marks one submission. `python -m` runs it in a folder that holds the job and takes the mark."""

import contextlib
import faulthandler
import inspect
import json
import os
import pickle
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bandit_agents.agent import Agent
from bandit_agents.compiled import CompiledAgent
from bandit_arena.experiments.checking.check import check_agent
from bandit_arena.experiments.compare import compare
from bandit_arena.runner.blame import described
from bandit_arena.runner.guarding import TriedToExit, exits_caught
from bandit_envs import checks
from bandit_envs.data.archives import write_atomically
from bandit_envs.envs.single import game_of

JOB = "job.pickle"
MARK = "mark.json"
STACK = "stack.txt"  # where it was when it crashed, or when its time ran out
MODULE = "submission"
LABEL = "It"  # as an error's note calls the agent

Mark = dict[str, Any]  # the status, a note, and as far as it got, "regrets" and "checks"


class Assignment(NamedTuple):
    """What every submission must do."""

    agent_class: str | None
    check: tuple[str, str] | None  # the instructor's file, and the function in it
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
            {LABEL: agent}, assignment.env, seeds=assignment.seeds, kind=assignment.kind
        )
        mark["regrets"] = played.regret[LABEL].tolist()
        notes = played.runs[LABEL].notes()
        yield mark
        complaint = assignment.check and complaint_of(*assignment.check, type(agent))
        rules = game_of(assignment.env).rules
        report = check_agent(
            agent, rules.id, domain=rules.domain.name if rules.domain else None, raises=False
        )
    except BaseException as error:
        yield mark | {"status": status_of(error), "note": explained(error)}
        return
    passed = {one.name: one.passed for one in report.findings}
    if assignment.check:
        passed[assignment.check[1]] = not complaint
        notes += [f"{assignment.check[1]}: {complaint}"] if complaint else []
    notes += [f"{one.name}: {one.seen}. Likely cause: {one.cause}" for one in report.failures[:1]]
    if isinstance(agent, CompiledAgent):
        notes.append("It is built on one of the package's own agents.")
    yield mark | {
        "status": "pass" if all(passed.values()) else "failed checks",
        "note": " ".join(notes),
        "checks": passed,
    }


def load_check(file: str, name: str) -> Any:
    """The instructor's function. Its file may import those beside it."""
    sys.path.insert(0, str(Path(file).parent))
    try:
        members = runpy.run_path(file, run_name="instructors_check")
    finally:
        sys.path.pop(0)
    functions = [key for key, one in members.items() if inspect.isfunction(one)]
    return members[checks.one_of(f"function in {file}", name, functions)]


def complaint_of(file: str, name: str, kind: type[Agent]) -> str:
    """What the instructor's check raised, or nothing."""
    try:
        with exits_caught():
            verdict = load_check(file, name)(kind)
    except Exception as error:
        return (isinstance(error, AssertionError) and str(error)) or described(error)
    return "" if verdict is None or verdict else "the class did not pass."


def agent_in(members: dict[str, Any], name: str | None) -> Agent:
    kinds = {
        key: one for key, one in members.items() if isinstance(one, type) and issubclass(one, Agent)
    }
    own = [key for key, one in kinds.items() if one.__module__ == MODULE]
    bases = {base for key in own for base in kinds[key].__mro__[1:]}
    finished = {kinds[key]: key for key in own if kinds[key] not in bases}
    if name is None and len(finished) == 1:
        (name,) = finished.values()
    if name not in kinds:
        wanted = f"a subclass of Agent called {name}" if name else "just one subclass of Agent"
        found = f"It has: {', '.join(own) or 'none'}."
        advice = " Name one with --agent-class." if own and not name else ""
        raise NoAgent(f"The file should define {wanted}. {found}{advice}")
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
    if isinstance(error, SyntaxError) and "null bytes" in str(error):
        return "It is not saved as UTF-8 text, as Python needs."
    if isinstance(error, SyntaxError) and error.text:
        return f"{error.msg}, at line {error.lineno}: {error.text.strip()[:80]}"
    if isinstance(error, EOFError):
        return f"It asked for input, and there is none. {described(error)}"
    return described(error).removeprefix(f"{TriedToExit.__name__}: ")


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

"""Turns what is typed on the command line into agents and envs. Nothing typed is evaluated."""

import ast
import contextlib
import importlib
import importlib.util
import json
import os
import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

from bandit_agents import NAMED_AGENTS
from bandit_agents.agent import Agent
from bandit_arena.experiments.compare import own_label
from bandit_arena.experiments.opposing.trained import as_adversary
from bandit_arena.runner.blame import described, users_line
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.players.models.trained import Trained
from bandit_envs import checks
from bandit_envs.adversaries import Adversary, BatchAdversary, Custom
from bandit_envs.data.loading import load
from bandit_envs.data.reading import Request
from bandit_envs.inspection.options import constructor_defaults
from bandit_envs.registry import GAMES


def literal(text: str) -> Any:
    """A number, list, boolean or None as Python or JSON writes it; anything else is a word."""
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except ValueError, SyntaxError:
        return text


def file_at_start(text: str) -> str:
    """The existing file that `text` begins with, if any. Its path may hold commas and brackets."""
    for suffix in re.finditer(r"\.(py|zip)\b", text):
        if os.path.isfile(text[: suffix.end()]):  # noqa: PTH113 (Path's raises on a long name)
            return text[: suffix.end()]
    return ""


def split_list(text: str) -> list[str]:
    """The items of a list, split at the commas that are outside brackets, quotes and paths."""
    items = []
    while text := text.strip(", "):
        depth = 0
        end = len(text)
        start = len(file_at_start(text))
        for mark in re.finditer(r"""'[^']*'|"[^"]*"|[(),]""", text[start:]):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if mark[0] == "," and depth == 0:
                end = start + mark.start()
                break
        items.append(text[:end].strip())
        text = text[end:]
    return items


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """'name(key=value, ...)' as the name and its options."""
    text = text.strip()
    path = file_at_start(text)
    name, bracket, rest = text.removeprefix(path).partition("(")
    name = path + name
    if not bracket:
        return name, {}
    try:
        call = ast.parse(f"f({rest}", mode="eval").body
    except SyntaxError:
        call = None
    if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
        raise ValueError(f"Cannot read {text!r}. Write options by name, as in 'EXP3(eta=0.1)'.")
    return name.strip(), {str(one.arg): literal(ast.unparse(one.value)) for one in call.keywords}


def imported(target: str) -> Any:
    """The object that 'module:name' or 'file.py:name' names. The present folder is searched."""
    module, _, name = target.rpartition(":")
    folder = Path(module).resolve(strict=True).parent if module.endswith(".py") else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    if not module.endswith(".py") and importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    with running_users_code(module):
        if module.endswith(".py"):  # not imported by name: two students may both have an agent.py
            members = runpy.run_path(module, run_name=f"user_file_{Path(module).stem}")
        else:
            members = vars(importlib.import_module(module))
    return members[
        checks.one_of(f"name in {module}", name, [one for one in members if one[:2] != "__"])
    ]


class CouldNotLoad(ValueError):
    """A user's file or constructor failed, as opposed to a name being mistyped."""


@contextlib.contextmanager
def running_users_code(name: str) -> Iterator[None]:
    try:
        with exits_caught():
            yield
    except Exception as error:
        if not (users_line(error) or isinstance(error, SyntaxError)):
            raise
        raise CouldNotLoad(f"{name} could not be loaded. {described(error)}") from None


class Unloadable(Agent):
    """Takes the place of an agent that could not be loaded, so that it is listed as failed."""

    def __init__(self, why: str) -> None:
        self.why = why

    def choose(self) -> Any:
        raise CouldNotLoad(self.why)


def parse_agent(text: str) -> Any:
    name, options = parse_call(text)
    if name.endswith(".zip"):
        return checks.construct(Trained.load, {"path": name, **options})
    if ":" not in name:
        return checks.construct(NAMED_AGENTS[checks.one_of("agent", name, NAMED_AGENTS)], options)
    kind = imported(name)
    with running_users_code(name):
        return checks.construct(kind, options) if callable(kind) else kind


def labelled_agent(text: str) -> tuple[str, Any]:
    try:
        agent = parse_agent(text)
    except CouldNotLoad as error:
        return text, Unloadable(str(error))
    name, _ = parse_call(text)
    return Path(name).stem if name.endswith(".zip") else own_label(agent), agent


def parse_agents(texts: list[str]) -> dict[str, Any]:
    """Agents by label. One text may hold several, with commas between them."""
    typed = [item for text in texts for item in split_list(text)]
    pairs = list(map(labelled_agent, typed))
    labels = [label for label, _ in pairs]
    labels = [
        text if labels.count(label) > 1 else label
        for text, label in zip(typed, labels, strict=True)
    ]
    if len(set(labels)) < len(labels):
        raise ValueError(f"An agent is given twice among {', '.join(typed)}. Give each once.")
    return {label: agent for label, (_, agent) in zip(labels, pairs, strict=True)}


def parse_spec(text: str | None) -> Any:
    """An adversary or a domain."""
    if text is None:
        return None
    if text.endswith(".json") or text.lstrip().startswith("{"):
        try:
            return json.loads(Path(text).read_bytes() if text.endswith(".json") else text)
        except json.JSONDecodeError as error:
            raise ValueError(f"Cannot read {text} as JSON: {error}.") from error
    if os.path.isfile(text) and Path(text).suffix not in ("", ".zip"):  # noqa: PTH113
        raise ValueError(f"{text} is a file. To play its data, pass it as --data.")
    name, options = parse_call(text)
    if name.endswith(".zip"):
        return checks.construct(as_adversary, {"model": name, **options})
    return users_spec(name, options) if ":" in name else {"name": name, **options}


def users_spec(name: str, options: dict[str, Any]) -> Any:
    """What 'file.py:name(options)' stands for. A class takes its own, and `Custom` the rest."""
    found = imported(name)
    with running_users_code(name):
        if isinstance(found, type):
            own = options.keys() & constructor_defaults(found)
            found = checks.construct(found, {option: options.pop(option) for option in own})
        if not options:
            return found
        if isinstance(found, Adversary):
            return found.with_options(**options)
        if not (callable(found) or isinstance(found, BatchAdversary)):
            raise ValueError(f"{name} takes no options, but got {', '.join(options)}.")
        return Custom(found, **options)


def parse_delay(text: str | None) -> Any:
    if text is None or not os.path.isfile(text):  # noqa: PTH113
        return text and literal(text)
    table = load(text, Request(check=False))
    if table.values.shape[1] != 1:
        raise ValueError(f"{text} has {table.values.shape[1]} columns, but delays take just one.")
    if not table.names and table.values[0, 0] == 0:
        raise ValueError(
            f"{text} starts with 0, which is also the name that pandas gives to a column. Make its "
            "first line a name, such as delay."
        )
    return table.values[:, 0].tolist()


def parse_axes(names: list[str], values: list[str]) -> dict[str, list[Any]]:
    if len(set(names)) != len(values) or len(names) != len(values):
        raise ValueError("Give each --over once, with an --at of its own.")
    return {
        "n_arms" if name == "arms" else name: [literal(one.strip()) for one in text.split(",")]
        for name, text in zip(names, values, strict=True)
    }


def parse_seeds(text: str) -> Any:
    """A count, a range that includes both its ends, or a list."""
    if ends := re.fullmatch(r" *(\d+) *- *(\d+) *", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"[\d, ]*\d[, ]*", text):
        raise ValueError(f"--seeds is a count, a range such as 500-519, or a list, not {text!r}.")
    if re.fullmatch(r" *\d{1,3}(,000)+ *", text):  # no list of seeds is spelt so
        return int(text.replace(",", ""))
    numbers = list(map(int, re.findall(r"\d+", text)))
    return numbers if len(numbers) > 1 else numbers[0]


def parse_id(text: str) -> str:
    return checks.one_of("id", text.removeprefix("bandit_envs:"), GAMES)


def make_env(id: str, adversary: Any, domain: str | None, **sizes: Any) -> Any:
    keywords = {"adversary": adversary, "domain": parse_spec(domain), **sizes}
    return gymnasium.make(
        id, **{name: value for name, value in keywords.items() if value is not None}
    )


def sized_env(id: str, adversary: Any, given: dict[str, Any]) -> Any:
    sizes = {"n_arms": given["arms"], "dim": given["dim"], "horizon": given["horizon"]}
    sizes |= {"n_chosen": given["chosen"], "delay": parse_delay(given["delay"])}
    return make_env(id, adversary, given["domain"], **sizes)

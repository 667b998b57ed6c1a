"""The list of games, adversaries and agents, made from their signatures and docstrings."""

import inspect
import textwrap
from typing import Any

from bandit_agents import NAMED_AGENTS
from bandit_envs.adversaries import DATA
from bandit_envs.adversaries.base import NAMED
from bandit_envs.adversaries.mixture import Mixture
from bandit_envs.adversaries.users.custom import Custom
from bandit_envs.core import Arms, Points, Subsets
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GAMES, GameType
from bandit_envs.repeated import named


def call(name: str, kind: Any) -> str:
    parameters = inspect.signature(kind.__init__).parameters.values()
    bare = [str(one.replace(annotation=one.empty)) for one in list(parameters)[1:]]
    return f"{name}({', '.join(bare)})"


def described_game(game: GameType) -> tuple[str, str]:
    keywords = ", ".join(f"{name}={value!r}" for name, value in game.defaults.items())
    (actions,) = (kind for kind in (Arms, Subsets, Points) if kind.name == game.actions)
    lines = [
        f"Feedback: {inspect.getdoc(MODELS[game.feedback])}\n",
        f"Action: {inspect.getdoc(actions)}",
        f"Reference agent: {game.reference_agent}.",
    ]
    return f"{game.id}({keywords})", "\n".join(lines)


def described_matrices(name: str, game: named.Named) -> tuple[str, str]:
    divisor = f" / {game.scale}" if game.scale > 1 else ""
    lines = [f"{game.about}\n", f"Actions: {', '.join(game.actions)}", f"A = {game.row}{divisor}"]
    return name, "\n".join([*lines, f"B = {game.column}{divisor}" if game.column else "B = 1 - A"])


def sections() -> dict[str, list[tuple[str, str]]]:
    """(how to call it, its docstring without the example) for everything, by heading."""
    own = [*DATA.values(), Custom, Mixture]
    groups: dict[str, dict[str, Any]] = {
        "Adversaries on arms": {
            call(name, kind): kind for name, kind in NAMED.items() if kind.arms
        },
        "Convex adversaries": {
            call(name, kind): kind for name, kind in NAMED.items() if kind.convex
        },
        "Your own data or code": {call(kind.__name__, kind): kind for kind in own},
        "Agents": {call(name, kind): kind for name, kind in NAMED_AGENTS.items()},
    }
    described = {
        heading: [
            (name, inspect.cleandoc(kind.__doc__).partition("\n\nExample:")[0])
            for name, kind in group.items()
        ]
        for heading, group in groups.items()
    }
    matrix_games = [described_matrices(*pair) for pair in named.GAMES.items()]
    games = list(map(described_game, GAMES.values()))
    return {"Games": games, **described, "Matrix games, for self-play": matrix_games}


def listing() -> str:
    lines = []
    for heading, entries in sections().items():
        lines += [heading, "-" * len(heading)]
        for name, doc in entries:
            lines += [
                name,
                textwrap.fill(
                    doc.partition("\n\n")[0], 100, initial_indent="    ", subsequent_indent="    "
                ),
            ]
        lines.append("")
    return "\n".join(lines)

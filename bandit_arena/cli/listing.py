"""What `bandit-arena list` prints: everything that goes by a name."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from bandit_agents import NAMED_AGENTS
from bandit_envs.adversaries import DATA
from bandit_envs.adversaries.base import NAMED
from bandit_envs.adversaries.mixture import Mixture
from bandit_envs.adversaries.users.custom import Custom
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GAMES
from bandit_envs.repeated import named

Entries = Iterator[tuple[str, str]]  # how to call it, and what it is


def summary(kind: Any) -> str:
    return (inspect.getdoc(kind) or "").partition("\n\n")[0]


def classes(by_name: dict[str, Any]) -> Entries:
    for name, kind in by_name.items():
        _, *parameters = inspect.signature(kind.__init__).parameters.values()
        bare = [str(one.replace(annotation=one.empty)) for one in parameters]
        yield f"{name}({', '.join(bare)})", summary(kind)


def games() -> Entries:
    for game in GAMES.values():
        keywords = ", ".join(f"{name}={value!r}" for name, value in game.defaults.items())
        yield f"{game.id}({keywords})", f"Feedback: {summary(MODELS[game.feedback])}"


def matrix_games() -> Entries:
    for name, game in named.GAMES.items():
        divisor = f" / {game.scale}" if game.scale > 1 else ""
        column = f"{game.column}{divisor}" if game.column else "1 - A"
        matrices = f"A = {game.row}{divisor}, B = {column}"
        yield f"{name}: {', '.join(game.actions)}", f"{game.about} {matrices}"


def listing() -> str:
    own = [*DATA.values(), Custom, Mixture]
    sections = {
        "Games": games(),
        "Adversaries on arms": classes({name: one for name, one in NAMED.items() if one.arms}),
        "Convex adversaries": classes({name: one for name, one in NAMED.items() if one.convex}),
        "Your own data or code": classes({kind.__name__: kind for kind in own}),
        "Agents": classes(NAMED_AGENTS),
        "Matrix games, for self-play": matrix_games(),
    }
    lines = []
    for heading, entries in sections.items():
        lines += [heading, "-" * len(heading)]
        for call, text in entries:
            lines += [call, textwrap.indent(textwrap.fill(text, 96), "    ")]
        lines.append("")
    return "\n".join(lines)

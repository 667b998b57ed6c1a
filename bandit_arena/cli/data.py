"""`--data`: reads the file, and picks the game that suits it."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bandit_agents import AdaGrad, MLPoly, OnlineNewtonStep, TrackingMLPoly
from bandit_arena.cli import parsing
from bandit_arena.experiments.homes import can_play
from bandit_envs import checks
from bandit_envs.adversaries import DATA
from bandit_envs.adversaries.recorded import market
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.adversaries.recorded.portfolio import UNCHANGED
from bandit_envs.core import Points
from bandit_envs.registry import GAMES
from bandit_envs.repeated.matrices import MatrixGame

ON_ARMS = ["AdversarialBandit-v0", "ExpertAdvice-v0"]
CONVEX = ["OnlineConvex-v0", "ConvexBandit-v0", "TwoPointConvexBandit-v0"]
LISTS = ("columns", "ignore", "names", "long", "missing_codes")
SLICE = re.compile(r"slice\((.*)\)|\[?(-?\d*:-?\d*)\]?")


def read_data(given: dict[str, Any], id: str | None, agents: list[Any]) -> Recorded:
    outcome = given["outcome"]
    options = dict(map(parse_setting, given["read"] or []))
    if given["values"] is not None:
        options["values"] = given["values"]
    kind = given["data_kind"] or stated_kind(outcome, options.get("values"), id, agents)
    kind = "advice" if "advice" in options and not given["data_kind"] else kind
    if kind is not None:
        checks.one_of("kind of data", kind, DATA)
    if (kind in ("forecasts", "supervised")) != (outcome is not None):
        raise ValueError("--outcome COLUMN goes with forecasts and supervised data, which need it.")
    column = [int(outcome) if re.fullmatch(r"-?\d+", outcome) else outcome] if outcome else []
    with options_explained():
        if kind == "advice" and "advice" not in options:
            raise ValueError("Name the file of advice, with advice='advice.csv'.")
        data: Recorded = DATA[kind or "table"].read(given["data"], *column, **options)
        if kind is None and market.are_relatives(data.rows):
            return DATA["portfolio"].read(given["data"], **options)
    return data


def read_game(game: str, other: Path | None, values: str, settings: list[str]) -> MatrixGame:
    options = dict(map(parse_setting, settings))
    with options_explained():
        return MatrixGame(game if other is None else (game, other), values=values, **options)


@contextlib.contextmanager
def options_explained() -> Iterator[None]:
    """Say how to type an option that an error offers."""
    try:
        yield
    except ValueError as error:
        if option := re.search(r"\w+=(\w*\([^)]*\)|\[[^\]]*\]|'[^']*'|\w+)", str(error)):
            example = (
                f'"{option[0]}"' if set(option[0]).isdisjoint('"$`\\!') else shlex.quote(option[0])
            )
            error.add_note(f"Here such an option is --read NAME=VALUE, as in --read {example}")
        raise


def stated_kind(outcome: str | None, values: Any, id: str | None, agents: list[Any]) -> str | None:
    """What the command says the file holds, if it does."""
    if outcome:
        return "forecasts"
    if values is not None:
        return "portfolio" if values in UNCHANGED else "table"
    if id is not None:
        return "portfolio" if GAMES[id].actions == Points.name else "table"
    return "portfolio" if any(isinstance(agent, OnlineNewtonStep) for agent in agents) else None


def parse_setting(setting: str) -> tuple[str, Any]:
    name, equals, text = setting.partition("=")
    if not equals:
        raise ValueError(f"--read takes NAME=VALUE, such as ignore=day, but got {setting!r}.")
    name = name.strip().replace("-", "_")
    if name == "rows" and (spelt := SLICE.fullmatch(text.strip())):
        ends = [end.strip() or "None" for end in re.split("[,:]", spelt[1] or spelt[2])]
        return name, slice(*map(parsing.literal, ends))
    value = parsing.literal(text)
    if name in LISTS and isinstance(value, str):
        value = [part.strip() for part in value.strip("[]()").split(",")]
    return name, value


def suited_id(data: Recorded, agents: list[Any], given: dict[str, Any]) -> str:
    """The first game for this kind of data in which every agent can play."""
    ids = ON_ARMS + CONVEX if data.name == "table" else [CONVEX[0], *ON_ARMS[::-1], *CONVEX[1:]]
    ids = ["ContextualBandit-v0"] if data.name == "advice" else [*ids, "SemiBandit-v0"]
    envs = {}
    refusals = []
    for id in ids:
        try:
            envs[id] = parsing.sized_env(id, data, given)
        except ValueError as error:
            refusals.append(error)
    if not envs:
        raise refusals[0]
    homes = [[id for id, env in envs.items() if can_play(agent, env)] for agent in agents]
    # An agent that can play none will say why, in its own row of the results.
    shared = [id for id in envs if all(id in home for home in homes if home)]
    if not shared:
        each = (
            f"{agent} plays {home[0]}" for agent, home in zip(agents, homes, strict=True) if home
        )
        raise ValueError(f"No one game suits all the agents: {'; '.join(each)}. Run them apart.")
    return shared[0]


def specialists(data: Recorded) -> list[Any]:
    """The agents that were made for this kind of data."""
    made_for: dict[str, list[Any]] = {
        "forecasts": [MLPoly(), TrackingMLPoly()],
        "portfolio": [OnlineNewtonStep(tuning="portfolio")],
        "supervised": [AdaGrad()],
    }
    return made_for.get(data.name, [])

"""A paper's table of regrets: mean and half-width, with the best and its ties in bold."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import pandas as pd

from bandit_arena.output.tables.cells import estimate, shown
from bandit_arena.output.tables.latex import as_maths, as_text, tabular

COLUMNS = 5  # that fit the text of an article


class Played(Protocol):
    """What is needed of a `Record`."""

    title: str
    seeds: list[int]

    @property
    def measure(self) -> str: ...
    @property
    def evidence(self) -> str: ...
    def summary(self) -> pd.DataFrame: ...
    def leaders(self) -> list[str]: ...


def agents_table(played: Played) -> str:
    """A row for each agent."""
    rows = [[as_text(label), cell] for label, cell in regrets_of(played).items()]
    table = tabular(["agent", played.measure], rows, [False, True])
    return comments(played.title, {"": played}) + table


def games_table(title: str, keys: Sequence[str], games: Mapping[Any, Played]) -> str:
    """A row for each game and a column for each agent, in as many tabulars as that takes.

    A game goes by a tuple of texts, with one for each of the `keys`.
    """
    regrets = {name: regrets_of(played) for name, played in games.items()}
    agents = list(dict.fromkeys(label for row in regrets.values() for label in row))
    room = max(1, COLUMNS - len(keys))
    width = math.ceil(len(agents) / math.ceil(len(agents) / room))  # tabulars of even widths
    tables = []
    for start in range(0, len(agents), width):
        labels = agents[start : start + width]
        rows = [
            [*map(as_text, name), *(row.get(label, "--") for label in labels)]
            for name, row in regrets.items()
        ]
        tables.append(tabular([*keys, *labels], rows, [False] * len(keys) + [True] * len(labels)))
    named = {", ".join(name): played for name, played in games.items()}
    return comments(title, named, " of each row") + "\n\\medskip\n".join(tables)


def regrets_of(played: Played) -> dict[str, str]:
    leaders = played.leaders() if len(played.summary()) > 1 else []
    spelt = {}
    for label, row in played.summary().iterrows():
        cell = as_maths(estimate(row["mean"], row["low"], row["high"]), bold=label in leaders)
        spelt[str(label)] = "failed" if pd.isna(row["mean"]) else cell
    return spelt


def comments(title: str, games: Mapping[str, Played], where: str = "") -> str:
    """What a caption must say."""
    first = next(iter(games.values()))
    lines = [title, f"{first.evidence}. The table needs booktabs."]
    if len(first.seeds) > 1 and len(first.summary()) > 1:
        lines.append(f"Bold: the least mean{where}, and those that tie with it seed by seed.")
    for name, played in games.items():
        if played.measure != first.measure:
            lines.append(f"{name}: {played.measure}")
        notes: Iterable[tuple[object, str]] = played.summary()["note"].items()
        lines += [f"{name} {label}: {note}" for label, note in notes if note]
    return "".join(f"% {shown(line)}\n" for line in lines)

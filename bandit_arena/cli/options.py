"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(help: str, *names: str, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **more)


def known_formats(text: str) -> str:
    """Refuse a mistyped one now, and not after the work."""
    if text:
        from bandit_arena.output.writing import checked_formats

        checked_formats(text)
    return text


AGENT_FORMS = "a name such as EXP3 or 'EG(eta=0.05)', module:Class, file.py:Class, or an SB3 .zip"
GAME = "The game"
DATA = "Your own data"
WORK = "The work"

Id = Annotated[
    str | None,
    typer.Argument(help="The game. By default AdversarialBandit-v0, or the one that suits --data."),
]
OneAgent = Annotated[str, typer.Argument(help=f"The agent: {AGENT_FORMS}.")]
Agents = Annotated[
    list[str] | None, option(f"Repeat for each agent: {AGENT_FORMS}.", "--agent", "--agents", "-a")
]
Adversary = Annotated[
    str | None,
    option(
        "A name such as gap or 'gap(gap=0.2)', JSON, a .json file, 'file.py:name(gap=0.2)', "
        "or the .zip of a model trained in AdversaryEnv.",
        panel=GAME,
    ),
]
Arms = Annotated[int | None, option("The number of arms.", "--arms", "--n-arms", panel=GAME)]
Chosen = Annotated[
    int | None, option("How many arms to play at once.", "--chosen", "--n-chosen", panel=GAME)
]
Delay = Annotated[
    str | None,
    option("How many rounds late a loss arrives, or a file with one for each round.", panel=GAME),
]
Dim = Annotated[int | None, option("The number of coordinates.", panel=GAME)]
Domain = Annotated[
    str | None, option("ball, box, simplex, or such as 'ball(radius=5)'.", panel=GAME)
]
Horizon = Annotated[int | None, option("The number of rounds.", panel=GAME)]
Data = Annotated[Path | None, option("A file to play in place of an adversary.", panel=DATA)]
DataKind = Annotated[
    str | None,
    option(
        "table, portfolio, forecasts, supervised or advice. By default forecasts if there is an "
        "outcome; a portfolio in a convex game, or if the cells are price relatives; and else a "
        "table.",
        "--as",
        panel=DATA,
    ),
]
Values = Annotated[
    str | None,
    option(
        "What the cells hold: losses or rewards; relatives, prices, returns or percent.", panel=DATA
    ),
]
Outcome = Annotated[str | None, option("The column with the outcome or the labels.", panel=DATA)]
Read = Annotated[
    list[str] | None,
    option(
        "Any other option of the data, such as missing=drop or rows=0:100. Repeat for each.",
        metavar="NAME=VALUE",
        panel=DATA,
    ),
]
Seeds = Annotated[str, option("A count of seeds, a range such as 500-519, or a list.")]
Checkpoints = Annotated[
    str | None, option("Where curves are kept: a count, log, or rounds such as 10,100.")
]
Kind = Annotated[
    str, option("The regret: realised, mixture, pseudo, switching, dynamic, policy or swap.")
]
Switches = Annotated[int | None, option("The comparator's allowance in switching regret.")]
Out = Annotated[
    Path | None,
    option(
        "The folder for the results, where the same command resumes. By default, a new one.",
        panel=WORK,
    ),
]
Workers = Annotated[int | None, option("How many cores to use. By default, all.", panel=WORK)]
Scheduler = Annotated[
    str | None, option("The address of a Dask scheduler to run on.", metavar="ADDRESS", panel=WORK)
]
Formats = Annotated[
    str,
    option(
        "Further formats for the figures besides PNG, such as pdf,svg.",
        callback=known_formats,
        panel=WORK,
    ),
]

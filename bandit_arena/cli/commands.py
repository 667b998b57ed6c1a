"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from bandit_arena.cli import options as o

app = typer.Typer(
    help="Benchmark agents on the games of bandit-envs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def work(given: dict[str, Any]) -> dict[str, Any]:
    """The options that `compare` and its kin share."""
    from bandit_arena.cli import parsing

    names = ("kind", "switches", "workers", "scheduler")
    options = {name: given[name] for name in names if name in given}
    if given.get("checkpoints"):
        options["checkpoints"] = parsing.literal(given["checkpoints"])
    return options | {"seeds": parsing.parse_seeds(given["seeds"])}


@app.command()
def demo(out: o.Out = None, formats: o.Formats = "") -> None:
    """Play EG, EXP3 and BGD on their games: one table, one figure."""
    from bandit_arena.cli.demo.ahead import compiling_ahead

    with compiling_ahead():
        from bandit_arena.cli import output
        from bandit_arena.cli.demo.playing import run_demo

        with output.folder_for("demo", out) as folder:
            run_demo(folder, formats)


@app.command()
def run(
    id: o.Id = None,
    agents: o.Agents = None,
    seeds: o.Seeds = "100",
    kind: o.Kind = "realised",
    switches: o.Switches = None,
    adversary: o.Adversary = None,
    arms: o.Arms = None,
    chosen: o.Chosen = None,
    delay: o.Delay = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = None,
    data: o.Data = None,
    data_kind: o.DataKind = None,
    values: o.Values = None,
    outcome: o.Outcome = None,
    read: o.Read = None,
    checkpoints: o.Checkpoints = None,
    out: o.Out = None,
    formats: o.Formats = "",
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Compare agents on one game: print the table, and write the plot, a CSV and a report."""
    given = dict(locals())
    from bandit_arena.cli import output
    from bandit_arena.cli.game import parse_game
    from bandit_arena.experiments.compare import compare

    game = parse_game(given)
    with output.folder_for("run", out) as folder:
        results = compare(game.players, game.env, out=folder, **work(given))
        report: Callable[[Path, str], Path] = results.report
        text = game.preamble + output.results_text(results, game.env.unwrapped.adversary)
        if results.data:
            from bandit_arena.cli.answers import answers_for

            report, answers = answers_for(results, game)
            text += answers
        finished = output.conclude(report, [results], folder, text, formats)
    raise typer.Exit(0 if finished else 1)


@app.command()
def sweep(
    id: o.Id = None,
    over: Annotated[
        list[str] | None,
        o.option(
            "horizon (the default), n_arms, n_chosen, delay, dim, or such as eta or adversary.gap. "
            "Repeat it, each time with --at, for a heat map."
        ),
    ] = None,
    at: Annotated[
        list[str] | None, o.option("Its values, with commas. For a size, by default 1e3,1e4,1e5.")
    ] = None,
    agents: o.Agents = None,
    seeds: o.Seeds = "100",
    kind: o.Kind = "realised",
    switches: o.Switches = None,
    adversary: o.Adversary = None,
    arms: o.Arms = None,
    chosen: o.Chosen = None,
    delay: o.Delay = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = None,
    data: o.Data = None,
    data_kind: o.DataKind = None,
    values: o.Values = None,
    outcome: o.Outcome = None,
    read: o.Read = None,
    checkpoints: o.Checkpoints = None,
    out: o.Out = None,
    formats: o.Formats = "",
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Vary one parameter for a log-log plot and its exponent, or several for a heat map."""
    given = dict(locals())
    from bandit_arena.cli import output, parsing
    from bandit_arena.cli.game import parse_game
    from bandit_arena.experiments.sweeps import sweep as sweeping

    env, players, preamble = parse_game(given)
    over = over or ["horizon"]
    usual = ["1e3,1e4,1e5"] if over[0] in (*sweeping.SIZES, "arms") else []
    axes = parsing.parse_axes(over, at or usual)
    with output.folder_for("sweep", out) as folder:
        swept = sweeping.sweep(players, env, axes, out=folder, **work(given))
        text = preamble + str(swept)
        finished = output.conclude(swept.report, swept.results.values(), folder, text, formats)
    raise typer.Exit(0 if finished else 1)


@app.command()
def bench(
    agents: o.Agents = None,
    id: Annotated[str | None, o.option("Play only this id's games.")] = None,
    seeds: o.Seeds = "100",
    size: Annotated[int | None, o.option("Another number of arms or dimensions.")] = None,
    horizon: Annotated[int, o.option("Another number of rounds.")] = 10_000,
    out: o.Out = None,
    formats: o.Formats = "",
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Play the fixed suite. With no agents, every reference agent plays."""
    given = dict(locals())
    from bandit_arena.cli import output, parsing
    from bandit_arena.experiments.suite import bench as suite

    players = parsing.parse_agents(agents) if agents else None
    id = id and parsing.parse_id(id)
    with output.folder_for("bench", out) as folder:
        played = suite.bench(players, id, size=size, horizon=horizon, out=folder, **work(given))
        parts = []
        for game, table in played.summary().groupby("game", sort=False):
            shown = table.drop(columns=["game", "kind", "seeds"]).sort_values("mean")
            parts.append(output.table_text(shown, f"{game}: {played.results[str(game)].evidence}"))
        text = "\n\n".join([*parts, str(played)])
        finished = output.conclude(played.report, played.results.values(), folder, text, formats)
    raise typer.Exit(0 if finished else 1)


@app.command()
def worst_case(
    agent: o.OneAgent,
    id: Annotated[str | None, o.option("The game. By default, the agent's own.")] = None,
    arms: o.Arms = None,
    chosen: o.Chosen = None,
    delay: o.Delay = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = 10_000,
    phases: Annotated[int, o.option("How many phases the adversary has.")] = 3,
    candidates: Annotated[int | None, o.option("About how many adversaries to try.")] = None,
    family: Annotated[str | None, o.option("In a convex game: linear or quadratic.")] = None,
    seed: Annotated[int, o.option("Fixes the search.")] = 0,
    out: Annotated[Path | None, o.option("A new folder for the adversary and the report.")] = None,
    formats: o.Formats = "",
    workers: o.Workers = None,
) -> None:
    """Search for the adversary that hurts an agent most. By default, on 2 arms for each played."""
    from bandit_arena.cli import output, parsing
    from bandit_arena.experiments.homes import home_id, model_size
    from bandit_arena.experiments.search.worst_case import find_worst_case
    from bandit_arena.output.writing import check_empty, check_writable
    from bandit_envs.data.archives import write_atomically
    from bandit_envs.registry import GAMES

    player = parsing.parse_agent(agent)
    id = parsing.parse_id(id) if id else home_id(player)
    size = (
        None
        if arms or dim or domain
        else model_size(player, id) or 2 * (chosen or GAMES[id].defaults.get("n_chosen", 1))
    )
    sizes = {
        "n_arms": arms,
        "n_chosen": chosen,
        "delay": parsing.parse_delay(delay),
        "dim": dim,
    } | ({GAMES[id].size_keyword: size} if size else {})
    env = parsing.make_env(id, None, domain, horizon=horizon, **sizes)
    search = {"seed": seed, "phases": phases, "candidates": candidates, "family": family}
    with output.folder_for("worst-case", out, resumes=False) as folder:
        check_empty(folder)
        check_writable(folder)
        found = find_worst_case(player, env, workers=workers, **search)  # type: ignore[arg-type]
        for name, harm in {"adversary": found, "oblivious": found.oblivious}.items():
            write_atomically(folder / f"{name}.json", json.dumps(harm.adversary).encode())
        parts = [
            str(found),
            "On fresh seeds:",
            output.results_text(found.results, env.unwrapped.adversary),
            f"Replay it with --adversary {folder / 'adversary.json'}, or with oblivious.json.",
        ]
        output.conclude(found.results.report, [found.results], folder, "\n\n".join(parts), formats)


@app.command()
def self_play(
    game: Annotated[
        str,
        typer.Argument(
            help="A name such as rock-paper-scissors (see `list`), or a file with the row "
            "player's losses: a row for each of its actions, and a column for each of the other's."
        ),
    ],
    row: Annotated[
        str | None, o.option(f"The row player: {o.AGENT_FORMS}.", "--row", "--agent", "-a")
    ] = None,
    column: Annotated[str | None, o.option("The column player. By default, the same.")] = None,
    feedback: Annotated[
        str | None, o.option("expected, full or bandit. By default bandit, if both can use it.")
    ] = None,
    horizon: Annotated[int, o.option("The number of rounds.")] = 1000,
    seeds: o.Seeds = "100",
    column_matrix: Annotated[
        Path | None,
        o.option("If the game is not zero-sum: the other's file, laid out alike.", panel=o.DATA),
    ] = None,
    values: Annotated[
        str, o.option("What the cells hold: losses, or rewards (payoffs).", panel=o.DATA)
    ] = "losses",
    read: Annotated[
        list[str] | None,
        o.option("Any other option, such as header=false.", metavar="NAME=VALUE", panel=o.DATA),
    ] = None,
    out: Annotated[Path | None, o.option("A new folder for the report.", panel=o.WORK)] = None,
    formats: o.Formats = "",
    workers: o.Workers = None,
) -> None:
    """Play two agents against each other in a matrix game. By default, EXP3 or OptimisticEG."""
    from bandit_arena.cli import data, output, parsing
    from bandit_arena.experiments.repeated import self_play as playing
    from bandit_arena.output.writing import check_empty, check_writable

    matrices = data.read_game(game, column_matrix, values, read or [])
    row = row or ("EXP3" if feedback == "bandit" else "OptimisticEG")
    agents = map(parsing.parse_agent, (row, column or row))
    settings: dict[str, Any] = {"horizon": horizon, "feedback": feedback}
    settings["seeds"] = parsing.parse_seeds(seeds)
    with output.folder_for("self-play", out, resumes=False) as folder:
        check_empty(folder)
        check_writable(folder)
        played = playing.self_play(
            next(agents), next(agents), matrices, workers=workers, **settings
        )
        page = played.report(folder, formats, output.command_line())
    output.say(
        f"{matrices.account}{played}\n\nOpen {page}. The figure and the tables are beside it."
    )


@app.command()
def check(
    agent: o.OneAgent,
    id: Annotated[str | None, o.option("The game. By default, the agent's own.")] = None,
    domain: Annotated[str | None, o.option("In a convex game: ball, box or simplex.")] = None,
    delay: Annotated[int, o.option("On arms: how many rounds late a loss arrives.")] = 0,
) -> None:
    """Look for the usual mistakes in an agent."""
    from bandit_arena.cli import output, parsing
    from bandit_arena.experiments.checking.check import check_agent

    report = check_agent(
        parsing.parse_agent(agent),
        id and parsing.parse_id(id),
        domain=domain,
        delay=delay,
        raises=False,
    )
    output.say(str(report))
    raise typer.Exit(0 if report else 1)


@app.command()
def grade(
    folder: Annotated[Path, typer.Argument(help="The submissions: a .py file for each student.")],
    agent_class: Annotated[
        str | None, o.option("The class's name. By default, each file's only agent.")
    ] = None,
    check: Annotated[
        str | None, o.option("A further check of the class, such as lab_checks.py:check_exp3.")
    ] = None,
    id: Annotated[str, o.option("The game, and so the feedback.")] = "AdversarialBandit-v0",
    seeds: o.Seeds = "20",
    kind: o.Kind = "realised",
    reference: Annotated[
        str | None, o.option("The agent to compare with. By default, the game's own.")
    ] = None,
    adversary: o.Adversary = None,
    arms: o.Arms = None,
    chosen: o.Chosen = None,
    delay: o.Delay = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = None,
    timeout: Annotated[float, o.option("Seconds for each file.", panel=o.WORK)] = 120,
    memory: Annotated[int, o.option("MB for each file.", panel=o.WORK)] = 2000,
    out: o.Out = None,
    workers: o.Workers = None,
) -> None:
    """Mark a folder of agents in one table. It is no sandbox: they run with your rights."""
    given = dict(locals())
    from bandit_arena.cli import output, parsing
    from bandit_arena.experiments.grading import grade as grading

    env = parsing.sized_env(parsing.parse_id(id), parsing.parse_spec(adversary), given)
    with output.folder_for("grade", out) as home:
        marks = grading.grade(
            folder,
            env,
            agent_class=agent_class,
            check=check,
            seeds=parsing.parse_seeds(seeds),
            kind=kind,
            reference=reference and parsing.parse_agent(reference),
            timeout=timeout,
            memory=memory,
            workers=workers,
            out=home,
        )
    output.say(f"{marks}\n\nThe table is {home / 'marks.csv'}")


@app.command("list")
def list_everything() -> None:
    """Show the ids, adversaries, agents and matrix games, with their parameters."""
    from bandit_arena.cli.listing import listing

    typer.echo(listing(), nl=False)

"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import json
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
    """The options that go to `compare` and its kin as they are."""
    names = ("seeds", "kind", "switches", "workers", "out", "scheduler")
    return {name: given[name] for name in names if name in given}


@app.command()
def demo(out: o.Out = None) -> None:
    """Play EG, EXP3 and BGD on their games: one table, one figure."""
    from bandit_arena.cli.demo import run_demo

    run_demo(out)


@app.command()
def run(
    id: o.Id = "AdversarialBandit-v0",
    agents: o.Agents = None,
    seeds: o.Seeds = 100,
    kind: o.Kind = "realised",
    switches: o.Switches = None,
    adversary: o.Adversary = None,
    arms: o.Arms = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = None,
    data: o.Data = None,
    data_kind: o.DataKind = None,
    values: o.Values = None,
    outcome: o.Outcome = None,
    read: o.Read = None,
    out: o.Out = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Compare agents on one game: print the table, and write the plot, a CSV and a report."""
    given = dict(locals())
    from bandit_arena.cli import output, parsing
    from bandit_arena.comparing import compare

    env = parsing.parse_game(given)
    results = compare(
        parsing.parse_agents(agents) if agents else parsing.default_agents(env), env, **work(given)
    )
    output.print_results(results, env.unwrapped.setup.adversary)
    output.conclude(results.report, [results], out, "run")


@app.command()
def sweep(
    id: o.Id = "AdversarialBandit-v0",
    over: Annotated[
        str,
        o.option("horizon, n_arms, dim, a hyper-parameter such as eta, or such as adversary.gap."),
    ] = "horizon",
    at: Annotated[str, o.option("Its values, with commas between them.")] = "1e3,1e4,1e5",
    agents: o.Agents = None,
    seeds: o.Seeds = 100,
    kind: o.Kind = "realised",
    switches: o.Switches = None,
    adversary: o.Adversary = None,
    arms: o.Arms = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = None,
    data: o.Data = None,
    data_kind: o.DataKind = None,
    values: o.Values = None,
    outcome: o.Outcome = None,
    read: o.Read = None,
    out: o.Out = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Vary one parameter: the log-log plot, and the exponent at which regret grows."""
    given = dict(locals())
    from bandit_arena import sweeping
    from bandit_arena.cli import output, parsing

    env, points = (
        parsing.parse_game(given),
        [parsing.literal(text.strip()) for text in at.split(",")],
    )
    players = parsing.parse_agents(agents) if agents else parsing.default_agents(env)
    swept = sweeping.sweep(
        players, env, "n_arms" if over == "arms" else over, points, **work(given)
    )
    output.print_table(
        swept.summary().drop(columns=["kind", "seeds", "total_loss"]),
        f"{swept.title}\n{next(iter(swept.results.values())).kind}, {seeds} seeds",
    )
    output.print_table(
        swept.exponents().reset_index(), f"\nGrowth with {over}, and its 95% interval"
    )
    output.conclude(swept.report, swept.results.values(), out, "sweep")


@app.command()
def bench(
    agents: o.Agents = None,
    id: Annotated[str | None, o.option("Play only this id's games.")] = None,
    seeds: o.Seeds = 100,
    size: Annotated[int | None, o.option("Another number of arms or dimensions.")] = None,
    horizon: Annotated[int, o.option("Another number of rounds.")] = 10_000,
    out: o.Out = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Play the fixed suite. With no agents, every reference agent plays."""
    given = dict(locals())
    from bandit_arena import suite
    from bandit_arena.cli import output, parsing

    players = parsing.parse_agents(agents) if agents else None
    played = suite.bench(
        players, id and parsing.parse_id(id), size=size, horizon=horizon, **work(given)
    )
    for game, table in played.summary().groupby("game", sort=False):
        shown = table.drop(columns=["game", "kind", "seeds"]).sort_values("mean")
        output.print_table(shown, f"\n{game}: {table['kind'].iloc[0]}, {seeds} seeds")
    output.print_table(played.standings(), f"\n{played.title}: paired comparisons")
    output.conclude(played.report, played.results.values(), out, "bench")


@app.command()
def worst_case(
    agent: o.OneAgent,
    id: Annotated[str | None, o.option("The game. By default, the agent's own.")] = None,
    arms: o.Arms = None,
    dim: o.Dim = None,
    domain: o.Domain = None,
    horizon: o.Horizon = 10_000,
    phases: Annotated[int, o.option("How many phases the adversary has.")] = 3,
    candidates: Annotated[int | None, o.option("About how many adversaries to try.")] = None,
    family: Annotated[str | None, o.option("In a convex game: linear or quadratic.")] = None,
    seed: Annotated[int, o.option("Fixes the search.")] = 0,
    out: Annotated[Path | None, o.option("A new folder for the adversary and the report.")] = None,
    workers: o.Workers = None,
) -> None:
    """Search for the oblivious adversary that hurts an agent most. By default, on 2 arms."""
    from bandit_arena.cli import output, parsing
    from bandit_arena.files import check_empty, write_atomically
    from bandit_arena.homes import home_id, model_size
    from bandit_arena.worst_case import find_worst_case
    from bandit_envs.rules import IDS

    player = parsing.parse_agent(agent)
    id = parsing.parse_id(id) if id else home_id(player)
    size = None if arms or dim or domain else model_size(player, id) or 2
    sizes = {"n_arms": arms, "dim": dim} | (
        {"dim" if IDS[id][0] else "n_arms": size} if size else {}
    )
    env = parsing.make_env(id, None, domain, horizon=horizon, **sizes)
    if out:
        check_empty(out)
    found = find_worst_case(
        player, env, seed=seed, phases=phases, candidates=candidates, family=family, workers=workers
    )
    folder, text = out or output.new_folder("worst-case"), json.dumps(found.adversary)
    write_atomically(folder / "adversary.json", text.encode())
    output.say(
        f"The worst adversary found:\n{text}\n\nOn the search's own seeds, mean regret was "
        f"{found.search_regret:.5g}. On fresh seeds:\n"
    )
    output.print_results(found.results, env.unwrapped.setup.adversary)
    output.say(f"\nReplay it with --adversary {folder / 'adversary.json'}")
    output.conclude(found.results.report, [found.results], folder, "worst-case")


@app.command()
def check(
    agent: o.OneAgent,
    id: Annotated[str | None, o.option("The game. By default, the agent's own.")] = None,
    domain: Annotated[str | None, o.option("In a convex game: ball, box or simplex.")] = None,
) -> None:
    """Look for the usual mistakes in an agent."""
    from bandit_arena.checking import check_agent
    from bandit_arena.cli import output, parsing

    report = check_agent(
        parsing.parse_agent(agent), id and parsing.parse_id(id), domain=domain, raises=False
    )
    output.say(str(report))
    raise typer.Exit(0 if report else 1)


@app.command("list")
def list_everything(
    markdown: Annotated[
        bool, o.option("Print the full catalogue, as Markdown.", "--markdown")
    ] = False,
) -> None:
    """Show the ids, adversaries and agents, with their parameters."""
    from bandit_arena import catalogue

    typer.echo(catalogue.as_markdown() if markdown else catalogue.as_text(), nl=False)

"""`sweep`: how regret changes with the horizon, the size of the game or a hyper-parameter."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from bandit_agents.agent import Agent
from bandit_agents.options import label_of, with_options
from bandit_arena.experiments.compare import Agents, labelled, own_label
from bandit_arena.experiments.sweeps.grid import Grid
from bandit_arena.experiments.sweeps.line import Sweep
from bandit_arena.runner.gathering import Folder, Seeds, play_all
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs import checks
from bandit_envs.core.checkpoints import Checkpoints, checked_checkpoints
from bandit_envs.inspection.options import constructor_defaults
from bandit_envs.regret.kinds import RegretKind

SIZES = ("horizon", "n_arms", "n_chosen", "delay", "dim")
MAX_SETTINGS = 10_000


def sweep(
    agents: Agents,
    env: Any,
    over: str | Mapping[str, Iterable[float]],
    values: Iterable[float] | None = None,
    *,
    seeds: Seeds,
    kind: str = "realised",
    switches: int | None = None,
    checkpoints: Checkpoints = None,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> Sweep | Grid:
    """Run `compare` at each value of a parameter, or at each combination for several.

    The other arguments are those of `compare`.

    Args:
        over: "horizon", "n_arms", "n_chosen", "delay" or "dim"; an adversary's option, such as
            "adversary.gap"; or a hyper-parameter, such as "eta", which goes to every agent that
            takes it. Or a dict from such names to their values. With several, it gives a `Grid`.
        values: At least two numbers, if `over` is one name.
    """
    axes = axes_of(over, values)
    by_label = labelled(agents)
    base = ScoredGame(env, RegretKind(kind, switches))
    base.refuse_watching(by_label.values())
    for name in axes:
        check_parameter(name, base, by_label)
    tuned = [name for name in axes if not is_the_games(name)]
    by_label = relabelled(by_label, tuned)
    lacking = {
        label: [name for name in tuned if name not in hyper_parameters(agent)]
        for label, agent in by_label.items()
    }
    checkpoints = checked_checkpoints(checkpoints)
    players = []
    scored_games = {}
    for point in itertools.product(*axes.values()):
        setting = dict(zip(axes, point, strict=True))
        scored_games[point] = scored = game_at(setting, env, base, checkpoints)
        for label, agent in by_label.items():
            changes = {name: setting[name] for name in tuned if name not in lacking[label]}
            retuned = with_options(agent, **changes) if changes else agent
            players.append(player_for(label, retuned, scored))
    played = play_all(players, seeds, workers, out, scheduler)
    results = {point: played[scored] for point, scored in scored_games.items()}
    title = base.title(*axes)
    if len(axes) > 1:
        return Grid(title, tuple(axes), results, tuple(filter(is_the_games, axes)), lacking)
    unaffected = tuple(label for label, names in lacking.items() if names)
    by_value = {value: one for (value,), one in results.items()}
    return Sweep(title, next(iter(axes)), by_value, unaffected, is_tuning=bool(tuned))


def axes_of(over: Any, values: Any) -> dict[str, list[float]]:
    """Each parameter's values, in order."""
    if isinstance(over, str) == (values is None) or not isinstance(over, str | Mapping) or not over:
        raise TypeError(
            "Give a parameter and its values, as in sweep(agents, env, 'eta', [0.01, 0.1], ...), "
            "or one dict for several: {'eta': [0.01, 0.1], 'gamma': [0, 0.1]}."
        )
    axes: dict[str, list[float]] = {}
    for name, given in over.items() if isinstance(over, Mapping) else [(over, values)]:
        listed = given if isinstance(given, Iterable) else [given]
        numbers = [checks.real("A value to sweep", value) for value in listed]
        axes[name] = sorted(int(number) if number.is_integer() else number for number in numbers)
        if len(set(numbers)) < max(len(numbers), 2):
            raise ValueError(
                f"A sweep needs at least two values, all different, but {name} has {axes[name]}."
            )
    count = math.prod(map(len, axes.values()))
    checks.whole("The number of settings to sweep", count, 2, MAX_SETTINGS)
    return axes


def is_the_games(name: str) -> bool:
    return name in SIZES or name.startswith("adversary.")


def relabelled(by_label: dict[str, Any], tuned: list[str]) -> dict[str, Any]:
    """A label must not show a value that the sweep replaces."""
    if not tuned:
        return by_label
    names = [
        label_of(agent, *tuned) if isinstance(agent, Agent) and label == own_label(agent) else label
        for label, agent in by_label.items()
    ]
    if len(set(names)) < len(names):
        raise ValueError(
            f"Some agents differ only in {' or '.join(tuned)}, which the sweep sets. Give just one."
        )
    return dict(zip(names, by_label.values(), strict=True))


def game_at(setting: dict[str, float], env: Any, base: ScoredGame, checkpoints: Any) -> ScoredGame:
    changes: dict[str, Any] = {name: value for name, value in setting.items() if name in SIZES}
    options = {
        name.removeprefix("adversary."): value
        for name, value in setting.items()
        if name.startswith("adversary.")
    }
    if options:
        changes["adversary"] = base.spec.adversary.with_options(**options)
    variant = ", ".join(f"{name}={value}" for name, value in setting.items())
    scored = ScoredGame(remade(env, **changes), base.kind, variant, checkpoints)
    if scored.rounds < setting.get("horizon", 0):
        raise ValueError(
            f"A TimeLimit ends each episode after {scored.rounds:,} rounds, so a horizon of "
            f"{setting['horizon']:,} would not be played out. Make the env without "
            "max_episode_steps."
        )
    return scored


def check_parameter(over: str, base: ScoredGame, by_label: dict[str, Any]) -> None:
    known = [name for name in base.spec.game_type.defaults if name in SIZES]
    known += [f"adversary.{name}" for name in base.spec.adversary.options()]
    known += [name for agent in by_label.values() for name in hyper_parameters(agent)]
    checks.one_of("parameter to sweep", over, dict.fromkeys(known))
    if over in SIZES:
        base.spec.adversary.check_sweep(over)


def hyper_parameters(agent: Any) -> list[str]:
    return list(constructor_defaults(type(agent))) if isinstance(agent, Agent) else []

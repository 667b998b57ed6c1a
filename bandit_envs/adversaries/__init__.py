"""The adversaries, and how a name, a dict, a function or an object becomes one."""

from typing import Any

from bandit_envs import checks
from bandit_envs.adversaries.arms import adaptive, bernoulli, contexts, killers
from bandit_envs.adversaries.base import NAMED, Adversary
from bandit_envs.adversaries.convex import chase, fixed, moving
from bandit_envs.adversaries.mixture import Mixed, Mixture
from bandit_envs.adversaries.recorded.advice import Advice
from bandit_envs.adversaries.recorded.portfolio import Portfolio
from bandit_envs.adversaries.recorded.prediction import Forecasts, Supervised
from bandit_envs.adversaries.recorded.table import Table
from bandit_envs.adversaries.users.batch import BatchAdversary
from bandit_envs.adversaries.users.custom import Custom
from bandit_envs.registry import id_for

DATA = {kind.name: kind for kind in (Table, Portfolio, Forecasts, Supervised, Advice)}
SHIPPED = tuple(NAMED)  # without any that other code adds later


def make_adversary(spec: Any, convex: bool) -> Adversary:
    if isinstance(spec, type) and issubclass(spec, Adversary | BatchAdversary):
        spec = spec()
    if isinstance(spec, Adversary):
        adversary = spec
    elif callable(spec) or isinstance(spec, BatchAdversary):
        adversary = Custom(spec)
    elif isinstance(spec, str | dict):
        options = dict(spec) if isinstance(spec, dict) else {"name": spec}
        name = options.pop("name", None)
        if name == Mixture.name:
            mixture = checks.construct(Mixture, options)
            members = [make_adversary(one, convex) for one in mixture["adversaries"]]
            return Mixed(members, mixture["weights"])
        if isinstance(name, str) and name.endswith(".zip"):
            raise ValueError(f"For a trained model, pass bandit_arena.as_adversary({name!r}).")
        if not isinstance(name, str) or name not in NAMED:
            fitting = [name for name, kind in NAMED.items() if kind.plays(convex)]
            checks.one_of("adversary", name, [*fitting, *DATA, Mixture.name])
        adversary = checks.construct(DATA.get(name) or NAMED[name], options)
    else:
        raise ValueError(
            "adversary must be a name, a dict with a name, a function or an object such as "
            f"Table(losses), but got a {type(spec).__name__}.{hint_for(spec)}"
        )
    for one in adversary.members:
        if not one.plays(convex):
            games = "games of arms" if convex else "convex games"
            raise ValueError(f"{one} plays only {games}. Use an id such as {id_for(not convex)}.")
    return adversary


def hint_for(spec: Any) -> str:
    if hasattr(spec, "predict"):
        return " For a trained model, pass bandit_arena.as_adversary(model)."
    if hasattr(spec, "act"):
        return " To play one agent against another, use bandit_arena.self_play."
    if isinstance(spec, list) and spec and isinstance(spec[0], str | dict | Adversary):
        return " To draw one for each episode, pass Mixture([...])."
    return ""

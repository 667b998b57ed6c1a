"""The game and the players that the options of `run` and `sweep` describe."""

from typing import Any, NamedTuple

from bandit_agents import AGENTS
from bandit_agents.uniform import Uniform
from bandit_arena.cli import data, parsing
from bandit_arena.experiments.compare import labelled
from bandit_arena.experiments.homes import accepts
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.registry import id_for

ABOUT_DATA = ("data_kind", "values", "outcome", "read")


class Game(NamedTuple):
    env: Any
    players: dict[str, Any]
    preamble: str  # what was read, and which game was picked for it


def parse_game(given: dict[str, Any]) -> Game:
    id = given["id"] and parsing.parse_id(given["id"])
    adversary = parsing.parse_spec(given["adversary"])
    players = parsing.parse_agents(given["agents"]) if given["agents"] else {}
    preamble = ""
    if given["data"]:
        if adversary:
            raise ValueError("Give --adversary or --data, not both.")
        agents = list(players.values())
        adversary = data.read_data(given, id, agents)
        preamble = f"{adversary.account}\n"
        if id is None:
            id = data.suited_id(adversary, agents, given)
            preamble += f"{'Game:':11}{id}, which suits this data and these agents\n"
        if not any(given[name] for name in ("data_kind", "values", "outcome")):
            preamble += "If the cells hold something else, say what with --values or --outcome.\n"
        preamble += "\n"
    elif any(given[name] for name in ABOUT_DATA):
        raise ValueError(
            "--as, --values, --outcome and --read describe a file. Pass one with --data."
        )
    env = parsing.sized_env(
        id or ("SemiBandit-v0" if given["chosen"] else id_for(False)), adversary, given
    )
    return Game(env, players or labelled(default_agents(env)), preamble)


def default_agents(env: Any) -> list[Any]:
    """The id's reference agent, EG and any that were made for the data; and Uniform."""
    spec = env.unwrapped.game_spec
    agents = [AGENTS[name]() for name in dict.fromkeys([spec.game_type.reference_agent, "EG"])]
    if isinstance(spec.adversary, Recorded):
        agents += data.specialists(spec.adversary)
    return [*(agent for agent in agents if accepts(agent, env)), Uniform()]

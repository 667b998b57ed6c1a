"""`compare`: agents on the same losses, seed by seed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bandit_agents.agent import Agent
from bandit_agents.policy import AgentPolicy
from bandit_arena.output.results import Results
from bandit_arena.runner.gathering import Folder, Seeds, play_all
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.core.checkpoints import Checkpoints
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.text import inert, safe_repr

Agents = Sequence[Any] | Mapping[str, Any]


def compare(
    agents: Agents,
    env: Any,
    *,
    seeds: Seeds,
    kind: str = "realised",
    switches: int | None = None,
    checkpoints: Checkpoints = None,
    workers: int | None = None,
    out: Folder = None,
    scheduler: str | None = None,
) -> Results:
    """Play each agent once on each seed. A seed gives the same run as a loop over `env.step`.

    Each run plays its own copy of the agent, the env and all their state, so the originals are
    left untouched. If an agent raises, or its runs depend on more than their seeds, it is listed in
    `results.failures` with a warning, and the others go on; if they all fail, the error is raised.

    Args:
        agents: A list of agents, SB3 models or `Trained` policies, or a dict from label to agent.
        env: An id, or an env, whose wrappers are honoured.
        seeds: A count n for the seeds 0 to n - 1, or the seeds themselves.
        kind: The kind of regret, as in `RegretWrapper`.
        switches: For switching regret: how often the comparator may change arms.
        checkpoints: The rounds at which curves are kept: a count of evenly spaced ones, "log" for
            20 to each power of ten, or a list. By default, up to 100 evenly spaced ones.
        workers: How many cores to use. By default, all.
        out: A folder for finished pieces. The same call then resumes after an interruption.
        scheduler: The address of a Dask scheduler on which to run.
    """
    scored = ScoredGame(env, RegretKind(kind, switches), checkpoints=checkpoints)
    by_label = labelled(agents)
    scored.refuse_watching(by_label.values())
    players = [player_for(label, agent, scored) for label, agent in by_label.items()]
    return play_all(players, seeds, workers, out, scheduler)[scored]


def labelled(agents: Agents) -> dict[str, Any]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise TypeError(
            f"agents must be a list or a dict of agents, such as [EXP3()]. Got {agents!r}."
        )
    pairs = agents.items() if isinstance(agents, Mapping) else ((None, agent) for agent in agents)
    result: dict[str, Any] = {}
    for name, given in pairs:
        if isinstance(given, type):
            raise TypeError(f"Pass an agent, not its class: {given.__name__}() with brackets.")
        if not isinstance(given, Agent | Trained) and not hasattr(given, "predict"):
            raise TypeError(
                f"{given!r} is not an agent. Subclass bandit_agents.Agent, or pass a policy as "
                "Trained(function_or_module), or a saved model as Trained.load(path)."
            )
        agent = given.agent if isinstance(given, AgentPolicy) else given
        if not isinstance(agent, Agent | Trained):
            agent = Trained(agent)
        label = own_label(agent) if name is None else str(name)
        if label in result:
            raise ValueError(f"Two agents have the label {label!r}. Pass a dict of label to agent.")
        result[label] = agent
    if not result:
        raise ValueError("There are no agents to play. Pass at least one, such as [EXP3()].")
    return result


def own_label(agent: Any) -> str:
    with exits_caught():
        return inert(safe_repr(agent))

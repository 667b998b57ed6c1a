"""Holds `find_worst_case` against the most harmful built-in adversary, on fresh seeds."""

import gymnasium as gym
from timing import BANDIT, EXPERTS

from bandit_agents import AGENTS
from bandit_arena import compare, find_worst_case
from bandit_arena.experiments.homes import home_id
from bandit_arena.experiments.suite.games import ARM_GAMES
from bandit_envs.adversaries import NAMED

HORIZON, SEEDS = 10_000, range(1000)
BUILT_IN = [
    name for name, kind in NAMED.items() if kind.arms and name not in ("phases", "contexts")
]
BUILT_IN += [game.adversary for game in ARM_GAMES.values()]


def inflicted(agent, id, n_arms, adversary):
    env = gym.make(id, n_arms=n_arms, horizon=HORIZON, adversary=adversary)
    return compare({"it": agent}, env, seeds=SEEDS).regret["it"].mean()


def worst_cases():
    yield "agent", "K", "worst built-in", "its regret", "found, search seeds 0 to 2", "least ratio"
    for name, kind in AGENTS.items():
        agent = kind()
        id = home_id(agent)
        for n_arms in (2, 10) if id in (BANDIT, EXPERTS) else ():
            harms = [(inflicted(agent, id, n_arms, one), one) for one in BUILT_IN]
            most, rival = max(harms, key=lambda harm: harm[0])
            env = gym.make(id, n_arms=n_arms, horizon=HORIZON)
            searches = [find_worst_case(agent, env, seed=seed) for seed in range(3)]
            found = [inflicted(agent, id, n_arms, search.adversary) for search in searches]
            yield (
                name,
                n_arms,
                rival if isinstance(rival, str) else rival["name"],
                f"{most:,.1f}",
                ", ".join(f"{regret:.1f}" for regret in found),
                f"{min(found) / most:.2f}",
            )

"""Games on which a flawed agent's regret grows linearly, and the test of that growth."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.compiled import is_reference
from bandit_agents.uniform import Uniform
from bandit_arena.experiments.compare import compare
from bandit_arena.experiments.homes import accepts
from bandit_arena.runner.gathering import raise_failure
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.job import Job
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.arrays import Floats
from bandit_envs.envs.single import game_of
from bandit_envs.regret.kinds import RegretKind

HORIZONS = (1_000, 16_000)
STRETCH = HORIZONS[1] / HORIZONS[0]
STEEPEST = 0.9  # the growth exponent above which regret counts as linear
NEGLIGIBLE = 0.03  # regret per round that passes however it grows

DETERMINISTIC = "play that an adversary can predict. Draw the action at random."
UNWEIGHTED = (
    "no importance weighting (divide the loss by its arm's probability), or a rate far off."
)
STUBBORN = (
    "too much trust in an early lead: a rate far too high, a rule for stochastic games, or in a "
    "bandit, rewards that are not divided by their arm's probability."
)
NO_DESCENT = "a step or a radius that does not shrink with the horizon, or a biased estimate."
WRONG_SIGN = "the wrong sign: it does worse than random play. The reward is minus the loss."


class Trap(NamedTuple):
    name: str
    envs: list[Any]  # one for each horizon
    cause: str


def traps_for(agent: Agent, env: Any) -> Iterator[Trap]:
    """The traps for the feedback of `env`, except those that the agent declines or disclaims."""
    rules = game_of(env).rules
    reversal = {"name": "phases", "means": [[0, 0.8], [1, 0]], "lengths": [1, 2]}
    slander = {"name": "phases", "means": [[1, 1], [0, 1], [0.7, 0]], "lengths": [2, 1, 7]}
    games: list[tuple[str, dict[str, Any], str]] = [
        ("alternating", {"n_arms": 3, "adversary": "alternating"}, UNWEIGHTED),
        ("a switch of the best arm", {"adversary": reversal}, STUBBORN),
        ("a bad first impression", {"adversary": slander}, STUBBORN),
        ("ftl-killer", {"n_arms": 2, "adversary": "ftl-killer"}, DETERMINISTIC),
        ("ucb-killer", {"n_arms": 3, "adversary": "ucb-killer"}, DETERMINISTIC),
    ]
    if rules.n_experts and agent.needs == rules.feedback:
        games.append(("contexts", {"n_arms": 3, "adversary": "contexts"}, UNWEIGHTED))
    if rules.n_chosen:
        games = [(name, keywords | {"n_chosen": 1}, cause) for name, keywords, cause in games]
        games[0] = ("alternating", {"n_arms": 4, "n_chosen": 2}, UNWEIGHTED)
    if rules.delay:
        games = [
            (name, keywords | {"delay": rules.delay}, cause) for name, keywords, cause in games
        ]
    if rules.convex:
        games = [
            (name, {"domain": rules.domain, "adversary": name}, NO_DESCENT)
            for name in ("lin", "quad", "cone")
        ]
    traps = [
        Trap(
            name,
            [gymnasium.make(rules.id, horizon=horizon, **keywords) for horizon in HORIZONS],
            cause,
        )
        for name, keywords, cause in games
    ]
    accepted = [trap for trap in traps if accepts(agent, trap.envs[-1])]
    with exits_caught():
        promised = [trap for trap in accepted if agent.regret_bound(game_of(trap.envs[-1]).rules)]
    yield from promised or accepted or traps


def judge_growth(agent: Agent, trap: Trap) -> tuple[str, str]:
    """What was seen, and the likely cause if regret grows linearly; otherwise no cause."""
    is_cheap = is_reference(agent)
    shorts = regrets_of(agent, trap.envs[0], 32 if is_cheap else 6)
    short = shorts.mean()
    long = None if is_cheap else first_regret(agent, trap.envs[1])
    if long is None or not is_plainly_sublinear(shorts, long):
        long = regrets_of(agent, trap.envs[1], len(shorts)).mean()
    seen = (
        f"mean pseudo-regret {short:.1f} at T={HORIZONS[0]:,} and {long:.1f} at T={HORIZONS[1]:,}"
    )
    if long <= max(NEGLIGIBLE * HORIZONS[1], short * STRETCH**STEEPEST):
        return seen, ""
    if short > 0:
        seen += f", which grows like T^{math.log(long / short, STRETCH):.2f}"
    uniform = regrets_of(Uniform(), trap.envs[-1], 32).mean()
    steady = trap.cause in (UNWEIGHTED, NO_DESCENT)  # elsewhere, random play is hard to beat
    return seen, WRONG_SIGN if steady and long > 1.2 * uniform else trap.cause


def regrets_of(agent: Agent, env: Any, seeds: int) -> Floats:
    return compare({"it": agent}, env, seeds=seeds, kind="pseudo").regret["it"]


def first_regret(agent: Agent, env: Any) -> float:
    """That of seed 0. Unlike `compare` it replays nothing, since the short runs were replayed."""
    player = player_for("it", agent, ScoredGame(env, RegretKind("pseudo")))
    job = Job([player], [0], workers=1)
    job.run(audited=False)
    if job.failures:
        raise_failure(job.failures[player])
    return float(job.pieces[player][0].curves[0, -1])


def is_plainly_sublinear(shorts: Floats, long: float) -> bool:
    """Whether one long run is enough. A flaw in only some runs would scatter the short ones."""
    if shorts.max() <= 0.1 * HORIZONS[0] and long <= 0.025 * HORIZONS[1]:
        return True
    if shorts.max() <= 0.15 * HORIZONS[0] and long <= 0:
        return True
    short = shorts.mean()
    is_steady = np.ptp(shorts) <= short / 2
    return bool(is_steady and short * STRETCH**0.5 <= long <= short * STRETCH**0.8)

"""`check_agent`: finds the usual mistakes in an agent that someone wrote."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.uniform import Uniform
from bandit_arena.experiments.checking.episodes import (
    ACTION_CHECKS,
    SHORT,
    check_interface,
    check_seeding,
)
from bandit_arena.experiments.checking.findings import (
    OVERFLOW,
    AgentCheckError,
    Fault,
    Finding,
    Report,
)
from bandit_arena.experiments.checking.growth import Trap, judge_growth, traps_for
from bandit_arena.experiments.checking.long_runs import check_long_runs
from bandit_arena.experiments.compare import compare, labelled, own_label
from bandit_arena.experiments.homes import accepts, home_id
from bandit_arena.runner.auditing import MIXING, NotRepeatable
from bandit_arena.runner.blame import described
from bandit_arena.runner.guarding import TriedToExit, isolated
from bandit_envs import checks
from bandit_envs.core import DOMAINS, Arms, Subsets
from bandit_envs.envs.single import game_of
from bandit_envs.feedback.base import MODELS
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.registry import GAMES
from bandit_envs.translation.errors import JitError


def check_agent(
    agent: Agent,
    id: str | None = None,
    *,
    domain: str | None = None,
    delay: int = 0,
    raises: bool = True,
) -> Report:
    """Check the interface, seeding, actions, probabilities, long runs, and regret against traps.

    Args:
        agent: The agent, which is left untouched.
        id: The game to check it on. By default, the one that gives the feedback it needs.
        domain: In a convex game, "ball", "box" or "simplex". By default, the first that it accepts.
        delay: On arms, how many rounds late the feedback comes in every check.
        raises: Whether a failure raises `AgentCheckError`. Otherwise the report is returned.
    """
    if not isinstance(labelled([agent]).popitem()[1], Agent):
        raise TypeError(f"{agent!r} is not an agent. Subclass bandit_agents.Agent.")
    id = checks.one_of("id", id, GAMES) if id else home_id(agent)
    env = short_game(agent, id, domain)
    if checks.whole("delay", delay):
        env = gymnasium.make(env.spec, delay=delay)
    with np.errstate(all="ignore"):  # an overflow is judged by what it does
        findings = [attempt("interface", check_interface, agent, env)]
        if findings[0].passed:
            findings.append(attempt("seeding", check_seeding, agent, env))
            findings.append(attempt(*ACTION_CHECKS[GAMES[id].actions], agent, env))
            findings.append(attempt("long runs", check_long_runs, agent, env))
            for trap in traps_for(agent, env):
                findings.append(attempt(f"regret on {trap.name}", check_trap, agent, trap))
    report = Report(f"{own_label(agent)} on {id}", findings)
    if raises and not report:
        raise AgentCheckError(report)
    return report


def warm_up(env: Any, kind: str) -> None:
    """Compile what a plain agent needs in order to play `env`, and to be checked on its id."""
    rules = game_of(env).rules
    agent = ByHand()
    short = short_game(agent, rules.id, rules.domain.name if rules.domain else None)
    compare([agent], env, seeds=1, kind=kind)
    compare([agent], short, seeds=1)
    for trap in traps_for(agent, short):
        compare([agent, Uniform()], trap.envs[0], seeds=2, kind="pseudo")


class ByHand(Uniform):
    """As a subclass, it is played as a user's agent is."""


def attempt(name: str, check: Callable[..., str], agent: Agent, game: Any) -> Finding:
    """Make one check, on a copy of the agent and of all the state that it shares."""
    try:
        if check is check_trap:  # `compare` makes its own copies, and can then use every core
            return Finding(name, True, check(agent, game))
        with isolated(Snapshot([agent]), seed=0) as own:
            return Finding(name, True, check(own.roots[0], game))
    except Fault as fault:
        return Finding(name, False, *fault.args)
    except Exception as error:
        seen = described(error)
        return Finding(name, False, seen, likely_cause(error, seen))


def likely_cause(error: Exception, seen: str) -> str:
    if isinstance(error, JitError):
        return "code that @jit does not compile."
    if isinstance(error, TriedToExit):
        return "a call to sys.exit or the like. An agent returns, or raises an error."
    if isinstance(error, NotRepeatable) and MIXING in seen:
        return "a row of the batch that depends on another."
    if isinstance(error, NotRepeatable):
        return "randomness that does not come from self.rng."
    if isinstance(error, ArithmeticError) or "nan" in seen.lower().split() or "NaN" in seen:
        return OVERFLOW
    return "a slip in start, choose or learn."


def short_game(agent: Agent, id: str, domain: str | None) -> Any:
    if GAMES[id].actions == Subsets.name:
        return gymnasium.make(id, n_arms=4, n_chosen=2, horizon=SHORT, adversary="gap")
    if MODELS[GAMES[id].feedback].shows_advice:
        return gymnasium.make(id, n_arms=3, horizon=SHORT)
    if GAMES[id].actions == Arms.name:
        return gymnasium.make(id, n_arms=3, horizon=SHORT, adversary={"name": "gap", "gap": 0.3})
    names = [domain] if domain else DOMAINS
    envs = [
        gymnasium.make(id, domain=name, dim=2 + (name == "simplex"), horizon=SHORT)
        for name in names
    ]
    return next((env for env in envs if accepts(agent, env)), envs[0])


def check_trap(agent: Agent, trap: Trap) -> str:
    seen, cause = judge_growth(agent, trap)
    if cause:
        raise Fault(seen, cause)
    return seen

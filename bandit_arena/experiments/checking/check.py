"""`check_agent`: finds the usual mistakes in an agent that someone wrote."""

import dataclasses
import pickle
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pandas as pd

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.batched.agent import lone_probabilities
from bandit_agents.compiled import is_reference
from bandit_agents.jitted.agent import Jitted
from bandit_agents.uniform import Uniform
from bandit_arena.experiments.checking.growth import Trap, judge_growth, traps_for
from bandit_arena.experiments.compare import compare, labelled, own_label
from bandit_arena.experiments.homes import accepts, home_id
from bandit_arena.output.shown import as_html
from bandit_arena.runner.auditing import MIXING, NotRepeatable
from bandit_arena.runner.blame import described
from bandit_arena.runner.guarding import TriedToExit, isolated
from bandit_arena.runner.players.python import rounds_of
from bandit_envs import checks
from bandit_envs.adversaries import Table
from bandit_envs.core import DOMAINS, Arms, Subsets
from bandit_envs.envs.single import game_of
from bandit_envs.feedback.base import MODELS
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.registry import GAMES
from bandit_envs.rules import Rules
from bandit_envs.text import inert
from bandit_envs.translation.errors import JitError

SHORT = 1000
LONG = 1_000_000  # horizons
PROBE = 100  # rounds at the end of a long run, which show whether it still learns


class Finding(NamedTuple):
    name: str
    passed: bool
    seen: str
    cause: str = ""  # the likely cause of a failure

    def __str__(self) -> str:
        verdict = f"{'ok' if self.passed else 'FAILED':6}  {self.name}: {inert(self.seen)}"
        return verdict if self.passed else f"{verdict}\n        Likely cause: {self.cause}"


@dataclasses.dataclass(frozen=True)
class Report:
    """What `check_agent` found. It is true if every check passed."""

    title: str
    findings: list[Finding]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.passed]

    def __bool__(self) -> bool:
        return not self.failures

    def __repr__(self) -> str:
        return "\n".join([self.title, *map(str, self.findings)])

    def _repr_html_(self) -> str:
        rows = [(one.name, "ok" if one.passed else "FAILED", one.seen) for one in self.findings]
        table = pd.DataFrame(rows, columns=["check", "verdict", "seen"])
        causes = dict.fromkeys(f"Likely cause: {one.cause}" for one in self.failures)
        return as_html([self.title, table, *causes])


class AgentCheckError(AssertionError):
    """An agent failed a check. `report` holds every finding."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Fault(Exception):
    """Raised inside a check with (what was seen, the likely cause)."""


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


def twin(agent: Agent) -> Any:
    """Another agent like it, which shares its class and its globals."""
    return Snapshot([agent]).copy(key=0).roots[0]


OVERFLOW = (
    "weights that overflow or underflow. Keep the total losses, and subtract their minimum before "
    "taking exp."
)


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


def actions_of(player: Agent, env: Any, seed: int) -> Iterator[Any]:
    """Play an episode, and give each action with the distribution that it was drawn from."""
    chosen = []

    def note(action: Any) -> Any:
        chosen.append((action, np.copy(lone_probabilities(player))))
        return action

    observation, _ = env.reset(seed=0)
    reset_apart(player, env, seed)
    t = 0
    try:
        for _ in rounds_of(
            player, gymnasium.wrappers.TransformAction(env, note, None), observation
        ):
            yield chosen.pop()
            t += 1
    except Exception as error:
        error.add_note(f"(In round {t} of {game_of(env).rules.horizon}.)")
        raise


def rounds(player: Agent, env: Any, seed: int) -> list[Any]:
    return [action for action, _ in actions_of(player, env, seed)]


def check_interface(agent: Agent, env: Any) -> str:
    return f"played {len(rounds(twin(agent), env, 0))} rounds"


def check_seeding(agent: Agent, env: Any) -> str:
    def global_state() -> tuple[Any, ...]:
        numpy_state: Any = np.random.get_state()  # noqa: NPY002
        return random.getstate(), numpy_state[1].tobytes(), numpy_state[2]

    player = twin(agent)
    before = global_state()
    first = np.array(rounds(player, env, 0))
    if global_state() != before:
        raise Fault(
            "playing changed the global random state",
            "a call to np.random or random. Draw from self.rng.",
        )
    if not np.array_equal(first, rounds(twin(agent), env, 0)):
        raise Fault(
            "two fresh agents played differently on one seed",
            "an unseeded generator, or state shared through the class. Draw from self.rng.",
        )
    if not np.array_equal(first, rounds(player, env, 0)):
        raise Fault(
            "a second episode on the same seed played differently",
            "state that outlives reset. Create it in start(), not in __init__.",
        )
    for (name, state), other in zip(
        generators(player, env, 0).items(), generators(player, env, 1).values(), strict=True
    ):
        if state == other:
            raise Fault(
                f"self.{name} starts in the same state whatever the seed",
                "a generator with a fixed seed of its own. Use self.rng as it is given.",
            )
    return "a seed fixes the run"


def generators(player: Agent, env: Any, seed: int) -> dict[str, bytes]:
    reset_apart(player, env, seed)
    kinds = np.random.Generator | np.random.RandomState | random.Random
    return {name: pickle.dumps(one) for name, one in vars(player).items() if isinstance(one, kinds)}


def check_probabilities(agent: Agent, env: Any) -> str:
    player = twin(agent)
    actions = game_of(env).rules.actions
    n_arms = actions.size
    surplus = np.zeros(n_arms)
    variance = np.zeros(n_arms)
    for t, (arm, offered) in enumerate(actions_of(player, env, 0)):
        if offered.ndim == 0:
            return "none are offered, so mixture regret is not available"
        try:
            p = actions.checked_chances(f"in round {t} the probabilities", offered)
        except ValueError as error:
            raise Fault(str(error), f"weights that were not normalised, or {OVERFLOW}") from None
        surplus += (arm if np.ndim(arm) else np.arange(n_arms) == arm) - p
        variance += np.abs(p * (1 - p))
    if (np.abs(surplus) > 6 * np.sqrt(variance) + 6).any():
        arm = int(np.abs(surplus).argmax())
        raise Fault(
            f"the pulls of arm {arm} are {abs(surplus[arm]):.0f} off what was promised",
            "choose() draws from another distribution than `probabilities`.",
        )
    return "valid in every round, and they match the pulls"


def check_points(agent: Agent, env: Any) -> str:
    """Linear losses drive the agent to the boundary, along an axis and between the axes."""
    domain = game_of(env).rules.known("domain")
    slanted = {"name": "linear", "optimum": domain.project(domain.high).tolist()}
    edges = [gymnasium.make(env.spec, horizon=5 * SHORT, adversary=one) for one in ("lin", slanted)]
    for game in [env, *(edge for edge in edges if accepts(agent, edge))]:
        points = np.reshape(rounds(twin(agent), game, 0), (-1, domain.dim))
        distances = domain.distances(points)
        if outside := (distances > domain.tolerance).sum():
            raise Fault(
                f"{outside} points lay outside the {domain.name}, by up to {distances.max():.3g}",
                "the set is not shrunk, a ball is clipped like a box, or u leaves the simplex's "
                "plane. Use rules.domain.project(v, alpha), with delta <= alpha * inner_radius.",
            )
    return f"every point lay inside the {domain.name}"


ACTION_CHECKS = {
    "arms": ("probabilities", check_probabilities),
    "subsets": ("probabilities", check_probabilities),
    "points": ("feasible actions", check_points),
}


def check_long_runs(agent: Agent, env: Any) -> str:
    """Weights drift fastest when every loss is 0, or every loss is 1."""
    rules = game_of(env).rules
    if rules.n_points or rules.n_experts or rules.delay or is_reference(agent):
        horizon = LONG if is_reference(agent) or isinstance(agent, Jitted) else 20 * SHORT
        compare([agent], gymnasium.make(env.spec, horizon=horizon), seeds=1)
        return f"survived {horizon:,} rounds"
    for loss in (1.0, 0.0):
        # A short game's large rate, kept up for long, drifts as far as a million rounds would.
        # That is no fair game, so it only decides whether to play one.
        hurried = dataclasses.replace(rules, n_arms=2, horizon=125)
        try:
            endure(agent, hurried, 20 * SHORT, loss)
        except Exception:
            endure(agent, dataclasses.replace(hurried, horizon=LONG), LONG, loss)
    return "no overflow or underflow"


def endure(agent: Agent, rules: Rules, n_rounds: int, loss: float) -> None:
    """Play equal losses, and fail if floating-point trouble begins after a clean start."""
    player = started(agent, rules)
    trouble = list[str]()
    with np.errstate(over="call", invalid="call", call=lambda what, _: trouble.append(what)):
        for t in steady_rounds(player, [loss, loss], n_rounds - PROBE):
            if t < 100:
                harmless = set(trouble)  # such as 0/0 for an arm not yet tried
            elif new := set(trouble) - harmless:
                raise Fault(f"{new.pop()} in round {t:,}, with every loss at {loss:g}", OVERFLOW)
            else:
                trouble.clear()
    # A product of factors near 1 never reaches 0, but sticks at the smallest floats.
    if is_stuck(player) and not is_stuck(started(agent, rules)):
        raise Fault(f"it no longer learns after {t:,} rounds with every loss at {loss:g}", OVERFLOW)


def started(agent: Agent, rules: Rules) -> Any:
    player = twin(agent)
    player.reset(rules, seed=0)
    if isinstance(player, Jitted):
        player.leave_to_python()  # compiled code does not report an overflow
    return player


def steady_rounds(player: Agent, losses: list[float], n_rounds: int) -> Iterator[int]:
    """Go on playing, with the same losses in every round."""
    rules = player.rules
    env = gymnasium.make(rules.id, adversary=Table([losses], loss_bounds=rules.loss_bounds))
    observations = []  # what each arm shows
    for arm in range(len(losses)):
        env.reset(seed=0)
        observations.append(env.step(arm)[0])
    for t in range(n_rounds):
        arm = player.act()
        player.update(arm, -losses[arm], observations[arm])
        yield t


def is_stuck(player: Agent) -> bool:
    """Whether it keeps one mixed distribution while arm 0 always loses and arm 1 never does."""
    offered = [np.copy(lone_probabilities(player)) for _ in steady_rounds(player, [1, 0], PROBE)]
    return bool(offered[0].ndim and offered[0].min() > 0.25 and not np.ptp(offered, axis=0).any())


def check_trap(agent: Agent, trap: Trap) -> str:
    seen, cause = judge_growth(agent, trap)
    if cause:
        raise Fault(seen, cause)
    return seen

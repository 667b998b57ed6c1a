"""The checks that play a few short episodes."""

import pickle
import random
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.batched.agent import lone_probabilities
from bandit_arena.experiments.checking.findings import OVERFLOW, Fault
from bandit_arena.experiments.homes import accepts
from bandit_arena.runner.players.python import rounds_of
from bandit_envs.envs.single import game_of
from bandit_envs.isolation.snapshot import Snapshot

SHORT = 1000  # their horizon


def twin(agent: Agent) -> Any:
    """Another agent like it, which shares its class and its globals."""
    return Snapshot([agent]).copy(key=0).roots[0]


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

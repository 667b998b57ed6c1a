"""Plays a Stable-Baselines3 model, with one forward pass for a whole batch of seeds."""

import contextlib
import dataclasses
import hashlib
import importlib
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bandit_arena.match import Match, Piece
from bandit_arena.playing import Meter
from bandit_envs.engine.randomness import Stream, seed_keys, stream
from bandit_envs.episode import Episode
from bandit_envs.history import VECTOR_TWINS, ArmStatistics, PointStatistics
from bandit_envs.lazy import extra
from bandit_envs.regret.wrappers import open_ledger

# A saved model names the module of its policy, and that tells the algorithm well enough to predict.
ALGORITHMS = {
    "stable_baselines3.common": "stable_baselines3.PPO",
    "stable_baselines3.dqn": "stable_baselines3.DQN",
    "stable_baselines3.sac": "stable_baselines3.SAC",
    "stable_baselines3.td3": "stable_baselines3.TD3",
    "sb3_contrib.common.recurrent": "sb3_contrib.RecurrentPPO",
    "sb3_contrib.qrdqn": "sb3_contrib.QRDQN",
    "sb3_contrib.tqc": "sb3_contrib.TQC",
}


@dataclasses.dataclass(frozen=True, repr=False)
class Trained:
    """A model with SB3's `predict`, as an entry in `compare`.

    Attributes:
        model: The model. A bare one in `compare` gets the defaults below.
        wrapper: The observation wrapper that it was trained with. By default none, `ArmStatistics`
            or `PointStatistics`: whichever gives the model's observation space.
        deterministic: Whether to take the likeliest action rather than sample.
    """

    model: Any
    wrapper: Callable[[Any], Any] | None = None
    deterministic: bool = False

    @classmethod
    def load(cls, path: str | Path) -> "Trained":
        """Load a model that SB3 saved. Its file holds pickles, so load only what you trust."""
        try:
            with zipfile.ZipFile(path) as archive:
                data = json.loads(archive.read("data"))
        except (zipfile.BadZipFile, KeyError) as error:
            raise ValueError(f"{path} is not a model saved by Stable-Baselines3.") from error
        policy = data["policy_class"].get("__module__", "")
        name = next((name for key, name in ALGORITHMS.items() if policy.startswith(key)), None)
        if name is None:
            raise ValueError(
                f"Cannot tell the algorithm of {path}. Load it in Python and call compare."
            )
        package, algorithm = (
            "stable_baselines3.A2C" if name.endswith(".PPO") and "clip_range" not in data else name
        ).split(".")
        with extra("sb3"):
            return cls(
                getattr(importlib.import_module(package), algorithm).load(path, device="cpu")
            )

    def fitted(self, match: Match) -> "Trained":
        """This entry with its wrapper settled, or an error if the model does not fit the game."""
        if match.kind.name == "mixture":
            raise ValueError(f"Mixture regret needs a distribution, and {self} gives only actions.")
        env, wanted = match.fresh_env(), getattr(self.model, "observation_space", None)
        if getattr(self.model, "action_space", env.action_space) != env.action_space:
            raise ValueError(
                f"{self} plays {self.model.action_space}, but the game takes {env.action_space}."
            )
        history = PointStatistics if match.rules.convex else ArmStatistics
        candidates = [self.wrapper] if self.wrapper else [None, history] if match.plain else [None]
        spaces = [(wrapper(env) if wrapper else env).observation_space for wrapper in candidates]
        fitting = [
            i for i, space in enumerate(spaces) if wanted is None or space.shape == wanted.shape
        ]
        if not fitting:
            raise ValueError(
                f"{self} observes {wanted}, but the game gives shape {spaces[0].shape}. "
                "Pass Trained(model, wrapper=...) with the wrapper that it was trained with."
            )
        # On experts both layouts have one length, and only their bounds tell them apart.
        exact = [i for i in fitting if wanted is None or spaces[i] == wanted]
        return dataclasses.replace(self, wrapper=candidates[(exact or fitting)[0]])

    def weights(self) -> Any:
        """What decides the model's play, for telling one model from another."""
        if not hasattr(self.model, "policy"):
            return self.model
        tensors = self.model.policy.state_dict().values()
        return hashlib.sha256(b"".join(one.cpu().numpy().tobytes() for one in tensors)).hexdigest()

    def __repr__(self) -> str:
        return type(self.model).__name__


def play_trained(entry: Trained, match: Match, seeds: list[int], meter: Meter) -> list[Piece]:
    native = match.plain and (entry.wrapper is None or entry.wrapper in VECTOR_TWINS)
    games = (NativeGames if native else WrappedGames)(entry, match, seeds)
    state, starts = None, np.ones(len(seeds), bool)
    with seeded_sampling(entry.model, seeds[0]):
        for t in range(match.rounds):
            meter.reach(t)
            actions, state = entry.model.predict(
                games.observations,
                state=state,
                episode_start=starts,
                deterministic=entry.deterministic,
            )
            starts = np.zeros(len(seeds), bool)
            games.step(np.asarray(actions))
    return games.pieces()


class NativeGames:
    def __init__(self, entry: Trained, match: Match, seeds: list[int]) -> None:
        self.match, self.seeds = match, seeds
        self.episode = Episode(match.setup, seed_keys(seeds))
        self.ledger, self.memory = open_ledger(self.episode, match.kind), None
        if entry.wrapper is not None:
            memory_type = VECTOR_TWINS[entry.wrapper].memory_type
            self.memory = memory_type(match.rules, len(seeds), match.env.observation_space)
        self.look()

    def look(self) -> None:
        screen = self.episode.screen.observations
        self.observations = self.memory.see(screen) if self.memory else screen.copy()

    def step(self, actions: Any) -> None:
        self.episode.submit(self.episode.checked(actions, len(self.seeds)))
        self.episode.advance()
        self.look()

    def pieces(self) -> list[Piece]:
        return [Piece.of(self.seeds, self.ledger, self.match.rounds)]


class WrappedGames:
    """A Gymnasium env for each seed, so that any wrapper is honoured."""

    def __init__(self, entry: Trained, match: Match, seeds: list[int]) -> None:
        self.match, self.seeds = match, seeds
        self.tracked = [match.fresh_env() for _ in seeds]
        self.envs = [entry.wrapper(env) if entry.wrapper else env for env in self.tracked]
        self.observations = np.array(
            [env.reset(seed=s)[0] for env, s in zip(self.envs, seeds, strict=True)]
        )

    def step(self, actions: Any) -> None:
        self.observations = np.array(
            [env.step(a)[0] for env, a in zip(self.envs, actions, strict=True)]
        )

    def pieces(self) -> list[Piece]:
        books = [env.books() for env in self.tracked]
        self.match.check_length(books[0][0].round)
        return [
            Piece.of([s], ledger, self.match.rounds)
            for s, (_, ledger) in zip(self.seeds, books, strict=True)
        ]


@contextlib.contextmanager
def seeded_sampling(model: Any, seed: int) -> Iterator[None]:
    """SB3 samples from global generators. Seed them for a while, then put them back."""
    if not hasattr(model, "policy"):
        yield
        return
    import torch

    number = stream(seed_keys([seed]), Stream.AGENT).item() % 2**32
    numpy_state, space = np.random.get_state(), model.action_space  # noqa: NPY002
    space_state = space.np_random.bit_generator.state
    with torch.random.fork_rng():
        torch.manual_seed(number)
        np.random.seed(number)  # noqa: NPY002
        space.np_random.bit_generator.state = np.random.PCG64(number).state
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            space.np_random.bit_generator.state = space_state

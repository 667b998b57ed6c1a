"""A trained model, with all that is needed to show it the game as it saw it in training."""

import copy
import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.models.function import is_module
from bandit_arena.runner.players.models.loading import load_model, load_normaliser, reloaded
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs import checks
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.wrappers.probabilities import MARK
from bandit_envs.wrappers.statistics import ArmStatistics, PointStatistics


@dataclasses.dataclass(frozen=True, repr=False)
class Trained:
    """A trained policy, as an entry in `compare`.

    Attributes:
        model: A model with SB3's `predict`; a bare one in `compare` gets the defaults below. Or a
            function or a PyTorch module, from a batch of observations to a row for each: an integer
            arm, the arms' probabilities, or a point.
        wrapper: The observation wrapper that it was trained with. By default none, `ArmStatistics`
            or `PointStatistics`: whichever gives the model's observation space, if it has one.
        deterministic: Whether to take the likeliest action rather than sample.
        normalize: The `VecNormalize` that it was trained under, or the file that its `save` wrote.
            By default, that of the model's own env.
    """

    model: Any
    wrapper: Callable[[Any], Any] | None = None
    deterministic: bool = False
    normalize: Any = None
    _draws_arms: bool = False  # whether the arena draws arms from the vectors that it gives

    def __post_init__(self) -> None:
        if isinstance(self.model, type) or not (self.is_function or hasattr(self.model, "predict")):
            raise TypeError(
                "Trained takes a function, a PyTorch module or an SB3 model, but got "
                f"{self.model!r}. For a file that SB3 saved, use Trained.load(path)."
            )
        normaliser = self.normalize
        if isinstance(normaliser, str | os.PathLike):
            normaliser = load_normaliser(Path(normaliser))
        elif normaliser is None and self.is_sb3:
            normaliser = self.model.get_vec_normalize_env()
        if normaliser is not None and not hasattr(normaliser, "normalize_obs"):
            raise ValueError(
                f"normalize must be a VecNormalize or its file, not {self.normalize!r}."
            )
        object.__setattr__(self, "normalize", normaliser)

    @classmethod
    def load(
        cls, path: str | Path, *, deterministic: bool = False, normalize: Any = None
    ) -> Trained:
        """Load a model that SB3 saved. Its file holds pickles, so load only what you trust."""
        return cls(load_model(path), deterministic=deterministic, normalize=normalize)

    @property
    def is_sb3(self) -> bool:
        return hasattr(self.model, "get_vec_normalize_env")

    @property
    def is_function(self) -> bool:
        """Whether it is called. A module may have a `predict` of its own that is not SB3's."""
        predict = getattr(self.model, "predict", None)
        parameters = checks.signature_of(predict).parameters if callable(predict) else {}
        return callable(self.model) and "episode_start" not in parameters

    @property
    def gives_vectors(self) -> bool:
        """Whether it was trained under `ProbabilityActions`."""
        return hasattr(getattr(self.model, "action_space", None), MARK)

    def unchanging(self) -> list[Any]:
        """What runs can share. An SB3 model holds its envs and buffers, which are dear to copy."""
        return [self.normalize, self.model] if self.is_sb3 else [self.normalize]

    def frozen(self) -> Trained:
        """The same with a copy of the model, which further training leaves alone."""
        self.check_normaliser()
        model = self.model
        if self.is_sb3:
            model = reloaded(model)
        elif is_module(model):
            model = copy.deepcopy(model)
        normaliser = copy.deepcopy(self.normalize)
        return dataclasses.replace(self, model=model, normalize=normaliser)

    def no_mixture(self, kind: RegretKind) -> ValueError:
        return kind.lacking(f"a distribution, and {self} gives only actions")

    def fitted(self, scored: ScoredGame) -> Trained:
        """This entry with its wrapper settled, or an error if the model does not fit the game."""
        self.check_normaliser()
        wrapper, actions = self.fit_to(scored)
        draws_arms = self.gives_vectors and isinstance(actions, Discrete)
        offers = isinstance(actions, Discrete) and (self.is_function or self.is_sb3)
        if scored.kind.needs_distribution and not offers:
            raise self.no_mixture(scored.kind)
        return dataclasses.replace(self, wrapper=wrapper, _draws_arms=draws_arms)

    def check_actions(self, actions: Any) -> None:
        own = getattr(self.model, "action_space", actions)
        if self.gives_vectors:
            fitting = actions == Discrete(own.shape[0]) or (
                hasattr(actions, MARK) and actions == own
            )
        else:
            fitting = own == actions
        if not fitting:
            what = f"probabilities of {own.shape[0]} arms" if self.gives_vectors else own
            raise ValueError(f"{self} plays {what}, but the game takes {actions}.")

    def fit_to(self, scored: ScoredGame) -> tuple[Callable[[Any], Any] | None, Any]:
        """The wrapper under which the model fits the game, and the action space there."""
        history = PointStatistics if scored.rules.convex else ArmStatistics
        candidates = [self.wrapper] if self.wrapper else [None, history] if scored.plain else [None]
        with isolated(Snapshot([scored.env, candidates], scored.unchanging()), seed=0) as own:
            env, wrappers = own.roots
            wrapped = [wrap(env) if wrap else env for wrap in wrappers]
        actions = wrapped[0].action_space
        self.check_actions(actions)
        spaces = [one.observation_space for one in wrapped]
        wanted = getattr(self.model, "observation_space", None)
        fitting = [i for i, space in enumerate(spaces) if wanted is None or fits(space, wanted)]
        if not fitting:
            raise ValueError(
                f"{self} observes {wanted}, but the game gives {spaces[0]}. "
                "Pass Trained(model, wrapper=...) with the wrapper that it was trained with, and "
                "give the game the same delay and number of experts."
            )
        # On experts both layouts have one length, and only their bounds tell them apart.
        exact = [i for i in fitting if wanted is None or spaces[i] == wanted]
        return candidates[(exact or fitting)[0]], actions

    def check_normaliser(self) -> None:
        if not self.is_sb3 or not saw_normalised_observations(self.model):
            return
        statistics = getattr(self.normalize, "obs_rms", None)
        if statistics is None or statistics.count < 1:  # a new VecNormalize has seen nothing
            raise ValueError(
                f"{self} was trained under VecNormalize, whose statistics are not part of a saved "
                "model. Save them by envs.save('stats.pkl'), and pass "
                "normalize='stats.pkl' to Trained or as_adversary, or type "
                "\"model.zip(normalize='stats.pkl')\"."
            )

    def identity(self) -> Any:
        """What decides the model's play, for telling one model from another."""
        model = self.model
        if self.is_sb3:
            noise = [getattr(model, name, None) for name in ("exploration_rate", "sde_sample_freq")]
            model = type(model), model.policy_kwargs, model.policy.state_dict(), noise
        elif is_module(model):  # pickle cannot see the weights of a scripted one
            model = model, model.state_dict()
        scaling = [
            getattr(self.normalize, name, None) for name in ("obs_rms", "clip_obs", "epsilon")
        ]
        return model, scaling, self.wrapper, self.deterministic

    def __repr__(self) -> str:
        model = self.model.func if isinstance(self.model, functools.partial) else self.model
        name = str(getattr(model, "__name__", type(model).__name__))
        return "policy" if name == "<lambda>" else name


def fits(space: Any, wanted: Any) -> bool:
    """Bounds vary with the data. Only a wrapper such as NormalizeObservation removes them."""
    if space.shape != wanted.shape:
        return False
    return not hasattr(wanted, "is_bounded") or space.is_bounded() == wanted.is_bounded()


def saw_normalised_observations(model: Any) -> bool:
    """Told from the last observation of training, which a saved model keeps."""
    if model._last_original_obs is None or not isinstance(model._last_obs, np.ndarray):
        return False
    space = model.observation_space
    seen = model._last_obs
    if seen.dtype != space.dtype or not all(row in space for row in seen):
        return True
    # VecNormalize gives float32, so with a float32 space that proves nothing. But only off-policy
    # algorithms keep an original observation when there is no VecNormalize.
    scaled_already = np.array_equal(seen, model._last_original_obs)
    return space.dtype == np.float32 and not hasattr(model, "replay_buffer") and not scaled_already

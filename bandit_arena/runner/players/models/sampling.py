"""Samples an SB3 model's actions from each run's own random numbers.

SB3 draws from global generators, once for the whole batch. A DQN even flips one coin to decide
whether every row explores, which makes the runs anything but independent.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.special import ndtri
from stable_baselines3.common import distributions

from bandit_arena.runner.players.models.function import Prediction
from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine import derive, uniform


class Sampler:
    """Stands in for `model.predict`, on a batch with one row for each key."""

    def __init__(self, model: Any, keys: Keys, deterministic: bool) -> None:
        self.model = model
        self.keys = keys
        self.deterministic = deterministic
        self.t = 0
        self.actor = getattr(model.policy, "actor", model.policy)
        self.distribution: Any = getattr(self.actor, "action_dist", None)
        self.noise_matrices: Any = None
        self.probabilities: Floats | None = None  # of the latest arms, if they are known

    def predict(self, t: int, observations: Any, state: Any, starts: Any) -> Prediction:
        self.t = t
        self.probabilities = None
        epsilon_greedy = hasattr(self.model, "exploration_rate")
        actions, state = self.model.predict(
            observations,
            state=state,
            episode_start=starts,
            deterministic=self.deterministic or epsilon_greedy,
        )
        n_arms = getattr(self.model.action_space, "n", 0)
        if n_arms and (self.deterministic or epsilon_greedy):
            epsilon = 0.0 if self.deterministic else self.model.exploration_rate
            greedy = np.arange(n_arms) == actions[:, None]
            self.probabilities = epsilon / n_arms + (1 - epsilon) * greedy
            coin, arm = self.uniforms(2).T
            actions = np.where(coin < epsilon, (arm * n_arms).astype(int), actions)
        return Prediction(actions, state, self.probabilities)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """Put our draws in the place of the distribution's own, if it is one that we know."""
        replacements: dict[type, dict[str, Any]] = {
            distributions.CategoricalDistribution: {"sample": self.categorical},
            distributions.DiagGaussianDistribution: {"sample": self.gaussian},
            distributions.SquashedDiagGaussianDistribution: {"sample": self.squashed_gaussian},
            distributions.StateDependentNoiseDistribution: {"get_noise": self.state_noise},
        }
        methods = replacements.get(type(self.distribution), {})
        for name, method in methods.items():
            setattr(self.distribution, name, method)
        try:
            yield
        finally:
            for name in methods:
                delattr(self.distribution, name)

    def uniforms(self, count: int) -> Floats:
        """This round's numbers, of shape (rows, count)."""
        round_keys = derive(self.keys, np.array([self.t]))
        return np.asarray(uniform(round_keys[:, None], np.arange(count)))

    def normals(self, like: Any) -> Any:
        """Standard normals of the shape of `like`, whose first axis counts the rows."""
        values = ndtri(self.uniforms(like[0].numel()) + 2.0**-53)
        return torch.as_tensor(values).to(like).reshape(like.shape)

    def categorical(self) -> Any:
        weights = self.distribution.distribution.probs.cpu().numpy().astype(np.float64)
        partial_sums = weights.cumsum(1)
        self.probabilities = weights / partial_sums[:, -1:]
        targets = self.uniforms(1) * partial_sums[:, -1:]
        return torch.as_tensor((partial_sums[:, :-1] <= targets).sum(1))

    def gaussian(self) -> Any:
        normal = self.distribution.distribution
        return normal.mean + normal.stddev * self.normals(normal.mean)

    def squashed_gaussian(self) -> Any:
        return torch.tanh(self.gaussian())

    def state_noise(self, features: Any) -> Any:
        """gSDE: a matrix for each run, drawn anew as often as in training, or else once."""
        period = self.model.sde_sample_freq
        if self.noise_matrices is None or (period > 0 and self.t % period == 0):
            deviations = self.distribution.get_std(self.actor.log_std).expand(len(features), -1, -1)
            self.noise_matrices = deviations * self.normals(deviations)
        return torch.bmm(features.unsqueeze(1), self.noise_matrices).squeeze(1)

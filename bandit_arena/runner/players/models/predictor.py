"""One call to a model for each round of a batch, whatever kind of model it is."""

import contextlib
from typing import Any

import numpy as np

from bandit_arena.runner.players.models.function import FunctionPolicy, Prediction
from bandit_arena.runner.players.models.trained import Trained
from bandit_envs.arrays import Floats, Keys
from bandit_envs.engine import Stream, stream
from bandit_envs.isolation.rows import Padding
from bandit_envs.rules import Rules
from bandit_envs.wrappers.probabilities import Lottery

# Every batch is filled up to this many rows, since a network's last digits depend on its shape.
MODEL_RUNS = 128


class Predictor:
    """Call `predict` inside `with installed()`. Each run draws from the stream of its own key.

    Args:
        n_arms: The number of arms that a function picks among, or 0 if its actions are vectors.
    """

    lottery: Lottery | None = None

    def __init__(self, trained: Trained, n_arms: int, keys: Keys, rows: int = MODEL_RUNS) -> None:
        self.trained = trained
        self.padding = Padding(len(keys), rows)
        self.keys = self.padding.filled(keys)
        self.state: Any = None
        self.policy: Any = OwnPolicy(trained)
        if trained.is_function:
            self.policy = FunctionPolicy(trained.model, n_arms, self.keys, trained.deterministic)
        elif trained.is_sb3:
            from bandit_arena.runner.players.models.sampling import Sampler  # it imports PyTorch

            self.policy = Sampler(trained.model, self.keys, trained.deterministic)

    @classmethod
    def in_game(
        cls, trained: Trained, rules: Rules, keys: Keys, rows: int = MODEL_RUNS
    ) -> Predictor:
        """For the player's seat, in the runs whose seeds gave `keys`."""
        n_arms = 0 if rules.n_points else rules.size
        predictor = cls(trained, n_arms, stream(keys, Stream.AGENT), rows)
        if trained._draws_arms:
            predictor.lottery = Lottery(rules)
        return predictor

    def installed(self) -> contextlib.AbstractContextManager[None]:
        return self.policy.installed()  # type: ignore[no-any-return]

    def predict(self, t: int, observations: Any) -> tuple[Any, Floats | None]:
        """The runs' actions, and the distributions that arms were drawn from if they are known."""
        observations = self.padding.filled(observations)
        if self.trained.normalize is not None:
            observations = self.trained.normalize.normalize_obs(observations)
        starts = np.full(len(self.keys), t == 0)
        predicted = Prediction(*self.policy.predict(t, observations, self.state, starts))
        actions, self.state, p = predicted
        if self.lottery is not None:
            actions, p = self.lottery.draw(np.asarray(actions), self.keys, t)
        runs = self.padding.runs
        return np.asarray(actions)[:runs], None if p is None else p[:runs]


class OwnPolicy:
    """Anything else with SB3's `predict`."""

    def __init__(self, trained: Trained) -> None:
        self.trained = trained

    def installed(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def predict(self, t: int, observations: Any, state: Any, starts: Any) -> Any:
        return self.trained.model.predict(
            observations,
            state=state,
            episode_start=starts,
            deterministic=self.trained.deterministic,
        )

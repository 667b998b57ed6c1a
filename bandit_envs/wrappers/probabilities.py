"""Wrappers under which the action is a distribution over the arms, as in the lecture."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from bandit_envs import checks
from bandit_envs.arrays import Floats, Ints, Keys
from bandit_envs.core import Arms, Points, Simplex
from bandit_envs.engine import Stream, stream, uniform
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.envs.vector import VectorStep, vector_game_of
from bandit_envs.rules import Rules

MARK = "holds_probabilities"


class Lottery:
    """Turns vectors into distributions over the arms, and draws from them."""

    def __init__(self, rules: Rules, on_infeasible: str = "project") -> None:
        if not isinstance(rules.actions, Arms) or rules.awake is not None:
            raise ValueError(
                "A probability vector is for one arm a round, among arms that are all awake. "
                f"Play this {rules.id} with its own actions."
            )
        strict = checks.one_of("on_infeasible", on_infeasible, ("project", "raise")) == "raise"
        self.vectors = Points(Simplex(rules.size), rules.size, strict=strict)

    def space(self) -> gymnasium.Space[Any]:
        """Other games have the same box. A saved model keeps the mark that tells this one apart."""
        space = self.vectors.space()
        setattr(space, MARK, True)
        return space

    def draw(self, vectors: Any, keys: Keys, t: int) -> tuple[Ints, Floats]:
        """For each row, an arm and its distribution. `keys` are those of the players' streams."""
        p = self.vectors.domain.project(self.vectors.checked_batch(vectors))
        partial_sums = p.cumsum(1)
        targets = uniform(keys, np.array([t])) * partial_sums[:, -1]
        return (partial_sums[:, :-1] <= targets[:, None]).sum(1), p

    def play(self, vectors: Any, episode: Episode, runs: Any) -> tuple[Ints, Floats]:
        """Draw for some runs of an episode, and leave the distributions where a ledger looks."""
        arms, p = self.draw(vectors, stream(episode.game.keys[runs], Stream.AGENT), episode.round)
        episode.game.view.probabilities[:, runs] = p.T
        return arms, p


class ProbabilityActions(gymnasium.ActionWrapper[Any, Any, Any], RecordConstructorArgs):
    """The action is a probability for each arm, and the env draws the arm that is played.

    The observation and the reward are those of the arm drawn, so nothing more is revealed. The
    action space is Box(-1, 1), as RL libraries expect, and a vector that is no distribution is
    projected onto the simplex. A `RegretWrapper` around this one needs no `probabilities`.

    Args:
        env: A game with one arm a round.
        on_infeasible: "project", or "raise" to refuse a vector that is no distribution.

    Attributes:
        probabilities: The distribution of the latest round.

    Examples:
        >>> env = ProbabilityActions(gymnasium.make("AdversarialBandit-v0", n_arms=3))
        >>> _ = env.reset(seed=0), env.step([0.9, 0.3, -1.0])
        >>> env.probabilities.round(6)
        array([0.8, 0.2, 0. ])
    """

    def __init__(self, env: gymnasium.Env[Any, Any], on_infeasible: str = "project") -> None:
        RecordConstructorArgs.__init__(self, on_infeasible=on_infeasible)
        gymnasium.ActionWrapper.__init__(self, env)
        self._lottery = Lottery(game_of(env).rules, on_infeasible)
        self.action_space = self._lottery.space()
        self.probabilities: Floats | None = None

    def action(self, action: Any) -> int:
        episode = game_of(self.env).episode
        if episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
        shape = self.action_space.shape
        vector = checks.finite("The action, a probability for each arm,", action, shape)
        (arm,), (self.probabilities,) = self._lottery.play(vector[None], episode, slice(None))
        return int(arm)


class VectorProbabilityActions(VectorWrapper):
    """`ProbabilityActions` for a native vector env, in any autoreset mode."""

    def __init__(self, env: VectorEnv[Any, Any, Any], on_infeasible: str = "project") -> None:
        self._game = vector_game_of(env)
        super().__init__(env)
        self._lottery = Lottery(self._game.rules, on_infeasible)
        self.single_action_space = self._lottery.space()
        self.action_space = batch_space(self.single_action_space, env.num_envs)

    def step(self, actions: Any) -> VectorStep:
        shape = self.action_space.shape
        vectors = checks.finite("The actions, a probability for each arm,", actions, shape)
        arms = np.zeros(self.num_envs, np.int64)
        for episode, copies, runs in self._game.cohorts:
            if not episode.over:
                arms[copies], _ = self._lottery.play(vectors[copies], episode, runs)
        return self.env.step(arms)


def takes_probabilities(env: Any) -> bool:
    """Whether `env` is, or wraps, one of the two wrappers."""
    if isinstance(env, ProbabilityActions | VectorProbabilityActions):
        return True
    return isinstance(env, gymnasium.Wrapper | VectorWrapper) and takes_probabilities(env.env)

"""The base class of an agent that keeps many runs in the rows of its arrays."""

from typing import Any

import numpy as np

from bandit_agents.agent import Agent, probabilities_of
from bandit_agents.feedback import Feedback
from bandit_envs.arrays import Floats, Keys, as_numpy
from bandit_envs.engine.batch_generator import BatchGenerator
from bandit_envs.isolation.rows import BATCH_SIZE


class BatchAgent(Agent):
    """An `Agent` whose actions, feedback and `probabilities` have the runs on their first axis.

    Write it in NumPy, SciPy, PyTorch or JAX. By hand it plays a batch of one, so `act` and `update`
    are those of any agent. No row may depend on another.

    Attributes:
        runs: The number of rows, from `start` on.
        rng: A generator whose every row comes from that run's own stream.
        batch_size: How many rows the arena gives it, repeating seeds if there are fewer. Lower it
            if a row is dear.

    Examples:
        >>> class Greedy(BatchAgent):
        ...     def start(self):
        ...         self.totals = np.zeros((self.runs, self.rules.n_arms))
        ...     def choose(self):
        ...         return self.totals.argmin(axis=1)
        ...     def learn(self, feedback):
        ...         self.totals[np.arange(self.runs), feedback.action] += feedback.loss
        >>> from bandit_agents import Rules
        >>> agent = Greedy()
        >>> agent.reset(Rules(n_arms=2))
        >>> agent.update(agent.act(), reward=-1.0)
        >>> agent.act()
        1
    """

    batch_size = BATCH_SIZE
    runs: int
    rng: BatchGenerator  # type: ignore[assignment]

    def _seed(self, keys: Keys) -> None:
        self.runs = len(keys)
        self.rng = self._batch_rng = BatchGenerator(keys)

    def _choose_rows(self) -> Any:
        """Every row's action, in the game's shape. The values are still to be checked."""
        self._batch_rng.next_step()
        chosen = as_numpy(self.choose())
        translator = self._translator
        shape = (
            (self.runs, translator.chosen_width) if translator.actions.n_points else (self.runs,)
        )
        if self.rules.convex and chosen.shape == (self.runs, 2, self.rules.size):
            chosen = chosen.reshape(self.runs, -1)
        if chosen.shape != shape:
            raise ValueError(
                f"{type(self).__name__}.choose must return an action for each run, with shape "
                f"{shape}, but returned shape {chosen.shape}. Is an axis=1 missing?"
            )
        if self.rules.convex and translator.chosen_width < translator.width:
            return np.hstack([chosen, chosen])  # one point, in a game of two
        return chosen

    def _learn_rows(self, feedback: Feedback) -> None:
        self._batch_rng.next_step()
        self.learn(feedback)

    def _chosen_action(self) -> Any:
        (chosen,) = self._choose_rows().tolist()
        return self._translator.actions.checked(chosen)

    def _see_advice(self, advice: Floats) -> None:
        self.advice = advice[None].copy()

    def _learn_from(self, feedback: Feedback) -> None:
        rows: dict[str, Any] = {
            name: value if name == "round" or value is None else np.array([value])
            for name, value in vars(feedback).items()
            if not name.startswith("_")
        }
        self._learn_rows(Feedback(**rows))


def lone_probabilities(agent: Agent) -> Any:
    """The same for an agent that is played by hand, with no axis for the runs."""
    offered = probabilities_of(agent)
    batched = isinstance(agent, BatchAgent) and np.shape(offered) == (1, agent.rules.size)
    return offered[0] if batched else offered

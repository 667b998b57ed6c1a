"""Lets an agent stand in for a Stable-Baselines3 model."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_agents.agent import Agent
from bandit_envs import checks
from bandit_envs.game.observations import ObservationLayout, observation_space, read_observation
from bandit_envs.rules import Rules


class AgentPolicy:
    """One copy of an agent for each row of the observations, which carry all the feedback."""

    def __init__(self, agent: Agent, rules: Rules, seed: int | None) -> None:
        self.agent = agent
        self.rules = rules
        self.seed = seed
        self.layout = ObservationLayout.of(rules)
        self.players: list[Agent] = []
        self.rounds: list[int] = []

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[Any], Any]:
        """Return (actions, state). It samples even if `deterministic`: the bounds rest on that."""
        rows = np.atleast_2d(checks.finite("The observation", observation))
        if rows.shape[1:] != (self.layout.clock + 1,):
            raise ValueError(f"Expected the game's own observations, but got shape {rows.shape}.")
        # The clock says when an episode starts. SB3 leaves `episode_start` set on a finished copy.
        actions = np.array([self._act(i, row) for i, row in enumerate(rows)])
        return (actions if np.ndim(observation) == 2 else actions[0]), state

    def _act(self, i: int, observation: NDArray[Any]) -> Any:
        played = round(observation[-1] * self.rules.known("horizon"))
        if i == len(self.players):
            self.players.append(copy.deepcopy(self.agent))
            self.players[i].reset(self.rules, None if self.seed is None else self.seed + i)
            self.rounds.append(0)
        elif played == 0:
            self.players[i].reset(self.rules)
            self.rounds[i] = 0
        if played == self.rounds[i] + 1:
            action = self.rules.actions.read(observation[: self.layout.feedback])
            loss = 0.0 if self.rules.delay else read_observation(self.rules, observation)[1]
            self.players[i].update(action, -float(loss), observation)
        elif played != self.rounds[i]:
            raise ValueError(
                f"The agent has seen {self.rounds[i]} rounds, but this observation follows round "
                f"{played}. Call predict on every observation of the episode, in order."
            )
        self.rounds[i] = played
        return self.players[i].act(observation)


def as_policy(agent: Agent, env: Any, seed: int | None = None) -> AgentPolicy:
    """Give `agent` SB3's `predict`, for `evaluate_policy` and its kin.

    Args:
        agent: Any agent. It is copied, not changed.
        env: A single env, a Gymnasium or SB3 vector env, or the `Rules`.
        seed: Row i of a batch of observations is played from seed + i.
    """
    if hasattr(env, "num_envs"):
        if hasattr(env, "obs_rms") or hasattr(env, "get_original_obs"):
            raise ValueError(f"{type(env).__name__} alters the feedback, which {agent} relies on.")
        inner = env if hasattr(env, "get_attr") else env.unwrapped
        rules = inner.get_attr("rules")[0] if hasattr(inner, "get_attr") else inner.rules
        if getattr(env, "single_observation_space", env.observation_space) != observation_space(
            rules
        ):
            raise ValueError(f"A wrapper alters the observation, which {agent} relies on.")
        env = rules
    return AgentPolicy(
        agent, agent.check_game(env), None if seed is None else checks.whole("seed", seed)
    )

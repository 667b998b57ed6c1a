"""A matrix game as a PettingZoo parallel env."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.engine import Program, seed_keys
from bandit_envs.envs.episode import Episode, game_over
from bandit_envs.lazy import extra
from bandit_envs.repeated.dealing import Strategy, dealing, env_for, seed_for
from bandit_envs.repeated.matrices import SEATS, as_game
from bandit_envs.repeated.tally import Tally
from bandit_envs.wrappers.probabilities import Lottery

with extra("games"):
    from pettingzoo import ParallelEnv

BySeat = dict[str, Any]


class MatrixGameEnv(ParallelEnv[str, Floats, Any]):  # type: ignore[misc]
    """The agents "row" and "column" act at once, and each is rewarded with minus its loss.

    Each observes what a game of arms would show it: its own action, its feedback and t/T. The last
    step's info holds each one's "regret", and the "gap" of their mean strategies.

    Args:
        losses: A game's name, the row player's matrix, a pair of matrices or a `MatrixGame`.
        horizon: The number of rounds.
        feedback: "bandit", "full" or "expected", as in `self_play`. With "expected", an action is
            a probability vector, as under `ProbabilityActions`.

    Attributes:
        rules: Each agent's `Rules`, for `agent.reset`.
    """

    metadata = {"name": "matrix_game_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(self, losses: Any, *, horizon: int = 1000, feedback: str = "bandit") -> None:
        self.game = as_game(losses)
        self.feedback = feedback
        self.possible_agents = list(SEATS)
        self.agents: list[str] = []
        envs = {seat: env_for(self.game, seat, horizon, feedback).unwrapped for seat in SEATS}
        self.rules = {seat: env.rules for seat, env in envs.items()}
        self.observation_spaces = {seat: env.observation_space for seat, env in envs.items()}
        self.action_spaces = {seat: env.action_space for seat, env in envs.items()}
        self._specs = {seat: env.game_spec for seat, env in envs.items()}
        self._lotteries = {seat: Lottery(rules) for seat, rules in self.rules.items()}
        if feedback == "expected":
            self.action_spaces = {seat: self._lotteries[seat].space() for seat in SEATS}
        self._episodes: dict[str, Episode] = {}
        self._next_seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[checks.one_of("agent", agent, SEATS)]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[checks.one_of("agent", agent, SEATS)]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[BySeat, BySeat]:
        if seed is None:
            seed = int(self._next_seeds.integers(2**62))
        else:
            self._next_seeds = np.random.default_rng(checks.whole("seed", seed))
        self.agents = list(SEATS)
        self._episodes = {
            seat: Episode(self._specs[seat], seed_keys([seed_for(seat, int(seed))]))
            for seat in SEATS
        }
        row, column = (episode.game for episode in self._episodes.values())
        x, y = (Strategy(zeros(size, 1)) for size in self.game.shape)
        self._strategies = {"row": x, "column": y}
        last = np.array([self.rules["row"].horizon])
        self._tally = Tally.of(self.game, x, y, last)
        self._program = Program(
            [
                dealing(self.feedback, self.game.faced_by("row"), row, column.view.action, y),
                dealing(self.feedback, self.game.faced_by("column"), column, row.view.action, x),
                *self._tally.stages(last),
            ]
        )
        return self._observations(), {seat: {} for seat in SEATS}

    def step(self, actions: Mapping[str, Any]) -> tuple[BySeat, BySeat, BySeat, BySeat, BySeat]:
        if not self._episodes:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
        first = self._episodes["row"]
        if first.over:
            raise game_over(first.round)
        if not isinstance(actions, Mapping) or actions.keys() != set(SEATS):
            raise ValueError(f"actions must be a dict with 'row' and 'column'. Got {actions!r}.")
        for seat in SEATS:
            self._place(seat, actions[seat])
        self._program.run(first.round, first.round + 1)
        for episode in self._episodes.values():
            episode.advance()
        rewards = {seat: 0.0 - episode.losses.item() for seat, episode in self._episodes.items()}
        infos: BySeat = {seat: self._figures(seat) if first.over else {} for seat in SEATS}
        self.agents = [] if first.over else self.agents
        ends = dict.fromkeys(SEATS, first.over), dict.fromkeys(SEATS, False)
        return self._observations(), rewards, *ends, infos

    def _place(self, seat: str, action: Any) -> None:
        episode = self._episodes[seat]
        p = self._strategies[seat].p
        if self.feedback == "expected":
            what = f"The {seat} player's action, a probability for each of its actions,"
            vector = checks.finite(what, action, (len(p),))
            episode.actions[:], p.T[:] = self._lotteries[seat].play(vector[None], episode, [0])
        else:
            episode.actions[0] = arm = self._specs[seat].actions.checked(action)
            p.fill(0)
            p[arm] = 1

    def _observations(self) -> BySeat:
        return {seat: one.first_observation.copy() for seat, one in self._episodes.items()}

    def _figures(self, seat: str) -> dict[str, float]:
        return {"regret": getattr(self._tally, seat).regrets.item(), "gap": self._tally.gaps.item()}

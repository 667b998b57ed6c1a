"""A batch of runs played one round at a time from Python: the inside of every env."""

import math
from typing import Any

from bandit_envs.arrays import Keys
from bandit_envs.engine import Program, Stage
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.observations import observe_advice, observing
from bandit_envs.game.spec import GameSpec
from bandit_envs.rendering.recorder import Recorder


class Episode:
    """Put checked actions in the rows of `actions`, call `advance`, and read `observed`."""

    def __init__(
        self, spec: GameSpec, keys: Keys, limit: int | None = None, recorded: bool = False
    ) -> None:
        horizon = spec.rules.known("horizon")
        self.game = GameBatch(spec, keys)
        self.round = 0
        self.over = False
        self.last_round = min(horizon, limit or math.inf)
        self.observed, observe = observing(spec.rules, self.game.view)
        self.make_shortcuts()
        admit, self.counts = spec.actions.admitting(self.game.view.action)
        self.program = Program([*self.game.adversary.by_hand, *admit, *self.game.stages])
        self.attach([observe])
        self.advising = None
        if spec.rules.n_experts:
            show = Stage(observe_advice, self.game.view, self.observed)
            self.advising = Program([*self.game.showing, show])
            self.advising.run(0, 1)
        self.recorder = Recorder(self.game) if recorded else None
        if self.recorder:
            self.attach(self.recorder.stages)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.make_shortcuts()  # a copy of a view is no view

    def make_shortcuts(self) -> None:
        self.actions = self.game.spec.actions.rows_of(self.game.view.action)
        self.losses = self.observed.losses
        self.first_observation = self.observed.values[0]

    def attach(self, stages: list[Stage]) -> None:
        """Run `stages` at the end of every round. A ledger comes in this way."""
        self.program = Program([*self.program.stages, *stages])

    def advance(self) -> None:
        """Play one round. The caller has checked the actions, and that the game is not over."""
        t = self.round
        self.program.run(t, t + 1)
        self.round = t + 1
        self.over = t + 1 == self.last_round
        if self.advising is not None and t + 1 < self.observed.horizon:
            self.advising.run(t + 1, t + 2)

    def render(self, mode: str, run: int) -> Any:
        if self.recorder is None:
            raise ValueError("Pass render_mode to gym.make: it cannot change during an episode.")
        moment = self.recorder.moment(self.round, run)
        if mode == "ansi":
            return moment.text()
        from bandit_envs.rendering.drawing import draw  # Matplotlib is slow to import

        return draw(moment)


def game_over(round: int) -> RuntimeError:
    return RuntimeError(f"The game ended after round {round}. Call reset() to play again.")

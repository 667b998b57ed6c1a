"""Lets any agent choose among experts who are sometimes asleep, with no change to its own rule."""

from typing import Any, NamedTuple

import numpy as np

from bandit_agents.feedback import Feedback
from bandit_envs import checks
from bandit_envs.arrays import Ints, Keys, zeros
from bandit_envs.core import PlayerView
from bandit_envs.core.sleeping import Waking, confine, stand_in
from bandit_envs.engine import Program, Stage, derive, kernel, uniform
from bandit_envs.feedback.full import Full
from bandit_envs.game.batch import empty_view
from bandit_envs.rules import Rules

REDRAWS = 1 << 61  # names a stream of random numbers that no agent uses


class Reduction(NamedTuple):
    waking: Waking
    own_choice: Ints  # (runs,): the expert that the agent drew, awake or not

    @classmethod
    def of(cls, rules: Rules, runs: int) -> Reduction:
        return cls(Waking.of(rules.known("awake"), runs), zeros(runs, dtype=np.int64))


@kernel
def redraw(t: int, reduction: Reduction, view: PlayerView) -> None:
    """Replace a sleeper by a draw from p, which makes p the distribution of the expert played."""
    waking = reduction.waking
    confine(t, waking, view.probabilities)
    for run in range(len(view.loss)):
        reduction.own_choice[run] = view.action.arm[run]
        if not waking.awake[t, view.action.arm[run]]:
            target = uniform(derive(view.keys[run], REDRAWS), t)
            below = 0.0
            for k in range(len(waking.p)):
                if waking.p[k, run] > 0 and below <= target:
                    view.action.arm[run] = k
                below += waking.p[k, run]


@kernel
def as_if_all_awake(t: int, reduction: Reduction, view: PlayerView) -> None:
    """The agent sees its own choice played, in a game where sleepers lose p . l."""
    stand_in(t, reduction.waking, view.revealed)
    for run in range(len(view.loss)):
        view.action.arm[run] = reduction.own_choice[run]
        view.loss[run] = view.revealed[reduction.own_choice[run], run]


class Waker:
    """The reduction around an agent that is played by hand."""

    def __init__(self, rules: Rules, keys: Keys) -> None:
        self.view = empty_view(rules, Full, runs=1)
        self.view.keys[:] = keys
        self.reduction = Reduction.of(rules, runs=1)
        self.before = Program([Stage(redraw, self.reduction, self.view)])
        self.after = Program([Stage(as_if_all_awake, self.reduction, self.view)])
        self.t = 0
        self.played: int | None = None

    @property
    def is_over(self) -> bool:
        return self.t >= len(self.reduction.waking.awake)

    def awake_arm(self, chosen: int, offered: Any) -> int:
        """An agent that offers no distribution is taken to be sure of its choice."""
        if self.is_over:
            return chosen
        w = self.view.probabilities[:, 0]
        if offered is None:
            w[:] = np.arange(len(w)) == chosen
        else:
            w[:] = checks.distribution("probabilities", np.ravel(offered), w.shape)
        self.view.action.arm[0] = chosen
        self.before.run(self.t, self.t + 1)
        self.played = self.view.action.arm.item()
        return self.played

    def as_seen(self, feedback: Feedback) -> Feedback:
        losses = getattr(feedback, "losses", None)
        if not self.is_over and losses is not None:
            if feedback.action != self.played:  # the caller overruled the agent
                self.reduction.own_choice[0] = feedback.action
            self.view.revealed[:, 0] = losses
            self.after.run(self.t, self.t + 1)
            feedback = feedback._replace(
                action=self.view.action.arm.item(),
                loss=self.view.loss.item(),
                losses=self.view.revealed[:, 0].copy(),
            )
        self.t += 1
        self.played = None
        return feedback

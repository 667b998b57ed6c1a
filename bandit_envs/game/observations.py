"""The spaces of a game, and the layout of its observation: [action played, feedback, t/T]."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bandit_envs.arrays import Floats
from bandit_envs.core.view import PlayerView, n_revealed
from bandit_envs.engine import kernel
from bandit_envs.rules import Rules, padded


class ObservationLayout(NamedTuple):
    """Where an observation's parts start. The action starts at 0, one-hot for arms."""

    feedback: int  # the loss paid, unless the revealed losses already hold it
    revealed: int  # every expert's loss, the two values, or the gradient
    clock: int  # t/T, the last slot

    @classmethod
    def of(cls, rules: Rules) -> "ObservationLayout":
        feedback = rules.size * max(rules.n_points, 1)
        revealed = feedback + (rules.feedback in ("bandit", "gradient"))
        return cls(feedback, revealed, revealed + n_revealed(rules))

    def read(self, rules: Rules, observations: Floats) -> tuple[Any, Floats]:
        """The actions played and the losses paid, from observations along the last axis."""
        played, told = observations[..., : self.feedback], observations[..., self.feedback : -1]
        if rules.feedback == "full":
            loss = (played * told).sum(-1)
        else:
            loss = told.mean(-1) if rules.feedback == "two-point" else told[..., 0]
        return (played if rules.convex else played.argmax(-1)), loss


def action_space(rules: Rules) -> spaces.Space[Any]:
    if rules.domain is None:
        return spaces.Discrete(rules.size)
    low, high = rules.domain.low, rules.domain.high
    if rules.domain.name == "simplex":
        low = -high  # the symmetric box that RL libraries expect
    low32, high32 = np.tile([low, high], rules.n_points).astype(np.float32)
    return spaces.Box(low32, high32, dtype=np.float32)


def observation_space(rules: Rules) -> spaces.Space[Any]:
    layout = ObservationLayout.of(rules)
    low, high = np.zeros(layout.clock + 1), np.ones(layout.clock + 1)
    if rules.domain is not None:
        low[: layout.feedback] = np.tile(rules.domain.low - rules.domain.tolerance, rules.n_points)
        high[: layout.feedback] = np.tile(
            rules.domain.high + rules.domain.tolerance, rules.n_points
        )
    low[layout.feedback : -1], high[layout.feedback : -1] = rules.allowed_losses
    if rules.feedback == "gradient":
        unknown = (-float(np.finfo(np.float32).max), float(np.finfo(np.float32).max))
        bounds = padded(rules.gradient_bounds) if rules.gradient_bounds else unknown
        low[layout.revealed : -1], high[layout.revealed : -1] = bounds
    # Before the first round the observation is all zeros.
    return spaces.Box(np.minimum(low, 0), np.maximum(high, 0), dtype=np.float64)


class Observations(NamedTuple):
    """The observations of a batch, with the runs on the first axis as Gymnasium wants them."""

    observations: Floats
    layout: ObservationLayout
    horizon: int


@kernel
def observe(t: int, view: PlayerView, screen: Observations) -> None:
    layout = screen.layout
    n_points, dim, runs = view.points.shape
    for run in range(runs):
        out = screen.observations[run]
        if n_points == 0:
            for i in range(dim):
                out[i] = i == view.arm[run]
        for which in range(n_points):
            for i in range(dim):
                out[which * dim + i] = view.points[which, i, run]
        out[layout.feedback] = view.loss[run]
        for i in range(len(view.revealed)):
            out[layout.revealed + i] = view.revealed[i, run]
        out[layout.clock] = (t + 1) / screen.horizon

"""What a learning adversary sees and does. It sees only rounds that are over."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bandit_envs import checks
from bandit_envs.arrays import Floats, zeros
from bandit_envs.core import Action, Losses
from bandit_envs.engine import Stage, column_minima, inner_products, kernel
from bandit_envs.rules import Rules

ARM_BLOCKS = 6
POINT_BLOCKS = 4


def observation_space(rules: Rules) -> spaces.Box[Any]:
    blocks = POINT_BLOCKS if rules.convex else ARM_BLOCKS
    low = -1.0 if rules.convex else 0.0
    return spaces.Box(low, 1.0, (blocks * rules.size + 1,), np.float64)


def action_space(rules: Rules) -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (rules.size,), np.float32)


def checked_actions(actions: Any, shape: tuple[int, ...]) -> Floats:
    values = checks.finite("The adversary's action", actions, shape)
    if np.abs(values).max() > 1 + 1e-6:
        raise ValueError(
            f"The adversary's action must lie in [-1, 1], but holds "
            f"{values.flat[np.abs(values).argmax()]:g}. On arms, 1 stands for the highest loss, "
            "and 0 or less for the lowest."
        )
    return values


class Outlook(NamedTuple):
    """Losses are scaled to [0, 1], and points and gradients to the unit ball."""

    observations: Floats  # (runs, length): a block of numbers for each fact, and then t/T
    played: Floats  # (size, runs): each arm's pulls, or the sum of the points
    met: Floats  # (size, runs): the losses of each arm when it was pulled
    totals: Floats  # (size, runs): all the losses of each arm, or the sum of the gradients
    scratch: Floats  # (runs,)
    horizon: int

    @classmethod
    def of(cls, rules: Rules, runs: int) -> Outlook:
        observations = zeros(runs, *observation_space(rules).shape)
        if not rules.convex:
            observations[:, 3 * rules.size : 4 * rules.size] = 0.5
        played, met, totals = (zeros(rules.size, runs) for _ in range(3))
        return cls(observations, played, met, totals, zeros(runs), rules.known("horizon"))

    def watching(self, rules: Rules, dealt: Losses, action: Action) -> Stage:
        if rules.domain is None:
            return Stage(watch_arms, rules.loss_bounds[0], rules.span, dealt, action, self)
        radius = rules.domain.outer_radius or 1.0
        return Stage(watch_points, rules.domain.centre, radius, dealt, action, self)


@kernel
def watch_arms(
    t: int, low: float, span: float, dealt: Losses, action: Action, seen: Outlook
) -> None:
    k, runs = dealt.values.shape
    for arm in range(k):
        for run in range(runs):
            pulled = action.points[0, arm, run] if len(action.points) else arm == action.arm[run]
            loss = min((dealt.values[arm, run] - low) / span, 1.0)
            seen.played[arm, run] += pulled
            seen.met[arm, run] += pulled * loss
            seen.totals[arm, run] += loss
            seen.observations[run, arm] = pulled
            seen.observations[run, k + arm] = loss
    least = seen.scratch
    column_minima(seen.totals, least)
    for run in range(runs):
        out = seen.observations[run]
        for arm in range(k):
            lag = seen.totals[arm, run] - least[run]
            out[2 * k + arm] = seen.played[arm, run] / seen.horizon
            out[3 * k + arm] = (seen.met[arm, run] + 0.5) / (seen.played[arm, run] + 1)
            out[4 * k + arm] = lag / (lag + 1)  # the scale on which a leader changes
            out[5 * k + arm] = lag / (lag + math.sqrt(seen.horizon))  # and on which weights do
        out[ARM_BLOCKS * k] = (t + 1) / seen.horizon


@kernel
def watch_points(
    t: int, centre: Floats, radius: float, dealt: Losses, action: Action, seen: Outlook
) -> None:
    n_points, dim, runs = action.points.shape
    for i in range(dim):
        for run in range(runs):
            middle = (action.points[0, i, run] + action.points[n_points - 1, i, run]) / 2
            point = min(max((middle - centre[i]) / radius, -1.0), 1.0)
            gradient = min(max(-dealt.values[i, run] / radius, -1.0), 1.0)
            seen.played[i, run] += point
            seen.totals[i, run] += gradient
            seen.observations[run, i] = point
            seen.observations[run, dim + i] = gradient
    squared = seen.scratch
    inner_products(seen.totals, seen.totals, squared)
    for run in range(runs):
        out = seen.observations[run]
        scale = math.sqrt(squared[run]) + math.sqrt(seen.horizon)
        for i in range(dim):
            out[2 * dim + i] = seen.played[i, run] / (t + 1)
            out[3 * dim + i] = seen.totals[i, run] / scale
        out[POINT_BLOCKS * dim] = (t + 1) / seen.horizon

"""Running summaries of an episode, made from nothing but the game's own observations."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from bandit_envs.arrays import Floats, Ints
from bandit_envs.engine import kernel, standalone
from bandit_envs.feedback.fields import CHOSEN_LOSSES, GRADIENT, LOSSES
from bandit_envs.game.observations import ObservationLayout, observation_space, slices_of
from bandit_envs.rules import Rules


class Sums:
    """The sums of some copies of a game. Losses are scaled to [0, 1] by the Rules."""

    sums: Any  # a row for each copy
    space: spaces.Space[Any]

    def __init__(self, rules: Rules, copies: int, space: spaces.Space[Any]) -> None:
        if isinstance(self, PointSums) != rules.convex:
            fitting = "PointStatistics" if rules.convex else "ArmStatistics"
            raise ValueError(f"This wrapper does not fit {rules.id}. Use {fitting}.")
        if space != observation_space(rules):
            raise ValueError("This wrapper reads the game's own observation, so apply it first.")
        self.rules = rules
        self.slices = slices_of(rules)
        self.width = ObservationLayout.of(rules).clock + 1
        self.scaling = rules.loss_bounds[0], rules.span
        self.start(copies)

    def see(self, observations: Floats, copies: Any = slice(None), new: bool = True) -> Floats:
        """Add a round to the sums if it is `new`, and describe them. A clock at 0 clears them."""
        sums = self.sums[copies]
        seen = np.ascontiguousarray(observations, float)
        if seen.shape != (len(sums), self.width):
            raise ValueError(f"Expected the game's own observations, but got shape {seen.shape}.")
        out = self.update(seen, new, sums)
        if not isinstance(copies, slice):
            self.sums[copies] = sums
        return out

    def start(self, copies: int) -> None:
        raise NotImplementedError

    def update(self, seen: Floats, new: bool, sums: Any) -> Floats:
        raise NotImplementedError


class ArmSums(Sums):
    def start(self, copies: int) -> None:
        self.sums = np.zeros((copies, 3, self.rules.size))
        layout = ObservationLayout.of(self.rules)
        self.length = 2 * self.rules.size + layout.clock + 1 - layout.advice
        self.space = spaces.Box(0.0, 1.0, (self.length,), np.float64)
        shown = self.slices.get(LOSSES.name) or self.slices.get(CHOSEN_LOSSES.name)
        first = shown.start if shown else layout.feedback
        reports = layout.feedback + layout.slot_length * np.arange(layout.slots)
        self.reports = reports if layout.slots else np.zeros(1, np.int64)
        clock = layout.slot_length - 1 if layout.slots else layout.clock
        self.places = np.array([first, bool(shown), LOSSES.name in self.slices, clock])

    def update(self, seen: Floats, new: bool, sums: Any) -> Floats:
        out = np.empty((len(seen), self.length))
        reports = self.reports
        standalone(see_arms)(
            seen, new, reports, self.places, *self.scaling, self.rules.horizon, sums, out
        )
        return out


@kernel
def see_arms(
    seen: Floats,
    new: bool,
    reports: Ints,
    places: Ints,
    low: float,
    span: float,
    horizon: Any,
    sums: Any,
    out: Floats,
) -> None:
    """`reports` are where those of the rounds that arrive start. In each, arm i's loss is at
    first + step i, also for an arm that was not played if it is `full`, and t/T is at `clock`.
    """
    first, step, full, clock = places
    n_arms = sums.shape[2]
    for copy in range(len(seen)):
        pulls = sums[copy, 0]
        sightings = sums[copy, 1]
        totals = sums[copy, 2]
        if seen[copy, -1] == 0:
            for arm in range(n_arms):
                pulls[arm] = sightings[arm] = totals[arm] = 0.0
        elif new:
            for arm in range(n_arms):
                pulls[arm] += seen[copy, arm]
            for start in reports:
                for arm in range(n_arms if seen[copy, start + clock] else 0):
                    if full or seen[copy, start + arm]:
                        sightings[arm] += 1
                        totals[arm] += (seen[copy, start + first + step * arm] - low) / span
        for arm in range(n_arms):
            out[copy, arm] = pulls[arm] / horizon
            out[copy, n_arms + arm] = (totals[arm] + 0.5) / (sightings[arm] + 1)
        for i in range(1, out.shape[1] - 2 * n_arms + 1):  # any advice, and t/T
            out[copy, -i] = seen[copy, -i]


# For each coordinate w of the points played, and their losses y.
NAMES = ("n", "w", "y", "ww", "yy", "wy", "best_w", "best_gain", "gradient")
POINT_SUMS = np.dtype([(name, float) for name in NAMES])


class PointSums(Sums):
    def start(self, copies: int) -> None:
        self.sums = np.zeros((copies, self.rules.size), POINT_SUMS)
        self.space = spaces.Box(-1.0, 1.0, (3 * self.rules.size + 3,), np.float64)
        self.corners = np.array([self.rules.known("domain").low, self.rules.known("domain").high])
        self.n_points = self.rules.n_points

    def update(self, seen: Floats, new: bool, sums: Any) -> Floats:
        dim = sums.shape[1]
        out = np.empty((len(seen), 3 * dim + 3))
        sums[seen[:, -1] == 0] = 0
        n_new = self.n_points if new else 0
        standalone(see_points)(seen, n_new, self.corners, *self.scaling, sums, out)
        if GRADIENT.name in self.slices:
            uphill = sums["gradient"]
            if new:
                uphill += self.rules.known("domain").along(seen[:, self.slices[GRADIENT.name]])
            lengths = np.linalg.norm(uphill, axis=1, keepdims=True)
            out[:, dim : 2 * dim] = uphill / (lengths + 1e-300)
        return out


@kernel
def see_points(
    seen: Floats, n_points: int, corners: Floats, low: float, span: float, sums: Any, out: Floats
) -> None:
    dim = sums.shape[1]
    for copy in range(len(seen)):
        for i in range(dim):
            total = sums[copy, i]
            for which in range(n_points if seen[copy, -1] else 0):
                share = (seen[copy, which * dim + i] - corners[0, i]) / (
                    corners[1, i] - corners[0, i]
                )
                add_point(total, 2 * share - 1, (seen[copy, n_points * dim + which] - low) / span)
            n = max(total["n"], 1.0)
            w = total["w"] / n
            y = total["y"] / n
            spreads = abs((total["ww"] / n - w * w) * (total["yy"] / n - y * y))
            out[copy, i] = w
            out[copy, dim + i] = (total["wy"] / n - w * y) / math.sqrt(spreads + 1e-8)
            out[copy, 2 * dim + i] = total["best_w"]
            out[copy, -3] = y
            out[copy, -2] = 1 - total["best_gain"]
        out[copy, -1] = seen[copy, -1]
        for i in range(out.shape[1]):  # rounding must not leave the space
            out[copy, i] = min(max(out[copy, i], -1.0), 1.0)


@kernel
def add_point(total: Any, w: float, y: float) -> None:
    if total["n"] == 0 or 1 - y > total["best_gain"]:
        total["best_w"] = w
        total["best_gain"] = 1 - y
    total["n"] += 1
    total["w"] += w
    total["y"] += y
    total["ww"] += w * w
    total["yy"] += y * y
    total["wy"] += w * y

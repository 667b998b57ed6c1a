"""Running summaries of an episode, made from nothing but the game's own observations."""

import math
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from bandit_envs.arrays import Floats
from bandit_envs.engine import kernel, standalone
from bandit_envs.game.observations import ObservationLayout, observation_space
from bandit_envs.rules import Rules


class Sums:
    """The sums of some copies of a game. Losses are scaled to [0, 1] by the Rules."""

    convex: ClassVar[bool]
    sums: Floats  # (copies, kinds of sum, size)
    space: spaces.Space[Any]

    def __init__(self, rules: Rules, copies: int, space: spaces.Space[Any]) -> None:
        if rules.convex != self.convex:
            fitting = "PointStatistics" if rules.convex else "ArmStatistics"
            raise ValueError(f"This wrapper does not fit {rules.id}. Use {fitting}.")
        if space != observation_space(rules):
            raise ValueError("This wrapper reads the game's own observation, so apply it first.")
        self.rules, self.width = rules, ObservationLayout.of(rules).clock + 1
        n_sums, self.size = (9, 3 * rules.size + 3) if self.convex else (3, 2 * rules.size + 1)
        self.sums = np.zeros((copies, n_sums, rules.size))
        self.space = spaces.Box(-1.0 if self.convex else 0.0, 1.0, (self.size,), np.float64)

    def see(self, observations: Floats, copies: Any = slice(None), new: bool = True) -> Floats:
        """Add a round to the sums if it is `new`, and describe them. A clock at 0 clears them."""
        sums, seen = self.sums[copies], np.ascontiguousarray(observations, float)
        if seen.shape != (len(sums), self.width):
            raise ValueError(f"Expected the game's own observations, but got shape {seen.shape}.")
        out = np.empty((len(sums), self.size))
        self.update(seen, new, sums, out)
        if not isinstance(copies, slice):
            self.sums[copies] = sums
        return out

    def update(self, seen: Floats, new: bool, sums: Floats, out: Floats) -> None:
        raise NotImplementedError


class ArmSums(Sums):
    convex = False

    def update(self, seen: Floats, new: bool, sums: Floats, out: Floats) -> None:
        rules = self.rules
        game = rules.feedback == "full", rules.loss_bounds[0], rules.span, rules.horizon or 1
        standalone(see_arms)(seen, new, *game, sums, out)


@kernel
def see_arms(
    seen: Floats,
    new: bool,
    full: bool,
    low: float,
    span: float,
    horizon: int,
    sums: Floats,
    out: Floats,
) -> None:
    n_arms = sums.shape[2]
    for copy in range(len(seen)):
        pulls, sightings, totals, clock = (
            sums[copy, 0],
            sums[copy, 1],
            sums[copy, 2],
            seen[copy, -1],
        )
        for arm in range(n_arms):
            if clock == 0:
                pulls[arm] = sightings[arm] = totals[arm] = 0.0
            elif new and (full or seen[copy, arm]):
                pulls[arm] += seen[copy, arm]
                sightings[arm] += 1
                totals[arm] += (seen[copy, n_arms + arm * full] - low) / span
            out[copy, arm] = pulls[arm] / horizon
            out[copy, n_arms + arm] = (totals[arm] + 0.5) / (sightings[arm] + 1)
        out[copy, -1] = clock


class PointSums(Sums):
    convex = True

    def __init__(self, rules: Rules, copies: int, space: spaces.Space[Any]) -> None:
        super().__init__(rules, copies, space)
        self.corners = np.array([rules.known("domain").low, rules.known("domain").high])

    def update(self, seen: Floats, new: bool, sums: Floats, out: Floats) -> None:
        rules, dim = self.rules, self.rules.size
        game = rules.n_points, self.corners, rules.loss_bounds[0], rules.span
        standalone(see_points)(seen, new, *game, sums, out)
        if rules.feedback == "gradient":
            uphill = sums[:, -1]
            uphill += new * rules.known("domain").along(seen[:, dim + 1 : -1])
            out[:, dim : 2 * dim] = uphill / (
                np.linalg.norm(uphill, axis=1, keepdims=True) + 1e-300
            )


@kernel
def see_points(
    seen: Floats,
    new: bool,
    n_points: int,
    corners: Floats,
    low: float,
    span: float,
    sums: Floats,
    out: Floats,
) -> None:
    dim = sums.shape[2]
    for copy in range(len(seen)):
        for i in range(dim):
            s, clock = sums[copy, :, i], seen[copy, -1]
            if clock == 0:
                s[:] = 0.0
            n, w_sum, y_sum, ww, yy, wy, best, best_gain = (
                s[0],
                s[1],
                s[2],
                s[3],
                s[4],
                s[5],
                s[6],
                s[7],
            )
            for which in range(n_points if new and clock else 0):
                share = (seen[copy, which * dim + i] - corners[0, i]) / (
                    corners[1, i] - corners[0, i]
                )
                w, y = 2 * share - 1, (seen[copy, n_points * dim + which] - low) / span
                if n == 0 or 1 - y > best_gain:
                    best, best_gain = w, 1 - y
                n, w_sum, y_sum, ww, yy, wy = (
                    n + 1,
                    w_sum + w,
                    y_sum + y,
                    ww + w * w,
                    yy + y * y,
                    wy + w * y,
                )
            s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7] = (
                n,
                w_sum,
                y_sum,
                ww,
                yy,
                wy,
                best,
                best_gain,
            )

            n = max(n, 1.0)
            w, y = w_sum / n, y_sum / n
            spreads = abs((ww / n - w * w) * (yy / n - y * y))
            out[copy, i], out[copy, 2 * dim + i] = w, best
            out[copy, dim + i] = (wy / n - w * y) / math.sqrt(spreads + 1e-8)
            out[copy, -3], out[copy, -2], out[copy, -1] = y, 1 - best_gain, clock
        for i in range(out.shape[1]):  # rounding must not leave the space
            out[copy, i] = min(max(out[copy, i], -1.0), 1.0)

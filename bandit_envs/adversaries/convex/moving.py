"""Oblivious convex adversaries whose optimum can stay, jump or glide."""

import math
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.adversaries.base import (
    MAX_PHASES,
    AdversaryStages,
    Clock,
    check_lengths,
    named,
    new_phase,
)
from bandit_envs.adversaries.convex.targets import Targets, first_axis, scatter
from bandit_envs.arrays import Floats, Keys, zeros
from bandit_envs.core import (
    LINEAR,
    QUADRATIC,
    SCRATCH_ROWS,
    Action,
    Domain,
    Losses,
    draw_directions,
)
from bandit_envs.engine import Stage, Stream, kernel, standalone, stream, uniform
from bandit_envs.rules import Rules


class MovingTargets(Targets):
    """Targets scattered around an optimum that stays, jumps or glides."""

    optimum: Any = "fixed"
    switches: int = 3
    lengths: Any = None

    def __post_init__(self) -> None:
        self.keep_own_copies("optimum", "lengths")
        checks.whole("switches", self.switches, 0, MAX_PHASES)
        if isinstance(self.optimum, str):
            checks.one_of("optimum", self.optimum, ("fixed", "switching", "drifting"))
        elif checks.finite("optimum", self.optimum).ndim not in (1, 2) or not self.size:
            raise ValueError("optimum must be a name, a point or a list of points.")
        check_lengths(self.lengths, self.n_phases)

    @property
    def size(self) -> int | None:
        return None if isinstance(self.optimum, str) else np.shape(self.optimum)[-1]

    @property
    def n_phases(self) -> int:
        if isinstance(self.optimum, str):
            return 1 if self.optimum == "fixed" else self.switches + 1
        return len(np.atleast_2d(self.optimum))

    def stops(self, domain: Domain, keys: Keys) -> Floats:
        """The optimum in each phase and once more for the end, of shape (phases + 1, dim, runs)."""
        stops = zeros(self.n_phases + 1, domain.dim, len(keys))
        if isinstance(self.optimum, str):
            scratch = zeros(SCRATCH_ROWS, len(keys))
            spec = stream(keys, Stream.SETUP)
            for j, stop in enumerate(stops):
                with np.errstate(over="ignore"):
                    standalone(draw_directions)(domain.geometry, spec, j, stop, scratch)
            stops *= domain.outer_radius / 2
        else:
            stops[:-1] = (np.atleast_2d(self.optimum) - domain.centre)[..., None]
        return stops

    def farthest_stop(self, domain: Domain) -> float:
        if isinstance(self.optimum, str):
            return domain.outer_radius / 2
        return float(np.linalg.norm(np.atleast_2d(self.optimum) - domain.centre, axis=1).max())

    def spread(self, domain: Domain) -> float:
        """How far each round's target falls from the optimum."""
        return domain.outer_radius / 2

    def reach(self, domain: Domain) -> float:
        return self.farthest_stop(domain) + self.spread(domain)

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        domain = rules.known("domain")
        means = Losses.empty(rules.size, len(keys))
        lengths = np.ones(self.n_phases) if self.lengths is None else self.lengths
        clock = Clock.sharing(lengths, rules.known("horizon"))
        glides = self.optimum == "drifting"
        move = Stage(move_optimum, clock, self.stops(domain, keys), glides, means)
        return AdversaryStages(
            [move, *scatter(domain, keys, self.spread(domain), means, dealt)], means
        )


@kernel
def move_optimum(t: int, clock: Clock, stops: Floats, glides: bool, means: Losses) -> None:
    if new_phase(clock, t) >= 0 or glides:
        j = clock.begun[0] - 1
        progress = (t - clock.starts[j]) / (clock.starts[j + 1] - clock.starts[j])
        for i in range(means.values.shape[0]):
            for run in range(means.values.shape[1]):
                here = stops[j, i, run]
                there = stops[j + 1, i, run]
                means.values[i, run] = here + progress * (there - here)


@named("linear")
class Linear(MovingTargets):
    """Linear losses: a random gradient around a mean that points away from `optimum`.

    `optimum` is "fixed" (drawn each episode), "switching", "drifting", a point or a list of points;
    its phases share the horizon in proportion to `lengths`. Hurts BGD, whose shrunken set keeps it
    off the boundary, where the best point lies.
    """

    loss_shape = LINEAR
    optimum: Any = "fixed"
    switches: int = 3
    lengths: Any = None
    noise: float = 0.0


@named("quadratic")
class Quadratic(Linear):
    """The squared distance to a random target: on the unit ball, |w - a_t|^2 / 4.

    By default a_t is uniform in the cube between the centre and a corner, [0, 1/sqrt(d)]^d on the
    unit ball. The other optima are those of `linear`. Hurts whoever stands still; a moving optimum
    also hurts agents whose steps shrink.
    """

    loss_shape = QUADRATIC

    def aim(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        if self.optimum != "fixed":
            return super().aim(rules, keys, dealt, action)
        corner = far_corner(rules.known("domain"))
        means = Losses.empty(rules.size, len(keys))
        means.values[:] = corner[:, None] / 2
        means.offset[:] = corner @ corner / 12
        return AdversaryStages(
            [Stage(scatter_in_cube, stream(keys, Stream.LOSSES), corner, dealt)], means
        )


def far_corner(domain: Domain) -> Floats:
    """The offset from the centre to the top corner, or on the simplex to the first vertex."""
    if domain.name == "simplex":
        return first_axis(domain)
    return domain.geometry.half / (math.sqrt(domain.dim) if domain.name == "ball" else 1.0)


@kernel
def scatter_in_cube(t: int, keys: Keys, corner: Floats, dealt: Losses) -> None:
    dim, runs = dealt.values.shape
    for i in range(dim):
        for run in range(runs):
            dealt.values[i, run] = corner[i] * uniform(keys[run], t * dim + i)

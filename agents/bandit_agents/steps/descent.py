"""What the gradient methods share: a point v that takes projected steps."""

from typing import NamedTuple

from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import SCRATCH_ROWS, Domain, Geometry, PlayerView, draw_directions, project
from bandit_envs.core.projections import SIMPLEX
from bandit_envs.engine import column_minima, column_sums, copy_into, kernel


class Iterate(NamedTuple):
    domain: Geometry
    v: Floats  # (dim, runs), starting at the centre
    u: Floats  # (dim, runs): the latest random direction
    step: Floats  # (runs,)
    scratch: Floats

    @classmethod
    def at_centre(cls, domain: Domain, view: PlayerView) -> Iterate:
        dim = domain.dim
        runs = len(view.loss)
        v = filled(domain.centre[:, None], dim, runs)
        return cls(domain.geometry, v, zeros(dim, runs), zeros(runs), zeros(SCRATCH_ROWS, runs))


@kernel
def descend(iterate: Iterate, direction: Floats, alpha: float) -> None:
    """v = the projection of v - step * direction onto the domain shrunk by 1 - alpha."""
    for i in range(iterate.v.shape[0]):
        for run in range(iterate.v.shape[1]):
            iterate.v[i, run] -= iterate.step[run] * direction[i, run]
    project(iterate.domain, alpha, iterate.v, iterate.scratch)


@kernel
def along_domain(domain: Geometry, gradient: Floats, g: Floats, level: Floats) -> None:
    """g = the gradient, less its mean on the simplex, where no move can feel a shared level."""
    copy_into(gradient, g)
    if domain.kind != SIMPLEX:
        return
    dim, runs = g.shape
    column_minima(g, level)  # first, since the mean of equal numbers may round to another
    for i in range(dim):
        for run in range(runs):
            g[i, run] -= level[run]
    column_sums(g, level)
    for i in range(dim):
        for run in range(runs):
            g[i, run] -= level[run] / dim


@kernel
def draw_direction(t: int, iterate: Iterate, view: PlayerView) -> None:
    """Draw u uniformly from the unit sphere."""
    draw_directions(iterate.domain, view.keys, t, iterate.u, iterate.scratch)


@kernel
def offset(iterate: Iterate, delta: float, out: Floats) -> None:
    """out = v + delta u."""
    for i in range(iterate.v.shape[0]):
        for run in range(iterate.v.shape[1]):
            out[i, run] = iterate.v[i, run] + delta * iterate.u[i, run]


@kernel
def memory_rate(t: int) -> float:
    """A running baseline is the mean of the first ten losses, and then forgets at that rate."""
    return max(0.1, 1 / (t + 1))


def shape_of(domain: Domain) -> tuple[int, float, float]:
    """(d, r, R). A lone point has d = 0 and cannot move; radii of 1 spare it a division by 0."""
    return domain.degrees, domain.inner_radius or 1.0, domain.outer_radius or 1.0


def check_reach(delta: float, alpha: float, domain: Domain) -> None:
    if delta > alpha * shape_of(domain)[1] * (1 + 1e-12) or alpha > 1:
        raise ValueError(
            f"delta={delta:g} would leave the {domain.name}: it must be at most alpha r, where "
            f"alpha <= 1 and the inner radius r is {domain.inner_radius:g}. Lower delta."
        )

"""A Bandit Gradient Descent that tunes itself."""

import math
from typing import NamedTuple

from bandit_agents.bgd import memory_rate
from bandit_agents.compiled import CompiledAgent, Kernels, reference, scaled_loss
from bandit_agents.descent import Walker, descend, shape_of
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.board import Seat
from bandit_envs.engine import Stage, kernel
from bandit_envs.geometry import draw_directions
from bandit_envs.rules import Rules


class State(NamedTuple):
    walker: Walker  # its v roams the whole domain, and is shrunk only to play
    baseline: Floats  # b
    residuals: Floats  # V: 1 + the sum of squared residuals
    gradients: Floats  # Q: the sum of squared estimates
    delta: Floats
    d: int
    r: float
    big_r: float
    blur: float  # Lambda = L (1 + R/r): what exploring costs for each unit of delta


@kernel
def explore(t: int, s: State, seat: Seat) -> None:
    walker, (dim, runs) = s.walker, s.walker.v.shape
    draw_directions(walker.domain, seat.keys, t, walker.u, walker.scratch)
    for run in range(runs):
        balanced = s.big_r * s.d * math.sqrt(s.residuals[run]) / (2 * s.blur * (t + 1))
        s.delta[run] = min(s.r, math.sqrt(balanced))
    for i in range(dim):
        centre = walker.domain.centre[i]
        for run in range(runs):
            shrunk = centre + (1 - s.delta[run] * (1 / s.r)) * (walker.v[i, run] - centre)
            seat.points[0, i, run] = shrunk + s.delta[run] * walker.u[i, run]


@kernel
def learn(t: int, s: State, seat: Seat) -> None:
    for run in range(len(seat.loss)):
        residual = scaled_loss(seat, run) - s.baseline[run]
        slope = (1 - s.delta[run] / s.r) * s.d / s.delta[run] * residual  # g = slope u
        s.gradients[run] += slope**2
        s.residuals[run] += residual**2
        s.baseline[run] += memory_rate(t) * residual
        s.walker.step[run] = s.big_r * slope / (4 * math.sqrt(s.gradients[run]) + 1e-300)
    descend(s.walker, s.walker.u, 0.0)


@reference
class AdaptiveBGD(CompiledAgent):
    """BGD whose step and radius follow the residuals."""

    convex = True

    def kernels(self, rules: Rules, seat: Seat) -> Kernels:
        domain, runs = rules.known("domain"), len(seat.loss)
        d, r, big_r = shape_of(domain)
        lipschitz = rules.known("lipschitz", "BGD(tuning='fkm1') needs none.") / rules.span
        sums = filled(0.5, runs), filled(1, runs), zeros(runs), zeros(runs)
        blur = lipschitz * (1 + big_r / r)
        state = State(Walker.at_centre(domain, seat), *sums, max(d, 1), r, big_r, blur)
        return Kernels([Stage(explore, state, seat)], [Stage(learn, state, seat)])

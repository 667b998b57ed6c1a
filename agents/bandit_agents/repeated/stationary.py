"""The distribution that a stochastic matrix leaves unchanged."""

from bandit_agents.steps import Distribution, add_up
from bandit_envs.arrays import Floats
from bandit_envs.engine import fill, kernel

LEAK = 1e-100  # added to every entry, so that a chain whose weights underflow stays connected


@kernel
def find_stationary(rows: Distribution, q: Floats, p: Distribution) -> None:
    """Solve p = p Q, by the elimination of Grassmann, Taksar and Heyman.

    It never subtracts, so tiny entries keep their digits. Column i * runs + r of `rows` is row i of
    run r's Q, and `q` is room to work in.
    """
    n, runs = p.weights.shape
    for i in range(n):
        total = rows.total[i * runs :]
        for j in range(n):
            weights = rows.weights[j, i * runs :]
            for run in range(runs):
                q[i, j, run] = weights[run] / total[run] + LEAK
    for last in range(n - 1, 0, -1):
        eliminate(last, q, p.total)
    fill(p.weights[0], 1.0)
    for last in range(1, n):
        bring_back(last, q, p)
    add_up(p)


@kernel
def eliminate(last: int, q: Floats, leaving: Floats) -> None:
    """Watch the chain only while it is in a state before `last`."""
    runs = len(leaving)
    fill(leaving, 0.0)
    for j in range(last):
        for run in range(runs):
            leaving[run] += q[last, j, run]
    for i in range(last):
        for run in range(runs):
            q[i, last, run] /= leaving[run]
        for j in range(last):
            for run in range(runs):
                q[i, j, run] += q[i, last, run] * q[last, j, run]


@kernel
def bring_back(last: int, q: Floats, p: Distribution) -> None:
    """Extend the solution on the states before `last`, keeping its sum at 1."""
    runs = len(p.total)
    fill(p.weights[last], 0.0)
    for i in range(last):
        for run in range(runs):
            p.weights[last, run] += p.weights[i, run] * q[i, last, run]
    for run in range(runs):
        p.total[run] = 1 / (1 + p.weights[last, run])
    for i in range(last + 1):
        for run in range(runs):
            p.weights[i, run] *= p.total[run]

"""A game of two players, from a name, a matrix or a pair of them."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.data.reading import Request
from bandit_envs.repeated.named import GAMES
from bandit_envs.repeated.reading import SEATS, account_of, agreed_labels, parts_of, read_matrix
from bandit_envs.text import inert


class MatrixGame:
    """The row player picks i, the column player picks j, and they lose A[i, j] and B[i, j].

    With A alone the game is zero-sum. The column player then loses low + high - A, which is -A
    moved into the same bounds: for losses in [0, 1], it is 1 - A.

    Args:
        losses: A game's name, A, or the pair (A, B). A matrix is an array, a DataFrame or a file.
        loss_bounds: (low, high), which agents tune to. By default, each matrix's own range.
        values: "losses", or "rewards" for payoffs, which are negated.
        reading: `header`, `sheet` and other options for [reading a table](../data.md#options).

    Attributes:
        losses, loss_bounds, labels: For "row" and for "column". Both matrices are indexed [i, j].
        account: For a file, what was read and what was left out.

    Examples:
        >>> game = MatrixGame([[2, -1], [-1, 1]])
        >>> round(game.value, 9), game.equilibrium["row"].round(9)
        (0.2, array([0.4, 0.6]))
    """

    def __init__(
        self,
        losses: Any,
        loss_bounds: tuple[float, float] | None = None,
        values: str = "losses",
        **reading: Any,
    ) -> None:
        rewards = checks.one_of("values", values, ("losses", "rewards")) == "rewards"
        if is_name(losses):
            named = GAMES[checks.one_of("game or file", losses, GAMES)]
            if rewards or reading:
                raise ValueError(f"{losses} is built in, as losses. It has nothing to read.")
            matrices = [np.divide(one, named.scale) for one in (named.row, named.column) if one]
            self.name = losses
            self.account = ""
            self.labels = dict.fromkeys(SEATS, named.actions)
        else:
            request = Request.of({"sort_dates": False} | reading)
            tables = [read_matrix(one, request) for one in parts_of(losses)]
            self.labels = agreed_labels(tables)
            matrices = [0.0 - table.values if rewards else table.values for table in tables]
            self.name = inert(" and ".join(table.source for table in tables if table.source))
            self.account = "".join(account_of(table, values) for table in tables if table.source)
        bounds = [bounds_of(matrix, loss_bounds) for matrix in matrices]
        if len(matrices) == 1:
            matrices.append(np.clip(sum(bounds[0]) - matrices[0], *bounds[0]))
            bounds.append(bounds[0])
        for matrix in matrices:
            matrix.flags.writeable = False
        self.losses = dict(zip(SEATS, matrices, strict=True))
        self.loss_bounds = dict(zip(SEATS, bounds, strict=True))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.losses["row"].shape

    def faced_by(self, seat: str) -> Floats:
        """A new array of this player's losses, with its own action first."""
        matrix = self.losses[seat]
        return np.array(matrix if seat == "row" else matrix.T, order="C")

    @property
    def is_zero_sum(self) -> bool:
        """Whether the two losses always have the same sum, up to rounding."""
        largest = max(np.abs(matrix).max() for matrix in self.losses.values())
        return bool(np.ptp(sum(self.losses.values())) <= 8 * math.ulp(largest))

    @property
    def rounding(self) -> float:
        """A gap below this cannot be told from 0."""
        return 1e-13 * max(float(np.ptp(matrix)) for matrix in self.losses.values())

    @property
    def value(self) -> float | None:
        """What the row player loses in a round at equilibrium. None unless the game is zero-sum."""
        if self.equilibrium is None:
            return None
        return float((self.equilibrium["row"] @ self.losses["row"]).max())

    @functools.cached_property
    def equilibrium(self) -> dict[str, Floats] | None:
        """A minimax strategy for each player. None unless the game is zero-sum."""
        if not self.is_zero_sum:
            return None
        return dict(zip(SEATS, minimax(self.losses["row"]), strict=True))

    def __repr__(self) -> str:
        kind = "zero-sum" if self.is_zero_sum else "general-sum"
        return f"{self.name or 'A game'} ({self.shape[0]} x {self.shape[1]}, {kind})"


def as_game(losses: Any) -> MatrixGame:
    return losses if isinstance(losses, MatrixGame) else MatrixGame(losses)


def is_name(losses: Any) -> bool:
    if not isinstance(losses, str):
        return False
    return losses in GAMES or not (Path(losses).suffix or Path(losses).exists())


def bounds_of(matrix: Floats, declared: Any) -> tuple[float, float]:
    least = float(matrix.min())
    most = float(matrix.max())
    if declared is None:
        return least, most if most > least else least + max(1.0, abs(least))
    low, high = checks.interval("loss_bounds", declared)
    if least < low or most > high:
        raise ValueError(
            f"loss_bounds is ({low:g}, {high:g}), but the losses run from {least:g} to {most:g}. "
            "Widen loss_bounds, or leave it out to use the matrix's own range."
        )
    return low, high


def minimax(losses: Floats) -> tuple[Floats, Floats]:
    """Minimise v over the distributions x with x . A[:, j] <= v for all j. The dual gives y."""
    from scipy.optimize import linprog  # which is slow to import

    m, n = losses.shape
    scaled = (losses - losses.min()) / (np.ptp(losses) or 1)
    solution = linprog(
        c=np.append(np.zeros(m), 1),
        A_ub=np.hstack([scaled.T, -np.ones((n, 1))]),
        b_ub=np.zeros(n),
        A_eq=[np.append(np.ones(m), 0)],
        b_eq=[1],
        method="highs-ipm",  # which ends on a vertex too, and is far quicker on a large matrix
    )
    if not solution.success:
        raise ValueError(f"The game's linear programme could not be solved: {solution.message}")
    x = np.maximum(solution.x[:m], 0)
    y = np.maximum(-solution.ineqlin.marginals, 0)
    return x / x.sum(), y / y.sum()

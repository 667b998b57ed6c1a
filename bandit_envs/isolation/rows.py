"""Keeps apart the runs that a user's code plays as the rows of one array."""

from typing import Any

import numpy as np

from bandit_envs import checks

BATCH_SIZE = 256
MOST_CELLS = 2**18  # rows times arms, beyond which a wider batch gains nothing
TWIN = 16  # a row that BLAS treats as it does row 0


def rows_for(code: Any, size: int) -> int:
    """How many rows the arena gives to batched code. Neither seeds nor workers change that."""
    wanted = checks.whole(f"{type(code).__name__}.batch_size", code.batch_size, 1, 2**16)
    return min(wanted, max(1, MOST_CELLS // size))


class Padding:
    """Repeats some runs to fill `rows` rows, since a product's last digits depend on its shape."""

    def __init__(self, runs: int, rows: int) -> None:
        self.runs = runs
        self.run_of_row = np.arange(max(runs, rows)) % runs

    def filled(self, values: Any) -> Any:
        """A new array with a row for each row of the batch."""
        return values.take(self.run_of_row, axis=0)

    def real(self, values: Any, name: str) -> Any:
        """The rows that are not repeats. Those of a lone run must all be alike."""
        if self.runs == 1 and len(values) > 1:
            first = values[0]
            twin = values[min(TWIN, len(values) - 1)]
            if (first != twin).any() and not np.allclose(first, twin, 1e-4, 1e-6, equal_nan=True):
                raise foreign_generator(
                    name, "treats two rows with one seed differently, as if it "
                )
        return values[: self.runs]


def foreign_generator(name: str, evidence: str = "") -> ValueError:
    return ValueError(
        f"{name} {evidence}draws from a global generator or one of its own, so a run would depend "
        "on its batch. Draw from self.rng, whose rows come from each run's own stream."
    )

"""The classic games, as losses in [0, 1]."""

from typing import NamedTuple


class Named(NamedTuple):
    """Both matrices have the row player's action first. They are divided by `scale`."""

    actions: tuple[str, ...]
    scale: int
    row: list[list[int]]
    column: list[list[int]] | None = None  # None if the game is zero-sum


HANDS = ("rock", "paper", "scissors")

GAMES = {
    "matching-pennies": Named(("heads", "tails"), 1, [[0, 1], [1, 0]]),
    "rock-paper-scissors": Named(HANDS, 2, [[1, 2, 0], [0, 1, 2], [2, 0, 1]]),
    # Rock beats scissors at three times the stake, so uniform play is no equilibrium.
    "biased-rock-paper-scissors": Named(HANDS, 6, [[3, 4, 0], [2, 3, 4], [6, 2, 3]]),
    "prisoners-dilemma": Named(("cooperate", "defect"), 3, [[1, 3], [0, 2]], [[1, 0], [3, 2]]),
    "chicken": Named(("swerve", "dare"), 7, [[1, 5], [0, 7]], [[1, 0], [5, 7]]),
    "stag-hunt": Named(("stag", "hare"), 4, [[0, 4], [1, 1]], [[0, 1], [4, 1]]),
    "battle-of-the-sexes": Named(("opera", "football"), 2, [[0, 2], [2, 1]], [[1, 2], [2, 0]]),
    # A draw is as bad as a defeat, and mean strategies can cycle for ever.
    "shapley": Named(
        HANDS, 1, [[1, 1, 0], [0, 1, 1], [1, 0, 1]], [[1, 0, 1], [1, 1, 0], [0, 1, 1]]
    ),
}

"""The classic games, as losses in [0, 1]."""

from typing import NamedTuple


class Named(NamedTuple):
    """Both matrices have the row player's action first. They are divided by `scale`."""

    about: str
    actions: tuple[str, ...]
    scale: int
    row: list[list[int]]
    column: list[list[int]] | None = None  # None if the game is zero-sum


HANDS = ("rock", "paper", "scissors")

GAMES = {
    "matching-pennies": Named(
        "Zero-sum. The row player wins if the coins match.", ("heads", "tails"), 1, [[0, 1], [1, 0]]
    ),
    "rock-paper-scissors": Named(
        "Zero-sum. Uniform play is the equilibrium, and most agents start there.",
        HANDS,
        2,
        [[1, 2, 0], [0, 1, 2], [2, 0, 1]],
    ),
    "biased-rock-paper-scissors": Named(
        "Zero-sum. Rock beats scissors at three times the stake: the equilibrium is (1, 3, 1) / 5.",
        HANDS,
        6,
        [[3, 4, 0], [2, 3, 4], [6, 2, 3]],
    ),
    "prisoners-dilemma": Named(
        "To defect is always better, though both lose less if both cooperate.",
        ("cooperate", "defect"),
        3,
        [[1, 3], [0, 2]],
        [[1, 0], [3, 2]],
    ),
    "chicken": Named(
        "To dare pays unless the other dares too. It has three Nash equilibria.",
        ("swerve", "dare"),
        7,
        [[1, 5], [0, 7]],
        [[1, 0], [5, 7]],
    ),
    "stag-hunt": Named(
        "The stag is best if both hunt it, and the hare is safe.",
        ("stag", "hare"),
        4,
        [[0, 4], [1, 1]],
        [[0, 1], [4, 1]],
    ),
    "battle-of-the-sexes": Named(
        "Both want to meet, but at different places.",
        ("opera", "football"),
        2,
        [[0, 2], [2, 1]],
        [[1, 2], [2, 0]],
    ),
    "shapley": Named(
        "Rock-paper-scissors in which a draw is as bad as a defeat. Play can cycle for ever.",
        HANDS,
        1,
        [[1, 1, 0], [0, 1, 1], [1, 0, 1]],
        [[1, 0, 1], [1, 1, 0], [0, 1, 1]],
    ),
}

"""Checks that runs with a user's code in them depend on their seed, and on nothing else.

Isolation covers what Python lets us copy. A replay catches the rest, such as a generator seeded by
the clock, or state kept in a file.
"""

import numpy as np

from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.recording import Piece
from bandit_arena.runner.tasks import Task
from bandit_envs.arrays import Floats

MIXING = (
    "mixes the runs of a batch: by a min, max, sum or mean with no axis=1, by a draw or a loop "
    "that depends on any() or all() of the runs, or by a generator other than self.rng. Work on "
    "each row by itself, always draw, and select with np.where."
)


class NotRepeatable(ValueError):
    """The runs depend on something besides their seeds, or do not depend on their seeds."""


def replay_of(player: Player, seed: int, n_seeds: int) -> Task:
    scored = player.scored
    wanted = player.replayed_rounds(n_seeds)
    rounds = scored.checkpoints[scored.checkpoints >= min(wanted, scored.rounds)][0]
    return Task(player, [seed], int(rounds), replay=True)


def parting(player: Player, piece: Piece, trace: Floats) -> int | None:
    """The checkpoint by which a replay had left the first run of `piece`, if it did."""
    apart = ~np.isclose(trace, piece.trace[: len(trace)], rtol=1e-10, atol=0)
    return int(player.scored.checkpoints[apart.argmax()]) if apart.any() else None


def suspects(player: Player) -> list[str]:
    """Whose code is a user's, among the agent, the adversary and the wrappers."""
    names = [player.label] if player.is_users else []
    if player.scored.has_users_adversary:
        names.append(f"The adversary {player.scored.spec.adversary}")
    return names + [f"The wrapper {name}" for name in player.scored.wrapper_names]


def unrepeatable(player: Player, seed: int, round: int) -> NotRepeatable:
    culprits = " or ".join(suspects(player)).replace(" or The ", " or the ")
    if player.shares_rows:
        culprits += f" probably {MIXING} Otherwise it"
    return NotRepeatable(
        f"Seed {seed} was played twice, and the two runs differed by round {round}. {culprits} "
        "depends on something besides the seed: the clock, the system's randomness, or state that "
        "outlives a run, such as a file or a cache. Draw from the `rng` that is given, and make "
        "state anew in start() or in round 0. If it is a setting of this process, pass workers=1."
    )


def shared_generator(player: Player, pieces: list[Piece]) -> NotRepeatable | None:
    """The error, if the agent draws from a generator that starts alike on every seed."""
    followed = [set(states) for piece in pieces for states in piece.drawn_from]
    if len(followed) < 2 or not set.intersection(*followed):
        return None
    return NotRepeatable(
        f"{player.label} draws from a generator with a fixed seed, so its runs are not independent "
        "and their interval would be too narrow. Draw from self.rng, or seed your generator or "
        "inner agent with int(self.rng.integers(2**32))."
    )

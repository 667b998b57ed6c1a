"""Checks that runs with a user's code in them depend on their seed, and on nothing else.

Isolation covers what Python lets us copy. A replay catches the rest, such as a generator seeded by
the clock, or state kept in a file.
"""

import numpy as np

from bandit_agents.compiled import is_reference
from bandit_arena.runner.players.trained import Trained
from bandit_arena.runner.recording import Piece
from bandit_arena.runner.tasks import Entry, Task
from bandit_envs.arrays import Floats

REPLAYED_ROUNDS = 2**14  # a run is replayed for this long, or a tenth of all the work if longer
REPLAYED_BY_A_MODEL = 2**10  # for which one seed costs as much as a batch


class NotRepeatable(ValueError):
    """The runs depend on something besides their seeds, or do not depend on their seeds."""


def replay_of(entry: Entry, seed: int, n_seeds: int) -> Task:
    scored = entry.scored
    if isinstance(entry.agent, Trained):
        wanted = REPLAYED_BY_A_MODEL
    else:
        wanted = max(REPLAYED_ROUNDS, scored.rounds * n_seeds // 10)
    rounds = scored.checkpoints[scored.checkpoints >= min(wanted, scored.rounds)][0]
    return Task(entry, [seed], int(rounds), replay=True)


def parting(entry: Entry, piece: Piece, trace: Floats) -> int | None:
    """The checkpoint by which a replay had left the first run of `piece`, if it did."""
    apart = ~np.isclose(trace, piece.trace[: len(trace)], rtol=1e-10, atol=0)
    return int(entry.scored.checkpoints[apart.argmax()]) if apart.any() else None


def suspects(entry: Entry) -> list[str]:
    """Whose code is a user's, among the agent, the adversary and the wrappers."""
    names = [] if is_reference(entry.agent) else [entry.label]
    if not entry.scored.compiled:
        names.append(f"The adversary {entry.scored.setup.adversary}")
    return names + [f"The wrapper {name}" for name in entry.scored.wrapper_names]


def unrepeatable(entry: Entry, seed: int, round: int) -> NotRepeatable:
    culprits = " or ".join(suspects(entry)).replace(" or The ", " or the ")
    return NotRepeatable(
        f"Seed {seed} was played twice, and the two runs differed by round {round}. {culprits} "
        "depends on something besides the seed: the clock, the system's randomness, or state that "
        "outlives a run, such as a file or a cache. Draw from the `rng` that is given, and make "
        "state anew in start() or in round 0. If it is a setting of this process, pass workers=1."
    )


def shared_generator(entry: Entry, pieces: list[Piece]) -> NotRepeatable | None:
    """The error, if the agent draws from a generator that starts alike on every seed."""
    if len(pieces) < 2 or not set.intersection(*(set(piece.drawn_from) for piece in pieces)):
        return None
    return NotRepeatable(
        f"{entry.label} draws from a generator with a fixed seed, so its runs are not independent "
        "and their interval would be too narrow. Draw from self.rng, or seed your generator or "
        "inner agent with int(self.rng.integers(2**32))."
    )

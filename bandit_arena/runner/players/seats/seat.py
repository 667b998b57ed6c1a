"""What a seated player hands to whoever drives the rounds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bandit_arena.runner.guarding import is_guarded, players_key
from bandit_envs.engine import PythonStage, Stage
from bandit_envs.envs.episode import Episode
from bandit_envs.isolation.isolated import Isolated
from bandit_envs.isolation.turns import Turns

LEARNING = 2**40  # added to a key, so that `choose` and `learn` never share a round's seed


class Seat(NamedTuple):
    """A round is these stages in order. The losses must have been dealt before `play`."""

    choose: Sequence[Stage]
    play: Sequence[Stage]  # pay and reveal
    learn: Sequence[Stage]
    finish: Callable[[], None] = lambda: None  # completes the recording


def python_seat(
    episode: Episode,
    copies: list[Isolated],
    seeds: list[int],
    choose: Sequence[Callable[[], Any]],
    learn: Sequence[Callable[[], Any]],
) -> Seat:
    """The seat of Python code. Each copy of it has a seed, and one call to choose and to learn."""
    keys = list(map(players_key, seeds))
    has_globals = is_guarded() and episode.game.runs == 1
    choosing = Turns(copies, keys, has_globals)
    learning = Turns(copies, [key + LEARNING for key in keys], has_globals)
    return Seat(
        [PythonStage(choosing.take, choose)],
        [PythonStage(advance, episode)],
        [PythonStage(learning.take, learn)],
    )


def advance(t: int, episode: Episode) -> None:
    episode.advance()

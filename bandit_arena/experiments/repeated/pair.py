"""Two players in the seats of a matrix game, whom the runner plays as one."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.repeated.best_response import BestResponse
from bandit_arena.experiments.repeated.strategies import Path, reading_strategy
from bandit_arena.runner.guarding import generators_guarded, players_key
from bandit_arena.runner.players.batch import BESIDE_PYTHON
from bandit_arena.runner.players.kernels import KernelPlayer
from bandit_arena.runner.players.player import Player, Progress
from bandit_arena.runner.players.recording import Recording
from bandit_envs.arrays import Floats
from bandit_envs.core.checkpoints import log_spaced
from bandit_envs.engine import Program, PythonStage, Stage, seed_keys
from bandit_envs.envs.episode import Episode
from bandit_envs.inspection.generators import seed_global_generators
from bandit_envs.regret.ledger import Ledger
from bandit_envs.repeated.dealing import dealing, seed_for
from bandit_envs.repeated.matrices import SEATS, MatrixGame
from bandit_envs.repeated.tally import Tally


class Responder(KernelPlayer):
    """`BestResponse`, which any other game refuses."""

    def __post_init__(self) -> None:
        pass


class Played(NamedTuple):
    """Some runs, on the first axis of each array. Dicts go by seat."""

    seeds: list[int]
    joint: Floats
    gaps: Floats
    last_gaps: Floats
    regrets: dict[str, Floats]
    last: dict[str, Floats]
    paths: dict[str, Path]  # of the first run
    trace: Floats  # for the audit, as in a `Piece`
    drawn_from: list[list[str]]


@dataclasses.dataclass(eq=False, kw_only=True)
class Pair(KernelPlayer):
    """Its `scored` is the row player's game."""

    players: dict[str, Player]
    game: MatrixGame
    feedback: str

    def __post_init__(self) -> None:
        pass  # each player has checked its own game

    @property
    def threaded(self) -> bool:
        return all(player.threaded for player in self.players.values())

    @property
    def is_users(self) -> bool:
        return any(player.is_users for player in self.players.values())

    @property
    def shares_rows(self) -> bool:  # type: ignore[override]
        return any(player.shares_rows for player in self.players.values())

    @property
    def uncompiled(self) -> str:
        return " or ".join(filter(None, (one.uncompiled for one in self.players.values())))

    @functools.cached_property
    def snapshot(self) -> Any:
        return [player.snapshot for player in self.players.values() if player.is_users]

    @property
    def cells(self) -> int:
        own = [one.cells for one in self.players.values() if isinstance(one, KernelPlayer)]
        return max(self.game.losses["row"].size, *own, 1)

    def can_travel(self) -> bool:
        return all(player.can_travel() for player in self.players.values())

    def batch_width(self, runs: int, shares: int) -> int:
        players = self.players.values()
        if not self.shares_rows or any(player.needs_own_batch for player in players):
            return super().batch_width(runs, shares)
        widths = [one.batch_width(runs, 1) for one in players if one.shares_rows]
        has_hands = any(not (one.shares_rows or one.threaded) for one in players)
        return min(*widths, BESIDE_PYTHON if has_hands else runs, max(1, 2**24 // self.cells))

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        with contextlib.nullcontext() if self.threaded else own_globals(seeds):
            row, column = (Side(self, seat, seeds, replay) for seat in SEATS)
            checkpoints = log_spaced(rounds)
            tally = Tally.of(self.game, row.strategy, column.strategy, checkpoints)
            stages = [
                *choosing(row, column),
                row.dealing(self.feedback, column),
                column.dealing(self.feedback, row),
                *tally.stages(checkpoints),
                *row.finishing_round(),
                *column.finishing_round(),
            ]
            self.run(Program(stages, self.threaded), len(seeds), rounds, progress)
            row.seat.finish()
            column.seat.finish()
        # The factor keeps a change in one trace from cancelling one in the other.
        trace = row.recording.trace(rounds) + np.pi * column.recording.trace(rounds)
        return [trace if replay else played(seeds, tally, row, column, trace)]


@contextlib.contextmanager
def own_globals(seeds: list[int]) -> Iterator[None]:
    """The two seats draw in turn from the global generators, which this batch has to itself."""
    with generators_guarded():
        seed_global_generators(players_key(sum(seeds)) // 2)  # and not as either seat's `start`
        yield


class Side:
    """One player of a pair, seated for a batch of runs."""

    def __init__(self, pair: Pair, name: str, seeds: list[int], replay: bool) -> None:
        player = pair.players[name]
        player.audited_seeds = [seed_for(name, seed) for seed in pair.audited_seeds]
        seeds = [seed_for(name, seed) for seed in seeds]
        episode = Episode(player.scored.spec, seed_keys(seeds))
        self.game = episode.game
        self.losses = pair.game.faced_by(name)
        self.responds = isinstance(player.agent, BestResponse)
        self.whose = f"It came from the {name} player, {player.label}."
        self.recording = Recording(seeds, Ledger(self.game, player.scored.kind), pair.is_users)
        self.recording.is_replay = replay
        with self.blamed():
            self.seat = player.seat(episode, self.recording, publishes=True)
        is_watched = any(isinstance(one.agent, BestResponse) for one in pair.players.values())
        self.strategy, reading = reading_strategy(player, self.game.view, is_watched)
        self.choose = [*map(self.owned, self.seat.choose), *reading]
        self.path = Path.of(self.strategy, player.scored.rounds)

    def dealing(self, feedback: str, other: Side) -> Stage:
        return dealing(feedback, self.losses, self.game, other.game.view.action, other.strategy)

    def finishing_round(self) -> list[Stage]:
        learn = map(self.owned, self.seat.learn)
        return [*self.path.stages(), *self.seat.play, *self.recording.stages, *learn]

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(self.whose)
            raise

    def owned(self, stage: Stage) -> Stage:
        """The same, but an error in Python code says whose it is."""
        return PythonStage(self.run_blamed, stage) if isinstance(stage, PythonStage) else stage

    def run_blamed(self, t: int, stage: Stage) -> None:
        try:
            stage.function(t, *stage.arguments)
        except Exception:
            with self.blamed():  # only now, since entering it costs as much as a small stage
                raise


def choosing(row: Side, column: Side) -> list[Stage]:
    """`BestResponse` goes second, and is first shown the round's expected losses."""
    first, second = (column, row) if row.responds else (row, column)
    showing = [second.dealing("expected", first), *second.seat.play] if second.responds else []
    return [*first.choose, *showing, *second.choose]


def played(seeds: list[int], tally: Tally, row: Side, column: Side, trace: Floats) -> Played:
    sides = {"row": row, "column": column}
    both: Any = itertools.zip_longest(
        row.recording.drawn_from, column.recording.drawn_from, fillvalue=[]
    )
    return Played(
        seeds=seeds,
        joint=np.moveaxis(tally.joint, -1, 0),
        gaps=tally.gaps.T,
        last_gaps=tally.last_gaps.T,
        regrets={"row": tally.row.regrets.T, "column": tally.column.regrets.T},
        last={seat: side.strategy.p.T for seat, side in sides.items()},
        paths={seat: side.path for seat, side in sides.items()},
        trace=trace,
        drawn_from=[[*first, *second] for first, second in both],
    )

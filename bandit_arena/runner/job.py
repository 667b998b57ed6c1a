"""Plays any number of players as one job, with one progress bar and one folder."""

import joblib

from bandit_arena.runner import auditing
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.recording import Piece
from bandit_arena.runner.scheduling import Schedule
from bandit_arena.runner.store import Store
from bandit_arena.runner.tasks import Outcome, Task, failed, tasks_for
from bandit_envs import checks
from bandit_envs.arrays import Floats

AUDITED_SEEDS = 4  # enough to tell a fixed seed from a coincidence


class Job:
    """Every player on every seed.

    Attributes:
        pieces: What each player has played, the store's pieces among them.
        stored: The pieces that came from the store.
        failures: The outcome of each player's first failure.
    """

    def __init__(
        self,
        players: list[Player],
        seeds: list[int],
        workers: int | None = None,
        store: Store | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.players = players
        self.seeds = seeds
        self.workers = joblib.cpu_count() if workers is None else workers
        checks.whole("workers", self.workers, 1, 1024)
        self.store = store
        self.scheduler = scheduler
        self.stored = {player: store.pieces[player] if store else [] for player in players}
        self.pieces = {player: list(pieces) for player, pieces in self.stored.items()}
        self.failures: dict[Player, Outcome] = {}
        self.traces: dict[Player, Floats] = {}

    def run(self, audited: bool = True) -> None:
        users = [player for player in self.players if player.runs_users_code]
        checked = users if audited else []
        for player in checked:
            player.audited_seeds = self.seeds[:AUDITED_SEEDS]
        self.take_snapshots(users)
        self.check_stored_runs([player for player in users if self.stored[player]])
        shares = self.workers if len(self.players) < 2 * self.workers else 1
        tasks: list[Task] = []
        for player in self.players:
            done = {seed for piece in self.stored[player] for seed in piece.seeds}
            tasks += tasks_for(player, [seed for seed in self.seeds if seed not in done], shares)
            if player in checked:
                tasks.append(self.replay_of(player))
        self.perform(tasks)
        for player in checked:
            self.audit(player)

    def take_snapshots(self, players: list[Player]) -> None:
        """Take them all before any play, so that no agent depends on its place in the list."""
        for player in players:
            try:
                with exits_caught():
                    _ = player.snapshot
            except Exception as error:
                error.add_note("It could not be copied for each run.")
                self.fail(player, error)

    def replay_of(self, player: Player) -> Task:
        """A replay of the first run, which nothing before it can have disturbed."""
        stored = self.stored[player]
        seed = stored[0].seeds[0] if stored else self.seeds[0]
        return auditing.replay_of(player, seed, len(self.seeds))

    def parting(self, player: Player) -> int | None:
        seeds = self.replay_of(player).seeds
        piece = next(piece for piece in self.pieces[player] if piece.seeds[:1] == seeds)
        return auditing.parting(player, piece, self.traces[player])

    def check_stored_runs(self, players: list[Player]) -> None:
        """A digest cannot see a file that the code reads, but a replay can."""
        self.perform([self.replay_of(player) for player in players])
        for player in players:
            if self.store and player not in self.failures and self.parting(player) is not None:
                raise self.store.changed(player, "A stored run no longer repeats: the inputs")

    def audit(self, player: Player) -> None:
        if player in self.failures:
            return
        (seed,) = self.replay_of(player).seeds
        round = self.parting(player)
        if round is None:
            error = auditing.shared_generator(player, self.pieces[player])
        else:
            error = auditing.unrepeatable(player, seed, round)
        if error is None:
            return
        outcome = failed(player, error, seed, round or 0)
        first_suspect, *_ = auditing.suspects(player)
        if first_suspect != player.label:
            outcome = outcome.blaming(first_suspect)
        self.failures[player] = outcome
        if self.store:
            self.store.discard(player, self.pieces[player][len(self.stored[player]) :])

    def perform(self, tasks: list[Task]) -> None:
        if remaining := [task for task in tasks if task.player not in self.failures]:
            Schedule(remaining, self.workers, self.finish).run(self.scheduler)

    def finish(self, task: Task, outcome: Outcome) -> None:
        if outcome.failure:
            self.failures.setdefault(task.player, outcome)
        if outcome.trace is not None:
            self.traces[task.player] = outcome.trace
        for piece in outcome.pieces:
            self.keep(task.player, piece)

    def keep(self, player: Player, piece: Piece) -> None:
        self.pieces[player].append(piece)
        if self.store:
            self.store.save(player, piece)

    def fail(self, player: Player, error: Exception) -> None:
        self.failures.setdefault(player, failed(player, error, self.seeds[0], 0))

"""Plays any number of entries as one job, with one progress bar and one folder."""

import joblib

from bandit_arena.runner import auditing
from bandit_arena.runner.guarding import exits_caught
from bandit_arena.runner.recording import Piece
from bandit_arena.runner.scheduling import Schedule
from bandit_arena.runner.store import Store
from bandit_arena.runner.tasks import Entry, Outcome, Task, failed
from bandit_envs import checks
from bandit_envs.arrays import Floats


class Job:
    """Every entry on every seed.

    Attributes:
        pieces: What each entry has played, the store's pieces among them.
        stored: The pieces that came from the store.
        failures: The outcome of each entry's first failure.
    """

    def __init__(
        self,
        entries: list[Entry],
        seeds: list[int],
        workers: int | None = None,
        store: Store | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.entries = entries
        self.seeds = seeds
        self.workers = joblib.cpu_count() if workers is None else workers
        checks.whole("workers", self.workers, 1, 1024)
        self.store = store
        self.scheduler = scheduler
        self.stored = {entry: store.pieces[entry] if store else [] for entry in entries}
        self.pieces = {entry: list(pieces) for entry, pieces in self.stored.items()}
        self.failures: dict[Entry, Outcome] = {}
        self.traces: dict[Entry, Floats] = {}

    def run(self, audited: bool = True) -> None:
        users = [entry for entry in self.entries if not entry.threaded]
        self.take_snapshots(users)
        self.check_stored_runs([entry for entry in users if self.stored[entry]])
        shares = self.workers if len(self.entries) < 2 * self.workers else 1
        tasks: list[Task] = []
        for entry in self.entries:
            done = {seed for piece in self.stored[entry] for seed in piece.seeds}
            tasks += entry.tasks([seed for seed in self.seeds if seed not in done], shares)
            if audited and not entry.threaded:
                tasks.append(self.replay_of(entry))
        self.perform(tasks)
        for entry in users if audited else ():
            self.audit(entry)

    def take_snapshots(self, entries: list[Entry]) -> None:
        """Take them all before any play, so that no agent depends on its place in the list."""
        for entry in entries:
            try:
                with exits_caught():
                    _ = entry.snapshot
            except Exception as error:
                error.add_note("It could not be copied for each run.")
                self.fail(entry, error)

    def replay_of(self, entry: Entry) -> Task:
        """A replay of the first run, which nothing before it can have disturbed."""
        stored = self.stored[entry]
        seed = stored[0].seeds[0] if stored else self.seeds[0]
        return auditing.replay_of(entry, seed, len(self.seeds))

    def parting(self, entry: Entry) -> int | None:
        seeds = self.replay_of(entry).seeds
        piece = next(piece for piece in self.pieces[entry] if piece.seeds[:1] == seeds)
        return auditing.parting(entry, piece, self.traces[entry])

    def check_stored_runs(self, entries: list[Entry]) -> None:
        """A digest cannot see a file that the code reads, but a replay can."""
        self.perform([self.replay_of(entry) for entry in entries])
        for entry in entries:
            if self.store and entry not in self.failures and self.parting(entry) is not None:
                raise self.store.changed(entry, "A stored run no longer repeats: the inputs")

    def audit(self, entry: Entry) -> None:
        if entry in self.failures:
            return
        (seed,) = self.replay_of(entry).seeds
        round = self.parting(entry)
        if round is None:
            error = auditing.shared_generator(entry, self.pieces[entry])
        else:
            error = auditing.unrepeatable(entry, seed, round)
        if error is None:
            return
        outcome = failed(entry, error, seed, round or 0)
        first_suspect, *_ = auditing.suspects(entry)
        if first_suspect != entry.label:
            outcome = outcome.blaming(first_suspect)
        self.failures[entry] = outcome
        if self.store:
            self.store.discard(entry, self.pieces[entry][len(self.stored[entry]) :])

    def perform(self, tasks: list[Task]) -> None:
        if remaining := [task for task in tasks if task.entry not in self.failures]:
            Schedule(remaining, self.workers, self.finish).run(self.scheduler)

    def finish(self, task: Task, outcome: Outcome) -> None:
        if outcome.failure:
            self.failures.setdefault(task.entry, outcome)
        if outcome.trace is not None:
            self.traces[task.entry] = outcome.trace
        for piece in outcome.pieces:
            self.keep(task.entry, piece)

    def keep(self, entry: Entry, piece: Piece) -> None:
        self.pieces[entry].append(piece)
        if self.store:
            self.store.save(entry, piece)

    def fail(self, entry: Entry, error: Exception) -> None:
        self.failures.setdefault(entry, failed(entry, error, self.seeds[0], 0))

"""Runs tasks: kernels on threads, plain Python here or in processes, or everything on Dask."""

import concurrent.futures
import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import joblib

from bandit_arena.output.progress import showing_progress
from bandit_arena.runner.guarding import is_guarded
from bandit_arena.runner.players.pace import Pace
from bandit_arena.runner.players.player import Player, Progress
from bandit_arena.runner.tasks import Outcome, Task, perform, perform_remotely
from bandit_envs.lazy import extra

WORTH_PROCESSES = 5.0  # seconds of plain Python that repay starting workers


class Schedule:
    """Hands each task's outcome to `finish`, in the calling thread, as soon as it is in."""

    def __init__(
        self, tasks: list[Task], workers: int, finish: Callable[[Task, Outcome], None]
    ) -> None:
        self.tasks = tasks
        self.workers = workers
        self._finish = finish
        self.stop = threading.Event()
        self.failed: set[Player] = set()
        self.running: dict[Progress, Task] = {}
        self.total_work = sum(task.work for task in tasks)
        self.finished_work = 0
        self.pace = Pace(tasks, workers)

    def run(self, scheduler: str | None) -> None:
        with showing_progress("Playing", self.status), cluster(scheduler):
            if "dask" in type(joblib.parallel.get_active_backend()[0]).__module__:
                self.run_in_processes(self.tasks, -1)
            else:
                self.run_on_threads([task for task in self.tasks if task.player.threaded])
                self.run_python([task for task in self.tasks if not task.player.threaded])

    def perform(self, task: Task) -> Outcome:
        if task.player in self.failed:
            return Outcome([])
        progress = Progress(self.stop)
        self.running[progress] = task
        self.pace.begin(task, progress, time.perf_counter())
        try:
            return perform(task, progress)
        finally:
            self.pace.end(task, time.perf_counter())
            del self.running[progress]

    def finish(self, task: Task, outcome: Outcome) -> None:
        self.finished_work += task.work
        self.pace.finish(task, failed=bool(outcome.failure))
        if outcome.failure:
            self.failed.add(task.player)
        self._finish(task, outcome)

    def run_on_threads(self, tasks: list[Task]) -> None:
        would_wait = is_guarded() and any(task.player.runs_users_code for task in tasks)
        if self.workers == 1 or len(tasks) <= 1 or would_wait:
            for task in tasks:
                self.finish(task, self.perform(task))
            return
        with concurrent.futures.ThreadPoolExecutor(self.workers) as pool:
            try:
                futures = {pool.submit(self.perform, task): task for task in tasks}
                for future in concurrent.futures.as_completed(futures):
                    self.finish(futures[future], future.result())
            except BaseException:  # Ctrl-C among them
                self.stop.set()
                pool.shutdown(cancel_futures=True)
                raise

    def run_python(self, tasks: list[Task]) -> None:
        """Play here until the pace shows that the rest is worth sending to other processes."""
        remaining = sum(task.work for task in tasks)
        paces: list[float] = []
        for i, task in enumerate(tasks):
            # The quicker of the last two tasks, since a first one may have had to compile.
            slow = len(paces) >= 2 and min(paces[-2:]) * remaining > WORTH_PROCESSES
            if slow and self.workers > 1 and i + 1 < len(tasks):
                self.spread_out(tasks[i:], {task.player for task in tasks[:i]})
                return
            start = time.perf_counter()
            self.finish(task, self.perform(task))
            paces.append((time.perf_counter() - start) / task.work)
            remaining -= task.work

    def spread_out(self, tasks: list[Task], begun: set[Player]) -> None:
        portable = {player: player.can_travel() for player in {task.player for task in tasks}}
        # A run and its replay are played one here and one there, to show that it makes no odds.
        staying = [
            not portable[one.player] or (one.replay and one.player not in begun) for one in tasks
        ]
        if not all(staying):
            self.run_in_processes(
                [one for one, stays in zip(tasks, staying, strict=True) if not stays], self.workers
            )
        for task in itertools.compress(tasks, staying):
            self.finish(task, self.perform(task))

    def run_in_processes(self, tasks: list[Task], workers: int) -> None:
        calls = (
            joblib.delayed(perform_remotely)(number, task)
            for number, task in enumerate(tasks)
            if task.player not in self.failed
        )
        parallel = joblib.Parallel(workers, return_as="generator_unordered", max_nbytes=None)
        for number, outcome in parallel(calls):
            self.finish(tasks[number], outcome)

    def status(self) -> tuple[float, str]:
        """The share of the work that is done, and any new advice."""
        running = self.running.copy().items()
        begun = sum(progress.round * len(task.seeds) for progress, task in running)
        share = (self.finished_work + begun) / self.total_work
        return share, self.pace.advice(time.perf_counter()) or ""


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Point joblib at a running Dask scheduler, if there is an address."""
    if address is None:
        yield
        return
    with extra("cluster"):
        from distributed import Client

    client: Any = Client(address, timeout=10)
    with client, joblib.parallel_config("dask", wait_for_workers_timeout=60):
        yield

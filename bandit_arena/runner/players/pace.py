"""Notices that a user's plain Python is about to take minutes, and says what would help."""

from bandit_arena.runner.players.player import Progress
from bandit_arena.runner.tasks import Task
from bandit_envs.text import inert

LONG = 120.0  # seconds still to go, from which the advice is worth reading
SETTLED = 10.0  # seconds, after which a task's pace is its own and not the compiler's


class Pace:
    """Times the tasks of uncompiled code that play in this process. One plays at a time."""

    def __init__(self, tasks: list[Task], workers: int) -> None:
        self.workers = workers
        self.names = {player: player.uncompiled for player in {task.player for task in tasks}}
        self.remaining = {player: 0 for player, name in self.names.items() if name}
        for task in tasks:
            if task.player in self.remaining:
                self.remaining[task.player] += task.work
        self.paces: dict[str, list[float]] = {name: [] for name in self.names.values() if name}
        self.playing: tuple[Task, Progress, float] | None = None
        self.advised = False

    def begin(self, task: Task, progress: Progress, now: float) -> None:
        if task.player in self.remaining:
            self.playing = task, progress, now

    def end(self, task: Task, now: float) -> None:
        if self.playing and self.playing[0] is task:
            self.paces[self.names[task.player]].append((now - self.playing[2]) / task.work)
            self.playing = None

    def finish(self, task: Task, failed: bool) -> None:
        player = task.player
        if player in self.remaining:
            self.remaining[player] = 0 if failed else self.remaining[player] - task.work

    def seconds_a_round(self, name: str, now: float) -> float:
        """The measured pace of the code with this name, or 0 if it is too early to say."""
        if len(self.paces[name]) >= 2:  # a first task may have had to compile
            return min(self.paces[name][-2:])
        if playing := self.playing:
            task, progress, began = playing
            if self.names[task.player] == name and now - began > SETTLED and progress.round:
                return (now - began) / (progress.round * len(task.seeds))
        return 0.0

    def advice(self, now: float) -> str:
        """What to say now, which is "" on every call but one at most."""
        for name in () if self.advised else self.paces:
            rounds = sum(n for player, n in self.remaining.items() if self.names[player] == name)
            seconds = self.seconds_a_round(name, now) * rounds / self.workers
            if seconds >= LONG:
                self.advised = True
                return (
                    f"{inert(name)} is plain Python, and at this pace needs {seconds / 60:,.0f} "
                    "minutes or more. Put @jit above it to compile it: `from bandit_agents import "
                    "jit`. See docs/fast.md."
                )
        return ""

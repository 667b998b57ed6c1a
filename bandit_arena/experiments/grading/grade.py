"""`grade`: one table for a folder of submissions."""

import concurrent.futures
import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any

import joblib

from bandit_agents import AGENTS
from bandit_arena.experiments.checking.check import warm_up
from bandit_arena.experiments.compare import compare
from bandit_arena.experiments.grading.limits import mark_apart
from bandit_arena.experiments.grading.marking import Assignment, Mark, load_check
from bandit_arena.experiments.grading.marks import Marks
from bandit_arena.output import tables
from bandit_arena.output.progress import showing_progress
from bandit_arena.output.writing import check_empty, check_writable, locked
from bandit_arena.runner.gathering import Folder, Seeds, seed_list
from bandit_arena.runner.scored_game import ScoredGame
from bandit_arena.runner.store import digest, game_digest
from bandit_envs import checks
from bandit_envs.data.archives import write_atomically
from bandit_envs.regret.kinds import RegretKind

SETTINGS = "grading.json"
MAX_FILES = 10_000
MAX_BYTES = 10**7  # of one submission
WRONG_KINDS = (".ipynb", ".zip", ".py.txt", ".pyc")  # what students hand in by mistake
CLUTTER = ("__MACOSX", "__pycache__", "site-packages")


def grade(
    folder: str | os.PathLike[str],
    env: Any = "AdversarialBandit-v0",
    *,
    agent_class: str | None = None,
    check: str | None = None,
    seeds: Seeds = 20,
    kind: str = "realised",
    reference: Any = None,
    timeout: float = 120,
    memory: int = 2000,
    workers: int | None = None,
    out: Folder = None,
) -> Marks:
    """Check each Python file in a folder, and play it beside a reference agent.

    Each file runs in its own process, with no input, so a failure costs only its own row. That is
    no sandbox: a submission runs with your rights, and can read your files or forge its mark.

    Args:
        folder: The submissions, in it or in folders within it.
        env: An id or an env. The checks are those of `check_agent` on its id.
        agent_class: The name of the class. By default, each file's only subclass of `Agent`.
        check: A further check of your own, as "file.py:function". It is called with the class, and
            fails by raising an error or by returning False.
        seeds: A count n for the seeds 0 to n - 1, or the seeds themselves.
        kind: The kind of regret.
        reference: The agent to compare with. By default, the id's reference agent.
        timeout: The seconds that each file may take, checks included.
        memory: The MB that each file may use, of which Python and the package take about 300.
        workers: How many files to mark at once. By default, one for each core.
        out: A folder for marks.csv. The same call then marks only what is new or has changed.
    """
    home = None if out is None else Path(out).expanduser()
    files, passed_over = submissions_in(Path(folder).expanduser())
    scored = ScoredGame(env, RegretKind(kind))
    seeds = seed_list(seeds)
    checks.whole("The number of seeds, which must give an interval,", len(seeds), 2)
    timeout = checks.real("timeout", timeout, 0.1, 1e6)
    assignment = Assignment(agent_class, located(check), scored.env, seeds, kind, timeout)
    memory = checks.whole("memory, in MB,", memory, 300)
    workers = joblib.cpu_count() if workers is None else checks.whole("workers", workers, 1, 1024)
    if reference is None:
        reference = AGENTS[scored.spec.game_type.reference_agent]()
    played = compare([reference], env, seeds=seeds, kind=kind)

    settings = {"game": scored.title(), "digest": game_digest(scored), "seeds": seeds}
    with contextlib.ExitStack() as stack:
        if home:
            stack.enter_context(opened(home, settings))
        session = Session(assignment, memory, home)
        marks = Marks(session.mark_all(files, workers), played, passed_over, session.reused)
        if home:
            write_atomically(
                home / "marks.csv", tables.to_csv(marks.to_frame()).encode("utf-8-sig")
            )
    return marks


def submissions_in(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The files that get a row, by their paths within the folder, and the names of the others."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is no folder. Give the one that holds the submissions.")
    files = {}
    others = []
    for place, inner, names in os.walk(folder):
        is_ours = SETTINGS in names
        inner[:] = [name for name in inner if not (is_ours or name[0] == "." or name in CLUTTER)]
        for name in [] if is_ours else names:
            path = Path(place, name)
            if name[0] != "." and name.lower().endswith((".py", *WRONG_KINDS)):
                files[path.relative_to(folder).as_posix()] = path
            elif name[0] != ".":
                others.append(path.relative_to(folder).as_posix())
        checks.whole(f"The number of files in {folder}", len(files) + len(others), 0, MAX_FILES)
    if not files:
        raise ValueError(f"There is no .py file in {folder}.")
    return dict(sorted(files.items())), sorted(others)


def located(check: str | None) -> tuple[str, str] | None:
    """The file and the name of the instructor's check. One that is missing is refused now."""
    if check is None:
        return None
    file, _, name = str(check).rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(f"check is a file and a function, as in 'checks.py:check', not {check!r}.")
    file = str(Path(file).expanduser().resolve(strict=True))
    load_check(file, name)
    return file, name


def opened(home: Path, settings: dict[str, Any]) -> Any:
    """Lock a folder that is new, or that holds marks for these very settings."""
    if not (home / SETTINGS).exists():
        check_empty(home)
    check_writable(home)
    if any(home.glob("marks/*.json")) and json.loads((home / SETTINGS).read_bytes()) != settings:
        raise FileExistsError(
            f"{home} holds marks for another game, kind of regret, set of seeds or version of this "
            "package. Choose another folder for out."
        )
    lock = locked(home)
    write_atomically(home / SETTINGS, json.dumps(settings, indent=1).encode())
    return lock


class Session:
    """Marks files, and keeps each mark under a digest of its file and of what was asked of it."""

    def __init__(self, assignment: Assignment, memory: int, home: Path | None) -> None:
        self.assignment = assignment
        self.memory = memory
        self.home = home
        self.limits = [assignment.timeout, memory]
        self.stop = threading.Event()
        self.reused = 0

    def mark_all(self, files: dict[str, Path], workers: int) -> dict[str, Mark]:
        marks = {name: mark for name, path in files.items() if (mark := refusal(path))}
        places = {name: self.place_of(name, files[name]) for name in files if name not in marks}
        stored = {name: mark for name in places if (mark := self.stored(places[name]))}
        self.reused = len(stored)
        marks |= stored
        if len(marks) < len(files):
            warm_up(self.assignment.env, self.assignment.kind)  # no file's time goes on compiling
        with (
            showing_progress("Marking", lambda: (len(marks) / len(files), "")),
            concurrent.futures.ThreadPoolExecutor(workers) as pool,
        ):
            try:
                waiting = [name for name in files if name not in marks]
                futures = {pool.submit(self.mark, files[one], places[one]): one for one in waiting}
                for future in concurrent.futures.as_completed(futures):
                    marks[futures[future]] = future.result()
            except BaseException:  # Ctrl-C among them
                self.stop.set()
                pool.shutdown(cancel_futures=True)
                raise
        return {name: marks[name] for name in files}

    def place_of(self, name: str, path: Path) -> Path | None:
        check = self.assignment.check
        asked = self.assignment.agent_class, check and (Path(check[0]).read_bytes(), check[1])
        return self.home and self.home / "marks" / f"{digest(name, path.read_bytes(), asked)}.json"

    def stored(self, place: Path | None) -> Mark | None:
        """The earlier mark, unless the file failed under other limits or never got to run."""
        if place is None or not place.exists():
            return None
        mark: Mark = json.loads(place.read_bytes())
        stands = mark["limits"] == self.limits or "checks" in mark
        return mark if stands and mark["status"] != "not started" else None

    def mark(self, path: Path, place: Path | None) -> Mark:
        mark = mark_apart(path, self.assignment, self.memory, self.stop)
        if place and not self.stop.is_set():
            write_atomically(place, json.dumps(mark | {"limits": self.limits}).encode())
        return mark


def refusal(path: Path) -> Mark | None:
    """The mark of a file that is not to be run."""
    if path.suffix.lower() != ".py":
        return {"status": "not Python", "note": "Only a .py file can be marked."}
    if not path.is_file() or not os.access(path, os.R_OK) or path.stat().st_size > MAX_BYTES:
        return {
            "status": "unreadable",
            "note": f"It cannot be read, or has over {MAX_BYTES:,} bytes.",
        }
    return None

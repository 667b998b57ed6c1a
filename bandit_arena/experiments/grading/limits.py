"""Runs the marking of one file in its own process, within limits on time and memory."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import cloudpickle
import psutil

from bandit_arena.experiments.grading.marking import JOB, MARK, STACK, Assignment, Mark

MARKING = "bandit_arena.experiments.grading.marking"
GLANCE = 0.05  # seconds between looks at its memory
STARTING = 120  # seconds that Python may take to start, which are not held against the file
ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1")


def mark_apart(path: Path, assignment: Assignment, memory: int, stop: threading.Event) -> Mark:
    """`memory` is in MB. Setting `stop` ends the process, whose mark then means nothing."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / JOB).write_bytes(cloudpickle.dumps((str(path.absolute()), assignment)))
        process = psutil.Popen(
            [sys.executable, "-m", MARKING],
            cwd=folder,
            env=os.environ | ONE_CORE | {"MPLBACKEND": "Agg", "PYTHONPATH": search_path()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            broken = watch(process, assignment.timeout + STARTING, memory, stop)
        finally:
            end(process)
        if not (folder / MARK).exists():
            return {"status": broken or "not started", "note": "It ended before the file was read."}
        mark: Mark = json.loads((folder / MARK).read_bytes())
        if mark["status"] != "unfinished":
            return mark
        stack = (folder / STACK).read_text(errors="replace")
    if broken == "out of memory":
        return mark | {"status": broken, "note": f"It used more than {memory:,} MB."}
    where = last_line(stack, path)
    if broken or stack.startswith("Timeout"):
        note = f"It was still running after {assignment.timeout:g} s{where}."
        return mark | {"status": "timeout", "note": note}
    if stack or process.returncode < 0:
        cause = stack.partition("\n")[0] or f"It was ended by signal {-process.returncode}"
        return mark | {"status": "crash", "note": f"{cause}{where}."}
    return mark | {
        "status": "exit",
        "note": f"It ended the process, with code {process.returncode}.",
    }


def search_path() -> str:
    """Where our own packages are, should they not be installed. No submission's folder is in it."""
    listed = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return os.pathsep.join(str(Path(one).absolute()) for one in listed if one)


def watch(process: psutil.Popen, seconds: float, memory: int, stop: threading.Event) -> str:
    """Wait for it to end, and return the limit that it broke, if any."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and not stop.wait(GLANCE):
        if time.monotonic() > deadline:
            return "timeout"
        with contextlib.suppress(psutil.Error):  # one of them has just ended
            family = [process, *process.children(recursive=True)]
            if sum(one.memory_info().rss for one in family) > memory * 2**20:
                return "out of memory"
    return ""


def end(process: psutil.Popen) -> None:
    """End it, and whatever it started."""
    with contextlib.suppress(psutil.Error):
        for one in [*process.children(recursive=True), process]:
            one.kill()
    if sys.platform != "win32":  # where its orphans can still be found
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def last_line(stack: str, path: Path) -> str:
    """Such as ", at line 12", if the file is in the stack."""
    spelt = path.name.encode("ascii", "backslashreplace").decode()
    found = re.search(rf'[/\\]{re.escape(spelt)}", line (\d+)', stack)
    return f", at line {found[1]}" if found else ""
